package shareoffsets_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

const autoOffsetReset = "share.auto.offset.reset"

var toEarliest = shareoffsets.SettingsChange{Set: map[string]string{autoOffsetReset: "earliest"}}

func TestAGroupIsChangedOrDeletedAtMostOnce(t *testing.T) {
	for name, test := range map[string]struct {
		effect   kafkatest.Effect
		outcome  shareoffsets.Outcome
		requests int
	}{
		"the reply is lost":       {kafkatest.DropReply, shareoffsets.Succeeded, 1},
		"the request is lost":     {kafkatest.DropRequest, shareoffsets.Unknown, 1},
		"the write may follow":    {kafkatest.RejectGroup(kerr.CoordinatorNotAvailable), shareoffsets.Unknown, 1},
		"the broker timed out":    {kafkatest.RejectGroup(kerr.RequestTimedOut), shareoffsets.Unknown, 1},
		"the broker refuses":      {kafkatest.RejectGroup(kerr.GroupAuthorizationFailed), shareoffsets.Failed, 1},
		"it went to another node": {kafkatest.RejectGroup(kerr.NotCoordinator), shareoffsets.Succeeded, 2},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(f fixture) {
				f.inject(kafkatest.Fault{API: kafkatest.AlterConfigs, Times: 1, Effect: test.effect})
				f.inject(kafkatest.Fault{API: kafkatest.DeleteGroups, Times: 1, Effect: test.effect})
				applied := test.outcome == shareoffsets.Succeeded

				changed, err := f.client.ChangeSettings(f.Context(), group, toEarliest)
				require.NoError(f, err)
				require.Equal(f, test.outcome, changed.Outcome)
				require.Len(f, f.kafka.Requests(kafkatest.AlterConfigs, group), test.requests)
				require.Equal(f, applied, f.kafka.GroupConfigs(f, group)[autoOffsetReset] == "earliest")

				deleted, err := f.client.DeleteShareGroup(f.Context(), group)
				require.NoError(f, err)
				require.Equal(f, test.outcome, deleted.Outcome)
				require.Len(f, f.kafka.Requests(kafkatest.DeleteGroups, group), test.requests)
				require.Equal(f, applied, len(f.kafka.StartOffsets(f, group)) == 0)
			})
		})
	}
}

func TestAGroupsTypeIsCheckedAgainBeforeASecondAttemptToDeleteIt(t *testing.T) {
	simulate(t, func(f fixture) {
		f.inject(kafkatest.Fault{API: kafkatest.DeleteGroups, Times: 1, Effect: kafkatest.Before(func() {
			f.kafka.DeleteGroup(f, group)
			f.kafka.Commit(f, group, "orders", 5)
		})})
		f.inject(kafkatest.Fault{API: kafkatest.DeleteGroups, Times: 1, Effect: kafkatest.RejectGroup(kerr.NotCoordinator)})

		_, err := f.client.DeleteShareGroup(f.Context(), group)

		require.Equal(f, &shareoffsets.OtherTypeError{Group: group, Type: shareoffsets.ConsumerGroup}, err)
		require.Len(f, f.kafka.Requests(kafkatest.DeleteGroups, group), 1)
	})
}

func TestDeletingAGroupThatIsGoneSendsNothing(t *testing.T) {
	simulate(t, func(f fixture) {
		result, err := f.client.DeleteShareGroup(f.Context(), "absent")

		require.NoError(f, err)
		require.Equal(f, shareoffsets.Succeeded, result.Outcome)
		require.Empty(f, f.kafka.Requests(kafkatest.DeleteGroups, ""))
	})
}

func TestAChangeOfSettingsWaitsForABrokerThatIsBehind(t *testing.T) {
	simulate(t, func(f fixture) {
		f.inject(kafkatest.Fault{API: kafkatest.DescribeConfigs, Nodes: []int32{2}, Times: 3, Effect: kafkatest.NoSettingsYet})

		result, err := f.client.ChangeSettings(f.Context(), group, toEarliest)

		require.NoError(f, err)
		require.Equal(f, shareoffsets.Succeeded, result.Outcome)
		require.Len(f, f.kafka.Requests(kafkatest.DescribeConfigs, group), 3+3, "three stale answers, and a fresh one from each broker")
	})
}
