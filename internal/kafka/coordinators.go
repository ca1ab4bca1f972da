package kafka

import (
	"context"
	"maps"
	"net"
	"slices"
	"strconv"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// node is a broker as the cluster advertises it.
type node struct {
	id      int32
	address string
}

func hostPort(host string, port int32) string {
	return net.JoinHostPort(host, strconv.Itoa(int(port)))
}

// Failures holds the errors of groups, by group ID.
type Failures map[string]*status.Error

func failAll(groups []string, err *status.Error) Failures {
	failed := make(Failures, len(groups))
	for _, group := range groups {
		failed[group] = err
	}
	return failed
}

// coordinatorsOf goes by what is remembered, unless that has just failed or lacks a group.
func (c *Client) coordinatorsOf(ctx context.Context, groups []string, isRetry bool) (map[node][]string, Failures, error) {
	found := map[node][]string{}
	for _, group := range groups {
		at, known := c.coordinators.get(group)
		if isRetry || !known {
			return c.findCoordinators(ctx, groups)
		}
		found[at] = append(found[at], group)
	}
	return found, nil, nil
}

// findCoordinators asks afresh, in one request. Each group ends up either under
// its coordinator or among the failures.
func (c *Client) findCoordinators(ctx context.Context, groups []string) (map[node][]string, Failures, error) {
	response, err := askAny(ctx, c, func(ctx context.Context, b *broker) (*kmsg.FindCoordinatorResponse, error) {
		request := kmsg.NewPtrFindCoordinatorRequest()
		request.CoordinatorKeys = groups
		request.CoordinatorKey = groups[0] // Read only by brokers that cannot batch.
		return request.RequestWith(ctx, b)
	})
	if err != nil {
		return nil, nil, err
	}
	if response.Version < 4 {
		return nil, failAll(groups, &status.Error{Code: status.UnsupportedVersion, Message: "The cluster is older than Kafka 3.0. " + versionsNeeded}), nil
	}

	found, failed := map[node][]string{}, Failures{}
	answers := IndexAnswers(response.Coordinators, func(a *kmsg.FindCoordinatorResponseCoordinator) string { return a.Key })
	for _, group := range groups {
		answer, err := answers.Lookup(group)
		if err == nil {
			err = status.BrokerError(answer.ErrorCode, answer.ErrorMessage).OnGroup("DESCRIBE", group)
		}
		if err != nil {
			failed[group] = err
			c.coordinators.forget(group)
			continue
		}
		coordinator := node{answer.NodeID, hostPort(answer.Host, answer.Port)}
		found[coordinator] = append(found[coordinator], group)
		c.coordinators.put(group, coordinator)
	}
	return found, failed, nil
}

// Coordinator is a reachable broker that coordinates some groups.
type Coordinator struct {
	*broker
	ID   int32
	apis apiVersions

	owner *Client
}

// ReportsLag is true from Kafka 4.2.
func (to Coordinator) ReportsLag() bool { return to.apis.reportsLag() }

// TransportError words a failure to talk to the coordinator.
func (to Coordinator) TransportError(err error) *status.Error {
	return to.owner.transportError(to.address, err)
}

// GroupRead asks a coordinator about its groups. It keeps the answers itself and
// returns the failures. It is called concurrently for different coordinators.
type GroupRead func(ctx context.Context, to Coordinator, groups []string) Failures

// ByCoordinator runs read until each group has an answer, a final error, or no
// retries left. Coordinators proceed independently, and a group that is settled
// is never asked about again.
func (c *Client) ByCoordinator(ctx context.Context, api kmsg.Key, groups []string, read GroupRead) (Failures, error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	r := &routing{client: c, api: api, read: read, abort: abort, failed: Failures{}}
	r.route(ctx, groups, Backoff(failoverWindow), false)
	r.running.Wait()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return r.failed, nil
}

type routing struct {
	client  *Client
	api     kmsg.Key
	read    GroupRead
	abort   context.CancelCauseFunc
	running sync.WaitGroup

	mu     sync.Mutex
	failed Failures
}

func (r *routing) route(ctx context.Context, groups []string, retry Retry, isRetry bool) {
	found, failed, err := r.client.coordinatorsOf(ctx, groups, isRetry)
	if err != nil {
		r.abort(err)
		return
	}
	for at, groups := range found {
		r.running.Go(func() { r.settle(ctx, r.ask(ctx, at, groups), retry) })
	}
	r.running.Go(func() { r.settle(ctx, failed, retry) })
}

func (r *routing) ask(ctx context.Context, at node, groups []string) Failures {
	to, err := r.client.reach(ctx, at, r.api)
	if err != nil {
		return failAll(groups, err)
	}
	return r.read(ctx, to, groups)
}

// settle keeps final errors, and routes the other failures again.
func (r *routing) settle(ctx context.Context, failed Failures, retry Retry) {
	var again []string
	for group, err := range failed {
		if err.Code.IsRetriable() {
			again = append(again, group)
		}
	}
	retrying := len(again) > 0 && retry.wait(ctx)
	if retrying {
		r.client.Progress(ctx, "Asking again about %d groups after %v", len(again), failed[again[0]])
		maps.DeleteFunc(failed, func(_ string, err *status.Error) bool { return err.Code.IsRetriable() })
	}
	r.mu.Lock()
	maps.Copy(r.failed, failed)
	r.mu.Unlock()
	if retrying {
		slices.Sort(again)
		r.client.askAnother()
		r.route(ctx, again, retry, true)
	}
}

// reach returns the shared connections to a node that has api.
func (c *Client) reach(ctx context.Context, at node, api kmsg.Key) (Coordinator, *status.Error) {
	b, err := c.broker(at.address)
	if err != nil {
		return Coordinator{}, c.transportError(at.address, err)
	}
	b.connectFor(untimed{kmsg.NewPtrApiVersionsRequest()}) // Offsets are asked for next, or soon.
	apis, err := b.apiVersions(ctx)
	if err != nil {
		return Coordinator{}, c.transportError(at.address, err)
	}
	if !apis.has(api) {
		return Coordinator{}, b.lacks(api)
	}
	return Coordinator{broker: b, ID: at.id, apis: apis, owner: c}, nil
}
