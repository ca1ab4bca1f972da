package reset

import (
	"context"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// Check compares the work with the history and the cluster as they are now, and changes no offset. It reports
// whether the session may write. From here to the session's end, no other reset of this apply has the group.
func (s *Session) Check(ctx context.Context) bool {
	turn := s.engine.turnOf(s.job.Spec.Group)
	if !s.Fail(ctx, turn.take(ctx)) {
		return false
	}
	s.turn = turn

	guessed, err := s.catchUpAndGuess(ctx)
	if !s.Fail(ctx, err) {
		return false
	}
	if s.start.isUndone() {
		return s.Refuse(Undone{s.start.work.ID})
	}

	s.deadline = time.Now().Add(s.job.Budget)
	limited, cancel := context.WithDeadline(ctx, s.deadline)
	defer cancel()
	p, err := s.verdictUnless(limited, guessed)
	if !s.Fail(ctx, err) {
		return false
	}
	s.verdict, s.start.work, s.start.cluster = p, p.work, p.cluster

	vanished, err := s.engine.checkAdoption(limited, p.work)
	return s.Fail(ctx, err) && s.Refuse(slices.Concat(vanished, denialProblems(p), p.problems)...)
}

// verdictUnless judges the work, unless a guess already has.
func (s *Session) verdictUnless(ctx context.Context, guessed *prepared) (*prepared, error) {
	if guessed != nil {
		return guessed, nil
	}
	if s.start.work.MayWrite() {
		tell(ctx, Checking{})
	}
	return s.engine.prepare(ctx, s.job, s.start)
}

// catchUpAndGuess catches up with the history, and meanwhile judges the work on the history as it was last
// read. It returns that verdict only if the history has nothing new of the group. The read that an intent
// rests on has then come before the check, as it must.
func (s *Session) catchUpAndGuess(ctx context.Context) (guessed *prepared, err error) {
	limited, cancel := context.WithTimeout(ctx, s.job.Budget)
	defer cancel()
	guess, isWorthIt := s.guessStart(limited)
	if isWorthIt {
		tell(ctx, Checking{})
		s.engine.history.ExpectAppend(limited)
	}
	catchUp := kafka.Async(func() (start, error) { return s.catchUp(ctx) })
	var failure error
	if isWorthIt {
		guessed, failure = s.engine.prepare(limited, s.job, guess)
	}
	caughtUp, err := catchUp()
	if err != nil {
		return nil, err
	}
	s.start = caughtUp
	if !caughtUp.read.HasNothingNew(guess.read) {
		return nil, nil
	}
	return guessed, failure
}

func (s *Session) guessStart(ctx context.Context) (guess start, isWorthIt bool) {
	read, isRead := s.engine.history.Cached(ctx, s.start.work.ID)
	if !isRead || len(read.Open) > 0 {
		return start{}, false
	}
	guess, err := s.engine.startFrom(ctx, s.job, read, s.turnedAway)
	// An undo reads the journal itself.
	return guess, err == nil && guess.work.MayWrite() && len(guess.work.Undoes()) == 0
}

// prepare finds every problem that it can, and changes nothing in the cluster.
func (e *Engine) prepare(ctx context.Context, job Job, start start) (*prepared, error) {
	if start.work.IsForbidden() || !needsCheck(start.work) {
		return &prepared{spec: job.Spec, work: start.work, survey: &survey{cluster: start.cluster}, problems: forbidden(start.work)}, nil
	}
	var reviewed *prepared
	if job.Pin != nil {
		var err error
		if reviewed, err = e.reviewed(ctx, job); err != nil {
			return nil, err
		}
		// What the plan could not expand, the cluster must not.
		if !start.work.IsExpanded() {
			frozen := *job.Pin.survey
			frozen.undone = map[string]undone{}
			for _, trigger := range start.work.Undoes() {
				frozen.undone[trigger] = e.readUndone(ctx, job, trigger) // That run may have written since.
			}
			return judge(job.Spec, start.work, &frozen, reviewed), nil
		}
	}
	s, work, err := e.surveyFor(ctx, job, start)
	if err != nil {
		return nil, err
	}
	p, err := e.judgeFully(ctx, job.Spec, work, s, reviewed)
	if err != nil {
		return nil, err
	}
	p.stamp = e.newStamp()
	for _, m := range p.byKey {
		m.Stamp = p.stamp
	}
	return p, nil
}

func (e *Engine) surveyFor(ctx context.Context, job Job, start start) (*survey, run.Work, error) {
	if start.surveyed == nil {
		return e.survey(ctx, job, start)
	}
	s, err := start.surveyed()
	if err != nil {
		return nil, run.Work{}, err
	}
	return s, run.Decide(job.Spec, start.memory, s.cluster), nil
}
