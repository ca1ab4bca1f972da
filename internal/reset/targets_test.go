package reset

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

func TestGuardsTakeTheWorseEndOfABlur(t *testing.T) {
	blurred := history.Standing{Position: position.Position{Start: 0, Low: 70, High: 75}}
	total, _ := Measure([]*Move{{Attempt: history.Attempt{Key: names.Partition("orders", 0), Offset: 72, Before: []history.Standing{blurred}}}})
	assert.Equal(t, history.Distance{Replayed: 3, Skipped: 2}, total)
}

func TestATargetAboveTheStartWarnsWhileRecordsAreUnfinished(t *testing.T) {
	warns := func(target, lag int64) bool {
		m := &Move{Attempt: history.Attempt{Target: request.Target{Kind: request.ToOffset, Number: target}}}
		log := kafka.Log{End: 100}
		concerns, problem := m.aim(position.Reading{Offset: shareoffsets.Offset{Start: 10, Lag: lag}, Before: log, After: log}, lookup{}, false)
		assert.Nil(t, problem)
		return len(concerns) > 0
	}
	assert.False(t, warns(10, 30))
	assert.True(t, warns(11, 30))
	assert.True(t, warns(70, 30))
	assert.False(t, warns(71, 30), "the preview shows this as a skip")
	assert.False(t, warns(40, 0))
}
