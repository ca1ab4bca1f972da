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
		results.Rollback = l.view(standing).rollbackOf(func(names.Key) bool { return true })
	} else {
		results.Rollback = v.rollbackOf(func(partition names.Key) bool {
			return slices.ContainsFunc([]names.Key{partition, names.Topic(partition.Topic), names.AllTopics}, func(key names.Key) bool {
				_, asked := last.Entries[key]
				return asked
			})
		})
	}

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

func (v *view) rollbackOf(includes func(partition names.Key) bool) map[names.Key]int64 {
	rollback := map[names.Key]int64{}
	for topic, points := range v.rollback {
		for number, point := range points {
			if key := names.Partition(topic, number); includes(key) && point.resume != none {
				rollback[key] = point.resume
			}
		}
	}
	return rollback
}

// Complete reports whether every entry is settled.
func (r Results) Complete() bool {
	return !slices.ContainsFunc(r.Entries, func(e Entry) bool { return !e.IsSettled() })
}
