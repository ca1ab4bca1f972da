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

// Follower is for reading many groups, wave after wave. Each read would search most of the
// topic. A follower reads it once, and then only what is new. It is safe for concurrent use.
type Follower struct {
	groups map[string]bool

	// lock guards partitions. It is a channel, so that waiting for another wave's fetch can be given up.
	lock       chan struct{}
	partitions map[names.Key]*followed
}

// followed is what one partition of the topic has said of those groups, up to next.
type followed struct {
	next   int64
	states map[string]change
	// hasFailed is final. The ordinary read then finds out what is wrong.
	hasFailed bool
}

// NewFollower keeps the states of these groups only.
func NewFollower(groups []string) *Follower {
	f := &Follower{groups: make(map[string]bool, len(groups)), lock: make(chan struct{}, 1), partitions: map[names.Key]*followed{}}
	for _, group := range groups {
		f.groups[group] = true
	}
	return f
}

// answer gives their results to the queries that agree with the latest state. It returns the
// others, whose consumers have moved on since the describe.
func (f *Follower) answer(ctx context.Context, client *kafka.Client, metadata kafka.Metadata, queries []*Query) (rest []*Query, err error) {
	stored := byPartition(queries, metadata)
	readLogs := kafka.Async(func() (map[names.Key]kafka.Log, error) { return client.Logs(ctx, names.SortedKeys(stored)) })
	select {
	case f.lock <- struct{}{}:
		defer func() { <-f.lock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	pages := client.FetchOnce(ctx, metadata, f.nextIn(names.SortedKeys(stored)), pageBytes/2)
	logs, err := readLogs()
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(logs, func(_ names.Key, log kafka.Log) bool { return log.Err != nil })
	f.follow(ctx, client, metadata, logs, pages)

	for p, asked := range stored {
		_, isRead := logs[p]
		for encoded, q := range asked {
			if !isRead || !f.partitions[p].answer(q, encoded) {
				rest = append(rest, q)
			}
		}
	}
	return rest, nil
}

// answer reports whether it has given the query its result.
func (own *followed) answer(q *Query, encoded string) bool {
	state := own.states[encoded]
	if own.hasFailed || !state.replaces || !q.Described().agreesWith(state) {
		return false
	}
	state.Ranges = slices.Clone(state.Ranges)
	q.Result = (&wanted{known: &state, agreed: true}).result(nil)
	return true
}

// nextIn has where to go on in those of some partitions that are being followed.
func (f *Follower) nextIn(partitions []names.Key) map[names.Key]int64 {
	next := map[names.Key]int64{}
	for _, p := range partitions {
		if own := f.partitions[p]; own != nil && !own.hasFailed {
			next[p] = own.next
		}
	}
	return next
}

// follow reads up to the ends of some logs. pages has the next page of those that are being followed.
func (f *Follower) follow(ctx context.Context, client *kafka.Client, metadata kafka.Metadata, logs map[names.Key]kafka.Log, pages map[names.Key]kafka.Page) {
	starts := map[names.Key]int64{}
	for p, log := range logs {
		if f.partitions[p] == nil {
			f.partitions[p] = &followed{next: log.Start, states: map[string]change{}}
			starts[p] = log.Start
		}
	}
	maps.Copy(pages, client.FetchOnce(ctx, metadata, starts, pageBytes/2))

	var following sync.WaitGroup
	for p, start := range f.nextIn(names.SortedKeys(logs)) {
		own := f.partitions[p]
		partition := tail{Fetcher: client.OpenPartitionAt(metadata, p), start: start, page: pages[p]}
		following.Go(func() { own.hasFailed = !f.catchUp(ctx, own, partition, logs[p].End) })
	}
	following.Wait()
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
