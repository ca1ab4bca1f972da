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
	return !m.Before[0].Position.HasOffset() || m.earlier != nil && m.earlier.Before[0].Resume == none
}

func (m *Move) isConfirmedFirstTime() bool {
	return m.Outcome == kafka.Succeeded && m.isFirstTime()
}

// secureFirstTimers makes sure of the partitions that were new to the group. Kafka
// records them only after its reply, and not at all if the request partly failed or
// the coordinator goes down just then. "All partitions" then omits them, and the
// next consumer discards their offsets. Sending them again by themselves heals that.
//
// It returns the last listing of the group.
func (e *Engine) secureFirstTimers(ctx context.Context, group string, alters []*Move) listing {
	confirmed := where(alters, func(m *Move) bool { return m.Outcome == kafka.Succeeded })
	last := e.awaitListed(ctx, group, confirmed)
	forgotten := where(confirmed, func(m *Move) bool { return m.isFirstTime() && !last.keeps(m) })
	if last != nil && len(forgotten) > 0 {
		e.alter(ctx, group, forgotten)
		last = e.awaitListed(ctx, group, forgotten)
	}

	message := "Kafka confirmed this offset, but does not list the partition for the group, so a consumer may discard it."
	if last == nil {
		message = "Kafka confirmed this offset, but it can forget a partition's first offset, and the run could not check."
	}
	for _, m := range confirmed {
		if m.Outcome != kafka.Succeeded || !last.keeps(m) {
			m.Outcome, m.Err = kafka.Unknown, &kafka.Error{Code: kafka.UnknownServerError, Message: message}
		}
	}
	return last
}

// listing is the partitions that Kafka has for a group. It is nil if it could not be read.
type listing map[names.Key]shareoffsets.Offset

func (e *Engine) list(ctx context.Context, group string) listing {
	offsets, _ := e.offsets.QueryGroup(ctx, group, shareoffsets.All(), kafka.Remaining(ctx)) // On any error it has no partitions.
	return offsets.Partitions
}

// listingGrace is far longer than a healthy coordinator takes to record a partition.
const listingGrace = 2 * time.Second

// awaitListed gives Kafka a moment to list the first-time partitions that it confirmed.
func (e *Engine) awaitListed(ctx context.Context, group string, moves []*Move) listing {
	var last listing
	for range kafka.Backoff(listingGrace).Tries(ctx) {
		last = e.list(ctx, group)
		if last == nil || !slices.ContainsFunc(moves, func(m *Move) bool { return m.isConfirmedFirstTime() && !last.keeps(m) }) {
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
