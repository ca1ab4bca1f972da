package reset

import (
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// survey is what the cluster said of one group's reset. It is plain values, so that a [Pin] can
// freeze it.
type survey struct {
	at    time.Time
	group kafka.Group
	// emptyEpoch is set in a pin. It is the group's once the members that it had then have left.
	emptyEpoch int32
	cluster    run.Cluster
	// unlisted is why the topics of all_topics could not be read.
	unlisted *status.Error
	metadata kafka.Metadata
	readings map[names.Key]position.Reading
	lookups  map[names.Key]lookup
	sources  map[string]*source
	// undone is by trigger.
	undone map[string]undone
	// listedWithoutOffset marks the partitions that the group lists, and for which Kafka gives no offset.
	listedWithoutOffset map[names.Key]bool
	siblings            *ReplayedSiblings

	// mayReadCommitted says whether aborted is worth finding, and is not frozen.
	mayReadCommitted bool
	// These come from a second look. window is zero if it is not needed.
	window  acknowledge.Window
	reaches reaches
	aborted map[names.Key]abortedBatch
}

func canBeReset(group kafka.Group) bool {
	isOfAnotherType := group.Type != kafka.ShareGroup && group.Type != kafka.NoGroup
	return group.Err == nil && group.CanAlter && !isOfAnotherType
}

// isAnswered is false if the group, or any of its partitions, could not be read.
func (s *survey) isAnswered() bool {
	for _, reading := range s.readings {
		if reading.Err() != nil {
			return false
		}
	}
	return s.group.Err == nil
}

func (s *survey) logOf(topic string) run.Log {
	return run.Log{Cluster: s.metadata.ClusterID, TopicID: s.metadata.Topics[topic].ID}
}

// logAround has the latest that is known of a partition's bounds. A lookup comes after
// the reading, and may have seen the log grow.
func (s *survey) logAround(partition names.Key) kafka.Log {
	log := s.readings[partition].After
	log.End = max(log.End, s.lookups[partition].logEnd)
	return log
}

// partitionsOf lists the existing partitions that entries change.
func (s *survey) partitionsOf(keys ...names.Key) (partitions []names.Key) {
	for _, key := range keys {
		if key.IsTopic() {
			partitions = append(partitions, s.metadata.PartitionsOf(key.Topic)...)
		} else if s.metadata.Missing(key) == nil {
			partitions = append(partitions, key)
		}
	}
	return partitions
}
