package journal

import (
	"encoding/json"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/run/stored"
)

// format changes whenever a record's meaning does. Every release must go on reading
// each format that has been released, and refuses a journal with a newer one.
const format = 2

const marker = "terraform-provider-share"

type recordType string

const (
	intentRecord  recordType = "intent"
	outcomeRecord recordType = "outcome"
	// historyRecord has what only a state knew: copied attempts, late outcomes, holds and accepts.
	historyRecord recordType = "history"
	// undoneRecord ends a run: an undo of it has begun, and its later intents are void.
	undoneRecord recordType = "undone"
	// fleetRecord has the plan of a fleet reset, before its first write. It has no group.
	fleetRecord recordType = "fleet"
	// partRecord is a piece of a record that is too large for the topic.
	partRecord recordType = "part"
)

// record is a value of the topic. Its key is the group.
type record struct {
	header
	content
}

// header has all that it takes to judge whether a record counts.
type header struct {
	Journal string     `json:"journal"`
	Format  int        `json:"format"`
	Type    recordType `json:"type"`
	// ID is random. A copy of a record, which a resend can leave, is passed over.
	ID         string  `json:"id"`
	Group      string  `json:"group"`
	Trigger    *string `json:"trigger,omitempty"`
	Invocation string  `json:"invocation,omitempty"`
	Actor      string  `json:"actor,omitempty"`
	// Touches has the entries by which records overlap.
	Touches keyList `json:"touches,omitempty"`

	// After is the ID of the group's last record that an intent's owner had seen count.
	// Unlike an offset, it holds in a copy of the topic.
	After    string `json:"after,omitempty"`
	BudgetMS int64  `json:"budget_ms,omitempty"`
	// ReadTo is format 1's After: the offset of the first record that the owner had not read.
	ReadTo int64 `json:"read_to,omitempty"`
	// BeganMS is when the run's first record was appended, or its fleet's. Only a journal that may lose that record has it.
	BeganMS int64 `json:"began_ms,omitempty"`
	// Footprint is an intent's. See [footprintOf].
	Footprint string `json:"footprint,omitempty"`

	// Closes has the IDs of the intents whose outcomes the record gives.
	Closes []string `json:"closes,omitempty"`
	// Expired marks the outcome of a finder who gave up waiting for the owner.
	Expired  bool      `json:"expired,omitempty"`
	Outcomes []outcome `json:"outcomes,omitempty"`

	Plan string `json:"plan,omitempty"`
	// Event is a redrive's.
	Event json.RawMessage `json:"event,omitempty"`

	Part  int    `json:"part,omitempty"`
	Parts int    `json:"parts,omitempty"`
	Text  string `json:"text,omitempty"`
}

// content is most of a record's bytes.
type content struct {
	// Run is what the record adds to the run, and Request the configuration that added it.
	Run     run.Run     `json:"run,omitzero"`
	Request run.Request `json:"request,omitzero"`
	// Events is what format 1 has in place of those.
	Events stored.Events `json:"events,omitempty"`
}

func (h header) budget() time.Duration { return time.Duration(h.BudgetMS) * time.Millisecond }

func (r record) runID() run.ID {
	id := run.NewID(r.Group, r.Trigger)
	id.Invocation = r.Invocation
	return id
}

func (r record) attempts() run.Attempts {
	if r.Events != nil {
		return run.Merge(run.Run{Attempts: r.Events.Attempts()}).Attempts
	}
	return r.Run.Attempts
}

// intended is what an intent's owner meant to write.
func (r record) intended() run.Attempts {
	isSettled := func(attempt run.Attempt) bool { return attempt.Outcome != run.Intended }
	return slices.DeleteFunc(slices.Clone(r.attempts()), isSettled)
}

func (r record) request() run.Request {
	if r.Events != nil {
		return r.Events.Request()
	}
	return r.Request
}

// runOf merges a run's records, which are in the journal's order.
func runOf(records []*appended) run.Run {
	if len(records) == 0 {
		return run.Run{}
	}
	format1 := stored.History{StartsOver: records[0].Trigger == nil}
	copies := make([]run.Run, len(records))
	for i, r := range records {
		format1.Add(r.Events)
		r.eachOutcome(format1.Learn)
		copies[len(records)-1-i] = r.Run // The latest expansion stands.
	}
	merged := run.Merge(append(copies, format1.Run())...)
	for _, r := range records {
		r.eachOutcome(merged.Attempts.Learn)
	}
	return run.Merge(merged)
}

// setRun also notes what the attempts touch.
func (r *record) setRun(added run.Run, asked run.Request) {
	r.Run, r.Request = added, asked
	for _, key := range slices.Compact(added.Attempts.Keys()) {
		r.Touches.add(key)
	}
	if r.Type == intentRecord {
		r.Footprint = footprintOf(r.intended())
	}
}
