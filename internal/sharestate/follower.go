package sharestate

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kbin"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// Follower is for reading many groups one by one. Each read would search most of the
// topic. A follower reads it once, and then only what is new. It is safe for concurrent use.
type Follower struct {
	groups map[string]bool

	mu         sync.Mutex
	partitions map[names.Key]*followed
}

// followed is what one partition of the topic has said of those groups, up to next.
type followed struct {
	// lock guards the rest. It is a channel, so that waiting for another group's fetch can be given up.
	lock   chan struct{}
	next   int64
	states map[string]change
	// hasFailed is final. The ordinary read then finds out what is wrong.
	hasFailed bool
}

// NewFollower keeps the states of these groups only.
func NewFollower(groups []string) *Follower {
	f := &Follower{groups: make(map[string]bool, len(groups)), partitions: map[names.Key]*followed{}}
	for _, group := range groups {
		f.groups[group] = true
	}
	return f
}

// answer gives their results to the queries that agree with the latest state. It returns the
// others, whose consumers have moved on since the describe.
func (f *Follower) answer(ctx context.Context, client *kafka.Client, metadata kafka.Metadata, queries []*Query) (rest []*Query, err error) {
	stored := byPartition(queries, metadata)
	logs, err := client.Logs(ctx, names.SortedKeys(stored))
	var following sync.WaitGroup
	for p, log := range logs {
		if log.Err == nil {
			following.Go(func() { f.follow(ctx, client.OpenPartitionAt(metadata, p), p, log, stored[p]) })
		}
	}
	following.Wait()
	for _, unanswered := range stored {
		rest = slices.AppendSeq(rest, maps.Values(unanswered))
	}
	return rest, err
}

// follow reads up to a log's end, and takes out the queries that it answers.
func (f *Follower) follow(ctx context.Context, partition kafka.Fetcher, p names.Key, log kafka.Log, queries map[string]*Query) {
	described := make(map[string]Described, len(queries))
	for encoded, q := range queries {
		described[encoded] = q.Described()
	}
	f.mu.Lock()
	if f.partitions[p] == nil {
		f.partitions[p] = &followed{lock: make(chan struct{}, 1), next: log.Start, states: map[string]change{}}
	}
	own := f.partitions[p]
	f.mu.Unlock()

	select {
	case own.lock <- struct{}{}:
		defer func() { <-own.lock }()
	case <-ctx.Done():
		return
	}

	own.hasFailed = own.hasFailed || !f.catchUp(ctx, own, partition, log.End)
	for encoded, q := range queries {
		if state := own.states[encoded]; !own.hasFailed && state.replaces && described[encoded].agreesWith(state) {
			state.Ranges = slices.Clone(state.Ranges)
			q.Result = (&wanted{known: &state, agreed: true}).result(nil)
			delete(queries, encoded)
		}
	}
}

// catchUp reports whether it got to an offset.
func (f *Follower) catchUp(ctx context.Context, own *followed, partition kafka.Fetcher, end int64) bool {
	pager := kafka.Pager{Log: partition, PageBytes: pageBytes}
	for page, err := range pager.Pages(ctx, own.next, end) {
		if err != nil || !f.take(own, page.Records) {
			return false
		}
		own.next = page.Next
	}
	return true
}

// take reports false for a record whose type it does not know.
func (f *Follower) take(own *followed, records []kafka.Record) bool {
	for _, record := range records {
		kind, key, isKnown := splitKey(record.Key)
		if !isKnown {
			return false
		}
		if group := (&kbin.Reader{Src: key}).UnsafeString(); f.groups[group] {
			own.states[string(key)] = own.states[string(key)].then(decode(kind, record.Value))
		}
	}
	return true
}
