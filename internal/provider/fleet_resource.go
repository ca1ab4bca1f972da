package provider

import (
	"context"
	"encoding/json"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform.local/kafka/terraform-provider-share/internal/fleet"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// fleetResource is share_fleet_reset. As for one reset, nothing in it requires replacement.
type fleetResource struct {
	cluster *cluster
}

var (
	_ resource.ResourceWithConfigure      = (*fleetResource)(nil)
	_ resource.ResourceWithValidateConfig = (*fleetResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*fleetResource)(nil)
)

const fleetTypeName = "share_fleet_reset"

func (r *fleetResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = fleetTypeName
}

func (r *fleetResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = fleetSchema(ctx)
}

func (r *fleetResource) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.cluster = clusterOf(req.ProviderData)
}

func (r *fleetResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config fleetModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); !resp.Diagnostics.HasError() {
		config.Plan = unopened(ctx, config.Plan)
		config.job(&resp.Diagnostics)
	}
}

// Create returns its state beside an error if it may have written. Terraform then taints
// it, and the replacement finds the run in the journal.
func (r *fleetResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	diags := &resp.Diagnostics
	var plan fleetModel
	diags.Append(req.Plan.Get(ctx, &plan)...)
	job := plan.job(diags)
	job.Budget = r.cluster.budget(ctx, plan.Timeouts.Create)
	if failures, isWorthSaving := r.apply(ctx, job, &plan, resp.Private, diags); isWorthSaving {
		diags.Append(resp.State.Set(ctx, plan)...)
		diags.Append(failures...)
	}
}

func (r *fleetResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags := &resp.Diagnostics
	var plan fleetModel
	diags.Append(req.Plan.Get(ctx, &plan)...)
	if !plan.Complete.IsUnknown() {
		if plan.Errors.IsUnknown() {
			diags.Append(req.State.GetAttribute(ctx, path.Root("errors"), &plan.Errors)...)
			r.refill(ctx, r.cluster.budget(ctx, plan.Timeouts.Update), resp.Private, diags)
		}
		diags.Append(resp.State.Set(ctx, plan)...)
		return
	}
	// The planned value can be the prior plan.
	configured := plan
	diags.Append(req.Config.GetAttribute(ctx, path.Root("plan"), &configured.Plan)...)
	job := configured.job(diags)
	job.Budget = r.cluster.budget(ctx, plan.Timeouts.Update)
	var err error
	if job.Prior, err = loadFleet(ctx, req.Private); err != nil {
		diags.Append(unreadableRecord(diag.SeverityError, err))
	}
	if failures, isWorthSaving := r.apply(ctx, job, &plan, resp.Private, diags); isWorthSaving {
		diags.Append(resp.State.Set(ctx, plan)...)
		diags.Append(failures...)
	}
}

// refill only warns if it cannot, as a finished fleet needs no journal.
func (r *fleetResource) refill(ctx context.Context, budget time.Duration, private privateState, diags *diag.Diagnostics) {
	state, err := loadFleet(ctx, private)
	if err != nil || r.cluster.journal == nil {
		return
	}
	state, unusable := r.cluster.fleets.Refill(ctx, state, budget)
	saveFleet(ctx, private, state, diags)
	if unusable != nil {
		addFleetWarnings(diags, []reset.Notice{reset.Unjournaled(*unusable)})
	}
}

// Read says when the cluster has changed, and notes whether the journal is due. It never fails: that
// would block destroy. A fleet's other drift is for share_group_offsets to report.
func (r *fleetResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	diags := &resp.Diagnostics
	state, err := loadFleet(ctx, req.Private)
	if err != nil || r.cluster.journal == nil {
		return // The plan reports either, if it has anything to do.
	}
	ctx, cancel := context.WithTimeout(ctx, min(previewTimeout, r.cluster.timeout))
	defer cancel()

	var plan types.Object
	diags.Append(req.State.GetAttribute(ctx, path.Root("plan"), &plan)...)
	if ran := newReader(&diag.Diagnostics{}).fleetPlan(plan); ran != nil && r.cluster.fleets.HasLeftClusterOf(ctx, ran) {
		note := wording.FleetClusterChanged(state.Trigger)
		diags.AddWarning(note.Summary, note.Detail)
		return // That cluster's journal is not this run's.
	}
	refreshed, notices := r.cluster.fleets.Refresh(ctx, state)
	if refreshed.Journal != state.Journal {
		saveFleet(ctx, resp.Private, refreshed, diags)
	}
	addFleetWarnings(diags, notices)
}

// Delete only forgets.
func (r *fleetResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}

// apply runs a job, unless diags already has an error. If that leaves a state to save, it gives
// the model its results, and leaves the failures for the caller to add afterwards.
func (r *fleetResource) apply(ctx context.Context, job fleet.Job, model *fleetModel, private privateState, diags *diag.Diagnostics) (failures diag.Diagnostics, isWorthSaving bool) {
	if r.cluster.requireJournal(diags); diags.HasError() {
		return nil, false
	}
	voice := wording.FleetVoice{Arguments: job.Arguments, Trigger: job.Trigger, Stage: wording.Apply, Plan: job.Plan}
	report, err := fleet.Report{}, errClusterUnknown
	if r.cluster.isKnown() {
		report, err = r.cluster.fleets.Apply(ctx, job)
	}
	if err != nil {
		diags.AddError("The fleet was not reset", wording.Failure(err, job.Budget)+"\n\nNothing was written.")
		return nil, false
	}
	addUnplacedNotes(diags, diag.SeverityWarning, voice.Warnings(report))
	applied := report.Applied(job)
	addUnplacedNotes(&failures, severityOf(applied), voice.Failures(report))
	if !applied.IsWorthSaving() {
		diags.Append(failures...)
		return nil, false
	}
	saveFleet(ctx, private, report.State, diags)
	model.Review = appliedReview(model.Review)
	model.fleetResults = fleetResultsOf(report.State)
	return failures, true
}

func saveFleet(ctx context.Context, private privateState, state fleet.State, diags *diag.Diagnostics) {
	data, err := json.Marshal(state)
	if err != nil {
		diags.AddError("The reset's record cannot be saved", wording.Sentence(err))
		return
	}
	diags.Append(private.SetKey(ctx, recordKey, data)...)
}

func loadFleet(ctx context.Context, private privateState) (fleet.State, error) {
	data, _ := private.GetKey(ctx, recordKey) // Fails only for a reserved key.
	return fleet.DecodeState(data)
}

func (c *cluster) requireJournal(diags *diag.Diagnostics) {
	if c.journalTopic.IsNull() {
		diags.AddError("A fleet reset needs the journal", "Only the journal can keep its groups from being reset twice. Remove journal_enabled = false from the provider block.")
	}
}

// addFleetWarnings is for notices that concern no single group.
func addFleetWarnings(diags *diag.Diagnostics, notices []reset.Notice) {
	for _, note := range (wording.Voice{Stage: wording.Apply}).Notices(notices) {
		diags.AddWarning(note.Summary, note.Detail)
	}
}
