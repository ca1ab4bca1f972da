//go:build faults

package provider_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

func TestOutageOfAShareCoordinatorDuringAStart(t *testing.T) {
	cluster := threeBrokers(t, map[string]string{"share.coordinator.state.topic.replication.factor": "1"})
	const starting = startAtLatest + "\ntimeouts {\n  create = \"45s\"\n  read = \"5s\"\n}"
	newGroup := newOutageStory(t, cluster, controllerNode)
	withBacklog := newOutageStory(t, cluster, controllerNode).withOffsets()
	newGroup.manage(starting)
	withBacklog.manage(starting)
	lost := newGroup.storedOnVictim()
	withBacklog.storedOnVictim()

	write := newGroup.startUntil(moment{api: kafkatest.Alter})
	cluster.Kill(t, victimNode)
	write()
	withBacklog.start()
	finish(newGroup, withBacklog)
	cluster.Restart(t, victimNode)
	cluster.AwaitRecovery(t)

	t.Run("offsets that cannot be read are not moved", func(t *testing.T) {
		require.NotNil(t, withBacklog.result.Find("error", "was not started", "Nothing was written"), "%s", withBacklog.result)
		withBacklog.Apply().Quiet()
		require.Zero(t, withBacklog.alters())
	})
	t.Run("a start in doubt is finished without a loss", func(t *testing.T) {
		s := newGroup
		for key := range lost {
			require.NotNil(t, s.result.Find("error", key, "may or may not have been started"), "%s", s.result)
		}
		require.Nil(t, s.Instance(groupAddress))
		for partition := range int32(outagePartitions) {
			cluster.Produce(t, s.orders, partition, 1)
		}
		s.Apply().Exits(0)

		// The group's own setting is earliest, so only a first record of 100 shows that an offset was kept.
		starts, first := cluster.StartOffsets(t, s.group), cluster.FirstDelivered(t, s.group, s.orders, outagePartitions)
		t.Logf("%d requests, lost %v, starts %v", s.alters(), lost, starts)
		require.Equal(t, starts, first)
		for key, offset := range first {
			isAtLogStart := lost[key] && offset == 0
			require.True(t, offset == 100 || isAtLogStart, "the first record of %s is %d", key, offset)
		}
	})
}
