package shareoffsets_test

import (
	"context"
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

func TestOnlyACodeThatComesBeforeTheWriteIsAFailure(t *testing.T) {
	always := []string{
		"TOPIC_AUTHORIZATION_FAILED", "GROUP_AUTHORIZATION_FAILED", "CLUSTER_AUTHORIZATION_FAILED",
		"NON_EMPTY_GROUP", "GROUP_ID_NOT_FOUND", "INVALID_GROUP_ID", "UNSUPPORTED_VERSION",
	}
	forBoth(t, func(f fixture, m mutation) {
		for topic, want := range map[string][]string{"orders": append(always, "UNKNOWN_TOPIC_OR_PARTITION"), "": always} {
			if topic == "" && m.api == kafkatest.Alter {
				want = append(want, "NOT_COORDINATOR", "COORDINATOR_NOT_AVAILABLE", "COORDINATOR_LOAD_IN_PROGRESS")
			}
			var failed []string
			for code := status.Code(-1); code < 150; code++ {
				if code == 0 {
					continue
				}
				remove := f.Kafka.Inject(f, kafkatest.Fault{API: m.api, Topic: topic, Effect: kafkatest.Reject(&kerr.Error{Code: int16(code)})})
				results, err := m.run(f.Context(), f, time.Second)
				remove()
				require.NoError(f, err)
				if results[m.orders] != "unknown "+code.String() {
					assert.Equal(f, "failed "+code.String(), results[m.orders])
					failed = append(failed, code.String())
				}
			}
			assert.ElementsMatch(f, want, failed, "in the rows of topic %q", topic)
		}
	})
}

func TestAFailureToFindTheCoordinatorIsNotAttempted(t *testing.T) {
	forBoth(t, func(f fixture, m mutation) {
		f.Inject(kafkatest.Fault{API: kafkatest.FindCoordinator, Effect: kafkatest.Reject(kerr.GroupAuthorizationFailed)})
		m.expect(f, "not_attempted GROUP_AUTHORIZATION_FAILED", "not_attempted GROUP_AUTHORIZATION_FAILED")
	})
}

func TestWhatTheCallerFindsWrittenIsNotSentAgain(t *testing.T) {
	simulate(t, func(f fixture) {
		f.Inject(kafkatest.Fault{API: kafkatest.Alter, Topic: "orders", Times: 1, Effect: kafkatest.FailAfterApplying(kerr.CoordinatorLoadInProgress)})
		results, err := f.offsets.Alter(f.Context(), group, map[names.Key]int64{orders0: 40, orders1: 40, payments0: 40}, budget,
			func(_ context.Context, _ map[names.Key]kafka.Result, turnedAway []names.Key) []names.Key {
				assert.Equal(f, []names.Key{orders0, orders1}, turnedAway)
				return turnedAway[1:]
			})
		require.NoError(f, err)
		assert.Equal(f, summary{"orders:0": "unknown COORDINATOR_LOAD_IN_PROGRESS", "orders:1": "succeeded", "payments:0": "succeeded"}, outcomes(results))
		assert.Equal(f, map[string]int{"orders:0": 1, "orders:1": 2, "payments:0": 1}, f.Kafka.Writes(group))
	})
}
