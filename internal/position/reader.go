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
	"terraform.local/kafka/terraform-provider-share/internal/status"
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
	// unavailable spares the broker, and its audit log, the same refusal for each read.
	unavailable atomic.Pointer[status.Error]
	follower    *sharestate.Follower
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

// Following returns a reader for many groups that are read wave after wave.
func (r *Reader) Following(groups []string) *Reader {
	return &Reader{cluster: r.cluster, offsets: r.offsets, exactness: r.exactness, follower: sharestate.NewFollower(groups)}
}

// MayBeExact is false if exact states are not asked for, or are not to be had.
func (r *Reader) MayBeExact() bool { return r.WantsExact() && r.Unavailable() == nil }

// WantsExact is false if the user has turned exact states off.
func (r *Reader) WantsExact() bool { return r.exactness != Never }

// Unavailable is why the reader has given up on exact states, if it has.
func (r *Reader) Unavailable() *status.Error { return r.unavailable.Load() }

// OwnTopics has those that a read will look up besides its partitions'. A caller that looks them up with its own spares it a round trip.
func (r *Reader) OwnTopics() []string {
	if r.MayBeExact() {
		return []string{sharestate.Topic}
	}
	return nil
}

// Read returns a reading for each partition. Beside [ExactDenied] it returns the bounds.
func (r *Reader) Read(ctx context.Context, group string, partitions []names.Key) (map[names.Key]Reading, error) {
	before, err := r.cluster.Logs(ctx, partitions)
	if err != nil {
		return nil, err
	}
	return r.oneBetween(ctx, group, before, r.cluster.Logs, everyState)
}

// ReadGroupsAfter reads which offsets some groups have finished, in partitions whose logs the caller has just read.
// It reads those logs again once, for all of them. If the bounds leave nothing out, it reads no exact state.
func (r *Reader) ReadGroupsAfter(ctx context.Context, groups map[string][]names.Key, before map[names.Key]kafka.Log) (map[string]map[names.Key]Reading, error) {
	if r.exactness == Always {
		return r.between(ctx, groups, before, r.cluster.Logs, everyState)
	}
	return r.between(ctx, groups, before, r.cluster.Logs, statesIfNeeded)
}

// ReadAfterRecent is [Reader.Read] for findings, after logs that may be seconds old. It reads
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
	return r.oneBetween(ctx, group, before, readEnds, everyState)
}

type logReader func(context.Context, []names.Key) (map[names.Key]kafka.Log, error)

// depth is what a read wants of the exact states, if the reader can have them.
type depth int

const (
	noStates depth = iota
	// statesIfNeeded is for a caller that needs neither epochs nor delivery counts.
	statesIfNeeded
	everyState
)

// Bounds is [Reader.Read] without the exact states.
func (r *Reader) Bounds(ctx context.Context, group string, partitions []names.Key) (map[names.Key]Reading, error) {
	before, err := r.cluster.Logs(ctx, partitions)
	if err != nil {
		return nil, err
	}
	return r.oneBetween(ctx, group, before, r.cluster.Logs, noStates)
}

// oneBetween is [Reader.between] for one group, in every partition of before.
func (r *Reader) oneBetween(ctx context.Context, group string, before map[names.Key]kafka.Log, readLogs logReader, wanted depth) (map[names.Key]Reading, error) {
	readings, err := r.between(ctx, map[string][]names.Key{group: names.SortedKeys(before)}, before, readLogs, wanted)
	return readings[group], err
}

// between describes the groups, and only then reads the logs again: that order makes them bounds.
// The exact states, which must follow the describe too, are read meanwhile.
func (r *Reader) between(ctx context.Context, groups map[string][]names.Key, before map[names.Key]kafka.Log, readLogs logReader, wanted depth) (map[string]map[names.Key]Reading, error) {
	withStates := wanted != noStates && r.MayBeExact()
	// Asking for the lag of a partition without a leader would stall the others.
	readable := func(partitions []names.Key) []names.Key {
		return slices.DeleteFunc(slices.Clone(partitions), func(p names.Key) bool { return before[p].Err != nil })
	}
	query := shareoffsets.Query{Groups: make(map[string]shareoffsets.Selection, len(groups)), AvoidsStall: true}
	asked := make(map[string][]names.Key, len(groups))
	for group, partitions := range groups {
		asked[group] = readable(partitions)
		query.Groups[group] = shareoffsets.Only(asked[group]...)
	}
	var expecting sync.WaitGroup
	if withStates {
		expecting.Go(func() { sharestate.Expect(ctx, r.cluster, asked, r.follower) })
	}
	offsets, err := r.OffsetsOf(ctx, query)
	if err != nil {
		expecting.Wait()
		return nil, err
	}
	readAfter := kafka.Async(func() (map[names.Key]kafka.Log, error) { return readLogs(ctx, readable(names.SortedKeys(before))) })
	expecting.Wait()

	readings := make(map[string]map[names.Key]Reading, len(groups))
	described := make(map[string]iter.Seq2[names.Key, Reading], len(groups))
	for group, partitions := range groups {
		readings[group] = readingsOf(offsets[group], partitions, before)
		described[group] = maps.All(readings[group])
	}
	logAfter := func(p names.Key) kafka.Log {
		after, _ := readAfter()
		return after[p]
	}
	if withStates && wanted == statesIfNeeded {
		// The first look mostly tells that they are needed, with no wait for the second.
		logBefore := func(p names.Key) kafka.Log { return before[p] }
		withStates = anyNeedsState(readings, logBefore) || anyNeedsState(readings, logAfter)
	}
	var states map[string]map[names.Key]sharestate.Result
	var inexact error
	if withStates {
		states, inexact = r.StatesOf(ctx, maps.All(described), logAfter)
	}
	after, err := readAfter()
	if err != nil {
		return nil, err
	}
	for group, own := range readings {
		complete(own, after, states[group])
	}
	return readings, inexact
}

// anyNeedsState takes each reading's second look at its log from after.
func anyNeedsState(groups map[string]map[names.Key]Reading, after func(names.Key) kafka.Log) bool {
	for _, readings := range groups {
		for p, reading := range readings {
			reading.After = after(p)
			if reading.NeedsState() {
				return true
			}
		}
	}
	return false
}

// readingsOf lacks what comes after the describe.
func readingsOf(offsets shareoffsets.GroupOffsets, partitions []names.Key, before map[names.Key]kafka.Log) map[names.Key]Reading {
	readings := make(map[names.Key]Reading, len(partitions))
	for _, p := range partitions {
		reading := Reading{Offset: offsets.Partitions[p], Before: before[p], ReportsLag: offsets.ReportsLag}
		reading.Offset.Err = cmp.Or(offsets.Err, reading.Offset.Err)
		readings[p] = reading
	}
	return readings
}

func complete(readings map[names.Key]Reading, after map[names.Key]kafka.Log, states map[names.Key]sharestate.Result) {
	for p, reading := range readings {
		reading.After = after[p]
		if reading.Err() == nil {
			reading.Exact = states[p]
		}
		readings[p] = reading
	}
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
