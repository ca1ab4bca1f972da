package drift

import (
	"context"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/sharestate"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Epochs has the state epoch that each write of a reset left, so that a refresh can tell
// another reset from consumption. It is stored beside the record. Without it, it is learned
// again at the next refresh.
type Epochs map[string]map[names.Key]int32

// overwritten stands for an epoch once another reset has been seen. The evidence can
// vanish, and the finding must not.
const overwritten = -1

// isResetElsewhere notes a partition's epoch in next, by the ID of its attempt.
func (known Epochs) isResetElsewhere(next Epochs, written run.Attempt, state *sharestate.State, group kafka.Group) bool {
	epoch, isKnown := known[written.ID][written.Key]
	if state != nil {
		// A reset takes the group's epoch. Up to Kafka 4.4.0, two with no member between them share one.
		isUnconsumed := state.Epoch <= group.Epoch && group.HasStayedEmptySince(state.Epoch) && len(state.Ranges) == 0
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

// Learn adds the epochs that are not known yet. It is for the moment after a write, before anyone
// else can have reset the group. What it cannot read, the next refresh does.
func (c Checker) Learn(ctx context.Context, state run.State, known Epochs) Epochs {
	next, attempts := Epochs{}, map[names.Key]string{}
	for _, entry := range state.Results().Entries {
		if entry.Outcome != status.Succeeded || entry.Key.IsTopic() {
			continue
		}
		if next[entry.ID] == nil {
			next[entry.ID] = map[names.Key]int32{}
		}
		if epoch, isKnown := known[entry.ID][entry.Key]; isKnown {
			next[entry.ID][entry.Key] = epoch
		} else {
			attempts[entry.Key] = entry.ID
		}
	}
	states, _ := c.Positions.StatesAfterWrite(ctx, state.ID.Group, names.SortedKeys(attempts))
	for key, found := range states {
		if found.State != nil {
			next[attempts[key]][key] = found.State.Epoch
		}
	}
	return next
}
