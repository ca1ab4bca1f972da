package history

import (
	"cmp"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// Entry is what has become of one key's target.
type Entry struct {
	// Attempt is the one that succeeded, or else the latest. Its outcome is unknown
	// for as long as any attempt's is: a later refusal does not clear a doubt.
	Attempt
	// WrittenAt is the time of the last attempt that may have written.
	WrittenAt time.Time
	// WasFirstOffset is true if such an attempt found the group without an offset.
	WasFirstOffset bool
	// Held says why a failed entry is no longer retried by itself.
	Held Change
	// Lapse is set for as long as the entry has lapsed.
	Lapse *Attempt
	// IsAimed is false if the entry has only lapsed, so that its target has no offset yet.
	IsAimed             bool
	Accepted, NotNeeded bool
	// NextRetry and NextAccept are the decisions that would act on the entry.
	NextRetry, NextAccept request.Decision
}

// IsSettled reports whether nothing is left to do or decide.
func (e Entry) IsSettled() bool { return e.Outcome == kafka.Succeeded || e.Accepted || e.NotNeeded }

// IsHeld reports whether the entry waits for a decision.
func (e Entry) IsHeld() bool {
	return !e.IsSettled() && (e.Held != Unchanged || e.Lapse != nil || e.MayHaveWritten())
}

// thread is the attempts at one key's target, since anything else was written there.
type thread struct {
	target   request.Target
	attempts []placed[Attempt]
	// verdict is the latest, or nil.
	verdict *placed[Verdict]
}

// add takes an attempt that the thread has already for a later word on it.
func (t *thread) add(at int, attempt Attempt) {
	if i := slices.IndexFunc(t.attempts, func(a placed[Attempt]) bool { return a.value.ID == attempt.ID }); i >= 0 {
		attempt.Learn(t.attempts[i].value.Outcome, t.attempts[i].value.Err)
		t.attempts = slices.Delete(t.attempts, i, i+1)
	}
	t.attempts = append(t.attempts, placed[Attempt]{at, attempt})
}

// latest returns the last attempt that is a lapse, or the last that is not. It can be nil.
func (t *thread) latest(lapse bool) *placed[Attempt] {
	for i, a := range slices.Backward(t.attempts) {
		if (a.value.Outcome == Lapsed) == lapse {
			return &t.attempts[i]
		}
	}
	return nil
}

// entry takes the decision that the configuration has now. A retry that Kafka refused
// lifts a hold or a lapse for as long as it stays there.
func (t *thread) entry(decision request.Decision) Entry {
	last, lapse := t.latest(false), t.latest(true)
	entry := Entry{IsAimed: last != nil}
	if last = cmp.Or(last, lapse); entry.IsAimed {
		entry.Attempt = last.value
	} else {
		entry.Attempt = lapse.value
		entry.Outcome = kafka.NotAttempted
	}
	isRetriedSince := func(at int) bool { return last.at > at && last.value.Decision == decision }
	for _, a := range t.attempts {
		if entry.NotNeeded = entry.NotNeeded || a.value.Outcome == NotNeeded; !a.value.MayHaveWritten() {
			continue
		}
		entry.WrittenAt, entry.WasFirstOffset = a.value.At, entry.WasFirstOffset || !a.value.HadOffsets()
		if entry.Outcome = kafka.Unknown; a.value.Outcome == kafka.Succeeded {
			entry.Attempt, entry.NotNeeded = a.value, false
			return entry
		}
	}
	if t.verdict != nil {
		if entry.Accepted = t.verdict.value.Accepted; !isRetriedSince(t.verdict.at) && !entry.MayHaveWritten() {
			entry.Held = t.verdict.value.Held
		}
	}
	if lapse != nil && !entry.MayHaveWritten() {
		if isNewRetry := decision.Verb() == request.Retry && decision != lapse.value.Decision; !isNewRetry || !isRetriedSince(lapse.at) {
			entry.Lapse = &lapse.value
		}
	}
	return entry
}

// rests reports whether the thread is settled or held, so that only a person starts it again.
func (t *thread) rests() bool {
	entry := t.entry("")
	return entry.IsSettled() || entry.IsHeld()
}

// essentials lists the places of the events without which the entry would differ.
func (t *thread) essentials() (places []int) {
	var written []placed[Attempt]
	for _, a := range []*placed[Attempt]{t.latest(false), t.latest(true)} {
		if a != nil {
			places = append(places, a.at)
		}
	}
	for _, a := range t.attempts {
		if a.value.MayHaveWritten() {
			written = append(written, a)
		}
		if a.value.Outcome == kafka.Succeeded || a.value.Outcome == NotNeeded {
			places = append(places, a.at)
		}
	}
	if len(written) > 0 {
		places = append(places, written[0].at, written[len(written)-1].at)
	}
	if t.verdict != nil {
		places = append(places, t.verdict.at)
	}
	return places
}
