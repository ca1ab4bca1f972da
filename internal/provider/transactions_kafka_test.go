//go:build kafka

package provider_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// readingCommitted starts the story's group at the beginning of an empty topic.
func (s *story) readingCommitted() *story {
	s.t.Helper()
	s.kafka.CreateTopic(s.t, s.orders, 1, 0)
	s.kafka.SetGroupConfig(s.t, s.group, "share.isolation.level", "read_committed")
	s.kafka.SetOffsets(s.t, s.group, s.orders, 0)
	return s
}

// transact writes ten old records and a marker for each end.
func (s *story) transact(ends ...kgo.TransactionEndTry) {
	s.t.Helper()
	for _, end := range ends {
		s.kafka.ProduceInTransaction(s.t, s.orders, 0, end, slices.Repeat(ago(day), 10)...)
	}
}

func TestPositionsAreExactPastAnAbortedTransaction(t *testing.T) {
	s := newStory(t).readingCommitted().exact()
	s.transact(kgo.TryCommit, kgo.TryAbort, kgo.TryCommit)
	s.kafka.Consume(t, s.group, s.orders, 20)

	position := s.lookAtGroup(withPositions).Positions[s.orders+":0"]
	require.EqualValues(t, 33, *position.ResumeOffset)
	require.EqualValues(t, 0, *position.LagSeconds)
	s.reset("topics = { ORDERS = { shift_by = -5 } }").Apply().Exits(0).Warns("5 to replay, 0 to skip")
	s.expectDelivery(s.orders, 28, 31)
}

func TestARecordBelowAnAbortedTransactionStaysUnfinished(t *testing.T) {
	s := newStory(t).readingCommitted().exact()
	s.transact(kgo.TryCommit, kgo.TryAbort, kgo.TryCommit)
	received := s.kafka.ConsumeWith(t, s.group, s.orders, 20, func(offset int64) kgo.AckStatus {
		if offset == 3 {
			return kgo.AckRelease
		}
		return kgo.AckAccept
	})
	require.Len(t, slices.Compact(received[s.orders+":0"]), 20)

	position := s.lookAtGroup(withPositions).Positions[s.orders+":0"]
	require.EqualValues(t, 3, *position.ResumeOffset)
	require.EqualValues(t, 32, *position.Progress)

	// Only the topic tells which offsets were aborted.
	s.kafka.DenyTopic(t, kadm.OpRead, s.orders)
	s.look(withPositions).applied.Warns("No exact position", "aborted transaction", s.named(`READ on topic "ORDERS"`))
}

func TestAnAbortedTailIsNoBacklog(t *testing.T) {
	s := newStory(t).readingCommitted()
	s.transact(kgo.TryCommit)
	s.kafka.Consume(t, s.group, s.orders, 10)
	s.transact(kgo.TryAbort)
	s.kafka.Join(t, s.group, s.orders)
	const checks = withPositions + "max_age = \"1h\"\nobserve_for = \"1s\""

	group := s.lookAtGroup(checks)
	require.GreaterOrEqual(t, *group.LagByTopic[s.orders], int64(11))
	require.EqualValues(t, 0, *group.MaxLagSeconds)
	require.Empty(t, group.Drift)

	s.kafka.DenyGroup(t, kadm.OpDescribeConfigs, s.group)
	s.kafka.DenyGroup(t, kadm.OpAlterConfigs, s.group)
	fleet := s.look(checks)
	fleet.applied.Warns(s.named("The age of ORDERS:0 was not read"), "aborted transaction", "DESCRIBE_CONFIGS on group")
	require.False(t, fleet.Complete)
	require.Empty(t, fleet.Results[s.group].Drift)
}

func TestAnOpenTransactionIsNamedWhereItHoldsAGroupBackAndWhereItIsSkipped(t *testing.T) {
	s := newStory(t).readingCommitted()
	s.transact(kgo.TryCommit)
	s.kafka.Consume(t, s.group, s.orders, 10)
	id := s.orders + "-writer"
	transaction := s.kafka.Begin(t, id, s.orders, ago(day, day)...)
	s.kafka.Produce(t, s.orders, 0, 5)

	member := s.kafka.Join(t, s.group, s.orders)
	fleet := s.look(`observe_for = "1s"`)
	fleet.applied.Warns(s.named("An open transaction holds back ORDERS:0"), "from offset 11", `"`+id+`"`)
	require.Equal(t, keys(s, findings{"ORDERS:0": {"open_transaction"}}), fleet.Results[s.group].Drift)
	require.Equal(t, keys(s, findings{"ORDERS:0": {"overdue", "open_transaction"}}), s.look(`max_age = "1h"`).Results[s.group].Drift)

	// A group that reads everything is not held back by it.
	s.kafka.SetGroupConfig(t, s.group, "share.isolation.level", "read_uncommitted")
	s.kafka.SetGroupConfig(t, s.group, lockDuration, "15000")
	s.expectFindings(`observe_for = "1s"`, findings{"ORDERS:0": {"stalled"}})
	member.Leave()

	const latest = `topics = { ORDERS = { to = "latest" } }`
	warning := []string{s.named("ORDERS:0 skips an open transaction"), "From offset 11", `"` + id + `"`}
	s.reset(latest).Plan().Warns(warning...)
	s.pinned(latest, "").Plan().Warns(warning...)
	s.WriteFile("main.tf", s.named(planBlock(latest)))
	s.Apply().Exits(0)
	require.Contains(t, clitest.Attributes[struct{ Markdown string }](s.Workspace, "share_group_offset_plan.test").Markdown, id)
	s.WriteFile("main.tf", s.named("data \"share_fleet_plan\" \"test\" {\ngroup_ids = [\"GROUP\"]\n"+latest+"\n}"))
	s.Apply().Exits(0)
	require.Contains(t, clitest.Attributes[struct{ Markdown string }](s.Workspace, "share_fleet_plan.test").Markdown, id)

	require.Nil(t, s.reset("topics = { ORDERS = { to_offset = 5 } }").Plan().Find("warning", "open transaction"))
	transaction.Commit()
	require.Eventually(t, func() bool { return s.reset(latest).Plan().Find("warning", "open transaction") == nil }, time.Minute, time.Second)
}

func TestASourceWhoseCommitIsInAnOpenTransactionIsNamed(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 100)
	s.kafka.CreateTopic(t, s.payments, 1, 0)
	s.kafka.Commit(t, s.group+"-old", s.orders, 30)
	id := s.group + "-processor"
	transaction := s.kafka.Begin(t, id, s.payments, time.Now())
	transaction.CommitOffset(s.group+"-old", s.orders, 60)

	s.reset("create_group = true\nall_topics = { from_group = \"GROUP-old\" }").Apply().Fails(s.named("ORDERS:0"), "UNSTABLE_OFFSET_COMMIT", `"`+id+`"`)
	s.expectWrites(counts{})
	transaction.Commit()
	s.Apply().Exits(0)
	require.Equal(t, kafkatest.Span(60, 99), s.kafka.Drain(t, s.group, s.orders, 40)[s.orders+":0"])
}

func TestATargetInsideAnAbortedBatchLosesNoRecord(t *testing.T) {
	t.Parallel()
	const inside = "topics = { ORDERS = { to_offset = 15 } }"
	for name, configure := range map[string]func(s *story){
		"direct": func(s *story) { s.reset(inside) },
		"pinned": func(s *story) { s.pinned(inside, "") },
		"without the group's settings": func(s *story) {
			s.kafka.DenyGroup(s.t, kadm.OpDescribeConfigs, s.group)
			s.reset(inside)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t).readingCommitted()
			s.transact(kgo.TryCommit, kgo.TryAbort, kgo.TryCommit)
			s.kafka.SetOffsets(t, s.group, s.orders, 33)
			configure(s)
			s.Apply().Exits(0).Warns("The target is inside an aborted")
			s.expectStarts(offsets{"ORDERS:0": 11})
			s.expectDelivery(s.orders, 22, 31)
		})
	}
	t.Run("a plan that could not see it", func(t *testing.T) {
		s := newStory(t).readingCommitted()
		s.transact(kgo.TryCommit, kgo.TryAbort, kgo.TryCommit)
		s.kafka.SetOffsets(t, s.group, s.orders, 33)
		grant := s.kafka.DenyTopic(t, kadm.OpRead, s.orders)
		s.pinned(inside, "").save()
		grant()
		s.applySaved().Fails("inside an aborted", "Nothing was written")
		s.expectWrites(counts{})
	})
}

func TestALogThatStartsInsideAnAbortedBatchLosesNoRecord(t *testing.T) {
	s := newStory(t).readingCommitted()
	s.transact(kgo.TryCommit, kgo.TryAbort, kgo.TryCommit)
	s.kafka.SetOffsets(t, s.group, s.orders, 22)
	s.kafka.DeleteRecords(t, s.orders, 0, 15)
	s.pinned(`topics = { ORDERS = { to = "earliest" } }`, "").Apply().Exits(0).Warns("The target is inside an aborted")
	s.expectDelivery(s.orders, 22, 31)
}

func TestATargetLeavesAnOpenBatchAndIsRefusedIfItCannotBeSeen(t *testing.T) {
	s := newStory(t).readingCommitted()
	s.transact(kgo.TryCommit)
	s.kafka.Begin(t, s.orders+"-writer", s.orders, ago(day, day, day, day)...)
	s.reset("topics = { ORDERS = { to_offset = 13 } }\nmax_skip = 13\n" + `timeouts { create = "8s" }`).save()

	mend := s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Fetch, Topic: s.orders, Effect: kafkatest.DropRequest})
	s.applySaved().Fails(s.named("ORDERS:0 was not reset"), "did not come", "Nothing was written")
	mend()
	s.Apply().Exits(0).Warns("inside an aborted or open transaction")
	s.expectStarts(offsets{"ORDERS:0": 11})
}
