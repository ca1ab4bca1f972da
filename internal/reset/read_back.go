package reset

import (
	"context"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// readBackAlters counts a move as succeeded if its partition is now at the
// target, and was not before.
func (e *Engine) readBackAlters(ctx context.Context, group string, moves []*Move, listed listing) {
	readings, err := e.positions.Read(ctx, group, keysOf(moves))
	if err != nil {
		return
	}
	for _, m := range moves {
		r, before := readings[m.Key], m.Before[0].Position
		if r.Err() != nil {
			continue
		}
		m.now = new(r.Position())
		if m.now.IsAt(m.Offset) && m.now.Differs(before) && !before.IsAt(m.Offset) && listed.keeps(m) {
			m.Outcome, m.Err = kafka.Succeeded, nil
		}
	}
}

// readBackDeletes counts a delete as succeeded if its topic has no offsets. It
// selects the partitions, because a partial delete hides them from "all".
func (e *Engine) readBackDeletes(ctx context.Context, group string, moves []*Move) {
	for _, m := range moves {
		partitions := make([]names.Key, len(m.Before))
		for i, s := range m.Before {
			partitions[i] = names.Partition(m.Key.Topic, s.Partition)
		}
		offsets, err := e.positions.GroupOffsets(ctx, group, shareoffsets.Only(partitions...))
		gone := err == nil && offsets.Err == nil
		for _, offset := range offsets.Partitions {
			gone = gone && offset.Err == nil && offset.Start == none
		}
		switch {
		case gone:
			m.Outcome, m.Err = kafka.Succeeded, nil
		case m.Outcome == kafka.Succeeded:
			m.Outcome, m.Err = kafka.Unknown, &kafka.Error{
				Code: kafka.UnknownServerError, Message: "Kafka confirmed the delete only on a retry, and a read did not show the offsets gone.",
			}
		}
	}
}
