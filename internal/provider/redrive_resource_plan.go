package provider

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/redrive"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// ModifyPlan plans an update exactly when something may be left to copy, or the journal lacks the run. Planned
// values rest on the configuration and the state, so the plan that apply makes again agrees.
func (r *redriveResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	diags := &resp.Diagnostics
	var plan redriveModel
	diags.Append(req.Plan.Get(ctx, &plan)...)
	job := plan.job(diags)
	if diags.HasError() {
		return
	}
	isDue, configured := true, plan.Plan
	if !req.State.Raw.IsNull() {
		isDue = r.planUpdate(ctx, &plan, &job, req, diags)
	} else if job.Plan != nil {
		job.ReplacesOneThatCopied = r.cluster.written.redrives.has(job)
	}
	if isDue {
		plan.redriveResults = unknownRedriveResults()
		job.Budget = r.cluster.budget(ctx, plan.Timeouts.Create)
		previewed := r.preview(ctx, job, req.Config.Raw.IsFullyKnown(), diags)
		r.cluster.warnOfRetention(diags)
		plan.Review = unknownReview
		if job.Plan != nil {
			plan.Review = r.cluster.readPlans.reviewFor(configured, reviewOfCopies(job.Plan.Offsets, true), previewed)
		}
	}
	diags.Append(resp.Plan.Set(ctx, plan)...)
}

// planUpdate keeps the state's plan and results, unless it reports that the apply is due.
func (r *redriveResource) planUpdate(ctx context.Context, plan *redriveModel, job *redrive.Job, req resource.ModifyPlanRequest, diags *diag.Diagnostics) (isDue bool) {
	var state redriveModel
	diags.Append(req.State.Get(ctx, &state)...)
	var unreadable error
	job.Prior, unreadable = loadRedrive(ctx, req.Private)

	// The data source is read again for each plan, and its result moves with the letters.
	stored := newReader(&diag.Diagnostics{}).redrivePlan(state.Plan)
	hasSameArguments := job.Plan != nil && stored != nil && stored.Arguments == job.Plan.Arguments
	isSameRun := hasSameArguments && plan.Trigger.Equal(state.Trigger)
	switch {
	case hasSameArguments && plan.Trigger.IsUnknown():
		diags.AddError("The redrive cannot be planned while trigger is unknown", unknownTriggerAdvice)
	case isSameRun && state.Complete.ValueBool():
		plan.Plan, plan.redriveResults, plan.Review = state.Plan, state.redriveResults, state.Review
		r.planRefill(plan, job.Prior, diags)
	case unreadable != nil:
		diags.Append(unreadableRecord(diag.SeverityError, unreadable))
	case isSameRun:
		plan.Plan = state.Plan // The run has begun, and keeps its records.
		return true
	default:
		return true
	}
	return false
}

// planRefill plans an update that only fills the journal. An update takes a change, and one of errors leaves the other results known.
func (r *redriveResource) planRefill(plan *redriveModel, prior redrive.State, diags *diag.Diagnostics) {
	if prior.IsJournalDue {
		plan.Errors = unknownRedriveResults().Errors
		note := wording.RedriveJournalCopy(prior)
		diags.AddWarning(note.Summary, note.Detail)
	}
}

// preview fails only for what is frozen in the plan, or is against the rules of a run. It returns what is left to write, if it can tell.
func (r *redriveResource) preview(ctx context.Context, job redrive.Job, isKnown bool, diags *diag.Diagnostics) *review {
	switch r.requireJournal(diags); {
	case diags.HasError():
		return nil
	case job.Plan == nil:
		diags.AddAttributeWarning(path.Root("plan"), "The redrive's plan is not known until apply, so it cannot be reviewed",
			"Terraform reads a data source during the apply if it depends on anything that changes there, and nobody can review those records. "+
				"Put depends_on on the redrive, and not on its share_redrive_plan or on a module around both.")
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, job.Budget)
	defer cancel()
	preview, err := redrive.Preview{}, errors.New("some of its arguments, or of the provider's, are not known until apply")
	if isKnown && r.cluster.isKnown() {
		preview, err = r.cluster.redrives.Preview(ctx, job)
	}
	switch {
	case err == nil && len(preview.Refusals) > 0:
		addUnplacedNotes(diags, diag.SeverityError, wording.RedriveRefusals(job, preview.Refusals))
	case err == nil:
		addUnplacedNotes(diags, diag.SeverityWarning, wording.RedrivePreview(job, preview))
		return new(reviewOfCopies(preview.Left(), !preview.HasBegun))
	case job.ReplacesOneThatCopied:
		diags.AddError("The redrive has already copied records, and its replacement cannot be planned", wording.RedriveFailure(err, job.Budget)+"\n\nRun terraform untaint on it.")
	default:
		diags.AddWarning("No preview of the redrive", wording.RedriveFailure(err, job.Budget)+"\n\nThe apply makes every check before it copies a record.")
	}
	return nil
}

// reviewOfCopies counts a copy as a replay.
func reviewOfCopies(offsets redrive.Offsets, isFirstRun bool) review {
	return reviewOf(reset.Tally{Distance: place.Exactly(offsets.Count(), 0), Entries: len(offsets)}, isFirstRun)
}
