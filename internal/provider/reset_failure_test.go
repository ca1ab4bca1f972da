package provider_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

func (s *story) inject(api kafkatest.API, times int, effect kafkatest.Effect) {
	s.kafka.Inject(s.t, kafkatest.Fault{API: api, Group: s.group, Times: times, Effect: effect})
}

func TestADeniedTopicIsRetriedAloneAndHeldWhereItHasMoved(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 0)
	s.seed(s.payments, 50, 100)
	grant := s.kafka.DenyTopic(t, kadm.OpRead, s.payments)
	topics := `topics = { ORDERS = { to = "latest" }, PAYMENTS = { shift_by = -30 } }`

	s.reset(topics).Apply().
		Fails(s.named("PAYMENTS:0 was not reset: TOPIC_AUTHORIZATION_FAILED"), s.named(`READ on topic "PAYMENTS"`)).
		Fails(s.named("PAYMENTS:1 was not reset: TOPIC_AUTHORIZATION_FAILED")).
		Fails("tainted", "writes only the rest")
	s.expectOutcomes(texts{"ORDERS:0": "succeeded", "PAYMENTS:0": "failed", "PAYMENTS:1": "failed"})
	require.Equal(t, s.named("ORDERS,0,0\n"), s.results().RollbackCSV)
	previous := s.results().PreviousOffsets

	grant()
	s.kafka.Produce(t, s.orders, 0, 5)
	require.Contains(t, s.kafka.Consume(t, s.group, s.payments, 10), s.payments+":0")
	s.Apply().Fails(s.named("PAYMENTS:0 is held: the group has moved since"), "before  position 50", "target  20", "now     position 60",
		s.named(`resolve = { "PAYMENTS:0" = "retry" }`))
	s.expectWrites(counts{"ORDERS:0": 1, "PAYMENTS:1": 1})
	s.expectOutcomes(texts{"ORDERS:0": "succeeded", "PAYMENTS:0": "failed", "PAYMENTS:1": "succeeded"})

	s.Apply().Fails(s.named("PAYMENTS:0 is held"), "now     position 60")

	previous[s.payments+":0"] = *s.lookAtGroup(withPositions).Positions[s.payments+":0"].ResumeOffset
	s.reset(topics + "\n" + `resolve = { "PAYMENTS:0" = "retry" }`).Apply().Exits(0)
	s.expectWrites(counts{"ORDERS:0": 1, "PAYMENTS:0": 1, "PAYMENTS:1": 1})
	s.expectStarts(offsets{"ORDERS:0": 100, "PAYMENTS:0": 20, "PAYMENTS:1": 70})
	require.Equal(t, previous, s.results().PreviousOffsets)
	s.Plan().Quiet()
}

func TestADeniedDeleteIsKeyedByTopic(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 10)
	s.seed(s.payments, 20)
	grant := s.kafka.DenyTopic(t, kadm.OpRead, s.payments)

	s.reset(`all_topics = { delete = true }`).Apply().Fails(s.named(`Topic "PAYMENTS" was not reset: TOPIC_AUTHORIZATION_FAILED`))
	s.expectOutcomes(texts{"ORDERS": "succeeded", "PAYMENTS": "failed"})
	s.Apply().Fails(s.named(`Topic "PAYMENTS" was not reset: TOPIC_AUTHORIZATION_FAILED`))
	grant()
	s.Apply().Exits(0)
	s.expectWrites(counts{"ORDERS": 1, "PAYMENTS": 1})
}

func TestATriggerThatIsRefusedStillRunsLater(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	topics := "topics = { ORDERS = { to_offset = 40 } }\n"
	s.reset(topics + `trigger = "INC-1"`).Apply().Exits(0)

	member := s.kafka.Join(t, s.group, s.orders)
	s.reset(topics+`trigger = "INC-2"`).Apply().Fails("it has 1 member", "NON_EMPTY_GROUP")
	s.expectWrites(counts{"ORDERS:0": 1})

	member.Leave()
	s.Apply().Exits(0)
	s.expectWrites(counts{"ORDERS:0": 2})
}

func TestACreateThatWritesNothingLeavesNoState(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 25, 1)
	grant := s.kafka.DenyGroup(t, kadm.OpRead, s.group)

	result := s.reset("topics = { ORDERS = { to = \"latest\" } }\ncreate_group = true").Apply().
		Fails(s.named("ORDERS:19 was not reset: GROUP_AUTHORIZATION_FAILED"), s.named(`READ on group "GROUP"`)).
		Fails("5 more: GROUP_AUTHORIZATION_FAILED", s.named("ORDERS:20, ORDERS:21"))
	require.Nil(t, result.Find("error", s.named("ORDERS:21 was not reset")))
	require.Nil(t, s.Instance(resetAddress))

	grant()
	s.Apply().Exits(0)
	require.Len(t, s.results().StartOffsets, 25)
}

// Each cuts the first apply short around its write. The write lands all the same.
var cutShort = map[string]struct {
	// outcome is that apply's, and later the next one's.
	outcome, later string
	apply          func(s *story)
}{
	"reply dropped": {"succeeded", "succeeded", func(s *story) {
		s.inject(kafkatest.Alter, 1, kafkatest.DropReply)
		s.Apply().Exits(0)
	}},
	"Ctrl-C": {"unknown", "succeeded", func(s *story) {
		barrier := kafkatest.NewBarrier(s.t)
		s.inject(kafkatest.Alter, 1, barrier.HoldAfter)
		running := s.StartApply()
		<-barrier.Reached()
		running.Interrupt()
		running.Wait()
	}},
	"SIGTERM": {"unknown", "succeeded", func(s *story) {
		barrier := kafkatest.NewBarrier(s.t)
		s.inject(kafkatest.Alter, 1, barrier.HoldAfter)
		running := s.StartApply()
		<-barrier.Reached()
		running.SignalAll(syscall.SIGTERM)
		running.Wait()
	}},
	"deadline, write applied in time": {"succeeded", "succeeded", func(s *story) {
		s.inject(kafkatest.Alter, 1, kafkatest.NewBarrier(s.t).HoldAfter)
		s.Apply().Exits(0)
	}},
	"deadline, write applied late": {"unknown", "unknown", func(s *story) {
		barrier := kafkatest.NewBarrier(s.t)
		s.inject(kafkatest.Alter, 1, barrier.HoldBefore)
		s.Apply().Fails(s.named("ORDERS:1 may or may not have been reset: REQUEST_TIMED_OUT"), "target  40")
		barrier.Release()
		<-barrier.Passed()
	}},
}

func TestAWriteCutShortIsNeverSentAgain(t *testing.T) {
	t.Parallel()
	for name, c := range cutShort {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			s.seed(s.orders, 100, 100)
			timeout := "2m"
			if strings.HasPrefix(name, "deadline") {
				timeout = "8s"
			}
			s.reset("topics = { ORDERS = { to_offset = 40 } }\ntimeouts { create = \"" + timeout + "\" }")

			c.apply(s)
			s.expectOutcomes(texts{"ORDERS:0": c.outcome, "ORDERS:1": c.outcome})
			exitCode := map[string]int{"succeeded": 0, "unknown": 1}[c.later]
			s.Apply().Exits(exitCode)
			s.expectOutcomes(texts{"ORDERS:0": c.later, "ORDERS:1": c.later})
			s.kafka.Consume(t, s.group, s.orders, 10)
			s.Apply().Exits(exitCode)
			s.expectWrites(counts{"ORDERS:0": 1, "ORDERS:1": 1})
			require.Len(t, s.kafka.Requests(kafkatest.Alter, s.group), 1)
		})
	}
}

func TestADecisionActsOnce(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100, 100)
	s.inject(kafkatest.Alter, 2, kafkatest.DropRequest)
	decide := func(decisions string) *story {
		return s.reset("topics = { ORDERS = { to_offset = 40 } }\nresolve = {" + decisions + "}")
	}

	decide("").Apply().Fails(s.named("ORDERS:0 may or may not have been reset: NETWORK_EXCEPTION"), "now     position 100")
	s.untaint().Plan().Exits(2).Warns(s.named("ORDERS:1 is held"))

	decide(`"ORDERS:0" = "retry", "ORDERS:1" = "accept"`).Apply().Fails(s.named(`resolve = { "ORDERS:0" = "retry:2" }`))
	s.expectOutcomes(texts{"ORDERS:0": "unknown", "ORDERS:1": "accepted"})
	s.Apply().Fails(s.named("ORDERS:0 is held"))

	decide(`"ORDERS:0" = "retry:2", "ORDERS:1" = "retry"`).Apply().Exits(0).Warns(s.named("The decision for ORDERS:1 does nothing"))
	require.True(t, s.results().Complete)
	s.expectWrites(counts{"ORDERS:0": 1})
}

func TestAnUnknownWriteToWhereTheGroupStoodStaysUnknown(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 40)
	s.inject(kafkatest.Alter, 1, kafkatest.DropRequest)
	s.reset(`topics = { ORDERS = { to_offset = 40 } }`).Apply().Exits(1)
	s.expectOutcomes(texts{"ORDERS:0": "unknown"})
}

func TestAMemberThatJoinsAfterTheCheckFailsTheWrite(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	barrier := kafkatest.NewBarrier(t)
	s.inject(kafkatest.Alter, 1, barrier.HoldBefore)
	running := s.reset(`topics = { ORDERS = { to_offset = 40 } }`).StartApply()
	<-barrier.Reached()
	s.kafka.Join(t, s.group, s.orders)
	barrier.Release()
	running.Wait().Fails(s.named("ORDERS:0 was not reset: NON_EMPTY_GROUP"))
	s.expectWrites(counts{})
}

func TestFirstTimePartitionsThatKafkaForgetsAreSentOnceMore(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{})
	s.seed(s.payments, 100)
	s.kafka.CreateTopic(t, s.orders, 2, 100)
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Alter, Topic: s.orders, Partitions: []int32{1}, Times: 1, Effect: kafkatest.LoseShareCoordinator})

	s.reset(`topics = { ORDERS = { to_offset = 40 }, PAYMENTS = { to_offset = 40 } }`).Apply().Exits(0)
	require.True(t, s.results().Complete)
	s.expectStarts(offsets{"ORDERS:0": 40, "ORDERS:1": 40, "PAYMENTS:0": 40})
	s.expectWrites(counts{"ORDERS:0": 2, "ORDERS:1": 1, "PAYMENTS:0": 1})
}

func TestAFirstTimePartitionIsCheckedEvenAfterACleanReply(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		forgotten, late, writes int
		outcome                 string
	}{
		"listed late":     {late: 2, writes: 1, outcome: "succeeded"},
		"forgotten once":  {forgotten: 1, writes: 2, outcome: "succeeded"},
		"forgotten twice": {forgotten: 2, writes: 2, outcome: "unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSimulatedStory(t, kafkatest.Options{})
			s.seed(s.payments, 100)
			s.kafka.CreateTopic(t, s.orders, 1, 100)
			if c.forgotten > 0 {
				s.inject(kafkatest.Alter, c.forgotten, kafkatest.ForgetFirstTimers)
			} else {
				s.inject(kafkatest.Alter, 1, kafkatest.After(func() {
					s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Describe, Topic: s.orders, Times: c.late, Effect: kafkatest.Omit})
				}))
			}

			s.reset(`topics = { ORDERS = { to_offset = 40 }, PAYMENTS = { to_offset = 40 } }`).Apply()
			s.expectOutcomes(texts{"ORDERS:0": c.outcome, "PAYMENTS:0": "succeeded"})
			s.expectWrites(counts{"ORDERS:0": c.writes, "PAYMENTS:0": 1})
		})
	}
}

func TestAFirstTimePartitionThatCannotBeCheckedIsUnknown(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{})
	s.kafka.CreateTopic(t, s.orders, 2, 100)
	s.inject(kafkatest.Alter, 1, kafkatest.After(func() { s.inject(kafkatest.Describe, 0, kafkatest.Reject(kerr.UnknownServerError)) }))
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Alter, Topic: s.orders, Partitions: []int32{1}, Times: 1, Effect: kafkatest.LoseShareCoordinator})

	s.reset("topics = { ORDERS = { to_offset = 40 } }\ncreate_group = true").Apply().Fails(s.named("ORDERS:0 may or may not"), "could not check")
	require.Equal(t, "unknown", s.results().Outcomes[s.orders+":0"])
}

func TestALeaderlessPartitionStopsOnlyAResetThatSelectsIt(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{})
	s.seed(s.orders, 0, 0, 0)
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Metadata, Topic: s.orders, Partitions: []int32{2}, Effect: kafkatest.NoLeader})

	s.reset(`topics = { ORDERS = { to = "latest" } }`).Apply().Fails(s.named("ORDERS:2 was not reset: LEADER_NOT_AVAILABLE"))
	s.expectWrites(counts{})
	s.reset(`topics = { ORDERS = { to = "latest", partitions = [1] } }`).Apply().Exits(0)
	s.expectWrites(counts{"ORDERS:1": 1})
}

func TestAClusterThatCannotResetNamesTheVersionNeeded(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"4.1", "3.9"} {
		t.Run(version, func(t *testing.T) {
			s := newSimulatedStory(t, kafkatest.Options{Imitate: version})
			s.kafka.CreateTopic(t, s.orders, 1, 1)
			s.reset("topics = { ORDERS = { to = \"latest\" } }\ncreate_group = true").Apply().Fails("Kafka 4.2 or later")
			require.Empty(t, s.kafka.Requests(kafkatest.Alter, ""))
		})
	}
}

func TestANumberForATopicNameDoesNotCrashTerraformAfterTheWrite(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{})
	s.seed("2026", 0)
	s.seed(s.orders, 0)
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Alter, Topic: s.orders, Effect: kafkatest.Reject(kerr.TopicAuthorizationFailed)})
	s.reset(`topics = { 2026 = { to = "latest" }, ORDERS = { to = "latest" } }`).Apply().Fails(s.named("ORDERS:0 was not reset"))
	s.expectOutcomes(texts{"2026:0": "succeeded", "ORDERS:0": "failed"})
}

func TestARetryThatRetentionHasOvertakenDoesNotAskForANewTarget(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100, 100)
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Alter, Topic: s.orders, Partitions: []int32{1}, Times: 1, Effect: kafkatest.Reject(kerr.TopicAuthorizationFailed)})
	topics := "topics = { ORDERS = { to_offset = 0 } }\n"
	s.reset(topics).Apply().Exits(1)

	s.kafka.DeleteRecords(t, s.orders, 1, 10)
	s.Apply().Fails("offset 0 is before the start", "keeps the offset of the first attempt")
	s.reset(topics + `out_of_range = "clamp"`).Apply().Exits(0)
	s.expectStarts(offsets{"ORDERS:0": 0, "ORDERS:1": 10})
	s.expectWrites(counts{"ORDERS:0": 1, "ORDERS:1": 1})
}
