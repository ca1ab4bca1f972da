package redrive

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// settleDoubts returns the chunks that nothing but a person can settle. This apply passes over them from then on.
func (c *copier) settleDoubts(ctx context.Context) (held []chunk, err error) {
	for _, ch := range lookAt(c.history, func(l *ledger) []chunk { return l.doubtsOf(c.run, c.key) }) {
		if len(ch.rest().Without(c.passed)) == 0 {
			continue
		}
		why, err := c.settle(ctx, ch)
		if err != nil {
			return nil, err
		}
		if now := c.latest(ch); why != nil && now.isInDoubt() {
			held, c.trouble.Held = append(held, now), why
			c.passed = place.Union(c.passed, now.rest())
		}
	}
	return held, nil
}

func (c *copier) latest(ch chunk) chunk {
	return lookAt(c.history, func(l *ledger) chunk { return *l.chunks[ch.id] })
}

func heldFor(format string, args ...any) *status.Error {
	return &status.Error{Code: status.UnknownServerError, Message: fmt.Sprintf(format, args...)}
}

// settle reads a chunk back, and sends the rest under its own ID. It says why if that cannot be done.
func (c *copier) settle(ctx context.Context, ch chunk) (held *status.Error, err error) {
	limited, cancel := context.WithTimeout(ctx, c.job.Budget)
	defer cancel()
	found, isSeenWhole, err := c.readBack(limited, ch)
	if err == nil && found > ch.copied {
		ch.copied = found
		err = c.record(ctx, event{Outcome: &outcomeEvent{Chunk: ch.id, Copied: found}})
	}
	rest := ch.rest()
	isOursToSend := ch.To.Partition.Topic == c.to.Topic && len(rest.Without(c.run.Offsets[c.key])) == 0
	switch {
	case err != nil, len(rest) == 0:
		return nil, err
	case !isSeenWhole:
		return heldFor("The part of %s that would show them has been removed since.", ch.To.Partition), nil
	case !isOursToSend:
		return heldFor("The run %q set out to copy them, with others or to another topic. Apply that run again.", ch.run.trigger), c.awaitOwner(ctx, ch)
	}

	copies, _, err := c.readCopies(limited, ch.run, rest, 0)
	if err != nil {
		return nil, err
	}
	if int64(len(copies)) < rest.Count() {
		return heldFor("They were not found in %s, and some of their source records are gone, so they cannot be sent again in the same order.", ch.To.Partition), nil
	}
	if _, err := c.destinationNow(limited); err != nil {
		return nil, err
	}
	id := rand.Text()
	if _, counts, err := c.claim(ctx, id, ch.id, event{Join: &joinEvent{ch.id}}); !counts {
		return nil, err
	}
	if _, err := c.sendAndRecord(ctx, ch, id, copies); err != nil {
		return nil, err
	}
	return heldFor("The first of them is refused now, and an earlier apply's write of it could still land."), nil
}

// awaitOwner gives a run that may be alive the rest of its budget to end a chunk.
func (c *copier) awaitOwner(ctx context.Context, ch chunk) error {
	waiting, cancel := context.WithTimeout(ctx, min(c.job.Budget, time.Until(ch.joinedAt.Add(c.job.Budget))))
	defer cancel()
	for range kafka.Backoff(kafka.Forever).Tries(waiting) {
		reading, cancel := context.WithTimeout(ctx, c.job.Budget)
		_, err := c.history.read(reading)
		cancel()
		if now := c.latest(ch); err != nil || !now.isInDoubt() {
			return err
		}
	}
	return ctx.Err()
}

// readBack counts the chunk's first records that the destination has. isSeenWhole is false if some may have come and gone.
func (c *copier) readBack(ctx context.Context, ch chunk) (copied int64, isSeenWhole bool, err error) {
	to := ch.To.Partition
	metadata, err := c.Cluster.Metadata(ctx, []string{to.Topic})
	if err != nil {
		return 0, false, err
	}
	if topic := metadata.Topics[to.Topic]; topic.Err != nil && !topic.Err.HasCode(status.UnknownTopicOrPartition) {
		return 0, false, topic.Err
	} else if topic.ID != ch.To.TopicID {
		return 0, false, nil
	}
	logs, err := c.Cluster.Logs(ctx, []names.Key{to})
	if err != nil {
		return 0, false, err
	}
	log := logs[to]
	if log.Err != nil {
		return 0, false, log.Err
	}

	// The broker takes a record only after all before it.
	for record, err := range c.sourceOf(to).records(ctx, place.Between(ch.To.End, log.End)) {
		if err != nil {
			return 0, false, err
		}
		if record.ProducerID != ch.Producer.ID {
			continue
		}
		if origins := originsOf(record); len(origins) > 0 {
			copied = max(copied, ch.size-ch.Offsets.From(origins[len(origins)-1].Offset+1).Count())
		}
		if copied == ch.size {
			break
		}
	}
	isIntact := log.Start <= ch.To.End && ch.To.End <= log.End
	return copied, isIntact || copied > 0, nil
}
