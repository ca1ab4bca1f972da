package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// writtenResets has the resets that this process has seen in Terraform's state. A
// replacement is planned as a create, with no state at all, but the instance that it
// replaces has been upgraded and read here just before.
type writtenResets struct {
	mu      sync.Mutex
	byGroup map[string][]writtenReset
	// fleets has the outcomes of the fleet resets that have written, by trigger and then by group.
	fleets   map[string]map[string]status.Outcome
	redrives writtenRedrives
	doomed   doomedGroups
}

func (w *writtenResets) noteFleet(rawState []byte) {
	var stored struct {
		Trigger  string
		RanAt    *string `json:"ran_at"`
		Outcomes map[string]status.Outcome
	}
	if json.Unmarshal(rawState, &stored) != nil || stored.RanAt == nil || stored.Outcomes == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.fleets == nil {
		w.fleets = map[string]map[string]status.Outcome{}
	}
	// A fleet that has written has stored its plan, with each of these.
	maps.Copy(stored.Outcomes, w.fleets[stored.Trigger])
	w.fleets[stored.Trigger] = stored.Outcomes
}

func (w *writtenResets) outcomesOfFleet(trigger string) map[string]status.Outcome {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.fleets[trigger]
}

type writtenReset struct {
	id run.ID
	// keys may have been written, or have been accepted as they are.
	keys       []names.Key
	isComplete bool
}

func (w *writtenResets) note(reset writtenReset) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byGroup == nil {
		w.byGroup = map[string][]writtenReset{}
	}
	w.byGroup[reset.id.Group] = append(w.byGroup[reset.id.Group], reset)
}

func (w *writtenResets) noteRecord(state run.State) {
	w.note(writtenReset{state.ID, names.SortedKeys(state.Run.Written()), state.Results().Complete()})
}

// noteAttributes is for an upgrade, which is not given the record.
func (w *writtenResets) noteAttributes(rawState []byte) {
	var stored struct {
		GroupID string `json:"group_id"`
		Plan    struct {
			GroupID string `json:"group_id"`
		}
		Trigger  *string
		Outcomes map[names.Key]status.Outcome
		Complete bool
	}
	_ = json.Unmarshal(rawState, &stored) // The framework reports a state that is damaged.
	reset := writtenReset{id: run.NewID(cmp.Or(stored.GroupID, stored.Plan.GroupID), stored.Trigger), isComplete: stored.Complete}
	for _, key := range names.SortedKeys(stored.Outcomes) {
		// The attributes do not tell what an accepted entry had come to, which can be a write in doubt.
		outcome := stored.Outcomes[key]
		if outcome == wording.Accepted || (run.Attempt{Outcome: outcome}).MayHaveWritten() {
			reset.keys = append(reset.keys, key)
		}
	}
	w.note(reset)
}

// repeatedBy lists the writes that a create would repeat. While it is not known what that
// resets, only an incomplete reset, as a tainted one is, is taken to be the same.
func (w *writtenResets) repeatedBy(spec request.Spec, isKnown bool) (repeated []writtenReset) {
	w.mu.Lock()
	defer w.mu.Unlock()
	candidates := w.byGroup[spec.Group]
	if spec.Group == "" {
		candidates = slices.Concat(slices.Collect(maps.Values(w.byGroup))...)
	}
	for _, reset := range candidates {
		if isKnown {
			reset.keys = slices.DeleteFunc(slices.Clone(reset.keys), func(key names.Key) bool { return !spec.Selects(key) })
		}
		mayBeSameRun := spec.Trigger == nil || reset.id == run.NewID(reset.id.Group, spec.Trigger)
		if mayBeSameRun && len(reset.keys) > 0 && (isKnown || !reset.isComplete) {
			repeated = append(repeated, reset)
		}
	}
	return repeated
}

// checkReplacement refuses to plan a create that would repeat a write, unless the journal has it.
func (c *cluster) checkReplacement(ctx context.Context, spec request.Spec, isKnown bool, diags *diag.Diagnostics) {
	for _, reset := range c.written.repeatedBy(spec, isKnown) {
		err := errClusterUnknown
		if c.isKnown() {
			err = c.engine.FindInJournal(ctx, reset.id, reset.keys)
		}
		if err != nil {
			note := wording.Replaced(reset.keys, err)
			diags.AddError(note.Summary, note.Detail)
			return
		}
	}
}
