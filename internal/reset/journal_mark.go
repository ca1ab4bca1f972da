package reset

import (
	"context"

	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// JournalMark is what state remembers of its journal, so that a refresh can tell whether
// an update has anything to copy or to adopt. Its topic is empty without a journal.
type JournalMark struct {
	Topic   string `json:"topic"`
	TopicID string `json:"topic_id"`
	// HasAll is true if that topic had all that the state has. Records counts the run's there.
	HasAll  bool `json:"in_step"`
	Records int  `json:"records,omitempty"`
	// GaveUp is true if an update could not copy to that topic. No other is planned for it.
	GaveUp bool `json:"gave_up,omitempty"`
	// WasInterrupted is true if the last apply has left writes for the next one to read back.
	WasInterrupted bool `json:"interrupted,omitempty"`
	// IsDue is the last refresh's finding.
	IsDue bool `json:"due,omitempty"`
}

// AsksForUpdate reports whether an update must bring the state together with the journal of that name.
func (m JournalMark) AsksForUpdate(topic string) bool {
	return m.Topic != topic || m.IsDue || m.WasInterrupted
}

// Copied is how far an apply has got its state into the journal.
type Copied struct {
	HasAll bool
	// HasNews is true if the apply has done more than copy.
	HasNews        bool
	WasInterrupted bool
}

// NextMark is the mark to save after an apply.
func (e *Engine) NextMark(ctx context.Context, prior JournalMark, id run.ID, copied Copied) JournalMark {
	mark := JournalMark{Topic: e.history.Topic(), HasAll: copied.HasAll, WasInterrupted: copied.WasInterrupted}
	read, isReadable := e.history.Cached(ctx, id)
	mark.TopicID, mark.Records = read.TopicID, read.Records
	if copied.HasAll {
		return mark
	}
	if !isReadable {
		mark.TopicID, mark.Records = prior.TopicID, prior.Records
	}
	// News is worth another try, and so is a journal that becomes readable.
	mark.GaveUp = !copied.HasNews && (isReadable || prior.IsDue)
	return mark
}

// RefreshMark only reads. It passes over a journal that it cannot, as a finished reset needs none.
// With mayAdopt, an update is also due if the journal has more of the run than it had.
func (e *Engine) RefreshMark(ctx context.Context, mark JournalMark, id run.ID, mayAdopt bool) (JournalMark, []Notice) {
	if mark.Topic != e.history.Topic() {
		return mark, nil
	}
	mark.IsDue = false
	topicID, err := e.history.TopicID(ctx)
	if err != nil {
		return mark, nil
	}
	var notices []Notice
	if topicID != mark.TopicID {
		if mark.TopicID != "" {
			notices = []Notice{ReplacedJournal{mark.Topic}}
		}
		mark = JournalMark{Topic: mark.Topic, TopicID: topicID, WasInterrupted: mark.WasInterrupted}
	}

	mayCopy := !mark.HasAll && !mark.GaveUp
	if mayCopy || mayAdopt {
		read, err := e.history.ReadRecent(ctx, id)
		mark.IsDue = err == nil && (mayCopy || read.Records != mark.Records)
	}
	return mark, notices
}
