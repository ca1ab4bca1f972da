package reset

import (
	"context"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
)

// Drift compares the cluster with a log. Whatever it cannot read keeps its last
// findings, and gets a notice.
func (e *Engine) Drift(ctx context.Context, log history.Log, last position.Drift) (position.Drift, []Notice, error) {
	d := &driftCheck{entries: map[names.Key]history.Entry{}, last: last, found: position.Drift{}}
	watched := slices.DeleteFunc(log.Entries(), func(entry history.Entry) bool { return !shouldLast(entry) })
	if len(watched) == 0 {
		return d.found, nil, nil
	}
	var altered []names.Key
	for _, entry := range watched {
		if !entry.Key.IsTopic() {
			altered, d.entries[entry.Key] = append(altered, entry.Key), entry
		}
	}
	metadata, err := e.cluster.Metadata(ctx, names.TopicsOf(altered))
	if err != nil {
		return nil, nil, err
	}
	if slices.ContainsFunc(watched, func(entry history.Entry) bool { return entry.Origin.Cluster != metadata.ClusterID }) {
		return position.Drift{position.WholeGroup: {position.ClusterChanged}}, nil, nil
	}

	group, err := e.cluster.Inspect(ctx, log.Group())
	switch {
	case err != nil:
		return nil, nil, err
	case group.Err != nil:
		return nil, nil, group.Err
	case group.Type != kafka.ShareGroup:
		return position.Drift{position.WholeGroup: {position.GroupDeleted}}, nil, nil
	}

	sameTopic := d.compareTopics(altered, metadata)
	readings, err := e.positions.Read(ctx, log.Group(), sameTopic)
	if err != nil {
		return nil, nil, err
	}
	for _, p := range sameTopic {
		d.comparePartition(p, readings[p])
	}
	return d.found, d.notices, nil
}

// shouldLast reports whether an entry had an effect that a refresh can watch.
func shouldLast(entry history.Entry) bool {
	hadOffset := slices.ContainsFunc(entry.Before, func(s history.Standing) bool { return s.Position.HasOffset() })
	return entry.Outcome == kafka.Succeeded && (hadOffset || !entry.Key.IsTopic())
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
