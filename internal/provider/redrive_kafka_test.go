//go:build kafka

package provider_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// contents is what a copy must have of its source.
type contents struct {
	Partition  int32
	Offset     int64
	Key, Value []byte
	Headers    []kgo.RecordHeader
}

// produceBadBatch writes 5,000 records to three partitions, in every codec and in transactions. It returns the 500 that a consumer fails.
func (s *story) produceBadBatch() (failing []contents) {
	random := rand.New(rand.NewPCG(1, 0))
	isFailing := map[int]bool{}
	for _, i := range random.Perm(5000)[:500] {
		isFailing[i] = true
	}
	records := make([]*kgo.Record, 5000)
	for i := range records {
		r := &kgo.Record{Topic: s.orders, Partition: random.Int32N(3)}
		r.Key = [][]byte{nil, {}, fmt.Append(nil, "key-", i)}[random.IntN(3)]
		r.Value = [][]byte{nil, {}, {0xff, 0, byte(i)}, []byte(strings.Repeat(fmt.Sprint(i), 50))}[random.IntN(4)]
		r.Headers = []kgo.RecordHeader{{Key: "trace", Value: []byte("a")}, {Key: "trace"}, {Key: "", Value: []byte{}}}[:random.IntN(4)]
		if isFailing[i] && i%25 == 0 {
			r.Headers = append(slices.Clip(r.Headers), kafkatest.ToRelease)
		} else if isFailing[i] {
			r.Headers = append(slices.Clip(r.Headers), kafkatest.ToReject)
		}
		records[i] = r
	}
	codecs := []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()}
	for i, codec := range codecs {
		s.kafka.ProduceWith(s.t, records[i*1000:][:500], kgo.TryCommit, kgo.ProducerBatchCompression(codec))
		s.kafka.ProduceWith(s.t, records[i*1000+500:][:500], kgo.TryCommit, kgo.ProducerBatchCompression(codec), kgo.TransactionalID(s.orders))
	}
	for i, r := range records {
		if isFailing[i] {
			failing = append(failing, contents{r.Partition, r.Offset, r.Key, r.Value, r.Headers})
		}
	}
	return failing
}

func (s *story) awaitLetters(count int) {
	s.t.Helper()
	require.Eventually(s.t, func() bool { return len(s.kafka.RecordOffsets(s.t, s.deadLetterTopic())) >= count }, 2*time.Minute, 200*time.Millisecond)
}

// withKafkasLetters reports whether the cluster writes dead letters itself.
func (s *story) withKafkasLetters() bool {
	if !s.kafka.HasDeadLetters() {
		s.t.Logf("Kafka %s has no dead-letter topics, so the test writes the letters", s.kafka.Version())
		s.kafka.CreateTopic(s.t, s.deadLetterTopic(), 1, 0)
		return false
	}
	s.kafka.EnableDeadLetters(s.t)
	s.kafka.CreateDeadLetterTopic(s.t, s.group, s.deadLetterTopic())
	return true
}

func TestTheRedriveGuideHasJustTheRejectedRecordsProcessedAgain(t *testing.T) {
	s := newRedriveStory(t).journaled()
	s.kafka.CreateTopic(t, s.orders, 3, 0)
	s.kafka.SetOffsets(t, s.group, s.orders, 0, 0, 0)
	s.useExample("resources/share_redrive/resource.tf")
	hasLetters := s.withKafkasLetters()
	failing := s.produceBadBatch()
	received := s.kafka.RejectWithJava(t, s.group, s.orders)
	if hasLetters {
		s.rejectInAnotherGroup(7)
	} else {
		s.writeLettersAbout(failing)
	}
	require.Eventually(t, func() bool { return s.viewRedrive(fromTheLetters).Records == 500 }, 2*time.Minute, time.Second)
	s.kafka.Tier(t, s.orders)
	if view := s.viewRedrive(fromTheLetters); hasLetters {
		released := len(slices.DeleteFunc(slices.Clone(failing), func(c contents) bool { return !slices.ContainsFunc(c.Headers, isToRelease) }))
		require.Equal(t, counts{"rejected": 500 - released, "out_of_deliveries": released}, view.ByReason)
		require.Empty(t, view.LeftOut)
		t.Log(view.Markdown)
	}

	before := len(received())
	result := s.Apply().Exits(0).Warns("500 records to copy").Warns("500 records copied")
	t.Log(result)
	require.Eventually(t, func() bool { return len(received()) >= before+500 }, time.Minute, 100*time.Millisecond)
	s.Plan().Quiet()

	var again []contents
	for _, r := range received()[before:] {
		origin := originOf(r)
		require.Equal(t, copyOrigin{s.group, "INC-4312", s.orders, r.Partition, origin.Offset}, *origin)
		again = append(again, contents{r.Partition, origin.Offset, r.Key, r.Value, r.Headers[:len(r.Headers)-1]})
	}
	inOrder := func(a, b contents) int {
		return cmp.Or(cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Offset, b.Offset))
	}
	slices.SortFunc(failing, inOrder)
	slices.SortStableFunc(again, func(a, b contents) int { return cmp.Compare(a.Partition, b.Partition) })
	require.Equal(t, failing, again)
}

func isToRelease(header kgo.RecordHeader) bool {
	return string(header.Value) == string(kafkatest.ToRelease.Value)
}

// rejectInAnotherGroup shares the dead-letter topic with a group of another topic.
func (s *story) rejectInAnotherGroup(records int) {
	other := s.group + "-payments"
	s.kafka.CreateTopic(s.t, s.payments, 1, records)
	s.kafka.SetGroupConfig(s.t, other, "errors.deadletterqueue.topic.name", s.deadLetterTopic())
	s.kafka.SetOffsets(s.t, other, s.payments, 0)
	s.kafka.ConsumeWith(s.t, other, s.payments, records, func(int64) kgo.AckStatus { return kgo.AckReject })
	s.awaitLetters(500 + records)
}

func (s *story) writeLettersAbout(failing []contents) {
	var letters []*kgo.Record
	for _, c := range failing {
		letters = append(letters, s.letterAbout(c.Partition, c.Offset))
	}
	s.kafka.ProduceRecords(s.t, letters...)
	s.WriteFile("resource.tf", strings.Replace(s.ReadFile("resource.tf"), "group_id", s.named(fromTheLetters)+"group_id", 1))
}

func TestARedriveLeavesOutWhatWasAbortedOrSkippedOnPurpose(t *testing.T) {
	s := newRedriveStory(t).journaled()
	s.kafka.CreateTopic(t, s.orders, 1, 3)
	s.kafka.ProduceInTransaction(t, s.orders, 0, kgo.TryAbort, ago(0)...)
	s.kafka.Produce(t, s.orders, 0, 1)
	s.kafka.SetOffsets(t, s.group, s.orders, 0)
	hasLetters := s.withKafkasLetters()
	if hasLetters {
		s.kafka.SetGroupConfig(t, s.group, "errors.deadletterqueue.copy.record.enable", "true")
	}
	s.otherPipeline().reset("topics = { ORDERS = { skip = { 0 = [1] } } }\ntrigger = \"poison\"").Apply().Exits(0)
	s.kafka.ConsumeWith(t, s.group, s.orders, 4, func(int64) kgo.AckStatus { return kgo.AckReject })
	if !hasLetters {
		s.withLetters(0, 0, 1, 2, 3, 5)
	}
	s.awaitLetters(5)
	require.Eventually(t, func() bool { return s.viewRedrive(fromTheLetters).Records == 3 }, time.Minute, time.Second)

	s.redrive(fromTheLetters, incident1).Apply().Exits(0).Warns("1 record: skipped on purpose", "1 record: in a transaction that is aborted")
	s.expectCopies(copiesIn{0: {0, 2, 5}})
	s.redrive(fromTheLetters+"offsets = { ORDERS = { 0 = [1] } }", `trigger = "INC-2"`).Apply().Exits(0)
	s.expectCopies(copiesIn{0: {0, 2, 5, 1}})
}

func TestLettersFromBeforeAFailoverAreLeftOut(t *testing.T) {
	times := steady(10)
	s := newRedriveStory(t).standingAt(10, times)
	standby := s.onTheStandby().holding(nil, times)
	s.backUpFor(standby)
	standby.kafka.CreateTopic(t, s.deadLetterTopic(), 1, 0)
	mirrored := s.letterAbout(0, 3)
	mirrored.Timestamp = times[9]
	standby.kafka.ProduceRecords(t, mirrored)
	standby.failOver(byTime).Exits(0)

	view := standby.withLetters(0, 4).viewRedrive(fromTheLetters)
	require.Equal(t, counts{"before_restore": 1}, view.LeftOut)
	require.Equal(t, keys(s, texts{"ORDERS:0": "4"}), view.Ranges)
}
