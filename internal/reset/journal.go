package reset

import (
	"context"
	"errors"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// start is what an apply starts from.
type start struct {
	past history.Past
	read journal.Snapshot
	// work is as far as it can be told without the cluster.
	work history.Work
}

func newStart(spec request.Spec, prior history.Log, pin *Pin, read journal.Snapshot) start {
	past := history.Past{Log: prior, Recorded: read.Recorded}
	return start{past, read, past.Decide(spec, pin.found())}
}

// blocker returns an open intent that the work cannot go past, if there is one.
func (s start) blocker() (journal.Intent, bool) {
	for _, intent := range s.read.Open {
		// Its attempts pass for unknown, so whatever they touch is unsettled.
		if s.work.Concerns(intent.Keys) {
			return intent, true
		}
	}
	return journal.Intent{}, false
}

// catchUp reads the journal to its end, adds what only the state has, and adopts. It
// returns once no open intent is in the way.
func (e *Engine) catchUp(ctx context.Context, job Job) (start, error) {
	if e.journal == nil {
		return newStart(job.Spec, job.Prior, job.Pin, journal.Snapshot{}), nil
	}
	for {
		read, err := e.readAndCopy(ctx, job)
		if err != nil {
			return start{}, e.unusable(err)
		}
		s := newStart(job.Spec, job.Prior, job.Pin, read)
		intent, blocked := s.blocker()
		if !blocked {
			return s, nil
		}
		if err := e.settle(ctx, job, intent); err != nil {
			return start{}, e.unusable(err)
		}
	}
}

func (e *Engine) readAndCopy(ctx context.Context, job Job) (journal.Snapshot, error) {
	ctx, cancel := context.WithTimeout(ctx, job.Budget)
	defer cancel()
	run := Decide(job.Spec, job.Prior, job.Pin).Run
	_, err := e.journal.Read(ctx, run)
	if err == nil {
		err = e.journal.Check(ctx)
	}
	if err == nil {
		_, err = e.copyToJournal(ctx, job.Prior)
	}
	if err != nil {
		return journal.Snapshot{}, err
	}
	return e.journal.Recall(ctx, run)
}

// copyToJournal stores whatever of a log the journal lacks, and returns the topic's ID.
func (e *Engine) copyToJournal(ctx context.Context, log history.Log) (topicID string, err error) {
	for _, run := range log.Runs() {
		read, err := e.journal.Recall(ctx, run)
		if missing := log.Unrecorded(run, read.Recorded); err == nil && missing != nil {
			if err = e.journal.Copy(ctx, read, missing); err == nil {
				read, err = e.journal.Recall(ctx, run)
			}
		}
		if err != nil {
			return "", err
		}
		topicID = read.TopicID
	}
	return topicID, nil
}

func (e *Engine) unusable(err error) UnusableJournal { return UnusableJournal{e.journal.Topic, err} }

// begin stores the intent. Without an error, the moves may be sent.
func (e *Engine) begin(ctx context.Context, read journal.Snapshot, p *Prepared) error {
	if e.journal == nil {
		return nil
	}
	err := e.journal.Begin(ctx, read, p.stamp.ID, p.work.Intent(p.attempts(), p.changes()))
	if err == nil || errors.Is(err, journal.ErrVoid) {
		return err
	}
	// It may have been stored all the same, and would then hold its entries as unknown.
	for _, m := range p.moves {
		m.take(kafka.Result{Outcome: kafka.NotAttempted, Err: kafka.NeverSent(err)})
	}
	e.end(ctx, p)
	return e.unusable(err)
}

// lastWordsTimeout is for what the journal must hear even after Ctrl-C or the deadline.
const lastWordsTimeout = 10 * time.Second

func lastWords(ctx context.Context) (context.Context, context.CancelFunc) {
	timeout := lastWordsTimeout
	if _, limited := ctx.Deadline(); limited && ctx.Err() == nil {
		timeout = max(timeout, kafka.Remaining(ctx))
	}
	return context.WithTimeout(context.WithoutCancel(ctx), timeout)
}

// end stores the outcome. If that fails, [Engine.finishJournal] tries again and warns.
func (e *Engine) end(ctx context.Context, p *Prepared) {
	if e.journal != nil {
		ctx, cancel := lastWords(ctx)
		defer cancel()
		_ = e.journal.Close(ctx, p.work.Run, p.stamp.ID, attemptsOf(p.moves))
	}
}

// JournalMark is what state remembers of its journal.
type JournalMark struct {
	Topic   string `json:"topic"`
	TopicID string `json:"topic_id"`
	// InStep is false if either of state and journal has something for the other.
	InStep bool `json:"in_step"`
}

func (e *Engine) finishJournal(ctx context.Context, report *Report) {
	if e.journal == nil {
		return
	}
	ctx, cancel := lastWords(ctx)
	defer cancel()
	topicID, err := e.copyToJournal(ctx, report.Log)
	if report.Journal = (JournalMark{e.journal.Topic, topicID, err == nil}); err != nil {
		report.Warnings = append(report.Warnings, Unjournaled(e.unusable(err)))
	}
}

// CompareJournal is a refresh of the mark. It only reads.
func (e *Engine) CompareJournal(ctx context.Context, log history.Log, mark JournalMark) (JournalMark, []Notice) {
	if e.journal == nil {
		return mark, nil
	}
	inStep, topicID := true, ""
	for _, run := range log.Runs() {
		read, err := e.journal.Recall(ctx, run)
		if err != nil {
			return mark, []Notice{UncheckedJournal(e.unusable(err))}
		}
		inStep, topicID = inStep && log.Unrecorded(run, read.Recorded) == nil && !log.CanAdopt(run, read.Recorded), read.TopicID
	}
	if mark.Topic != e.journal.Topic {
		return mark, nil
	}
	if mark.TopicID != "" && mark.TopicID != topicID {
		mark.InStep = false
		return mark, []Notice{ReplacedJournal{mark.Topic}}
	}
	mark.InStep = inStep
	return mark, nil
}

// adoptions has one notice for each apply whose attempts stand in for the work's.
func adoptions(work history.Work) (notices []Notice) {
	byID := map[string]int{}
	for _, key := range names.SortedKeys(work.Adopted) {
		entry := work.Entry(key)
		if entry == nil || entry.Lapse != nil || work.Step(key).Earlier != nil {
			continue // It has a notice of its own, or is tried again.
		}
		if _, seen := byID[entry.ID]; !seen {
			byID[entry.ID], notices = len(notices), append(notices, Adopted{Stamp: entry.Stamp})
		}
		notice := notices[byID[entry.ID]].(Adopted)
		notice.Keys = append(notice.Keys, key)
		notices[byID[entry.ID]] = notice
	}
	return notices
}
