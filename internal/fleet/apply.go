package fleet

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/reset"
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
}

// GroupReport is what there is to say of one group.
type GroupReport struct {
	ID                 string
	Problems           []reset.Problem
	Failures, Warnings []reset.Notice
}

// applying is one apply under way.
type applying struct {
	*Engine
	*roster
	resets *reset.Engine
	// waitEnds is when the one wait for all groups' members is over.
	waitEnds time.Time
	checked  []reset.Checked
	settings settingsToGive
	report   Report

	// guarding guards sum, which is that of the tallies in checked.
	guarding sync.Mutex
	sum      reset.Tally
}

// Apply checks every group, and then writes them. An error means that nothing was written.
func (e *Engine) Apply(ctx context.Context, job Job) (Report, error) {
	a := &applying{Engine: e, waitEnds: time.Now().Add(job.Arguments.WaitForEmpty)}
	err := a.checkAndStore(ctx, job)
	if unusable, isJournal := errors.AsType[reset.UnusableJournal](err); isJournal && ctx.Err() == nil {
		a.report.IsRefused, a.report.Unjournaled = true, &unusable
		a.roster, err = newRoster(job, nil)
	}
	switch {
	case err != nil:
		return Report{}, err
	case !a.report.IsRefused:
		a.finish(ctx, a.write)
	case a.letsLapse():
		a.finish(ctx, a.giveUp)
	}
	return a.report, nil
}

// checkAndStore starts again if another runner's plan has come first.
func (a *applying) checkAndStore(ctx context.Context, job Job) (err error) {
	if a.roster, err = a.readRoster(ctx, job); err != nil {
		return err
	}
	for {
		if err := a.check(ctx); err != nil {
			return err
		}
		// What lapses keeps its offsets too.
		isGoingOn := !a.report.IsRefused || a.letsLapse()
		if len(a.unstored) == 0 || !isGoingOn {
			return nil
		}
		checked := a.roster
		if a.roster, err = a.store(ctx, job); err != nil || a.isSameAs(checked) {
			return err
		}
	}
}

// letsLapse is false if it is not known which groups the job stands for.
func (r *roster) letsLapse() bool { return r.job.Arguments.Continue && len(r.problems) == 0 }

func (a *applying) readRoster(ctx context.Context, job Job) (*roster, error) {
	ctx, cancel := context.WithTimeout(ctx, job.Budget)
	defer cancel()
	return a.rosterOf(ctx, job)
}

func (a *applying) store(ctx context.Context, job Job) (*roster, error) {
	plan, err := newPlan(job.Plan.Heading, a.unstored)
	if err != nil {
		return nil, err
	}
	text, err := plan.Encode()
	if err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, job.Budget)
	defer cancel()
	if err := a.Journal.StoreFleet(limited, job.Trigger, text); err != nil {
		return nil, reset.UnusableJournal{Topic: a.Journal.Topic, Err: err}
	}
	return a.readRoster(ctx, job)
}

func (r *roster) isSameAs(other *roster) bool {
	return len(r.problems) == 0 && maps.EqualFunc(r.pins, other.pins, slices.Equal)
}

// jobAt has what is left of the wait.
func (a *applying) jobAt(i int) (reset.Job, error) {
	job, err := a.jobOf(a.due[i])
	job.Spec.WaitForEmpty = max(0, time.Until(a.waitEnds))
	return job, err
}

// checkEach ends with a round in which no group is waited for: members can come back to one while another's leave.
func (a *applying) checkEach(ctx context.Context) error {
	for {
		err := a.each(ctx, "Checked", a.due, readsAtOnce, func(ctx context.Context, i int) error {
			job, err := a.jobAt(i)
			if err == nil {
				a.checked[i], err = a.resets.Check(ctx, job, a.checked[i])
			}
			return err
		})
		hasWaited := slices.ContainsFunc(a.checked, func(c reset.Checked) bool { return c.HasWaited })
		if err != nil || !hasWaited {
			return err
		}
	}
}

func (a *applying) check(ctx context.Context) error {
	a.resets = a.Resets.ForGroups(a.due)
	a.checked = make([]reset.Checked, len(a.due))
	if err := a.endUndoneFleets(ctx); err != nil {
		return err
	}
	if err := a.checkEach(ctx); err != nil {
		return err
	}

	var toWrite []string
	for i, checked := range a.checked {
		if checked.Entries > 0 {
			toWrite = append(toWrite, a.due[i])
		}
	}
	settings, refusedSettings, err := a.checkSettings(ctx, a.job, toWrite)
	if err != nil {
		return err
	}
	a.settings = settings

	a.sum = reset.Tally{}
	for _, checked := range a.checked {
		a.sum = a.sum.Plus(checked.Tally)
	}
	a.report = Report{Problems: slices.Concat(a.problems, refusedSettings, brokenGuards(a.job, a.sum))}
	for i, checked := range a.checked {
		if problems, _ := forTheFleet(checked.Problems); problems != nil {
			offerTotal(problems, a.sum)
			a.report.Groups = append(a.report.Groups, GroupReport{ID: a.due[i], Problems: problems})
		}
	}
	a.report.IsRefused = len(a.report.Problems)+len(a.report.Groups) > 0
	return nil
}
