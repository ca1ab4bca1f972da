package run

import (
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Entry is what has become of one key's target.
type Entry struct {
	// Attempt is the one that succeeded, or else the latest. Its outcome is unknown for
	// as long as any attempt's is, or partial if the last write was: a later refusal does not clear a doubt. Its Hold and
	// Spent are those of all attempts.
	Attempt
	// Written is the last attempt that may have written, or nil.
	Written *Attempt
	// WasFirstOffset is true if such an attempt found the group without an offset.
	WasFirstOffset bool
	// NotNeeded is true if the direction left the latest attempt out.
	NotNeeded bool
}

// IsSettled reports whether nothing is left to do or decide.
func (e Entry) IsSettled() bool { return e.Outcome == status.Succeeded || e.Accepted || e.NotNeeded }

// IsHeld reports whether the entry waits for a decision.
func (e Entry) IsHeld() bool {
	return !e.IsSettled() && (e.Hold.Reason != NotHeld || e.MayHaveWritten())
}

// HasLapsed reports whether that is because an apply went on without it.
func (e Entry) HasLapsed() bool { return e.IsHeld() && e.Hold.Reason == Lapsed }

// entry returns nil for a target that has not been tried. The attempts must be of one log.
func (all Attempts) entry(key names.Key, target request.Target) *Entry {
	attempts := all.at(key).withTarget(target)
	if len(attempts) == 0 {
		return nil
	}
	entry := &Entry{Attempt: attempts.latest()}
	entry.GiveUp()
	entry.NotNeeded = entry.Outcome == NotNeeded
	entry.Hold = Hold{}
	for i, attempt := range attempts {
		entry.Spent = entry.Spent.And(attempt.Spent)
		if attempts.isHeldBy(attempt) {
			entry.Hold = attempt.Hold
		}
		if attempt.MayHaveWritten() {
			entry.Written = &attempts[i]
			entry.WasFirstOffset = entry.WasFirstOffset || !attempt.HadOffsets()
		}
		if attempt.Outcome == status.Succeeded {
			*entry = Entry{Attempt: attempt, Written: entry.Written, WasFirstOffset: entry.WasFirstOffset}
			return entry
		}
	}
	if entry.Written != nil {
		entry.Outcome = status.Unknown
		if entry.Written.Outcome == Partial {
			entry.Outcome = Partial
		}
		entry.Hold = Hold{} // The doubt holds it.
	}
	return entry
}

func (all Attempts) withTarget(target request.Target) Attempts {
	return all.where(func(attempt Attempt) bool { return attempt.Target == target })
}

// latest prefers an attempt that was aimed, among those of one entry.
func (all Attempts) latest() Attempt {
	for _, attempt := range slices.Backward(all) {
		if attempt.IsAimed() {
			return attempt
		}
	}
	return all[len(all)-1]
}

// isHeldBy reports whether one of an entry's attempts has a hold that no retry has answered.
func (all Attempts) isHeldBy(held Attempt) bool {
	answers := func(later Attempt) bool {
		return later.IsAimed() && later.Spent.Retry > held.Spent.Retry && !later.At.Before(held.Hold.At)
	}
	return held.Hold.Reason != NotHeld && !slices.ContainsFunc(all, answers)
}
