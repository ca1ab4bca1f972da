package shareoffsets_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

func (f fixture) read(selection shareoffsets.Selection) summary {
	f.Helper()
	offsets, err := f.client.ReadGroup(f.Context(), group, selection)
	require.NoError(f, err)
	return rows(offsets)
}

func TestAPartitionThatDoesNotExistIsNeverSent(t *testing.T) {
	simulate(t, func(f fixture) {
		beyond, unheard := shareoffsets.Partition{Topic: "orders", Number: 2}, shareoffsets.Partition{Topic: "typo"}
		assert.Equal(f, summary{"orders:0": "10", "orders:2": "UNKNOWN_TOPIC_OR_PARTITION", "typo:0": "UNKNOWN_TOPIC_OR_PARTITION"},
			f.read(shareoffsets.Only(orders0, beyond, unheard)))
		assert.Equal(f, summary{"orders:2": "UNKNOWN_TOPIC_OR_PARTITION"}, f.read(shareoffsets.Only(beyond)))

		requests := f.kafka.Requests(kafkatest.Describe, group)
		require.Len(f, requests, 1)
		assert.Equal(f, []string{"orders:0"}, requests[0].Keys)
	})
}

func TestASlowNoOffsetIsNotBelieved(t *testing.T) {
	for name, c := range map[string]struct {
		delay           time.Duration
		times, requests int
		want            string
	}{
		"prompt":     {19 * time.Second, 0, 1, "-1"},
		"slow once":  {30 * time.Second, 1, 2, "30"},
		"slow twice": {30 * time.Second, 0, 2, "COORDINATOR_NOT_AVAILABLE"},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(f fixture) {
				f.inject(kafkatest.Fault{API: kafkatest.Describe, Topic: "payments", Times: c.times, Effect: kafkatest.NoOffsetAfter(c.delay)})
				assert.Equal(f, summary{"orders:0": "10", "orders:1": "20", "payments:0": c.want}, f.read(shareoffsets.All()))
				assert.Len(f, f.kafka.Requests(kafkatest.Describe, group), c.requests)
			})
		})
	}
}

func TestALeaderlessPartitionFailsQuicklyAndAlone(t *testing.T) {
	simulate(t, func(f fixture) {
		f.kafka.DeleteRecords(f, "orders", 0, 25)
		f.inject(kafkatest.Fault{API: kafkatest.Metadata, Topic: "orders", Partitions: []int32{1}, Effect: kafkatest.NoLeader})
		start := time.Now()
		logs, err := f.client.Logs(f.Context(), []shareoffsets.Partition{orders0, orders1})
		require.NoError(f, err)
		assert.Equal(f, shareoffsets.Log{Start: 25, End: 100}, logs[orders0])
		assert.True(f, logs[orders1].Err.HasCode(shareoffsets.LeaderNotAvailable))
		assert.Less(f, time.Since(start), 5*time.Second)
	})
}

func TestLogsAreReadThroughALeadersFailover(t *testing.T) {
	simulate(t, func(f fixture) {
		f.inject(kafkatest.Fault{API: kafkatest.ListOffsets, Times: 20, Effect: kafkatest.DropRequest})
		logs, err := f.client.Logs(f.Context(), []shareoffsets.Partition{payments0})
		require.NoError(f, err)
		assert.Equal(f, shareoffsets.Log{End: 100}, logs[payments0])
	})
}

func TestInspectTellsTheTypesOfGroupApart(t *testing.T) {
	simulate(t, func(f fixture) {
		f.kafka.Commit(f, "legacy", "orders", 5, -1)
		f.kafka.Join(f, group, "orders")
		for id, want := range map[string]shareoffsets.GroupType{group: shareoffsets.ShareGroup, "legacy": shareoffsets.ConsumerGroup, "typo": shareoffsets.NoGroup} {
			found, err := f.client.Inspect(f.Context(), id)
			require.NoError(f, err)
			assert.Nil(f, found.Err)
			assert.Equal(f, want, found.Type, id)
			assert.Equal(f, id == group, len(found.Members) == 1, id)
		}
		commits, err := f.client.Commits(f.Context(), "legacy")
		require.NoError(f, err)
		assert.Equal(f, summary{"orders:0": "5"}, rows(commits))
	})
}

func TestAListingNamesTheBrokerThatItLacks(t *testing.T) {
	simulate(t, func(f fixture) {
		other := f.elsewhere()
		f.kafka.Commit(f, "legacy", "orders", 5)
		listing, err := f.client.ListShareGroups(f.Context())
		require.NoError(f, err)
		assert.Equal(f, map[string]string{group: "Empty", other: "Empty"}, listing.States)
		assert.Empty(f, listing.Gaps)

		node := f.kafka.Coordinator(f, group)
		f.inject(kafkatest.Fault{API: kafkatest.ListGroups, Nodes: []int32{node}, Effect: kafkatest.Reject(kerr.CoordinatorLoadInProgress)})
		listing, err = f.client.ListShareGroups(f.Context())
		require.NoError(f, err)
		assert.Equal(f, map[string]string{other: "Empty"}, listing.States)
		require.Len(f, listing.Gaps, 1)
		assert.Contains(f, listing.Gaps, "broker "+string('0'+node))
	})
}
