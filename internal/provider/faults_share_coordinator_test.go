//go:build faults

package provider_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

func TestOutageOfAShareCoordinator(t *testing.T) {
	// With one replica, no other broker can take over the dead one's share state.
	cluster := threeBrokers(t, map[string]string{"share.coordinator.state.topic.replication.factor": "1"})
	newGroup := newOutageStory(t, cluster, controllerNode).resetting(creating)
	readAll := newOutageStory(t, cluster, controllerNode).withOffsets().reading("")
	readSelected := newOutageStory(t, cluster, controllerNode).withOffsets().reading("partitions = { ORDERS = [0, 1, 2, 3, 4, 5] }")
	lateReset := newOutageStory(t, cluster, controllerNode).withOffsets().resetting("")
	lost := map[*outageStory]map[string]bool{}
	for _, s := range []*outageStory{newGroup, readAll, readSelected, lateReset} {
		lost[s] = s.storedOnVictim()
	}

	write := newGroup.startUntil(moment{api: kafkatest.Alter})
	cluster.Kill(t, victimNode)
	write()
	readAll.start()
	readSelected.start()
	lateReset.start()
	finish(newGroup, readAll, readSelected, lateReset)
	cluster.Restart(t, victimNode)
	cluster.AwaitRecovery(t)

	t.Run("a read of all partitions has errors for its own only", func(t *testing.T) { readAll.expectRead(t, lost[readAll]) })
	t.Run("a read of selected partitions has errors for its own only", func(t *testing.T) { readSelected.expectRead(t, lost[readSelected]) })
	t.Run("a reset that starts meanwhile is refused by its check", func(t *testing.T) {
		for key := range lost[lateReset] {
			require.NotNil(t, lateReset.result.Find("error", key, "Nothing was written"), "%s", lateReset.result)
		}
		require.Zero(t, lateReset.alters())
	})
	t.Run("a new group starts at the target wherever its reset succeeded", func(t *testing.T) {
		unknown := newGroup.expectTruth(t)
		require.ElementsMatch(t, slices.Collect(maps.Keys(lost[newGroup])), unknown, "only the dead broker's partitions are in doubt")
		// Kafka forgets the first write of the others, so they are sent once more.
		newGroup.expectWritesAtMost(t, 2)
		newGroup.expectOnlyAskedRetries(t, unknown, creating)
	})
}

// storedOnVictim returns the keys whose share coordinator is the victim.
func (s *outageStory) storedOnVictim() map[string]bool {
	s.t.Helper()
	stored := map[string]bool{}
	for partition := range int32(outagePartitions) {
		if s.kafka.ShareCoordinator(s.t, s.group, s.orders, partition) == victimNode {
			stored[s.key(partition)] = true
		}
	}
	require.NotEmpty(s.t, stored, "the outage must touch the group")
	require.Less(s.t, len(stored), outagePartitions, "the outage must leave siblings")
	return stored
}
