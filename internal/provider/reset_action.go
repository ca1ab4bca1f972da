package provider

import (
	"context"
	"crypto/rand"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/action/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	resourceschema "github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform.local/kafka/terraform-provider-share/internal/offsetcsv"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// resetAction is share_group_offset_reset as an action: the same engine, with no
// record but the journal's.
type resetAction struct {
	cluster *cluster
}

var (
	_ action.ActionWithConfigure      = (*resetAction)(nil)
	_ action.ActionWithValidateConfig = (*resetAction)(nil)
	_ action.ActionWithModifyPlan     = (*resetAction)(nil)
)

type resetActionModel struct {
	resetArguments
	Timeouts timeouts.Value `tfsdk:"timeouts"`
}

func (a *resetAction) Metadata(_ context.Context, req action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_group_offset_reset"
}

func (a *resetAction) Schema(ctx context.Context, _ action.SchemaRequest, resp *action.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Resets a share group's offsets when it is invoked, and keeps no state.",
		Attributes:          forAction(resetArgumentsSchema()),
		Blocks: map[string]schema.Block{"timeouts": timeouts.BlockWithOpts(ctx, timeouts.Opts{
			InvokeDescription: "How long the reset may take, such as `5m`. Defaults to the provider's `timeout`.",
		})},
	}
}

// forAction restates the resource's arguments, as the framework has a separate
// set of schema types for actions.
func forAction(attributes map[string]resourceschema.Attribute) map[string]schema.Attribute {
	converted := make(map[string]schema.Attribute, len(attributes))
	for name, attribute := range attributes {
		text, optional := attribute.GetMarkdownDescription(), attribute.IsOptional()
		switch a := attribute.(type) {
		case resourceschema.StringAttribute:
			converted[name] = schema.StringAttribute{MarkdownDescription: text, Optional: optional, Validators: a.Validators}
		case resourceschema.Int64Attribute:
			converted[name] = schema.Int64Attribute{MarkdownDescription: text, Optional: optional, Validators: a.Validators}
		case resourceschema.BoolAttribute:
			converted[name] = schema.BoolAttribute{MarkdownDescription: text, Optional: optional}
		case resourceschema.MapAttribute:
			converted[name] = schema.MapAttribute{MarkdownDescription: text, Optional: optional, ElementType: a.ElementType}
		case resourceschema.DynamicAttribute:
			converted[name] = schema.DynamicAttribute{MarkdownDescription: text, Optional: optional}
		case resourceschema.SingleNestedAttribute:
			converted[name] = schema.ObjectAttribute{MarkdownDescription: text, Optional: optional, AttributeTypes: a.GetType().(types.ObjectType).AttrTypes}
		default:
			panic(fmt.Sprintf("forAction cannot convert %s, a %T", name, attribute))
		}
	}
	return converted
}

func (a *resetAction) Configure(_ context.Context, req action.ConfigureRequest, _ *action.ConfigureResponse) {
	a.cluster = clusterOf(req.ProviderData)
}

func (m resetActionModel) job(diags *diag.Diagnostics) (job reset.Job) {
	newReader(diags).timeouts(m.Timeouts.Object)
	job.Spec, job.Pin = m.spec(diags)
	job.Spec.Invocation = rand.Text()
	return job
}

func readAction(ctx context.Context, config tfsdk.Config, diags *diag.Diagnostics) (model resetActionModel, job reset.Job) {
	diags.Append(config.Get(ctx, &model)...)
	if !diags.HasError() {
		job = model.job(diags)
	}
	return model, job
}

func (a *resetAction) ValidateConfig(ctx context.Context, req action.ValidateConfigRequest, resp *action.ValidateConfigResponse) {
	var config resetActionModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); !resp.Diagnostics.HasError() {
		config.Plan = unopened(ctx, config.Plan)
		config.job(&resp.Diagnostics)
	}
}

func (a *resetAction) ModifyPlan(ctx context.Context, req action.ModifyPlanRequest, resp *action.ModifyPlanResponse) {
	model, job := readAction(ctx, req.Config, &resp.Diagnostics)
	if a.cluster.journalTopic.IsNull() && (!model.Trigger.IsNull() || !model.Resolve.IsNull()) {
		resp.Diagnostics.AddWarning("trigger and resolve do nothing in an action without a journal",
			"An action keeps no state, so each invocation writes. Remove journal_enabled = false from the provider block to have the action run only once.")
	}
	job.Budget = a.cluster.budget(ctx, model.Timeouts.Invoke)
	a.cluster.preview(ctx, model.resetArguments, job, req.Config.Raw.IsFullyKnown(), &resp.Diagnostics)
}

func (a *resetAction) Invoke(ctx context.Context, req action.InvokeRequest, resp *action.InvokeResponse) {
	diags := &resp.Diagnostics
	model, job := readAction(ctx, req.Config, diags)
	progress := func(message string) { resp.SendProgress(action.InvokeProgressEvent{Message: message}) }
	voice := a.cluster.voice(job.Spec, wording.Action)
	job.Budget = a.cluster.budget(ctx, model.Timeouts.Invoke)
	ctx = reset.WithProgress(ctx, func(step reset.Step) { progress(voice.Step(step)) })
	report := a.cluster.apply(ctx, voice, job, diags)
	if diags.HasError() {
		return
	}
	// An action has no state to keep them in, and only a result says how to undo it.
	if rollback := report.State.Results().Rollback; len(rollback) > 0 && len(report.Done.Moves) == 0 {
		progress("The offsets from before the reset:\n" + offsetcsv.Format(rollback))
	}
	addNotes(diags, severityOf(report.Applied(job.Spec)), job.Spec, voice.Failures(report))
}
