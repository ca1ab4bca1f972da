package kafka_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

const autoOffsetReset = "share.auto.offset.reset"

var toEarliest = kafka.SettingsChange{Set: map[string]string{autoOffsetReset: "earliest"}}

func TestAGroupIsChangedOrDeletedAtMostOnce(t *testing.T) {
	for name, test := range map[string]struct {
		effect   kafkatest.Effect
		outcome  status.Outcome
		requests int
	}{
		"the reply is lost":       {kafkatest.DropReply, status.Succeeded, 1},
		"the request is lost":     {kafkatest.DropRequest, status.Unknown, 1},
		"the write may follow":    {kafkatest.RejectGroup(kerr.CoordinatorNotAvailable), status.Unknown, 1},
		"the broker timed out":    {kafkatest.RejectGroup(kerr.RequestTimedOut), status.Unknown, 1},
		"the code is vague":       {kafkatest.RejectGroup(kerr.UnknownServerError), status.Unknown, 1},
		"the broker refuses":      {kafkatest.RejectGroup(kerr.GroupAuthorizationFailed), status.Failed, 1},
		"it went to another node": {kafkatest.RejectGroup(kerr.NotCoordinator), status.Succeeded, 2},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(f fixture) {
				f.Inject(kafkatest.Fault{API: kafkatest.AlterConfigs, Times: 1, Effect: test.effect})
				f.Inject(kafkatest.Fault{API: kafkatest.DeleteGroups, Times: 1, Effect: test.effect})
				applied := test.outcome == status.Succeeded

				changed, err := f.Client.ChangeSettings(f.Context(), group, toEarliest)
				require.NoError(f, err)
				require.Equal(f, test.outcome, changed.Outcome)
				require.Len(f, f.Kafka.Requests(kafkatest.AlterConfigs, group), test.requests)
				require.Equal(f, applied, f.Kafka.GroupConfigs(f, group)[autoOffsetReset] == "earliest")

				deleted, err := f.Client.DeleteShareGroup(f.Context(), group)
				require.NoError(f, err)
				require.Equal(f, test.outcome, deleted.Outcome)
				require.Len(f, f.Kafka.Requests(kafkatest.DeleteGroups, group), test.requests)
				require.Equal(f, applied, len(f.Kafka.StartOffsets(f, group)) == 0)
			})
		})
	}
}

func TestAGroupsTypeIsCheckedAgainBeforeASecondAttemptToDeleteIt(t *testing.T) {
	simulate(t, func(f fixture) {
		f.Inject(kafkatest.Fault{API: kafkatest.DeleteGroups, Times: 1, Effect: kafkatest.Before(func() {
			f.Kafka.DeleteGroup(f, group)
			f.Kafka.Commit(f, group, "orders", 5)
		})})
		f.Inject(kafkatest.Fault{API: kafkatest.DeleteGroups, Times: 1, Effect: kafkatest.RejectGroup(kerr.NotCoordinator)})

		_, err := f.Client.DeleteShareGroup(f.Context(), group)

		require.Equal(f, &kafka.OtherTypeError{Group: group, Type: kafka.ConsumerGroup}, err)
		require.Len(f, f.Kafka.Requests(kafkatest.DeleteGroups, group), 1)
	})
}

func TestDeletingAGroupThatIsGoneSendsNothing(t *testing.T) {
	simulate(t, func(f fixture) {
		result, err := f.Client.DeleteShareGroup(f.Context(), "absent")

		require.NoError(f, err)
		require.Equal(f, status.Succeeded, result.Outcome)
		require.Empty(f, f.Kafka.Requests(kafkatest.DeleteGroups, ""))
	})
}

func TestAChangeOfSettingsWaitsForABrokerThatIsBehind(t *testing.T) {
	simulate(t, func(f fixture) {
		f.Inject(kafkatest.Fault{API: kafkatest.DescribeConfigs, Nodes: []int32{2}, Times: 3, Effect: kafkatest.NoSettingsYet})

		result, err := f.Client.ChangeSettings(f.Context(), group, toEarliest)

		require.NoError(f, err)
		require.Equal(f, status.Succeeded, result.Outcome)
		require.Len(f, f.Kafka.Requests(kafkatest.DescribeConfigs, group), 3+3, "three stale answers, and a fresh one from each broker")
	})
}
