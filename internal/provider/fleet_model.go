package provider

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform.local/kafka/terraform-provider-share/internal/fleet"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

type fleetModel struct {
	Plan types.Object `tfsdk:"plan"`
	runArguments
	Resolve  types.Map      `tfsdk:"resolve"`
	Timeouts timeouts.Value `tfsdk:"timeouts"`

	fleetResults
	Review types.Object `tfsdk:"review"`
}

type fleetResults struct {
	Outcomes types.Map    `tfsdk:"outcomes"`
	Errors   types.Map    `tfsdk:"errors"`
	Complete types.Bool   `tfsdk:"complete"`
	RanAt    types.String `tfsdk:"ran_at"`
	Replayed types.Int64  `tfsdk:"replayed"`
	Skipped  types.Int64  `tfsdk:"skipped"`
}

var textsType = types.MapType{ElemType: types.StringType}

func fleetSchema(ctx context.Context) schema.Schema {
	attributes := map[string]schema.Attribute{
		"plan": schema.SingleNestedAttribute{MarkdownDescription: "The `plan` of a `share_fleet_plan`.", Attributes: fleetPlanSchema, Required: true},
		"trigger": schema.StringAttribute{
			MarkdownDescription: "A name for this run, such as an incident's number. Each partition of each group is written once under one trigger. To run the whole reset again, change the trigger.",
			Required:            true,
			Validators:          []validator.String{stringvalidator.LengthAtLeast(1)},
		},
		"resolve": schema.MapAttribute{MarkdownDescription: "Your decision on each held partition, by group, as in `{ billing-workers = { \"orders:0\" = \"retry\" } }`. `retry` writes the partition, and `accept` leaves it as it is.", ElementType: textsType, Optional: true},

		"outcomes": schema.MapAttribute{MarkdownDescription: "Each group's outcome. Where its partitions differ, this is the outcome that most needs your attention.", ElementType: types.StringType, Computed: true},
		"errors":   schema.MapAttribute{MarkdownDescription: "Why the reset is not complete, by group and then by partition. The key `*` stands for a whole group.", ElementType: textsType, Computed: true},
	}
	ofOneReset := resetResourceSchema()
	for _, name := range []string{"create_group", "max_replay", "max_skip", "wait_for_empty", "not_after", "on_failure", "complete", "ran_at", "replayed", "skipped", "review"} {
		attributes[name] = ofOneReset[name]
	}
	return schema.Schema{
		MarkdownDescription: "Resets many share groups under one trigger, or restores a backup. It checks every group before it writes to any.",
		Attributes:          attributes,
		Blocks: map[string]schema.Block{"timeouts": timeouts.Block(ctx, timeouts.Opts{
			Create: true, CreateDescription: "How long each group may take when the resource is created, such as `5m`. Defaults to the provider's `timeout`.",
			Update: true, UpdateDescription: "How long each group may take in a later apply.",
		})},
	}
}

// job has no plan while that is unknown.
func (m fleetModel) job(diags *diag.Diagnostics) fleet.Job {
	r := newReader(diags)
	r.timeouts(m.Timeouts.Object)
	job := fleet.Job{Plan: r.fleetPlan(m.Plan), Trigger: m.Trigger.ValueString(), Resolve: map[string]map[names.Key]request.Decision{}}
	var undoes []string
	if job.Plan != nil {
		undoes = job.Plan.Undoes
	}
	m.addTo(&job.Arguments, undoes, r)

	at := path.Root("resolve")
	r = r.within(at, m.Resolve.Elements())
	for group, decisions := range m.Resolve.Elements() {
		if r.element(at.AtMapKey(group), decisions) {
			job.Resolve[group] = r.decisions(at.AtMapKey(group), decisions.(types.Map))
		}
	}
	return job
}

func unknownFleetResults() fleetResults {
	return fleetResults{types.MapUnknown(types.StringType), types.MapUnknown(textsType), types.BoolUnknown(), types.StringUnknown(), types.Int64Unknown(), types.Int64Unknown()}
}

func fleetResultsOf(state fleet.State) fleetResults {
	outcomes, errors := map[string]string{}, map[string]attr.Value{}
	var ranAt time.Time
	var replayed, skipped int64
	for group, result := range state.Groups {
		outcomes[group] = string(result.Outcome)
		if !result.IsSettled() {
			errors[group] = textsValue(wording.Errors(result))
		}
		if result.RanAt.After(ranAt) {
			ranAt = result.RanAt
		}
		replayed, skipped = replayed+result.Replayed, skipped+result.Skipped
	}
	shown := fleetResults{Outcomes: textsValue(outcomes), Errors: types.MapValueMust(textsType, errors), Complete: types.BoolValue(state.IsComplete())}
	if !ranAt.IsZero() {
		shown.RanAt = types.StringValue(ranAt.Format(time.RFC3339))
		shown.Replayed, shown.Skipped = types.Int64Value(replayed), types.Int64Value(skipped)
	}
	return shown
}
