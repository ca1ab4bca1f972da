package drift

import (
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// comparison is a report in the making.
type comparison struct {
	Report
	altered map[names.Key]run.Attempt
	last    position.Drift
}

func newComparison(watched []run.Entry, last position.Drift) *comparison {
	report := Report{Findings: position.Drift{}, Lost: map[names.Key]int64{}, Unchecked: map[names.Key]*status.Error{}}
	d := &comparison{Report: report, altered: map[names.Key]run.Attempt{}, last: last}
	for _, entry := range watched {
		if !entry.Key.IsTopic() {
			d.altered[entry.Key] = entry.Attempt
		}
	}
	return d
}

// compareTopics returns the partitions whose topic is still the one that was reset.
func (d *comparison) compareTopics(metadata kafka.Metadata) (sameTopic []names.Key) {
	altered, partitionsThen := names.SortedKeys(d.altered), map[string]int32{}
	for _, key := range altered {
		now, then := metadata.Topics[key.Topic], d.altered[key].Origin
		switch {
		case now.Err != nil:
		case now.ID != then.TopicID:
			d.Findings.Add(key.Topic, position.TopicRecreated)
		default:
			partitionsThen[key.Topic] = max(partitionsThen[key.Topic], then.Partitions)
			sameTopic = append(sameTopic, key)
		}
	}
	for _, topic := range names.TopicsOf(altered) {
		now := metadata.Topics[topic]
		switch {
		case now.Err.HasCode(status.UnknownTopicOrPartition):
			d.Findings.Add(topic, position.TopicDeleted)
		case now.Err != nil:
			d.keepLast(names.Topic(topic), now.Err)
		case partitionsThen[topic] > 0:
			for number := partitionsThen[topic]; number < now.Partitions; number++ {
				d.Findings.Add(names.Partition(topic, number).String(), position.NewPartition)
			}
		}
	}
	return sameTopic
}

func (d *comparison) comparePartition(key names.Key, r position.Reading) {
	if r.Err() != nil {
		d.keepLast(key, r.Err())
		return
	}
	name, written := key.String(), d.altered[key]
	d.Findings.Add(name, r.Findings()...)
	d.Lost[key] = r.Lost()
	if r.Position().HasOffset() && r.Offset.Start < written.Offset {
		d.Findings.Add(name, position.Rewound)
	}
	if written.LateOffset == nil {
		return
	}
	// Consumption leaves the start offset behind, so only a reset leaves a group just there.
	if r.Position().IsAt(*written.LateOffset) || slices.Contains(d.last[name], position.ResetElsewhere) {
		d.Findings.Add(name, position.ResetElsewhere)
	}
}

func (d *comparison) compareEpochs(known Epochs, readings map[names.Key]position.Reading, group kafka.Group) {
	d.Epochs = Epochs{}
	for key, written := range d.altered {
		r, isSameTopic := readings[key]
		if known.isResetElsewhere(d.Epochs, written, r.Exact.State, group) && isSameTopic {
			d.Findings.Add(key.String(), position.ResetElsewhere)
		}
	}
}

func (d *comparison) keepLast(unread names.Key, err *status.Error) {
	for name, findings := range d.last {
		key, _ := names.ParseKey(name)
		isInUnreadTopic := unread.IsTopic() && key.Topic == unread.Topic
		if key == unread || isInUnreadTopic {
			d.Findings.Add(name, findings...)
		}
	}
	d.Unchecked[unread] = err
}
