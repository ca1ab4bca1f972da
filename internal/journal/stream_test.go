package journal_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clienttest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/journal"
)

func TestAReadWaitsForALeaderThatDoesNotShowWhatWasReadBefore(t *testing.T) {
	clienttest.Simulate(t, kafkatest.Options{}, func(f clienttest.Fixture) {
		f.Kafka.CreateTopicWith(f, journal.DefaultTopic, 1, map[string]string{"message.timestamp.type": "LogAppendTime", "retention.ms": "-1"})
		require.NoError(f, journal.New(f.Client, journal.DefaultTopic, "ada").StoreFleetPlan(f.Context(), "INC-1", "a plan"))
		j := journal.New(f.Client, journal.DefaultTopic, "grace")
		_, _, err := j.FleetPlans(f.Context(), "INC-2")
		require.NoError(f, err)

		// A run that was not asked about is read again, from where the first read saw its records.
		const emptyFetches = 20
		f.Inject(kafkatest.Fault{API: kafkatest.Fetch, Times: emptyFetches, Effect: kafkatest.ShowNothingNew})
		began := time.Now()
		plans, _, err := j.FleetPlans(f.Context(), "INC-1")
		require.NoError(f, err)
		require.Equal(f, []string{"a plan"}, plans)
		require.GreaterOrEqual(f, time.Since(began), emptyFetches*50*time.Millisecond, "it pauses after each")
	})
}
