//go:build kafka

package provider_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// These fill the standby with a producer, to give it just the flaw that each is about.

func TestAFailoverDeliversWhatCameToAQuietTopic(t *testing.T) {
	t.Parallel()
	for _, matching := range []string{byTime, byOffset} {
		t.Run(matching, func(t *testing.T) {
			s := newStory(t).holding(nil, nil)
			s.listWithoutOffset(s.group, s.orders, 1)
			s.expectStarts(offsets{"ORDERS:0": -1})
			standby := s.onTheStandby()
			s.backUpFor(standby)
			standby.holding(nil, steady(5)).failOver(matching).Exits(0)
			standby.expectUnfinished(kafkatest.Span(0, 4))
		})
	}
}

func TestAFailoverDeliversWhatAMemberHeldWithoutAnOffset(t *testing.T) {
	s := newStory(t).holding(nil, nil)
	var times []time.Time
	s.kafka.Hold(t, s.group, s.orders, func() {
		five := slices.Repeat(ago(0), 5)
		s.kafka.ProduceAt(t, s.orders, 0, five...)
		times = append(times, five...)
	})
	s.expectStarts(offsets{"ORDERS:0": -1})
	standby := s.onTheStandby().holding(nil, times)
	s.backUpFor(standby)
	standby.failOver(byTime).Exits(0)
	standby.expectUnfinished(kafkatest.Span(0, int64(len(times)-1)))
}

func TestAFailoverByOffsetTakesAPartitionWithoutAnOffsetAlong(t *testing.T) {
	times := steady(10)
	s := newStory(t).withOneQuietPartition(times)
	standby := s.onTheStandby().holding(nil, times)
	s.backUpFor(standby)
	standby.failOver(byOffset).Fails("has 1 partition, and the backup's had 2")

	// One more than the primary had.
	standby.kafka.GrowTopic(t, s.orders, 3)
	standby.kafka.Produce(t, s.orders, 1, 2)
	standby.kafka.Produce(t, s.orders, 2, 2)
	standby.failOver(byOffset).Exits(0).Warns(s.named(`no offset for 1 partition: ORDERS:2 of "GROUP". Each goes to its log's start`))
	standby.expectReceived(kafkatest.Received{"ORDERS:0": kafkatest.Span(5, 9), "ORDERS:1": {0, 1}, "ORDERS:2": {0, 1}})
}

func TestAStandbyWithItsOwnTimestampsLosesNothing(t *testing.T) {
	times := append(steady(80), slices.Repeat(ago(-4*time.Minute), 20)...)
	s := newStory(t).standingAt(80, times)
	standby := s.onTheStandby().holding(restamping, times)
	s.backUpFor(standby)
	standby.failOver(byTime).Exits(0)
	standby.expectUnfinished(kafkatest.Span(0, 99))
}

func TestTheRepeatsOfAFailoverHaveATrueBoundAndACause(t *testing.T) {
	times := steady(1000)
	s := newStory(t).standingAt(990, times)
	standby := s.onTheStandby().holding(restamping, times)
	s.backUpFor(standby)
	standby.fleet(theBackup+byTime, incident1+createGroup+"max_replay = 989").Apply().Fails("it would replay up to 1990 offsets")
	standby.expectWrites(counts{})

	standby.fleet(theBackup+byTime, "trigger = \"GROUP\"\nmax_replay = 1990\nmax_skip = 0\n"+createGroup).Apply().Exits(0).Warns("Up to 1990", "in 1 partition", "LogAppendTime")
	standby.expectUnfinished(kafkatest.Span(0, 999))
}

func TestAFailoverToAMirrorThatIsBehindLosesNothingAndRepeatsLittle(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		matching  string
		catchesUp bool
		want      []int64
	}{
		"by offset": {byOffset, false, kafkatest.Span(936, 1049)},
		"by time":   {byTime, false, kafkatest.Span(936, 1049)},
		"by time, after the mirror has added the rest": {byTime, true, kafkatest.Span(950, 1099)},
	} {
		t.Run(name, func(t *testing.T) {
			times := steady(1000)
			s := newStory(t).standingAt(1000, times)
			standby := s.onTheStandby().holding(nil, times[:950])
			s.backUpFor(standby)
			standby.kafka.Produce(t, s.orders, 0, 100) // The producers have failed over first.
			if c.catchesUp {
				standby.kafka.ProduceAt(t, s.orders, 0, times[950:]...)
			}
			result := standby.failOver(c.matching).Exits(0)
			require.Equal(t, !c.catchesUp, result.Find("warning", "an earlier offset in 1 partition", "up to 64 to replay") != nil, result)
			standby.expectUnfinished(c.want)
		})
	}
}

func TestAStandbyThatHasRemovedTheSavedRecordStartsAtItsLogsStart(t *testing.T) {
	times := ago(30*time.Minute, 20*time.Minute, 10*time.Minute, 50*time.Minute, 40*time.Minute)
	s := newStory(t).standingAt(2, times)
	standby := s.onTheStandby().holding(nil, times)
	standby.kafka.DeleteRecords(t, s.orders, 0, 3)
	s.backUpFor(standby)
	standby.failOver(byTime).Exits(0).Warns("falls back to the log's start", "retention or compaction")
	standby.expectUnfinished([]int64{3, 4})
}

func TestAFailoverNeedsToReadTheStandbysTopics(t *testing.T) {
	s := newStory(t).standingAt(5, steady(10))
	standby := s.onTheStandby().holding(nil, steady(10))
	s.backUpFor(standby)
	standby.kafka.DenyTopic(t, kadm.OpRead, s.orders)
	standby.failOver(byTime).Fails(s.named(`READ on topic "ORDERS"`))
	standby.expectWrites(counts{})
}

func TestAFailoverGivesANewGroupItsSettingsFirstOrIsRefused(t *testing.T) {
	times := steady(4)
	s := newStory(t).standingAt(2, times)
	standby := s.onTheStandby().holding(nil, times)
	standby.kafka.ProduceInTransaction(t, s.orders, 0, kgo.TryAbort, ago(0, 0)...)
	standby.kafka.Produce(t, s.orders, 0, 1)

	want := texts{"share.isolation.level": "read_committed", "share.record.lock.duration.ms": "20000"}
	deadLetters := "dlq." + s.group
	if s.kafka.HasDeadLetters() {
		want["errors.deadletterqueue.topic.name"] = deadLetters
		standby.kafka.EnableDeadLetters(t)
	}
	for name, value := range want {
		s.kafka.SetGroupConfig(t, s.group, name, value)
	}
	want["share.record.lock.duration.ms"] = "25000"
	standby.kafka.SetGroupConfig(t, s.group, "share.record.lock.duration.ms", "25000")
	s.backUpFor(standby)

	grant := standby.kafka.DenyGroup(t, kadm.OpAlterConfigs, s.group)
	refused := standby.failOver(byTime).Fails("cannot get the backup's settings", "ALTER_CONFIGS", "restore_settings = false", "Nothing was written")
	standby.expectWrites(counts{})
	grant()
	if s.kafka.HasDeadLetters() {
		refused.Warns("Rejected records would be dropped", deadLetters)
		standby.kafka.CreateTopicWith(t, deadLetters, 1, texts{"errors.deadletterqueue.group.enable": "true"})
	}

	remove := standby.kafka.Inject(t, kafkatest.Fault{API: kafkatest.AlterConfigs, Group: s.group, Effect: kafkatest.ExceptValidation(kafkatest.DropRequest)})
	standby.failOver(byTime).Fails("did not get the backup's settings")
	standby.expectWrites(counts{})
	remove()

	require.NotContains(t, standby.failOver(byTime).Exits(0).Warns("sets the saved settings of 1 new group").Output, "would be dropped")
	require.Equal(t, want, standby.kafka.GroupConfigs(t, s.group))
	received := standby.kafka.ConsumeWith(t, s.group, s.orders, 3, func(int64) kgo.AckStatus { return kgo.AckReject })
	require.Equal(t, []int64{2, 3, 7}, received[s.orders+":0"])
	if s.kafka.HasDeadLetters() {
		require.Eventually(t, func() bool { return slices.Equal([]int64{2, 3, 7}, standby.kafka.DeadLetters(t, deadLetters)) }, time.Minute, 100*time.Millisecond)
	}
}

func TestAFailoverCanLeaveTheSettings(t *testing.T) {
	s := newStory(t).standingAt(2, steady(4))
	s.kafka.SetGroupConfig(t, s.group, "share.isolation.level", "read_committed")
	standby := s.onTheStandby().holding(nil, nil)
	s.backUpFor(standby)
	standby.failOver(byTime + "restore_settings = false").Exits(0)
	standby.expectWrites(counts{"ORDERS:0": 1})
	standby.fleet(theBackup+byTime, incident1+createGroup).Apply().Exits(0).Warns("Settings of the backup are missing here for 1 group")
	require.Empty(t, standby.kafka.GroupConfigs(t, s.group))
}

func TestARestoreWhoseStateIsOfAnotherClusterFailsItsPlan(t *testing.T) {
	times := steady(10)
	s := newStory(t).standingAt(5, times)
	standby := s.onTheStandby().holding(nil, times)
	restorer := s.backUp()
	restorer.failOver("").Exits(0)

	restorer.movedTo(standby.kafka)
	restorer.failOver("").Fails("The restore ran in another cluster", "change trigger", "remove the block")
	restorer.failOver(byTime).Fails("The restore ran in another cluster")
	standby.expectWrites(counts{})
	restorer.fleet(theBackup+byTime, "trigger = \"GROUP-again\"\n"+createGroup).Apply().Exits(0)
	standby.expectUnfinished(kafkatest.Span(5, 9))
}

func TestAFailoverGoesOnWithoutATopicThatIsNotMirrored(t *testing.T) {
	times := steady(10)
	s := newStory(t).standingAt(5, times)
	s.seed(s.payments, 50)
	s.kafka.SetOffsets(t, s.group+"-audit", s.payments, 50)
	standby := s.onTheStandby().holding(nil, times)
	s.backUpFor(standby)
	line := s.named(`exclude_topics = ["PAYMENTS"]`)
	standby.failOver(byTime).Fails(s.named(`2 groups: "GROUP", "GROUP-audit"`), line)
	standby.failOver(byTime + line).Exits(0)
	standby.Plan().Quiet()
	standby.expectUnfinished(kafkatest.Span(5, 9))
}

func TestAFailoverDeliversWhatProducersWroteToTheStandbysOwnTopic(t *testing.T) {
	times := steady(10)
	s := newStory(t).standingAt(5, times)
	settled, elsewhere := s.group+"-settled", s.group+"-elsewhere"
	s.kafka.SetOffsets(t, settled, s.orders, 5)
	s.kafka.SetOffsets(t, elsewhere, s.orders, 5)
	standby := s.onTheStandby()
	standby.kafka.CreateTopic(t, s.payments, 1, 0)
	standby.kafka.ProduceAt(t, s.payments, 0, times...)
	s.backUpFor(standby)
	const renamed = byTime + `rename_topics = { "ORDERS" = "PAYMENTS" }`
	standby.fleet(theBackup+renamed, incident1+createGroup).Plan().Warns(s.named(`no offsets in 1 topic that producers may fail over to: "ORDERS"`))

	standby.kafka.CreateTopic(t, s.orders, 1, 3)
	standby.kafka.SetOffsets(t, settled, s.orders, 2)
	standby.kafka.SetOffsets(t, elsewhere, s.payments, 0)
	standby.failOver(renamed).Exits(0).Warns("start at the first record in 2 partitions", "keep their offsets in 1 partition", "subscribe to both names")
	standby.Plan().Quiet()
	for group, start := range (offsets{s.group: 0, elsewhere: 0, settled: 2}) {
		require.Equal(t, keys(s, offsets{"ORDERS:0": start, "PAYMENTS:0": 5}), standby.kafka.StartOffsets(t, group), group)
	}
	standby.expectUnfinished(kafkatest.Span(0, 2))
}

// As in a failback, one topic's name here is the other's in the backup.
func TestARestoreExcludesATopicByItsNameInTheBackupFirst(t *testing.T) {
	times := steady(10)
	s := newStory(t).standingAt(5, times)
	s.kafka.CreateTopic(t, s.payments, 1, 0)
	s.kafka.ProduceAt(t, s.payments, 0, times...)
	s.kafka.SetOffsets(t, s.group, s.payments, 7)
	onlyOrders := s.group + "-orders"
	s.kafka.SetOffsets(t, onlyOrders, s.orders, 5)
	s.kafka.SetGroupConfig(t, onlyOrders, "share.isolation.level", "read_committed")
	standby := s.onTheStandby().holding(nil, times)
	s.backUpFor(standby)

	const renamed = byTime + "rename_topics = { \"PAYMENTS\" = \"ORDERS\", \"ORDERS\" = \"standby.ORDERS\" }\n"
	line := s.named(`exclude_topics = ["ORDERS"]`)
	standby.failOver(renamed).Fails(line)
	require.NotContains(t, standby.failOver(renamed+line).Exits(0).Output, "sets the saved settings")
	standby.expectStarts(offsets{"ORDERS:0": 7})
	require.Empty(t, standby.kafka.GroupConfigs(t, onlyOrders))
}
