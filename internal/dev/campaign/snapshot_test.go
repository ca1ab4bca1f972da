package campaign

import (
	"maps"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// snapshot is the truth at one moment.
type snapshot struct {
	// logs is by key, and generations counts how often each topic has been created.
	logs        map[string]log
	generations map[string]int
	// groups has those that exist, and busy those that have a member.
	groups, busy []string
	// standings is by group, and then by key.
	standings map[string]map[string]kafkatest.Standing
	// events counts the brokers' so far, and changes those that the run has made to the world.
	events, changes int
}

// log has a partition's records, each known by its time.
type log []time.Time

func (r *trial) observe() snapshot {
	s := snapshot{
		logs: r.logs, generations: r.generations, groups: r.kafka.ShareGroups(r), busy: slices.Collect(maps.Keys(r.members)),
		standings: map[string]map[string]kafkatest.Standing{}, events: len(r.kafka.Events()), changes: r.changes,
	}
	for _, group := range groups {
		s.standings[group] = r.kafka.Standings(group)
	}
	return s
}

// nowhere is the standing of a partition without an offset.
var nowhere = kafkatest.Standing{Start: -1}

func hasOffset(s kafkatest.Standing) bool { return s.Start >= 0 }

func standingIn(standings map[string]kafkatest.Standing, partition string) kafkatest.Standing {
	if standing, has := standings[partition]; has {
		return standing
	}
	return nowhere
}

func (s snapshot) at(group, partition string) kafkatest.Standing {
	return standingIn(s.standings[group], partition)
}

// reads reports whether a group has an offset in any of a key's partitions.
func (s snapshot) reads(group, key string) bool {
	return slices.ContainsFunc(s.partitionsOf(key), func(partition string) bool { return hasOffset(s.at(group, partition)) })
}

// lists is [snapshot.reads] for a client, from which Kafka can hide a first offset.
func (s snapshot) lists(group, key string) bool {
	return slices.ContainsFunc(s.partitionsOf(key), func(partition string) bool {
		return hasOffset(s.at(group, partition)) && !s.at(group, partition).IsUnlisted
	})
}

// partitionsOf lists a key's, in order.
func (s snapshot) partitionsOf(key string) (partitions []string) {
	for partition := range s.logs {
		if partition == key || topicOf(partition) == key {
			partitions = append(partitions, partition)
		}
	}
	slices.SortFunc(partitions, func(a, b string) int { return int(partitionOf(a) - partitionOf(b)) })
	return partitions
}

func (s snapshot) end(partition string) int64 { return int64(len(s.logs[partition])) }

func (s snapshot) entry(key string) entry { return entry{key, s.generations[topicOf(key)]} }

func topicOf(key string) string {
	topic, _, _ := strings.Cut(key, ":")
	return topic
}

func partitionOf(key string) int32 {
	_, number, _ := strings.Cut(key, ":")
	return int32(must(strconv.Atoi(number)))
}

func isDelete(key string) bool { return !strings.Contains(key, ":") }

// offsets is a set of one partition's, with a bit for each.
type offsets uint64

const mostRecords = 64

func below(end int64) offsets { return 1<<max(end, 0) - 1 }

func offsetsOf(list ...int64) (set offsets) {
	for _, offset := range list {
		set |= 1 << offset
	}
	return set
}

func finished(s kafkatest.Standing) offsets { return below(s.Start) | offsetsOf(s.Acknowledged...) }

func (o offsets) count() int { return bits.OnesCount64(uint64(o)) }

func (o offsets) list() (list []int64) {
	for offset := range int64(mostRecords) {
		if o&offsetsOf(offset) != 0 {
			list = append(list, offset)
		}
	}
	return list
}
