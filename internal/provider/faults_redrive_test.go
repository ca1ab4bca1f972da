//go:build faults

package provider_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// redrivingOnVictim has six letters about a partition that the victim leads. Its journal is on the other brokers.
func redrivingOnVictim(t *testing.T, cluster *kafkatest.Cluster, followers ...int32) *outageStory {
	t.Helper()
	s := &outageStory{story: storyOn(t, cluster)}
	s.group = cluster.GroupOn(t, controllerNode, s.group)
	cluster.CreateTopicOn(t, s.journal(), []int32{controllerNode, otherNode}, soundJournal("min.insync.replicas=1"))
	cluster.CreateTopicOn(t, s.deadLetterTopic(), []int32{controllerNode}, nil)
	cluster.CreateTopicOn(t, s.orders, append([]int32{victimNode}, followers...), map[string]string{"min.insync.replicas": "1"})
	cluster.Produce(t, s.orders, 0, 100)
	cluster.SetOffsets(t, s.group, s.orders, 100)
	s.journaled().withLetters(0, sixLetters...).redrive(fromTheLetters, incident1+inThreeChunks)
	return s
}

// startUntilSecondChunk holds its copies, or the reply to them, until the broker dies.
func (s *outageStory) startUntilSecondChunk(isServed bool) {
	s.t.Helper()
	barrier := kafkatest.NewBarrier(s.t)
	effect := barrier.HoldBefore
	if isServed {
		effect = barrier.HoldAfter
	}
	s.faultCopies(1, 1, effect)
	s.start()
	select {
	case <-barrier.Reached():
	case <-time.After(2 * time.Minute):
		s.running.Interrupt()
		s.t.Fatalf("the run never sent its second chunk:\n%s", s.running.Wait())
	}
}

func TestOutageOfARedrivesDestination(t *testing.T) {
	cluster := threeBrokers(t, nil)
	unwritten := redrivingOnVictim(t, cluster, controllerNode, otherNode)
	unconfirmed := redrivingOnVictim(t, cluster, controllerNode, otherNode)
	unreplicated := redrivingOnVictim(t, cluster)
	unreplicated.redrive(fromTheLetters, incident1+inThreeChunks+`timeouts { create = "40s" }`)

	unwritten.startUntilSecondChunk(false)
	unconfirmed.startUntilSecondChunk(true)
	unreplicated.startUntilSecondChunk(true)
	cluster.Kill(t, victimNode)
	finish(unwritten, unconfirmed, unreplicated)
	cluster.Restart(t, victimNode)
	cluster.AwaitRecovery(t)

	for name, s := range map[string]*outageStory{"before the copies": unwritten, "before their confirmation": unconfirmed} {
		t.Run(name+", and another broker takes over", func(t *testing.T) {
			require.Zero(t, s.result.Code, "%s", s.result)
			require.Equal(t, copiesIn{0: sixLetters}, s.copiesIn(s.orders))
		})
	}
	t.Run("with no replica to take over, the rest is named, and the next apply finishes", func(t *testing.T) {
		s := unreplicated
		require.Equal(t, 1, s.result.Code, "%s", s.result)
		require.NotNil(t, s.result.Find("error", s.key(0), "Offsets not copied: 32, 90", "Offsets not confirmed: 30 to 31"), "%s", s.result)
		require.EqualValues(t, 2, s.redriveResults().Copied)

		again := s.Apply()
		require.Zero(t, again.Code, "%s", again)
		require.EqualValues(t, 6, s.redriveResults().Copied)
		require.Equal(t, copiesIn{0: sixLetters}, s.copiesIn(s.orders))
	})
}
