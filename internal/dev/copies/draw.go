// Package copies draws a log, a group's place in it and a copy of it, and judges a restore into that copy. It
// shares no logic with the product, and serves tests against a model and against real Kafka alike.
package copies

import (
	"math/rand/v2"
	"slices"
	"time"
)

// Record is what a log has at one offset.
type Record struct {
	Offset int64
	Time   int64
	// Origin is the record's offset in the source, or [Standby].
	Origin int64
	Kind   Kind
	// Batch numbers those that were produced together.
	Batch int
	// IsDuplicate is true for a record that a mirror has copied a second time.
	IsDuplicate bool
}

// Standby is the origin of a record that was produced into the copy.
const Standby = -1

// Kind tells the records of transactions apart.
type Kind int

// The kinds.
const (
	Plain Kind = iota
	Committed
	Aborted
	Marker
)

// Log has its records in order. Those below Start have been removed.
type Log struct {
	Records     []Record
	Start, End  int64
	IsRestamped bool
}

// Kept lists the records from Start on.
func (l Log) Kept() []Record {
	return slices.DeleteFunc(slices.Clone(l.Records), func(r Record) bool { return r.Offset < l.Start })
}

func (l *Log) add(r Record) {
	r.Offset = l.End
	l.Records = append(l.Records, r)
	l.End++
}

// Timing is how a source's records are dated.
type Timing int

// The timings.
const (
	Steady Timing = iota
	Repeated
	Disordered
	SomeInTheFuture
	SomeMissing
	timings
)

// Draw is one failover.
type Draw struct {
	// Now is the time of the backup.
	Now    time.Time
	Timing Timing
	Source Log

	HasOffset bool
	// Unfinished has the source's offsets below Frontier that are. All from there on are too.
	Unfinished []int64
	Frontier   int64

	// Copy is as the restore finds it. Later is what the mirror adds afterwards.
	Copy         Log
	Later        []Record
	KeepsOffsets bool
	// Flaws names what sets the copy apart from a whole one.
	Flaws []string

	random *rand.Rand
}

// New draws a failover from a seed.
func New(seed uint64, now time.Time) *Draw {
	d := &Draw{Now: now, random: rand.New(rand.NewPCG(seed, 0))}
	d.drawSource()
	d.drawGroup()
	d.drawCopy()
	return d
}

func (d *Draw) oneIn(n int) bool { return d.random.IntN(n) == 0 }

func (d *Draw) upTo(n int64) int64 { return d.random.Int64N(n + 1) }

// LargestBatch is the most records that are produced together.
const LargestBatch = 6

func (d *Draw) drawSource() {
	d.Timing = Timing(d.random.IntN(int(timings)))
	hasTransactions := d.oneIn(3)
	for batch := range d.random.IntN(30) {
		kind, size := Plain, 1+d.random.IntN(LargestBatch)
		if hasTransactions {
			kind = []Kind{Plain, Committed, Committed, Aborted}[d.random.IntN(4)]
		}
		at := d.timeOf(batch)
		for range size {
			if d.Timing != Steady && d.oneIn(2) {
				at = d.timeOf(batch)
			}
			d.Source.add(Record{Time: at, Origin: d.Source.End, Kind: kind, Batch: batch})
		}
		if kind != Plain {
			d.Source.add(Record{Time: d.Now.UnixMilli(), Origin: d.Source.End, Kind: Marker, Batch: batch})
		}
	}
	if d.oneIn(3) {
		d.Source.Start = d.upTo(d.Source.End / 2)
	}
}

func (d *Draw) timeOf(batch int) int64 {
	const second = 1000
	first := d.Now.Add(-time.Hour).UnixMilli()
	steady := first + int64(batch)*second
	switch {
	case d.Timing == Repeated:
		return first + d.upTo(3)*second
	case d.Timing == Disordered:
		return steady + d.upTo(8)*second
	case d.Timing == SomeInTheFuture && d.oneIn(4):
		return d.Now.Add(4*time.Minute).UnixMilli() + int64(batch)
	case d.Timing == SomeMissing && d.oneIn(3):
		return -1
	}
	return steady
}

func (d *Draw) drawGroup() {
	start, end := d.Source.Start, d.Source.End
	d.HasOffset = !d.oneIn(8)
	switch {
	case !d.HasOffset:
		d.Frontier = start
	case d.oneIn(3):
		d.Frontier = end
	default:
		d.Frontier = start + d.upTo(end-start)
	}
	if d.oneIn(2) {
		return
	}
	for _, r := range d.Source.Kept() {
		if r.Kind != Marker && d.Frontier-30 < r.Offset && r.Offset < d.Frontier-1 && d.oneIn(8) {
			d.Unfinished = append(d.Unfinished, r.Offset)
		}
	}
}

// IsFinished takes an offset of the source.
func (d *Draw) IsFinished(offset int64) bool {
	return offset < d.Frontier && !slices.Contains(d.Unfinished, offset)
}

// Resume is the group's first unfinished offset.
func (d *Draw) Resume() int64 {
	return slices.Min(append([]int64{d.Frontier}, d.Unfinished...))
}
