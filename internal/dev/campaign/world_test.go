package campaign

import (
	"strings"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

var (
	groups = []string{"workers", "others"}
	topics = []string{"orders", "payments"}
)

const (
	// recordsAtFirst are a minute apart, and the last is from when the run began.
	recordsAtFirst = 30
	// sourceGroup is a consumer group, for from_group.
	sourceGroup = "source"
)

// world is the cluster, and what the run has done to it behind the reset's back.
type world struct {
	kafka *kafkatest.Cluster
	// ends has each topic's log ends, by partition.
	ends        map[string][]int64
	generations map[string]int
	members     []kafkatest.Member
	began       time.Time
}

func (r *trial) createWorld() {
	r.world = world{kafka: kafkatest.New(r, kafkatest.Options{Brokers: 2, InMemory: true}), ends: map[string][]int64{}, generations: map[string]int{}, began: time.Now()}
	for _, topic := range topics {
		r.createTopic(topic)
	}
	r.kafka.SetOffsets(r, groups[0], "orders", pick[int64](r, 5, 25, 25), 25)
	if pick(r, true, false) {
		r.kafka.SetOffsets(r, groups[0], "payments", 25)
	}
}

func (r *trial) createTopic(topic string) {
	r.kafka.CreateTopic(r, topic, 2, 0)
	times := make([]time.Time, recordsAtFirst)
	for i := range times {
		times[i] = r.began.Add(time.Duration(i+1-recordsAtFirst) * time.Minute)
	}
	r.kafka.ProduceAt(r, topic, 0, times...)
	r.kafka.ProduceAt(r, topic, 1, times...)
	r.kafka.Commit(r, sourceGroup, topic, 12, 12)
	r.ends[topic] = []int64{recordsAtFirst, recordsAtFirst}
	r.generations[topic]++
}

func (r *trial) changeWorld() {
	topic := pick(r, topics...)
	switch r.random.IntN(12) {
	case 0, 4:
		r.tell("%s grows", topic)
		r.ends[topic] = append(r.ends[topic], 0)
		r.kafka.GrowTopic(r, topic, int32(len(r.ends[topic])))
	case 1:
		r.tell("%s is created again", topic)
		r.emptyGroup()
		r.kafka.DeleteTopic(r, topic)
		r.createTopic(topic)
	case 2:
		r.tell("records arrive in %s:0", topic)
		r.kafka.Produce(r, topic, 0, 3)
		r.ends[topic][0] += 3
	case 3:
		r.tell("a member joins")
		r.join()
	case 5, 6:
		r.emptyGroup()
		if !r.observe(r.config.group).hasOffset(topic) {
			r.tell("the group gains %s", topic)
			r.kafka.SetOffsets(r, r.config.group, topic, 7, 7)
		}
	default:
		r.consume()
	}
}

func (r *trial) join() { r.members = append(r.members, r.kafka.Join(r, r.config.group, "orders")) }

func (r *trial) emptyGroup() {
	for _, member := range r.members {
		member.Leave()
	}
	r.members = nil
}

// consume moves progress, and as in Kafka leaves the start offsets behind.
func (r *trial) consume() {
	r.emptyGroup()
	now := r.observe(r.config.group)
	for _, topic := range topics {
		for partition, end := range r.ends[topic] {
			key := kafkatest.Key(topic, int32(partition))
			if at := now.places[key]; at.start >= 0 && at.progress < end && pick(r, true, false) {
				r.tell("%s is consumed", key)
				r.kafka.Advance(r, r.config.group, topic, int32(partition), at.progress+1)
			}
		}
	}
}

// place is where a group stands in a partition.
type place struct {
	generation           int
	start, progress, end int64
}

// snapshot is the truth at one moment.
type snapshot struct {
	places map[string]place
	listed map[string]kafkatest.StoredOffset
	// writes and requests count what the ledger has so far.
	writes   int
	requests map[kafkatest.API]int
}

var mutations = []kafkatest.API{kafkatest.Alter, kafkatest.Delete}

func (r *trial) observe(group string) snapshot {
	s := snapshot{places: map[string]place{}, requests: map[kafkatest.API]int{}}
	selection := map[string][]int32{}
	for topic, ends := range r.ends {
		for partition := range ends {
			selection[topic] = append(selection[topic], int32(partition))
		}
	}
	stored := r.kafka.SelectOffsets(r, group, selection)
	for topic, ends := range r.ends {
		for partition, end := range ends {
			key := kafkatest.Key(topic, int32(partition))
			s.places[key] = place{r.generations[topic], stored[key].Start, end - stored[key].Lag, end}
		}
	}
	s.listed, s.writes = r.kafka.Offsets(r, group), len(r.kafka.WriteLog(group))
	for _, api := range mutations {
		s.requests[api] = len(r.kafka.Requests(api, ""))
	}
	return s
}

func topicOf(key string) string {
	topic, _, _ := strings.Cut(key, ":")
	return topic
}

func isDelete(key string) bool { return !strings.Contains(key, ":") }

func (s snapshot) hasOffset(key string) bool {
	for partition, at := range s.places {
		if (partition == key || topicOf(partition) == key) && at.start >= 0 {
			return true
		}
	}
	return false
}
