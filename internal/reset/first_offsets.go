package reset

import (
	"context"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// isFirstTime reports whether the group had no offset in the partition before the entry ran.
func (m *Move) isFirstTime() bool {
	wasFirstTime := m.earlier != nil && m.earlier.WasFirstOffset
	return wasFirstTime || !m.HadOffsets()
}

func (m *Move) isConfirmedFirstTime() bool { return isSucceeded(m) && m.isFirstTime() }

// secureFirstOffsets makes sure of the partitions that were new to the group. Kafka
// records them only after its reply, and not at all if the request partly failed or
// the coordinator goes down just then. "All partitions" then omits them, and the
// next consumer discards their offsets. Sending them again by themselves heals that.
func (w writer) secureFirstOffsets(ctx context.Context, alters []*Move) {
	confirmed := where(alters, isSucceeded)
	last := w.awaitListed(ctx, confirmed)
	forgotten := where(confirmed, func(m *Move) bool { return m.isFirstTime() && !last.keeps(m) })
	if last != nil && len(forgotten) > 0 && w.mayResend(ctx) {
		w.alter(ctx, forgotten)
		last = w.awaitListed(ctx, where(forgotten, isSucceeded))
	}

	why := "Kafka confirmed this offset, but does not list the partition for the group, so a consumer may discard it."
	if last == nil {
		why = "Kafka confirmed this offset, but it can forget a partition's first offset, and the run could not check."
	}
	for _, m := range confirmed {
		if !isSucceeded(m) || !last.keeps(m) {
			m.doubt(why)
		}
	}
}

// listing is the partitions that Kafka has for a group. It is nil if it could not be read.
type listing map[names.Key]shareoffsets.Offset

func (e *Engine) list(ctx context.Context, group string) listing {
	offsets, _ := e.offsets.QueryGroup(ctx, group, shareoffsets.All(), kafka.Remaining(ctx)) // On any error it has no partitions.
	return offsets.Partitions
}

// listingGrace is far longer than a healthy coordinator takes to record a partition.
const listingGrace = 2 * time.Second

// awaitListed gives Kafka a moment to list the first-time partitions among moves that it took.
func (w writer) awaitListed(ctx context.Context, taken []*Move) (last listing) {
	if len(taken) == 0 {
		return nil
	}
	for range kafka.Backoff(listingGrace).Tries(ctx) {
		last = w.list(ctx, w.group)
		if last == nil || !slices.ContainsFunc(taken, func(m *Move) bool { return m.isFirstTime() && !last.keeps(m) }) {
			break
		}
	}
	return last
}

// keeps reports whether the group's next consumer would use what m wrote.
func (l listing) keeps(m *Move) bool {
	if l == nil {
		return !m.isFirstTime()
	}
	_, listed := l[m.Key]
	return listed
}
