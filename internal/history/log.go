// Package history remembers what a reset has tried, and decides what it runs. It
// does no I/O.
//
// A reset is not idempotent, so every decision rests on a [Log] of [Event]s, to which
// each apply appends. What runs, what is held and where a rollback goes are queries
// over it, and all follow from one rule: only an attempt that may have written
// displaces what came before it. An edit that Kafka refused is therefore undone by
// undoing it, whatever kind of edit it was.
package history

import (
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// Log is everything that a reset remembers. The zero value has never run.
type Log struct{ events []Event }

// Run is a group and a trigger. A query sees the events of one run.
type Run struct {
	Group      string
	Trigger    string
	HasTrigger bool
}

// Event is a fact of a run.
type Event struct {
	Run  Run
	Fact Fact
}

// Fact is something that happened: an [Attempt], or one of the types below.
type Fact interface{ fact() }

type (
	// Request is a configuration that was applied, with its topics expanded.
	Request struct {
		Entries map[names.Key]request.Target
		Resolve map[names.Key]request.Decision
	}
	// Expansion is what a target stood for: the partitions of one topic, or without a
	// Topic the topics of all_topics. Later growth adds nothing to it.
	Expansion struct {
		Topic      string         `json:"topic,omitempty"`
		Target     request.Target `json:"target"`
		Partitions int32          `json:"partitions,omitempty"`
		Topics     []string       `json:"topics,omitempty"`
	}
	// Verdict stops an entry from being retried: it is accepted, or else held.
	Verdict struct {
		Key      names.Key      `json:"key"`
		Target   request.Target `json:"target"`
		Accepted bool           `json:"accepted,omitempty"`
		Held     Change         `json:"held,omitempty"`
	}
	// Spent is a decision that the run has seen, and that therefore never acts again.
	Spent struct {
		Key      names.Key        `json:"key"`
		Decision request.Decision `json:"decision"`
	}
	// Untriggered marks the run that went on when its trigger was removed, before any had written.
	Untriggered struct{}
	// Ended is all that compaction leaves of a run that wrote, once another has.
	Ended struct {
		// RanAt is zero if it is not known.
		RanAt time.Time `json:"ran_at,omitzero"`
	}
)

func (Request) fact()     {}
func (Expansion) fact()   {}
func (Attempt) fact()     {}
func (Verdict) fact()     {}
func (Spent) fact()       {}
func (Untriggered) fact() {}
func (Ended) fact()       {}

func (e Event) mayHaveWritten() bool {
	attempt, ok := e.Fact.(Attempt)
	return ok && attempt.MayHaveWritten()
}

func (l Log) with(run Run, facts ...Fact) Log {
	events := slices.Grow(slices.Clip(l.events), len(facts))
	for _, fact := range facts {
		events = append(events, Event{run, fact})
	}
	return Log{events}
}

// latest returns the index of the last event that matches, or -1.
func (l Log) latest(matches func(Event) bool) int {
	for i, event := range slices.Backward(l.events) {
		if matches(event) {
			return i
		}
	}
	return -1
}

// lastRequest returns what was applied last, and in which run.
func (l Log) lastRequest() (Run, Request) {
	i := l.latest(func(e Event) bool { return is[Request](e) })
	if i < 0 {
		return Run{}, Request{}
	}
	return l.events[i].Run, l.events[i].Fact.(Request)
}

func is[F Fact](e Event) bool {
	_, ok := e.Fact.(F)
	return ok
}

// standingRun returns the run that wrote last, which nothing has ended.
func (l Log) standingRun() (Run, bool) {
	if i := l.latest(Event.mayHaveWritten); i >= 0 {
		return l.events[i].Run, true
	}
	return Run{}, false
}

// Group is the group of the last request.
func (l Log) Group() string {
	run, _ := l.lastRequest()
	return run.Group
}

// NothingWritten reports whether there are attempts, and Kafka certainly took none.
func (l Log) NothingWritten() bool {
	return slices.ContainsFunc(l.events, is[Attempt]) && !slices.ContainsFunc(l.events, Event.mayHaveWritten)
}
