package reset

import (
	"context"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// This file has the reads that start before it is known that they are the right ones. Each is fresh,
// and is thrown away if its guess was wrong.

// guessedLogs is a fresh read of the logs, that began before it was known which those are.
type guessedLogs struct {
	metadata   kafka.Metadata
	partitions []names.Key
	read       func() (map[names.Key]kafka.Log, error)
}

// guessLogs goes by the topics as they were some seconds ago, if that is remembered.
func (e *Engine) guessLogs(ctx context.Context, start start) guessedLogs {
	topics := start.work.Topics()
	guess := survey{metadata: e.cluster.RememberedMetadata(topics)}
	if len(guess.metadata.Topics) < len(topics) || start.work.UnexpandedAllTopics || len(start.work.Undoes()) > 0 {
		return guessedLogs{}
	}
	partitions := guess.partitionsOf(start.work.Keys()...)
	for topic := range start.work.UnexpandedTopics {
		partitions = append(partitions, guess.metadata.PartitionsOf(topic)...)
	}
	if len(partitions) > request.MaxEntries {
		return guessedLogs{}
	}
	slices.SortFunc(partitions, names.Key.Compare)
	return guessedLogs{guess.metadata, partitions, e.startLogs(ctx, partitions)}
}

func (g guessedLogs) isOf(metadata kafka.Metadata, partitions []names.Key) bool {
	isOfAnotherLog := func(p names.Key) bool { return g.metadata.Topics[p.Topic].ID != metadata.Topics[p.Topic].ID }
	return g.read != nil && slices.Equal(g.partitions, partitions) && !slices.ContainsFunc(partitions, isOfAnotherLog)
}

func (e *Engine) startLogs(ctx context.Context, partitions []names.Key) func() (map[names.Key]kafka.Log, error) {
	return kafka.Async(func() (map[names.Key]kafka.Log, error) { return e.cluster.Logs(ctx, partitions) })
}

// catchUpAndGuess is [Engine.catchUp], during which it makes the check on the journal as it was last read.
// It returns that check only if the journal has nothing new of the group. The read that an intent
// rests on has then come before the check, as it must.
func (e *Engine) catchUpAndGuess(ctx context.Context, job Job) (start, *prepared, error) {
	limited, cancel := context.WithTimeout(ctx, job.Budget)
	defer cancel()
	guess, isWorthIt := e.guessStart(limited, job)
	if !isWorthIt {
		caughtUp, err := e.catchUp(ctx, job)
		return caughtUp, nil, err
	}
	job.Progress(Checking{})
	if job.pass != checking {
		e.journal.ExpectAppend(limited)
	}
	catchUp := kafka.Async(func() (start, error) { return e.catchUp(ctx, job) })
	p, failure := e.prepare(limited, job, guess)
	caughtUp, err := catchUp()
	if err != nil || !caughtUp.read.HasNothingNew(guess.read) {
		return caughtUp, nil, err
	}
	return caughtUp, p, failure
}

func (e *Engine) guessStart(ctx context.Context, job Job) (guess start, isWorthIt bool) {
	if e.journal == nil {
		return start{}, false
	}
	read, isRead := e.journal.LastRead(ctx, job.Prior.RunFor(job.Spec))
	if !isRead || len(read.Open) > 0 {
		return start{}, false
	}
	guess, err := e.startFrom(ctx, job, read)
	// An undo reads the journal itself.
	return guess, err == nil && guess.work.MayWrite() && len(guess.work.Undoes()) == 0
}

// surveyAhead does not wait for the journal, which has nothing of most runs that are planned. It
// returns nil if there is nothing to survey.
func (e *Engine) surveyAhead(ctx context.Context, job Job) func() (*survey, error) {
	work := job.Decide()
	if e.journal == nil || job.Pin != nil || work.IsForbidden() || !needsCheck(work) || work.HasWritten() {
		return nil
	}
	return kafka.Async(func() (*survey, error) {
		s, _, err := e.survey(ctx, job, start{memory: run.Memory{State: job.Prior}, work: work})
		return s, err
	})
}
