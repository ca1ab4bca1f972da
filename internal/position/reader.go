package position

import (
	"cmp"
	"context"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// Cluster is what a [Reader] needs beside share groups' offsets.
type Cluster interface {
	ListShareGroups(ctx context.Context) (kafka.Listing, error)
	Metadata(ctx context.Context, topics []string) (kafka.Metadata, error)
	Logs(ctx context.Context, partitions []names.Key) (map[names.Key]kafka.Log, error)
	Locate(ctx context.Context, times map[names.Key]time.Time) (map[names.Key]kafka.Located, error)
	LocateNewest(ctx context.Context, partitions []names.Key) (map[names.Key]kafka.Located, error)
	Progress(ctx context.Context, format string, args ...any)
}

// Querier reads share groups' offsets as the brokers give them.
type Querier interface {
	Query(ctx context.Context, query shareoffsets.Query) (map[string]shareoffsets.GroupOffsets, error)
}

// Reader reads positions from one cluster. It is safe for concurrent use.
type Reader struct {
	cluster Cluster
	offsets Querier
}

// NewReader returns a reader.
func NewReader(cluster Cluster, offsets Querier) *Reader { return &Reader{cluster, offsets} }

// Read returns a reading for each partition.
func (r *Reader) Read(ctx context.Context, group string, partitions []names.Key) (map[names.Key]Reading, error) {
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
	isSharp := func(p names.Key) bool { return readings[p].Err() != nil || readings[p].Position().IsExact() }
	blurred := slices.DeleteFunc(slices.Clone(partitions), isSharp)
	for try := range kafka.Poll(20 * time.Millisecond).Tries(ctx) {
		if len(blurred) == 0 || try.FailingFor > blurWindow {
			break
		}
		again, err := r.Read(ctx, group, blurred)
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
