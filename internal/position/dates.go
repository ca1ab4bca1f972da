package position

import (
	"context"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// MaxClockLead is how far ahead a time may be, as clocks differ.
const MaxClockLead = 5 * time.Minute

// Doubt is why the time of a record is not known, though Kafka has answered.
type Doubt int

// The doubts.
const (
	NoDoubt Doubt = iota
	Undated
	DatedAhead
	// NotReadable is an offset that may have no record, in a topic that may not be read.
	NotReadable
	// NotExact is lag that is either offsets without records, or records lower down.
	NotExact
)

// dated is the first record from some offset on.
type dated struct {
	// offset is -1 if there is none. If the topic may not be read, it is where the search began.
	offset int64
	// earliest and latest bound its time. They are the same if the record was read.
	earliest, latest time.Time
	isAborted        bool
	doubt            Doubt
	err              *kafka.Error
}

func (d dated) isKnown() bool { return d.doubt == NoDoubt && d.err == nil }

// time is that of a real record, at or below this one. It is zero if there is none to trust.
func (d dated) time() time.Time {
	if !d.isKnown() {
		return time.Time{}
	}
	return d.earliest
}

// seek is a search for the first record that counts, from an offset up to the log's end.
type seek struct {
	partition names.Key
	from, end int64
	// counts is not asked about markers.
	counts func(kafka.Record) bool
	found  dated
}

func anyRecord(kafka.Record) bool { return true }

// TimesAt returns the time of each partition's first record from an offset on. It is zero if that is not known.
func (r *Reader) TimesAt(ctx context.Context, offsets map[names.Key]int64, logs map[names.Key]kafka.Log) (map[names.Key]time.Time, error) {
	var seeks []*seek
	for p, offset := range offsets {
		seeks = append(seeks, &seek{partition: p, from: offset, end: logs[p].End, counts: anyRecord})
	}
	err := r.date(ctx, seeks, exactly)
	times := make(map[names.Key]time.Time, len(seeks))
	for _, s := range seeks {
		times[s.partition] = s.found.time()
	}
	return times, err
}

// date reads the records themselves where it may. Kafka's index of times stands in elsewhere:
// it cannot tell a record from a marker or a gap, nor see one that is dated before an earlier one.
func (r *Reader) date(ctx context.Context, seeks []*seek, isSharp sharpness) error {
	if len(seeks) == 0 {
		return nil
	}
	horizon := time.Now().Add(MaxClockLead)
	if err := r.dateByRecords(ctx, seeks); err != nil {
		return err
	}
	denied := slices.DeleteFunc(slices.Clone(seeks), func(s *seek) bool { return !s.found.err.IsDenial() })
	if err := r.dateByIndex(ctx, denied, horizon, isSharp); err != nil {
		return err
	}
	for _, s := range seeks {
		switch d := &s.found; {
		case d.offset == none || d.err != nil:
		// Below the index's first record, offsets without a record look like records without a timestamp.
		case d.earliest.Before(kafka.FirstTimestamp) && !d.latest.Before(kafka.FirstTimestamp):
			d.doubt = NotReadable
		case d.earliest.Before(kafka.FirstTimestamp):
			d.doubt = Undated
		case !d.earliest.Before(horizon):
			d.doubt = DatedAhead
		}
	}
	return nil
}

func (r *Reader) dateByIndex(ctx context.Context, seeks []*seek, horizon time.Time, isSharp sharpness) error {
	offsets := map[names.Key][]int64{}
	for _, s := range seeks {
		offsets[s.partition] = append(offsets[s.partition], s.from)
	}
	timelines, err := searchTimes(ctx, r.cluster, offsets, horizon, isSharp)
	if err != nil {
		return err
	}
	for _, s := range seeks {
		t := timelines[s.partition]
		s.found = dated{offset: s.from, err: t.err}
		s.found.earliest, s.found.latest = t.bounds(s.from)
		// A transactional log ends in a marker, which stays a stopped group's lag for ever.
		if s.from == s.end-1 || t.isBlind {
			s.found.doubt = NotReadable
		}
	}
	return nil
}
