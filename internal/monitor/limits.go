package monitor

import (
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/position"
)

// ageLimits has, for a finding and a topic, the time before which an unfinished record is too old.
type ageLimits map[position.Finding]map[string]time.Time

func (l ageLimits) liesBetween(topic string, earliest, latest time.Time) bool {
	for _, byTopic := range l {
		if limit, applies := byTopic[topic]; applies && earliest.Before(limit) && !latest.Before(limit) {
			return true
		}
	}
	return false
}

func (m Monitor) ageLimits(ctx context.Context, r *Report, checks Checks) (ageLimits, error) {
	limits := ageLimits{position.Overdue: {}, position.Expiring: {}}
	asked, topics := r.firstAsked(), names.TopicsOf(slices.Collect(maps.Keys(r.Logs)))
	if checks.MaxAge > 0 {
		for _, topic := range topics {
			limits[position.Overdue][topic] = asked.Add(-checks.MaxAge)
		}
	}
	if checks.RetentionMargin == 0 {
		return limits, nil
	}
	settings, err := m.Cluster.TopicSettings(ctx, topics...)
	for topic, s := range settings {
		r.noteUnread(Retention, topic, s.Err)
		millis, err := strconv.ParseInt(s.Values["retention.ms"], 10, 64)
		isFinite := err == nil && millis >= 0 && millis < math.MaxInt64/int64(time.Millisecond)
		if isFinite && strings.Contains(s.Values["cleanup.policy"], "delete") {
			limits[position.Expiring][topic] = asked.Add(checks.RetentionMargin - time.Duration(millis)*time.Millisecond)
		}
	}
	return limits, err
}

// findOlder lists where the oldest unfinished record is dated before its topic's limit.
// Where that cannot be told, the fleet is incomplete.
func (r *Report) findOlder(limits map[string]time.Time) (older []groupPartition) {
	for at, s := range r.oldest {
		limit, applies := limits[at.partition.Topic]
		switch d := s.Found; {
		case !applies || d.Err != nil:
		case d.Doubt == position.NotReadable && !d.Earliest.Before(limit): // It is young, if it is a record at all.
		case d.Doubt != position.NoDoubt:
			r.noteDoubt(at.partition, d.Doubt)
		case d.Offset == place.None:
		case d.Latest.Before(limit):
			older = append(older, at)
		case d.Earliest.Before(limit):
			r.noteDoubt(at.partition, position.NotReadable)
		}
	}
	return older
}

func (r *Report) noteDoubt(p names.Key, doubt position.Doubt) {
	r.Unread = append(r.Unread, Unread{What: Timestamps, Name: p.String(), Doubt: doubt})
}

func (m Monitor) checkAge(ctx context.Context, r *Report, limits map[string]time.Time) error {
	overdue, isOverdue := r.findOlder(limits), map[string]bool{}
	for _, at := range overdue {
		r.Drift[at.group].Add(at.partition.String(), position.Overdue)
		isOverdue[at.group] = true
	}
	members, err := m.membersOf(ctx, r, slices.Collect(maps.Keys(isOverdue)))
	if err != nil {
		return err
	}
	for id := range members {
		if len(members[id]) == 0 {
			r.Drift[id].Add(position.WholeGroup, position.NoConsumers)
		}
	}
	_, err = m.blameTransactions(ctx, r, overdue)
	return err
}

// checkRetention leaves out an old record that follows a young one, as Kafka deletes from the log's start.
func (m Monitor) checkRetention(ctx context.Context, r *Report, limits map[string]time.Time) error {
	older, probes := r.findOlder(limits), map[names.Key]time.Time{}
	for _, at := range older {
		probes[at.partition] = limits[at.partition.Topic]
	}
	young, err := m.Cluster.Locate(ctx, probes)
	if err != nil {
		return err
	}
	for _, at := range older {
		first := young[at.partition]
		isSheltered := first.Offset != place.None && first.Offset < r.oldest[at].Found.Offset
		if !r.noteUnread(Timestamps, at.partition.String(), first.Err) && !isSheltered {
			r.Drift[at.group].Add(at.partition.String(), position.Expiring)
		}
	}
	return nil
}
