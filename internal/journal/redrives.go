package journal

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// Redrives' records have a marker of their own, so that releases which know only resets pass over them.
// Their format changes whenever an event's meaning does.
const (
	redriveMarker            = marker + "/redrive"
	redriveFormat            = 1
	redriveRecord recordType = "redrive"
)

var redrivePrefix = fmt.Appendf(nil, `{"journal":%q,`, redriveMarker)

func isOfRedrive(r kafka.Record) bool { return bytes.HasPrefix(r.Value, redrivePrefix) }

// RedriveRecord is one event of a redrive. Package redrive knows what it means.
type RedriveRecord struct {
	ID, Group, Trigger, Actor string
	// At is the broker's time.
	At    time.Time
	Event json.RawMessage
	// MayLackEarlier is true if the records before it may have expired.
	MayLackEarlier bool
}

// Feed gives a reader each redrive's record once, in the journal's order. It is safe for concurrent use.
type Feed struct {
	journal  *Journal
	isWanted func(group string) bool
	give     func(RedriveRecord) error

	// The journal's lock guards the rest.
	topicID string
	next    int64
	parts   decoder
	isGiven map[string]bool
	// resets is nil unless they are read too.
	resets *ledger
}

// Feed has the records of some groups. It reads nothing yet.
func (j *Journal) Feed(isWanted func(group string) bool, give func(RedriveRecord) error) *Feed {
	return &Feed{journal: j, isWanted: isWanted, give: give, parts: decoder{}, isGiven: map[string]bool{}}
}

// Read reads to the end, and returns the topic's ID. That is empty if it does not exist. Its error can be a [Flaw].
func (f *Feed) Read(ctx context.Context) (topicID string, err error) {
	j := f.journal
	if err := j.acquire(ctx); err != nil {
		return "", err
	}
	defer j.release()
	if err := j.describe(ctx); err != nil {
		return "", err
	}
	if err := f.holdToTopic(); err != nil {
		return "", err
	}
	if err := j.stream(ctx, &f.next, f.take); err != nil {
		return "", err
	}
	if j.lost != nil {
		return f.topicID, *j.lost
	}
	return f.topicID, nil
}

// ReadWithResets is the first [Feed.Read] of one group's feed. It also returns the attempts of the group's resets.
func (f *Feed) ReadWithResets(ctx context.Context) (attempts run.Attempts, err error) {
	resets := f.journal.newLedger(func(run.ID) bool { return true })
	f.resets = resets
	_, err = f.Read(ctx)
	f.resets = nil
	for _, records := range resets.records {
		attempts = append(attempts, runOf(records).Attempts...)
	}
	return attempts, cmp.Or(err, resets.damage)
}

// Append stores an event, and reads up to it.
func (f *Feed) Append(ctx context.Context, id, group, trigger string, event json.RawMessage) error {
	j := f.journal
	r := record{header: header{Journal: redriveMarker, Format: redriveFormat, Type: redriveRecord, ID: id, Group: group, Trigger: &trigger, Actor: j.Actor(), Event: event}}
	stored, err := j.produce(ctx, r)
	if err != nil {
		return err
	}

	if err := j.acquire(ctx); err != nil {
		return err
	}
	defer j.release()
	if err := f.holdToTopic(); err != nil {
		return err
	}
	if f.next < endOf(stored) {
		if err := j.streamUpTo(ctx, &f.next, endOf(stored), f.take); err != nil {
			return err
		}
	}
	if !f.isGiven[id] {
		return errTopicDeleted
	}
	return nil
}

var errTopicDeleted = errors.New("the topic was deleted during the apply")

func (f *Feed) holdToTopic() error {
	if f.topicID != "" && f.topicID != f.journal.topic.ID {
		return errTopicDeleted
	}
	f.topicID = f.journal.topic.ID
	return nil
}

func (f *Feed) take(next kafka.Record) error {
	if !isOfRedrive(next) {
		return f.takeReset(next)
	}
	if !f.isWanted(string(next.Key)) {
		return nil
	}
	var head struct{ Format int }
	r, err := f.parts.decode(next)
	if err != nil && json.Unmarshal(next.Value, &head) == nil && head.Format > redriveFormat {
		return NewerFormat{next.Offset, head.Format}
	}
	switch {
	case r == nil:
		return err
	case r.Format > redriveFormat:
		return NewerFormat{next.Offset, r.Format}
	case r.Trigger == nil:
		return DamagedRecord{next.Offset, errors.New("it has no trigger")}
	case f.isGiven[r.ID]:
		return nil
	}
	if err := f.give(RedriveRecord{r.ID, r.Group, *r.Trigger, r.Actor, r.at, r.Event, f.journal.HasExpired()}); err != nil {
		return DamagedRecord{next.Offset, err}
	}
	f.isGiven[r.ID] = true
	return nil
}

func (f *Feed) takeReset(next kafka.Record) error {
	if f.resets == nil {
		return nil
	}
	return ofResets(func(group string, r kafka.Record) {
		if f.isWanted(group) {
			f.resets.take(r)
		}
	})(next)
}
