package run

import (
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
)

// Distances has how far a run may have moved each entry.
type Distances map[names.Key]place.Distance

// Distances counts each entry once, by its furthest attempt: a retry passes the same offsets again.
func (r Run) Distances() Distances {
	distances := Distances{}
	for _, attempt := range r.Attempts.where(Attempt.MayHaveWritten) {
		earlier := distances[attempt.Key]
		distances[attempt.Key] = place.Exactly(max(earlier.Replayed.Most, attempt.Replayed), max(earlier.Skipped.Most, attempt.Skipped))
	}
	return distances
}

// Distances has those of all that the trigger has written in the group, also for entries that are no longer asked
// for. Resets without a trigger have nothing in common, so each counts only its own.
func (w Work) Distances() Distances {
	if !w.ID.HasTrigger {
		return w.run.Distances()
	}
	return Merge(w.run, w.memory.Shared).Distances()
}

// Total adds them up.
func (all Distances) Total() (total place.Distance) {
	for _, distance := range all {
		total = total.Plus(distance)
	}
	return total
}
