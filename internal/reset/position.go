package reset

import (
	"cmp"
	"context"
	"fmt"

	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

const none = shareoffsets.None

// Position is where a group stands in a partition.
//
// Kafka's start offset is not that place: it trails what has been acknowledged,
// for ever if no more records come. Progress, the log's end minus the lag, is.
// Live producers blur it, so it is known only to lie between Low and High.
type Position struct {
	// Start is -1, and so are the others, when the group has no offset.
	Start     int64
	Low, High int64
}

func (p Position) hasOffset() bool { return p.Start != none }

// differs is true only if no blur can explain the difference.
func (p Position) differs(other Position) bool {
	return p.Start != other.Start || p.High < other.Low || other.High < p.Low
}

func (p Position) isAt(offset int64) bool { return !p.differs(Position{offset, offset, offset}) }

func (p Position) progress() string {
	switch {
	case !p.hasOffset():
		return "none"
	case p.Low == p.High:
		return fmt.Sprint(p.Low)
	}
	return fmt.Sprintf("%d to %d", p.Low, p.High)
}

func (p Position) String() string {
	if !p.hasOffset() {
		return "no offset"
	}
	return fmt.Sprintf("progress %s (start offset %d)", p.progress(), p.Start)
}

// reading is a group's offset in a partition, between two looks at the log.
type reading struct {
	offset        shareoffsets.Offset
	before, after shareoffsets.Log
	reportsLag    bool
}

func (r reading) err() *shareoffsets.Error { return cmp.Or(r.before.Err, r.offset.Err, r.after.Err) }

func (r reading) position() Position {
	start, lag := r.offset.Start, r.offset.Lag
	if start == none || lag == none {
		return Position{start, start, start}
	}
	return Position{start, max(start, r.before.End-lag), max(start, r.after.End-lag)}
}

// resumePoint is an offset to restart at that may repeat records and never loses
// one. Progress is no such offset: unfinished records can lie below it.
func (r reading) resumePoint() int64 {
	switch {
	case r.offset.Start == none:
		return none
	case r.offset.Lag == 0:
		return max(r.offset.Start, r.before.End)
	}
	return max(r.offset.Start, r.after.Start)
}

// read returns a reading for each partition.
func (e *Engine) read(ctx context.Context, group string, partitions []shareoffsets.Partition) (map[shareoffsets.Partition]reading, error) {
	before, err := e.reader.Logs(ctx, partitions)
	if err != nil {
		return nil, err
	}
	// Asking for the lag of a partition without a leader would stall the others.
	var readable []shareoffsets.Partition
	for _, p := range partitions {
		if before[p].Err == nil {
			readable = append(readable, p)
		}
	}
	offsets, err := e.reader.ReadGroup(ctx, group, shareoffsets.Only(readable...))
	if err != nil {
		return nil, err
	}
	after, err := e.reader.Logs(ctx, readable)
	if err != nil {
		return nil, err
	}

	readings := make(map[shareoffsets.Partition]reading, len(partitions))
	for _, p := range partitions {
		r := reading{offset: offsets.Partitions[p], before: before[p], after: after[p], reportsLag: offsets.ReportsLag}
		r.offset.Err = cmp.Or(offsets.Err, r.offset.Err)
		readings[p] = r
	}
	return readings, nil
}
