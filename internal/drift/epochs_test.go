package drift

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/sharestate"
)

func TestEpochsTellAnotherResetFromConsumption(t *testing.T) {
	left := func(epoch int32) Epochs { return Epochs{"attempt": {orders0: epoch}} }
	// The reset left epoch 3. A consumer that came and went afterwards has raised the group's to 5.
	untouched, visited := kafka.Group{Epoch: 3, AssignmentEpoch: 3}, kafka.Group{Epoch: 5, AssignmentEpoch: 4}
	for name, c := range map[string]struct {
		known Epochs
		state *sharestate.State
		group kafka.Group
		want  Epochs
	}{
		"a first look learns the epoch":        {nil, &sharestate.State{Epoch: 3, Start: 40}, untouched, left(3)},
		"consumers move the start":             {left(3), &sharestate.State{Epoch: 3, Start: 70}, visited, left(3)},
		"another reset after a consumer":       {left(3), &sharestate.State{Epoch: 5, Start: 40}, visited, left(overwritten)},
		"another reset in the same epoch":      {left(3), &sharestate.State{Epoch: 3, Start: 70}, untouched, left(overwritten)},
		"another reset before the first look":  {nil, &sharestate.State{Epoch: 3, Start: 70}, untouched, left(overwritten)},
		"the finding outlasts its evidence":    {left(overwritten), &sharestate.State{Epoch: 3, Start: 90}, visited, left(overwritten)},
		"the finding outlasts an inexact read": {left(overwritten), nil, visited, left(overwritten)},
		"an inexact read keeps the epoch":      {left(3), nil, visited, left(3)},
		"an inexact read learns nothing":       {nil, nil, untouched, Epochs{}},
	} {
		next := Epochs{}
		isFound := c.known.isResetElsewhere(next, resetTo40(), c.state, c.group)
		assert.Equal(t, c.want, next, name)
		assert.Equal(t, c.want["attempt"][orders0] == overwritten, isFound, name)
	}
}
