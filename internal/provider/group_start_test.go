package provider_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

const startAtLatest = `start_at = { ORDERS = "latest" }`

func (s *story) expectStartOffsets(want offsets) {
	s.t.Helper()
	type group struct {
		StartOffsets offsets `json:"start_offsets"`
	}
	require.Equal(s.t, keys(s, want), clitest.Attributes[group](s.Workspace, groupAddress).StartOffsets, "start_offsets")
}

func TestARecordBetweenTheApplyAndTheFirstConsumerIsDelivered(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 2, 100)
	s.kafka.CreateTopic(t, s.payments, 1, 10)
	s.kafka.DeleteRecords(t, s.payments, 0, 4)
	s.kafka.CreateTopic(t, s.orders+"-dated", 2, 0)
	s.kafka.ProduceAt(t, s.orders+"-dated", 0, ago(3*time.Hour, 2*time.Hour, time.Minute)...)
	s.kafka.ProduceAt(t, s.orders+"-dated", 1, ago(3*time.Hour)...)
	s.manage(fmt.Sprintf(`start_at = { ORDERS = "latest", PAYMENTS = "earliest", ORDERS-dated = %q }`, ago(time.Hour)[0].Format(time.RFC3339)))

	s.Apply().Succeeds()

	want := offsets{"ORDERS:0": 100, "ORDERS:1": 100, "PAYMENTS:0": 4, "ORDERS-dated:0": 2, "ORDERS-dated:1": 1}
	s.expectStarts(want)
	s.expectStartOffsets(want)
	s.kafka.Produce(t, s.orders, 0, 5)
	s.Plan().Quiet()
	s.expectDelivery(s.orders, 100, 104)
	s.expectWrites(counts{"ORDERS:0": 1, "ORDERS:1": 1, "PAYMENTS:0": 1, "ORDERS-dated:0": 1, "ORDERS-dated:1": 1})
}

func TestABacklogOutlivesAStartAnImportAndADestroy(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 0)
	s.manage(startAtLatest).Apply().Quiet()
	s.expectStartOffsets(offsets{})

	s.Apply("-destroy").Exits(0)
	s.Run("import", groupAddress, s.group).Exits(0)
	s.Apply().Quiet()
	s.Apply("-destroy").Exits(0)
	s.manage(`start_at = { ORDERS = "earliest" }`).Apply().Quiet()
	s.manage(startAtLatest).Apply().Quiet()

	s.expectWrites(counts{})
	s.expectDelivery(s.orders, 0, 99)
}

func TestADeletedGroupIsStartedAgainByANewResourceAlone(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 100)
	s.manage(startAtLatest + "\ndelete_on_destroy = true").Apply().Exits(0)
	s.Apply("-destroy").Exits(0)
	s.kafka.Produce(t, s.orders, 0, 5)
	s.Apply().Succeeds()
	s.expectStarts(offsets{"ORDERS:0": 105})

	s.kafka.DeleteGroup(t, s.group)
	s.Plan().Exits(0).Warns("its offsets are gone", s.orders)
	s.manage(startAtLatest).Apply().Exits(0).Warns("its offsets are gone")
	require.False(t, s.groupExists())

	s.manage("").Apply().Quiet()
	s.manage(startAtLatest).Apply().Succeeds()
	s.expectWrites(counts{"ORDERS:0": 3})
}

func TestAStartIsNotRepeatedInAnotherCluster(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{})
	s.kafka.CreateTopic(t, s.orders, 2, 100)
	s.manage(startAtLatest).Apply().Exits(0)

	standby := kafkatest.New(t, kafkatest.Options{})
	standby.CreateTopic(t, s.orders, 2, 100)
	standby.SetOffsets(t, s.group, s.orders, 40)
	s.WriteFile("provider.tf", clitest.ProviderBlock(standby))
	s.Apply().Exits(0).Warns("it was started in another cluster")
	require.Empty(t, standby.Writes(s.group))
}

func TestAnAddedPartitionStartsAtItsFirstRecordOnceTheGroupIsEmpty(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 100)
	s.kafka.CreateTopic(t, s.payments, 1, 0)
	s.manage(startAtLatest).Apply().Exits(0)
	s.kafka.Produce(t, s.orders, 0, 2)
	member := s.kafka.Join(t, s.group, s.payments)
	s.kafka.GrowTopic(t, s.orders, 2)
	s.kafka.Produce(t, s.orders, 1, 3)
	s.Plan().Quiet()

	member.Leave()
	s.Plan().Exits(2).Warns("Preview of", s.named("starts at the log's start in ORDERS:1"), "with 3 records waiting")
	s.Apply().Exits(0)
	s.Plan().Quiet()

	s.expectStartOffsets(offsets{"ORDERS:0": 100, "ORDERS:1": 0})
	s.expectWrites(counts{"ORDERS:0": 1, "ORDERS:1": 1})
	require.Equal(t, kafkatest.Received(keys(s, map[string][]int64{"ORDERS:0": {100, 101}, "ORDERS:1": {0, 1, 2}})), s.kafka.Drain(t, s.group, s.orders, 5))
}

func TestAStartThatFailsInPartSavesNoStateAndIsFinishedWithoutALoss(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 2, 10)
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Alter, Group: s.group, Topic: s.orders, Partitions: []int32{1}, Times: 1, Effect: kafkatest.Reject(kerr.TopicAuthorizationFailed)})
	failed := s.manage(startAtLatest + "\ndelete_on_destroy = true").Apply().Fails(s.named("was not started in ORDERS:1: TOPIC_AUTHORIZATION_FAILED"))
	require.Nil(t, failed.Find("error", s.orders+":0"))
	require.Nil(t, s.Instance(groupAddress))

	s.kafka.Produce(t, s.orders, 0, 1)
	s.kafka.Produce(t, s.orders, 1, 1)
	s.Apply().Exits(0).Warns("is done", s.named("starts at the log's start in ORDERS:1"))
	s.expectWrites(counts{"ORDERS:0": 1, "ORDERS:1": 1})
	want := keys(s, map[string][]int64{"ORDERS:0": {10}, "ORDERS:1": kafkatest.Span(0, 10)})
	require.Equal(t, kafkatest.Received(want), s.kafka.Drain(t, s.group, s.orders, 12))
}

func TestAStartWhoseReplyIsLostIsReadBackAndNotSentAgain(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 10)
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Alter, Group: s.group, Effect: kafkatest.DropReply})
	s.manage(startAtLatest).Apply().Succeeds()
	require.Len(t, s.kafka.Requests(kafkatest.Alter, s.group), 1)
	s.expectStartOffsets(offsets{"ORDERS:0": 10})
}

func TestAnOffsetThatKafkaFailsToReadIsNotMoved(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 40)
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Describe, Group: s.group, Topic: s.orders, Effect: kafkatest.NoOffsetAfter(0)})
	why := "Kafka fails to read its offset"
	if s.kafka.Version() == "" {
		why = "it may have an offset that Kafka does not show" // It has no state topic.
	}
	s.manage(startAtLatest).Apply().Fails(s.named("was not started in ORDERS:0"), why)
	s.expectWrites(counts{})
}

func TestAStartAndAResetOfOneGroupTakeTurns(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 100)
	// Without turns, each would check a group without offsets while the other's write is on its way.
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Alter, Group: s.group, Times: 1, Effect: kafkatest.Before(func() { time.Sleep(2 * time.Second) })})
	s.WriteFile("main.tf", s.named(groupBlock(`"GROUP"`, startAtLatest)+resetBlock("topics = { ORDERS = { to_offset = 40 } }\ncreate_group = true")))
	s.Apply().Exits(0)
	s.expectStarts(offsets{"ORDERS:0": 40})
}

func TestAStartThatCannotBeMadeSaysWhyAndChangesNothing(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 10)
	const settings = "\nconfig = { \"share.isolation.level\" = \"read_committed\" }"
	s.manage(`start_at = { ORDERS = "newest", "a b" = "latest", PAYMENTS = null }`).Validate().Fails(`"latest", "earliest" or a time`).Fails("a b").Fails("Null is not allowed")

	s.manage(`start_at = { ORDERS = "2999-01-01T00:00:00Z", PAYMENTS = "latest" }` + settings).Apply().
		Warns(s.named(`cannot be started yet in topic "PAYMENTS"`)).
		Fails(s.named(`was not started in topic "PAYMENTS": the topic does not exist`)).
		Fails(s.named(`was not started in topic "ORDERS": its time is in the future`))

	s.seed(s.payments, 0)
	s.kafka.Join(t, s.group, s.payments)
	s.manage(startAtLatest+settings).Apply().Fails(s.named(`was not started in topic "ORDERS": it has members`), kafkatest.MemberClientID)
	require.Nil(t, s.Instance(groupAddress))
	s.expectWrites(counts{})
	s.expectSettings(texts{})
}

func TestAGroupsPlanSaysWhatIsAtStake(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 100)
	s.startWithLag(s.group, s.orders, 20)
	s.kafka.Consume(t, s.group, s.orders, 10)
	s.setOutside(texts{autoOffsetReset: "latest", lockDuration: "20000"})
	s.manage("config = { \"share.auto.offset.reset\" = \"earliest\", \"share.record.lock.duration.ms\" = \"020000\" }\ndelete_on_destroy = true")

	applied := s.Apply().Exits(0).Warns(`has share.auto.offset.reset = "latest", which will be replaced`, `"earliest"`)
	require.Nil(t, applied.Find("warning", lockDuration), "it has that value already")
	s.Plan().Quiet()
	s.Plan("-destroy").Warns("will be deleted", "That drops 70 unfinished records.")
	s.Run("taint", groupAddress).Exits(0)
	s.Plan("-refresh=false").Warns("will be deleted", "That drops 70 unfinished records.")

	s.Run("untaint", groupAddress).Exits(0)
	s.Apply("-replace="+groupAddress).Exits(0).Warns("is deleted", "That drops 70 unfinished records.")
}
