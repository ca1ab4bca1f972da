package fleet

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// Where a mirror renames orders to primary.orders, producers that fail over write to the standby's own orders. A
// group without an offset there would pass all that came before its first consumer, so a restore gives it the start.

// ownTopics lists the renamed topics whose old name is free here. In the backup's own cluster no producer has failed over.
func (r *restoring) ownTopics() []string {
	if r.metadata.ClusterID == r.Backup.ClusterID {
		return nil
	}
	return r.namesLeftFree()
}

func (r *restoring) namesLeftFree() []string {
	isTaken := map[string]bool{}
	for topic := range r.Backup.Topics {
		isTaken[r.nameOf(topic)] = true
	}
	return slices.DeleteFunc(r.topics(), func(topic string) bool { return isTaken[topic] })
}

// startInOwnTopics adds a target for each partition of those topics in which a group has no offset.
func (r *restoring) startInOwnTopics(ctx context.Context, specs map[string]request.Spec) error {
	topics, err := r.readableOwnTopics(ctx)
	if err != nil || len(topics) == 0 {
		return err
	}
	wanted := map[string][]names.Key{}
	for _, topic := range topics {
		for _, group := range r.readers[topic] {
			for number := range r.metadata.Topics[topic].Partitions {
				wanted[group] = append(wanted[group], names.Partition(topic, number))
			}
		}
	}
	ofExisting := maps.Clone(wanted)
	maps.DeleteFunc(ofExisting, func(group string, _ []names.Key) bool { return r.isNew[group] })
	withoutOffset, err := r.positions.StillWithoutOffsets(ctx, ofExisting)
	if err != nil {
		return err
	}

	for _, group := range slices.Sorted(maps.Keys(wanted)) {
		for _, p := range wanted[group] {
			if r.isNew[group] || slices.Contains(withoutOffset[group], p) {
				r.preview.Remarks.addEntry(StartsInOwnTopic, group, p)
				addLogStart(specs[group], p)
			} else {
				r.preview.Remarks.addEntry(StaysInOwnTopic, group, p)
			}
		}
	}
	return nil
}

// readableOwnTopics remarks on the others. They stop no failover, as producers may never come to them.
func (r *restoring) readableOwnTopics(ctx context.Context) (readable []string, err error) {
	topics := r.ownTopics()
	found := slices.DeleteFunc(slices.Clone(topics), func(topic string) bool { return r.metadata.Topics[topic].Err != nil })
	denials, err := r.cluster.ReadDenials(ctx, found)
	for _, topic := range topics {
		if cmp.Or(r.metadata.Topics[topic].Err, denials[topic]) == nil {
			readable = append(readable, topic)
		} else {
			r.preview.Remarks.add(NoOwnTopic, topic)
		}
	}
	return readable, err
}

// addLogStart counts no repeats, as the backup's groups have finished nothing in that log.
func addLogStart(spec request.Spec, p names.Key) {
	if _, has := spec.Topics[p.Topic]; !has {
		spec.Topics[p.Topic] = request.TopicTarget{Partitions: map[int32]request.Target{}, Repeats: map[int32]int64{}}
	}
	spec.Topics[p.Topic].Partitions[p.Partition] = request.Target{Kind: request.ToEarliest, InCopy: true}
	spec.Topics[p.Topic].Repeats[p.Partition] = 0
}
