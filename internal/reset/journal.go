package reset

import (
	"context"
	"errors"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// syncJournal reads the journal to its end, and adds what only the state has.
func (e *Engine) syncJournal(ctx context.Context, state run.State, id run.ID) (journal.Snapshot, error) {
	if _, err := e.journal.Read(ctx, id); err != nil {
		return journal.Snapshot{}, err
	}
	if err := e.journal.Check(ctx); err != nil {
		return journal.Snapshot{}, err
	}
	if err := e.copyToJournal(ctx, state); err != nil {
		return journal.Snapshot{}, err
	}
	return e.journal.Recall(ctx, id)
}

func (e *Engine) copyToJournal(ctx context.Context, state run.State) error {
	for id, own := range state.Runs() {
		read, err := e.journal.Recall(ctx, id)
		if err != nil {
			return err
		}
		asked := state.Request
		if id != state.ID {
			asked = own.Written()
		}
		if err := e.journal.Copy(ctx, read, own, asked); err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) unusable(err error) UnusableJournal { return UnusableJournal{e.journal.Topic, err} }

// storeIntent must succeed before the moves are sent.
func (e *Engine) storeIntent(ctx context.Context, read journal.Snapshot, p *prepared) error {
	if e.journal == nil {
		return nil
	}
	err := e.journal.Begin(ctx, read, p.stamp.ID, p.work.Commit(p.attempts()))
	if err == nil || errors.Is(err, journal.ErrVoid) {
		return err
	}
	// It may have been stored all the same, and would then hold its entries as unknown.
	for _, m := range p.moves {
		m.take(kafka.Result{Outcome: kafka.NotAttempted, Err: kafka.NeverSent(err)})
	}
	e.storeOutcome(ctx, p)
	return e.unusable(err)
}

// storeOutcome leaves a failure to [Engine.finishJournal], which tries again and warns.
func (e *Engine) storeOutcome(ctx context.Context, p *prepared) {
	if e.journal == nil {
		return
	}
	ctx, cancel := evenIfEnded(ctx, kafka.Remaining(ctx))
	defer cancel()
	_ = e.journal.Close(ctx, p.work.ID, p.stamp.ID, attemptsOf(p.moves))
}

// evenIfEnded is for what the journal must hear even after Ctrl-C or the deadline.
func evenIfEnded(ctx context.Context, budget time.Duration) (context.Context, context.CancelFunc) {
	const atLeast = 10 * time.Second
	if ctx.Err() != nil {
		budget = 0
	}
	return context.WithTimeout(context.WithoutCancel(ctx), max(budget, atLeast))
}

// JournalMark is what state remembers of its journal, so that a refresh can tell whether
// an update has anything to copy or to adopt.
type JournalMark struct {
	Topic   string `json:"topic"`
	TopicID string `json:"topic_id"`
	// HasAll is true if that topic had all that the state has. Records counts the run's there.
	HasAll  bool `json:"in_step"`
	Records int  `json:"records,omitempty"`
	// GaveUp is true if an update could not copy to that topic. No other is planned for it.
	GaveUp bool `json:"gave_up,omitempty"`
	// IsDue is the last refresh's finding.
	IsDue bool `json:"due,omitempty"`
}

func (e *Engine) finishJournal(ctx context.Context, job Job, report *Report) {
	if e.journal == nil {
		return
	}
	report.Journal = JournalMark{Topic: e.journal.Topic, HasAll: true}
	if len(report.State.Runs()) == 0 {
		return
	}
	ctx, cancel := evenIfEnded(ctx, job.Budget)
	defer cancel()
	failure := e.copyToJournal(ctx, report.State)
	read, unread := e.journal.Recall(ctx, report.State.ID)
	report.Journal.TopicID, report.Journal.Records = read.TopicID, read.Records
	if failure == nil {
		return
	}
	report.Journal.HasAll = false
	report.Warnings = append(report.Warnings, Unjournaled(e.unusable(failure)))
	// What has just been written is worth another try, and so is a journal that becomes readable.
	report.Journal.GaveUp = len(report.sent) == 0 && (unread == nil || job.Journal.IsDue)
	if unread != nil {
		report.Journal.TopicID, report.Journal.Records = job.Journal.TopicID, job.Journal.Records
	}
}

// RefreshMark only reads. It passes over a journal that it cannot, as a finished reset needs none.
func (e *Engine) RefreshMark(ctx context.Context, state run.State, mark JournalMark) (JournalMark, []Notice) {
	if e.journal == nil || mark.Topic != e.journal.Topic || len(state.Runs()) == 0 {
		return mark, nil
	}
	topicID, err := e.journal.TopicID(ctx)
	if err != nil {
		mark.IsDue = false
		return mark, nil
	}
	var notices []Notice
	if topicID != mark.TopicID {
		if mark.TopicID != "" {
			notices = []Notice{ReplacedJournal{mark.Topic}}
		}
		mark = JournalMark{Topic: mark.Topic, TopicID: topicID}
	}

	mayCopy, mayAdopt := !mark.HasAll && !mark.GaveUp, !state.Results().Complete()
	mark.IsDue = false
	if mayCopy || mayAdopt {
		read, err := e.journal.Recall(ctx, state.ID)
		mark.IsDue = err == nil && (mayCopy || read.Records != mark.Records)
	}
	return mark, notices
}

// ErrNoJournal and ErrNotJournaled are why [Engine.FindInJournal] does not find a run.
var (
	ErrNoJournal    = errors.New("the journal is off")
	ErrNotJournaled = errors.New("the journal does not have it")
)

// FindInJournal returns nil if the journal knows that a run may have written these entries.
func (e *Engine) FindInJournal(ctx context.Context, id run.ID, written []names.Key) error {
	if e.journal == nil {
		return ErrNoJournal
	}
	read, err := e.journal.Recall(ctx, id)
	if err != nil {
		return e.unusable(err)
	}
	isMissing := func(key names.Key) bool { return !read.Run.HasWrittenTo(key) && !read.Run.HasAccepted(key) }
	lacksOutcome := func(intent journal.Intent) bool { return intent.Run == id && names.Overlap(intent.Keys, written) }
	if slices.ContainsFunc(written, isMissing) || slices.ContainsFunc(read.Open, lacksOutcome) {
		return ErrNotJournaled
	}
	return nil
}
