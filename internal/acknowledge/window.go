package acknowledge

import (
	"context"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
)

// Window is how many offsets, from a partition's start offset on, a session can acquire.
type Window struct {
	Locks int64 `json:"locks"`
	// IsAssumed is true if Kafka did not tell, and Locks is its default.
	IsAssumed bool `json:"assumed,omitempty"`
}

const defaultLocks = 2000

// Window reads a group's window of record locks. It is for plans: [Client.Run] goes as far
// as Kafka lets it.
func (c *Client) Window(ctx context.Context, group string) (Window, error) {
	locks, err := c.cluster.RecordLocks(ctx, group)
	if err != nil {
		return Window{}, err
	}
	if locks == kafka.None {
		return Window{Locks: defaultLocks, IsAssumed: true}, nil
	}
	return Window{Locks: locks}, nil
}

// Split divides a wish into what a session is sure to reach, and what lies beyond. It drops
// what lies below the start. The zero window has no end.
func (w Window) Split(wish Wish) (within, beyond Wish) {
	wish = wish.without(Between(0, wish.Start))
	if w.Locks == 0 {
		return wish, Wish{Start: wish.Start}
	}
	reach := Between(wish.Start, wish.Start+w.Locks)
	return wish.within(reach), wish.without(reach)
}
