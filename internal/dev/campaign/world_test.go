package campaign

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/zclconf/go-cty/cty"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

var (
	// groups has all that a run may see. The last does not exist at first.
	groups = []string{"pay-a", "pay-b", "ops-a", "pay-c"}
	topics = []string{"orders", "payments"}
)

const (
	// recordsAtFirst are a minute apart, and the last is from when its topic was created.
	recordsAtFirst = 30
	// sourceGroup is a consumer group, for from_group.
	sourceGroup = "source"
)

// world is the cluster, and what the run has done to it behind the provider's back.
type world struct {
	kafka *kafkatest.Cluster
	began time.Time
	// isExact is true if the cluster has a state topic, and hasLowLimit if its groups have a delivery limit of 2.
	isExact, hasLowLimit bool
	// logs and generations are replaced and never changed, so that snapshots can share them.
	logs        map[string]log
	generations map[string]int
	changes     int

	// members has the function by which each busy group's member leaves. Faults add to it too.
	membersMu sync.Mutex
	members   map[string]func()
}

func (r *trial) createWorld(existing []string) {
	options := kafkatest.Options{Brokers: 2, InMemory: true, Fates: true}
	if r.oneIn(3) {
		r.tell("each alter raises the group's epoch")
		r.note("alters raise the epoch")
		options.AltersRaiseEpoch = true
	}
	r.kafka, r.began, r.members = kafkatest.New(r, options), time.Now(), map[string]func(){}
	if r.isExact = !r.oneIn(3); r.isExact {
		r.tell("positions are exact")
		r.note("exact positions")
		r.kafka.PublishStates(r)
	}
	if r.hasLowLimit = r.oneIn(10); r.hasLowLimit {
		r.tell("the delivery limit is 2")
		r.note("a low delivery limit")
		for _, group := range groups {
			r.kafka.SetGroupConfig(r, group, "share.delivery.count.limit", "2")
		}
	}
	for _, topic := range topics {
		first := newRecords(recordsAtFirst, time.Minute)
		r.createTopic(topic, first, first)
	}
	for _, group := range existing {
		r.createGroup(group)
		if r.oneIn(2) {
			r.consume(group)
		}
	}
}

// newRecords end now.
func newRecords(count int, step time.Duration) log {
	records := make(log, count)
	for i := range records {
		records[i] = time.Now().Add(time.Duration(i+1-count) * step).Truncate(time.Millisecond)
	}
	return records
}

func (r *trial) createTopic(topic string, partitions ...log) {
	r.kafka.CreateTopicWith(r, topic, int32(len(partitions)), nil)
	r.logs, r.generations = maps.Collect(maps.All(r.logs)), maps.Collect(maps.All(r.generations))
	maps.DeleteFunc(r.logs, func(key string, _ log) bool { return topicOf(key) == topic })
	for partition, records := range partitions {
		r.produce(topic, partition, records)
	}
	r.kafka.Commit(r, sourceGroup, topic, 12, 12)
	r.generations[topic]++
}

func (r *trial) produce(topic string, partition int, records log) {
	key := kafkatest.Key(topic, int32(partition))
	r.kafka.ProduceDirectly(r, topic, int32(partition), records...)
	r.logs = maps.Clone(r.logs)
	r.logs[key] = slices.Concat(r.logs[key], records)
}

func (r *trial) createGroup(group string) {
	r.kafka.SetOffsets(r, group, "orders", pick[int64](r, 5, 25, 25), 25)
	if offsets := pick(r, nil, []int64{25}, []int64{25, 25}, []int64{25, 25}, []int64{25, 25}); offsets != nil {
		r.kafka.SetOffsets(r, group, "payments", offsets...)
	}
	r.tell("%s stands at %v", group, r.kafka.Standings(group))
}

// changeWorld makes one change, mostly to a group that the main pipeline is about.
func (r *trial) changeWorld() {
	// No two records of a partition have the same time, by which the judge knows them in a copy.
	time.Sleep(time.Second)
	r.changes++
	topic, group, now := pick(r, topics...), pick(r, r.config.groups()...), r.observe()
	switch r.random.IntN(16) {
	case 0, 1:
		r.grow(topic)
	case 2:
		r.createAgain(topic)
	case 3, 4:
		if len(r.logs[topic+":0"])+3 <= mostRecords {
			r.tell("records arrive in %s:0", topic)
			r.produce(topic, 0, newRecords(3, time.Millisecond))
		}
	case 5:
		r.tell("a member joins %s", group)
		r.join(group)
	case 6, 7:
		r.leave(group)
		if !now.reads(group, topic) {
			r.tell("%s gains %s", group, topic)
			r.kafka.SetOffsets(r, group, topic, 7, 7)
		}
	case 8, 9:
		r.createOrDelete(group)
	case 10:
		r.leave(group)
		if now.reads(group, topic) {
			r.tell("%s loses %s", group, topic)
			r.kafka.DeleteOffsets(r, group, topic)
		}
	default:
		r.consumeAll()
	}
}

func (r *trial) grow(topic string) {
	r.tell("%s grows", topic)
	partitions := len(r.observe().partitionsOf(topic))
	r.kafka.GrowTopic(r, topic, int32(partitions+1))
	r.produce(topic, partitions, nil)
}

func (r *trial) createOrDelete(group string) {
	r.leave(group)
	if !slices.Contains(r.kafka.ShareGroups(r), group) {
		r.createGroup(group)
		return
	}
	r.tell("%s is deleted", group)
	r.kafka.DeleteGroup(r, group)
}

// createAgain fills the new topic as a mirror would, or with other records.
func (r *trial) createAgain(topic string) {
	r.leaveAll()
	time.Sleep(time.Second)
	kind := pick(r, "a whole copy", "a copy that lacks the oldest records", "a copy that is behind, and has new records", "other records")
	var partitions []log
	for _, key := range r.observe().partitionsOf(topic) {
		records := r.logs[key]
		switch {
		case len(records) < recordsAtFirst:
		case kind == "a copy that lacks the oldest records":
			records = slices.Concat(records[3:], newRecords(3, time.Millisecond))
		case kind == "a copy that is behind, and has new records":
			records = slices.Concat(records[:20], newRecords(10, time.Millisecond))
		case kind == "other records":
			records = newRecords(recordsAtFirst, time.Millisecond)
		}
		partitions = append(partitions, records)
	}
	if kind == "other records" {
		partitions = partitions[:2]
	}
	r.tell("%s is created again, with %s", topic, kind)
	r.kafka.DeleteTopic(r, topic)
	r.createTopic(topic, partitions...)
}

func (r *trial) join(group string) {
	r.membersMu.Lock()
	defer r.membersMu.Unlock()
	if r.members[group] == nil {
		r.members[group] = r.kafka.Enter(r, group, "orders")
	}
}

func (r *trial) leave(group string) {
	if leave := r.members[group]; leave != nil {
		leave()
		delete(r.members, group)
	}
}

func (r *trial) leaveAll() {
	for group := range r.members {
		r.leave(group)
	}
}

func (r *trial) consumeAll() {
	for _, group := range r.config.groups() {
		r.consume(group)
	}
}

// consume has a member finish some records, and leave holes. As in Kafka, the start offsets stay behind.
func (r *trial) consume(group string) {
	standings := r.kafka.Standings(group)
	if len(standings) == 0 {
		return
	}
	r.join(group)
	for _, key := range slices.Sorted(maps.Keys(standings)) {
		if r.oneIn(3) {
			continue
		}
		// It gives up on no record: Kafka would drop one at its fifth delivery.
		hasHoles := r.oneIn(2)
		finishes := func(offset int64, deliveries int16) bool { return !hasHoles || offset%2 == 0 || deliveries >= 3 }
		r.kafka.Poll(r, group, topicOf(key), partitionOf(key), pick[int32](r, 1, 2, 4, 12), finishes)
	}
	r.leave(group)
	r.tell("%s consumes, up to %v", group, r.kafka.Standings(group))
}

// backUp reads all groups on a calm cluster. It keeps the last backup if there is none to make.
func (r *trial) backUp() *backup {
	provider := r.start("backup")
	defer provider.end()
	given := arguments{"group_pattern": cty.StringVal(anyGroup.String()), "with_positions": cty.True}
	text, isRead := provider.read("share_group_offsets", given, "backup")
	if !isRead || text.IsNull() {
		require.NotNil(r, r.config.backup, "there is no backup: %v", provider.diagnostics)
		return r.config.backup
	}
	made := &backup{text.AsString(), r.observe()}
	r.tell("backup %d is made", made.world.events)
	return made
}

// drain shows that the fates on which the run was judged are those that consumers meet.
func (r *trial) drain() {
	now := r.observe()
	for group, standings := range now.standings {
		for key, standing := range standings {
			given := offsetsOf(r.kafka.Unfinished(r, group, topicOf(key), partitionOf(key))...)
			require.Equal(r, below(now.end(key))&^finished(standing), given, "%s was given other records of %s", group, key)
		}
	}
}
