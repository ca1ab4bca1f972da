package provider

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/status"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// Delete deletes the group first, so that one which is still in use keeps its settings.
func (r *groupResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	diags := &resp.Diagnostics
	var state groupModel
	diags.Append(req.State.Get(ctx, &state)...)
	var loss string
	if state.DeleteOnDestroy.ValueBool() {
		loss = r.describeLoss(ctx, state) // Under -replace the plan could not say it.
	}
	budget := r.cluster.budget(ctx, state.Timeouts.Delete)
	ctx, cancel := r.begin(ctx, budget, diags)
	defer cancel()
	if !diags.HasError() && state.DeleteOnDestroy.ValueBool() {
		r.deleteGroup(ctx, state.id(), loss, budget, diags)
		r.cluster.written.doomed.ids.Delete(state.id())
	}
	if diags.HasError() {
		return
	}
	settings := state.settings()
	for _, name := range successorsSettings(ctx, req.Private, state.id()) {
		delete(settings, name)
	}
	r.change(ctx, state.id(), settings, nil, budget, diags)
}

func (r *groupResource) deleteGroup(ctx context.Context, id, loss string, budget time.Duration, diags *diag.Diagnostics) {
	const kept = " Its settings are unchanged."
	result, err := r.cluster.client.DeleteShareGroup(ctx, id)
	notDeleted := fmt.Sprintf("Group %q was not deleted", id)
	switch _, otherType := errors.AsType[*kafka.OtherTypeError](err); {
	case otherType:
		diags.AddWarning(notDeleted, wording.Sentence(err)+" Only the settings in config are removed.")
	case err != nil:
		diags.AddError(notDeleted, wording.Failure(err, budget)+kept)
	case result.Outcome == status.Succeeded:
		diags.AddWarning(fmt.Sprintf("Share group %q is deleted, with all its offsets", id), loss)
	case result.Outcome == status.Unknown:
		diags.AddError(fmt.Sprintf("Group %q may or may not have been deleted: %s", id, result.Err.Code),
			wording.Explain(result.Err)+kept+" Destroy again to delete the group if it is still there.")
	case result.Err.HasCode(status.NonEmptyGroup):
		diags.AddError(fmt.Sprintf("%s: %s", notDeleted, result.Err.Code),
			wording.Explain(result.Err)+kept+" Stop its consumers, or apply delete_on_destroy = false to keep the group.")
	default:
		diags.AddError(fmt.Sprintf("%s: %s", notDeleted, result.Err.Code), wording.Explain(result.Err)+kept)
	}
}
