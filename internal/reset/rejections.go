package reset

import (
	"cmp"
	"context"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/deadletter"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

type (
	// Rejection is what will become of the records that a skip rejects.
	Rejection struct {
		deadletter.Setup
		Verdict deadletter.Verdict
		// Unread is why neither is known.
		Unread error
	}
	// ReplayedSkip is records that another run has skipped by their offsets, and that will be delivered again.
	ReplayedSkip struct {
		Run     run.ID
		Key     names.Key
		Offsets place.Spans
	}
)

func (Rejection) notice()    {}
func (ReplayedSkip) notice() {}

func rejects(m *Move) bool { return len(m.Reject) > 0 }

// Released has the unfinished offsets that the move has to pass, and that lose a delivery for it.
func (m *Move) Released() place.Spans { return m.acknowledgements().Released() }

// foreseeRejection asks the cluster only if a move rejects records.
func (e *Engine) foreseeRejection(ctx context.Context, group string, moves []*Move) []Notice {
	if !slices.ContainsFunc(moves, rejects) {
		return nil
	}
	return e.ForeseeRejection(ctx, group)
}

// Rejects reports whether the reset would reject any record.
func (p Preview) Rejects() bool { return slices.ContainsFunc(p.Moves, rejects) }

// ForeseeRejection says what would become of a record that the group rejects.
func (e *Engine) ForeseeRejection(ctx context.Context, group string) []Notice {
	settings, err := e.cluster.Settings(ctx, []string{group})
	if err == nil && settings[group].Err != nil {
		err = settings[group].Err
	}
	setup := deadletter.SetupIn(settings[group])
	if err != nil || setup.Topic == "" {
		return []Notice{Rejection{Unread: err}}
	}
	verdicts, err := deadletter.JudgeTopics(ctx, e.cluster, []string{setup.Topic})
	return []Notice{Rejection{setup, verdicts.For(setup), err}}
}

// replayedSkips names the records that the moves bring back, of those that the journal or the state knows to have been skipped.
func replayedSkips(start start, moves []*Move) []Notice {
	rejections := slices.Clone(start.read.Rejections)
	// Without a journal, only the state has its earlier runs.
	for id, past := range start.memory.State.Runs() {
		if id != start.work.ID && id.Group == start.work.ID.Group && start.read.TopicID == "" {
			rejections = append(rejections, past.Attempts.Rejections(id)...)
		}
	}
	return replayedAmong(rejections, moves)
}

// SkipsReplayedByUndo is as much of [replayedSkips] as a pin can have. Only an undo's has read the
// journal, and any other must not: it is read again by each plan of a reset that is long done.
func (e *Engine) SkipsReplayedByUndo(ctx context.Context, spec request.Spec, moves []*Move) []Notice {
	var rejections []run.Write
	for _, trigger := range spec.Undoes() {
		read, _ := e.history.Cached(ctx, undoneID(spec.Group, trigger)) // The pin has a problem if it was not read.
		rejections = append(rejections, read.Rejections...)
	}
	return replayedAmong(rejections, moves)
}

func replayedAmong(rejections []run.Write, moves []*Move) (notices []Notice) {
	if len(rejections) == 0 {
		return nil
	}
	slices.SortStableFunc(rejections, func(a, b run.Write) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.ID, b.ID)) })
	for _, m := range where(moves, isAlter) {
		var named place.Spans
		for _, rejection := range rejections {
			if offsets := m.bringsBack(rejection).Without(named); len(offsets) > 0 {
				notices = append(notices, ReplayedSkip{rejection.Run, m.Key, offsets})
				named = place.Union(named, offsets)
			}
		}
	}
	return notices
}

// bringsBack is empty for the undo of that very skip, which is meant to.
func (m *Move) bringsBack(rejection run.Write) place.Spans {
	isItsUndo := m.Target.Kind == request.Undo && m.Target.Trigger == rejection.Run.Trigger
	isOfThisLog := rejection.Key == m.Key && rejection.Origin.Log == m.Origin.Log
	mayReplay := m.Replayed > 0 || !m.Measured
	if isItsUndo || !isOfThisLog || !mayReplay {
		return nil
	}
	staysFinished := place.Union(place.Between(0, m.Offset), m.Accept, m.Reject)
	return rejection.Reject.Without(staysFinished)
}
