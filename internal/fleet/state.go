package fleet

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// stateFormat changes whenever a stored state's meaning does, also that of the records in it.
const stateFormat = 1

// State is all that one resource remembers. The zero value has never been applied.
type State struct {
	Format    int                    `json:"format"`
	Trigger   string                 `json:"trigger"`
	Selection Selection              `json:"selection"`
	Targets   string                 `json:"targets"`
	Groups    map[string]GroupResult `json:"groups"`
	// Written has the last triggers that may have written, oldest first.
	Written []string `json:"written,omitempty"`

	// Plans and Archive are what it takes to fill a new journal: the encoded plans that the run's
	// groups are from, and the records that Groups does not have.
	Plans   []string          `json:"plans,omitempty"`
	Archive Archive           `json:"archive,omitempty"`
	Journal reset.JournalMark `json:"journal,omitzero"`
}

const maxWritten = 50

// GroupResult is what has become of one group.
type GroupResult struct {
	// Outcome is the least settled of its entries'.
	Outcome  status.Outcome `json:"outcome"`
	Replayed int64          `json:"replayed,omitempty"`
	Skipped  int64          `json:"skipped,omitempty"`
	RanAt    time.Time      `json:"ran_at,omitzero"`
	// Refusal says why the last apply did not get to write, if that is so.
	Refusal string `json:"refusal,omitempty"`
	// Record moves to the archive once the group is settled.
	Record *run.State `json:"record,omitempty"`
}

// Accepted is the outcome of a group of which a person has given up some entries.
const Accepted status.Outcome = "accepted"

// IsSettled reports whether nothing is left to do or decide.
func (r GroupResult) IsSettled() bool {
	return r.Outcome == run.NotNeeded || r.Outcome == status.Succeeded || r.Outcome == Accepted
}

// IsComplete reports whether every group is settled.
func (s State) IsComplete() bool {
	for _, result := range s.Groups {
		if !result.IsSettled() {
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
	for _, result := range s.Groups {
		if !result.IsSettled() && (result.Record == nil || slices.ContainsFunc(result.Record.Results().Entries, isWaiting)) {
			return true
		}
	}
	return false
}

// Standing leaves AsksMore to the caller. A fleet does not look for what other pipelines have done to a hold.
func (s State) Standing(continues bool) run.Standing {
	return run.Standing{HasWorkLeft: s.HasWorkLeft(), HasHolds: !s.IsComplete(), Continues: continues, MayLearn: s.Journal.WasInterrupted}
}

// CanRefill is false for a state of release 5c0f78c, until a refresh has completed it from the journal.
func (s State) CanRefill() bool { return len(s.Plans) > 0 }

// records has those of all groups that the run has tried.
func (s State) records() iter.Seq2[run.State, error] {
	return func(yield func(run.State, error) bool) {
		for _, result := range s.Groups {
			if result.Record != nil && !yield(*result.Record, nil) {
				return
			}
		}
		s.Archive.records()(yield)
	}
}

// plansBeyond has those of the state's plans that a journal lacks. A run with work left has none to
// offer: another pipeline may have written that work, and only the journal that is lost would know.
func (s State) plansBeyond(stored []*Plan) (missing []*Plan, err error) {
	if s.HasWorkLeft() {
		return nil, nil
	}
	for _, text := range s.Plans {
		if slices.ContainsFunc(stored, func(plan *Plan) bool { return plan.text == text }) {
			continue
		}
		plan, err := DecodePlan(text)
		if err != nil {
			return nil, err
		}
		missing = append(missing, plan)
	}
	return missing, nil
}

// resultOf is what has become of a group in the run of a job.
func (s State) resultOf(job Job, group string) GroupResult {
	if result, isListed := s.Groups[group]; isListed && s.isOf(job) {
		return result
	}
	return GroupResult{Outcome: status.NotAttempted}
}

func (s State) isOf(job Job) bool { return s.Trigger == job.Trigger && s.Targets == job.Plan.Targets }

// leftOut reports whether a group has come to match since the state's selection was made.
func (s State) leftOut(job Job, group string) bool {
	_, isListed := s.Groups[group]
	return s.isOf(job) && s.Selection.Has(group) && !isListed && !job.Plan.Selection.Names(group)
}

func (s State) groupsWrittenBy(trigger string) (groups []string) {
	for group, result := range s.Groups {
		if s.Trigger == trigger && !result.RanAt.IsZero() {
			groups = append(groups, group)
		}
	}
	return groups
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
