package reset

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
)

// Drift is what a refresh found.
type Drift struct {
	Findings position.Drift
	// StillListed has the partitions that read as having no offset, though the group
	// lists them. Kafka answers so too when its brokers fail to reach each other.
	StillListed map[names.Key]bool
	// Lost counts the offsets of each partition that is below the log's start.
	Lost map[names.Key]int64
	// Epochs is nil unless exact states were read.
	Epochs Epochs
	// Notices has what could not be read, and keeps its last findings.
	Notices []Notice
}

// Drift compares the cluster with a log.
func (e *Engine) Drift(ctx context.Context, log history.Log, last position.Drift, epochs Epochs) (Drift, error) {
	d := &driftCheck{entries: map[names.Key]history.Entry{}, last: last, found: position.Drift{}}
	watched := slices.DeleteFunc(log.Entries(), func(entry history.Entry) bool { return !shouldLast(entry) })
	if len(watched) == 0 {
		return Drift{}, nil
	}
	var altered []names.Key
	for _, entry := range watched {
		if !entry.Key.IsTopic() {
			altered, d.entries[entry.Key] = append(altered, entry.Key), entry
		}
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	inspected := kafka.Async(func() (kafka.Group, error) { return e.cluster.Inspect(ctx, log.Group()) })
	// The resets of a plan share these two. What they miss by seconds, the next refresh finds.
	metadata, err := e.cluster.RecentMetadata(ctx, altered)
	if err != nil {
		return Drift{}, err
	}
	if slices.ContainsFunc(watched, func(entry history.Entry) bool { return entry.Origin.Cluster != metadata.ClusterID }) {
		return Drift{Findings: position.Drift{position.WholeGroup: {position.ClusterChanged}}}, nil
	}

	sameTopic := d.compareTopics(altered, metadata)
	logs := kafka.Async(func() (map[names.Key]kafka.Log, error) { return e.cluster.RecentLogs(ctx, metadata, sameTopic) })
	group, err := inspected()
	switch {
	case err != nil:
		return Drift{}, err
	case group.Err != nil:
		return Drift{}, group.Err
	case group.Type != kafka.ShareGroup:
		return Drift{Findings: position.Drift{position.WholeGroup: {position.GroupDeleted}}}, nil
	}

	before, err := logs()
	if err != nil {
		return Drift{}, err
	}
	readings, err := e.positions.Glance(ctx, log.Group(), before)
	denied, isDenied := errors.AsType[position.ExactDenied](err)
	if err != nil && !isDenied {
		return Drift{}, err
	}
	drift := Drift{Findings: d.found, StillListed: e.stillListed(ctx, log.Group(), readings), Lost: map[names.Key]int64{}}
	for _, p := range sameTopic {
		d.comparePartition(p, readings[p])
		drift.Lost[p] = readings[p].Lost()
	}
	if e.positions.IsExact() {
		drift.Epochs = Epochs{}
		for _, p := range altered {
			r, isSameTopic := readings[p]
			if epochs.isResetElsewhere(drift.Epochs, d.entries[p].Attempt, r.Exact.State, group.Epoch) && isSameTopic {
				d.found.Add(p.String(), position.ResetElsewhere)
			}
		}
	}
	drift.Notices = append(d.notices, inexact(sameTopic, func(p names.Key) *kafka.Error { return cmp.Or(denied.Err, readings[p].Exact.Err) })...)
	return drift, nil
}

func (e *Engine) stillListed(ctx context.Context, group string, readings map[names.Key]position.Reading) map[names.Key]bool {
	listing := sync.OnceValue(func() listing { return e.list(ctx, group) })
	listed := map[names.Key]bool{}
	for key, r := range readings {
		if r.Err() == nil && !r.Position().HasOffset() {
			_, listed[key] = listing()[key]
		}
	}
	return listed
}

// shouldLast reports whether an entry had an effect that a refresh can watch.
func shouldLast(entry history.Entry) bool {
	return entry.Outcome == kafka.Succeeded && (entry.HadOffsets() || !entry.Key.IsTopic())
}

type driftCheck struct {
	entries     map[names.Key]history.Entry
	last, found position.Drift
	notices     []Notice
}

// compareTopics returns the partitions whose topic is still the one that was reset.
func (d *driftCheck) compareTopics(altered []names.Key, metadata kafka.Metadata) (sameTopic []names.Key) {
	partitionsThen := map[string]int32{}
	for _, p := range altered {
		now, then := metadata.Topics[p.Topic], d.entries[p].Origin
		switch {
		case now.Err != nil:
		case now.ID != then.TopicID:
			d.found.Add(p.Topic, position.TopicRecreated)
		default:
			partitionsThen[p.Topic] = max(partitionsThen[p.Topic], then.Partitions)
			sameTopic = append(sameTopic, p)
		}
	}
	for _, topic := range names.TopicsOf(altered) {
		now := metadata.Topics[topic]
		switch {
		case now.Err.HasCode(kafka.UnknownTopicOrPartition):
			d.found.Add(topic, position.TopicDeleted)
		case now.Err != nil:
			d.keepLast(names.Topic(topic), now.Err)
		case partitionsThen[topic] > 0:
			for number := partitionsThen[topic]; number < now.Partitions; number++ {
				d.found.Add(names.Partition(topic, number).String(), position.NewPartition)
			}
		}
	}
	return sameTopic
}

func (d *driftCheck) comparePartition(key names.Key, r position.Reading) {
	if r.Err() != nil {
		d.keepLast(key, r.Err())
		return
	}
	d.found.Add(key.String(), r.Findings()...)
	if r.Offset.Start != none && r.Offset.Start < d.entries[key].Offset {
		d.found.Add(key.String(), position.Rewound)
	}
}

func (d *driftCheck) keepLast(unread names.Key, err *kafka.Error) {
	for name, findings := range d.last {
		if key, _ := names.ParseKey(name); key == unread || (unread.IsTopic() && key.Topic == unread.Topic) {
			d.found.Add(name, findings...)
		}
	}
	d.notices = append(d.notices, UncheckedDrift{unread, err})
}
