package provider

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// ModifyPlan plans an update exactly when the results can change, an entry is held, or the
// journal lacks something. Planned values rest on the configuration, the state and the pin,
// so the plan that apply makes again agrees.
func (r *resetResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	diags := &resp.Diagnostics
	var plan resetModel
	diags.Append(req.Plan.Get(ctx, &plan)...)
	job := plan.job(diags)
	if diags.HasError() {
		return
	}
	if r.cluster.isKnown() {
		r.cluster.engine.AnnounceUndo(job.Spec)
	}
	job.Budget = r.cluster.budget(ctx, plan.Timeouts.Read)
	if req.State.Raw.IsNull() {
		r.planCreate(ctx, &plan, job, req, diags)
	} else {
		r.planUpdate(ctx, &plan, job, req, diags)
	}
	diags.Append(resp.Plan.Set(ctx, plan)...)
}

func (r *resetResource) planCreate(ctx context.Context, plan *resetModel, job reset.Job, req resource.ModifyPlanRequest, diags *diag.Diagnostics) {
	limited, cancel := context.WithTimeout(ctx, job.Budget)
	defer cancel()
	r.cluster.checkReplacement(limited, job.Spec, plan.knowsItsEntries(), diags)
	if diags.HasError() {
		return
	}
	isKnown := req.Config.Raw.IsFullyKnown()
	plan.resetResults, plan.Drift = unknownResults(), driftValue(nil)
	plan.WillWrite, plan.Review = r.willWrite(ctx, plan.resetArguments, job, isKnown, diags)
	r.cluster.preview(ctx, plan.resetArguments, job, isKnown, diags)
}

func (r *resetResource) planUpdate(ctx context.Context, plan *resetModel, job reset.Job, req resource.ModifyPlanRequest, diags *diag.Diagnostics) {
	var state resetModel
	diags.Append(req.State.Get(ctx, &state)...)
	var unreadable error
	job.Prior, unreadable = loadRecord(ctx, req.Private)
	work, configured := job.Decide(), plan.resetArguments

	// The data source is read again for each plan, and its result moves with the group.
	isSamePlan := hasSameRequest(state.Plan, job.Pin)
	if isSamePlan && (unreadable != nil || !work.MayWrite()) {
		plan.Plan = state.Plan
	}
	plan.resetResults, plan.Drift, plan.WillWrite, plan.Review = state.resetResults, state.Drift, state.WillWrite, state.Review
	isEdited := !plan.resetArguments.equal(state.resetArguments) || !plan.Timeouts.Equal(state.Timeouts)
	switch {
	case unreadable != nil && isEdited:
		diags.Append(unreadableRecord(diag.SeverityError, unreadable))
		return
	case unreadable != nil:
		return // The refresh has warned. An error with nothing to do would block destroy.
	case isSamePlan && !plan.knowsWhatRuns():
		diags.AddError("The reset cannot be planned while trigger or resolve is unknown", unknownTriggerAdvice)
		return
	}

	isKnown := req.Config.Raw.IsFullyKnown()
	isJournalDue := r.cluster.isJournalDue(loadMark(ctx, req.Private), isEdited) && len(job.Prior.Runs()) > 0
	standing := work.Standing()
	standing.MayLearn = isJournalDue
	resultsMayChange := !isKnown || standing.IsDue()
	if resultsMayChange {
		plan.resetResults = unknownResults()
	}
	if resultsMayChange || isEdited {
		plan.WillWrite, plan.Review = r.willWrite(ctx, configured, job, isKnown, diags)
	}
	// An update takes a change. That of drift leaves a finished reset's results known.
	if isJournalDue || resultsMayChange && len(state.Drift.Elements()) > 0 {
		plan.Drift = types.MapUnknown(findingsType)
	}
	r.cluster.preview(ctx, configured, job, isKnown, diags)
	if isJournalDue && !resultsMayChange {
		note := wording.JournalCopy(r.cluster.journalTopic.ValueString(), job.Spec.Group)
		diags.AddWarning(note.Summary, note.Detail)
	}
}

// Terraform lets plan be planned as the prior value or the new one, and never as unknown.
const unknownTriggerAdvice = "Those arguments decide whether anything is written, so with a pinned plan they must be known before the apply. " +
	"Take them from a variable or a literal, and order the reset with depends_on. Or apply what they refer to first, with -target."

func (a resetArguments) knowsWhatRuns() bool {
	decisions := slices.Collect(maps.Values(a.Resolve.Elements()))
	return !a.Trigger.IsUnknown() && !a.Resolve.IsUnknown() && !slices.ContainsFunc(decisions, attr.Value.IsUnknown)
}

func (a resetArguments) knowsItsEntries() bool {
	isUnknown := func(value attr.Value) bool { return !untyped(value).IsFullyKnown() }
	return !slices.ContainsFunc([]attr.Value{a.GroupID, a.Topics, a.AllTopics, a.Plan, a.Trigger}, isUnknown)
}

// willWrite is for a create or an update. While any argument is unknown, an update that
// writes nothing may turn out to be none, and would then keep the prior value.
func (r *resetResource) willWrite(ctx context.Context, a resetArguments, job reset.Job, isKnown bool, diags *diag.Diagnostics) (willWrite types.Map, review types.Object) {
	unknown := types.MapUnknown(types.Int64Type)
	if a.Plan.IsNull() {
		return types.MapNull(types.Int64Type), types.ObjectNull(reviewType.AttrTypes)
	}
	if job.Pin == nil || !a.knowsWhatRuns() || !r.cluster.isKnown() {
		return unknown, unknownReview
	}
	ctx, cancel := context.WithTimeout(ctx, job.Budget)
	defer cancel()
	offsets, total, err := r.cluster.engine.WillWrite(ctx, job)
	if unusable, ok := errors.AsType[reset.UnusableJournal](err); ok {
		addNotes(diags, diag.SeverityError, job.Spec, []wording.Note{wording.UnrepeatablePlan(unusable)})
	}
	if !isKnown && len(offsets) == 0 {
		return unknown, unknownReview
	}
	willWrite = offsetsValue(offsets)
	if !isKnown {
		return willWrite, unknownReview // max_skip, for one, bears on what is skipped.
	}
	total.Entries = len(offsets) // What the direction leaves out now can be needed by then.
	return willWrite, reviewOf(total, isAllOf(a.Plan, willWrite)).value()
}

// isAllOf reports whether a reset will write all that its plan has, and at those offsets.
func isAllOf(plan types.Object, willWrite types.Map) bool {
	planned := plan.Attributes()["offsets"].(types.Map).Elements()
	for _, topic := range plan.Attributes()["deletes"].(types.List).Elements() {
		planned[topic.(types.String).ValueString()] = types.Int64Null()
	}
	return maps.EqualFunc(planned, willWrite.Elements(), attr.Value.Equal)
}
