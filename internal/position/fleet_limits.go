package position

import (
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// ageLimits has, for a finding and a topic, the time before which an unfinished record is too old.
type ageLimits map[Finding]map[string]time.Time

func (l ageLimits) liesBetween(topic string, earliest, latest time.Time) bool {
	for _, byTopic := range l {
		if limit, applies := byTopic[topic]; applies && earliest.Before(limit) && !latest.Before(limit) {
			return true
		}
	}
	return false
}

func (r *Reader) ageLimits(ctx context.Context, f *Fleet, checks Checks) (ageLimits, error) {
	limits := ageLimits{Overdue: {}, Expiring: {}}
	asked, topics := f.firstAsked(), names.TopicsOf(slices.Collect(maps.Keys(f.Logs)))
	if checks.MaxAge > 0 {
		for _, topic := range topics {
			limits[Overdue][topic] = asked.Add(-checks.MaxAge)
		}
	}
	if checks.RetentionMargin == 0 {
		return limits, nil
	}
	settings, err := r.cluster.TopicSettings(ctx, topics...)
	for topic, s := range settings {
		f.noteUnread(Retention, topic, s.Err)
		millis, err := strconv.ParseInt(s.Values["retention.ms"], 10, 64)
		isFinite := err == nil && millis >= 0 && millis < math.MaxInt64/int64(time.Millisecond)
		if isFinite && strings.Contains(s.Values["cleanup.policy"], "delete") {
			limits[Expiring][topic] = asked.Add(checks.RetentionMargin - time.Duration(millis)*time.Millisecond)
		}
	}
	return limits, err
}

// findOlder lists where the oldest unfinished record is dated before its topic's limit.
// Where that cannot be told, the fleet is incomplete.
func (f *Fleet) findOlder(limits map[string]time.Time) (older []place) {
	for at, s := range f.oldest {
		limit, applies := limits[at.partition.Topic]
		switch d := s.found; {
		case !applies || d.err != nil:
		case d.doubt == NotReadable && !d.earliest.Before(limit): // It is young, if it is a record at all.
		case d.doubt != NoDoubt:
			f.noteDoubt(at.partition, d.doubt)
		case d.offset == none:
		case d.latest.Before(limit):
			older = append(older, at)
		case d.earliest.Before(limit):
			f.noteDoubt(at.partition, NotReadable)
		}
	}
	return older
}

func (f *Fleet) noteDoubt(p names.Key, doubt Doubt) {
	f.Unread = append(f.Unread, Unread{What: Timestamps, Name: p.String(), Doubt: doubt})
}

func (r *Reader) checkAge(ctx context.Context, f *Fleet, limits map[string]time.Time) error {
	overdue := map[string]bool{}
	for _, at := range f.findOlder(limits) {
		f.Drift[at.group].Add(at.partition.String(), Overdue)
		overdue[at.group] = true
	}
	members, err := r.countMembers(ctx, f, slices.Collect(maps.Keys(overdue)))
	for id, count := range members {
		if count == 0 {
			f.Drift[id].Add(WholeGroup, NoConsumers)
		}
	}
	return err
}

// checkRetention leaves out an old record that follows a young one, as Kafka deletes from the log's start.
func (r *Reader) checkRetention(ctx context.Context, f *Fleet, limits map[string]time.Time) error {
	older, probes := f.findOlder(limits), map[names.Key]time.Time{}
	for _, at := range older {
		probes[at.partition] = limits[at.partition.Topic]
	}
	young, err := r.cluster.Locate(ctx, probes)
	if err != nil {
		return err
	}
	for _, at := range older {
		first := young[at.partition]
		isSheltered := first.Offset != none && first.Offset < f.oldest[at].found.offset
		if !f.noteUnread(Timestamps, at.partition.String(), first.Err) && !isSheltered {
			f.Drift[at.group].Add(at.partition.String(), Expiring)
		}
	}
	return nil
}
