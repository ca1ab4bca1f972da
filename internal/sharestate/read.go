package sharestate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// Topic holds the state of every share group.
const Topic = "__share_group_state"

// Described is what a describe said of a key, a moment before.
type Described struct {
	Start int64
	// The count of finished offsets above Start lies between these.
	Least, Most int64
}

func (d Described) agreesWith(c change) bool {
	return c.err == nil && c.Start == d.Start && (c.complete == kafka.None || d.Least <= c.complete && c.complete <= d.Most)
}

// Result is a state, or why there is none that can be trusted.
type Result struct {
	State *State
	Err   *kafka.Error
	// aborted counts the offsets that Kafka has as finished, and in no range.
	aborted int64
}

const (
	// firstStretch is how many of a partition's last records are read first.
	firstStretch = 2048
	// recordBytes is about what a record takes, in a batch of its own.
	recordBytes = 256
	// These two bound the memory that a read takes, however long the topic is.
	pageBytes        = 1 << 20
	partitionsAtOnce = 16
)

// Query is one key to read, and then its result.
type Query struct {
	Key
	Described Described
	Result    Result
}

// Expect finds the brokers that a [Read] of a group's partitions will need, and starts to
// connect to them. It leaves any failure for that to report.
func Expect(ctx context.Context, client *kafka.Client, group string, partitions []names.Key) {
	metadata, err := client.RecentMetadata(ctx, append(slices.Clone(partitions), names.Partition(Topic, 0)))
	if err != nil || metadata.Topics[Topic].Partitions == 0 {
		return
	}
	for _, p := range partitions {
		client.OpenPartitionAt(metadata, Key{Group: group, Partition: p}.storedIn(metadata)).ExpectFetch()
	}
}

// Read gives each query its result, as of now. Consumers may have moved on since the
// describe, so it is enough that the state agreed with it at some time. The metadata must
// have [Topic], and the keys' topics. The follower may be nil.
func Read(ctx context.Context, client *kafka.Client, metadata kafka.Metadata, queries []*Query, follower *Follower) error {
	if err := metadata.Topics[Topic].Err; err != nil {
		for _, q := range queries {
			q.Result.Err = err.OnTopic("READ", Topic)
		}
		return nil
	}
	if err := read(ctx, client, metadata, queries, follower); err != nil {
		return err
	}
	// Kafka may have pruned the topic under the read.
	pruned := slices.DeleteFunc(slices.Clone(queries), func(q *Query) bool { return !q.Result.Err.HasCode(kafka.OffsetOutOfRange) })
	if err := read(ctx, client, metadata, pruned, nil); err != nil {
		return err
	}
	return placeAborted(ctx, client, metadata, queries)
}

func read(ctx context.Context, client *kafka.Client, metadata kafka.Metadata, queries []*Query, follower *Follower) error {
	stored := map[names.Key]map[string]*Query{}
	for _, q := range queries {
		p := q.storedIn(metadata)
		if stored[p] == nil {
			stored[p] = map[string]*Query{}
		}
		stored[p][q.encoded(metadata)] = q
	}
	logs, err := client.Logs(ctx, names.SortedKeys(stored))
	if err != nil {
		return err
	}
	reading, ctx := errgroup.WithContext(ctx)
	reading.SetLimit(partitionsAtOnce)
	for p, queries := range stored {
		reading.Go(func() error {
			partition := client.OpenPartitionAt(metadata, p)
			if follower != nil && logs[p].Err == nil {
				follower.answer(ctx, partition, p, logs[p], queries)
			}
			return readPartition(ctx, partition, logs[p], queries)
		})
	}
	return reading.Wait()
}

// readPartition takes its queries by their encoding.
func readPartition(ctx context.Context, partition fetcher, log kafka.Log, queries map[string]*Query) error {
	all := make(search, len(queries))
	for encoded, q := range queries {
		all[encoded] = &wanted{described: q.Described}
	}
	failure := log.Err
	if failure == nil {
		err := maps.Clone(all).readBack(ctx, partition, log)
		if failure, _ = errors.AsType[*kafka.Error](err); failure == nil && err != nil {
			return err
		}
	}
	for encoded, q := range queries {
		q.Result = all[encoded].result(failure)
	}
	return nil
}

// search is the keys that are still wanted from one partition, by their encoding.
type search map[string]*wanted

type wanted struct {
	described Described
	// known is what the records from the last stretch on add up to, and stretch what
	// those of the current one do. Each is nil without a record.
	known, stretch *change
	agreed         bool
}

func (w *wanted) isSettled() bool {
	return w.known != nil && w.known.replaces && (w.agreed || w.known.err != nil)
}

type fetcher interface {
	Fetch(ctx context.Context, offset int64, pageBytes int32) (kafka.Page, error)
}

// readBack reads ever longer stretches, back from the end, until each key's snapshot is found.
func (s search) readBack(ctx context.Context, partition fetcher, log kafka.Log) error {
	for end, length := log.End, int64(firstStretch); end > log.Start && len(s) > 0; length *= 4 {
		start := max(log.Start, end-length)
		for next := start; next < end; {
			page, err := partition.Fetch(ctx, next, int32(min(pageBytes, (end-next)*recordBytes)))
			if err != nil {
				return err
			}
			if page.Next <= next {
				return &kafka.Error{Code: kafka.OffsetOutOfRange, Message: "The log of " + Topic + " has been truncated."}
			}
			s.take(page.Records, end)
			next = page.Next
		}
		s.endStretch()
		end = start
	}
	return nil
}

func (s search) take(records []kafka.Record, end int64) {
	hasUnknown := false
	for _, record := range records {
		if record.Offset >= end {
			break
		}
		kind, key, isKnown := splitKey(record.Key)
		if w := s[string(key)]; isKnown && w != nil {
			w.add(decode(kind, record.Value))
		}
		hasUnknown = hasUnknown || !isKnown
	}
	// Whose state such a record changes cannot be told.
	if hasUnknown {
		for _, w := range s {
			w.add(unreadable(errors.New("its partition has a type of record that this release of the provider does not know")))
		}
	}
}

func (w *wanted) add(c change) {
	if w.agreed = w.agreed || w.described.agreesWith(c); w.stretch != nil {
		c = w.stretch.then(c)
	}
	w.stretch = &c
}

func (s search) endStretch() {
	for encoded, w := range s {
		if w.stretch != nil && w.known != nil {
			*w.stretch = w.stretch.then(*w.known)
		}
		if w.known, w.stretch = cmp.Or(w.stretch, w.known), nil; w.known != nil {
			w.agreed = w.agreed || w.described.agreesWith(*w.known)
		}
		if w.isSettled() {
			delete(s, encoded)
		}
	}
}

func (w *wanted) result(failure *kafka.Error) Result {
	var why string
	switch c := w.known; {
	case failure != nil && !w.isSettled():
		return Result{Err: failure}
	case c == nil || !c.replaces:
		why = "it has no snapshot"
	case c.err != nil:
		why = c.err.Error()
	case !w.agreed || c.Start == kafka.None:
		why = fmt.Sprintf("it does not agree with the describe, which has start offset %d", w.described.Start)
	case c.complete > c.Progress()-c.Start:
		return Result{State: new(c.State), aborted: c.complete - (c.Progress() - c.Start)}
	case c.complete != kafka.None && c.complete != c.Progress()-c.Start:
		why = fmt.Sprintf("its ranges have %d finished offsets, and Kafka counts %d", c.Progress()-c.Start, c.complete)
	default:
		return Result{State: new(c.State)}
	}
	return unusable(why)
}

func unusable(why string) Result {
	return Result{Err: &kafka.Error{Code: kafka.UnknownServerError, Message: "The group's state in " + Topic + " cannot be used: " + why + "."}}
}
