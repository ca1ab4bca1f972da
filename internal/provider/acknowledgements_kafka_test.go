//go:build kafka

package provider_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

const (
	toEarliest = "topics = { ORDERS = { to = \"earliest\" } }\ntrigger = \"INC-1\""
	undoIt     = "all_topics = { undo = \"INC-1\" }\n"
)

func TestAnUndoRepeatsNothingThatWasFinished(t *testing.T) {
	t.Parallel()
	for name, configure := range map[string]func(s *story){
		"direct":  func(s *story) { s.reset(undoIt + "trigger = 2\nmax_replay = 0") },
		"pinned":  func(s *story) { s.pinned(undoIt, "trigger = 2\nmax_replay = 0") },
		"inexact": func(s *story) { s.inexact().reset(undoIt + "trigger = 2") },
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t).oneBehind()
			require.Nil(t, s.reset(toEarliest).Apply().Exits(0).Find("warning", "An undo would deliver"))
			s.kafka.Produce(t, s.orders, 0, 2)
			configure(s)
			s.loseState().Apply().Exits(0).Warns("would mark 162 offsets")
			s.Plan().Quiet()
			require.Equal(t, []int64{137, 300, 301}, s.kafka.DrainWithJava(t, s.group, s.orders, 3)[s.orders+":0"])
		})
	}
}

func TestAnUndoCountsWhatItReallySkipsAndRepeats(t *testing.T) {
	s := newStory(t).oneBehind()
	s.reset(toEarliest).Apply().Exits(0)
	s.kafka.Consume(t, s.group, s.orders, 150)
	s.reset(undoIt + "trigger = 2\nmax_skip = 149").Apply().Fails("it would skip 150 offsets")
	s.reset(undoIt + "trigger = 2").Apply().Exits(0).Warns("1 to replay, 150 to skip")
	s.expectUnfinished([]int64{137})
}

func TestWithoutTheJournalAPlanCountsWhatItsRollbackRepeats(t *testing.T) {
	newStory(t).oneBehind().withoutJournal().reset(toEarliest).Plan().Warns("An undo would deliver 162")
}

func TestACopyOfAShareGroupHasTheSameUnfinishedRecords(t *testing.T) {
	s := newStory(t).oneBehind()
	s.kafka.CreateTopic(t, s.payments, 1, 10)
	s.kafka.SetOffsets(t, s.group, s.payments, 4)
	source := s.group
	s.group += "-new"
	s.pinned(fmt.Sprintf("all_topics = { from_group = %q }", source), "create_group = true").Apply().Exits(0)
	require.Len(t, s.kafka.Requests(kafkatest.ShareAcknowledge, s.group), 2, "one partition is acknowledged, and its session closed")
	s.expectUnfinished([]int64{137})
	s.expectDelivery(s.payments, 4, 9)
}

func TestAResetWithoutHolesOpensNoSession(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 0)
	s.kafka.Consume(t, s.group, s.orders, 60)
	s.reset(toEarliest).Apply().Exits(0)
	s.reset(undoIt + "trigger = 2").Apply().Exits(0)
	require.Empty(t, s.kafka.Requests(kafkatest.ShareFetch, s.group))
	s.expectDelivery(s.orders, 60, 99)
}

func TestWhatLiesBeyondTheWindowIsNamedAndRepeats(t *testing.T) {
	s := newStory(t).finishBatches([]int{237, 63}, 137)
	// Before Kafka 4.3 a window is the broker's.
	if s.kafka.Version() < "4.3" {
		s = storyOn(t, kafkatest.New(t, kafkatest.Options{Version: s.kafka.Version(), Properties: texts{"group.share.partition.max.record.locks": "100"}}))
		s.kafka.CreateTopic(t, s.orders, 1, 237)
		s.kafka.Produce(t, s.orders, 0, 63)
		s.kafka.SetOffsets(t, s.group, s.orders, 137)
		s.reset("topics = { ORDERS = { skip = { 0 = [237] } } }").Apply().Fails("too far ahead", "only 100 offsets")
		return
	}
	s.kafka.SetGroupConfig(t, s.group, "share.partition.max.record.locks", "100")
	s.reset(toEarliest).Apply().Exits(0).Warns("An undo would deliver 63")
	s.reset(undoIt+"trigger = 2").Apply().Exits(0).Warns("more than share.partition.max.record.locks above", s.named("237 to 299 of ORDERS:0"))
	s.expectUnfinished(append([]int64{137}, kafkatest.Span(237, 299)...))
}

func TestAPinnedSkipKeepsWhatWasFinishedSinceThePlan(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 0)
	s.pinned(skip37, "").save()
	s.kafka.ConsumeWith(t, s.group, s.orders, 60, func(offset int64) kgo.AckStatus {
		if offset == 37 || offset == 40 {
			return kgo.AckRelease
		}
		return kgo.AckAccept
	})
	s.applySaved().Exits(0)
	s.expectUnfinished(append([]int64{40}, kafkatest.Span(60, 99)...))
}

func TestASkipWithoutExactPositionsCountsWhatRepeats(t *testing.T) {
	s := newStory(t).inexact().oneBehind()
	result := s.reset("topics = { ORDERS = { skip = { 0 = [137] } } }").Apply().Exits(0)
	start := s.results().StartOffsets[s.orders+":0"]
	result.Warns(fmt.Sprintf("%d to replay, 1 to skip", 299-start))
	s.expectUnfinished(except(start, 299, 137))
}

func TestAnUndoStopsForAMemberAndSaysWhatWillRepeat(t *testing.T) {
	s := newStory(t).oneBehind()
	s.reset(toEarliest).Apply().Exits(0)
	joined := make(chan kafkatest.Member, 1)
	s.inject(kafkatest.Alter, 1, kafkatest.After(func() { joined <- s.kafka.Join(t, s.group, s.orders) }))
	s.reset(undoIt+"trigger = 2").Apply().Fails("was reset only in part: NON_EMPTY_GROUP", "Finished offsets 138 to 299 will be delivered again")
	(<-joined).Leave()

	s.reset(undoIt + "trigger = 2\n" + `resolve = { "ORDERS:0" = "retry" }`).Apply().Exits(0)
	s.expectUnfinished([]int64{137})
}

func TestASkipReachesNewConsumersWhileAnOldOneHangs(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 0)
	member := s.kafka.Join(t, s.group, s.orders)
	s.kafka.AwaitAssignment(t, s.group, 1)
	s.kafka.Hang(t, s.group, s.orders, member, 100, 20)
	s.pinned(skip37, "").save()
	member.Leave()
	s.applySaved().Exits(0)
	s.expectUnfinished(except(20, 99, 37))
}

// crashedOn137 leaves the group as a Java consumer does that dies in a poll of 100 to 299.
func (s *story) crashedOn137() *story {
	s.kafka.CreateTopic(s.t, s.orders, 1, 100)
	s.kafka.SetOffsets(s.t, s.group, s.orders, 0)
	s.kafka.Consume(s.t, s.group, s.orders, 100)
	s.kafka.Produce(s.t, s.orders, 0, 200)
	require.Equal(s.t, kafkatest.Span(100, 137), s.kafka.CrashWithJava(s.t, s.group, s.orders, 137)[s.orders+":0"])
	return s
}

func TestThePoisonRecordGuide(t *testing.T) {
	s := newStory(t).crashedOn137()
	s.useExample("guides/poison/find.tf")
	s.useExample("guides/poison/look.tf")
	s.Apply().Quiet()
	require.Equal(t, []map[string]int64{{"first": 100, "last": 299, "delivery_count": 1}}, clitest.Output[[]map[string]int64](s.Workspace, "suspects"))
	require.Equal(t, "am9i", clitest.Output[string](s.Workspace, "payload_base64"), "job, in base64")

	expectNoneDropped := s.behindOnPayments()
	s.useExample("guides/poison/skip.tf")
	s.Apply().Exits(0).Warns("0 to replay, 1 to skip")
	expectNoneDropped()
	s.Apply().Exits(0)
	require.Equal(t, []map[string]int64{{"first": 100, "last": 136, "delivery_count": 1}}, clitest.Output[[]map[string]int64](s.Workspace, "suspects"),
		"the skip erases the counts, and its own fetch is a delivery")
	require.Equal(t, except(100, 299, 137), s.kafka.DrainWithJava(t, s.group, s.orders, 199)[s.orders+":0"])
}

func TestLeftAloneKafkaGivesUpOnlyThePoisonRecord(t *testing.T) {
	s := newStory(t).crashedOn137()
	for range 4 {
		s.kafka.CrashWithJava(t, s.group, s.orders, 137)
	}
	s.expectUnfinished(kafkatest.Span(138, 299))
}

var enableDeadLetters sync.Once

// shapeForAcknowledgements creates the story's topic, and returns the offsets that its group can be given.
func (s *story) shapeForAcknowledgements(random *rand.Rand, shape string) []int64 {
	isolation := kgo.ReadUncommitted()
	switch shape {
	case "compacted":
		batches := make([][]string, 8)
		for i := range 80 {
			batches[i/10] = append(batches[i/10], fmt.Sprint(random.IntN(100)))
		}
		return s.kafka.CreateCompactedTopic(s.t, s.orders, batches)
	case "committed":
		isolation = kgo.ReadCommitted()
		s.kafka.SetGroupConfig(s.t, s.group, "share.isolation.level", "read_committed")
		fallthrough
	case "transactional":
		s.kafka.CreateTopic(s.t, s.orders, 1, 0)
		for i := range 8 {
			commits := i%3 != 1
			s.kafka.ProduceInTransaction(s.t, s.orders, 0, kgo.TransactionEndTry(commits), make([]time.Time, 5+random.IntN(10))...)
		}
	default:
		s.kafka.CreateTopic(s.t, s.orders, 1, 80)
	}
	return slices.Sorted(maps.Keys(s.kafka.Timestamps(s.t, s.orders, isolation)))
}

func TestAnUndoAndASkipLeaveExactlyTheUnfinishedRecords(t *testing.T) {
	t.Parallel()
	for seed := range uint64(8) {
		shape := []string{"plain", "compacted", "transactional", "committed"}[seed%4]
		t.Run(fmt.Sprint(shape, " ", seed), func(t *testing.T) {
			s, random := newStory(t), rand.New(rand.NewPCG(seed, 0))
			unfinished := s.shapeForAcknowledgements(random, shape)
			s.kafka.SetOffsets(t, s.group, s.orders, 0)
			s.kafka.ConsumeWith(t, s.group, s.orders, len(unfinished)*3/4, func(offset int64) kgo.AckStatus {
				status := []kgo.AckStatus{kgo.AckAccept, kgo.AckAccept, kgo.AckReject, kgo.AckRelease}[random.IntN(4)]
				if status != kgo.AckRelease {
					unfinished = slices.DeleteFunc(unfinished, func(other int64) bool { return other == offset })
				}
				return status
			})
			letters := "dlq." + s.orders
			if s.kafka.HasDeadLetters() {
				enableDeadLetters.Do(func() { s.kafka.EnableDeadLetters(t) })
				s.kafka.CreateDeadLetterTopic(t, s.group, letters)
			}

			s.reset(toEarliest).Apply().Exits(0)
			s.kafka.Consume(t, s.group, s.orders, 1+random.IntN(20))
			s.reset(undoIt + "trigger = 2").Apply().Exits(0)

			var skipped []int64
			if seed >= 4 {
				for range 3 {
					i := random.IntN(len(unfinished))
					skipped = append(skipped, unfinished[i])
					unfinished = slices.Delete(unfinished, i, i+1)
				}
				list := strings.ReplaceAll(fmt.Sprint(skipped), " ", ", ")
				s.reset("topics = { ORDERS = { skip = { 0 = " + list + " } } }\ntrigger = 3").Apply().Exits(0).Warns("0 to replay, 3 to skip")
			}
			drain := s.kafka.Drain
			if (seed+seed/4)%2 == 0 {
				drain = s.kafka.DrainWithJava
			}
			require.Equal(t, unfinished, drain(t, s.group, s.orders, len(unfinished))[s.orders+":0"])
			if s.kafka.HasDeadLetters() {
				require.ElementsMatch(t, skipped, s.kafka.DeadLetters(t, letters))
			}
		})
	}
}

func TestARetryFinishesWhatItsOwnAlterErased(t *testing.T) {
	t.Parallel()
	const retry = "\n" + `resolve = { "ORDERS:0" = "retry" }`
	t.Run("a skip", func(t *testing.T) {
		s := newStory(t).oneBehind()
		s.kafka.Produce(t, s.orders, 0, 1)
		const skip = "topics = { ORDERS = { skip = { 0 = [137] } } }\ntrigger = 1"
		s.inject(kafkatest.ShareAcknowledge, 1, kafkatest.DropRequest)
		s.reset(skip).Apply().Fails("only in part")
		s.reset(skip + retry).Apply().Exits(0).Warns("0 to replay, 1 to skip")
		s.expectUnfinished([]int64{300})
	})
	t.Run("a copy with a direction", func(t *testing.T) {
		s := newStory(t).oneBehind()
		copied := fmt.Sprintf("all_topics = { from_group = %q }\ndirection = \"back_only\"\ncreate_group = true\ntrigger = 1", s.group)
		s.group += "-new"
		s.inject(kafkatest.ShareAcknowledge, 1, kafkatest.DropRequest)
		s.reset(copied).Apply().Fails("only in part")
		s.reset(copied + retry).Apply().Exits(0)
		s.expectUnfinished([]int64{137})
	})
}

func TestASkipThatAMemberTurnedAwayKeepsWhatThatMemberFinished(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 20)
	s.inject(kafkatest.Alter, 1, kafkatest.Before(func() {
		s.kafka.ConsumeWith(t, s.group, s.orders, 70, func(offset int64) kgo.AckStatus {
			if offset == 37 {
				return kgo.AckRelease
			}
			return kgo.AckAccept
		})
	}))
	s.inject(kafkatest.Alter, 1, kafkatest.Reject(kerr.NonEmptyGroup))
	s.reset(skip37 + `wait_for_empty = "1m"`).Apply().Exits(0)
	s.expectDelivery(s.orders, 90, 99)
}
