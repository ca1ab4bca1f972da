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
	v, err := s.verdictUnless(limited, guessed)
	if !s.Fail(ctx, err) {
		return false
	}
	s.verdict, s.start.work, s.start.cluster = v, v.work, v.cluster

	vanished, err := s.engine.checkAdoption(limited, v.work)
	s.job.HasCheckedAdoption = s.job.HasCheckedAdoption || (err == nil && vanished == nil)
	return s.Fail(ctx, err) && s.Refuse(slices.Concat(vanished, denialProblems(v), v.problems)...)
}

// verdictUnless judges the work, unless a guess already has.
func (s *Session) verdictUnless(ctx context.Context, guessed *verdict) (*verdict, error) {
	if guessed != nil {
		return guessed, nil
	}
	if s.start.work.MayWrite() {
		tell(ctx, Checking{})
	}
	return s.engine.check(ctx, s.job, s.start)
}

// maxGuessAge keeps a slow journal from making a verdict old: consumers can come and go, and not_after can pass.
const maxGuessAge = time.Second

// catchUpAndGuess catches up with the history, and meanwhile judges the work on the history as it was last
// read. It returns that verdict only if the history has nothing new of the group. The read that an intent
// rests on has then come before the check, as it must.
func (s *Session) catchUpAndGuess(ctx context.Context) (guessed *verdict, err error) {
	limited, cancel := context.WithTimeout(ctx, s.job.Budget)
	defer cancel()
	guess, isWorthIt := s.guessStart(limited)
	if isWorthIt {
		tell(ctx, Checking{})
		s.engine.history.Preconnect()
	}
	var took time.Duration
	catchUp := kafka.Async(func() (start, error) {
		began := time.Now()
		caughtUp, err := s.catchUp(ctx)
		took = time.Since(began)
		return caughtUp, err
	})
	var failure error
	if isWorthIt {
		guessed, failure = s.engine.check(limited, s.job, guess)
	}
	caughtUp, err := catchUp()
	if err != nil {
		return nil, err
	}
	s.start = caughtUp
	if !caughtUp.read.HasNothingNew(guess.read) || took > maxGuessAge {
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

// check surveys the cluster as far as the work needs it, and judges the work.
func (e *Engine) check(ctx context.Context, job Job, start start) (*verdict, error) {
	judge := Judge{spec: job.Spec, work: start.work, survey: &survey{cluster: start.cluster}}
	if start.work.IsForbidden() || !needsCheck(start.work) {
		return judge.decide(), nil
	}
	reviewed, err := e.review(ctx, job)
	if err != nil {
		return nil, err
	}
	// What the plan could not expand, the cluster must not. A run to undo may have written since, though.
	if reviewed != nil && !start.work.IsExpanded() {
		frozen := *job.Pin.survey
		frozen.undone = e.readAllUndone(ctx, start.question(job))
		judge.survey, judge.reviewed = &frozen, reviewed
		return judge.decide(), nil
	}

	if judge, err = e.surveyFor(ctx, job, start); err != nil {
		return nil, err
	}
	judge.reviewed = reviewed
	v, err := e.decideAfterSecondLook(ctx, judge)
	if err != nil {
		return nil, err
	}
	v.sign(e.newStamp())
	return v, nil
}

// surveyFor takes the survey that has run ahead of the history, if there is one.
func (e *Engine) surveyFor(ctx context.Context, job Job, start start) (Judge, error) {
	if start.surveyed == nil {
		return e.surveyOne(ctx, start.question(job))
	}
	judge, err := start.surveyed()
	if err != nil {
		return Judge{}, err
	}
	judge.work = run.Decide(job.Spec, start.memory, judge.survey.cluster)
	return judge, nil
}

func (s start) question(job Job) question {
	return question{spec: job.Spec, memory: s.memory, cluster: s.cluster, work: s.work, isPinned: job.Pin != nil}
}
