package position

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// Querier reads share groups' offsets as the brokers give them.
type Querier interface {
	Query(ctx context.Context, query shareoffsets.Query) (map[string]shareoffsets.GroupOffsets, error)
}

// Reader reads positions from one cluster. It is safe for concurrent use.
type Reader struct {
	cluster *kafka.Client
	offsets Querier
	isExact bool
}

// NewReader returns a reader. An exact one also reads which offsets are unfinished.
func NewReader(cluster *kafka.Client, offsets Querier, isExact bool) *Reader {
	return &Reader{cluster, offsets, isExact}
}

// IsExact is as given to [NewReader].
func (r *Reader) IsExact() bool { return r.isExact }

// Read returns a reading for each partition. Beside [ExactDenied] it returns the bounds.
func (r *Reader) Read(ctx context.Context, group string, partitions []names.Key) (map[names.Key]Reading, error) {
	readings, err := r.Bounds(ctx, group, partitions)
	if err != nil || !r.isExact {
		return readings, err
	}
	states, err := r.statesOf(ctx, maps.All(map[string]iter.Seq2[names.Key, Reading]{group: maps.All(readings)}))
	for p, state := range states[group] {
		reading := readings[p]
		reading.Exact = state
		readings[p] = reading
	}
	return readings, err
}

// Bounds is [Reader.Read] without the exact states.
func (r *Reader) Bounds(ctx context.Context, group string, partitions []names.Key) (map[names.Key]Reading, error) {
	before, err := r.cluster.Logs(ctx, partitions)
	if err != nil {
		return nil, err
	}
	// Asking for the lag of a partition without a leader would stall the others.
	var readable []names.Key
	for _, p := range partitions {
		if before[p].Err == nil {
			readable = append(readable, p)
		}
	}
	offsets, err := r.GroupOffsets(ctx, group, shareoffsets.Only(readable...))
	if err != nil {
		return nil, err
	}
	after, err := r.cluster.Logs(ctx, readable)
	if err != nil {
		return nil, err
	}

	readings := make(map[names.Key]Reading, len(partitions))
	for _, p := range partitions {
		reading := Reading{Offset: offsets.Partitions[p], Before: before[p], After: after[p], ReportsLag: offsets.ReportsLag}
		reading.Offset.Err = cmp.Or(offsets.Err, reading.Offset.Err)
		readings[p] = reading
	}
	return readings, nil
}

// blurWindow is how long a reading is repeated while producers blur it.
const blurWindow = 3 * time.Second

// Sharpen reads these partitions again until their progress is one number, or gives up.
// The group must not be moving for readings to narrow each other.
func (r *Reader) Sharpen(ctx context.Context, group string, isIdle bool, partitions []names.Key, readings map[names.Key]Reading) error {
	isSharp := func(p names.Key) bool {
		return r.isExact || readings[p].Err() != nil || readings[p].Position().IsExact()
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
