package kafka_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

func TestALeaderlessPartitionFailsQuicklyAndAlone(t *testing.T) {
	simulate(t, func(f fixture) {
		f.Kafka.DeleteRecords(f, "orders", 0, 25)
		f.Inject(kafkatest.Fault{API: kafkatest.Metadata, Topic: "orders", Partitions: []int32{1}, Effect: kafkatest.NoLeader})
		start := time.Now()
		logs, err := f.Client.Logs(f.Context(), []names.Key{orders0, orders1})
		require.NoError(f, err)
		assert.Equal(f, kafka.Log{Start: 25, End: 100}, logs[orders0])
		assert.True(f, logs[orders1].Err.HasCode(status.LeaderNotAvailable))
		assert.Less(f, time.Since(start), 5*time.Second)
	})
}

func TestLogsAreReadThroughALeadersFailover(t *testing.T) {
	simulate(t, func(f fixture) {
		f.Inject(kafkatest.Fault{API: kafkatest.ListOffsets, Times: 20, Effect: kafkatest.DropRequest})
		logs, err := f.Client.Logs(f.Context(), []names.Key{payments0})
		require.NoError(f, err)
		assert.Equal(f, kafka.Log{End: 100}, logs[payments0])
	})
}

func TestInspectTellsTheTypesOfGroupApart(t *testing.T) {
	simulate(t, func(f fixture) {
		f.Kafka.Commit(f, "legacy", "orders", 5, -1)
		f.Kafka.Join(f, group, "orders")
		for id, want := range map[string]kafka.GroupType{group: kafka.ShareGroup, "legacy": kafka.ConsumerGroup, "typo": kafka.NoGroup} {
			found, err := f.Client.Inspect(f.Context(), id)
			require.NoError(f, err)
			assert.Nil(f, found.Err)
			assert.Equal(f, want, found.Type, id)
			assert.Equal(f, id == group, len(found.Members) == 1, id)
		}
		commits, err := f.Client.Commits(f.Context(), "legacy")
		require.NoError(f, err)
		assert.Equal(f, kafka.Commits{Partitions: map[names.Key]kafka.Commit{orders0: {Offset: 5}}}, commits)
	})
}

func TestAListingNamesTheBrokerThatItLacks(t *testing.T) {
	simulate(t, func(f fixture) {
		other := f.Elsewhere()
		f.Kafka.Commit(f, "legacy", "orders", 5)
		listing, err := f.Client.ListShareGroups(f.Context())
		require.NoError(f, err)
		assert.Equal(f, map[string]string{group: "Empty", other: "Empty"}, listing.States)
		assert.Empty(f, listing.Gaps)

		node := f.Kafka.Coordinator(f, group)
		f.Inject(kafkatest.Fault{API: kafkatest.ListGroups, Nodes: []int32{node}, Effect: kafkatest.Reject(kerr.CoordinatorLoadInProgress)})
		listing, err = f.Client.ListShareGroups(f.Context())
		require.NoError(f, err)
		assert.Equal(f, map[string]string{other: "Empty"}, listing.States)
		require.Len(f, listing.Gaps, 1)
		assert.Contains(f, listing.Gaps, "broker "+string('0'+node))
	})
}

func TestMetadataWithoutAClusterIsNoAnswer(t *testing.T) {
	for want, effect := range map[string]kafkatest.Effect{"REBOOTSTRAP_REQUIRED": kafkatest.AskForNewBootstrap, "no live broker": kafkatest.NoBrokers} {
		t.Run(want, func(t *testing.T) {
			simulate(t, func(f fixture) {
				for _, lasts := range []time.Duration{8 * time.Second, 30 * time.Second} { // At first contact, and later.
					time.AfterFunc(lasts, f.Kafka.Inject(f, kafkatest.Fault{API: kafkatest.Metadata, Effect: effect}))
					listing, err := f.Client.ListShareGroups(f.Context())
					require.NoError(f, err)
					assert.Equal(f, map[string]string{group: "Empty"}, listing.States)
				}

				f.Inject(kafkatest.Fault{API: kafkatest.Metadata, Effect: effect})
				_, err := f.Client.Metadata(f.Context(), []string{"orders"})
				assert.ErrorContains(f, err, want)
			})
		})
	}
}

func TestCommitsAreReadThroughTheLossOfTheirCoordinator(t *testing.T) {
	for name, outage := range map[string]func(fixture, int32){
		"killed": func(f fixture, node int32) { f.Kafka.Kill(f, node) },
		"frozen": func(f fixture, node int32) { f.Kafka.Freeze(f, node) },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(f fixture) {
				f.Kafka.Commit(f, "legacy", "orders", 5)
				read := func() {
					commits, err := f.Client.Commits(f.Context(), "legacy")
					require.NoError(f, err)
					assert.Equal(f, kafka.Commits{Partitions: map[names.Key]kafka.Commit{orders0: {Offset: 5}}}, commits)
				}
				read()
				node := f.Kafka.Coordinator(f, "legacy")
				outage(f, node)
				time.AfterFunc(30*time.Second, func() { f.Kafka.FailOver(f, node) })
				read()
			})
		})
	}
}
