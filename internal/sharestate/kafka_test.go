//go:build kafka

package sharestate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

const lock = time.Second

// world is a broker whose locks expire within a second.
type world struct {
	*kafkatest.Cluster
	client *kafka.Client
}

func newWorld(t *testing.T, pruneEvery time.Duration) world {
	cluster := kafkatest.New(t, kafkatest.Options{Version: kafkatest.VersionFromEnv(), Properties: map[string]string{
		"group.share.record.lock.duration.ms":                    "1000",
		"group.share.min.record.lock.duration.ms":                "1000",
		"group.share.delivery.count.limit":                       "10",
		"share.coordinator.snapshot.update.records.per.snapshot": "200",
		"share.coordinator.state.topic.prune.interval.ms":        fmt.Sprint(pruneEvery.Milliseconds()),
		"share.coordinator.cold.partition.snapshot.interval.ms":  "8000",
	}})
	client, err := kafka.New(kafka.Config{Seeds: cluster.Addresses()})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return world{cluster, client}
}

// together runs a story in ten groups at once, each with its own seed.
func together(run func(t *testing.T, group string, random *rand.Rand)) func(*testing.T) {
	return func(t *testing.T) {
		var runs sync.WaitGroup
		for seed := range uint64(10) {
			runs.Go(func() {
				t.Run(fmt.Sprint(seed), func(t *testing.T) {
					run(t, fmt.Sprint("wörkers-🚚-", seed), rand.New(rand.NewPCG(seed, uint64(len(t.Name())))))
				})
			})
		}
		runs.Wait()
	}
}

func TestOnRealKafka(t *testing.T) {
	w := newWorld(t, 500*time.Millisecond)
	t.Run("a new consumer receives what is unfinished", together(func(t *testing.T, group string, random *rand.Rand) {
		w.begin(t, group)
		w.live(t, group, random)
		w.expectToReceiveTheUnfinished(t, group)
		w.live(t, group, random)
	}))
	require.Eventually(t, func() bool {
		starts, err := w.Admin().ListStartOffsets(t.Context(), Topic)
		return err == nil && slices.ContainsFunc(slices.Collect(maps.Values(starts[Topic])), func(o kadm.ListedOffset) bool { return o.Offset > 0 })
	}, time.Minute, 100*time.Millisecond, "the topic was never pruned")
	t.Run("and after the topic is pruned", together(func(t *testing.T, group string, _ *rand.Rand) { w.expectToReceiveTheUnfinished(t, group) }))
	t.Run("a read outlasts any number of prunes", w.outlastPrunes)
}

// outlastPrunes gives a read the bounds that a log had before its last prunes.
func (w world) outlastPrunes(t *testing.T) {
	const group, resets = "pruned-0", 5
	p := names.Partition(topicOf(group), 0)
	metadata, err := w.client.Metadata(t.Context(), []string{Topic, p.Topic})
	require.NoError(t, err)
	for offset := range int64(resets) {
		w.SetOffsets(t, group, p.Topic, offset) // Each is a snapshot, which lets Kafka prune the last.
	}
	key := Key{group, p}
	stored := key.storedIn(metadata)
	require.Eventually(t, func() bool {
		logs, err := w.client.Logs(t.Context(), []names.Key{stored})
		return err == nil && logs[stored].Start >= resets-1
	}, time.Minute, 100*time.Millisecond, "the partition was never pruned")

	reread := func(staleStarts ...int64) Result {
		query := &Query{Key: key, Described: func() Described { return Described{Start: place.None} }}
		query.Result.Err = &status.Error{Code: status.OffsetOutOfRange}
		readLogs := func(ctx context.Context, partitions []names.Key) (map[names.Key]kafka.Log, error) {
			logs, err := w.client.Logs(ctx, partitions)
			if len(staleStarts) > 0 {
				logs[stored] = kafka.Log{Start: staleStarts[0], End: staleStarts[0] + 1}
				staleStarts = staleStarts[1:]
			}
			return logs, err
		}
		require.NoError(t, rereadPruned(t.Context(), w.client, metadata, []*Query{query}, readLogs))
		return query.Result
	}
	outlasted := reread(0, 1, 2)
	require.Nil(t, outlasted.Err)
	require.EqualValues(t, resets-1, outlasted.State.Start)

	stuck := reread(0, 0)
	require.True(t, stuck.Err.HasCode(status.OffsetOutOfRange), "a start that stays where it is ends the read")
}

func topicOf(group string) string { return "orders-" + group[len(group)-1:] }

func (w world) begin(t *testing.T, group string) {
	w.CreateTopic(t, topicOf(group), 1, 0)
	w.SetOffsets(t, group, topicOf(group), 0)
}

// state is checked against Kafka's describe, as every result is.
func (w world) state(t *testing.T, group string) (state State, end int64) {
	p := names.Partition(topicOf(group), 0)
	metadata, err := w.client.Metadata(t.Context(), []string{Topic, p.Topic})
	require.NoError(t, err)
	logs, err := w.client.Logs(t.Context(), []names.Key{p})
	require.NoError(t, err)
	stored := w.Offsets(t, group)[p.String()]
	finished := logs[p].End - stored.Lag - stored.Start
	query := &Query{Key: Key{group, p}, Described: func() Described { return Described{stored.Start, finished, finished} }}
	require.NoError(t, Read(t.Context(), w.client, metadata, []*Query{query}, nil))
	require.Nil(t, query.Result.Err)
	return *query.Result.State, logs[p].End
}

func (w world) live(t *testing.T, group string, random *rand.Rand) {
	topic := topicOf(group)
	for range 4 {
		if random.IntN(4) == 0 {
			w.ProduceInTransaction(t, topic, 0, kgo.TryCommit, make([]time.Time, 3)...)
		}
		w.Produce(t, topic, 0, 20+random.IntN(10))
		switch _, end := w.state(t, group); random.IntN(6) {
		case 0:
			w.SetOffsets(t, group, topic, random.Int64N(end))
		case 1:
			w.Abandon(t, group, topic, 1+random.IntN(10), lock)
		default:
			w.ConsumeWith(t, group, topic, 1+random.IntN(20), func(int64) kgo.AckStatus {
				return []kgo.AckStatus{kgo.AckAccept, kgo.AckAccept, kgo.AckRelease, kgo.AckReject}[random.IntN(4)]
			})
		}
	}
}

func (w world) expectToReceiveTheUnfinished(t *testing.T, group string) {
	topic := topicOf(group)
	w.Produce(t, topic, 0, 1)
	state, end := w.state(t, group)
	var unfinished []int64
	for _, offset := range w.RecordOffsets(t, topic) { // Without the transactions' markers.
		if offset < end && state.NextUnfinished(offset) == offset {
			unfinished = append(unfinished, offset)
		}
	}
	require.Equal(t, unfinished, w.Drain(t, group, topic, len(unfinished))[topic+":0"], "%+v", state)
}

func TestRecordsDecodeAsInKafkasFormatter(t *testing.T) {
	// A broker of its own: pruning would remove the updates before the formatter prints them.
	w := newWorld(t, time.Hour)
	t.Run("traffic", together(func(t *testing.T, group string, random *rand.Rand) {
		w.begin(t, group)
		w.live(t, group, random)
		w.live(t, group, random)
	}))

	// The broker goes on taking snapshots, so our read ends last.
	ours := map[string]change{}
	consumer, err := kgo.NewClient(kgo.SeedBrokers(w.Addresses()...), kgo.ConsumeTopics(Topic))
	require.NoError(t, err)
	defer consumer.Close()
	var reading sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	reading.Go(func() {
		for ctx.Err() == nil {
			consumer.PollFetches(ctx).EachRecord(func(r *kgo.Record) {
				kind, key, isKnown := splitKey(r.Key)
				c := decode(kind, r.Value)
				assert.True(t, isKnown && c.err == nil, "%v", c.err)
				ours[fmt.Sprint(string(key), kind, c.State, c.complete)] = c
			})
		}
	})
	printed := w.RunTool(t, "org.apache.kafka.tools.consumer.ConsoleConsumer", "--topic", Topic, "--from-beginning", "--timeout-ms", "3000",
		"--formatter", "org.apache.kafka.tools.consumer.group.share.ShareGroupStateMessageFormatter")
	stop()
	reading.Wait()

	kinds := map[int16]int{}
	for decoder := json.NewDecoder(strings.NewReader(printed)); decoder.More(); {
		var record struct {
			Key struct {
				Type int16
				Data struct {
					GroupID, TopicID string
					Partition        int32
				}
			}
			Value struct {
				Data struct {
					StateEpoch            int32
					StartOffset           int64
					DeliveryCompleteCount *int64
					StateBatches          []struct {
						FirstOffset, LastOffset int64
						DeliveryState           Delivery
						DeliveryCount           int16
					}
				}
			}
		}
		require.NoError(t, decoder.Decode(&record))
		k, v := record.Key.Data, record.Value.Data
		state := State{Epoch: v.StateEpoch, Start: v.StartOffset}
		for _, b := range v.StateBatches {
			state.Ranges = append(state.Ranges, Range{b.FirstOffset, b.LastOffset, b.DeliveryState, b.DeliveryCount})
		}
		key := Key{k.GroupID, names.Partition("t", k.Partition)}.encoded(kafka.Metadata{Topics: map[string]kafka.Topic{"t": {ID: k.TopicID}}})
		require.Contains(t, ours, fmt.Sprint(key, record.Key.Type, state, *cmp.Or(v.DeliveryCompleteCount, new(int64(-1)))))
		kinds[record.Key.Type]++
	}
	require.NotZero(t, kinds[snapshot])
	require.NotZero(t, kinds[update])
}
