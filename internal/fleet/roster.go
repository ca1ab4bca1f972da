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
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Job is one fleet reset, to preview or to apply.
type Job struct {
	Plan    *Plan
	Trigger string
	// Arguments has those of a reset that a plan does not, but for the trigger and Resolve.
	Arguments request.Spec
	Resolve   map[string]map[names.Key]request.Decision
	Prior     State
	// Replaced has the outcomes, by group, of a resource whose place this one takes, if it has written under this trigger.
	Replaced map[string]status.Outcome
	// Budget is for each step, and for each group.
	Budget time.Duration
}

func (job Job) returnsToAnEarlierRun() bool {
	return job.Prior.Trigger != job.Trigger && slices.Contains(job.Prior.Written, job.Trigger)
}

// roster is the groups that a job stands for, with their pins.
type roster struct {
	job  Job
	pins pins
	// unstored has those of the pins that are not in the journal yet.
	unstored pins
	// plans has the run's stored plans, encoded.
	plans []string
	// due has the groups that the state does not have as settled, and others the run's other groups, selected or not. Both are in order.
	due, others []string
	problems    []Problem
}

// rosterOf reads the journal to its end, within a budget of its own.
func (e *Engine) rosterOf(ctx context.Context, job Job, budget time.Duration) (*roster, error) {
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	stored, _, err := e.storedPlans(ctx, job.Trigger)
	if err != nil {
		return nil, err
	}
	if job.returnsToAnEarlierRun() && e.Journal.HasExpired() {
		// A stored plan can outlast the records of its groups, and the state has only its last run.
		return &roster{job: job, problems: []Problem{{Kind: Forgotten}}}, nil
	}
	if job.Prior.Trigger == job.Trigger {
		// A plan comes before the state is copied to a new journal.
		missing, err := job.Prior.plansBeyond(stored)
		if err != nil {
			return nil, err
		}
		stored = append(stored, missing...)
	}
	r, err := newRoster(job, stored)
	if err == nil {
		e.readRuns(ctx, r.due, append(slices.Clone(job.Plan.Undoes), job.Trigger)...)
	}
	return r, err
}

// storedPlans are in the journal's order. Its error is a [reset.UnusableJournal].
func (e *Engine) storedPlans(ctx context.Context, trigger string) (plans []*Plan, topicID string, err error) {
	texts, topicID, err := e.Journal.FleetPlans(ctx, trigger)
	if err == nil {
		err = e.Journal.Check(ctx)
	}
	plans = make([]*Plan, len(texts))
	for i := 0; err == nil && i < len(texts); i++ {
		plans[i], err = DecodePlan(texts[i])
	}
	if err != nil {
		return nil, "", e.unusable(err)
	}
	return plans, topicID, nil
}

func (e *Engine) storePlan(ctx context.Context, trigger, text string, budget time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	if err := e.Journal.StoreFleetPlan(ctx, trigger, text); err != nil {
		return e.unusable(err)
	}
	return nil
}

// unstoredPlan is the job's plan, encoded with only the pins that the journal lacks.
func (r *roster) unstoredPlan() (string, error) {
	plan, err := newPlan(r.job.Plan.Header, r.unstored)
	if err != nil {
		return "", err
	}
	return plan.Encode()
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

// plansOf has those of some plans that have a claim on any of the groups.
func plansOf(plans []*Plan, claims map[string]claim, groups []string) []*Plan {
	return slices.DeleteFunc(slices.Clone(plans), func(plan *Plan) bool {
		return !slices.ContainsFunc(groups, func(group string) bool { return claims[group].plan == plan })
	})
}

func textsOf(decoded []*Plan) (texts []string) {
	for _, plan := range decoded {
		texts = append(texts, plan.text)
	}
	return texts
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
	r.findOthers(stored, claims)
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
	isOwn, isDue := c.plan == job.Plan, !job.Prior.resultOf(job, group).IsSettled()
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
}

// findOthers finds the run's plans: those that the state has, and those that a selected group is from. Any
// other under the trigger is another fleet's. What the run's plans select is the run's too.
func (r *roster) findOthers(stored []*Plan, claims map[string]claim) {
	job := r.job
	own := plansOf(stored, claims, slices.Collect(maps.Keys(r.pins)))
	own = slices.DeleteFunc(slices.Clone(stored), func(plan *Plan) bool {
		isInState := job.Prior.isOf(job) && slices.Contains(job.Prior.Plans, plan.text)
		return !isInState && !slices.Contains(own, plan)
	})
	r.plans = textsOf(own)
	for _, group := range slices.Sorted(maps.Keys(claims)) {
		_, isDue := slices.BinarySearch(r.due, group)
		wasSelected := slices.ContainsFunc(own, func(plan *Plan) bool { return plan.Selection.Has(group) })
		if !isDue && wasSelected && claims[group].plan.Targets == job.Plan.Targets {
			r.others = append(r.others, group)
		}
	}
}

// isResumed reports whether a group keeps the pin of an earlier plan.
func (r *roster) isResumed(group string) bool { return r.unstored[group] == nil }

// refuse keeps one problem of a kind.
func (r *roster) refuse(problem Problem) {
	if !slices.ContainsFunc(r.problems, func(other Problem) bool { return other.Kind == problem.Kind }) {
		r.problems = append(r.problems, problem)
	}
}

// isForgotten reports whether the trigger has written more than the journal knows.
func (r *roster) isForgotten(claims map[string]claim) bool {
	job := r.job
	if job.returnsToAnEarlierRun() {
		return len(r.unstored) > 0 // The state no longer says which groups that run had.
	}
	isUnstored := func(group string) bool { return claims[group].plan == nil || claims[group].plan == job.Plan }
	return slices.ContainsFunc(slices.AppendSeq(job.Prior.groupsWrittenBy(job.Trigger), maps.Keys(job.Replaced)), isUnstored)
}

func (r *roster) jobOf(group string) (reset.Job, error) {
	pin, asked := &reset.Pin{}, r.job.Plan.Request
	if err := pin.UnmarshalJSON(r.pins[group]); err != nil {
		return reset.Job{}, err
	}
	pin.SetOptions(asked.Direction, asked.Clamp, asked.AllowActiveSource)

	spec, arguments := pin.Request(), r.job.Arguments
	spec.Trigger, spec.Resolve = &r.job.Trigger, r.job.Resolve[group]
	spec.CreateGroup, spec.Continue = arguments.CreateGroup, arguments.Continue
	spec.MaxReplay, spec.MaxSkip = arguments.MaxReplay, arguments.MaxSkip
	spec.WaitForEmpty, spec.NotAfter = arguments.WaitForEmpty, arguments.NotAfter

	var prior run.State
	if kept := r.job.Prior.Groups[group].Record; kept != nil {
		prior = *kept
	}
	return reset.Job{Spec: spec, Pin: pin, IsPinOld: r.isResumed(group), Prior: prior, Budget: r.job.Budget}, nil
}
