package reset

import (
	"cmp"
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// StartObstacle is why a topic or a partition is not started.
type StartObstacle struct {
	Key  names.Key
	Kind ObstacleKind
	// Err is set for [NotRead] and [Unproven], and Members for [JoinedFirst].
	Err     *status.Error
	Members []kafka.Member
	// Count is the offsets of [DropsBacklog].
	Count int64
}

// ObstacleKind is a kind of [StartObstacle].
type ObstacleKind int

// The kinds.
const (
	NotRead ObstacleKind = iota
	// JoinedFirst is a topic without any offset, in a group that has members.
	JoinedFirst
	// AwaitsEmptyGroup is a topic that has offsets in some partitions, in a group that has members.
	AwaitsEmptyGroup
	// Unproven is a partition that is listed with no offset, which is also how one reads whose offset Kafka fails to get.
	Unproven
	// OffsetHidden is such a partition, whose offset the state topic has.
	OffsetHidden
	StartInFuture
	// DropsBacklog is a topic that the group has joined, and of which it would get records that lie before the target.
	DropsBacklog
	// OffsetsVanished and StartedElsewhere are topics that have been started, in this cluster or in another.
	OffsetsVanished
	StartedElsewhere
)

// decide is pure. It leaves a partition whose target is a time at the log's end.
func (a StartAt) decide(s startSurvey) FirstOffsets {
	first := FirstOffsets{StartedIn: map[string]string{}}
	for _, topic := range slices.Sorted(maps.Keys(a.Targets)) {
		first.StartedIn[topic] = cmp.Or(a.StartedIn[topic], s.metadata.ClusterID)
		a.decideTopic(topic, s, &first)
	}
	return first
}

func (a StartAt) decideTopic(topic string, s startSurvey, first *FirstOffsets) {
	cluster, isStarted := a.StartedIn[topic]
	whole := names.Topic(topic)
	if unread := s.unreadIn(topic); len(unread) > 0 {
		switch {
		case !isStarted:
			first.Problems = append(first.Problems, unread...)
		case s.metadata.Topics[topic].Err.HasCode(status.UnknownTopicOrPartition):
			first.Notices = append(first.Notices, StartObstacle{Key: whole, Kind: OffsetsVanished})
		default:
			first.Notices = append(first.Notices, unread...)
		}
		return
	}

	partitions := s.metadata.PartitionsOf(topic)
	open := slices.DeleteFunc(slices.Clone(partitions), func(p names.Key) bool { return s.hasOffset(p) && !s.isForgotten(p) })
	isNew, hasMembers := !slices.ContainsFunc(partitions, s.hasOffset), len(s.group.Members) > 0
	target := a.Targets[topic]
	switch {
	case len(open) == 0:
		first.StartedIn[topic] = s.metadata.ClusterID
	case isStarted && cluster != s.metadata.ClusterID:
		first.Notices = append(first.Notices, StartObstacle{Key: whole, Kind: StartedElsewhere})
	case isStarted && isNew:
		first.Notices = append(first.Notices, StartObstacle{Key: whole, Kind: OffsetsVanished})
	case isStarted && hasMembers: // Nothing can be done while consumers run, and nothing is wrong.
	case isNew && hasMembers:
		first.Problems = append(first.Problems, StartObstacle{Key: whole, Kind: JoinedFirst, Members: s.group.Members})
	case hasMembers:
		first.Notices = append(first.Notices, StartObstacle{Key: whole, Kind: AwaitsEmptyGroup})
	case isNew && target.Kind == request.ToTime && target.Number > s.at.Add(position.MaxClockLead).UnixMilli():
		first.Problems = append(first.Problems, StartObstacle{Key: whole, Kind: StartInFuture})
	default:
		for _, p := range open {
			s.decidePartition(p, target, isNew, first)
		}
	}
}

func (s startSurvey) unreadIn(topic string) (unread []StartObstacle) {
	if err := s.metadata.Topics[topic].Err; err != nil {
		return []StartObstacle{{Key: names.Topic(topic), Kind: NotRead, Err: err}}
	}
	for _, p := range s.metadata.PartitionsOf(topic) {
		if err := s.readings[p].Err(); err != nil {
			unread = append(unread, StartObstacle{Key: p, Kind: NotRead, Err: err})
		}
	}
	return unread
}

// decidePartition needs no proof for one that the group does not list, as no consumer would use an offset there.
func (s startSurvey) decidePartition(p names.Key, target request.Target, isTopicNew bool, first *FirstOffsets) {
	reading, stored := s.readings[p], s.states[p]
	switch {
	case s.hasOffset(p):
		first.Due = append(first.Due, FirstOffset{Key: p, Basis: AsStored, Offset: reading.Offset.Start})
	case stored.State != nil:
		first.Problems = append(first.Problems, StartObstacle{Key: p, Kind: OffsetHidden})
	case s.isListed(p) && !stored.HasNoOffset:
		first.Problems = append(first.Problems, StartObstacle{Key: p, Kind: Unproven, Err: stored.Err})
	case !isTopicNew:
		first.Due = append(first.Due, FirstOffset{Key: p, Basis: AtLogStart, Offset: reading.After.Start})
	case target.Kind == request.ToEarliest:
		first.Due = append(first.Due, FirstOffset{Key: p, Offset: reading.After.Start})
	default:
		first.Due = append(first.Due, FirstOffset{Key: p, Offset: reading.After.End})
	}
}

// passedBy counts, by topic, the offsets that lie below some targets.
func (s startSurvey) passedBy(due []FirstOffset) map[string]int64 {
	passed := map[string]int64{}
	for _, first := range due {
		if below := first.Offset - s.readings[first.Key].After.Start; first.Basis == AtTarget && below > 0 {
			passed[first.Key.Topic] += below
		}
	}
	return passed
}

// judgePassed is for a group that does not start at the latest record. In a topic that it has joined, those
// offsets are its backlog, which only a reset may drop. For a new topic, start_at is what overrides the setting.
func (s startSurvey) judgePassed(passed map[string]int64, first *FirstOffsets) {
	first.Passed = map[string]int64{}
	for _, topic := range slices.Sorted(maps.Keys(passed)) {
		if slices.ContainsFunc(s.metadata.PartitionsOf(topic), s.isListed) {
			first.Problems = append(first.Problems, StartObstacle{Key: names.Topic(topic), Kind: DropsBacklog, Count: passed[topic]})
		} else {
			first.Passed[topic] = passed[topic]
		}
	}
}
