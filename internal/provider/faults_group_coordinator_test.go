//go:build faults

package provider_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

func TestOutageOfTheGroupCoordinator(t *testing.T) {
	// Batching writes for longer widens a gap that is otherwise a few milliseconds.
	cluster := threeBrokers(t, map[string]string{"group.coordinator.append.linger.ms": "100"})
	t.Run("just after it confirms a new group", func(t *testing.T) { loseTheCoordinatorAfterItsReply(t, cluster) })
	for _, outage := range []struct {
		name  string
		begin func(*testing.T) (end func())
	}{
		{"killed", func(t *testing.T) func() {
			cluster.Kill(t, victimNode)
			return func() { cluster.Restart(t, victimNode) }
		}},
		{"stopped", func(t *testing.T) func() {
			cluster.Stop(t, victimNode)
			return func() { cluster.Restart(t, victimNode) }
		}},
		{"frozen", func(t *testing.T) func() { return cluster.Freeze(t, victimNode) }},
	} {
		t.Run(outage.name, func(t *testing.T) { loseTheGroupCoordinator(t, cluster, outage.begin) })
	}
}

// Kafka confirms a partition's first offset before it has recorded that the group has
// the partition. Without that record, the next consumer discards the offset.
func loseTheCoordinatorAfterItsReply(t *testing.T, cluster *kafkatest.Cluster) {
	s := newOutageStory(t, cluster, victimNode).resetting(creating)
	// Frozen and not yet killed, so that the reply still gets through.
	freeze := kafkatest.After(func() { cluster.Freeze(t, victimNode) })
	cluster.Inject(t, kafkatest.Fault{API: kafkatest.Alter, Group: s.group, Times: 1, Effect: freeze})
	s.result = s.Apply()
	cluster.Kill(t, victimNode)
	cluster.Restart(t, victimNode)
	cluster.AwaitRecovery(t)

	require.Empty(t, s.expectTruth(t), "%s", s.result)
	s.expectWritesAtMost(t, 2)
}

func loseTheGroupCoordinator(t *testing.T, cluster *kafkatest.Cluster, begin func(*testing.T) (end func())) {
	read := func() *outageStory { return newOutageStory(t, cluster, victimNode).withOffsets().reading("") }
	reset := func() *outageStory { return newOutageStory(t, cluster, victimNode).withOffsets().resetting("") }
	readBefore, readDuring := read(), read()
	resetBefore, checking, misdirected, undelivered, halfWritten, unanswered := reset(), reset(), reset(), reset(), reset(), reset()
	halfCreated := newOutageStory(t, cluster, victimNode).resetting(creating)

	deliver := undelivered.startUntil(moment{api: kafkatest.Alter})
	answer := unanswered.startUntil(moment{api: kafkatest.Alter, served: true})
	write, create := halfWritten.startUntil(moment{api: kafkatest.Alter}), halfCreated.startUntil(moment{api: kafkatest.Alter})
	describe := readDuring.startUntil(moment{api: kafkatest.Describe})
	// The plan's previews send the same requests first. The runs that are at their
	// writes show how many: the fewest, as a slow answer is asked for twice.
	lastBeforeWrite := func(api kafkatest.API) int {
		sent := func(s *outageStory) int { return len(cluster.Requests(api, s.group)) }
		return min(sent(undelivered), sent(unanswered), sent(halfWritten)) - 1
	}
	check := checking.startUntil(moment{api: kafkatest.Describe, skip: lastBeforeWrite(kafkatest.Describe)})
	direct := misdirected.startUntil(moment{api: kafkatest.FindCoordinator, skip: lastBeforeWrite(kafkatest.FindCoordinator), served: true})

	// A write cannot commit while a replica is frozen, so the coordinator goes in the
	// middle of it. The pause is too short for Kafka to give the replica up.
	thaw := cluster.Freeze(t, otherNode)
	write()
	create()
	time.Sleep(time.Second)
	time.AfterFunc(200*time.Millisecond, thaw)
	end := begin(t)

	for _, release := range []func(){deliver, describe, check, direct} {
		release()
	}
	readBefore.start()
	resetBefore.start()
	finish(readBefore, readDuring, resetBefore, checking, misdirected, undelivered, halfWritten, halfCreated, unanswered)
	answer()
	end()
	cluster.AwaitRecovery(t)

	t.Run("before a read, which recovers", func(t *testing.T) { readBefore.expectRead(t, nil) })
	t.Run("during a read, which recovers", func(t *testing.T) { readDuring.expectRead(t, nil) })
	t.Run("before a reset, which completes", resetBefore.expectComplete)
	t.Run("during the check of a reset, which completes", checking.expectComplete)
	t.Run("between the check and the write of a reset, which completes", misdirected.expectComplete)
	t.Run("before a write arrives, which is unknown and not sent again", func(t *testing.T) {
		unknown := undelivered.expectTruth(t)
		require.Len(t, unknown, outagePartitions)
		require.Equal(t, 1, undelivered.alters())
		undelivered.expectOnlyAskedRetries(t, unknown, "")
	})
	t.Run("in the middle of a write, which is reported truthfully", func(t *testing.T) {
		unknown := halfWritten.expectTruth(t)
		halfWritten.expectWritesAtMost(t, 1)
		halfWritten.expectOnlyAskedRetries(t, unknown, "")
	})
	t.Run("in the middle of a new group's write, which is reported truthfully", func(t *testing.T) {
		unknown := halfCreated.expectTruth(t)
		halfCreated.expectWritesAtMost(t, 2) // Kafka can forget the first.
		halfCreated.expectOnlyAskedRetries(t, unknown, creating)
	})
	t.Run("before a write is answered, which the read-back confirms", func(t *testing.T) {
		unanswered.expectComplete(t)
		require.Equal(t, 1, unanswered.alters())
	})
}

func (s *outageStory) expectComplete(t *testing.T) {
	require.Empty(t, s.expectTruth(t), "%s", s.result)
	require.Len(t, s.kafka.Writes(s.group), outagePartitions)
	s.expectWritesAtMost(t, 1)
}
