package fleet

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// Job is one fleet reset, to preview or to apply.
type Job struct {
	Plan    *Plan
	Trigger string
	// Arguments has those of a reset that a plan does not, but for the trigger and Resolve.
	Arguments request.Spec
	Resolve   map[string]map[names.Key]request.Decision
	Prior     State
	// Replaced has the groups of a resource whose place this one takes, if it has written under this trigger.
	Replaced []string
	// Budget is for each step, and for each group.
	Budget time.Duration
	// Explain words the problems for which entries lapse, to be stored with them.
	Explain func(group string, problems []reset.Problem) string
}

// roster is the groups that a job stands for, with their pins.
type roster struct {
	job  Job
	pins pins
	// unstored has those of the pins that are not in the journal yet.
	unstored pins
	// due has the groups that the state does not have as settled, in order, and
	// resumed counts those of them whose pins come from the journal.
	due      []string
	resumed  int
	problems []Problem
}

// rosterOf reads the journal to its end.
func (e *Engine) rosterOf(ctx context.Context, job Job) (*roster, error) {
	stored, err := e.storedPlans(ctx, job.Trigger)
	if err == nil {
		err = e.Journal.Check(ctx)
	}
	if err != nil {
		return nil, reset.UnusableJournal{Topic: e.Journal.Topic, Err: err}
	}
	r, err := newRoster(job, stored)
	if err == nil {
		e.expect(ctx, r.due, append(slices.Clone(job.Plan.Undoes), job.Trigger)...)
	}
	return r, err
}

// storedPlans are in the journal's order.
func (e *Engine) storedPlans(ctx context.Context, trigger string) ([]*Plan, error) {
	texts, err := e.Journal.Fleets(ctx, trigger)
	plans := make([]*Plan, len(texts))
	for i := 0; err == nil && i < len(texts); i++ {
		plans[i], err = DecodePlan(texts[i])
	}
	return plans, err
}

// claim is a group's pin, with the plan that it is from.
type claim struct {
	plan *Plan
	pin  json.RawMessage
}

// firstClaims gives each group to the first plan that has it. A plan that does not name its groups gets only
// those that no earlier one had a say on, so that a new match is never reset.
func firstClaims(plans []*Plan) (map[string]claim, error) {
	claims := map[string]claim{}
	for i, plan := range plans {
		all, err := plan.pins()
		if err != nil {
			return nil, err
		}
		for group, pin := range all {
			_, isClaimed := claims[group]
			wasSelected := slices.ContainsFunc(plans[:i], func(earlier *Plan) bool { return earlier.Selection.Has(group) })
			if !isClaimed && (plan.Selection.Names(group) || !wasSelected) {
				claims[group] = claim{plan, pin}
			}
		}
	}
	return claims, nil
}

func newRoster(job Job, stored []*Plan) (*roster, error) {
	claims, err := firstClaims(append(slices.Clone(stored), job.Plan))
	if err != nil {
		return nil, err
	}
	r := &roster{job: job, pins: pins{}, unstored: pins{}}
	// The problems of a plan that only takes a stored one's place are of no concern.
	if !slices.ContainsFunc(stored, job.Plan.hasSameWork) {
		r.problems = slices.Clone(job.Plan.Problems)
	}
	otherLogs := map[*Plan]string{}
	for _, plan := range stored {
		otherLogs[plan] = plan.otherLogThan(job.Plan)
	}
	for _, group := range slices.Sorted(maps.Keys(claims)) {
		if c := claims[group]; job.Plan.Selection.Has(group) {
			r.enrol(group, c, otherLogs[c.plan])
		}
	}
	if r.isForgotten(claims) {
		return &roster{job: job, problems: []Problem{{Kind: Forgotten}}}, nil
	}
	if len(r.pins) == 0 && len(r.problems) == 0 {
		r.problems = []Problem{{Kind: OnlyNewMatches}}
	}
	return r, nil
}

func (r *roster) enrol(group string, c claim, otherLog string) {
	job := r.job
	isOwn, isDue := c.plan == job.Plan, !job.Prior.hasSettled(job, group)
	switch {
	case isOwn && job.Prior.leftOut(job, group):
		return
	case c.plan.Targets != job.Plan.Targets:
		r.refuse(Problem{Kind: OtherTargets, Name: group})
		return
	case isDue && otherLog != "":
		r.refuse(Problem{Kind: OtherLogSince, Name: otherLog})
		return
	}
	r.pins[group] = c.pin
	if isOwn {
		r.unstored[group] = c.pin
	}
	if isDue {
		r.due = append(r.due, group)
	}
	if isDue && !isOwn {
		r.resumed++
	}
}

// refuse keeps one problem of a kind.
func (r *roster) refuse(problem Problem) {
	if !slices.ContainsFunc(r.problems, func(other Problem) bool { return other.Kind == problem.Kind }) {
		r.problems = append(r.problems, problem)
	}
}

// isForgotten reports whether the trigger has written more than the journal knows.
func (r *roster) isForgotten(claims map[string]claim) bool {
	job := r.job
	if job.Prior.Trigger != job.Trigger && slices.Contains(job.Prior.Written, job.Trigger) {
		return len(r.unstored) > 0 // The state no longer says which groups that run had.
	}
	isUnstored := func(group string) bool { return claims[group].plan == nil || claims[group].plan == job.Plan }
	return slices.ContainsFunc(slices.Concat(job.Replaced, job.Prior.groupsWrittenBy(job.Trigger)), isUnstored)
}

func (r *roster) jobOf(group string) (reset.Job, error) {
	pin, wish := &reset.Pin{}, r.job.Plan.Wish
	if err := pin.UnmarshalJSON(r.pins[group]); err != nil {
		return reset.Job{}, err
	}
	pin.Aim(wish.Direction, wish.Clamp, wish.AllowActiveSource)

	spec, arguments := pin.Request(), r.job.Arguments
	spec.Trigger, spec.Resolve = &r.job.Trigger, r.job.Resolve[group]
	spec.CreateGroup, spec.Continue = arguments.CreateGroup, arguments.Continue
	spec.MaxReplay, spec.MaxSkip = arguments.MaxReplay, arguments.MaxSkip
	spec.WaitForEmpty, spec.NotAfter = arguments.WaitForEmpty, arguments.NotAfter

	var prior run.State
	if kept := r.job.Prior.Groups[group].Record; kept != nil {
		prior = *kept
	}
	return reset.Job{
		Spec: spec, Pin: pin, Prior: prior, Budget: r.job.Budget,
		Progress: func(reset.Step) {},
		Explain:  func(problems []reset.Problem) string { return r.job.Explain(group, problems) },
	}, nil
}
