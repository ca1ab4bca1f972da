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
	intent.ID, intent.After, intent.BeganMS = id, read.lastID, j.beganMS(read)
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
func (j *Journal) Preconnect() { j.log.ExpectAppend() }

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
	copied.BeganMS = j.beganMS(read)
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

// append stores a record, and reads up to it.
func (j *Journal) append(ctx context.Context, r record) error { return j.appends.Do(ctx, r) }

func (j *Journal) appendAll(ctx context.Context, records []record) error {
	stored, err := j.produce(ctx, records...)
	if err != nil {
		return err
	}

	if err := j.acquire(ctx); err != nil {
		return err
	}
	defer j.release()
	if j.next >= endOf(stored) {
		return nil
	}
	ids := make([]run.ID, len(records))
	for i, r := range records {
		ids[i] = r.runID()
	}
	if err := j.openLedgers(ctx, ids); err != nil {
		return err
	}
	if j.isFollowedBy(stored) {
		return j.takePage(kafka.Page{Records: stored}, &j.next, ofResets(j.take))
	}
	began := time.Now()
	if err := j.streamUpTo(ctx, &j.next, endOf(stored), ofResets(j.take)); err != nil {
		return err
	}
	if j.readAt.IsZero() {
		j.readAt = began // The topic is new.
	}
	return nil
}

// isFollowedBy reports whether some records of our own are all that a fetch up to their end would return: nobody else
// has appended since the last read.
func (j *Journal) isFollowedBy(stored []kafka.Record) bool {
	hasNoGap := stored[0].Offset == j.next && endOf(stored) == j.next+int64(len(stored))
	return !j.readAt.IsZero() && hasNoGap && stored[0].IsRestamped
}

func endOf(stored []kafka.Record) int64 { return stored[len(stored)-1].Offset + 1 }

// produce returns what the topic now has of some records: one for each, or for each of its parts.
func (j *Journal) produce(ctx context.Context, records ...record) (stored []kafka.Record, err error) {
	maxBytes, err := j.open(ctx)
	if err != nil {
		return nil, err
	}
	var encoded []kafka.Record
	for _, r := range records {
		values, err := r.encode(maxBytes)
		if err != nil {
			return nil, err
		}
		for _, value := range values {
			encoded = append(encoded, kafka.Record{Key: []byte(r.Group), Value: value})
		}
	}
	return j.log.Append(ctx, encoded, maxBytes)
}
