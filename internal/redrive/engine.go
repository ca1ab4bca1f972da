package redrive

import (
	"context"
	"encoding/json"
	"sync"

	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// Engine runs redrives on one cluster. It is safe for concurrent use.
type Engine struct {
	Cluster   *kafka.Client
	Offsets   *shareoffsets.Client
	Positions *position.Reader
	// Journal is nil if it is off. Only a plan can then be read.
	Journal *journal.Journal
}

// partitionsAtOnce keeps a slow link busy, and bounds the records in memory.
const partitionsAtOnce = 8

// UnusableJournal could not be read or added to, or has a [journal.Flaw].
type UnusableJournal struct {
	Topic string
	Err   error
}

func (e UnusableJournal) Error() string { return "journal " + e.Topic + ": " + e.Err.Error() }
func (e UnusableJournal) Unwrap() error { return e.Err }

// history is a group's ledger, kept up with the journal.
type history struct {
	group, topic string
	feed         *journal.Feed

	mu     sync.Mutex
	ledger *ledger
}

func (e *Engine) historyOf(group string) *history {
	h := &history{group: group, topic: e.Journal.Topic(), ledger: newLedger()}
	h.feed = e.Journal.Feed(func(other string) bool { return other == group }, func(record journal.RedriveRecord) error {
		h.mu.Lock()
		defer h.mu.Unlock()
		return h.ledger.take(record)
	})
	return h
}

func (h *history) unusable(err error) error {
	if err == nil {
		return nil
	}
	return UnusableJournal{h.topic, err}
}

func (h *history) read(ctx context.Context) (topicID string, err error) {
	topicID, err = h.feed.Read(ctx)
	return topicID, h.unusable(err)
}

// append returns once the ledger has the event, and all before it.
func (h *history) append(ctx context.Context, id, trigger string, e event) error {
	encoded, err := json.Marshal(e)
	if err != nil {
		return err
	}
	return h.unusable(h.feed.Append(ctx, id, h.group, trigger, encoded))
}

// lookAt reads the ledger while no record is added to it.
func lookAt[T any](h *history, look func(*ledger) T) T {
	h.mu.Lock()
	defer h.mu.Unlock()
	return look(h.ledger)
}
