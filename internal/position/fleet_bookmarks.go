package position

import (
	"context"
	"maps"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// Bookmark finds a group's place again in a copy of a log that has other offsets.
//
// Its time is that of a committed record with no unfinished one before it. The copy has that record
// too, so its first record from that time on comes no later, in whatever order its timestamps are.
type Bookmark struct {
	// Time is zero if there is no such record, or the topic may not be read. The place is then the log's start.
	Time time.Time
	// Repeats counts the finished offsets from that place on, in this log.
	Repeats int64
}

// Bookmark is that of a group's partition.
func (f Fleet) Bookmark(group string, p names.Key) Bookmark { return f.bookmarks[place{group, p}] }

func isAnchor(record kafka.Record) bool {
	isCommitted := !record.IsAborted && !record.IsUndecided
	return isCommitted && !record.Time.Before(firstTimestamp) && time.Until(record.Time) < MaxClockLead
}

// furthestAnchor is how many offsets away one is looked for.
const furthestAnchor = 4096

func (r *Reader) addBookmarks(ctx context.Context, f *Fleet) (err error) {
	if f.Metadata, err = r.cluster.Metadata(ctx, names.TopicsOf(names.SortedKeys(f.Logs))); err != nil {
		return err
	}
	times, err := r.chooseAnchors(ctx, f)
	if err != nil {
		return err
	}
	probes := map[names.Key][]time.Time{}
	for at, anchor := range times {
		if !anchor.IsZero() {
			probes[at.partition] = append(probes[at.partition], anchor)
		}
	}
	for p, asked := range probes {
		slices.SortFunc(asked, time.Time.Compare)
		probes[p] = slices.CompactFunc(asked, time.Time.Equal)
	}
	located, err := r.cluster.LocateEach(ctx, probes)
	if err != nil {
		return err
	}

	f.bookmarks = make(map[place]Bookmark, len(times))
	for at, anchor := range times {
		reading := f.Reading(at.group, at.partition)
		from := reading.After.Start
		if i, isProbed := slices.BinarySearchFunc(probes[at.partition], anchor, time.Time.Compare); isProbed {
			from = max(from, located[at.partition][i].Offset)
		}
		distance, _ := reading.DistanceTo(from)
		f.bookmarks[at] = Bookmark{anchor, max(distance.Replayed.Most, reading.ResumePoint()-from)}
	}
	return nil
}

// chooseAnchors has a time for each partition with an offset: that of the first record from its resume point on, or else of one below.
func (r *Reader) chooseAnchors(ctx context.Context, f *Fleet) (map[place]time.Time, error) {
	times, pending := map[place]time.Time{}, map[place]*seek{}
	for id := range f.Groups {
		for p, reading := range f.Readings(id) {
			at, resume := place{id, p}, reading.ResumePoint()
			if oldest := f.oldest[at]; oldest != nil && oldest.from == resume && oldest.found.isAnchor {
				times[at] = oldest.found.earliest
			} else if resume != none {
				times[at], pending[at] = time.Time{}, reading.seekFrom(p, resume)
			}
		}
	}
	for back := int64(1); len(pending) > 0; back *= 8 {
		if err := r.dateByRecords(ctx, slices.Collect(maps.Values(pending))); err != nil {
			return nil, err
		}
		for at, s := range pending {
			reading := f.Reading(at.group, at.partition)
			end := min(reading.ResumePoint(), reading.After.End)
			pending[at] = &seek{partition: at.partition, from: max(reading.After.Start, end-back), end: end, counts: isAnchor}
			switch {
			case s.found.isAnchor:
				times[at] = s.found.earliest
			case s.found.err.IsDenial():
			case f.noteUnread(Timestamps, at.partition.String(), s.found.err):
			case back <= furthestAnchor && pending[at].from < s.from:
				continue
			}
			delete(pending, at)
		}
	}
	return times, nil
}

// Anchor is the record that a [Bookmark] has the time of, and the offsets to look for it in.
type Anchor struct {
	Time      time.Time
	From, End int64
}

// FindAnchors lists the partitions that have theirs.
func (r *Reader) FindAnchors(ctx context.Context, anchors map[names.Key]Anchor) (found []names.Key, err error) {
	var seeks []*seek
	for p, anchor := range anchors {
		hasItsTime := func(record kafka.Record) bool { return record.Time.UnixMilli() == anchor.Time.UnixMilli() }
		seeks = append(seeks, &seek{partition: p, from: anchor.From, end: min(anchor.End, anchor.From+furthestAnchor), counts: hasItsTime})
	}
	if len(seeks) > 0 {
		err = r.dateByRecords(ctx, seeks)
	}
	for _, s := range seeks {
		if s.found.err == nil && s.found.offset != none {
			found = append(found, s.partition)
		}
	}
	return found, err
}
