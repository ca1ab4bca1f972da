//go:build faults

package provider_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// withJournalOnVictim gives the story a journal whose leader is the broker that fails.
func (s *outageStory) withJournalOnVictim(replicas ...int32) *outageStory {
	s.t.Helper()
	s.kafka.CreateTopicOn(s.t, s.journal(), append([]int32{victimNode}, replicas...), soundJournal("min.insync.replicas=2"))
	s.journaled()
	return s.withOffsets().resetting(`trigger = "INC-1"`)
}

// expectIntentsForAllWrites also checks that no partition was written twice.
func (s *outageStory) expectIntentsForAllWrites(t *testing.T) {
	t.Helper()
	s.expectWritesAtMost(t, 1)
	stored := slices.ContainsFunc(s.kafka.Records(t, s.journal()), func(r kafkatest.Record) bool { return strings.Contains(r.Value, `"type":"intent"`) })
	require.True(t, stored || s.alters() == 0, "a write was sent without a stored intent:\n%s", s.result)
}

func TestOutageOfTheJournalsLeader(t *testing.T) {
	cluster := threeBrokers(t, nil)
	for name, begin := range map[string]func(*testing.T) (end func()){
		"killed": func(t *testing.T) func() {
			cluster.Kill(t, victimNode)
			return func() { cluster.Restart(t, victimNode) }
		},
		"frozen": func(t *testing.T) func() { return cluster.Freeze(t, victimNode) },
	} {
		t.Run(name, func(t *testing.T) { loseTheJournalsLeader(t, cluster, begin) })
	}
}

func loseTheJournalsLeader(t *testing.T, cluster *kafkatest.Cluster, begin func(*testing.T) (end func())) {
	replicated := func() *outageStory {
		return newOutageStory(t, cluster, controllerNode).withJournalOnVictim(controllerNode, otherNode)
	}
	beforeIntent, afterIntent, beforeOutcome := replicated(), replicated(), replicated()
	unreplicated := newOutageStory(t, cluster, controllerNode).withJournalOnVictim()
	thinlyReplicated := newOutageStory(t, cluster, controllerNode).withJournalOnVictim(otherNode)

	releases := []func(){
		beforeIntent.startUntil(moment{api: kafkatest.Produce}),
		afterIntent.startUntil(moment{api: kafkatest.Produce, served: true}),
		beforeOutcome.startUntil(moment{api: kafkatest.Produce, skip: 1}),
		unreplicated.startUntil(moment{api: kafkatest.Produce}),
	}
	end := begin(t)
	for _, release := range releases {
		release()
	}
	finish(beforeIntent, afterIntent, beforeOutcome, unreplicated)
	thinlyReplicated.result = thinlyReplicated.Apply()
	sentMeanwhile := unreplicated.alters() + thinlyReplicated.alters()
	end()
	cluster.AwaitRecovery(t)

	for name, s := range map[string]*outageStory{"before the intent": beforeIntent, "after the intent": afterIntent, "before the outcome": beforeOutcome} {
		t.Run(name+", and another broker takes over", func(t *testing.T) {
			s.expectIntentsForAllWrites(t)
			s.expectComplete(t)
			require.Zero(t, s.loseState().Apply().Code)
			s.expectWritesAtMost(t, 1)
		})
	}
	t.Run("with no replica to take over, or too few, nothing is written", func(t *testing.T) {
		require.Zero(t, sentMeanwhile)
		require.NotNil(t, unreplicated.result.Find("error", "journal", "Nothing was written"), "%s", unreplicated.result)
		require.NotNil(t, thinlyReplicated.result.Find("error", "too few in-sync replicas, 1 of the 2"), "%s", thinlyReplicated.result)
	})
}

func TestOutageWhileTheJournalIsCreatedCostsItNoReplica(t *testing.T) {
	cluster := threeBrokers(t, nil)
	s := newOutageStory(t, cluster, controllerNode)
	s.journaled()
	s.withOffsets().resetting(`trigger = "INC-1"`)
	cluster.Stop(t, victimNode)
	s.Apply().Exits(0)

	topics, err := cluster.Admin().ListTopics(t.Context(), s.journal())
	require.NoError(t, err)
	require.Len(t, topics[s.journal()].Partitions[0].Replicas, 3)
}
