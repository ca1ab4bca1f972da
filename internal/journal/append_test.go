package journal_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clienttest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

func TestAnAppendFetchesOnlyIfSomeoneElseHasAppended(t *testing.T) {
	clienttest.Simulate(t, kafkatest.Options{}, func(f clienttest.Fixture) {
		ctx, id := f.Context(), run.NewID("", new("INC-1"))
		ada, grace := journal.New(f.Client, journal.DefaultTopic, "ada"), journal.New(f.Client, journal.DefaultTopic, "grace")
		fetchesFor := func(plan string) int {
			before := f.Kafka.Arrived(kafkatest.Fetch)
			require.NoError(f, ada.StoreFleetPlan(ctx, "INC-1", plan))
			return f.Kafka.Arrived(kafkatest.Fetch) - before
		}
		require.Positive(f, fetchesFor("into a new topic"))
		require.Zero(f, fetchesFor("straight after its own"))
		_, _, err := grace.FleetPlans(ctx, "INC-1")
		require.NoError(f, err)
		require.NoError(f, grace.StoreFleetPlan(ctx, "INC-1", "by someone else"))
		require.Positive(f, fetchesFor("after theirs"))
		require.Zero(f, fetchesFor(strings.Repeat("in parts ", 200_000)))

		known, err := ada.ReadRecent(ctx, id)
		require.NoError(f, err)
		fetched, err := journal.New(f.Client, journal.DefaultTopic, "").ReadToEnd(ctx, id)
		require.NoError(f, err)
		require.Equal(f, 5, known.Records)
		require.Equal(f, fetched, known)
	})
}

func TestTheRecordsOfAWaveGoInOneRequest(t *testing.T) {
	const groups = 20
	clienttest.Simulate(t, kafkatest.Options{}, func(f clienttest.Fixture) {
		idOf := func(i int) run.ID { return run.NewID(fmt.Sprint("group-", i), new("INC-1")) }
		before := f.Kafka.Arrived(kafkatest.Produce)
		wave := journal.New(f.Client, journal.DefaultTopic, "ada").InWaves(groups)
		var appending sync.WaitGroup
		for i := range groups {
			appending.Go(func() { assert.NoError(f, wave.MarkUndone(f.Context(), idOf(i))) })
		}
		appending.Wait()

		require.Equal(f, 1, f.Kafka.Arrived(kafkatest.Produce)-before)
		reader := journal.New(f.Client, journal.DefaultTopic, "")
		for i := range groups {
			read, err := reader.ReadRecent(f.Context(), idOf(i))
			require.NoError(f, err)
			assert.True(f, read.IsUndone, i)
		}
	})
}
