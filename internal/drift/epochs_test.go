package drift

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/sharestate"
)

func TestAnotherResetIsToldFromConsumptionWhetherOrNotAltersRaiseTheEpoch(t *testing.T) {
	written := run.Attempt{Stamp: run.Stamp{ID: "ours"}, Key: names.Partition("orders", 0), Offset: 40}
	learned := Epochs{"ours": {written.Key: 5}}
	for name, c := range map[string]struct {
		known Epochs
		state sharestate.State
		group kafka.Group
		want  bool
	}{
		"untouched":                           {learned, sharestate.State{Epoch: 5, Start: 40}, kafka.Group{Epoch: 5, AssignmentEpoch: 5}, false},
		"alters of other partitions":          {learned, sharestate.State{Epoch: 5, Start: 40}, kafka.Group{Epoch: 8, AssignmentEpoch: 4}, false},
		"consumed":                            {learned, sharestate.State{Epoch: 5, Start: 60}, kafka.Group{Epoch: 7, AssignmentEpoch: 7}, false},
		"being consumed":                      {learned, sharestate.State{Epoch: 5, Start: 60}, kafka.Group{Epoch: 6, AssignmentEpoch: 6, Members: []kafka.Member{{}}}, false},
		"a reset at the same epoch":           {learned, sharestate.State{Epoch: 5, Start: 60}, kafka.Group{Epoch: 5, AssignmentEpoch: 5}, true},
		"a reset that raised the epoch":       {learned, sharestate.State{Epoch: 6, Start: 40}, kafka.Group{Epoch: 6, AssignmentEpoch: 4}, true},
		"not learned, a reset and two alters": {nil, sharestate.State{Epoch: 6, Start: 60}, kafka.Group{Epoch: 8, AssignmentEpoch: 4}, true},
	} {
		assert.Equal(t, c.want, c.known.isResetElsewhere(Epochs{}, written, &c.state, c.group), name)
	}
}
