package provider_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

const withPositions = "with_positions = true\n"

func TestPositionsAndTheBackup(t *testing.T) {
	s := newStory(t).inexact()
	times := ago(3*time.Hour, 2*time.Hour, time.Hour, time.Minute)
	s.kafka.CreateTopic(t, s.orders, 1, 0)
	s.kafka.ProduceAt(t, s.orders, 0, times...)
	s.startWithLag(s.group, s.orders, 2)
	s.kafka.CreateTopic(t, s.payments, 1, 10)
	s.kafka.SetOffsets(t, s.group, s.payments, 0)
	s.kafka.Consume(t, s.group, s.payments, 10)
	s.kafka.SetOffsets(t, s.group+`, "b"`, s.payments, 4)
	start := s.kafka.StartOffsets(t, s.group)[s.orders+":0"]

	fleet := s.look(withPositions)
	group, orders := fleet.Results[s.group], fleet.Results[s.group].Positions[s.orders+":0"]
	require.InDelta(t, 3600+30, *orders.LagSeconds, 30)
	require.Equal(t, shownPosition{Progress: new(int64(2)), ResumeOffset: &start, ResumeTime: new(times[start].UTC()), LagSeconds: group.MaxLagSeconds}, orders)
	require.Equal(t, shownPosition{Progress: new(int64(10)), ResumeOffset: new(int64(10)), LagSeconds: new(int64(0))}, group.Positions[s.payments+":0"])
	require.Equal(t, keys(s, map[string]*int64{"ORDERS": new(int64(2)), "PAYMENTS": new(int64(0))}), group.LagByTopic)
	require.Equal(t, s.named(fmt.Sprintf("GROUP,ORDERS,0,%d\nGROUP,PAYMENTS,0,10\n\"GROUP, \"\"b\"\"\",PAYMENTS,0,4\n", start)), *fleet.CSV)
	require.Nil(t, group.Drift)

	summary := s.look(withPositions + "summary_only = true")
	require.Equal(t, fleet.CSV, summary.CSV)
	require.Nil(t, summary.Results[s.group].Positions)
	require.InEpsilon(t, 3600, *summary.Results[s.group].MaxLagSeconds, 0.05)
}

func TestHalfABackupIsNone(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]kafkatest.Fault{
		"a group": {API: kafkatest.Describe, Effect: kafkatest.Reject(kerr.GroupAuthorizationFailed)},
		"a log":   {API: kafkatest.ListOffsets, Effect: kafkatest.RejectLog(kerr.UnknownServerError)},
		"a time":  {API: kafkatest.Fetch, Effect: kafkatest.GarbleReply},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSimulatedStory(t, kafkatest.Options{})
			s.seed(s.orders, 50)
			s.kafka.Inject(t, fault)
			fleet := s.look(withPositions + `timeouts { read = "20s" }`)
			fleet.applied.Warns("was not read")
			require.False(t, fleet.Complete)
			require.Nil(t, fleet.CSV)
			require.Nil(t, fleet.Results[s.group].MaxLagSeconds)
		})
	}
}

func TestABackupUnderLiveProducersLosesNoRecord(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{})
	s.seed(s.orders, 100)
	s.kafka.CreateTopic(t, s.payments, 1, 100)
	s.kafka.SetOffsets(t, s.group+"-b", s.payments, 100)
	for group, topic := range (texts{s.group: s.orders, s.group + "-b": s.payments}) {
		s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Describe, Group: group, Effect: kafkatest.After(func() { s.kafka.Produce(t, topic, 0, 5) })})
	}
	require.Equal(t, s.named("GROUP,ORDERS,0,100\nGROUP-b,PAYMENTS,0,100\n"), *s.look(withPositions).CSV)
}

func TestOldRecordsAreOverdueAndNobodyMayBeThereForThem(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 0)
	s.kafka.ProduceAt(t, s.orders, 0, ago(7*day, 6*day, 6*day)...)
	s.startWithLag(s.group, s.orders, 1)

	s.expectFindings("check_drift = true", findings{})
	s.expectFindings(`max_age = "156h"`, findings{})
	s.expectFindings(`max_age = "15m"`, findings{"ORDERS:0": {"overdue"}, "*": {"no_consumers"}})
	member := s.kafka.Join(t, s.group, s.orders)
	s.expectFindings(`max_age = "15m"`, findings{"ORDERS:0": {"overdue"}})
	member.Leave()
	s.kafka.Consume(t, s.group, s.orders, 2)
	s.expectFindings(`max_age = "15m"`, findings{})
}

func TestAGroupNearRetentionIsExpiring(t *testing.T) {
	s := newStory(t)
	week := fmt.Sprint((7 * day).Milliseconds())
	for topic, settings := range map[string]texts{
		s.orders: {"retention.ms": week}, s.payments: {"retention.ms": "-1"},
	} {
		s.kafka.CreateTopicWith(t, topic, 1, settings)
		s.kafka.ProduceAt(t, topic, 0, ago(165*time.Hour, 164*time.Hour, time.Hour)...)
		s.startWithLag(s.group, topic, 1)
	}
	s.expectFindings(`retention_margin = "210m"`, findings{})
	s.expectFindings(`retention_margin = "6h"`, findings{"ORDERS:0": {"expiring"}})
}

func TestAHungMemberHasStalledItsGroup(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 100)
	s.startWithLag(s.group, s.orders, 50)
	s.expectFindings(`observe_for = "1h"`, findings{})

	s.kafka.SetGroupConfig(t, s.group, lockDuration, "15000")
	s.kafka.Join(t, s.group, s.orders)
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Describe, Group: s.group, Effect: kafkatest.After(func() { s.kafka.Produce(t, s.orders, 0, 5) })})
	began := time.Now()
	s.expectFindings(`observe_for = "1s"`, findings{"ORDERS:0": {"stalled"}})
	require.WithinRange(t, time.Now(), began.Add(15*time.Second), began.Add(time.Minute), "it is watched for as long as the group's own locks last")
}

func TestAHealthyGroupUnderLoadHasNoFinding(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopicWith(t, s.orders, 1, texts{"retention.ms": "86400000"})
	s.kafka.SetOffsets(t, s.group, s.orders, 0)
	s.kafka.KeepBusy(t, s.group, s.orders)
	for round := range 4 {
		if round == 2 && s.kafka.Version() != "" {
			s.exact()
		}
		s.expectFindings(withPositions+`check_drift = true
		  max_age            = "1m"
		  retention_margin   = "6h"
		  observe_for        = "3s"
		  check_dead_letters = true`, findings{})
	}
}

func TestABadDurationIsRefused(t *testing.T) {
	s := newStory(t)
	for _, name := range []string{"max_age", "retention_margin", "observe_for", "dead_letters_within"} {
		for value, want := range (texts{"15": "is not a duration", "0s": "leave the argument out", "-1h": "is negative"}) {
			s.Configure("data \"share_group_offsets\" \"test\" {\n  groups = {}\n  %s = %q\n}", name, value).Validate().Fails(name, want)
		}
	}
}

func TestIDsThatTerraformCannotHoldSpoilOnlyTheirOwnResults(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 50)
	const composed, decomposed = "-caf\u00e9", "-cafe\u0301"
	for _, suffix := range []string{composed, decomposed, "-alone" + decomposed} {
		s.kafka.SetOffsets(t, s.group+suffix, s.orders, 10)
	}
	codes := func(results map[string]shownGroup) texts {
		found := texts{}
		for id, group := range results {
			found[strings.TrimPrefix(id, s.group)] = *cmp.Or(group.ErrorCode, new(""))
		}
		return found
	}
	want := texts{"": "", composed: "INVALID_GROUP_ID", "-alone" + composed: ""}

	fleet := s.look("")
	fleet.applied.Warns(`cafe\u0301`, "normalises Unicode")
	require.Equal(t, want, codes(fleet.Results))
	s.Configure(`data "share_groups" "test" { group_pattern = "^%s" }`, s.group).Apply().Exits(0)
	require.Equal(t, want, codes(clitest.Attributes[struct{ Groups map[string]shownGroup }](s.Workspace, "share_groups.test").Groups))

	// A backup would restore another group.
	want["-alone"+composed] = "INVALID_GROUP_ID"
	require.Equal(t, want, codes(s.look(withPositions).Results))
}

func TestWithoutTheStateTopicTheBoundsAreUsedAndAShiftIsRefused(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{}).exact()
	s.seed(s.orders, 50)
	s.kafka.CreateTopic(t, "__share_group_state", 1, 3) // Records of no known type.

	fleet := s.look(withPositions)
	fleet.applied.Warns("No exact position", s.orders+":0", "does not know")
	require.Equal(t, s.named("GROUP,ORDERS,0,50\n"), *fleet.CSV)
	require.Nil(t, fleet.Results[s.group].Positions[s.orders+":0"].StateEpoch)

	s.reset(shiftBack).Apply().Fails("the exact position to shift from could not be read")
	s.pinned(shiftBack, "").Plan().Fails("the exact position to shift from could not be read")
	s.pinned(`topics = { ORDERS = { to_offset = 20 } }`, "max_replay = 30").Apply().Exits(0).Warns("No exact position")
	s.expectWrites(counts{"ORDERS:0": 1})
}

func TestAPlainReadNeedsNoJournalAndFetchesNothing(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{})
	s.seed(s.orders, 50)
	require.Empty(t, s.lookAtGroup("check_drift = true").Drift)
	for _, api := range []kafkatest.API{kafkatest.Fetch, kafkatest.Produce, kafkatest.DescribeConfigs, kafkatest.CreateTopics} {
		require.Empty(t, s.kafka.Requests(api, ""))
	}
}
