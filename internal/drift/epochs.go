package drift

import (
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/sharestate"
)

// Epochs has the state epoch that each write of a reset left, so that a refresh can tell
// another reset from consumption. It is stored beside the record. Without it, it is learned
// again at the next refresh.
type Epochs map[string]map[names.Key]int32

// overwritten stands for an epoch once another reset has been seen. The evidence can
// vanish, and the finding must not.
const overwritten = -1

// isResetElsewhere notes a partition's epoch in next, by the ID of its attempt.
func (known Epochs) isResetElsewhere(next Epochs, written run.Attempt, state *sharestate.State, groupEpoch int32) bool {
	epoch, isKnown := known[written.ID][written.Key]
	if state != nil {
		// A reset takes the group's epoch, so two with no member between them share one.
		isUnconsumed := state.Epoch == groupEpoch && len(state.Ranges) == 0
		hasOtherEpoch := isKnown && epoch != state.Epoch
		hasOtherStart := isUnconsumed && state.Start != written.Offset
		if hasOtherEpoch || hasOtherStart {
			epoch = overwritten
		} else {
			epoch = state.Epoch
		}
	} else if !isKnown {
		return false
	}
	if next[written.ID] == nil {
		next[written.ID] = map[names.Key]int32{}
	}
	next[written.ID][written.Key] = epoch
	return epoch == overwritten
}
