package reset

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

func TestATopicIsDeletedOnlyIfItsTargetSaysSo(t *testing.T) {
	cluster := kafkatest.New(t, kafkatest.Options{})
	for _, topic := range []string{"orders", "retired"} {
		cluster.CreateTopic(t, topic, 1, 10)
		cluster.SetOffsets(t, "workers", topic, 5)
	}
	client, err := kafka.New(kafka.Config{Seeds: cluster.Addresses(), Options: cluster.ClientOptions()})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	offsets := shareoffsets.New(client)
	engine := NewEngine(client, offsets, position.NewReader(client, offsets, position.WherePossible), nil, time.Now)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	asked := &Move{Attempt: run.Attempt{Key: names.Topic("retired"), Target: request.Target{Kind: request.Delete}}}
	unexpanded := &Move{Attempt: run.Attempt{Key: names.Topic("orders"), Target: request.Target{Kind: request.ToOffset, Number: 2}}}

	writer{Engine: engine, group: "workers"}.write(ctx, []*Move{asked, unexpanded})

	assert.Equal(t, map[string]int64{"orders:0": 5}, cluster.StartOffsets(t, "workers"))
	assert.Equal(t, kafka.Succeeded, asked.Outcome)
	assert.Equal(t, kafka.NotAttempted, unexpanded.Outcome)
}
