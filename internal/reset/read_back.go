package reset

import (
	"context"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// readBackAlters counts a move as succeeded if its partition is now at the
// target, and was not before.
func (w writer) readBackAlters(ctx context.Context, moves []*Move) {
	readings, err := w.positions.Bounds(ctx, w.group, keysOf(moves))
	if err != nil {
		return
	}
	var landed []*Move
	for _, m := range moves {
		r, before := readings[m.Key], m.Before[0].Position
		if r.Err() != nil {
			continue
		}
		m.now = new(r.Position())
		if m.now.IsAt(m.Offset) && m.now.Differs(before) && !before.IsAt(m.Offset) {
			landed = append(landed, m)
		}
	}
	listed := w.awaitListed(ctx, landed)
	for _, m := range where(landed, listed.keeps) {
		m.succeed()
	}
}

// isDoubtfulDelete reports whether a read could correct a delete's result.
func (m *Move) isDoubtfulDelete() bool {
	nothingToDelete := m.Err.HasCode(status.UnknownTopicOrPartition) || m.Err.HasCode(status.GroupIDNotFound)
	confirmedOnRetry := m.result.Outcome == status.Succeeded && m.result.PartlyRefused
	return nothingToDelete || confirmedOnRetry || isUnknown(m)
}

// readBackDeletes counts a delete as succeeded if its topic has no offsets. That they are
// intact proves nothing: a share coordinator that is down can still apply it.
func (w writer) readBackDeletes(ctx context.Context, moves []*Move) {
	for _, m := range moves {
		if w.hasNoOffsets(ctx, m) && w.isUnlisted(ctx, m) {
			m.succeed()
		} else if isSucceeded(m) {
			m.doubt("Kafka confirmed the delete only on a retry, and a read did not show the offsets gone.")
		}
	}
}

// hasNoOffsets selects the partitions, because a partial delete hides them from "all".
func (w writer) hasNoOffsets(ctx context.Context, m *Move) bool {
	offsets, err := w.positions.GroupOffsets(ctx, w.group, shareoffsets.Only(m.Partitions()...))
	mayRemain := func(o shareoffsets.Offset) bool { return o.Err != nil || o.Start != none }
	return err == nil && offsets.Err == nil && offsets.Where(mayRemain).IsEmpty()
}

// isUnlisted tells a deleted offset from one that Kafka fails to read, which is -1 too.
func (w writer) isUnlisted(ctx context.Context, m *Move) bool {
	if !m.HadOffsets() {
		return true
	}
	listed := w.list(ctx, w.group)
	return listed != nil && !slices.ContainsFunc(m.Partitions(), func(key names.Key) bool {
		_, has := listed[key]
		return has
	})
}
