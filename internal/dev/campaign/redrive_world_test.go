package campaign

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// A redrive's group reads orders, and a topic for retries.
const (
	redrivenGroup, retries, deadLetters = "pay-a", "retries", "dlq.pay-a"
	ordersAtFirst                       = 8
)

// place is where a record lies.
type place struct {
	key    string
	offset int64
}

func (p place) String() string { return fmt.Sprint(p.key, "@", p.offset) }

// copied is a record that a redrive has appended.
type copied struct {
	at, source place
	trigger    string
	// round is the one after which it was first seen.
	round int
}

// redriveWorld is all that the brokers' logs have ever had, also what retention has removed since.
type redriveWorld struct {
	records map[string][]*kgo.Record
	starts  map[string]int64
	copies  []copied
	letters []place
	// invalid has the values that the topic for retries never takes.
	invalid [][]byte
}

func (r *redriving) createLogs() {
	r.kafka, r.began = kafkatest.New(r, kafkatest.Options{Brokers: 2, InMemory: true, Fates: true}), time.Now()
	r.records, r.starts = map[string][]*kgo.Record{"orders:0": nil, "orders:1": nil, retries + ":0": nil}, map[string]int64{}
	if r.oneIn(2) {
		r.kafka.PublishStates(r)
	}
	r.kafka.CreateTopicWith(r, "orders", 2, nil)
	r.kafka.CreateTopicWith(r, retries, 1, nil)
	r.kafka.CreateTopicWith(r, deadLetters, 1, nil)
	for partition := range int32(2) {
		records := make([]*kgo.Record, ordersAtFirst)
		for i := range records {
			records[i] = &kgo.Record{Key: fmt.Append(nil, "order-", partition, i), Value: r.noise()}
		}
		if r.oneIn(4) {
			r.invalid = append(r.invalid, pick(r.trial, records...).Value)
		}
		r.kafka.AppendDirectly(r, "orders", partition, records...)
	}
	r.readLogs()
	r.finishAll()
	r.reject(10)
}

// noise does not compress.
func (r *redriving) noise() []byte {
	noise := make([]byte, 8)
	for i := range noise {
		noise[i] = byte(r.random.Uint32())
	}
	return noise
}

func (r *redriving) partitions() []string { return slices.Sorted(maps.Keys(r.records)) }

// readLogs returns the copies that are new.
func (r *redriving) readLogs() []copied {
	known := len(r.copies)
	for _, key := range r.partitions() {
		for _, record := range r.kafka.ReadDirectly(r, topicOf(key), partitionOf(key), int64(len(r.records[key]))) {
			if r.records[key] = append(r.records[key], record); len(record.Headers) > 0 {
				r.copies = append(r.copies, r.copyIn(key, record))
			}
		}
	}
	for _, c := range r.copies[known:] {
		r.tell("    %v is a copy of %v, by %s", c.at, c.source, c.trigger)
	}
	return r.copies[known:]
}

func (r *redriving) copyIn(key string, record *kgo.Record) copied {
	var origin struct {
		Trigger, Topic string
		Partition      int32
		Offset         int64
	}
	if err := json.Unmarshal(record.Headers[len(record.Headers)-1].Value, &origin); err != nil {
		r.Fatalf("the header of a copy: %v", err)
	}
	return copied{place{key, record.Offset}, place{kafkatest.Key(origin.Topic, origin.Partition), origin.Offset}, origin.Trigger, r.round}
}

func (r *redriving) recordAt(p place) *kgo.Record { return r.records[p.key][p.offset] }

func (r *redriving) isGone(p place) bool { return p.offset < r.starts[p.key] }

// finishAll puts the group at the end of every log.
func (r *redriving) finishAll() {
	ends := map[string][]int64{}
	for _, key := range r.partitions() {
		ends[topicOf(key)] = append(ends[topicOf(key)], int64(len(r.records[key])))
	}
	for topic, offsets := range ends {
		r.kafka.SetOffsets(r, redrivenGroup, topic, offsets...)
	}
}

// reject writes letters about the first records, and about copies. Some are duplicates, as Kafka's can be.
func (r *redriving) reject(count int) {
	letters := make([]*kgo.Record, count)
	for i := range letters {
		about := place{pick(r.trial, "orders:0", "orders:1"), r.random.Int64N(ordersAtFirst)}
		if len(r.copies) > 0 && r.oneIn(2) {
			about = pick(r.trial, r.copies...).at
		}
		r.letters = append(r.letters, about)
		letters[i] = kafkatest.LetterAbout(deadLetters, redrivenGroup, topicOf(about.key), partitionOf(about.key), about.offset)
	}
	r.tell("the group rejects %v", r.letters[len(r.letters)-count:])
	r.kafka.AppendDirectly(r, deadLetters, 0, letters...)
}

func (r *redriving) changeLogs() {
	time.Sleep(time.Second)
	const grown = retries + ":1"
	switch _, hasGrown := r.records[grown]; {
	case r.oneIn(5):
		r.expireRetries()
	case r.oneIn(4) && !hasGrown:
		r.tell("%s grows", retries)
		r.kafka.GrowTopic(r, retries, 2)
		r.records[grown] = nil
		r.finishAll()
	default:
		r.finishAll()
		r.reject(1 + r.random.IntN(4))
	}
}

// expireRetries removes what would show whether a chunk in doubt was copied.
func (r *redriving) expireRetries() {
	const key = retries + ":0"
	r.kafka.AppendDirectly(r, retries, 0, &kgo.Record{Value: r.noise()})
	r.readLogs()
	r.starts[key] = int64(len(r.records[key]))
	r.tell("retention empties %s", key)
	r.kafka.DeleteRecords(r, retries, 0, r.starts[key])
	r.finishAll()
}
