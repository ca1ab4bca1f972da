package fleet

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// Report is what came of a job.
type Report struct {
	// IsRefused is true if the check stopped the job, so that nothing was written. There
	// is then no State, and the prior one stands, unless the job continues and its groups are known.
	IsRefused bool
	Problems  []Problem
	// Unjournaled is why the journal could not be used, if that stopped the job.
	Unjournaled *reset.UnusableJournal
	// Groups are in order, and have no State.
	Groups []GroupReport
	State  State
	Done   Done
	// leavesWork is true if some group could not lapse. The apply must then fail, as one reset would.
	leavesWork bool
}

// GroupReport is what there is to say of one group.
type GroupReport struct {
	ID                 string
	Problems           []reset.Problem
	Failures, Warnings []reset.Notice
}

// Applied has what decides on the exit code, and on saving the state.
func (r Report) Applied(job Job) run.Applied {
	return run.Applied{
		HasState:   len(r.State.Groups) > 0,
		HasFailed:  r.IsRefused || !r.State.IsComplete(),
		HasWritten: r.State.HasWritten(),
		Continues:  job.Arguments.Continue && !r.leavesWork,
	}
}

// applying is one apply under way.
type applying struct {
	*Engine
	*roster
	resets *reset.Engine
	// waitEnds is when the one wait for all groups' members is over.
	waitEnds time.Time

	// These are what the check has found. checked has an element for each group that is due.
	checked  []checkedGroup
	guards   *guards
	settings settingsToGive
	report   Report
	// previewed is as in [Done].
	previewed *reset.Tally

	// A fleet stops as one. Once anything is out of reach, no other group is begun, and
	// once the journal has failed, no other group waits for it.
	isOutOfReach, isJournalDown atomic.Bool
}

// Apply checks every group, stores the plan, and then writes each group. An error means that nothing was written.
func (e *Engine) Apply(ctx context.Context, job Job) (Report, error) {
	a := &applying{Engine: e, resets: e.Resets, waitEnds: time.Now().Add(job.Arguments.WaitForEmpty)}
	err := a.checkAndStore(ctx, job)
	if unusable, isJournal := errors.AsType[reset.UnusableJournal](err); isJournal && ctx.Err() == nil {
		err = a.doWithoutJournal(job, unusable)
	}
	switch {
	case err != nil:
		return Report{}, err
	case !a.report.IsRefused || a.mayLapse():
		a.finish(ctx)
	}
	a.report.Done.Previewed = a.previewed
	return a.report, nil
}

// checkAndStore starts again if another runner's plan has come first.
func (a *applying) checkAndStore(ctx context.Context, job Job) (err error) {
	if job.Prior, err = a.refill(ctx, job.Prior, job.Budget); err != nil {
		return err
	}
	if a.roster, err = a.rosterOf(ctx, job, job.Budget); err != nil {
		return err
	}
	a.previewed = a.asPreviewed()
	for {
		if err := a.check(ctx); err != nil {
			return err
		}
		// What lapses keeps its offsets too.
		isGoingOn := !a.report.IsRefused || a.mayLapse()
		if len(a.unstored) == 0 || !isGoingOn {
			return nil
		}
		checked := a.roster
		stored, err := a.store(ctx)
		if err != nil {
			return err
		}
		a.roster = stored
		if stored.isSameAs(checked) {
			return nil
		}
	}
}

// store puts the plan in the journal, and returns the roster that results.
func (a *applying) store(ctx context.Context) (*roster, error) {
	text, err := a.unstoredPlan()
	if err != nil {
		return nil, err
	}
	budget := a.job.Budget
	if a.isOutOfReach.Load() {
		budget = min(budget, reset.LastTry)
	}
	if err := a.storePlan(ctx, a.job.Trigger, text, budget); err != nil {
		return nil, err
	}
	return a.rosterOf(ctx, a.job, budget)
}

func (r *roster) isSameAs(other *roster) bool {
	return len(r.problems) == 0 && maps.EqualFunc(r.pins, other.pins, slices.Equal)
}

// doWithoutJournal refuses the job. If the journal has not said which groups it stands for, its own plan does.
func (a *applying) doWithoutJournal(job Job, unusable reset.UnusableJournal) (err error) {
	a.report.IsRefused, a.report.Unjournaled = true, &unusable
	a.isOutOfReach.Store(true)
	a.isJournalDown.Store(true)
	if a.roster != nil {
		return nil
	}
	if a.roster, err = newRoster(job, nil); err == nil {
		a.checked = make([]checkedGroup, len(a.due))
	}
	return err
}

// mayLapse is false if it is not known which groups the job stands for, or one of them may not lapse.
func (a *applying) mayLapse() bool {
	mayNot := func(group checkedGroup) bool { return !reset.MayLapse(group.problems) }
	return a.job.Arguments.Continue && len(a.problems) == 0 && !slices.ContainsFunc(a.checked, mayNot)
}

// open starts a session for the group at some index, with what is left of the wait.
func (a *applying) open(i int) (*reset.Session, error) {
	job, err := a.jobOf(a.due[i])
	if err != nil {
		return nil, err
	}
	job.Spec.WaitForEmpty = max(0, time.Until(a.waitEnds))
	job.FormerMembers = a.checked[i].formerMembers
	job.HasCheckedAdoption = a.checked[i].hasCheckedAdoption
	return a.resets.Open(job), nil
}
