package journal

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
)

// ErrVoid says that another runner came first. Nothing may be written for the intent.
var ErrVoid = errors.New("the intent is void")

// Begin stores an intent to make the attempts among facts, in the time that ctx has
// left. They may be made only if there is no error.
func (j *Journal) Begin(ctx context.Context, read Snapshot, id string, facts history.Facts) error {
	intent := j.newRecord(intentRecord, read.Run)
	intent.ID, intent.ReadTo, intent.BudgetMS = id, read.readTo, kafka.Remaining(ctx).Milliseconds()+1
	if err := intent.setFacts(facts); err != nil {
		return err
	}
	if err := j.append(ctx, intent); err != nil {
		return err
	}
	return j.locked(ctx, func() error {
		l, err := j.ledger(read.Run)
		switch {
		case err != nil:
			return err
		case read.TopicID != "" && read.TopicID != j.topic.ID:
			return errors.New("the topic was deleted during the apply")
		case !isOpen(l.open, id):
			return ErrVoid
		}
		return nil
	})
}

// ExpectAppend starts to connect for a record that is likely to follow.
func (j *Journal) ExpectAppend() { j.log.ExpectAppend() }

// IsOpen reports whether an intent's owner may still send. It is false if that cannot be told.
func (j *Journal) IsOpen(ctx context.Context, run history.Run, id string) bool {
	read, err := j.Read(ctx, run)
	return err == nil && read.IsOpen(id)
}

// Close stores the outcomes of an intent's attempts.
func (j *Journal) Close(ctx context.Context, run history.Run, id string, attempts []history.Attempt) error {
	return j.append(ctx, j.newOutcome(run, id, attempts))
}

// Expire is [Journal.Close] for a finder who has not settled every attempt. It has no
// effect until the intent's budget has passed on the broker's clock.
func (j *Journal) Expire(ctx context.Context, intent Intent, attempts []history.Attempt) error {
	expiry := j.newOutcome(intent.Run, intent.ID, attempts)
	expiry.Expired = true
	return j.append(ctx, expiry)
}

// Copy stores facts from state, and closes the intents whose outcomes they have.
func (j *Journal) Copy(ctx context.Context, read Snapshot, facts history.Facts) error {
	copied := j.newRecord(historyRecord, read.Run)
	for _, open := range read.Open {
		if slices.ContainsFunc(facts, func(fact history.Fact) bool {
			attempt, ok := fact.(history.Attempt)
			return ok && attempt.ID == open.ID
		}) {
			copied.Closes = append(copied.Closes, open.ID)
		}
	}
	if err := copied.setFacts(facts); err != nil {
		return err
	}
	return j.append(ctx, copied)
}

func (j *Journal) newRecord(kind recordType, run history.Run) record {
	return record{Type: kind, ID: rand.Text(), Group: run.Group, Trigger: run.TriggerOrNil(), Actor: j.Actor}
}

func (j *Journal) newOutcome(run history.Run, intent string, attempts []history.Attempt) record {
	r := j.newRecord(outcomeRecord, run)
	r.Closes, r.Outcomes = []string{intent}, outcomesOf(attempts)
	return r
}

// append stores a record, and reads back up to it.
func (j *Journal) append(ctx context.Context, r record) error {
	var maxBytes int
	if err := j.locked(ctx, func() (err error) {
		maxBytes, err = j.ensureTopic(ctx)
		return err
	}); err != nil {
		return err
	}
	values, err := r.encode(maxBytes)
	var offset int64
	for i := 0; i < len(values) && err == nil; i++ {
		offset, err = j.log.Append(ctx, []byte(r.Group), values[i])
	}
	if err != nil {
		return err
	}
	return j.locked(ctx, func() error {
		if j.next > offset {
			return nil
		}
		return j.fetch(ctx, offset+1)
	})
}

// largestValue keeps a record within what a console consumer fetches by default.
const largestValue = 1 << 20

// ensureTopic creates a missing topic, and returns how large a record it takes.
func (j *Journal) ensureTopic(ctx context.Context) (maxBytes int, err error) {
	if j.topic.ID == "" {
		if err := j.create(ctx); err != nil {
			return 0, err
		}
	}
	err = j.check(ctx)
	maxBytes, _ = strconv.Atoi(j.settings["max.message.bytes"])
	return min(cmp.Or(maxBytes, largestValue), largestValue), err
}

func (j *Journal) create(ctx context.Context) error {
	replicas, settings := min(j.brokers, 3), maps.Clone(requiredSettings)
	settings["min.insync.replicas"] = strconv.Itoa(max(replicas-1, 1))
	if err := j.cluster.EnsureTopic(ctx, j.Topic, int16(replicas), settings); err != nil {
		return err
	}
	// The next broker to be asked may not have heard of it yet.
	for range kafka.Poll(50 * time.Millisecond).Tries(ctx) {
		if err := j.refresh(ctx); err != nil || j.topic.ID != "" {
			return err
		}
	}
	return ctx.Err()
}
