package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

const (
	deadLetterTopic = "dlq." + group
	// replayed is what the reset of examples/demo leaves to consume in each partition.
	replayed = 60
)

// rejected has the offsets that a bad release fails, in each partition.
var rejected = []int64{47, 48, 93}

// showRedrive follows the reset.
func (d *demo) showRedrive() {
	heading("A bad release consumes the replay, and rejects offsets %v of each partition", rejected)
	d.rejectSome()
	d.printOffsets()
	heading("Applying examples/demo/redrive")
	d.run("-chdir=redrive", "apply", "-auto-approve")

	heading("The group is given just those records again, as copies at the log's end")
	received := d.cluster.Drain(d, group, topic, partitions*len(rejected))
	logs := d.cluster.WholeRecords(d, topic)
	want := kafkatest.Received{}
	for partition := range int32(partitions) {
		want[kafkatest.Key(topic, partition)] = kafkatest.Span(records, records+int64(len(rejected))-1)
	}
	if !maps.EqualFunc(received, want, slices.Equal) {
		d.Fatalf("the group was given %v, and not %v", received, want)
	}
	for partition := range int32(partitions) {
		for i, copied := range logs[partition][records:] {
			key, origin := kafkatest.Key(topic, partition), d.originOf(copied)
			fmt.Printf("    %s  offset %d is a copy of offset %d\n", key, copied.Offset, origin)
			if origin != rejected[i] {
				d.Fatalf("that should be a copy of offset %d", rejected[i])
			}
		}
	}
}

// originOf reads the offset in a copy's header, which is the only one of the demo's records.
func (d *demo) originOf(copied *kgo.Record) int64 {
	if len(copied.Headers) != 1 {
		d.Fatalf("a copy has the headers %s", copied.Headers)
	}
	var origin struct{ Offset int64 }
	d.must(json.Unmarshal(copied.Headers[0].Value, &origin))
	return origin.Offset
}

// rejectSome returns once the dead-letter topic has the letters.
func (d *demo) rejectSome() {
	if d.cluster.HasDeadLetters() {
		d.cluster.EnableDeadLetters(d)
		d.cluster.CreateDeadLetterTopic(d, group, deadLetterTopic)
	}
	d.cluster.ConsumeWith(d, group, topic, partitions*replayed, func(offset int64) kgo.AckStatus {
		if slices.Contains(rejected, offset) {
			return kgo.AckReject
		}
		return kgo.AckAccept
	})
	if d.cluster.HasDeadLetters() {
		d.awaitLetters()
	} else {
		d.writeLetters()
	}
}

// awaitLetters goes by the lag, as Kafka finishes a rejected record only once it has written the letter.
func (d *demo) awaitLetters() {
	hasLag := func(offset kafkatest.StoredOffset) bool { return offset.Lag != 0 }
	deadline := time.Now().Add(time.Minute)
	for slices.ContainsFunc(slices.Collect(maps.Values(d.cluster.Offsets(d, group))), hasLag) {
		if time.Now().After(deadline) {
			d.Fatalf("Kafka has not written the dead letters within a minute")
		}
		time.Sleep(100 * time.Millisecond)
	}
}

func (d *demo) writeLetters() {
	fmt.Println("    This cluster writes no dead letters, so the demo writes those that Kafka 4.4 would.")
	d.cluster.CreateTopic(d, deadLetterTopic, 1, 0)
	for partition := range int32(partitions) {
		for _, offset := range rejected {
			d.cluster.ProduceRecords(d, kafkatest.LetterAbout(deadLetterTopic, group, topic, partition, offset))
		}
	}
}
