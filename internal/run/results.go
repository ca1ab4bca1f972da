package run

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Results is what a run shows of one request.
type Results struct {
	// Entries are in order.
	Entries []Entry
	// Rollback has where each partition stood before the run wrote there. A partition
	// that the run certainly never touched must not move, and has none.
	Rollback map[names.Key]int64
	// Previous also has those of the entries that were refused.
	Previous map[names.Key]int64
	// RanAt is when an entry last may have been written. It is zero if none was, or
	// only under state format 1.
	RanAt time.Time
	// Replayed and Skipped add up the entries that succeeded.
	Replayed, Skipped int64
}

// Results derives a state's results.
func (s State) Results() Results { return s.Run.Results(s.Request) }

// Results derives those of a request, from a run that has attempts of one log for each entry.
func (r Run) Results(asked Request) Results {
	results := Results{Entries: r.Attempts.entries(asked), Rollback: map[names.Key]int64{}, Previous: map[names.Key]int64{}}
	for _, entry := range results.Entries {
		if entry.Written == nil {
			entry.addRollbackTo(results.Previous)
			r.addOtherTargetsRollback(results.Rollback, entry)
			continue
		}
		entry.Written.addRollbackTo(results.Rollback)
		if entry.Written.At.After(results.RanAt) {
			results.RanAt = entry.Written.At
		}
		if entry.Outcome == status.Succeeded {
			results.Replayed += entry.Replayed
			results.Skipped += entry.Skipped
		}
	}
	maps.Copy(results.Previous, results.Rollback)
	return results
}

// addOtherTargetsRollback is for an entry that the run has written with another target.
func (r Run) addOtherTargetsRollback(offsets map[names.Key]int64, entry Entry) {
	others := r.Attempts.overlapping(entry.Key)
	if entry.Key == names.AllTopics {
		others = r.Attempts
	}
	ofOthers := map[names.Key]int64{}
	for _, attempt := range others.where(Attempt.MayHaveWritten) {
		attempt.addRollbackTo(ofOthers)
	}
	for partition, offset := range ofOthers {
		if partition == entry.Key || entry.Key.IsTopic() {
			offsets[partition] = offset
		}
	}
}

func (a Attempt) addRollbackTo(offsets map[names.Key]int64) {
	for _, before := range a.Before {
		if before.Rollback != none {
			offsets[names.Partition(a.Key.Topic, before.Partition)] = before.Rollback
		}
	}
}

func (all Attempts) entries(asked Request) (entries []Entry) {
	entries = slices.Grow(entries, min(len(asked), len(all)))
	for _, key := range names.SortedKeys(asked) {
		if entry := all.entry(key, asked[key]); entry != nil {
			entries = append(entries, *entry)
		}
	}
	return entries
}

// Complete reports whether every entry is settled.
func (r Results) Complete() bool {
	return !slices.ContainsFunc(r.Entries, func(entry Entry) bool { return !entry.IsSettled() })
}

// Rollback is where a run found the group in a partition of a log. Offset is -1 if it had none.
type Rollback struct {
	Log
	Offset   int64       `json:"offset"`
	Finished place.Spans `json:"finished,omitempty"`
}

// Rollbacks has one for each partition that the run may have written, whatever was asked
// last. It is that of the first entry to write there, in the last log that was written.
func (r Run) Rollbacks() map[names.Key]Rollback {
	written := r.Attempts.where(Attempt.MayHaveWritten)
	slices.SortStableFunc(written, func(a, b Attempt) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Number, b.Number)) })
	rollbacks, first := map[names.Key]Rollback{}, map[names.Key]Attempt{}
	for _, attempt := range written {
		for _, before := range attempt.Before {
			key := names.Partition(attempt.Key.Topic, before.Partition)
			// A retry has the first attempt's rollback, unless the group was moved back in between.
			if first[key].Origin.Log != attempt.Origin.Log || first[key].isOfSameEntry(attempt) {
				first[key], rollbacks[key] = attempt, Rollback{attempt.Origin.Log, before.Rollback, before.Finished}
			}
		}
	}
	return rollbacks
}
