package position

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clienttest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

func TestTheStateTopicIsFetchedOnlyIfTheBoundsMayHideSomething(t *testing.T) {
	const group = "readers"
	partition := names.Partition("orders", 0)
	for name, c := range map[string]struct {
		exactness Exactness
		prepare   func(clienttest.Fixture)
		isFetched bool
		resume    int64
	}{
		"nothing finished above the start": {WherePossible, func(clienttest.Fixture) {}, false, 10},
		"a reader that insists":            {Always, func(clienttest.Fixture) {}, true, 10},
		"a hole": {WherePossible, func(f clienttest.Fixture) {
			defer f.Kafka.Enter(f, group, "orders")()
			f.Kafka.Poll(f, group, "orders", 0, 5, func(offset int64, _ int16) bool { return offset != 12 })
		}, true, 12},
		"a record that comes after the describe": {WherePossible, func(f clienttest.Fixture) {
			f.Inject(kafkatest.Fault{API: kafkatest.Describe, Times: 1, Effect: kafkatest.After(func() {
				f.Kafka.ProduceDirectly(f, "orders", 0, time.Now())
			})})
		}, true, 10},
	} {
		t.Run(name, func(t *testing.T) {
			clienttest.Simulate(t, kafkatest.Options{Fates: true}, func(f clienttest.Fixture) {
				f.Kafka.PublishStates(f)
				f.Kafka.SetOffsets(f, group, "orders", 10)
				c.prepare(f)
				before, err := f.Client.Logs(f.Context(), []names.Key{partition})
				require.NoError(f, err)
				fetches := f.Kafka.Arrived(kafkatest.Fetch)

				reader := NewReader(f.Client, shareoffsets.New(f.Client), c.exactness)
				readings, err := reader.ReadGroupsAfter(f.Context(), map[string][]names.Key{group: {partition}}, before)

				require.NoError(f, err)
				reading := readings[group][partition]
				assert.Equal(f, c.isFetched, f.Kafka.Arrived(kafkatest.Fetch) > fetches)
				assert.True(f, reading.Position().IsExact())
				assert.Equal(f, c.resume, reading.ResumePoint())
			})
		})
	}
}
