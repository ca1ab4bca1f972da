//go:build faults

package acknowledge_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/position"
)

func TestOutageOfALeaderAtAnyStepLosesNothingAtADeliveryLimitOfTwo(t *testing.T) {
	const leader = 1
	cluster := kafkatest.New(t, kafkatest.Options{Version: kafkatest.VersionFromEnv(), Brokers: 3, Properties: map[string]string{
		"group.share.delivery.count.limit": "2", "broker.session.timeout.ms": "4000", "broker.heartbeat.interval.ms": "500",
	}})
	// killAt kills the leader once it has served a request, and before it has answered.
	killAt := func(t *testing.T, api kafkatest.API, skip int) (*story, acknowledge.Result) {
		s := newStory(t, cluster, position.WherePossible)
		s.group = cluster.GroupOn(t, 0, s.group)
		cluster.CreateTopicOn(t, s.topic, []int32{leader, 2, 0}, nil)
		cluster.Append(t, s.topic, large...)
		s.alter(holes.Start)

		barrier := kafkatest.NewBarrier(t)
		s.inject(api, skip, barrier.HoldAfter)
		results := make(chan acknowledge.Result, 1)
		go func() { results <- s.run(t.Context(), holes) }()
		<-barrier.Reached()
		cluster.Kill(t, leader)
		barrier.Release()
		t.Cleanup(func() {
			cluster.Restart(t, leader)
			cluster.AwaitRecovery(t)
		})
		return s, <-results
	}

	for _, at := range steps {
		t.Run(at.name, func(t *testing.T) {
			s, result := killAt(t, at.api, at.skip)
			require.Equal(t, at.api == kafkatest.ShareFetch, result.Err != nil, "%+v", result)
			s.expectTruth(result)
		})
	}
	t.Run("before the session, which then goes to the new leader", func(t *testing.T) {
		s, result := killAt(t, kafkatest.DescribeGroup, 0)
		require.Nil(t, result.Err)
		s.expectTruth(result)
	})
}
