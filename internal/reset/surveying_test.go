package reset

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clienttest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

func newSurveyor(t *testing.T) (*Engine, *kafkatest.Cluster) {
	f := clienttest.Seed(t, kafkatest.New(t, kafkatest.Options{}))
	offsets := shareoffsets.New(f.Client)
	return NewEngine(f.Client, offsets, position.NewReader(f.Client, offsets, position.Never), journal.NewMemory(), nil, time.Now), f.Kafka
}

func TestGroupsThatAreSurveyedTogetherShareTheirTopicsLogsAndTimes(t *testing.T) {
	engine, cluster := newSurveyor(t)
	specs := make([]request.Spec, 20)
	for i := range specs {
		specs[i] = specOf(request.Target{Kind: request.ByDuration, Number: time.Hour.Milliseconds()})
		specs[i].Group = fmt.Sprint("workers-", i)
		cluster.SetOffsets(t, specs[i].Group, "orders", int64(i), int64(i))
	}
	requestsFor := func(specs []request.Spec) int {
		before := cluster.Arrived(kafkatest.Metadata) + cluster.Arrived(kafkatest.ListOffsets)
		_, err := engine.PinAll(t.Context(), specs, engine.Now(t.Context()))
		require.NoError(t, err)
		return cluster.Arrived(kafkatest.Metadata) + cluster.Arrived(kafkatest.ListOffsets) - before
	}
	requestsFor(specs) // The client has yet to find its brokers.

	assert.Equal(t, requestsFor(specs[:1]), requestsFor(specs))
}

func TestAGroupIsPinnedAmongOthersAsItIsAlone(t *testing.T) {
	engine, cluster := newSurveyor(t)
	now := time.Now()
	cluster.CreateTopic(t, "dated", 1, 0)
	cluster.ProduceAt(t, "dated", 0, now.Add(-3*time.Hour), now.Add(-2*time.Hour), now.Add(-time.Hour))
	cluster.Commit(t, "classic", "orders", 3, 4)
	since := func(age time.Duration) map[string]request.TopicTarget {
		return map[string]request.TopicTarget{"dated": request.WholeTopic(request.Target{Kind: request.ByDuration, Number: age.Milliseconds()})}
	}
	specs := []request.Spec{
		{Group: clienttest.Group, AllTopics: new(request.WholeTopic(earliest))},
		{Group: "classic", AllTopics: new(request.WholeTopic(earliest))},
		{Group: "copy", AllTopics: new(request.WholeTopic(request.Target{Kind: request.FromGroup, Group: "classic"}))},
		{Group: "early", Topics: since(150 * time.Minute)},
		{Group: "late", Topics: since(90 * time.Minute)},
		{Group: "mistyped", Topics: map[string]request.TopicTarget{"odrers": request.WholeTopic(earliest)}},
	}
	moment := engine.Now(t.Context())

	together, err := engine.PinAll(t.Context(), specs, moment)

	require.NoError(t, err)
	assert.EqualValues(t, 1, together[3].DryRun().Moves[0].Offset)
	assert.EqualValues(t, 2, together[4].DryRun().Moves[0].Offset)
	for i, spec := range specs {
		alone, err := engine.Pin(t.Context(), spec, moment)
		require.NoError(t, err)
		want, err := alone.MarshalJSON()
		require.NoError(t, err)
		got, err := together[i].MarshalJSON()
		require.NoError(t, err)
		assert.JSONEq(t, string(want), string(got), spec.Group)
	}
}
