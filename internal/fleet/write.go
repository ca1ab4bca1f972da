package fleet

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// Why a group was not written that has no problem of its own.
const (
	fleetWasRefused = "The fleet did not pass its check."
	fleetHasStopped = "The fleet stopped before this group, as the cluster or the journal was out of reach."
)

// finish takes each group that is due to its end, whatever becomes of the others, and gives the report its state.
func (a *applying) finish(ctx context.Context) {
	next := newNextState(a.roster)
	copied := reset.Copied{HasAll: !a.isJournalDown.Load(), HasNews: true}
	var mu sync.Mutex
	// A group that an interrupt leaves out keeps its result, and so is not settled.
	_ = a.each(ctx, "Reset", a.due, writesAtOnce, func(ctx context.Context, i int) error {
		group := a.due[i]
		report, refusal := a.finishGroup(ctx, i)
		a.Journal.Forget(ctx, group)

		mu.Lock()
		defer mu.Unlock()
		next.note(group, report.State, refusal)
		a.report.Done.add(group, report.Done)
		a.report.leavesWork = a.report.leavesWork || (refusal != "" && !report.HasState())
		copied.HasAll = copied.HasAll && (report.Journal.HasAll || !report.HasState())
		copied.WasInterrupted = copied.WasInterrupted || report.Journal.WasInterrupted
		if len(report.Problems)+len(report.Failures)+len(report.Warnings) > 0 {
			a.report.Groups = append(a.report.Groups, GroupReport{group, report.Problems, report.Failures, report.Warnings})
		}
		return nil
	})
	slices.SortStableFunc(a.report.Groups, func(x, y GroupReport) int { return cmp.Compare(x.ID, y.ID) })
	a.report.State = next.state()
	a.report.State.Journal = a.nextMark(ctx, a.job.Prior.Journal, a.job.Trigger, copied)
}

// finishGroup is the apply of one reset. If that comes to no state, it says why, unless the group has nothing to do.
func (a *applying) finishGroup(ctx context.Context, i int) (report reset.Report, refusal string) {
	if _, isIdle := forTheFleet(a.checked[i].problems); isIdle {
		return reset.Report{}, ""
	}
	s, err := a.open(i)
	if err != nil {
		return a.unanswered(i, err)
	}
	cause := a.writeGroup(ctx, s, i)
	if a.job.Arguments.Continue {
		s.Lapse(cause)
	}
	return a.record(ctx, s, i, cause)
}

// writeGroup gives the group a fresh check, and holds that to the fleet's guards. It returns why anything is left unwritten.
func (a *applying) writeGroup(ctx context.Context, s *reset.Session, i int) (cause string) {
	if a.report.IsRefused || a.isOutOfReach.Load() {
		return a.passOver(ctx, s)
	}
	for s.Try(ctx) {
		if a.giveSettingsTo(ctx, s, i) && s.Wait(ctx) && s.Check(ctx) && a.admit(s, i) {
			s.Write(ctx)
		}
	}
	if s.IsOutOfReach() {
		a.isOutOfReach.Store(true)
	}
	return s.Cause()
}

func (a *applying) passOver(ctx context.Context, s *reset.Session) (cause string) {
	if !a.isJournalDown.Load() {
		s.Adopt(ctx)
	}
	if a.report.IsRefused {
		return fleetWasRefused
	}
	return fleetHasStopped
}

// giveSettingsTo comes before the group's check, which then finds the settings that its consumers will.
func (a *applying) giveSettingsTo(ctx context.Context, s *reset.Session, i int) bool {
	return s.Fail(ctx, a.giveSettings(ctx, a.due[i], a.settings[a.due[i]], a.job.Budget))
}

func (a *applying) admit(s *reset.Session, i int) bool {
	return s.Refuse(a.guards.admit(&a.checked[i].count, s.Count())...)
}

// record leaves the group's run to the state alone if the journal is down. The next apply copies it.
func (a *applying) record(ctx context.Context, s *reset.Session, i int, cause string) (reset.Report, string) {
	if a.isJournalDown.Load() && !s.HasBegun() {
		return reset.Report{State: s.State()}, cause
	}
	if a.isOutOfReach.Load() {
		s.Hurry()
	}
	report, err := s.Record(ctx)
	if err != nil {
		return a.unanswered(i, err)
	}
	if report.HasState() && !report.Journal.HasAll {
		a.isOutOfReach.Store(true)
		a.isJournalDown.Store(true)
	}
	return report, cause
}

func (a *applying) unanswered(i int, err error) (reset.Report, string) {
	problems := []reset.Problem{reset.Unanswered{Err: err, Budget: a.job.Budget}}
	return reset.Report{Problems: problems}, a.Resets.Explain(a.due[i], problems)
}

// nextMark is that of the fleet as a whole, whose own records are its plans.
func (e *Engine) nextMark(ctx context.Context, prior reset.JournalMark, trigger string, copied reset.Copied) reset.JournalMark {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reset.LastTry)
	defer cancel()
	return e.Resets.NextMark(ctx, prior, run.NewID("", &trigger), copied)
}
