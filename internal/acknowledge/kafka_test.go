//go:build kafka

package acknowledge_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/sharestate"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

var usual = shared(kafkatest.Options{Properties: map[string]string{"log.cleaner.backoff.ms": "200"}})

// log makes a topic, and returns the offsets that its consumers get.
type log func(s *story, random *rand.Rand) (records []int64)

func plain(s *story, random *rand.Rand) []int64 {
	s.kafka.CreateTopic(s, s.topic, 1, 0)
	for range 8 {
		s.kafka.Produce(s, s.topic, 0, 1+random.IntN(40))
	}
	return s.kafka.RecordOffsets(s, s.topic)
}

// compacted loses whole batches, and parts of others.
func compacted(s *story, random *rand.Rand) []int64 {
	batches := make([][]string, 16)
	for i := range batches {
		keys := []int{1, 40, 1000}[random.IntN(3)]
		for range 1 + random.IntN(25) {
			batches[i] = append(batches[i], fmt.Sprint(random.IntN(keys)))
		}
	}
	return s.kafka.CreateCompactedTopic(s, s.topic, batches)
}

func transactional(isolation string) log {
	return func(s *story, random *rand.Rand) (records []int64) {
		s.kafka.CreateTopic(s, s.topic, 1, 0)
		s.kafka.SetGroupConfig(s, s.group, "share.isolation.level", isolation)
		var end int64
		for i := range 8 {
			size, commits := 1+random.Int64N(20), i%2 == 0 || random.IntN(3) == 0
			s.kafka.ProduceInTransaction(s, s.topic, 0, kgo.TransactionEndTry(commits), make([]time.Time, size)...)
			if commits || isolation == "read_uncommitted" {
				records = append(records, kafkatest.Span(end, end+size-1)...)
			}
			end += size + 1 // The marker.
		}
		s.kafka.Produce(s, s.topic, 0, 1)
		return append(records, end)
	}
}

// together runs more at once than go test would: these cases mostly wait.
func together(t *testing.T, cases map[string]func(*testing.T)) {
	var running errgroup.Group
	running.SetLimit(6)
	for name, run := range cases {
		running.Go(func() error {
			t.Run(name, run)
			return nil
		})
	}
	require.NoError(t, running.Wait())
}

func TestSeededUndosAndSkipsAreExact(t *testing.T) {
	t.Parallel()
	cluster := usual(t)
	if cluster.HasDeadLetters() {
		cluster.EnableDeadLetters(t)
	}
	cases := map[string]func(*testing.T){}
	for kind, makeLog := range map[string]log{
		"plain": plain, "compacted": compacted,
		"read_committed": transactional("read_committed"), "read_uncommitted": transactional("read_uncommitted"),
	} {
		for seed := range uint64(4) {
			cases[fmt.Sprint(kind, "/", seed)] = func(t *testing.T) {
				exactness := []position.Exactness{position.WherePossible, position.Never}[seed%2]
				s, random := newStory(t, cluster, exactness), rand.New(rand.NewPCG(seed, uint64(len(kind))))
				drain := cluster.Drain
				if seed == 0 {
					drain = cluster.DrainWithJava
				}
				s.undoAndSkip(makeLog(s, random), random, drain)
			}
		}
	}
	together(t, cases)
}

func (s *story) undoAndSkip(records []int64, random *rand.Rand, drain func(kafkatest.TB, string, string, int) kafkatest.Received) {
	expect := func(offsets []int64) {
		s.Helper()
		require.Equal(s, offsets, drain(s, s.group, s.topic, len(offsets))[s.partition().String()])
	}
	unfinished, undo := s.consumeSome(records, random)
	deadLetters := "dlq." + s.topic
	if s.kafka.HasDeadLetters() {
		s.kafka.CreateDeadLetterTopic(s, s.group, deadLetters)
	}

	s.alter(0)
	s.grant(undo)
	expect(unfinished)

	skip := undo
	var skipped, rest []int64
	for i, offset := range unfinished {
		if i < len(unfinished)-1 && random.IntN(4) == 0 {
			skipped = append(skipped, offset)
		} else {
			rest = append(rest, offset)
		}
	}
	skip.Reject = place.SpansOf(skipped...)
	s.grant(skip)
	if s.kafka.HasDeadLetters() {
		require.Equal(s, skipped, s.kafka.DeadLetters(s, deadLetters))
	}
	expect(rest)
}

// consumeSome has a consumer accept, reject and release records. It returns those that are
// left, and the acknowledgements that restore that. Offsets without a record are among them by chance.
func (s *story) consumeSome(records []int64, random *rand.Rand) (unfinished []int64, undo acknowledgements) {
	verdicts := map[int64]kgo.AckStatus{}
	for _, offset := range records {
		verdicts[offset] = []kgo.AckStatus{kgo.AckAccept, kgo.AckAccept, kgo.AckReject, kgo.AckRelease}[random.IntN(4)]
	}
	s.alter(0)
	received := s.kafka.ConsumeWith(s, s.group, s.topic, len(records)*3/4, func(offset int64) kgo.AckStatus { return verdicts[offset] })
	isFinished := func(offset int64) bool {
		return slices.Contains(received[s.partition().String()], offset) && verdicts[offset] != kgo.AckRelease
	}
	unfinished = slices.DeleteFunc(slices.Clone(records), isFinished)

	// A start offset can trail, by finished records or by offsets without one.
	start := unfinished[0] - random.Int64N(unfinished[0]+1)*random.Int64N(2)
	var accept []int64
	acceptsGap := false
	for offset := start; offset < records[len(records)-1]; offset++ {
		hasRecord := slices.Contains(records, offset)
		if hasRecord {
			acceptsGap = random.IntN(3) > 0
		}
		if isFinished(offset) || !hasRecord && acceptsGap {
			accept = append(accept, offset)
		}
	}
	return unfinished, acknowledgements{Start: start, Accept: place.SpansOf(accept...)}
}

func (s *story) state(p names.Key) sharestate.State {
	readings, err := s.positions.Read(s.Context(), s.group, []names.Key{p})
	require.NoError(s, err)
	require.NotNil(s, readings[p].Exact.State)
	return *readings[p].Exact.State
}

func TestTheRecordThatCrashedAJavaConsumerIsSkippedAlone(t *testing.T) {
	t.Parallel()
	s := newStory(t, usual(t), position.Always)
	s.kafka.CreateTopic(t, s.topic, 1, 300)
	s.alter(100)
	require.Equal(t, kafkatest.Span(100, 137), s.kafka.CrashWithJava(t, s.group, s.topic, 137)[s.partition().String()])
	require.EqualValues(t, 1, s.state(s.partition()).DeliveryCount(137))

	skip := acknowledgements{Start: 100, Reject: place.SpansOf(137)}
	s.grant(skip)
	require.Zero(t, s.state(s.partition()).DeliveryCount(138), "a record past the last wanted was acquired")
	s.expectDelivered(without(kafkatest.Span(0, 299), skip))
}

func TestAStateIsPutBack(t *testing.T) {
	s := storyOf100(t, usual)
	s.alter(0)
	s.kafka.ConsumeWith(t, s.group, s.topic, 80, func(offset int64) kgo.AckStatus {
		return []kgo.AckStatus{kgo.AckAccept, kgo.AckReject, kgo.AckRelease}[offset%3]
	})
	before := s.state(s.partition())
	require.NotEmpty(t, acknowledge.FinishedIn(before))
	s.alter(100)
	s.grant(acknowledgements{Start: before.Start, Accept: acknowledge.FinishedIn(before)})
	after := s.state(s.partition())
	require.Equal(t, before.Start, after.Start)
	require.Equal(t, acknowledge.FinishedIn(before), acknowledge.FinishedIn(after))
}

func TestASessionStopsAtTheWindow(t *testing.T) {
	t.Parallel()
	s := newStory(t, strict(t), position.WherePossible)
	s.kafka.CreateTopic(t, s.topic, 1, 0)
	s.kafka.AppendSingly(t, s.topic, slices.Repeat([]kafkatest.Record{{Value: strings.Repeat("x", 600)}}, 200)...)
	window, err := s.client.Window(t.Context(), s.group)
	require.NoError(t, err)
	require.Equal(t, acknowledge.Window{Locks: 150, DeliveryLimit: 2}, window)

	long := acknowledgements{Start: 10, Accept: spans{{First: 11, Last: 180}}, Reject: place.SpansOf(190)}
	within, beyond := window.Split(long)
	s.alter(long.Start)
	result := s.run(t.Context(), long)
	require.Equal(t, acknowledge.Result{Done: within, Left: beyond, Err: result.Err}, result)
	require.Contains(t, result.Err.Message, "from offset 160 on")
	s.expectDelivered(without(kafkatest.Span(0, 199), within))

	if s.kafka.Version() >= "4.3" {
		s.kafka.SetGroupConfig(t, s.group, kafka.GroupRecordLocks, "300")
		window, err = s.client.Window(t.Context(), s.group)
		require.NoError(t, err)
		require.Equal(t, acknowledge.Window{Locks: 300, DeliveryLimit: 2}, window)
		s.grant(long)
	}

	s.kafka.DenyGroup(t, kadm.OpDescribeConfigs, s.group)
	window, err = s.client.Window(t.Context(), s.group)
	require.NoError(t, err)
	require.Equal(t, acknowledge.Window{Locks: 2000, IsAssumed: true}, window)
}

func TestAHungConsumersStaleCacheIsNotBelieved(t *testing.T) {
	s := storyOf100(t, strict)
	s.alter(70)
	member := s.kafka.Join(t, s.group, s.topic)
	s.kafka.Hang(t, s.group, s.topic, member, 10, 5)
	member.Kill()
	s.kafka.AwaitMembers(t, s.group, 0)
	s.kafka.Produce(t, s.topic, 0, 1)

	s.alter(holes.Start)
	result := s.run(t.Context(), holes)
	require.NotNil(t, result.Err)
	require.Equal(t, holes, result.Left)
	// Kafka has fenced that cache by now.
	s.grant(holes)
	s.expectDelivered(without(kafkatest.Span(0, 100), holes))
}

func TestAHundredPartitionsTakeAFetchAndAnAcknowledgementEach(t *testing.T) {
	t.Parallel()
	const partitions, sessions = 100, 16
	s := newStory(t, usual(t), position.WherePossible)
	s.kafka.CreateTopic(t, s.topic, partitions, 1100)
	s.alter(make([]int64, partitions)...)
	byPartition := map[names.Key]acknowledgements{}
	for number := range int32(partitions) {
		byPartition[names.Partition(s.topic, number)] = acknowledgements{Accept: spans{{First: 1, Last: 1000}}}
	}
	results := s.runAll(t.Context(), byPartition)
	for p, offset := range s.kafka.Offsets(t, s.group) {
		require.Equal(t, kafkatest.StoredOffset{Start: 0, Lag: 100}, offset, p)
	}
	for p, result := range results {
		require.Nil(t, result.Err, p)
	}
	// A fetch comes back empty if the broker is slow to load the group's state.
	require.Less(t, s.sent(kafkatest.ShareFetch), 2*partitions)
	require.LessOrEqual(t, s.sent(kafkatest.ShareAcknowledge), partitions+sessions)
}

func TestDeletedRecordsNeedNoAcknowledgement(t *testing.T) {
	s := storyOf100(t, strict)
	s.kafka.DeleteRecords(t, s.topic, 0, 20)
	s.grant(holes)
	s.expectDelivered(without(kafkatest.Span(20, 99), holes))
}

func TestASessionStopsAtAnOpenTransaction(t *testing.T) {
	s := storyOf100(t, usual)
	s.kafka.SetGroupConfig(t, s.group, "share.isolation.level", "read_committed")
	producer, err := kgo.NewClient(kgo.SeedBrokers(s.kafka.Addresses()...), kgo.TransactionalID(s.topic))
	require.NoError(t, err)
	defer producer.Close()
	require.NoError(t, producer.BeginTransaction())
	require.NoError(t, producer.ProduceSync(t.Context(), &kgo.Record{Topic: s.topic}).FirstErr())
	s.kafka.Produce(t, s.topic, 0, 2)

	s.alter(90)
	result := s.run(t.Context(), acknowledgements{Start: 90, Accept: spans{{First: 91, Last: 99}}, Reject: place.SpansOf(101)})
	require.Equal(t, acknowledgements{Start: 90, Reject: place.SpansOf(101)}, result.Left)
	require.Contains(t, result.Err.Message, "from offset 100 on")
	require.NoError(t, producer.EndTransaction(t.Context(), kgo.TryCommit))
	s.expectDelivered([]int64{90, 100, 101, 102})
}

// Kafka acquires the records before it fails, so a second fetch would count as their second delivery.
func TestAFetchThatFailsInsideAnAbortedBatchIsNotSentAgain(t *testing.T) {
	s := storyOf100(t, strict)
	s.kafka.SetGroupConfig(t, s.group, "share.isolation.level", "read_committed")
	s.kafka.ProduceInTransaction(t, s.topic, 0, kgo.TryAbort, make([]time.Time, 50)...)
	s.kafka.Produce(t, s.topic, 0, 10)

	inside := acknowledgements{Start: 149, Accept: spans{{First: 152, Last: 155}}}
	s.alter(inside.Start)
	result := s.run(t.Context(), inside)
	s.expectNothingDone(result, inside, status.UnknownServerError)
	require.Contains(t, result.Err.Message, "inside an aborted batch")
	require.Less(t, s.state(s.partition()).DeliveryCount(151), int16(2))

	inside.Start = 150
	s.grant(inside)
	s.expectDelivered(without(kafkatest.Span(151, 160), inside))
}
