package reset

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// Finding is one way in which a group is not as it should be. Consumption is
// none, and neither is the retention of records that the group had finished.
type Finding string

// The findings. Only the first three can be judged without a record.
const (
	BelowLogStart  Finding = "below_log_start"
	PastLogEnd     Finding = "past_log_end"
	NoOffset       Finding = "no_offset"
	Rewound        Finding = "rewound"
	NewPartition   Finding = "new_partition"
	TopicRecreated Finding = "topic_recreated"
	TopicDeleted   Finding = "topic_deleted"
	GroupDeleted   Finding = "group_deleted"
	ClusterChanged Finding = "cluster_changed"
)

var findingMeanings = map[Finding]string{
	BelowLogStart:  "Retention has removed records that the group had not read. Find out what they were; the finding goes at the group's next acknowledgement.",
	PastLogEnd:     "The group's start offset is past the end of the log, so it will skip new records. Reset it to an offset in the log.",
	NoOffset:       `The group's offset is gone, so its starting point is not fixed. With share.auto.offset.reset = "latest", records can be lost.`,
	Rewound:        "The start offset is below the one that this reset wrote: something else has moved the group back.",
	NewPartition:   "The partition was added after this reset, which did not set it.",
	TopicRecreated: "The topic has been deleted and created again since this reset, whose offsets went with it.",
	TopicDeleted:   "The topic has been deleted since this reset.",
	GroupDeleted:   "The share group has been deleted since this reset.",
	ClusterChanged: "The provider now talks to another cluster than the one in which this reset ran.",
}

// wholeGroup is the key of findings about the group or the cluster.
const wholeGroup = "*"

// Drift holds findings by key. A key without findings is absent.
type Drift map[string][]Finding

func (d Drift) add(key string, findings ...Finding) {
	for _, finding := range findings {
		if !slices.Contains(d[key], finding) {
			d[key] = append(d[key], finding)
		}
	}
}

// Notes has one note for each finding.
func (d Drift) Notes(group string) (notes []Note) {
	for _, name := range slices.Sorted(maps.Keys(d)) {
		key, err := ParseKey(name)
		place := fmt.Sprintf("%s of group %q", name, group)
		if err != nil {
			place = fmt.Sprintf("group %q", group)
		}
		for _, finding := range d[name] {
			notes = append(notes, Note{
				Key:     key,
				Cause:   string(finding),
				Summary: fmt.Sprintf("Drift in %s: %s", place, finding),
				Detail:  findingMeanings[finding] + " Drift never causes a write: to run the reset again, change trigger.",
			})
		}
	}
	return notes
}

func (r reading) findings() (findings []Finding) {
	position := r.position()
	switch {
	case !position.hasOffset():
		return []Finding{NoOffset}
	case position.Start > r.after.End:
		return []Finding{PastLogEnd}
	// Kafka 4.1 has only the start offset, which trails too far to be judged.
	case r.reportsLag && position.High < r.before.Start:
		return []Finding{BelowLogStart}
	}
	return nil
}

// watched lists the entries whose effect should last.
func (r Record) watched() []Key {
	return slices.DeleteFunc(r.active(), func(key Key) bool {
		e := r.entries[key]
		deletedNothing := key.isTopic() && !slices.ContainsFunc(e.stood, func(s standing) bool { return s.before.hasOffset() })
		return e.outcome != shareoffsets.Succeeded || deletedNothing
	})
}

// Drift compares the cluster with a record. Whatever it cannot read keeps its last
// findings, and gets a note.
func (e *Engine) Drift(ctx context.Context, record Record, last Drift) (Drift, []Note, error) {
	d := &driftCheck{record: record, last: last, found: Drift{}}
	watched := record.watched()
	if len(watched) == 0 {
		return d.found, nil, nil
	}
	var altered []shareoffsets.Partition
	for _, key := range watched {
		if !key.isTopic() {
			altered = append(altered, key.partition())
		}
	}
	metadata, err := e.reader.Metadata(ctx, shareoffsets.TopicsOf(altered))
	if err != nil {
		return nil, nil, err
	}
	if slices.ContainsFunc(watched, func(key Key) bool { return record.entries[key].origin.Cluster != metadata.ClusterID }) {
		return Drift{wholeGroup: {ClusterChanged}}, nil, nil
	}

	group, err := e.reader.Inspect(ctx, record.group)
	switch {
	case err != nil:
		return nil, nil, err
	case group.Err != nil:
		return nil, nil, group.Err
	case group.Type != shareoffsets.ShareGroup:
		return Drift{wholeGroup: {GroupDeleted}}, nil, nil
	}

	sameTopic := d.compareTopics(altered, metadata)
	readings, err := e.read(ctx, record.group, sameTopic)
	if err != nil {
		return nil, nil, err
	}
	for _, p := range sameTopic {
		d.comparePartition(keyOf(p), readings[p])
	}
	return d.found, d.notes, nil
}

type driftCheck struct {
	record      Record
	last, found Drift
	notes       []Note
}

// compareTopics returns the partitions whose topic is still the one that was reset.
func (d *driftCheck) compareTopics(altered []shareoffsets.Partition, metadata shareoffsets.Metadata) (sameTopic []shareoffsets.Partition) {
	partitionsThen := map[string]int32{}
	for _, p := range altered {
		now, then := metadata.Topics[p.Topic], d.record.entries[keyOf(p)].origin
		switch {
		case now.Err != nil:
		case now.ID != then.TopicID:
			d.found.add(p.Topic, TopicRecreated)
		default:
			partitionsThen[p.Topic] = max(partitionsThen[p.Topic], then.Partitions)
			sameTopic = append(sameTopic, p)
		}
	}
	for _, topic := range shareoffsets.TopicsOf(altered) {
		now := metadata.Topics[topic]
		switch {
		case now.Err.HasCode(shareoffsets.UnknownTopicOrPartition):
			d.found.add(topic, TopicDeleted)
		case now.Err != nil:
			d.keepLast(topicKey(topic), now.Err)
		case partitionsThen[topic] > 0:
			for number := partitionsThen[topic]; number < now.Partitions; number++ {
				d.found.add(Key{topic, number}.String(), NewPartition)
			}
		}
	}
	return sameTopic
}

func (d *driftCheck) comparePartition(key Key, r reading) {
	if r.err() != nil {
		d.keepLast(key, r.err())
		return
	}
	d.found.add(key.String(), r.findings()...)
	if r.offset.Start != none && r.offset.Start < d.record.entries[key].offset {
		d.found.add(key.String(), Rewound)
	}
}

func (d *driftCheck) keepLast(unread Key, err *shareoffsets.Error) {
	for name, findings := range d.last {
		if key, _ := ParseKey(name); key == unread || (unread.isTopic() && key.Topic == unread.Topic) {
			d.found.add(name, findings...)
		}
	}
	d.notes = append(d.notes, Note{
		Key:     unread,
		Cause:   err.Code.String(),
		Summary: fmt.Sprintf("Drift in %s of group %q was not checked: %s", unread, d.record.group, err.Code),
		Detail:  Explain(err) + " Its last findings are kept.",
	})
}
