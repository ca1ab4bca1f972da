package fleet

import (
	"context"
	"errors"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
)

// checkedGroup is all that is kept of a group's session between the check and the write. A fleet has too many to keep them whole.
type checkedGroup struct {
	problems []reset.Problem
	count    reset.Count
	// hasWaited is true if the group has passed, and had members first.
	hasWaited          bool
	formerMembers      []kafka.Member
	hasCheckedAdoption bool
}

// check finds out whether every group that is due could be written, and says so in the report.
func (a *applying) check(ctx context.Context) error {
	a.resets = a.Resets.ForGroups(a.due)
	a.checked, a.report = make([]checkedGroup, len(a.due)), Report{}
	if err := a.endUndoneFleets(ctx); err != nil {
		return err
	}
	written, err := a.writtenElsewhere(ctx, a.roster)
	if err != nil {
		return err
	}
	if err := a.checkGroups(ctx); err != nil {
		return err
	}
	refusedSettings, err := a.checkSettingsToGive(ctx)
	if err != nil {
		return err
	}

	a.guards = &guards{spec: a.job.Arguments, total: reset.Count{Written: written}}
	for _, group := range a.checked {
		a.guards.total = a.guards.total.Plus(group.count)
	}
	a.report.Problems = slices.Concat(a.problems, refusedSettings, brokenGuards(a.job, a.guards.total))
	for i, group := range a.checked {
		if problems, _ := forTheFleet(group.problems); problems != nil {
			offerTotal(problems, a.guards.total)
			a.report.Groups = append(a.report.Groups, GroupReport{ID: a.due[i], Problems: problems})
		}
	}
	a.report.IsRefused = len(a.report.Problems)+len(a.report.Groups) > 0
	return nil
}

var errOutOfReach = errors.New("the cluster or the journal is out of reach")

// checkGroups ends with a round in which no group is waited for: members can come back to one while another's leave.
func (a *applying) checkGroups(ctx context.Context) error {
	for {
		err := a.each(ctx, "Checked", a.due, readsAtOnce, a.checkGroup)
		if errors.Is(err, errOutOfReach) {
			a.isOutOfReach.Store(true)
			return nil // That group has the problem.
		}
		hasWaited := slices.ContainsFunc(a.checked, func(group checkedGroup) bool { return group.hasWaited })
		if err != nil || !hasWaited {
			return err
		}
	}
}

// checkGroup is the apply of one reset, up to its write.
func (a *applying) checkGroup(ctx context.Context, i int) error {
	s, err := a.open(i)
	if err != nil {
		return err
	}
	defer s.Close(ctx)
	for s.Try(ctx) {
		if s.Wait(ctx) {
			s.Check(ctx)
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}

	problems, _ := forTheFleet(s.Problems())
	a.checked[i] = checkedGroup{s.Problems(), s.Count(), s.HasWaited() && problems == nil, s.FormerMembers(), s.HasCheckedAdoption()}
	if s.IsOutOfReach() {
		return errOutOfReach
	}
	return nil
}

// checkSettingsToGive is for the groups of a restore that are about to be created.
func (a *applying) checkSettingsToGive(ctx context.Context) (refused []Problem, err error) {
	if a.isOutOfReach.Load() {
		return nil, nil
	}
	var toWrite []string
	for i, group := range a.checked {
		if group.count.Left.Entries > 0 {
			toWrite = append(toWrite, a.due[i])
		}
	}
	a.settings, refused, err = a.checkSettings(ctx, a.job, toWrite)
	return refused, err
}
