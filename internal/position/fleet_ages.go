package position

import (
	"context"
	"maps"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// place is a group's partition.
type place struct {
	group     string
	partition names.Key
}

// addRecords finds each group's oldest unfinished record, and if asked the one that it would resume at.
func (r *Reader) addRecords(ctx context.Context, f *Fleet, withResumeTimes bool, limits ageLimits) error {
	f.oldest, f.resumed = map[place]*seek{}, map[place]*seek{}
	for id := range f.Groups {
		for p, reading := range f.Readings(id) {
			if oldest, waits := reading.Oldest(); waits {
				f.oldest[place{id, p}] = reading.seekFrom(p, oldest)
			}
			if resume := reading.ResumePoint(); withResumeTimes && resume != none && resume < reading.After.End {
				f.resumed[place{id, p}] = reading.seekFrom(p, resume)
			}
		}
	}
	if len(f.Groups) > 1 && len(f.oldest) > 0 {
		r.cluster.Progress(ctx, "Finding the times of %d groups' records", len(f.Groups))
	}

	// An age needs far fewer probes than an exact time, as groups that stand close together share them.
	isSharp, asked := exactly, f.firstAsked()
	if !withResumeTimes {
		isSharp = func(p names.Key, earliest, latest time.Time) bool {
			return isCloseEnough(asked, earliest, latest) && !limits.liesBetween(p.Topic, earliest, latest)
		}
	}
	seeks := slices.AppendSeq(slices.Collect(maps.Values(f.oldest)), maps.Values(f.resumed))
	if err := r.date(ctx, seeks, isSharp); err != nil {
		return err
	}
	if err := r.passOverAborted(ctx, f); err != nil {
		return err
	}

	for at, s := range f.oldest {
		if s.found.offset == none && f.Reading(at.group, at.partition).mayHideHoles() {
			s.found.doubt = NotExact
		}
	}
	for _, s := range seeks {
		f.noteUnread(Timestamps, s.partition.String(), s.found.err)
	}
	return nil
}

// mayHideHoles reports whether some of the lag may lie below the progress.
func (r Reading) mayHideHoles() bool {
	return r.Exact.State == nil && r.Position().High > max(r.Offset.Start, r.After.Start)
}

func (r Reading) seekFrom(p names.Key, offset int64) *seek {
	s := &seek{partition: p, from: offset, end: r.After.End, counts: anyRecord}
	if state := r.Exact.State; state != nil {
		s.counts = func(record kafka.Record) bool { return state.NextUnfinished(record.Offset) == record.Offset }
	}
	return s
}

// passOverAborted seeks on from an aborted record, for the groups that will never be given it.
func (r *Reader) passOverAborted(ctx context.Context, f *Fleet) error {
	atAborted := map[string][]*seek{}
	for _, seeks := range []map[place]*seek{f.oldest, f.resumed} {
		for at, s := range seeks {
			if s.found.isAborted {
				atAborted[at.group] = append(atAborted[at.group], s)
			}
		}
	}
	settings, err := r.cluster.Settings(ctx, slices.Collect(maps.Keys(atAborted)))
	if err != nil {
		return err
	}
	var again []*seek
	for id, group := range settings {
		for _, s := range atAborted[id] {
			if group.Err != nil {
				message := "The record is in an aborted transaction, and the group's " + kafka.IsolationSetting + " cannot be read."
				s.found.err = &kafka.Error{Code: group.Err.Code, Message: message, ACL: group.Err.ACL}
			} else if group.ReadsCommitted() {
				counts := s.counts
				s.counts = func(record kafka.Record) bool { return !record.IsAborted && counts(record) }
				again = append(again, s)
			}
		}
	}
	return r.date(ctx, again, exactly)
}

// firstAsked is a time at which no group had got further than it was read to be.
func (f Fleet) firstAsked() time.Time {
	first := time.Now()
	for _, group := range f.Groups {
		if !group.Asked.IsZero() && group.Asked.Before(first) {
			first = group.Asked
		}
	}
	return first
}

// isCloseEnough keeps an age in whole seconds within 5% or a second, whichever is more.
func isCloseEnough(now, earliest, latest time.Time) bool {
	return latest.Sub(earliest) <= max(0, now.Sub(latest)/20-time.Second)
}

// Age is how long the oldest unfinished record had waited when the group was read, or 0 if none is.
type Age struct {
	time.Duration
	IsKnown bool
	// Doubt is unset where the group has no offset or lag, or where an error tells why.
	Doubt Doubt
}

// Age is that of a group's partition.
func (f Fleet) Age(group string, p names.Key) Age {
	s, asked := f.oldest[place{group, p}], f.Groups[group].Asked
	if s == nil {
		return Age{IsKnown: f.Reading(group, p).IsMeasured()}
	}
	switch d := s.found; {
	case !d.isKnown():
		return Age{Doubt: d.doubt}
	case d.offset == none:
		return Age{IsKnown: true}
	case d.latest.Sub(d.earliest) > time.Second && !isCloseEnough(asked, d.earliest, d.latest):
		return Age{Doubt: NotReadable}
	}
	return Age{Duration: max(0, asked.Sub(s.found.latest)), IsKnown: true}
}

// ResumeTime is the timestamp of the record that a group would resume at. It is zero if that is not known.
func (f Fleet) ResumeTime(group string, p names.Key) time.Time {
	if s := f.resumed[place{group, p}]; s != nil {
		return s.found.time()
	}
	return time.Time{}
}

// Doubts has the partitions in which some group's age is in doubt.
func (f Fleet) Doubts() map[names.Key]Doubt {
	doubts := map[names.Key]Doubt{}
	for at := range f.oldest {
		if doubt := f.Age(at.group, at.partition).Doubt; doubt != NoDoubt {
			doubts[at.partition] = max(doubts[at.partition], doubt)
		}
	}
	return doubts
}
