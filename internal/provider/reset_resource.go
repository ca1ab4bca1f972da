package provider

import (
	"context"
	"fmt"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// resetResource is share_group_offset_reset. Nothing in it requires replacement:
// a replacement gets no record, and so would repeat every write.
type resetResource struct {
	cluster *cluster
}

var (
	_ resource.ResourceWithConfigure      = (*resetResource)(nil)
	_ resource.ResourceWithValidateConfig = (*resetResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*resetResource)(nil)
)

func (r *resetResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = resetTypeName
}

const resetTypeName = "share_group_offset_reset"

var resetType = sync.OnceValue(func() tftypes.Type {
	var described resource.SchemaResponse
	new(resetResource).Schema(context.Background(), resource.SchemaRequest{}, &described)
	return described.Schema.Type().TerraformType(context.Background())
})

func (r *resetResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Resets a share group's offsets once, and remembers what became of each partition.",
		Attributes:          resetResourceSchema(),
		Blocks: map[string]schema.Block{"timeouts": timeouts.Block(ctx, timeouts.Opts{
			Create: true, CreateDescription: "How long the first run may take, such as `5m`. Defaults to the provider's `timeout`.",
			Update: true, UpdateDescription: "The same for later runs.",
			Read: true, ReadDescription: "The same for the drift check.",
		})},
	}
}

func (r *resetResource) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.cluster = clusterOf(req.ProviderData)
}

func (r *resetResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config resetModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); !resp.Diagnostics.HasError() {
		config.job(&resp.Diagnostics)
	}
}

const postconditionAdvice = "\n\nThis is a warning because an error would taint the resource, and the next apply would " +
	"then repeat the writes that succeeded. To fail the run, give the resource a postcondition on self.complete."

func (r *resetResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	diags := &resp.Diagnostics
	var plan resetModel
	diags.Append(req.Plan.Get(ctx, &plan)...)
	job := plan.job(diags)
	job.Budget = r.cluster.budget(ctx, plan.Timeouts.Create)
	report, failures := r.apply(ctx, job, diags)
	advice := postconditionAdvice
	switch {
	case diags.HasError():
		return
	case job.Spec.Continue:
		advice = ""
	case report.Log.NothingWritten() && len(failures) > 0:
		addNotes(diags, diag.SeverityError, job.Spec, failures, "")
		return
	}

	plan.resetResults = resultsOf(ctx, report.Log)
	r.learnEpochs(ctx, plan, report.Log, resp.Private, diags)
	saveRecord(ctx, resp.Private, report.Log, diags)
	saveMark(ctx, resp.Private, report.Journal, diags)
	diags.Append(resp.State.Set(ctx, plan)...)
	addNotes(diags, diag.SeverityWarning, job.Spec, failures, advice)
}

// Update leaves the prior state whole if the check fails, so that the request,
// such as a new trigger, is still there for the next apply.
func (r *resetResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags := &resp.Diagnostics
	var plan resetModel
	diags.Append(req.Plan.Get(ctx, &plan)...)
	// The planned value can be the prior plan, which an earlier release may have read.
	configured := plan
	diags.Append(req.Config.GetAttribute(ctx, path.Root("plan"), &configured.Plan)...)
	job := configured.job(diags)
	job.KeepsResults, job.Budget = !plan.Complete.IsUnknown(), r.cluster.budget(ctx, plan.Timeouts.Update)
	var err error
	if job.Prior, err = loadRecord(ctx, req.Private); err != nil {
		diags.Append(unreadableRecord(diag.SeverityError, err))
	}
	report, failures := r.apply(ctx, job, diags)
	if diags.HasError() {
		return
	}

	plan.resetResults = resultsOf(ctx, report.Log)
	if plan.Drift.IsUnknown() {
		// These stand if the cluster cannot be read, unless they were another run's.
		if plan.Drift = driftValue(nil); !reset.Decide(job.Spec, job.Prior, job.Pin).StartsOver {
			diags.Append(req.State.GetAttribute(ctx, path.Root("drift"), &plan.Drift)...)
		}
		plan.Drift = r.refreshDrift(ctx, plan, report.Log, resp.Private, diags)
	} else {
		r.learnEpochs(ctx, plan, report.Log, resp.Private, diags)
	}
	saveRecord(ctx, resp.Private, report.Log, diags)
	saveMark(ctx, resp.Private, report.Journal, diags)
	diags.Append(resp.State.Set(ctx, plan)...)
	addNotes(diags, severityOfFailure(job.Spec), job.Spec, failures, "")
}

// Read refreshes drift, and notes whether the journal is in step. It never fails: that would block destroy.
func (r *resetResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	diags := &resp.Diagnostics
	record, err := loadRecord(ctx, req.Private)
	if err != nil {
		diags.Append(unreadableRecord(diag.SeverityWarning, err))
		return
	}
	var state resetModel
	diags.Append(req.State.GetAttribute(ctx, path.Root("timeouts"), &state.Timeouts)...)
	diags.Append(req.State.GetAttribute(ctx, path.Root("drift"), &state.Drift)...)
	if drift := r.refreshDrift(ctx, state, record, resp.Private, diags); !drift.Equal(state.Drift) {
		diags.Append(resp.State.SetAttribute(ctx, path.Root("drift"), drift)...)
	}
	if r.cluster.journal != nil {
		ctx, cancel := context.WithTimeout(ctx, r.cluster.budget(ctx, state.Timeouts.Read))
		defer cancel()
		mark, notices := r.cluster.engine.CompareJournal(ctx, record, loadMark(ctx, req.Private))
		saveMark(ctx, resp.Private, mark, diags)
		voice := r.cluster.voice(request.Spec{Group: record.Group()}, wording.Plan)
		addNotes(diags, diag.SeverityWarning, voice.Spec, voice.Notices(notices), "")
	}
}

// refreshDrift warns of each finding, and keeps the last ones if it cannot look.
func (r *resetResource) refreshDrift(ctx context.Context, model resetModel, record history.Log, private privateState, diags *diag.Diagnostics) types.Map {
	if !r.cluster.isKnown() {
		return model.Drift
	}
	budget := r.cluster.budget(ctx, model.Timeouts.Read)
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()

	group, last := record.Group(), driftOf(model.Drift)
	drift, err := r.cluster.engine.Drift(ctx, record, last, loadEpochs(ctx, private))
	if err != nil {
		drift.Findings = last
		diags.AddWarning(fmt.Sprintf("Drift in group %q was not checked", group), wording.Failure(err, budget)+"\n\nThe last findings are kept.")
	}
	saveEpochs(ctx, private, drift.Epochs, diags)
	voice := wording.Voice{Spec: request.Spec{Group: group}}
	addNotes(diags, diag.SeverityWarning, voice.Spec, voice.Drift(drift), "")
	return driftValue(drift.Findings)
}

// learnEpochs looks at a group right after a write, before anyone else can have reset it.
// The plan has promised drift's value, so the findings wait for the next refresh.
func (r *resetResource) learnEpochs(ctx context.Context, model resetModel, record history.Log, private privateState, diags *diag.Diagnostics) {
	if !r.cluster.positions.IsExact() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, min(previewTimeout, r.cluster.budget(ctx, model.Timeouts.Read)))
	defer cancel()
	drift, _ := r.cluster.engine.Drift(ctx, record, nil, loadEpochs(ctx, private)) // That refresh tries again.
	saveEpochs(ctx, private, drift.Epochs, diags)
}

// Delete only forgets.
func (r *resetResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}

// apply also returns the words for what the job leaves unsettled.
func (r *resetResource) apply(ctx context.Context, job reset.Job, diags *diag.Diagnostics) (reset.Report, []wording.Note) {
	voice := r.cluster.voice(job.Spec, wording.Apply)
	job.Progress = func(step reset.Step) { tflog.Info(ctx, voice.Step(step)) }
	report := r.cluster.apply(ctx, voice, job, diags)
	return report, voice.Failures(report)
}
