package position_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clienttest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

const group = clienttest.Group

type summary = map[string]string

func read(f clienttest.Fixture, selection shareoffsets.Selection) summary {
	f.Helper()
	offsets, err := position.NewReader(f.Client, shareoffsets.New(f.Client), position.Never).GroupOffsets(f.Context(), group, selection)
	require.NoError(f, err)
	return clienttest.Rows(offsets)
}

func TestAPartitionThatDoesNotExistIsNeverSent(t *testing.T) {
	clienttest.Simulate(t, kafkatest.Options{}, func(f clienttest.Fixture) {
		beyond, unheard := names.Partition("orders", 2), names.Key{Topic: "typo"}
		assert.Equal(f, summary{"orders:0": "10", "orders:2": "UNKNOWN_TOPIC_OR_PARTITION", "typo:0": "UNKNOWN_TOPIC_OR_PARTITION"},
			read(f, shareoffsets.Only(clienttest.Orders0, beyond, unheard)))
		assert.Equal(f, summary{"orders:2": "UNKNOWN_TOPIC_OR_PARTITION"}, read(f, shareoffsets.Only(beyond)))

		requests := f.Kafka.Requests(kafkatest.Describe, group)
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
			clienttest.Simulate(t, kafkatest.Options{}, func(f clienttest.Fixture) {
				f.Inject(kafkatest.Fault{API: kafkatest.Describe, Topic: "payments", Times: c.times, Effect: kafkatest.NoOffsetAfter(c.delay)})
				assert.Equal(f, summary{"orders:0": "10", "orders:1": "20", "payments:0": c.want}, read(f, shareoffsets.All()))
				assert.Len(f, f.Kafka.Requests(kafkatest.Describe, group), c.requests)
			})
		})
	}
}

func TestRowsThatTheBrokerGaveUpOnAreAskedForAgain(t *testing.T) {
	for times, want := range map[int]string{1: "30", 0: "NETWORK_EXCEPTION"} {
		clienttest.Simulate(t, kafkatest.Options{}, func(f clienttest.Fixture) {
			f.Inject(kafkatest.Fault{API: kafkatest.Describe, Topic: "payments", Times: times, Effect: kafkatest.Reject(kerr.NetworkException)})
			assert.Equal(f, summary{"orders:0": "10", "orders:1": "20", "payments:0": want}, read(f, shareoffsets.All()))

			requests := f.Kafka.Requests(kafkatest.Describe, group)
			require.Len(f, requests, 2)
			assert.Equal(f, []string{"payments:0"}, requests[1].Keys)
		})
	}
}
