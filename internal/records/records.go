// Package records shows what a share group has left in one partition. It reads with a plain
// fetch, so it changes no delivery count. No error of it has a record's contents.
package records

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Query asks for the first unfinished records, or for those at some offsets.
type Query struct {
	Group     string
	Partition names.Key
	// Offsets is nil for the first unfinished records.
	Offsets []int64
	Limit   int
	Include Parts
}

// Listing is the answer to a query.
type Listing struct {
	// Unfinished can have finished offsets too, unless IsExact.
	Unfinished []Range
	Records    []Record
	// Recordless are the offsets asked for that are compacted away, or a transaction's marker.
	Recordless []int64
	IsExact    bool
	// WhyInexact is set where the reader insists on exact states.
	WhyInexact *status.Error
}

// Record is what is shown of one record.
type Record struct {
	Offset int64
	Time   time.Time
	// Size counts the bytes of its key, headers and value.
	Size int64
	// DeliveryCount is [place.None] where it is not known.
	DeliveryCount int64
	// IsFinished is nil where it is not known.
	IsFinished *bool
	IsAborted  bool
	Contents   Contents
}

// NoOffset is the error for a partition in which a group has no start offset.
type NoOffset struct {
	// Type is what the group's ID belongs to.
	Type kafka.GroupType
}

func (NoOffset) Error() string { return "the group has no offset in this partition" }

// OutOfRange is the error for an offset that the log does not hold.
type OutOfRange struct {
	Offset int64
	Log    kafka.Log
}

func (e OutOfRange) Error() string { return fmt.Sprintf("offset %d is not in the log", e.Offset) }

// TooLarge is the error for records that are asked for by offset, and pass [MaxWholeBytes] at one of them.
type TooLarge struct {
	Offset  int64
	IsFirst bool
}

func (e TooLarge) Error() string {
	return fmt.Sprintf("the contents pass their limit at offset %d", e.Offset)
}

// Read lists a partition's records. Its errors include [NoOffset], [OutOfRange], [TooLarge] and [*status.Error].
func Read(ctx context.Context, cluster *kafka.Client, positions *position.Reader, query Query) (Listing, error) {
	readings, err := positions.Read(ctx, query.Group, []names.Key{query.Partition})
	if err != nil {
		return Listing{}, err
	}
	reading := readings[query.Partition]
	if err := reading.Err(); err != nil {
		// The fetch needs READ, which includes the DESCRIBE that may have been denied here.
		return Listing{}, err.OnTopic("READ", query.Partition.Topic)
	}
	if !reading.Position().HasOffset() {
		return Listing{}, noOffset(ctx, cluster, query.Group)
	}
	for _, offset := range query.Offsets {
		if offset < reading.After.Start || offset >= reading.After.End {
			return Listing{}, OutOfRange{offset, reading.After}
		}
	}

	listing := Listing{Unfinished: unfinished(reading), IsExact: reading.Exact.State != nil, WhyInexact: reading.Exact.Err}
	wanted, asked := listing.Unfinished, slices.Sorted(slices.Values(query.Offsets))
	most := MaxBytes
	if query.Offsets != nil {
		most = MaxWholeBytes
		asked = asked[:min(len(asked), query.Limit)]
		wanted = rangesAt(asked)
	}
	var size int
	var tooLarge error
	err = scan(ctx, cluster.OpenPartition(query.Partition), wanted, func(record kafka.Record) bool {
		size += sizeOf(record, query.Include)
		if query.Offsets != nil && size > MaxWholeBytes {
			tooLarge = TooLarge{record.Offset, len(listing.Records) == 0}
			return false
		}
		listing.Records = append(listing.Records, shown(record, reading, contentsOf(record, query.Include, most)))
		asked = slices.DeleteFunc(asked, func(offset int64) bool { return offset == record.Offset })
		return len(listing.Records) < query.Limit
	})
	listing.Recordless = asked
	return listing, cmp.Or(err, tooLarge)
}

func noOffset(ctx context.Context, cluster *kafka.Client, id string) error {
	group, err := cluster.Inspect(ctx, id)
	switch {
	case err != nil:
		return err
	case group.Err != nil:
		return group.Err
	}
	return NoOffset{group.Type}
}

// pageBytes bounds the memory that a read takes, beside what it keeps.
const pageBytes = 1 << 20

// scan passes the records of some ranges to take, until that returns false.
func scan(ctx context.Context, partition *kafka.Partition, wanted []Range, take func(kafka.Record) bool) error {
	pager := kafka.Pager{Log: partition, PageBytes: pageBytes}
	for _, r := range wanted {
		for record, err := range pager.Records(ctx, r.First, r.Last+1) {
			if err != nil {
				return err
			}
			if !record.IsMarker && !take(record) {
				return nil
			}
		}
	}
	return nil
}

func shown(record kafka.Record, reading position.Reading, contents Contents) Record {
	size := len(record.Key) + len(record.Value)
	for _, header := range record.Headers {
		size += len(header.Key) + len(header.Value)
	}
	isFinished, deliveryCount := delivery(reading, record.Offset)
	return Record{
		Offset: record.Offset, Time: record.Time, Size: int64(size), IsAborted: record.IsAborted,
		IsFinished: isFinished, DeliveryCount: deliveryCount, Contents: contents,
	}
}
