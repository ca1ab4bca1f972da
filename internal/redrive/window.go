package redrive

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/position"
)

// window is a log from its first record at or after the query's since.
type window struct {
	kafka.Log
	// isCut is true if retention may have removed some of it.
	isCut bool
}

func (p *planning) windowsOf(ctx context.Context, partitions []names.Key) (map[names.Key]window, error) {
	logs, err := p.Cluster.Logs(ctx, partitions)
	if err != nil {
		return nil, err
	}
	times := map[names.Key]time.Time{}
	if p.query.Since != 0 {
		for _, key := range partitions {
			times[key] = time.UnixMilli(p.query.Since)
		}
	}
	located, err := p.Cluster.Locate(ctx, times)

	windows := make(map[names.Key]window, len(logs))
	for key, log := range logs {
		w := window{Log: log}
		// Where Kafka cannot find the time, the whole log is read.
		if first, isAsked := located[key]; isAsked && first.Err == nil && first.Offset == place.None {
			w.Start = log.End
		} else if isAsked && first.Err == nil {
			w.Start = first.Offset
		}
		w.isCut = p.query.Since != 0 && log.Start > 0 && w.Start == log.Start
		windows[key] = w
	}
	return windows, err
}

// scanned is what one partition of a log has for the query.
type scanned struct {
	sieve *sieve
	// origins has those of the records that are copies, by offset.
	origins map[int64][]origin
}

func (p *planning) selectFromLog(ctx context.Context) error {
	keys := slices.DeleteFunc(names.SortedKeys(p.query.Offsets), func(key names.Key) bool { return !p.query.hasTopic(key.Topic) })
	if p.query.Offsets == nil {
		for _, topic := range p.query.Topics {
			if failure := p.metadata.Topics[topic].Err; failure != nil {
				p.refuse(unreadable(topic, failure))
			}
			keys = append(keys, p.metadata.PartitionsOf(topic)...)
		}
	}
	windows, err := p.windowsOf(ctx, keys)
	if err != nil {
		return err
	}
	readings, err := p.Positions.Read(ctx, p.query.Group, keys)
	if err != nil {
		return err
	}

	all, records := map[names.Key]scanned{}, &atomic.Int64{}
	err = p.eachPartition(ctx, keys, func(key names.Key) error {
		if failure := cmp.Or(windows[key].Err, readings[key].Err()); failure != nil {
			return failure
		}
		found, err := p.scan(ctx, key, windows[key], readings[key], records)
		p.mu.Lock()
		defer p.mu.Unlock()
		if err == nil {
			all[key] = found
		}
		return err
	})
	if records.Load() > MaxRecords {
		p.refuse(Problem{Kind: TooMany})
		return err
	}
	p.leaveOutCopies(all)
	for _, key := range names.SortedKeys(all) {
		p.keep(key, all[key].sieve)
		if windows[key].isCut && p.query.Offsets == nil {
			p.view.CutByRetention = append(p.view.CutByRetention, key)
		}
	}
	return err
}

// A window has ended after lateRecords in a row that are dated well past it. Timestamps need not be in order, so no one record tells.
const lateRecords = 4096

func (p *planning) scan(ctx context.Context, key names.Key, w window, r position.Reading, records *atomic.Int64) (scanned, error) {
	wanted := place.Between(w.Start, w.End)
	if p.query.Offsets != nil {
		wanted = p.query.Offsets[key].Within(place.Between(0, w.End))
	}
	var found, inWindow, aborted place.Spans
	var times View
	origins, late := map[int64][]origin{}, 0
	for record, err := range p.sourceOf(key).records(ctx, wanted) {
		if err != nil {
			return scanned{}, err
		}
		if late++; p.query.Until == 0 || record.Time.Add(-position.MaxClockLead).UnixMilli() < p.query.Until {
			late = 0
		}
		if late == lateRecords && p.query.Offsets == nil {
			break
		}
		found = found.Appending(record.Offset)
		if !p.query.hasTime(record.Time) {
			continue
		}
		if records.Add(1) > MaxRecords {
			break
		}
		inWindow = inWindow.Appending(record.Offset)
		times.noteTime(record.Time)
		if record.IsAborted || record.IsUndecided {
			aborted = aborted.Appending(record.Offset)
		}
		if copied := originsOf(record); copied != nil {
			origins[record.Offset] = copied
		}
	}

	missing := p.query.Offsets[key].Without(found)
	s := newSieve(place.Union(inWindow, missing))
	s.leaveOut(Gone, missing)
	s.leaveOut(Aborted, aborted)
	s.leaveOut(Skipped, p.skippedIn(key))
	s.leaveOutUnfinished(r)
	p.noteTimes(times)
	return scanned{s, origins}, nil
}

func (p *planning) noteTimes(times View) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !times.First.IsZero() {
		p.view.noteTime(times.First)
		p.view.noteTime(times.Last)
	}
}

// leaveOutCopies keeps an earlier redrive from doubling this one.
func (p *planning) leaveOutCopies(all map[names.Key]scanned) {
	isSelected := func(o origin) bool {
		original, isScanned := all[names.Partition(o.Topic, o.Partition)]
		return isScanned && o.TopicID == p.metadata.Topics[o.Topic].ID && original.sieve.left.Has(o.Offset)
	}
	copies := map[names.Key][]int64{}
	for key, found := range all {
		for offset, origins := range found.origins {
			if slices.ContainsFunc(origins, isSelected) {
				copies[key] = append(copies[key], offset)
			}
		}
	}
	for key, offsets := range copies {
		all[key].sieve.leaveOut(CopyOfSelected, place.SpansOf(offsets...))
	}
}
