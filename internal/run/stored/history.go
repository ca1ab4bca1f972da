package stored

import (
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// History gathers a run's events, in order. The zero value is empty.
type History struct {
	// StartsOver is for a journal's run without a trigger, in which each first attempt
	// at an entry began anew.
	StartsOver bool

	entries    map[names.Key][]*entry
	expansions run.Expansions
	spent      map[names.Key]request.Spent
	// request and resolve are the last.
	request run.Request
	resolve map[names.Key]request.Decision
}

// entry is the events of one key and target.
type entry struct {
	target   request.Target
	attempts run.Attempts
	lapse    *run.Attempt
	verdict  verdict
	// lapsedUnder and triedUnder are what resolve had at the last lapse and the last attempt.
	lapsedUnder, triedUnder request.Decision
	// These tell whether the last attempt came after the lapse, and after the verdict.
	triedSinceLapse, triedSinceVerdict bool
}

// Add takes the next events.
func (h *History) Add(events Events) {
	for _, e := range events {
		switch {
		case e.Request != nil:
			h.request, h.resolve = e.Request.Entries, e.Request.Resolve
		case e.Expansion != nil:
			h.expansions = append(h.expansions, *e.Expansion)
		case e.Attempts != nil:
			for _, attempt := range e.Attempts.list {
				h.addAttempt(attempt, e.Attempts.decision)
			}
		case e.Verdict != nil:
			h.addVerdict(*e.Verdict)
		case e.Spent != nil:
			h.spend(e.Spent.Key, e.Spent.Decision)
		}
	}
}

// Learn is [run.Attempts.Learn].
func (h *History) Learn(id string, key names.Key, outcome status.Outcome, err *status.Error) {
	for _, e := range h.entries[key] {
		e.attempts.Learn(id, key, outcome, err)
	}
}

func (h *History) entry(key names.Key, target request.Target) *entry {
	for _, e := range h.entries[key] {
		if e.target == target {
			return e
		}
	}
	if h.entries == nil {
		h.entries = map[names.Key][]*entry{}
	}
	added := &entry{target: target}
	h.entries[key] = append(h.entries[key], added)
	return added
}

func (h *History) addAttempt(attempt run.Attempt, decision request.Decision) {
	e := h.entry(attempt.Key, attempt.Target)
	if slices.ContainsFunc(e.attempts, func(known run.Attempt) bool { return known.ID == attempt.ID }) {
		e.attempts.Learn(attempt.ID, attempt.Key, attempt.Outcome, attempt.Err)
		return
	}
	if h.StartsOver && attempt.Number == 1 {
		*e = entry{target: e.target}
	}
	if !attempt.IsAimed() {
		e.lapse, e.lapsedUnder, e.triedSinceLapse = &attempt, decision, false
		return
	}
	if n := len(e.attempts); n > 0 {
		attempt.Number = max(attempt.Number, e.attempts[n-1].Number+1)
	}
	e.attempts = append(e.attempts, attempt)
	e.triedUnder, e.triedSinceLapse, e.triedSinceVerdict = decision, true, true
}

func (h *History) addVerdict(v verdict) {
	e := h.entry(v.Key, v.Target)
	e.verdict, e.triedSinceVerdict = v, false
}

func (h *History) spend(key names.Key, decision request.Decision) {
	if h.spent == nil {
		h.spent = map[names.Key]request.Spent{}
	}
	h.spent[key] = h.spent[key].With(decision)
}

// Run translates the events so far.
func (h *History) Run() run.Run {
	var attempts run.Attempts
	for key, entries := range h.entries {
		for _, e := range entries {
			attempts = append(attempts, e.translate(h.resolve[key], h.spent[key])...)
		}
	}
	translated := run.Merge(run.Run{Attempts: attempts})

	// An expansion did not name its log, and the last one of a target stood.
	logs := map[string]run.Log{}
	for _, attempt := range translated.Attempts {
		if _, isKnown := logs[attempt.Key.Topic]; attempt.IsAimed() && !isKnown {
			logs[attempt.Key.Topic] = attempt.Origin.Log
			logs[""] = run.Log{Cluster: attempt.Origin.Cluster}
		}
	}
	for _, expansion := range slices.Backward(h.expansions) {
		expansion.Log = logs[expansion.Topic]
		translated.Expansions = append(translated.Expansions, expansion)
	}
	return run.Merge(translated)
}

func (h *History) asPast(id run.ID) run.Past {
	translated := h.Run()
	return run.Past{ID: id, RanAt: translated.Results(h.request).RanAt, Run: translated}
}

// translate takes the decision that resolve had last. A retry that Kafka refused lifted a
// hold or a lapse for as long as it stayed there.
func (e *entry) translate(decision request.Decision, spent request.Spent) run.Attempts {
	attempts := withFirstRollbacks(e.attempts)
	if len(attempts) == 0 && e.lapse != nil {
		attempts = run.Attempts{*e.lapse}
	}
	if len(attempts) == 0 {
		return nil
	}
	last := &attempts[len(attempts)-1]
	last.Spent, last.Accepted = spent, e.verdict.Accepted

	isStillAsked := e.triedUnder == decision
	if isLifted := e.triedSinceVerdict && isStillAsked; e.verdict.Held != run.NotHeld && !isLifted {
		last.Hold = run.Hold{Reason: e.verdict.Held, At: last.At}
	}
	isNewRetry := decision.Verb() == request.Retry && decision != e.lapsedUnder
	if isLifted := e.triedSinceLapse && isStillAsked && isNewRetry; e.lapse != nil && !isLifted {
		last.Hold = e.lapse.Hold
	}
	return attempts
}

// withFirstRollbacks gives a retry the rollback of the first attempt that may have
// written to its log. It was stored with where it found the group itself.
func withFirstRollbacks(attempts run.Attempts) run.Attempts {
	attempts = slices.Clone(attempts)
	first := map[run.Log][]run.Before{}
	for i, attempt := range attempts {
		if !attempt.MayHaveWritten() {
			continue
		}
		attempts[i].Before = slices.Clone(attempt.Before)
		earlier := first[attempt.Origin.Log]
		for p := range min(len(earlier), len(attempt.Before)) {
			attempts[i].Before[p].Rollback = earlier[p].Rollback
		}
		first[attempt.Origin.Log] = attempts[i].Before
	}
	return attempts
}
