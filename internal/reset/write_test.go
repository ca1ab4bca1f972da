package reset

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clienttest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

func TestATopicIsDeletedOnlyIfItsTargetSaysSo(t *testing.T) {
	f := clienttest.Seed(t, kafkatest.New(t, kafkatest.Options{}))
	offsets := shareoffsets.New(f.Client)
	engine := NewEngine(f.Client, offsets, position.NewReader(f.Client, offsets, position.WherePossible), journal.NewMemory(), nil, time.Now)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	asked := &Move{Attempt: run.Attempt{Key: names.Topic("payments"), Target: request.Target{Kind: request.Delete}}}
	unexpanded := &Move{Attempt: run.Attempt{Key: names.Topic("orders"), Target: request.Target{Kind: request.ToOffset, Number: 2}}}

	writer{Engine: engine, group: clienttest.Group}.write(ctx, []*Move{asked, unexpanded})

	assert.Equal(t, map[string]int64{"orders:0": 10, "orders:1": 20}, f.Kafka.StartOffsets(t, clienttest.Group))
	assert.Equal(t, status.Succeeded, asked.Outcome)
	assert.Equal(t, status.NotAttempted, unexpanded.Outcome)
}
