package provider

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/datasource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/offsetcsv"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// planDataSource is share_group_offset_plan. Terraform freezes a data source's result in
// a saved plan, and plans a resource again during the apply: so offsets are pinned here.
type planDataSource struct {
	cluster *cluster
}

var (
	_ datasource.DataSourceWithConfigure      = (*planDataSource)(nil)
	_ datasource.DataSourceWithValidateConfig = (*planDataSource)(nil)
)

type planModel struct {
	selectionArguments
	Timeouts timeouts.Value `tfsdk:"timeouts"`

	Plan       types.Object `tfsdk:"plan"`
	Partitions types.Map    `tfsdk:"partitions"`
	Markdown   types.String `tfsdk:"markdown"`
	CSV        types.String `tfsdk:"csv"`
}

var (
	planRowType = types.ObjectType{AttrTypes: map[string]attr.Type{
		"now":              types.Int64Type,
		"target":           types.Int64Type,
		"target_time":      types.StringType,
		"replayed":         types.Int64Type,
		"skipped":          types.Int64Type,
		"rollback_repeats": types.Int64Type,
	}}
	planRowWire = planRowType.TerraformType(context.Background())
)

func (d *planDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_group_offset_plan"
}

func (d *planDataSource) Schema(ctx context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Works out the offsets for a reset, as a pinned plan, so that the apply writes what was reviewed. It writes nothing itself.",
		Attributes: map[string]schema.Attribute{
			"group_id": schema.StringAttribute{MarkdownDescription: "The share group to reset.", Required: true},

			"plan":       schema.ObjectAttribute{MarkdownDescription: "The pinned plan. Pass it unchanged to the `plan` argument of `share_group_offset_reset`.", AttributeTypes: planType.AttrTypes, Computed: true},
			"partitions": schema.MapAttribute{MarkdownDescription: "The preview of each partition, under keys such as `orders:0`.", ElementType: planRowType, Computed: true},
			"markdown":   schema.StringAttribute{MarkdownDescription: "The preview as Markdown, for a pull request.", Computed: true},
			"csv":        schema.StringAttribute{MarkdownDescription: "`topic,partition,offset` rows for `kafka-share-groups.sh --from-file`. Null if the plan has problems, or a `skip`.", Computed: true},
		},
		Blocks: map[string]schema.Block{"timeouts": timeouts.BlockWithOpts(ctx, timeouts.Opts{
			ReadDescription: "How long the whole read may take, such as `5m`. Defaults to the provider's `timeout`.",
		})},
	}
	addTargetArguments(resp.Schema.Attributes)
}

func addTargetArguments(to map[string]schema.Attribute) {
	described := func(name string) string { return resetArgumentsSchema()[name].GetMarkdownDescription() }
	to["topics"] = schema.DynamicAttribute{MarkdownDescription: described("topics"), Optional: true}
	to["all_topics"] = schema.DynamicAttribute{MarkdownDescription: described("all_topics"), Optional: true}
	to["out_of_range"] = schema.StringAttribute{MarkdownDescription: described("out_of_range"), Optional: true, Validators: outOfRangeChoices}
	to["direction"] = schema.StringAttribute{MarkdownDescription: described("direction"), Optional: true, Validators: directionChoices}
	to["allow_active_source"] = schema.BoolAttribute{MarkdownDescription: described("allow_active_source"), Optional: true}
}

func (d *planDataSource) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.cluster = clusterOf(req.ProviderData)
}

func (d *planDataSource) ValidateConfig(ctx context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	var config planModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); !resp.Diagnostics.HasError() {
		config.spec(&resp.Diagnostics)
	}
}

func (m planModel) spec(diags *diag.Diagnostics) request.Spec {
	newReader(diags).timeouts(m.Timeouts.Object)
	return m.selection(diags)
}

// Read says nothing of the group's condition, as every later plan reads it too. The reset
// does, if it has something to write.
func (d *planDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	diags := &resp.Diagnostics
	var config planModel
	diags.Append(req.Config.Get(ctx, &config)...)
	spec := config.spec(diags)
	if d.cluster.requireKnown(diags); diags.HasError() {
		return
	}

	budget := d.cluster.budget(ctx, config.Timeouts.Read)
	limited, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	results, err := d.read(limited, spec)
	if err != nil {
		diags.AddError(fmt.Sprintf("The plan for group %q could not be read", spec.Group), wording.Failure(err, budget))
		return
	}
	setStateDirectly(ctx, resp, withAttributes(req.Config.Raw, results, diags))
}

func (d *planDataSource) read(ctx context.Context, spec request.Spec) (attributes, error) {
	pin, err := d.cluster.engine.Pin(ctx, spec, d.cluster.engine.Now(ctx))
	if err != nil {
		return nil, err
	}
	snapshot, err := pin.Encode()
	if err != nil {
		return nil, err
	}
	dry := pin.DryRun()
	if err := d.cluster.engine.Annotate(ctx, pin.Request(), &dry); err != nil {
		return nil, err
	}

	rows, offsets := make(attributes, len(dry.Rows)), map[names.Key]int64{}
	for _, row := range dry.Rows {
		if rows[row.Key.String()] = planRowValue(row); !row.Move.Key.IsTopic() && row.Move.Outcome != run.NotNeeded {
			offsets[row.Key] = row.Move.Offset
		}
	}
	csv := nullText // Half an export must not look whole, and an offset skips nothing.
	if len(dry.Problems) == 0 && !slices.ContainsFunc(dry.Moves, func(m *reset.Move) bool { return len(m.Reject) > 0 }) {
		csv = tftypes.NewValue(tftypes.String, offsetcsv.Format(offsets))
	}
	plan, err := planValue(pin, snapshot).ToTerraformValue(ctx)
	return attributes{
		"plan":       plan,
		"partitions": mapValue(planRowWire, rows),
		"markdown":   tftypes.NewValue(tftypes.String, d.cluster.voice(pin.Request(), wording.Plan).Markdown(dry)),
		"csv":        csv,
	}, err
}

func planRowValue(row reset.Row) tftypes.Value {
	at, replayed, skipped := nullText, nullNumber, nullNumber
	if !row.TargetTime.IsZero() {
		at = tftypes.NewValue(tftypes.String, wording.Timestamp(row.TargetTime))
	}
	if m := row.Move; m.Outcome == run.NotNeeded {
		replayed, skipped = figure(0), figure(0)
	} else if m.Measured {
		replayed, skipped = figure(m.Replayed), figure(m.Skipped)
	}
	return tftypes.NewValue(planRowWire, attributes{
		"now": figure(row.Now.Low), "target": figure(row.Move.Offset), "target_time": at,
		"replayed": replayed, "skipped": skipped, "rollback_repeats": figure(row.RollbackRepeats),
	})
}
