package provider

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform.local/kafka/terraform-provider-share/internal/redrive"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// redriveResource is share_redrive. As for a reset, nothing in it requires replacement.
type redriveResource struct {
	cluster *cluster
}

var (
	_ resource.ResourceWithConfigure      = (*redriveResource)(nil)
	_ resource.ResourceWithValidateConfig = (*redriveResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*redriveResource)(nil)
)

const redriveTypeName = "share_redrive"

func (r *redriveResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = redriveTypeName
}

func (r *redriveResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = redriveSchema(ctx)
}

func (r *redriveResource) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.cluster = clusterOf(req.ProviderData)
}

func (r *redriveResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config redriveModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); !resp.Diagnostics.HasError() {
		config.Plan = unopened(ctx, config.Plan)
		config.job(&resp.Diagnostics)
	}
}

// Create returns its state beside an error if it may have copied. Terraform then taints
// it, and the replacement finds the run in the journal.
func (r *redriveResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	diags := &resp.Diagnostics
	var plan redriveModel
	diags.Append(req.Plan.Get(ctx, &plan)...)
	job := plan.job(diags)
	job.Budget = r.cluster.budget(ctx, plan.Timeouts.Create)
	if failures, isWorthSaving := r.apply(ctx, job, &plan, resp.Private, diags); isWorthSaving {
		diags.Append(resp.State.Set(ctx, plan)...)
		diags.Append(failures...)
	}
}

func (r *redriveResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags := &resp.Diagnostics
	var plan redriveModel
	diags.Append(req.Plan.Get(ctx, &plan)...)
	prior, unreadable := loadRedrive(ctx, req.Private)
	budget := r.cluster.budget(ctx, plan.Timeouts.Update)
	if !plan.Complete.IsUnknown() {
		if plan.Errors.IsUnknown() {
			diags.Append(req.State.GetAttribute(ctx, path.Root("errors"), &plan.Errors)...)
			r.refill(ctx, prior, budget, resp.Private, diags)
		}
		diags.Append(resp.State.Set(ctx, plan)...)
		return
	}
	if unreadable != nil {
		diags.Append(unreadableRecord(diag.SeverityError, unreadable))
	}
	// The planned value can be the prior plan.
	configured := plan
	diags.Append(req.Config.GetAttribute(ctx, path.Root("plan"), &configured.Plan)...)
	job := configured.job(diags)
	job.Prior, job.Budget = prior, budget
	if failures, isWorthSaving := r.apply(ctx, job, &plan, resp.Private, diags); isWorthSaving {
		diags.Append(resp.State.Set(ctx, plan)...)
		diags.Append(failures...)
	}
}

// refill only warns if it cannot, as a finished redrive needs no journal.
func (r *redriveResource) refill(ctx context.Context, state redrive.State, budget time.Duration, private privateState, diags *diag.Diagnostics) {
	if r.cluster.journal == nil {
		return
	}
	state, err := r.cluster.redrives.Refill(ctx, state, budget)
	if err != nil {
		diags.AddWarning("The journal does not have the finished redrive", wording.RedriveFailure(err, budget)+" Until the journal has this run, another run could copy the same records again.")
		return
	}
	saveRedrive(ctx, private, state, diags)
}

// Read says when the cluster has changed, and notes whether the journal is due. It never fails: that would block destroy.
func (r *redriveResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	state, err := loadRedrive(ctx, req.Private)
	if err != nil || r.cluster.journal == nil {
		return // The plan reports either, if it has anything to do.
	}
	ctx, cancel := context.WithTimeout(ctx, min(previewTimeout, r.cluster.timeout))
	defer cancel()
	refreshed, hasLeftCluster := r.cluster.redrives.Refresh(ctx, state)
	if hasLeftCluster {
		note := wording.RedriveClusterChanged(state)
		resp.Diagnostics.AddWarning(note.Summary, note.Detail)
	}
	if refreshed.IsJournalDue != state.IsJournalDue {
		saveRedrive(ctx, resp.Private, refreshed, &resp.Diagnostics)
	}
}

// Delete only forgets.
func (r *redriveResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}

// apply runs a job, unless diags already has an error. If that leaves a state to save, it gives
// the model its results, and leaves the failures for the caller to add afterwards.
func (r *redriveResource) apply(ctx context.Context, job redrive.Job, model *redriveModel, private privateState, diags *diag.Diagnostics) (failures diag.Diagnostics, isWorthSaving bool) {
	if r.requireJournal(diags); diags.HasError() {
		return nil, false
	}
	report, err := redrive.Report{}, errClusterUnknown
	if r.cluster.isKnown() {
		report, err = r.cluster.redrives.Apply(ctx, job)
	}
	if err != nil {
		diags.AddError("The redrive did not start", wording.RedriveFailure(err, job.Budget)+"\n\nNothing was copied.")
		return nil, false
	}
	if report.Problems != nil {
		addUnplacedNotes(diags, diag.SeverityError, wording.RedriveRefusals(job, report.Problems))
		return nil, false
	}

	notes := wording.RedriveTroubles(job, report)
	addUnplacedNotes(diags, diag.SeverityWarning, wording.RedriveResult(job, report))
	addUnplacedNotes(&failures, diag.SeverityError, notes)
	if applied := (run.Applied{HasState: true, HasFailed: !report.State.IsComplete, HasWritten: report.State.MayHaveCopied()}); !applied.IsWorthSaving() {
		diags.Append(failures...)
		return nil, false
	}
	saveRedrive(ctx, private, report.State, diags)
	model.Review = appliedReview(model.Review)
	model.redriveResults = redriveResultsOf(report, notes)
	return failures, true
}

func (r *redriveResource) requireJournal(diags *diag.Diagnostics) {
	if r.cluster.journalTopic.IsNull() {
		diags.AddError("A redrive needs the journal", "Only the journal can keep a record from being copied twice. Remove journal_enabled = false from the provider block.")
	}
}

func saveRedrive(ctx context.Context, private privateState, state redrive.State, diags *diag.Diagnostics) {
	packed, err := state.Encode()
	data, unquotable := json.Marshal(packed)
	if err := errors.Join(err, unquotable); err != nil {
		diags.AddError("The redrive's record cannot be saved", wording.Sentence(err))
		return
	}
	diags.Append(private.SetKey(ctx, recordKey, data)...)
}

func loadRedrive(ctx context.Context, private privateState) (redrive.State, error) {
	data, _ := private.GetKey(ctx, recordKey) // Fails only for a reserved key.
	var packed string
	_ = json.Unmarshal(data, &packed) // No text is no state either.
	return redrive.DecodeState(packed)
}
