//go:build kafka

package provider_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

func TestATieredJournalIsReadToItsEndOrNotAtAll(t *testing.T) {
	s := newStory(t).journaled()
	s.seed(s.orders, 100)
	s.reset(incident).Apply().Exits(0)
	s.kafka.Tier(t, s.journal())

	s.kafka.SlowStore(t, s.journal(), 700*time.Millisecond, 2*time.Second)
	require.Len(t, s.audit(""), 1)
	s.loseState().Apply().Exits(0).Warns("Not written again")

	// Kafka gives up on each read of a store that is always this slow.
	s.kafka.Append(t, s.journal(), kafkatest.Record{Value: "a segment that is not warm"})
	s.kafka.SlowStore(t, s.journal(), 700*time.Millisecond, 0)
	s.kafka.Tier(t, s.journal())
	s.withProviderArgument("timeout = 4").loseState().Apply().Fails("could not be read to its end", "remote.fetch.max.wait.ms", "Nothing was written")
	s.Configure(`data "share_group_resets" "test" {}`).Apply().Fails("remote.fetch.max.wait.ms")
	s.expectWrites(counts{"ORDERS:0": 1})
}

func TestAFetchQuotaIsWaitedOutInTheJournal(t *testing.T) {
	s := newStory(t).journaled()
	s.seed(s.orders, 100)
	s.kafka.CreateTopicWith(t, s.journal(), 1, soundJournal())
	filler := make([]kafkatest.Record, 124)
	for i := range filler {
		filler[i].Value = strings.Repeat("x", 1000)
	}
	s.kafka.AppendSingly(t, s.journal(), filler...)
	s.reset(incident).Apply().Exits(0)

	throttled := s.kafka.Quota(t, s.group, kafkatest.Fetch, 20_000)
	require.Len(t, s.withProviderArgument(s.named(`client_id = "GROUP"`)).audit(""), 1)
	require.Positive(t, throttled.Load())
}

func TestAFetchQuotaIsWaitedOutInTheStateTopic(t *testing.T) {
	t.Parallel()
	s := storyOn(t, kafkatest.New(t, kafkatest.Options{Version: kafkatest.VersionFromEnv(), ACLs: true, Properties: texts{"quota.window.num": "2"}})).oneBehind()
	for i := range 20 {
		s.kafka.SetOffsets(t, fmt.Sprint(s.group, "-", i), s.orders, 300)
	}
	s.kafka.DenyTopic(t, kadm.OpRead, s.orders) // So only the state topic is fetched.
	throttled := s.kafka.Quota(t, s.group, kafkatest.Fetch, 2000)
	position := s.exact().withProviderArgument(s.named(`client_id = "GROUP"`)).lookAtGroup(withPositions).Positions[s.orders+":0"]
	require.EqualValues(t, 137, *position.ResumeOffset)
	require.Positive(t, throttled.Load())
}

func TestAProduceQuotaIsWaitedOut(t *testing.T) {
	s := newStory(t).journaled().withProviderArgument(`client_id = "frugal"`)
	s.seed(s.orders, 100)
	throttled := s.kafka.Quota(t, "frugal", kafkatest.Produce, 200)
	s.reset(incident).Apply().Exits(0)
	require.Positive(t, throttled.Load())
	require.True(t, s.audit("")[0].Complete)
	s.expectWrites(counts{"ORDERS:0": 1})
}

func TestAJournalIsCreatedWhereASettingIsForbidden(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.withProviderArgument(s.named(`journal_topic = "managed-GROUP"`)).reset(incident).Apply().Exits(0)
	s.loseState().Apply().Exits(0).Warns("Not written again")
	s.expectWrites(counts{"ORDERS:0": 1})
}

func TestAPolicyThatCapsRetentionHasAWayOut(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.withProviderArgument(s.named(`journal_topic = "capped-GROUP"`)).reset(incident).Apply().Fails("POLICY_VIOLATION", `journal_retention = "30d"`)
	s.expectWrites(counts{})
	s.withProviderArgument(`journal_retention = "30d"`).Apply().Exits(0).Warns("remembers runs for 30 days")
	s.loseState().Apply().Exits(0).Warns("Not written again")
	s.expectWrites(counts{"ORDERS:0": 1})
}

func TestAPartitionWithNoLocalRecordHasAnAge(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 0)
	times := ago(4*time.Hour, 3*time.Hour, 2*time.Hour, time.Hour)
	s.kafka.ProduceAt(t, s.orders, 0, times...)
	s.startWithLag(s.group, s.orders, 1)
	s.kafka.Tier(t, s.orders)
	expectTheAge := func() {
		group := s.lookAtGroup(withPositions + `max_age = "1h"`)
		require.InDelta(t, 3*3600+60, *group.MaxLagSeconds, 60)
		require.Equal(t, times[1].UTC(), *group.Positions[s.orders+":0"].ResumeTime)
		require.Contains(t, group.Drift[s.orders+":0"], "overdue")
	}
	expectTheAge()

	// A store that is too slow for a fetch costs only the age.
	s.kafka.SlowStore(t, s.orders, 700*time.Millisecond, 0)
	slow := s.look(withPositions + `timeouts { read = "8s" }`)
	slow.applied.Warns(s.named("The age of ORDERS:0 was not read"), "tiered storage")
	require.Nil(t, slow.Results[s.group].MaxLagSeconds)
	require.EqualValues(t, 3, *slow.Results[s.group].LagByTopic[s.orders])

	s.kafka.SlowStore(t, s.orders, 0, 0)
	s.kafka.DenyTopic(t, kadm.OpRead, s.orders)
	expectTheAge()
}
