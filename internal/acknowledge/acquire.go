package acknowledge

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

const (
	// lookLifetime is less than a consumer takes to join, be assigned a partition and give records back.
	lookLifetime = 100 * time.Millisecond

	// A fetch also comes back empty while the leader loads the group's state, reads tiered
	// storage or passes aborted batches. So it takes several, and some time, to give up.
	emptyFetches  = 3
	firstPatience = 10 * time.Second
	laterPatience = 2 * time.Second
)

// acquire fetches until the attempt holds all that it needs, or has an error. It releases
// nothing, as the next fetch would acquire that again.
func (r *runner) acquire(ctx context.Context, session *kafka.ShareSession, a *attempt, fetchBytes int32) {
	held := locks{session: session}
	empty, progressedAt, patience := 0, time.Now(), firstPatience
	for a.err == nil && a.missing() > 0 {
		if a.err = r.mayFetch(ctx, a, &held); a.err != nil {
			return
		}
		sentAt := time.Now()
		fetched := session.Acquire(r.requests, a.partition, int32(min(a.missing(), math.MaxInt32)), fetchBytes)
		a.take(fetched)
		// A fetch that we stopped waiting for can land at any time.
		if fetched.IsUntold && (r.requests.Err() != nil || held.haveExpired()) {
			a.mayBeRefetched = true
		}
		if len(fetched.Ranges) > 0 {
			held.add(sentAt, fetched.LockDuration)
			empty, progressedAt, patience = 0, time.Now(), laterPatience
			continue
		}
		empty++
		if a.err == nil && empty >= emptyFetches && time.Since(progressedAt) > patience {
			a.err = stalled(a.next)
		}
	}
}

func (r *runner) mayFetch(ctx context.Context, a *attempt, held *locks) *status.Error {
	if err := ctx.Err(); err != nil {
		return kafka.SessionCutShort(err)
	}
	if err := r.members.emptySince(ctx, time.Now().Add(-lookLifetime)); err != nil {
		return err
	}
	// Last, as the look may have taken long.
	return held.keep(r.requests, a)
}

func stalled(next int64) *status.Error {
	return &status.Error{Code: status.RequestTimedOut, Message: fmt.Sprintf(
		"Kafka hands out no records from offset %d on. They lie beyond the group's window of record locks (%s) or behind an open transaction, or their storage is slow.",
		next, kafka.GroupRecordLocks)}
}

// acknowledge settles what is held, also after an error: to release it all would only add repeats.
func (r *runner) acknowledge(session *kafka.ShareSession, a *attempt) {
	if len(a.held) == 0 {
		return
	}
	sent := session.Acknowledge(r.requests, a.partition, a.wanted.batchesFor(a.held))
	a.outcome, a.err = sent.Outcome, cmp.Or(a.err, sent.Err)
}
