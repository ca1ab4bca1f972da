package fleet

import (
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// nextState gathers what becomes of a roster's groups.
type nextState struct {
	*roster
	results  map[string]GroupResult
	archiver *archiver
}

func newNextState(r *roster) *nextState {
	next := &nextState{roster: r, results: make(map[string]GroupResult, len(r.pins)), archiver: newArchiver()}
	for group := range r.pins {
		next.results[group] = r.job.Prior.resultOf(r.job, group)
	}
	return next
}

// note takes a group's record, or else why it has none. With neither, the group had nothing to do.
func (n *nextState) note(group string, record run.State, refusal string) {
	result := n.results[group]
	switch {
	case record.ID != run.ID{}:
		result = resultFrom(record)
		if result.Record == nil {
			n.archiver.add(record)
		}
	case refusal == "":
		result = GroupResult{Outcome: run.NotNeeded}
	default:
		result.Refusal = refusal
	}
	n.results[group] = result
}

func (n *nextState) state() State {
	job, prior := n.job, n.job.Prior
	if prior.isOf(job) {
		n.keepArchived(prior)
	}
	next := State{
		Format: stateFormat, Trigger: job.Trigger, Selection: job.Plan.Selection, Targets: job.Plan.Targets, Groups: n.results, Written: prior.Written,
		Plans: n.plans, Archive: n.archiver.archive(),
	}
	if len(n.unstored) > 0 {
		text, _ := n.unstoredPlan() // The pins were decoded from JSON, and so can be encoded.
		next.Plans = append(slices.Clone(next.Plans), text)
	}
	for _, result := range n.results {
		if !result.RanAt.IsZero() && !next.HasWritten() {
			next.Written = append(slices.Clone(prior.Written[max(0, len(prior.Written)+1-maxWritten):]), job.Trigger)
		}
	}
	return next
}

// keepArchived carries over the records that no result has: those of settled groups, and of groups that are no longer selected.
func (n *nextState) keepArchived(prior State) {
	for record, err := range prior.records() {
		result := n.results[record.ID.Group]
		if result.IsSettled() && result.Record != nil {
			result.Record = nil // An earlier release has left it there.
			n.results[record.ID.Group] = result
		}
		if err == nil && result.Record == nil {
			n.archiver.add(record)
		}
	}
}

// outcomes are in order, from the most settled.
var outcomes = []status.Outcome{run.NotNeeded, status.Succeeded, Accepted, status.NotAttempted, status.Failed, run.Partial, status.Unknown}

func resultFrom(record run.State) GroupResult {
	results := record.Results()
	result := GroupResult{Outcome: run.NotNeeded, Replayed: results.Replayed, Skipped: results.Skipped, RanAt: results.RanAt}
	for _, entry := range results.Entries {
		outcome := entry.Outcome
		switch {
		case entry.Accepted:
			outcome = Accepted
		case entry.NotNeeded:
			outcome = run.NotNeeded
		}
		if slices.Index(outcomes, outcome) > slices.Index(outcomes, result.Outcome) {
			result.Outcome = outcome
		}
	}
	if !result.IsSettled() {
		result.Record = &record
	}
	return result
}
