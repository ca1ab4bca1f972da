package backup

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/marks"
	"terraform.local/kafka/terraform-provider-share/internal/monitor"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/position"
)

// Taker takes backups of one cluster. It only reads.
type Taker struct {
	Cluster   *kafka.Client
	Positions *position.Reader
}

// Impossible is why a fleet that was read whole has no backup.
type Impossible struct{ error }

// ErrEmpty is a fleet with nothing to back up. Its file would replace a good one.
var ErrEmpty = errors.New("none of its groups reads a topic, so there is nothing to back up")

// Take backs up a fleet that was read whole, with its positions. It is no backup if anything is unread. It does
// without the states, settings and times that it may not read, which its [Document.Omissions] name.
func (t Taker) Take(ctx context.Context, fleet monitor.Report) (Document, []monitor.Unread, error) {
	d := documentOf(fleet)
	if err := CheckSize(len(d.Groups), d.partitions()); err != nil {
		return Document{}, nil, Impossible{err}
	}
	partitions := names.SortedKeys(fleet.Logs)
	readMetadata := kafka.Async(func() (kafka.Metadata, error) { return t.Cluster.Metadata(ctx, names.TopicsOf(partitions)) })
	// The exact states are later than the fleet's logs, and can have passed their ends.
	readLogs := kafka.Async(func() (map[names.Key]kafka.Log, error) { return t.Cluster.Logs(ctx, partitions) })

	unread, err := t.addSettings(ctx, d)
	if err == nil {
		err = t.placeThoseWithoutOffsets(ctx, d, fleet)
	}
	metadata, undescribed := readMetadata()
	logs, unbounded := readLogs()
	if err := cmp.Or(err, undescribed, unbounded); err != nil {
		return Document{}, nil, err
	}
	if d.partitions() == 0 {
		return Document{}, nil, Impossible{ErrEmpty}
	}

	d.ClusterID = metadata.ClusterID
	for _, p := range partitions {
		topic := metadata.Topics[p.Topic]
		d.Topics[p.Topic] = Topic{topic.ID, topic.Partitions}
		if failure := cmp.Or(topic.Err, logs[p].Err); failure != nil {
			unread = append(unread, monitor.Unread{What: monitor.LogBounds, Name: p.String(), Err: failure})
		}
	}
	if len(unread) > 0 {
		return Document{}, unread, nil
	}
	d.clipTo(logs)
	d.noteOmissionsOfGroups()
	if t.Positions.WantsExact() {
		d.noteMissingStates(fleet, t.Positions.Unavailable())
	}
	unread, err = t.addLogs(ctx, &d, logs)
	if err != nil || len(unread) > 0 {
		return Document{}, unread, err
	}
	if err := d.check(); err != nil {
		return Document{}, nil, err
	}
	return d, nil, nil
}

func (d Document) clipTo(logs map[names.Key]kafka.Log) {
	for _, group := range d.Groups {
		for key, p := range group.Partitions {
			group.Partitions[key] = p.clippedTo(logs[key].End)
		}
	}
}

func documentOf(fleet monitor.Report) Document {
	d := Document{Marker: marker, Format: format, Topics: map[string]Topic{}, Logs: map[names.Key]Log{}, Groups: map[string]Group{}}
	for id := range fleet.Groups {
		group := Group{Partitions: map[names.Key]Partition{}}
		for key, r := range fleet.Readings(id) {
			group.Partitions[key] = partitionOf(r)
		}
		d.Groups[id] = group
	}
	return d
}

func partitionOf(r position.Reading) Partition {
	if !r.Position().HasOffset() {
		// A member can hold any of the log's records, and acknowledge none.
		return Partition{Offset: new(r.After.Start), HadNoOffset: true}
	}
	resume, finished := r.ResumePoint(), acknowledge.FinishedAbove(r)
	p := Partition{Offset: &resume}
	if len(finished) > 0 {
		p.Frontier = r.Frontier()
		p.Unfinished = place.Between(resume, p.Frontier).Without(finished)
	}
	if back, isMeasured := r.DistanceTo(resume); isMeasured {
		p.Hidden = max(0, back.Replayed.Most-finished.Count())
	} else if !r.ReportsLag {
		p.Hidden = max(0, r.After.End-resume)
	}
	return p
}

func (t Taker) addSettings(ctx context.Context, d Document) (unread []monitor.Unread, err error) {
	all, err := t.Cluster.Settings(ctx, slices.Collect(maps.Keys(d.Groups)))
	for _, id := range slices.Sorted(maps.Keys(all)) {
		switch own := all[id]; {
		case own.Err == nil:
			d.Groups[id] = Group{Settings: own.Settings.Values(), Partitions: d.Groups[id].Partitions}
		case !own.Err.IsDenial():
			unread = append(unread, monitor.Unread{What: monitor.GroupSettings, Name: id, Err: own.Err})
		}
	}
	return unread, err
}

func (t Taker) addLogs(ctx context.Context, d *Document, logs map[names.Key]kafka.Log) (unread []monitor.Unread, err error) {
	denials, err := t.Cluster.ReadDenials(ctx, slices.Collect(maps.Keys(d.Topics)))
	if err != nil {
		return nil, err
	}
	offsets := d.offsets()
	for p := range offsets {
		d.Logs[p] = Log{Start: logs[p].Start, End: logs[p].End}
	}
	maps.DeleteFunc(offsets, func(p names.Key, _ []int64) bool { return denials[p.Topic] != nil })

	// A slow store or a quota must not cost the offsets, which are read already.
	limited, cancel := context.WithTimeout(ctx, kafka.Remaining(ctx)*3/4)
	defer cancel()
	taken, failures, err := marks.Take(limited, t.Cluster, logs, offsets, time.Now())
	var withoutTimes, withFewerRungs []names.Key
	for _, p := range names.SortedKeys(d.Logs) {
		d.Logs[p] = Log{logs[p].Start, logs[p].End, taken[p]}
		if denials[p.Topic] != nil || failures[p] != nil {
			withoutTimes = append(withoutTimes, p)
		} else if taken[p].LacksRungs {
			withFewerRungs = append(withFewerRungs, p)
		}
	}
	d.omissions.Times, d.omissions.Rungs = names.TopicsOf(withoutTimes), names.TopicsOf(withFewerRungs)
	for _, p := range names.SortedKeys(failures) {
		if !failures[p].IsDenial() {
			unread = append(unread, monitor.Unread{What: monitor.Timestamps, Name: p.String(), Err: failures[p]})
		}
	}
	if len(unread) > 0 {
		return unread, ctx.Err()
	}
	return nil, err
}

// offsets has each partition's resume points and frontiers.
func (d Document) offsets() map[names.Key][]int64 {
	offsets := map[names.Key][]int64{}
	for _, group := range d.Groups {
		for key, p := range group.Partitions {
			offsets[key] = append(offsets[key], *p.Offset)
			if p.Frontier > 0 {
				offsets[key] = append(offsets[key], p.Frontier)
			}
		}
	}
	return offsets
}
