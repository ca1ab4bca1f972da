package position

import (
	"context"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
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

// Dated is the first record from some offset on.
type Dated struct {
	// Offset is -1 if there is none. If the topic may not be read, it is where the search began.
	Offset int64
	// Earliest and Latest bound its time. They are the same if the record was read.
	Earliest, Latest time.Time
	IsAborted        bool
	Doubt            Doubt
	Err              *status.Error
}

// IsKnown is false if a doubt or an error stands in for the time.
func (d Dated) IsKnown() bool { return d.Doubt == NoDoubt && d.Err == nil }

// Time is that of a real record, at or below this one. It is zero if there is none to trust.
func (d Dated) Time() time.Time {
	if !d.IsKnown() {
		return time.Time{}
	}
	return d.Earliest
}

// Seek is a search for the first record that counts, from an offset up to the log's end.
type Seek struct {
	Partition names.Key
	From, End int64
	// Counts is not asked about markers.
	Counts func(kafka.Record) bool
	Found  Dated
}

func anyRecord(kafka.Record) bool { return true }

// SeekUnfinished is a seek for the first record, from an offset on, that the group may not have finished.
func (r Reading) SeekUnfinished(p names.Key, offset int64) *Seek {
	s := &Seek{Partition: p, From: offset, End: r.After.End, Counts: anyRecord}
	if state := r.Exact.State; state != nil {
		s.Counts = func(record kafka.Record) bool { return state.NextUnfinished(record.Offset) == record.Offset }
	}
	return s
}

// TimesAt returns the time of each partition's first record from an offset on. It is zero if that is not known.
func (r *Reader) TimesAt(ctx context.Context, offsets map[names.Key]int64, logs map[names.Key]kafka.Log) (map[names.Key]time.Time, error) {
	var seeks []*Seek
	for p, offset := range offsets {
		seeks = append(seeks, &Seek{Partition: p, From: offset, End: logs[p].End, Counts: anyRecord})
	}
	err := r.Date(ctx, seeks, ToTheMillisecond)
	times := make(map[names.Key]time.Time, len(seeks))
	for _, s := range seeks {
		times[s.Partition] = s.Found.Time()
	}
	return times, err
}

// Date fills in what each seek finds. It reads the records themselves where it may. Kafka's index of times
// stands in elsewhere: it cannot tell a record from a marker or a gap, nor see one that is dated before an earlier one.
func (r *Reader) Date(ctx context.Context, seeks []*Seek, isSharp Sharpness) error {
	if len(seeks) == 0 {
		return nil
	}
	horizon := time.Now().Add(MaxClockLead)
	if err := r.dateByRecords(ctx, seeks); err != nil {
		return err
	}
	denied := slices.DeleteFunc(slices.Clone(seeks), func(s *Seek) bool { return !s.Found.Err.IsDenial() })
	if err := r.dateByIndex(ctx, denied, horizon, isSharp); err != nil {
		return err
	}
	for _, s := range seeks {
		switch d := &s.Found; {
		case d.Offset == none || d.Err != nil:
		// Below the index's first record, offsets without a record look like records without a timestamp.
		case d.Earliest.Before(kafka.FirstTimestamp) && !d.Latest.Before(kafka.FirstTimestamp):
			d.Doubt = NotReadable
		case d.Earliest.Before(kafka.FirstTimestamp):
			d.Doubt = Undated
		case !d.Earliest.Before(horizon):
			d.Doubt = DatedAhead
		}
	}
	return nil
}

func (r *Reader) dateByIndex(ctx context.Context, seeks []*Seek, horizon time.Time, isSharp Sharpness) error {
	offsets := map[names.Key][]int64{}
	for _, s := range seeks {
		offsets[s.Partition] = append(offsets[s.Partition], s.From)
	}
	timelines, err := searchTimes(ctx, r.cluster, offsets, horizon, isSharp)
	if err != nil {
		return err
	}
	for _, s := range seeks {
		t := timelines[s.Partition]
		s.Found = Dated{Offset: s.From, Err: t.err}
		s.Found.Earliest, s.Found.Latest = t.bounds(s.From)
		// A transactional log ends in a marker, which stays a stopped group's lag for ever.
		if s.From == s.End-1 || t.isBlind {
			s.Found.Doubt = NotReadable
		}
	}
	return nil
}
