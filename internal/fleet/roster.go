package fleet

import (
	"context"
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
	// IsReplacement is true if the resource takes the place of one whose run had written.
	IsReplacement bool
	// Budget is for each step, and for each group.
	Budget time.Duration
	// Explain words the problems for which entries lapse, to be stored with them.
	Explain func(group string, problems []reset.Problem) string
}

// roster is the groups that a job stands for, with their pins.
type roster struct {
	job  Job
	pins pins
	// due has the groups that the state does not have as settled, in order, and
	// resumed counts those of them whose pins come from the journal.
	due     []string
	resumed int
	// isStored is true if all pins do.
	isStored bool
	problems []Problem
}

// rosterOf reads the journal to its end.
func (e *Engine) rosterOf(ctx context.Context, job Job) (*roster, error) {
	texts, err := e.Journal.Fleets(ctx, job.Trigger)
	if err == nil {
		err = e.Journal.Check(ctx)
	}
	stored := make([]*Plan, len(texts))
	for i := 0; err == nil && i < len(texts); i++ {
		stored[i], err = DecodePlan(texts[i])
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

// newRoster gives a group the first pin that has been stored for these targets. The job's own plan
// adds only the groups that no earlier selection had a say on, so that a new match is never reset.
func newRoster(job Job, stored []*Plan) (*roster, error) {
	r := &roster{job: job, pins: pins{}, isStored: true}
	if len(stored) == 0 && (job.IsReplacement || slices.Contains(job.Prior.Written, job.Trigger)) {
		r.problems = []Problem{{Kind: Forgotten}}
		return r, nil
	}

	var earlier []Selection
	isResumed := map[string]bool{}
	for _, plan := range append(stored, job.Plan) {
		if plan.Targets != job.Plan.Targets {
			continue
		}
		all, err := plan.pins()
		if err != nil {
			return nil, err
		}
		isOwn := plan == job.Plan
		for group, pin := range all {
			wasDecided := slices.ContainsFunc(earlier, func(s Selection) bool { return s.Has(group) }) || isOwn && job.Prior.leftOut(job, group)
			if !wasDecided && job.Plan.Selection.Has(group) {
				r.pins[group], isResumed[group] = pin, !isOwn
				r.isStored = r.isStored && !isOwn
			}
		}
		earlier = append(earlier, plan.Selection)
	}
	if !r.isStored || len(r.pins) == 0 {
		r.problems = job.Plan.Problems
	}

	r.due = slices.DeleteFunc(r.pins.groups(), func(group string) bool { return job.Prior.hasSettled(job, group) })
	maps.DeleteFunc(isResumed, func(group string, is bool) bool { return !is || job.Prior.hasSettled(job, group) })
	r.resumed = len(isResumed)
	return r, nil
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
