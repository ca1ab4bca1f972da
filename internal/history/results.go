package history

import (
	"maps"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// Results is what a log shows of its last request.
type Results struct {
	// Entries are in order.
	Entries []Entry
	// Rollback has the resume points from before each partition's last write. A
	// partition that the reset certainly never touched must not move, and has none.
	Rollback map[names.Key]int64
	// Previous also has those of the entries that were refused.
	Previous map[names.Key]int64
	// RanAt is when an entry last may have been written. It is zero if none was, or
	// only under record format 1.
	RanAt time.Time
	// Replayed and Skipped add up the entries that succeeded.
	Replayed, Skipped int64
}

// Entries lists what the last request asks for, in order.
func (l Log) Entries() []Entry {
	run, _ := l.lastRequest()
	return l.view(run).entries()
}

func (v *view) entries() (entries []Entry) {
	if v.request == nil {
		return nil
	}
	for _, key := range names.SortedKeys(v.request.value.Entries) {
		if entry := v.entry(key, v.request.value.Entries[key], v.request.value.Resolve[key]); entry != nil {
			entries = append(entries, *entry)
		}
	}
	return entries
}

// Results derives a log's results.
func (l Log) Results() Results {
	run, last := l.lastRequest()
	v := l.view(run)
	results := Results{Entries: v.entries(), Previous: map[names.Key]int64{}}
	if standing, _ := l.standingRun(); !v.wrote && standing.Group == run.Group {
		// Until a new trigger has written, the run before it is the one to roll back.
		v = l.view(standing)
	}
	results.Rollback = v.rollbackOf(last)

	for _, e := range results.Entries {
		if e.WrittenAt.After(results.RanAt) {
			results.RanAt = e.WrittenAt
		}
		if e.Outcome == kafka.Succeeded {
			results.Replayed, results.Skipped = results.Replayed+e.Replayed, results.Skipped+e.Skipped
		}
		for _, before := range e.Before {
			if before.Resume != none && !e.MayHaveWritten() {
				results.Previous[names.Partition(e.Key.Topic, before.Partition)] = before.Resume
			}
		}
	}
	maps.Copy(results.Previous, results.Rollback)
	return results
}

// rollbackOf leaves out the partitions that have left the configuration: those that
// neither last nor the run's own request has.
func (v *view) rollbackOf(last Request) map[names.Key]int64 {
	rollback := map[names.Key]int64{}
	for topic, points := range v.rollback {
		for number, point := range points {
			key := names.Partition(topic, number)
			if point.resume != none && (last.covers(key) || v.request != nil && v.request.value.covers(key)) {
				rollback[key] = point.resume
			}
		}
	}
	return rollback
}

func (r Request) covers(partition names.Key) bool {
	return slices.ContainsFunc([]names.Key{partition, names.Topic(partition.Topic), names.AllTopics}, func(key names.Key) bool {
		_, asked := r.Entries[key]
		return asked
	})
}

// Complete reports whether every entry is settled.
func (r Results) Complete() bool {
	return !slices.ContainsFunc(r.Entries, func(e Entry) bool { return !e.IsSettled() })
}
