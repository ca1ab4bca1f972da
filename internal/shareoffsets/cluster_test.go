package shareoffsets_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clienttest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// These are the behaviours that a real broker can show. They run on whichever
// cluster SHARE_TEST_KAFKA selects, in order, as they share one.
func TestOnThreeBrokers(t *testing.T) {
	f := newFixture(clienttest.Seed(t, kafkatest.New(t, kafkatest.Options{Version: kafkatest.VersionFromEnv(), Brokers: 3, ACLs: true})))
	run := func(name string, test func(f fixture)) {
		t.Run(name, func(t *testing.T) { test(newFixture(clienttest.Fixture{T: t, Kafka: f.Kafka, Client: f.Client})) })
	}
	alterTo := func(f fixture, id string, offsets map[names.Key]int64) summary {
		results, err := f.offsets.Alter(f.Context(), id, offsets, budget, nil)
		require.NoError(f, err)
		return outcomes(results)
	}
	remove := func(f fixture, id string, topics ...string) summary {
		results, err := f.offsets.Delete(f.Context(), id, topics, budget, nil)
		require.NoError(f, err)
		return outcomes(results)
	}

	run("a thousand groups take three requests, and a denied one spoils no other", func(f fixture) {
		groups := f.fleet(1000)
		f.Kafka.DenyGroup(f, kadm.OpDescribe, "fleet-500")
		results := f.query(groups)

		assert.Len(f, f.Kafka.Requests(kafkatest.Describe, ""), 3)
		for n := range 1000 {
			want := summary{"orders:0": fmt.Sprint(n % 100)}
			if n == 500 {
				want = summary{"group": "GROUP_AUTHORIZATION_FAILED"}
			}
			require.Equal(f, want, rows(results[fmt.Sprintf("fleet-%d", n)]), "group %d", n)
		}
	})

	run("an alter creates its group, and a missing topic fails alone", func(f fixture) {
		assert.Equal(f, summary{"orders:0": "succeeded", "typo:0": "failed UNKNOWN_TOPIC_OR_PARTITION"},
			alterTo(f, "new", map[names.Key]int64{orders0: 40, {Topic: "typo"}: 1}))
		assert.Equal(f, summary{"orders:0": "40"}, rows(f.query(all("new"))["new"]))
	})

	run("a delete is by exact topic name, and the group outlives it", func(f fixture) {
		assert.Equal(f, summary{"orders": "failed GROUP_ID_NOT_FOUND"}, remove(f, "typo", "orders"))
		f.Kafka.SetOffsets(f, "emptied", "orders", 1, 2)
		assert.Equal(f, summary{"orders": "succeeded", "Orders": "failed UNKNOWN_TOPIC_OR_PARTITION"}, remove(f, "emptied", "orders", "Orders"))
		assert.Empty(f, rows(f.query(all("emptied"))["emptied"]))

		found, err := f.Client.Inspect(f.Context(), "emptied")
		require.NoError(f, err)
		assert.Equal(f, kafka.ShareGroup, found.Type)
	})

	run("a group with a member refuses both", func(f fixture) {
		f.Kafka.Join(f, group, "orders")
		for _, m := range []mutation{alter, deletion} {
			m.expect(f, "failed NON_EMPTY_GROUP", "failed NON_EMPTY_GROUP")
			m.expectWrites(f, 0, 0)
		}
	})

	run("a request turned away is sent again, and one whose reply is lost is not", func(f fixture) {
		f.Inject(kafkatest.Fault{API: kafkatest.Alter, Times: 2, Effect: kafkatest.Reject(kerr.NotCoordinator)})
		alter.expect(f, "succeeded", "succeeded")
		alter.expectWrites(f, 1, 1)

		f.Inject(kafkatest.Fault{API: kafkatest.Alter, Times: 1, Effect: kafkatest.DropReply})
		alter.expect(f, "unknown NETWORK_EXCEPTION", "unknown NETWORK_EXCEPTION")
		alter.expectWrites(f, 2, 2)
	})
}
