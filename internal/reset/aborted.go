package reset

import (
	"context"
	"maps"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// abortedBatch is a target inside a batch of a transaction that is aborted, or may yet be. Pins store it.
//
// A group that reads only what is committed must not start there: Kafka fails each fetch
// after it has acquired the records, and gives up those that follow at the delivery limit.
type abortedBatch struct {
	Target int64 `json:"target"`
	// Border is where to start instead. Err is why the target could not be looked at.
	Border int64         `json:"border"`
	Err    *status.Error `json:"error,omitempty"`
}

func (e *Engine) findAborted(ctx context.Context, s *survey, moves map[names.Key]*Move) (map[names.Key]abortedBatch, error) {
	targets := map[names.Key]int64{}
	for key, m := range moves {
		isNewOffset := m.earlier == nil || m.goesToLogStart()
		isInsideLog := 0 < m.Offset && m.Offset < s.readings[key].After.End
		if isAlter(m) && isNewOffset && isInsideLog {
			targets[key] = m.Offset
		}
	}
	if len(targets) == 0 {
		return nil, nil
	}
	borders, err := e.waves.borders.Ask(ctx, offsetsIn{s.metadata, targets})
	aborted := map[names.Key]abortedBatch{}
	for key, border := range borders {
		// A plan needs no READ, and without it Kafka refuses the write.
		if !border.Err.IsDenial() {
			aborted[key] = abortedBatch{targets[key], border.Offset, border.Err}
		}
	}
	return aborted, err
}

// offsetsIn is one group's offsets, with the topics that they are in.
type offsetsIn struct {
	metadata kafka.Metadata
	offsets  map[names.Key]int64
}

// findBorders is [kafka.Client.BatchBorders] for each group. It fetches a batch once, however many groups aim at it.
func (e *Engine) findBorders(ctx context.Context, groups []offsetsIn) ([]map[names.Key]kafka.Located, error) {
	type target struct {
		key    names.Key
		offset int64
	}
	awaitBorders := map[target]func() (map[names.Key]kafka.Located, error){}
	for _, group := range groups {
		unasked := maps.Clone(group.offsets)
		maps.DeleteFunc(unasked, func(key names.Key, offset int64) bool { return awaitBorders[target{key, offset}] != nil })
		await := kafka.Async(func() (map[names.Key]kafka.Located, error) {
			return e.cluster.BatchBorders(ctx, group.metadata, unasked), nil
		})
		for key, offset := range unasked {
			awaitBorders[target{key, offset}] = await
		}
	}

	borders := make([]map[names.Key]kafka.Located, len(groups))
	for i, group := range groups {
		borders[i] = map[names.Key]kafka.Located{}
		for key, offset := range group.offsets {
			found, _ := awaitBorders[target{key, offset}]() // Each partition has its own error.
			if border, isInside := found[key]; isInside {
				borders[i][key] = border
			}
		}
	}
	return borders, nil
}

// leaveAbortedBatch moves an offset out of one, unless a pin has fixed it.
func (m *Move) leaveAbortedBatch(aborted map[names.Key]abortedBatch, isFixed bool) Problem {
	batch, isFound := aborted[m.Key]
	switch {
	case !isFound || batch.Target != m.Offset:
	case batch.Err != nil:
		return Unreadable{m.Key, batch.Err}
	case isFixed:
		return StalePlan{m.Key, InsideAborted}
	default:
		m.Offset, m.concerns = batch.Border, append(m.concerns, InAbortedBatch)
	}
	return nil
}
