package journal_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clienttest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
)

func TestAnAppendOutlastsARestartBehindAProxy(t *testing.T) {
	for name, isConnected := range map[string]bool{"as its first": false, "after another": true} {
		t.Run(name, func(t *testing.T) {
			clienttest.Simulate(t, kafkatest.Options{}, func(f clienttest.Fixture) {
				j := journal.New(f.Client, journal.DefaultTopic, "ada")
				require.NoError(f, j.StoreFleetPlan(f.Context(), "INC-1", "first"))
				if !isConnected {
					j = journal.New(f.Client, journal.DefaultTopic, "grace")
					_, _, err := j.FleetPlans(f.Context(), "INC-1")
					require.NoError(f, err)
					require.NoError(f, j.Check(f.Context()))
				}

				resume := f.Kafka.HangUp(f)
				stored := kafka.Async(func() (struct{}, error) { return struct{}{}, j.StoreFleetPlan(f.Context(), "INC-1", "second") })
				time.Sleep(20 * time.Second)
				resume()
				_, err := stored()
				require.NoError(f, err)
				plans, _, err := j.FleetPlans(f.Context(), "INC-1")
				require.NoError(f, err)
				require.Equal(f, []string{"first", "second"}, plans)
			})
		})
	}
}

func TestABrokerThatHasAnsweredAndStaysAwayIsNotBlamedOnTheSettings(t *testing.T) {
	clienttest.Simulate(t, kafkatest.Options{}, func(f clienttest.Fixture) {
		j := journal.New(f.Client, journal.DefaultTopic, "ada")
		require.NoError(f, j.StoreFleetPlan(f.Context(), "INC-1", "first"))
		defer f.Kafka.HangUp(f)()
		began := time.Now()
		_, _, err := j.FleetPlans(f.Context(), "INC-1")
		require.ErrorContains(f, err, "may be restarting")
		require.NotContains(f, err.Error(), "TLS")
		require.Greater(f, time.Since(began), 30*time.Second)
	})
}
