package provider

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform.local/kafka/terraform-provider-share/internal/drift"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// resetResource is share_group_offset_reset. Nothing in it requires replacement:
// a replacement gets no record, and has only the journal to go by.
type resetResource struct {
	cluster *cluster
}

var (
	_ resource.ResourceWithConfigure      = (*resetResource)(nil)
	_ resource.ResourceWithValidateConfig = (*resetResource)(nil)
	_ resource.ResourceWithUpgradeState   = (*resetResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*resetResource)(nil)
)

func (r *resetResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = resetTypeName
}

const resetTypeName = "share_group_offset_reset"

func (r *resetResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Resets a share group's offsets once, and records the outcome for each partition.",
		Version:             1,
		Attributes:          resetResourceSchema(),
		Blocks: map[string]schema.Block{"timeouts": timeouts.Block(ctx, timeouts.Opts{
			Create: true, CreateDescription: "How long the reset may take when the resource is created, such as `5m`. Defaults to the provider's `timeout`.",
			Update: true, UpdateDescription: "How long it may take in a later apply.",
			Read: true, ReadDescription: "How long a refresh may take to update `drift`.",
		})},
	}
}

func (r *resetResource) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.cluster = clusterOf(req.ProviderData)
}

func (r *resetResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config resetModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if !resp.Diagnostics.HasError() {
		config.Plan = unopened(ctx, config.Plan)
		config.job(&resp.Diagnostics)
	}
}

// Create returns its state beside an error if it may have written. Terraform then taints
// it, and the replacement finds the run in the journal.
func (r *resetResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	diags := &resp.Diagnostics
	var plan resetModel
	diags.Append(req.Plan.Get(ctx, &plan)...)
	job := plan.job(diags)
	job.Budget = r.cluster.budget(ctx, plan.Timeouts.Create)
	report, failures := r.apply(ctx, job, diags)
	if diags.HasError() {
		return
	}
	applied := report.Applied(job.Spec)
	if applied.IsWorthSaving() {
		plan.resetResults = resultsOf(report.State).withStandIns(ctx)
		saveEpochs(ctx, resp.Private, report.Epochs, diags)
		saveReport(ctx, resp.Private, report, diags)
		diags.Append(resp.State.Set(ctx, plan)...)
		failures = append(failures, r.cluster.voice(job.Spec, wording.Apply).Tainted(report)...)
	}
	addNotes(diags, severityOf(applied), job.Spec, failures)
}

func (r *resetResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags := &resp.Diagnostics
	var plan, state resetModel
	diags.Append(req.Plan.Get(ctx, &plan)...)
	diags.Append(req.State.Get(ctx, &state)...)
	job := r.updateJob(ctx, plan, req, diags)
	report, failures := r.apply(ctx, job, diags)
	if diags.HasError() {
		return
	}
	applied := report.Applied(job.Spec)
	defer addNotes(diags, severityOf(applied), job.Spec, failures)
	if !applied.IsWorthSaving() {
		return
	}

	// Results that have not changed stay as they are stored, in the words of any release.
	plan.resetResults = state.resetResults
	if results := resultsOf(report.State); !job.KeepsResults && !results.equal(resultsOf(job.Prior)) {
		plan.resetResults = results.withStandIns(ctx)
	}
	saveEpochs(ctx, resp.Private, report.Epochs, diags)
	if plan.Drift.IsUnknown() {
		// The last findings stand if the cluster cannot be read, unless they were another run's.
		plan.Drift = driftValue(nil)
		if report.State.ID == job.Prior.ID {
			plan.Drift = state.Drift
		}
		plan.Drift = r.refreshDrift(ctx, plan, report.State, resp.Private, diags)
	}
	saveReport(ctx, resp.Private, report, diags)
	diags.Append(resp.State.Set(ctx, plan)...)
}

func (r *resetResource) updateJob(ctx context.Context, plan resetModel, req resource.UpdateRequest, diags *diag.Diagnostics) reset.Job {
	// The planned value can be the prior plan, whose offsets are no longer those to write.
	diags.Append(req.Config.GetAttribute(ctx, path.Root("plan"), &plan.Plan)...)
	job := plan.job(diags)
	job.KeepsResults = !plan.Complete.IsUnknown()
	job.Budget = r.cluster.budget(ctx, plan.Timeouts.Update)
	job.Journal, job.Epochs = loadMark(ctx, req.Private), loadEpochs(ctx, req.Private)
	var err error
	if job.Prior, err = loadRecord(ctx, req.Private); err != nil {
		diags.Append(unreadableRecord(diag.SeverityError, err))
	}
	return job
}

// Read refreshes drift, and notes whether the journal is due. It never fails: that would block destroy.
func (r *resetResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	diags := &resp.Diagnostics
	record, err := loadRecord(ctx, req.Private)
	if err != nil {
		diags.Append(unreadableRecord(diag.SeverityWarning, err))
	} else {
		r.cluster.written.noteRecord(record)
	}
	var state resetModel
	diags.Append(req.State.GetAttribute(ctx, path.Root("timeouts"), &state.Timeouts)...)
	diags.Append(req.State.GetAttribute(ctx, path.Root("drift"), &state.Drift)...)
	if err != nil || !r.cluster.isKnown() {
		diags.Append(resp.State.SetAttribute(ctx, path.Root("drift"), driftValue(drift.NotChecked(driftOf(state.Drift))))...)
		return
	}
	found := r.refreshDrift(ctx, state, record, resp.Private, diags)
	if !found.Equal(state.Drift) {
		diags.Append(resp.State.SetAttribute(ctx, path.Root("drift"), found)...)
	}
	if slices.Contains(driftOf(found)[position.WholeGroup], position.ClusterChanged) {
		return // That cluster's journal is not this run's.
	}
	if len(record.Runs()) == 0 {
		return // There is nothing for a journal to lack.
	}

	ctx, cancel := context.WithTimeout(ctx, min(previewTimeout, r.cluster.budget(ctx, state.Timeouts.Read)))
	defer cancel()
	mark, notices := r.cluster.engine.RefreshMark(ctx, loadMark(ctx, req.Private), record.ID, !record.Results().Complete())
	saveMark(ctx, resp.Private, mark, diags)
	voice := r.cluster.voice(request.Spec{Group: record.ID.Group}, wording.Plan)
	addNotes(diags, diag.SeverityWarning, voice.Spec, voice.Notices(notices))
}

// refreshDrift warns of each finding, and keeps the last ones if it cannot look.
func (r *resetResource) refreshDrift(ctx context.Context, model resetModel, record run.State, private privateState, diags *diag.Diagnostics) types.Map {
	budget := r.cluster.budget(ctx, model.Timeouts.Read)
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()

	group, last := record.ID.Group, driftOf(model.Drift)
	found, err := r.cluster.drift.Check(ctx, record, last, loadEpochs(ctx, private))
	if err != nil {
		diags.AddWarning(fmt.Sprintf("Drift in group %q was not checked", group), wording.Failure(err, budget)+"\n\nThe last findings are kept.")
	}
	saveEpochs(ctx, private, found.Epochs, diags)
	var later map[names.Key]run.Write
	if found.MayShowLaterRun() {
		later = r.cluster.engine.LaterWrites(ctx, record)
	}
	voice := wording.Voice{Spec: request.Spec{Group: group, Trigger: record.ID.TriggerOrNil()}}
	addNotes(diags, diag.SeverityWarning, voice.Spec, voice.Drift(found, later))
	return driftValue(found.Findings)
}

// Delete only forgets.
func (r *resetResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}

// apply also returns the words for what the job leaves unsettled.
func (r *resetResource) apply(ctx context.Context, job reset.Job, diags *diag.Diagnostics) (reset.Report, []wording.Note) {
	voice := r.cluster.voice(job.Spec, wording.Apply)
	logging := reset.WithProgress(ctx, func(step reset.Step) { tflog.Info(ctx, voice.Step(step)) })
	report := r.cluster.apply(logging, voice, job, diags)
	return report, voice.Failures(report)
}
