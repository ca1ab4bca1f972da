package journal

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// ErrVoid says that another runner came first. Nothing may be written for the intent.
var ErrVoid = errors.New("the intent is void")

// Begin stores an intent to make the attempts that next has beyond the read, in the time
// that ctx has left. They may be made only if there is no error.
func (j *Journal) Begin(ctx context.Context, read Snapshot, id string, next run.State) error {
	intent := j.newRecord(intentRecord, read.ID)
	intent.ID, intent.After = id, read.lastID
	intent.BudgetMS = kafka.Remaining(ctx).Milliseconds() + 1
	intent.setRun(next.Run.Beyond(read.Run), next.Request)
	if err := j.append(ctx, intent); err != nil {
		return err
	}
	now, err := j.ReadRecent(ctx, read.ID)
	switch {
	case err != nil:
		return err
	case read.TopicID != "" && read.TopicID != now.TopicID:
		return errors.New("the topic was deleted during the apply")
	case !now.IsOpen(id):
		return ErrVoid
	}
	return nil
}

// IsOpen is false once another runner may have closed an intent, and taken over.
func (j *Journal) IsOpen(ctx context.Context, id run.ID, intent string) bool {
	read, err := j.ReadToEnd(ctx, id)
	return err == nil && read.IsOpen(intent)
}

// Preconnect starts to connect for a record that is likely to follow.
func (j *Journal) Preconnect(ctx context.Context) {
	if j.acquire(ctx) != nil {
		return
	}
	defer j.release()
	if j.topic.ID != "" && j.producer == nil {
		_, _ = j.connect(ctx) // The record will meet any failure.
	}
}

// Close stores the outcomes of an intent's attempts.
func (j *Journal) Close(ctx context.Context, id run.ID, intent string, attempts run.Attempts) error {
	return j.append(ctx, j.newOutcome(id, intent, attempts))
}

// Expire is [Journal.Close] for a finder who has not settled every attempt. It has no
// effect until the intent's budget has passed on the broker's clock.
func (j *Journal) Expire(ctx context.Context, intent Intent, attempts run.Attempts) error {
	expiry := j.newOutcome(intent.Run, intent.ID, attempts)
	expiry.Expired = true
	return j.append(ctx, expiry)
}

// Copy stores what a state's copy of a run has beyond the read, if anything, and closes
// the intents whose outcomes that gives. The request may be nil.
func (j *Journal) Copy(ctx context.Context, read Snapshot, own run.Run, asked run.Request) error {
	missing := own.Beyond(read.Run)
	if missing.IsEmpty() {
		return nil
	}
	copied := j.newRecord(historyRecord, read.ID)
	copied.setRun(missing, asked)
	for _, open := range read.Open {
		hasEnded := func(attempt run.Attempt) bool { return attempt.ID == open.ID && attempt.Outcome != run.Intended }
		if slices.ContainsFunc(missing.Attempts, hasEnded) {
			copied.Closes = append(copied.Closes, open.ID)
		}
	}
	return j.append(ctx, copied)
}

// MarkUndone makes each later intent of a run void.
func (j *Journal) MarkUndone(ctx context.Context, id run.ID) error {
	return j.append(ctx, j.newRecord(undoneRecord, id))
}

func (j *Journal) newRecord(kind recordType, id run.ID) record {
	return record{header: header{Type: kind, ID: rand.Text(), Group: id.Group, Trigger: id.TriggerOrNil(), Invocation: id.Invocation, Actor: j.actor}}
}

func (j *Journal) newOutcome(id run.ID, intent string, attempts run.Attempts) record {
	r := j.newRecord(outcomeRecord, id)
	r.Closes, r.Outcomes = []string{intent}, outcomesOf(attempts)
	return r
}

// append stores a record, and reads back up to it.
func (j *Journal) append(ctx context.Context, r record) error {
	offset, err := j.produce(ctx, r)
	if err != nil {
		return err
	}

	if err := j.acquire(ctx); err != nil {
		return err
	}
	defer j.release()
	if j.next > offset {
		return nil
	}
	if _, err := j.ledgerOf(ctx, r.runID()); err != nil {
		return err
	}
	began := time.Now()
	if err := j.streamUpTo(ctx, &j.next, offset+1, ofResets(j.take)); err != nil {
		return err
	}
	if j.readAt.IsZero() {
		j.readAt = began // The topic is new.
	}
	return nil
}

// produce returns the offset of a record's last part.
func (j *Journal) produce(ctx context.Context, r record) (offset int64, err error) {
	producer, maxBytes, err := j.open(ctx)
	if err != nil {
		return 0, err
	}
	values, err := r.encode(maxBytes)
	if err != nil {
		return 0, err
	}
	for _, value := range values {
		if offset, err = producer.Append(ctx, []byte(r.Group), value); err != nil {
			return 0, err
		}
	}
	return offset, nil
}
