package position

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/sharestate"
)

// Querier reads share groups' offsets as the brokers give them.
type Querier interface {
	Query(ctx context.Context, query shareoffsets.Query) (map[string]shareoffsets.GroupOffsets, error)
}

// Reader reads positions from one cluster. It is safe for concurrent use.
type Reader struct {
	cluster   *kafka.Client
	offsets   Querier
	exactness Exactness
	// isUnavailable spares the broker, and its audit log, the same refusal for each read.
	isUnavailable atomic.Bool
	follower      *sharestate.Follower
}

// Exactness says when a reader also reads which offsets are unfinished.
type Exactness int

// The choices.
const (
	// WherePossible falls back to the bounds without a word.
	WherePossible Exactness = iota
	Always
	Never
)

// NewReader does not dial.
func NewReader(cluster *kafka.Client, offsets Querier, exactness Exactness) *Reader {
	return &Reader{cluster: cluster, offsets: offsets, exactness: exactness}
}

// Following returns a reader for many groups that are read one by one.
func (r *Reader) Following(groups []string) *Reader {
	return &Reader{cluster: r.cluster, offsets: r.offsets, exactness: r.exactness, follower: sharestate.NewFollower(groups)}
}

// MayBeExact is false if exact states are not asked for, or are not to be had.
func (r *Reader) MayBeExact() bool { return r.exactness != Never && !r.isUnavailable.Load() }

// Read returns a reading for each partition. Beside [ExactDenied] it returns the bounds.
func (r *Reader) Read(ctx context.Context, group string, partitions []names.Key) (map[names.Key]Reading, error) {
	before, err := r.cluster.Logs(ctx, partitions)
	if err != nil {
		return nil, err
	}
	return r.ReadAfter(ctx, group, before)
}

// ReadAfter is [Reader.Read] of the partitions whose logs the caller has just read.
func (r *Reader) ReadAfter(ctx context.Context, group string, before map[names.Key]kafka.Log) (map[names.Key]Reading, error) {
	return r.between(ctx, group, before, r.cluster.Logs, r.MayBeExact())
}

// ReadAfterRecent is [Reader.ReadAfter] for findings, with logs that may be seconds old. It reads
// only their ends again. An earlier start finds less that is lost, and nothing that is not.
func (r *Reader) ReadAfterRecent(ctx context.Context, group string, before map[names.Key]kafka.Log) (map[names.Key]Reading, error) {
	readEnds := func(ctx context.Context, partitions []names.Key) (map[names.Key]kafka.Log, error) {
		ends, err := r.cluster.Ends(ctx, partitions)
		after := make(map[names.Key]kafka.Log, len(ends))
		for p, end := range ends {
			after[p] = kafka.Log{Start: before[p].Start, End: end.Offset, Err: end.Err}
		}
		return after, err
	}
	return r.between(ctx, group, before, readEnds, r.MayBeExact())
}

type logReader func(context.Context, []names.Key) (map[names.Key]kafka.Log, error)

// Bounds is [Reader.Read] without the exact states.
func (r *Reader) Bounds(ctx context.Context, group string, partitions []names.Key) (map[names.Key]Reading, error) {
	before, err := r.cluster.Logs(ctx, partitions)
	if err != nil {
		return nil, err
	}
	return r.between(ctx, group, before, r.cluster.Logs, false)
}

// between describes the group, and only then reads the logs again: that order makes them bounds.
// The exact states, which must follow the describe too, are read meanwhile.
func (r *Reader) between(ctx context.Context, group string, before map[names.Key]kafka.Log, readLogs logReader, withStates bool) (map[names.Key]Reading, error) {
	// Asking for the lag of a partition without a leader would stall the others.
	readable := slices.DeleteFunc(names.SortedKeys(before), func(p names.Key) bool { return before[p].Err != nil })
	var expecting sync.WaitGroup
	if withStates {
		expecting.Go(func() { sharestate.Expect(ctx, r.cluster, group, readable) })
	}
	offsets, err := r.GroupOffsets(ctx, group, shareoffsets.Only(readable...))
	if err != nil {
		expecting.Wait()
		return nil, err
	}
	readAfter := kafka.Async(func() (map[names.Key]kafka.Log, error) { return readLogs(ctx, readable) })
	expecting.Wait()

	readings := make(map[names.Key]Reading, len(before))
	for p := range before {
		reading := Reading{Offset: offsets.Partitions[p], Before: before[p], ReportsLag: offsets.ReportsLag}
		reading.Offset.Err = cmp.Or(offsets.Err, reading.Offset.Err)
		readings[p] = reading
	}
	var states map[string]map[names.Key]sharestate.Result
	var inexact error
	if withStates {
		states, inexact = r.StatesOf(ctx, maps.All(map[string]iter.Seq2[names.Key, Reading]{group: maps.All(readings)}), func(p names.Key) kafka.Log {
			after, _ := readAfter()
			return after[p]
		})
	}
	after, err := readAfter()
	if err != nil {
		return nil, err
	}
	for p, reading := range readings {
		reading.After = after[p]
		if reading.Err() == nil {
			reading.Exact = states[group][p]
		}
		readings[p] = reading
	}
	return readings, inexact
}

// blurWindow is how long a reading is repeated while producers blur it.
const blurWindow = 3 * time.Second

// Sharpen reads these partitions again until their progress is one number, or gives up.
// The group must not be moving for readings to narrow each other.
func (r *Reader) Sharpen(ctx context.Context, group string, isIdle bool, partitions []names.Key, readings map[names.Key]Reading) error {
	isSharp := func(p names.Key) bool {
		return readings[p].Exact.Err != nil || readings[p].Err() != nil || readings[p].Position().IsExact()
	}
	blurred := slices.DeleteFunc(slices.Clone(partitions), isSharp)
	for try := range kafka.Poll(20 * time.Millisecond).Tries(ctx) {
		if len(blurred) == 0 || try.FailingFor > blurWindow {
			break
		}
		again, err := r.Bounds(ctx, group, blurred)
		if err != nil {
			return err
		}
		for p, reading := range again {
			if isIdle {
				reading = reading.narrowedTo(readings[p].Position())
			}
			readings[p] = reading
		}
		blurred = slices.DeleteFunc(blurred, isSharp)
	}
	return ctx.Err()
}
