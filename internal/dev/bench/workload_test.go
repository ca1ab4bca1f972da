//go:build bench

package bench

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// workload is a topic whose records can each be told from their place.
type workload struct {
	t     *testing.T
	lab   *lab
	topic string
	// records counts those of all partitions, without the copies.
	records, valueBytes int
	// values has every record's value somewhere in it.
	values []byte
	// incidents counts the groups that have rejected some.
	incidents int
}

const valuesBytes = 16 << 20

// noise does not compress.
func noise() []byte {
	values := make([]byte, valuesBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(values) // It never fails.
	return values
}

// boilerplate compresses to next to nothing.
func boilerplate() []byte {
	const line = `{"status":"pending","amount":0},`
	return bytes.Repeat([]byte(line), valuesBytes/len(line))
}

func (l *lab) client(t *testing.T, options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(l.address), kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
	require.NoError(t, err)
	return client
}

// newWorkload writes batches of 16 KiB, as Kafka's producer does by default, or else of one record.
func (l *lab) newWorkload(t *testing.T, topic string, records, valueBytes int, values []byte, codec kgo.CompressionCodec) *workload {
	w := &workload{t: t, lab: l, topic: topic, records: records, valueBytes: valueBytes, values: values}
	l.kafka.CreateTopic(t, topic, Partitions, 0)
	producer := l.client(t, kgo.ProducerBatchMaxBytes(int32(max(16<<10, valueBytes+1<<10))), kgo.ProducerBatchCompression(codec))
	defer producer.Close()
	produced := kgo.AbortingFirstErrPromise(producer)
	for i := range records {
		at := spotOf(i)
		producer.Produce(t.Context(), &kgo.Record{Topic: topic, Partition: at.partition, Key: at.key(), Value: w.valueAt(at)}, produced.Promise())
	}
	require.NoError(t, produced.Err())
	return w
}

type spot struct {
	partition int32
	offset    int64
}

// spotOf deals records out to the partitions in turn.
func spotOf(record int) spot { return spot{int32(record % Partitions), int64(record / Partitions)} }

func (p spot) key() []byte { return fmt.Appendf(nil, "%d-%d", p.partition, p.offset) }

func (w *workload) valueAt(p spot) []byte {
	start := (int(p.offset)*Partitions + int(p.partition)) * w.valueBytes % (len(w.values) - w.valueBytes)
	return w.values[start:][:w.valueBytes]
}

// incident is a group that has finished a workload, and has rejected some of it.
type incident struct {
	*workload
	group, deadLetterTopic string
	letters                int
	// rejected has each partition's offsets in order, and ends where its copies are to begin.
	rejected [Partitions][]int64
	ends     []int64
}

// newIncident rejects records at random, and the same ones each time.
func (w *workload) newIncident(letters int) *incident {
	w.incidents++
	group := fmt.Sprint(w.topic, "-", w.incidents)
	in := &incident{workload: w, group: group, deadLetterTopic: "dlq." + group, letters: letters, ends: w.logEnds()}
	w.lab.kafka.SetOffsets(w.t, group, w.topic, in.ends...)
	w.lab.kafka.CreateTopic(w.t, in.deadLetterTopic, 1, 0)

	random := rand.New(rand.NewPCG(1, 0))
	chosen := random.Perm(w.records)[:letters]
	slices.Sort(chosen)
	for together := range slices.Chunk(chosen, 5000) {
		var written []*kgo.Record
		for _, record := range together {
			at := spotOf(record)
			in.rejected[at.partition] = append(in.rejected[at.partition], at.offset)
			written = append(written, kafkatest.LetterAbout(in.deadLetterTopic, group, w.topic, at.partition, at.offset))
		}
		// Consumers work side by side, so letters are only roughly in order.
		random.Shuffle(len(written), func(i, j int) { written[i], written[j] = written[j], written[i] })
		w.lab.kafka.ProduceRecords(w.t, written...)
	}
	return in
}

func (w *workload) logEnds() []int64 {
	listed, err := w.lab.kafka.Admin().ListEndOffsets(w.t.Context(), w.topic)
	require.NoError(w.t, err)
	require.NoError(w.t, listed.Error())
	ends := make([]int64, Partitions)
	for partition, end := range listed[w.topic] {
		ends[partition] = end.Offset
	}
	return ends
}

// expectCopies checks that each partition has gained its rejected records, in their order, and nothing else.
func (in *incident) expectCopies() {
	from := map[int32]kgo.Offset{}
	for partition, end := range in.logEnds() {
		require.EqualValues(in.t, len(in.rejected[partition]), end-in.ends[partition], "copies in partition %d", partition)
		from[int32(partition)] = kgo.NewOffset().At(in.ends[partition])
	}
	left := in.letters
	in.consume(map[string]map[int32]kgo.Offset{in.topic: from}, func(r *kgo.Record) bool {
		source := spot{r.Partition, in.rejected[r.Partition][r.Offset-in.ends[r.Partition]]}
		if !bytes.Equal(r.Key, source.key()) || !bytes.Equal(r.Value, in.valueAt(source)) {
			in.t.Fatalf("offset %d of partition %d is no copy of offset %d", r.Offset, r.Partition, source.offset)
		}
		left--
		return left > 0
	})
}

// consume reads until take wants no more.
func (w *workload) consume(from map[string]map[int32]kgo.Offset, take func(*kgo.Record) (wantsMore bool)) {
	consumer := w.lab.client(w.t, kgo.ConsumePartitions(from))
	defer consumer.Close()
	ctx, cancel := context.WithTimeout(w.t.Context(), 5*time.Minute)
	defer cancel()
	for {
		fetches := consumer.PollFetches(ctx)
		require.NoError(w.t, fetches.Err())
		for record := range fetches.RecordsAll() {
			if !take(record) {
				return
			}
		}
	}
}
