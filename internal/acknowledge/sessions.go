package acknowledge

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

const (
	// A session takes one partition at a time, so a leader gets several.
	sessionsPerLeader = 16
	sessionsAtOnce    = 32
	// bytesAtOnce is shared among the sessions' fetches, and bounds the memory that they take.
	// Kafka exceeds a fetch's share only to return a whole batch.
	bytesAtOnce   = 16 << 20
	bytesPerFetch = 4 << 20
	// failoverWindow outlasts the election of a leader or a share coordinator.
	failoverWindow = 45 * time.Second
)

// runSessions makes the attempts, and again those that a failover kept from acquiring anything.
func (r *runner) runSessions(ctx context.Context, pending []*attempt) {
	for try := range kafka.Backoff(failoverWindow).Tries(ctx) {
		if len(pending) == 0 {
			return
		}
		if try.IsRetry {
			r.cluster.Progress(ctx, "Opening share sessions for %d partitions of group %q again after %v", len(pending), r.group, pending[0].err)
		}
		metadata, err := r.cluster.Metadata(ctx, names.TopicsOf(partitionsOf(pending)))
		if err != nil {
			for _, a := range pending {
				a.err = kafka.SessionCutShort(err)
			}
			return
		}
		r.atLeaders(ctx, metadata, pending)
		if pending = slices.DeleteFunc(pending, func(a *attempt) bool { return !a.mayRetry }); len(pending) == 0 {
			return
		}
	}
}

func (r *runner) atLeaders(ctx context.Context, metadata kafka.Metadata, attempts []*attempt) {
	led := map[int32][]*attempt{}
	for _, a := range attempts {
		leader, err := metadata.LeaderID(a.partition)
		a.err, a.mayRetry = err, err.HasCode(status.LeaderNotAvailable)
		if err == nil {
			led[leader] = append(led[leader], a)
		}
	}
	if len(led) == 0 {
		return
	}

	perLeader := min(sessionsPerLeader, max(1, sessionsAtOnce/len(led)))
	fetchBytes := min(bytesPerFetch, bytesAtOnce/min(sessionsAtOnce, len(attempts), perLeader*len(led)))
	var sessions errgroup.Group
	sessions.SetLimit(sessionsAtOnce)
	for leader, attempts := range led {
		queue := make(chan *attempt, len(attempts))
		for _, a := range attempts {
			queue <- a
		}
		close(queue)
		for range min(perLeader, len(attempts)) {
			sessions.Go(func() error {
				r.inTurn(ctx, metadata, leader, queue, int32(fetchBytes))
				return nil
			})
		}
	}
	_ = sessions.Wait() // Each attempt has its own error.
}

// inTurn makes attempts in one session. After a failure it takes a new one, as only the end
// of the old one is sure to release its locks.
func (r *runner) inTurn(ctx context.Context, metadata kafka.Metadata, leader int32, queue <-chan *attempt, fetchBytes int32) {
	var session *kafka.ShareSession
	for a := range queue {
		if session == nil {
			session, a.err = r.cluster.NewShareSession(metadata, leader, r.group)
		}
		if session == nil {
			continue
		}
		r.acquire(ctx, session, a, fetchBytes)
		r.acknowledge(session, a)
		if a.err != nil {
			session.Close(r.requests)
			session = nil
		}
	}
	if session != nil {
		session.Close(r.requests)
	}
}
