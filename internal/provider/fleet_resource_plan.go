package provider

import (
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform.local/kafka/terraform-provider-share/internal/fleet"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// ModifyPlan plans an update exactly when the results can change, or an entry is held. Planned
// values rest on the configuration and the state, so the plan that apply makes again agrees.
func (r *fleetResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	diags := &resp.Diagnostics
	var plan fleetModel
	diags.Append(req.Plan.Get(ctx, &plan)...)
	job := plan.job(diags)
	if diags.HasError() {
		return
	}
	isDue, configured := true, plan.Plan
	if req.State.Raw.IsNull() {
		job.Replaced = r.cluster.written.outcomesOfFleet(job.Trigger)
	} else {
		isDue = r.planUpdate(ctx, &plan, &job, req, diags)
	}
	if isDue {
		plan.fleetResults = unknownFleetResults()
		job.Budget = r.cluster.budget(ctx, plan.Timeouts.Create)
		previewed := r.preview(ctx, job, req.Config.Raw.IsFullyKnown(), diags)
		r.cluster.warnOfRetention(diags)
		plan.Review = unknownReview
		if job.Plan != nil {
			plan.Review = r.cluster.readPlans.reviewFor(configured, reviewOf(job.Plan.Total, true), previewed)
		}
	}
	diags.Append(resp.Plan.Set(ctx, plan)...)
}

// planUpdate keeps the state's plan and results, unless it reports that the apply is due.
func (r *fleetResource) planUpdate(ctx context.Context, plan *fleetModel, job *fleet.Job, req resource.ModifyPlanRequest, diags *diag.Diagnostics) (isDue bool) {
	var state fleetModel
	diags.Append(req.State.Get(ctx, &state)...)
	var unreadable error
	job.Prior, unreadable = loadFleet(ctx, req.Private)

	// The data source is read again for each plan, and its result moves with the groups.
	stored := newReader(&diag.Diagnostics{}).fleetPlan(state.Plan)
	isSamePlan := job.Plan != nil && stored != nil && stored.Equal(job.Plan.Request)
	isSameRun := isSamePlan && plan.Trigger.Equal(state.Trigger)
	isAnswered := !plan.Resolve.Equal(state.Resolve)
	isOpenToChange := !state.Complete.ValueBool() && (isAnswered || unreadable != nil)
	standing := job.Prior.Standing(job.Arguments.Continue)
	standing.AsksMore = !isSameRun || isOpenToChange
	isSameTrigger := job.Plan != nil && stored != nil && plan.Trigger.Equal(state.Trigger)
	switch {
	case isSameTrigger && job.Plan.RestoresElsewhereThan(stored.Header):
		note := wording.RestoredElsewhere(stored.ClusterID(), job.Plan.ClusterID())
		diags.AddAttributeError(path.Root(note.Argument), note.Summary, note.Detail)
	case isSamePlan && (plan.Trigger.IsUnknown() || !untyped(plan.Resolve).IsFullyKnown() || plan.OnFailure.IsUnknown()):
		diags.AddError("The reset cannot be planned while trigger, resolve or on_failure is unknown", unknownTriggerAdvice)
	case !standing.IsDue():
		plan.Plan, plan.fleetResults, plan.Review = state.Plan, state.fleetResults, state.Review
		addUnplacedNotes(diags, diag.SeverityWarning, wording.FleetVoice{Arguments: job.Arguments, Trigger: job.Trigger}.Incomplete(job.Prior))
		r.planRefill(plan, state, job.Prior, diags)
	case unreadable != nil:
		diags.Append(unreadableRecord(diag.SeverityError, unreadable))
	case isSameRun:
		plan.Plan = state.Plan // The run has begun, and keeps its offsets.
		return true
	default:
		return true
	}
	return false
}

// planRefill plans an update that only fills the journal, if that is due. An update takes a change, and
// one of errors leaves the other results known.
func (r *fleetResource) planRefill(plan *fleetModel, state fleetModel, prior fleet.State, diags *diag.Diagnostics) {
	isEdited := plan.runArguments != state.runArguments || !plan.Resolve.Equal(state.Resolve) || !plan.Timeouts.Equal(state.Timeouts)
	if prior.CanRefill() && r.cluster.isJournalDue(prior.Journal, isEdited) {
		plan.Errors = unknownFleetResults().Errors
		note := wording.FleetJournalCopy(r.cluster.journalTopic.ValueString(), prior.Trigger)
		diags.AddWarning(note.Summary, note.Detail)
	}
}

// preview fails only for what is frozen in the plan, or is against the rules of a run. It returns what is left to write, if it can tell.
func (r *fleetResource) preview(ctx context.Context, job fleet.Job, isKnown bool, diags *diag.Diagnostics) *review {
	voice := wording.FleetVoice{Arguments: job.Arguments, Trigger: job.Trigger, Plan: job.Plan}
	switch r.cluster.requireJournal(diags); {
	case diags.HasError():
		return nil
	case job.Plan == nil:
		diags.AddAttributeWarning(path.Root("plan"), "The fleet's plan is not known until apply, so it cannot be reviewed",
			"Terraform reads a data source during the apply if it depends on anything that changes there, and nobody can review those offsets. "+
				"Put depends_on on the reset, and not on its share_fleet_plan or on a module around both.")
		return nil
	}
	preview, err := fleet.Preview{}, errors.New("some of its arguments, or of the provider's, are not known until apply")
	// A plan is made again during the apply, while consumers are stopped. Only a replacement cannot do without its preview.
	if len(job.Replaced) == 0 {
		job.Budget = min(job.Budget, previewTimeout)
	}
	if isKnown && r.cluster.isKnown() {
		preview, err = r.cluster.fleets.Preview(ctx, job)
	}
	if err == nil {
		addUnplacedNotes(diags, diag.SeverityWarning, voice.Preview(preview))
		addUnplacedNotes(diags, diag.SeverityError, voice.Refusals(preview))
		return reviewOfFleet(preview)
	}

	why := wording.Failure(err, job.Budget)
	if unusable, isJournal := errors.AsType[reset.UnusableJournal](err); isJournal {
		note := voice.Journal(unusable)
		why = note.Summary + ". " + note.Detail
	}
	if len(job.Replaced) > 0 {
		diags.AddError("The fleet reset has already written offsets, and its replacement cannot be planned", why+"\n\nRun terraform untaint on it, or change trigger.")
	} else {
		diags.AddWarning("No preview of the fleet's reset", why+"\n\nThe apply checks every group before it writes any.")
	}
	return nil
}

// reviewOfFleet is nil if a problem may hide some of what an earlier plan has left to write.
func reviewOfFleet(preview fleet.Preview) *review {
	hidesMoves := func(problem reset.Problem) bool {
		_, isActive := problem.(reset.ActiveGroup)
		return !isActive
	}
	isUncounted := func(group fleet.GroupPreview) bool { return slices.ContainsFunc(group.Problems, hidesMoves) }
	if preview.Resumed > 0 && slices.ContainsFunc(preview.Groups, isUncounted) {
		return nil
	}
	return new(reviewOf(preview.Total(), preview.Resumed == 0))
}
