package fleet

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// stateFormat changes whenever a stored state's meaning does, also that of the records in it.
const stateFormat = 1

// State is all that one resource remembers. The zero value has never been applied.
type State struct {
	Format    int             `json:"format"`
	Trigger   string          `json:"trigger"`
	Selection Selection       `json:"selection"`
	Targets   string          `json:"targets"`
	Groups    map[string]Line `json:"groups"`
	// Written has the last triggers that may have written, oldest first.
	Written []string `json:"written,omitempty"`
}

const maxWritten = 50

// Line is what has become of one group.
type Line struct {
	// Outcome is the least settled of its entries'.
	Outcome  kafka.Outcome `json:"outcome"`
	Replayed int64         `json:"replayed,omitempty"`
	Skipped  int64         `json:"skipped,omitempty"`
	RanAt    time.Time     `json:"ran_at,omitzero"`
	// Refusal says why the last apply did not get to write, if that is so.
	Refusal string `json:"refusal,omitempty"`
	// Record is nil once the group is settled, and the journal has it all.
	Record *run.State `json:"record,omitempty"`
}

// Accepted is the outcome of a group of which a person has given up some entries.
const Accepted kafka.Outcome = "accepted"

// outcomes are in order, from the most settled.
var outcomes = []kafka.Outcome{run.NotNeeded, kafka.Succeeded, Accepted, kafka.NotAttempted, kafka.Failed, run.Partial, kafka.Unknown}

// IsSettled reports whether nothing is left to do or decide.
func (l Line) IsSettled() bool { return slices.Contains(outcomes[:3], l.Outcome) }

func lineOf(record run.State, isJournaled bool) Line {
	results := record.Results()
	line := Line{Outcome: run.NotNeeded, Replayed: results.Replayed, Skipped: results.Skipped, RanAt: results.RanAt}
	for _, entry := range results.Entries {
		outcome := entry.Outcome
		switch {
		case entry.Accepted:
			outcome = Accepted
		case entry.NotNeeded:
			outcome = run.NotNeeded
		}
		if slices.Index(outcomes, outcome) > slices.Index(outcomes, line.Outcome) {
			line.Outcome = outcome
		}
	}
	if !line.IsSettled() || !isJournaled {
		line.Record = &record
	}
	return line
}

// IsComplete reports whether every group is settled.
func (s State) IsComplete() bool {
	for _, line := range s.Groups {
		if !line.IsSettled() {
			return false
		}
	}
	return true
}

// HasWritten reports whether the run of its trigger may have.
func (s State) HasWritten() bool { return slices.Contains(s.Written, s.Trigger) }

// HasWorkLeft reports whether an apply would write without being asked to. What is held or has lapsed waits for an answer.
func (s State) HasWorkLeft() bool {
	isWaiting := func(entry run.Entry) bool { return !entry.IsSettled() && !entry.IsHeld() }
	for _, line := range s.Groups {
		if !line.IsSettled() && (line.Record == nil || slices.ContainsFunc(line.Record.Results().Entries, isWaiting)) {
			return true
		}
	}
	return false
}

func (s State) isOf(job Job) bool { return s.Trigger == job.Trigger && s.Targets == job.Plan.Targets }

func (s State) hasSettled(job Job, group string) bool {
	return s.isOf(job) && s.Groups[group].IsSettled()
}

// leftOut reports whether a group has come to match since the state's selection was made.
func (s State) leftOut(job Job, group string) bool {
	_, isListed := s.Groups[group]
	return s.isOf(job) && s.Selection.Has(group) && !isListed && !job.Plan.Selection.Names(group)
}

func (s State) groupsWrittenBy(trigger string) (groups []string) {
	for group, line := range s.Groups {
		if s.Trigger == trigger && !line.RanAt.IsZero() {
			groups = append(groups, group)
		}
	}
	return groups
}

// next has the lines of a job's groups, and notes whether they may have written.
func (s State) next(job Job, lines map[string]Line) State {
	next := State{Format: stateFormat, Trigger: job.Trigger, Selection: job.Plan.Selection, Targets: job.Plan.Targets, Groups: lines, Written: s.Written}
	for _, line := range lines {
		if !line.RanAt.IsZero() && !next.HasWritten() {
			next.Written = append(slices.Clone(s.Written[max(0, len(s.Written)+1-maxWritten):]), job.Trigger)
		}
	}
	return next
}

// DecodeState reads what [json.Marshal] made of a state.
func DecodeState(data []byte) (s State, err error) {
	err = json.Unmarshal(data, &s)
	if s.Format > stateFormat {
		return State{}, fmt.Errorf("it has format %d, which only a newer release of the provider can read", s.Format)
	}
	if err != nil || s.Format != stateFormat {
		return State{}, errors.New("it is damaged")
	}
	return s, nil
}
