package provider

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform.local/kafka/terraform-provider-share/internal/reset"
)

// ModifyPlan plans an update exactly when the results will change. Planned values rest on
// the configuration and the state alone, so the plan that apply makes again agrees.
func (r *resetResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	diags := &resp.Diagnostics
	var plan resetModel
	state, creating := resetModel{Drift: driftValue(nil)}, req.State.Raw.IsNull()
	diags.Append(req.Plan.Get(ctx, &plan)...)
	job := plan.job(diags)
	var unreadable error
	if !creating {
		diags.Append(req.State.Get(ctx, &state)...)
		job.Prior, unreadable = loadRecord(ctx, req.Private)
	}
	if diags.HasError() {
		return
	}

	configured, known := plan.resetArguments, req.Config.Raw.IsFullyKnown()
	work := reset.Decide(job.Spec, job.Prior, job.Pin)
	// The data source is read again for each plan, and its result moves with the group.
	if hasSameRequest(state.Plan, job.Pin) && (unreadable != nil || !work.Runs()) {
		plan.Plan = state.Plan
	}
	plan.hideSlips(state.selectionArguments)
	edited := creating || !plan.resetArguments.equal(state.resetArguments) || !plan.Timeouts.Equal(state.Timeouts)

	changes := false
	switch {
	case unreadable != nil && edited:
		diags.Append(unreadableRecord(diag.SeverityError, unreadable))
	case unreadable != nil:
		// The refresh has warned. An error with nothing to do would block destroy.
	case !known:
		changes = true
		configured.previewUnknown(job.Pin, diags)
		// The apply plans again, and then knows whether an update writes.
		configured.reportSlips(diags, creating)
		if hasSameRequest(state.Plan, job.Pin) && !plan.knowsWhatRuns() {
			diags.AddError("The reset cannot be planned while trigger or resolve is unknown", unknownTriggerAdvice)
		}
	default:
		changes = creating || work.Runs() || r.isOutOfStep(ctx, req, edited) || !resultsOf(ctx, work.Commit(nil, nil)).equal(state.resetResults)
		job.Budget = r.cluster.budget(ctx, plan.Timeouts.Read)
		configured.reportSlips(diags, r.cluster.preview(ctx, job, diags))
	}

	plan.resetResults, plan.Drift, plan.WillWrite = state.resetResults, state.Drift, state.WillWrite
	if changes || edited {
		plan.WillWrite = plan.willWrite(job, known)
	}
	if changes {
		plan.resetResults = unknownResults()
		if len(state.Drift.Elements()) > 0 {
			plan.Drift = types.MapUnknown(findingsType)
		}
	}
	diags.Append(resp.Plan.Set(ctx, plan)...)
}

// Terraform lets plan be planned as the prior value or the new one, and never as unknown.
const unknownTriggerAdvice = "They decide whether the finished plan stands or the new one runs, so with plan they must be known before the apply. " +
	"Take them from a variable or a literal, and order the reset with depends_on. Or apply what they refer to first, with -target."

func (a resetArguments) knowsWhatRuns() bool {
	return !a.Trigger.IsUnknown() && !a.Resolve.IsUnknown() && !slices.ContainsFunc(slices.Collect(maps.Values(a.Resolve.Elements())), attr.Value.IsUnknown)
}

// willWrite is for a create or an update. While any argument is unknown, an update that
// runs nothing may turn out to be none, and would then keep the prior value.
func (a resetArguments) willWrite(job reset.Job, known bool) types.Map {
	if a.Plan.IsNull() {
		return types.MapNull(types.Int64Type)
	}
	if job.Pin != nil && a.knowsWhatRuns() {
		if offsets := job.Pin.WillWrite(job.Spec, job.Prior); known || len(offsets) > 0 {
			return willWriteValue(offsets)
		}
	}
	return types.MapUnknown(types.Int64Type)
}

// isOutOfStep reports whether an update must bring state and journal together. While
// the topic is not known, any update may have to.
func (r *resetResource) isOutOfStep(ctx context.Context, req resource.ModifyPlanRequest, edited bool) bool {
	topic, mark := r.cluster.journalTopic, loadMark(ctx, req.Private)
	if topic.IsUnknown() {
		return edited
	}
	return !topic.IsNull() && (mark.Topic != topic.ValueString() || !mark.InStep)
}
