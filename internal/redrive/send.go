package redrive

import (
	"cmp"
	"context"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// sent is what came of sending the rest of a chunk.
type sent struct {
	// copied counts from the chunk's first record. No later one can have been written unless isInDoubt.
	copied    int64
	isInDoubt bool
	// err stopped it at the next record.
	err *status.Error
}

// sendAndRecord takes the chunk's last records, and the ID of the intent or join that lets them be sent.
func (c *copier) sendAndRecord(ctx context.Context, ch chunk, sender string, copies []kafka.Record) (copied int64, err error) {
	sending, cancel := c.inHand(ctx)
	defer cancel()
	result := c.send(sending, ch, copies)
	c.noteCopied(ctx, result.copied-(ch.size-int64(len(copies))))

	outcome := outcomeEvent{Chunk: ch.id, Copied: result.copied}
	if !result.isInDoubt {
		outcome.Ends = sender
	}
	if err := c.record(ctx, event{Outcome: &outcome}); err != nil {
		return result.copied, err
	}
	switch {
	case result.err == nil:
		return result.copied, nil
	case result.err.BlamesRecords():
		refused := copies[int64(len(copies))-(ch.size-result.copied)]
		return result.copied, c.fail(ctx, place.SpansOf(refused.Offset), result.err)
	}
	return result.copied, result.err
}

// send sends a batch only once the one before it is confirmed: a partition takes any sequence from a producer that it does not know.
func (c *copier) send(ctx context.Context, ch chunk, copies []kafka.Record) (result sent) {
	first := ch.size - int64(len(copies))
	partition, maxBytes := c.Cluster.OpenPartition(ch.To.Partition), c.destinations.maxBytes[ch.To.Partition.Topic]
	most, inDoubtBelow := len(copies), first
	for result.copied = first; result.copied < ch.size && result.err == nil; {
		batch := kafka.Batch{Producer: ch.Producer, Sequence: int32(result.copied), MaxBytes: maxBytes}
		batch.Records = firstBatch(copies[result.copied-first:], most, maxBytes)
		end := result.copied + int64(len(batch.Records))
		answer := partition.Produce(ctx, batch)
		if answer.Outcome == status.Unknown {
			inDoubtBelow = max(inDoubtBelow, end)
		}
		switch {
		case answer.Outcome == status.Succeeded:
			result.copied = end
		case answer.Err.BlamesRecords() && len(batch.Records) > 1:
			most = len(batch.Records) / 2
		case answer.Err.HasCode(status.OutOfOrderSequence), answer.Err.HasCode(status.DuplicateSequence):
			result.copied, result.err = c.catchUp(ctx, ch, result.copied, answer.Err)
		default:
			result.err = answer.Err
		}
	}
	result.isInDoubt = inDoubtBelow > result.copied
	return result
}

// firstBatch has at least one record.
func firstBatch(copies []kafka.Record, most, maxBytes int) []kafka.Record {
	const usualMaxBytes = 1 << 20
	room := min(cmp.Or(maxBytes, usualMaxBytes), usualMaxBytes) - kafka.BatchOverhead
	for i, r := range copies {
		if room -= r.Size(); i > 0 && (room < 0 || i == most) {
			return copies[:i]
		}
	}
	return copies
}

// catchUp is for a sequence that another sender has got past. Its records can take a moment to be replicated, and so to be seen.
func (c *copier) catchUp(ctx context.Context, ch chunk, known int64, refusal *status.Error) (copied int64, _ *status.Error) {
	for range kafka.Backoff(grace).Tries(ctx) {
		found, _, err := c.readBack(ctx, ch)
		if err != nil {
			return known, failureOf(err)
		}
		if found > known {
			return found, nil
		}
	}
	return known, refusal
}
