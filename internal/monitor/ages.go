package monitor

import (
	"context"
	"maps"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// groupPartition is a group's partition.
type groupPartition struct {
	group     string
	partition names.Key
}

// addRecords finds each group's oldest unfinished record, and if asked the one that it would resume at.
func (m Monitor) addRecords(ctx context.Context, r *Report, withResumeTimes bool, limits ageLimits) error {
	r.oldest, r.resumed = map[groupPartition]*position.Seek{}, map[groupPartition]*position.Seek{}
	for id := range r.Groups {
		for p, reading := range r.Readings(id) {
			if oldest, waits := reading.Oldest(); waits {
				r.oldest[groupPartition{id, p}] = reading.SeekUnfinished(p, oldest)
			}
			if resume := reading.ResumePoint(); withResumeTimes && resume != place.None && resume < reading.After.End {
				r.resumed[groupPartition{id, p}] = reading.SeekUnfinished(p, resume)
			}
		}
	}
	if len(r.Groups) > 1 && len(r.oldest) > 0 {
		m.Cluster.Progress(ctx, "Finding the times of %d groups' records", len(r.Groups))
	}

	// An age needs far fewer probes than an exact time, as groups that stand close together share them.
	isSharp, asked := position.ToTheMillisecond, r.firstAsked()
	if !withResumeTimes {
		isSharp = func(p names.Key, earliest, latest time.Time) bool {
			return position.IsCloseEnough(asked, earliest, latest) && !limits.liesBetween(p.Topic, earliest, latest)
		}
	}
	seeks := slices.AppendSeq(slices.Collect(maps.Values(r.oldest)), maps.Values(r.resumed))
	if err := m.Positions.Date(ctx, seeks, isSharp); err != nil {
		return err
	}
	if err := m.passOverAborted(ctx, r); err != nil {
		return err
	}

	for at, s := range r.oldest {
		if s.Found.Offset == place.None && mayHideHoles(r.Reading(at.group, at.partition)) {
			s.Found.Doubt = position.NotExact
		}
	}
	for _, s := range seeks {
		r.noteUnread(Timestamps, s.Partition.String(), s.Found.Err)
	}
	return nil
}

// mayHideHoles reports whether some of the lag may lie below the progress.
func mayHideHoles(r position.Reading) bool {
	return r.Exact.State == nil && r.Position().High > max(r.Offset.Start, r.After.Start)
}

// passOverAborted seeks on from an aborted record, for the groups that will never be given it.
func (m Monitor) passOverAborted(ctx context.Context, r *Report) error {
	atAborted := map[string][]*position.Seek{}
	for _, seeks := range []map[groupPartition]*position.Seek{r.oldest, r.resumed} {
		for at, s := range seeks {
			if s.Found.IsAborted {
				atAborted[at.group] = append(atAborted[at.group], s)
			}
		}
	}
	settings, err := m.Cluster.Settings(ctx, slices.Collect(maps.Keys(atAborted)))
	if err != nil {
		return err
	}
	var again []*position.Seek
	for id, group := range settings {
		for _, s := range atAborted[id] {
			if group.Err != nil {
				message := "The record is in an aborted transaction, and the group's " + kafka.IsolationSetting + " cannot be read."
				s.Found.Err = &status.Error{Code: group.Err.Code, Message: message, ACL: group.Err.ACL}
			} else if group.ReadsCommitted() {
				counts := s.Counts
				s.Counts = func(record kafka.Record) bool { return !record.IsAborted && counts(record) }
				again = append(again, s)
			}
		}
	}
	return m.Positions.Date(ctx, again, position.ToTheMillisecond)
}

// firstAsked is a time at which no group had got further than it was read to be.
func (r Report) firstAsked() time.Time {
	first := time.Now()
	for _, group := range r.Groups {
		if !group.Asked.IsZero() && group.Asked.Before(first) {
			first = group.Asked
		}
	}
	return first
}

// Age is how long the oldest unfinished record had waited when the group was read, or 0 if none is.
type Age struct {
	time.Duration
	IsKnown bool
	// Doubt is unset where the group has no offset or lag, or where an error tells why.
	Doubt position.Doubt
}

// Age is that of a group's partition.
func (r Report) Age(group string, p names.Key) Age {
	s, asked := r.oldest[groupPartition{group, p}], r.Groups[group].Asked
	if s == nil {
		return Age{IsKnown: r.Reading(group, p).IsMeasured()}
	}
	switch d := s.Found; {
	case !d.IsKnown():
		return Age{Doubt: d.Doubt}
	case d.Offset == place.None:
		return Age{IsKnown: true}
	case d.Latest.Sub(d.Earliest) > time.Second && !position.IsCloseEnough(asked, d.Earliest, d.Latest):
		return Age{Doubt: position.NotReadable}
	}
	return Age{Duration: max(0, asked.Sub(s.Found.Latest)), IsKnown: true}
}

// ResumeTime is the timestamp of the record that a group would resume at. It is zero if that is not known.
func (r Report) ResumeTime(group string, p names.Key) time.Time {
	if s := r.resumed[groupPartition{group, p}]; s != nil {
		return s.Found.Time()
	}
	return time.Time{}
}

// Doubts has the partitions in which some group's age is in doubt.
func (r Report) Doubts() map[names.Key]position.Doubt {
	doubts := map[names.Key]position.Doubt{}
	for at := range r.oldest {
		if doubt := r.Age(at.group, at.partition).Doubt; doubt != position.NoDoubt {
			doubts[at.partition] = max(doubts[at.partition], doubt)
		}
	}
	return doubts
}
