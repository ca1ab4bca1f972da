package acknowledge

import (
	"cmp"
	"context"
	"strconv"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/place"
)

// Window is what a group's settings let a session do.
type Window struct {
	// Locks is how many offsets, from a partition's start offset on, it can acquire.
	Locks int64 `json:"locks"`
	// IsAssumed is true if Kafka did not tell, and Locks is its default.
	IsAssumed bool `json:"assumed,omitempty"`
	// DeliveryLimit is 0 if Kafka did not tell. Its default is 5.
	DeliveryLimit int64 `json:"delivery_limit,omitempty"`
}

const defaultLocks = 2000

// Window reads a group's window of record locks. It is for plans: [Client.Run] goes as far
// as Kafka lets it.
func (c *Client) Window(ctx context.Context, group string) (Window, error) {
	limits, err := c.cluster.ShareLimits(ctx, group)
	if err != nil {
		return Window{}, err
	}
	return Window{Locks: cmp.Or(limits.RecordLocks, defaultLocks), IsAssumed: limits.RecordLocks == 0, DeliveryLimit: limits.Deliveries}, nil
}

// NarrowedBy takes the lower of each limit, for a group that may yet be given some settings.
func (w Window) NarrowedBy(settings map[string]string) Window {
	lower := func(limit int64, setting string) int64 {
		coming, err := strconv.ParseInt(settings[setting], 10, 64)
		if err != nil || coming <= 0 {
			return limit
		}
		return min(coming, cmp.Or(limit, coming))
	}
	w.Locks = lower(w.Locks, kafka.GroupRecordLocks)
	w.DeliveryLimit = lower(w.DeliveryLimit, kafka.GroupDeliveryLimit)
	return w
}

// AtRisk returns the offsets that a session would leave only one delivery.
func (w Window) AtRisk(wanted Acknowledgements) place.Spans {
	const sessionAndOneMore = 2
	if w.DeliveryLimit == 0 || w.DeliveryLimit > sessionAndOneMore {
		return nil
	}
	return wanted.Released()
}

// Split divides acknowledgements into what a session is sure to reach, and what lies beyond. It drops
// what lies below the start. The zero window has no end.
func (w Window) Split(wanted Acknowledgements) (within, beyond Acknowledgements) {
	wanted = wanted.without(place.Between(0, wanted.Start))
	if w.Locks == 0 {
		return wanted, Acknowledgements{Start: wanted.Start}
	}
	reach := place.Between(wanted.Start, wanted.Start+w.Locks)
	return wanted.within(reach), wanted.without(reach)
}
