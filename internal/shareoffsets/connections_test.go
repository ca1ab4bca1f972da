package shareoffsets_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

func TestMutationsThatFollowEachOtherShareAConnection(t *testing.T) {
	simulate(t, func(f fixture) {
		for _, pause := range []time.Duration{0, 0, 5 * time.Second} {
			time.Sleep(pause)
			alter.expect(f, "succeeded", "succeeded")
		}
		requests := f.Kafka.Requests(kafkatest.Alter, group)
		require.Len(f, requests, 3)
		assert.Equal(f, requests[0].Connection, requests[1].Connection)
		assert.Equal(f, requests[0].Connection, requests[2].Connection)
	})
}

func TestAConnectionThatHasIdledLeavesNoMutationInDoubt(t *testing.T) {
	simulate(t, func(f fixture) {
		alter.expect(f, "succeeded", "succeeded")
		time.Sleep(time.Second)
		// A write to a connection that the peer has lost still succeeds. Only a reply shows that it is alive.
		f.Kafka.Freeze(f, f.Kafka.Coordinator(f, group))

		results, err := alter.run(f.Context(), f, 5*time.Second)

		require.NoError(f, err)
		assert.Equal(f, summary{alter.orders: "not_attempted REQUEST_TIMED_OUT", alter.payments: "not_attempted REQUEST_TIMED_OUT"}, results)
		alter.expectWrites(f, 1, 1)
	})
}
