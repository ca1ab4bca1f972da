package sharestate

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Topic holds the state of every share group.
const Topic = "__share_group_state"

// Described is what a describe said of a key, a moment before. With a Start of -1 it says nothing.
type Described struct {
	Start int64
	// The count of finished offsets above Start lies between these.
	Least, Most int64
}

func (d Described) agreesWith(c change) bool {
	hasItsCount := c.complete == place.None || d.Least <= c.complete && c.complete <= d.Most
	return c.err == nil && (d.Start == place.None || c.Start == d.Start && hasItsCount)
}

// Result is a state, or why there is none that can be trusted.
type Result struct {
	State *State
	Err   *status.Error
	// HasNoOffset is true, beside an error, if the topic was read and shows that the key has no start offset.
	HasNoOffset bool
	// aborted counts the offsets that Kafka has as finished, and in no range.
	aborted int64
}

const (
	// firstStretch is how many of a partition's last records are read first.
	firstStretch = 2048
	// othersWrites is how many records of other keys are expected to follow those that have just been written.
	othersWrites = 64
	// recordBytes is about what a record takes, in a batch of its own.
	recordBytes = 256
	// These two bound the memory that a read takes, however long the topic is.
	pageBytes        = 1 << 20
	partitionsAtOnce = 16
)

// Query is one key to read, and then its result.
type Query struct {
	Key
	// Described is called once the first records have come, so it can be under way meanwhile.
	Described func() Described
	// IsJustWritten lets the read begin nearer to the end. It goes on as usual if the key is not there.
	IsJustWritten bool
	Result        Result
}

// Expect finds the brokers that a [Read] of some groups' partitions will need, and starts to connect to them. Without
// a follower it also notes about where their logs end. It leaves any failure for that read to report.
func Expect(ctx context.Context, client *kafka.Client, groups map[string][]names.Key, follower *Follower) {
	topics := map[names.Key]bool{names.Partition(Topic, 0): true}
	for _, partitions := range groups {
		for _, p := range partitions {
			topics[p] = true
		}
	}
	metadata, err := client.RecentMetadata(ctx, names.SortedKeys(topics))
	if err != nil || metadata.Topics[Topic].Partitions == 0 {
		return
	}
	stored := map[names.Key]bool{}
	for group, partitions := range groups {
		for _, p := range partitions {
			stored[Key{Group: group, Partition: p}.storedIn(metadata)] = true
		}
	}
	for p := range stored {
		client.OpenPartitionAt(metadata, p).ExpectFetch()
	}
	if follower == nil {
		_, _ = client.RecentLogs(ctx, metadata, names.SortedKeys(stored))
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
	pending := queries
	if follower != nil {
		var err error
		if pending, err = follower.answer(ctx, client, metadata, queries); err != nil {
			return err
		}
	}
	// The logs' bounds only say where to begin. Each is read to its end as it is now.
	recentLogs := func(ctx context.Context, stored []names.Key) (map[names.Key]kafka.Log, error) {
		return client.RecentLogs(ctx, metadata, stored)
	}
	if _, err := read(ctx, client, metadata, pending, recentLogs); err != nil {
		return err
	}
	if err := rereadPruned(ctx, client, metadata, pending, client.Logs); err != nil {
		return err
	}
	return placeAborted(ctx, client, metadata, queries)
}

// rereadPruned repeats the queries whose records Kafka pruned during their read, for as long as a log's start moves on.
func rereadPruned(ctx context.Context, client *kafka.Client, metadata kafka.Metadata, queries []*Query, readLogs logReader) error {
	isAnswered := func(q *Query) bool { return !q.Result.Err.HasCode(status.OffsetOutOfRange) }
	var tried map[names.Key]kafka.Log
	for {
		pruned := slices.DeleteFunc(slices.Clone(queries), isAnswered)
		logs, err := read(ctx, client, metadata, pruned, readLogs)
		if err != nil || !hasNewStart(logs, tried) {
			return err
		}
		tried = logs
	}
}

func hasNewStart(logs, tried map[names.Key]kafka.Log) bool {
	for p, log := range logs {
		if before, wasTried := tried[p]; !wasTried || log.Start > before.Start {
			return true
		}
	}
	return false
}

// byPartition sorts queries by where they are stored, and then by their encoding.
func byPartition(queries []*Query, metadata kafka.Metadata) map[names.Key]map[string]*Query {
	stored := map[names.Key]map[string]*Query{}
	for _, q := range queries {
		p := q.storedIn(metadata)
		if stored[p] == nil {
			stored[p] = map[string]*Query{}
		}
		stored[p][q.encoded(metadata)] = q
	}
	return stored
}

type logReader func(context.Context, []names.Key) (map[names.Key]kafka.Log, error)

// read returns the bounds that it went by.
func read(ctx context.Context, client *kafka.Client, metadata kafka.Metadata, queries []*Query, readLogs logReader) (map[names.Key]kafka.Log, error) {
	stored := byPartition(queries, metadata)
	logs, err := readLogs(ctx, names.SortedKeys(stored))
	if err != nil {
		return nil, err
	}
	stretches := make(map[names.Key]int64, len(stored))
	for p, queries := range stored {
		stretches[p] = min(logs[p].End-logs[p].Start, firstStretchFor(queries))
	}
	for _, partitions := range fetchedTogether(stretches) {
		starts := map[names.Key]int64{}
		for _, p := range partitions {
			if log := logs[p]; log.Err == nil {
				starts[p] = log.End - stretches[p]
			}
		}
		pages := client.FetchOnce(ctx, metadata, starts, pageBytes/2)
		reading, ctx := errgroup.WithContext(ctx)
		for _, p := range partitions {
			first := tail{Fetcher: client.OpenPartitionAt(metadata, p), start: starts[p], page: pages[p]}
			reading.Go(func() error { return readPartition(ctx, first, logs[p], stored[p]) })
		}
		if err := reading.Wait(); err != nil {
			return nil, err
		}
	}
	return logs, nil
}

// firstStretchFor takes the queries of one partition.
func firstStretchFor(queries map[string]*Query) int64 {
	for _, q := range queries {
		if !q.IsJustWritten {
			return firstStretch
		}
	}
	return min(int64(len(queries))+othersWrites, firstStretch)
}

// fetchedTogether fills each fetch with as many records as [partitionsAtOnce] whole stretches have.
// A short stretch counts as a quarter of one, as its records can be larger than most.
func fetchedTogether(stretches map[names.Key]int64) (fetches [][]names.Key) {
	var room int64
	for _, p := range names.SortedKeys(stretches) {
		records := max(stretches[p], firstStretch/4)
		if records > room {
			fetches, room = append(fetches, nil), partitionsAtOnce*firstStretch
		}
		last := len(fetches) - 1
		fetches[last], room = append(fetches[last], p), room-records
	}
	return fetches
}

// tail is a partition whose last stretch begins at start. It may have that stretch's first page already.
type tail struct {
	kafka.Fetcher
	start int64
	page  kafka.Page
}

func (t tail) Fetch(ctx context.Context, offset int64, pageBytes int32) (kafka.Page, error) {
	if offset == t.start && t.page.Next > offset {
		return t.page, nil
	}
	return t.Fetcher.Fetch(ctx, offset, pageBytes)
}

func readPartition(ctx context.Context, partition tail, log kafka.Log, queries map[string]*Query) (err error) {
	if log.Err == nil {
		partition.page, err = partition.Fetch(ctx, partition.start, pageBytes/2)
	}
	all := make(search, len(queries))
	for encoded, q := range queries {
		all[encoded] = &wanted{described: q.Described()}
	}
	if log.Err == nil && err == nil {
		err = maps.Clone(all).readBack(ctx, partition, kafka.Log{Start: partition.page.Start, End: partition.page.End}, partition.start)
	}
	failure, isRefused := errors.AsType[*status.Error](err)
	if err != nil && !isRefused {
		return err
	}
	for encoded, q := range queries {
		q.Result = all[encoded].result(cmp.Or(log.Err, failure))
	}
	return nil
}
