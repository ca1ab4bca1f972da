package provider

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/datasource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/offsetcsv"
	"terraform.local/kafka/terraform-provider-share/internal/redrive"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// resetsDataSource is share_group_resets.
type resetsDataSource struct {
	cluster *cluster
}

var (
	_ datasource.DataSourceWithConfigure      = (*resetsDataSource)(nil)
	_ datasource.DataSourceWithValidateConfig = (*resetsDataSource)(nil)
)

type resetsModel struct {
	GroupPattern types.String   `tfsdk:"group_pattern"`
	Trigger      types.String   `tfsdk:"trigger"`
	Since        types.String   `tfsdk:"since"`
	Timeouts     timeouts.Value `tfsdk:"timeouts"`

	Runs types.List `tfsdk:"runs"`
}

var (
	runType = types.ObjectType{AttrTypes: map[string]attr.Type{
		"kind":         types.StringType,
		"copied":       types.Int64Type,
		"group_id":     types.StringType,
		"trigger":      types.StringType,
		"actor":        types.StringType,
		"started_at":   types.StringType,
		"complete":     types.BoolType,
		"replayed":     types.Int64Type,
		"skipped":      types.Int64Type,
		"outcomes":     types.MapType{ElemType: types.StringType},
		"rollback_csv": types.StringType,
	}}
	runWire = runType.TerraformType(context.Background())
)

func (d *resetsDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_group_resets"
}

func (d *resetsDataSource) Schema(ctx context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Reads the journal: who reset or redrove which group, when, and with what outcome.",
		Attributes: map[string]schema.Attribute{
			"group_pattern": schema.StringAttribute{MarkdownDescription: groupPatternDescription, Optional: true},
			"trigger":       schema.StringAttribute{MarkdownDescription: "Only runs with this trigger.", Optional: true},
			"since":         schema.StringAttribute{MarkdownDescription: "Only runs that started at or after this time, such as `2026-12-24T14:05:00+01:00`.", Optional: true},
			"runs":          schema.ListAttribute{MarkdownDescription: "The runs, newest first. A run whose targets were edited between applies has a row for each version.", ElementType: runType, Computed: true},
		},
		Blocks: map[string]schema.Block{"timeouts": timeouts.BlockWithOpts(ctx, timeouts.Opts{
			ReadDescription: "How long the whole read may take, such as `5m`. Defaults to the provider's `timeout`.",
		})},
	}
}

func (d *resetsDataSource) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.cluster = clusterOf(req.ProviderData)
}

func (d *resetsDataSource) ValidateConfig(ctx context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	var config resetsModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); !resp.Diagnostics.HasError() {
		config.filter(&resp.Diagnostics)
	}
}

func (m resetsModel) filter(diags *diag.Diagnostics) journal.Filter {
	r := newReader(diags)
	r.timeouts(m.Timeouts.Object)
	return journal.Filter{
		Groups:  parsed(r, path.Root("group_pattern"), m.GroupPattern, regexp.Compile),
		Trigger: m.Trigger.ValueStringPointer(),
		Since:   parsed(r, path.Root("since"), m.Since, request.ParseTime),
	}
}

// Read fails if it cannot look: an empty list would claim that nothing was reset.
func (d *resetsDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	diags := &resp.Diagnostics
	var config resetsModel
	diags.Append(req.Config.Get(ctx, &config)...)
	filter := config.filter(diags)
	if d.cluster.requireKnown(diags); d.cluster.journalTopic.IsNull() {
		diags.AddError("There is no journal to read", "Remove journal_enabled = false from the provider block.")
	}
	if diags.HasError() {
		return
	}

	limited, cancel := context.WithTimeout(ctx, d.cluster.budget(ctx, config.Timeouts.Read))
	defer cancel()
	topic := d.cluster.journal.Topic()
	trail, err := d.cluster.journal.Trail(limited, filter)
	var redrives []redrive.Row
	if err == nil {
		redrives, err = d.cluster.redrives.Trail(limited, filter)
	}
	switch {
	case errors.Is(err, journal.ErrTooManyRows), len(trail.Rows)+len(redrives) > journal.MaxRows:
		diags.AddError(fmt.Sprintf("More than %d runs match, which is the limit", journal.MaxRows), "Select fewer with group_pattern, trigger or since.")
		return
	case err != nil:
		note := wording.Journal(topic, err)
		diags.AddError(note.Summary, note.Detail)
		return
	case trail.NoTopic:
		diags.AddWarning(fmt.Sprintf("The journal %q does not exist", topic), "No reset has been recorded in it. If you expected some, check journal_topic and the cluster.")
	case trail.Lost != nil:
		diags.AddWarning(fmt.Sprintf("Runs may be missing from the journal %q", topic), wording.Sentence(trail.Lost))
	case len(trail.Rows)+len(redrives) == 0 && filter.Groups != nil && filter.Trigger == nil && filter.Since.IsZero():
		note := wording.NoRunMatches(filter.Groups)
		diags.AddAttributeWarning(path.Root(note.Argument), note.Summary, note.Detail)
	}

	rows := runValues(trail.Rows, redrives)
	setStateDirectly(ctx, resp, withAttributes(req.Config.Raw, attributes{"runs": tftypes.NewValue(tftypes.List{ElementType: runWire}, rows)}, diags))
}

// runValues merges two lists that each have the newest first.
func runValues(resets []journal.Row, redrives []redrive.Row) []tftypes.Value {
	rows := make([]tftypes.Value, 0, len(resets)+len(redrives))
	for len(resets)+len(redrives) > 0 {
		if len(resets) == 0 || len(redrives) > 0 && redrives[0].StartedAt.After(resets[0].At) {
			rows, redrives = append(rows, redriveRunValue(redrives[0])), redrives[1:]
		} else {
			rows, resets = append(rows, runValue(resets[0])), resets[1:]
		}
	}
	return rows
}

func redriveRunValue(row redrive.Row) tftypes.Value {
	outcomes := make(attributes, len(row.Standing))
	for p, progress := range row.Standing {
		outcomes[p.String()] = tftypes.NewValue(tftypes.String, string(progress.Outcome()))
	}
	return tftypes.NewValue(runWire, attributes{
		"kind":         tftypes.NewValue(tftypes.String, "redrive"),
		"group_id":     tftypes.NewValue(tftypes.String, row.Group),
		"trigger":      tftypes.NewValue(tftypes.String, row.Trigger),
		"actor":        tftypes.NewValue(tftypes.String, row.Actor),
		"started_at":   tftypes.NewValue(tftypes.String, row.StartedAt.UTC().Format(time.RFC3339)),
		"complete":     tftypes.NewValue(tftypes.Bool, row.Standing.IsComplete()),
		"copied":       figure(row.Standing.Copied().Count()),
		"replayed":     figure(0),
		"skipped":      figure(0),
		"outcomes":     mapValue(tftypes.String, outcomes),
		"rollback_csv": tftypes.NewValue(tftypes.String, ""),
	})
}

func runValue(row journal.Row) tftypes.Value {
	outcomes := make(attributes, len(row.Entries))
	for _, entry := range row.Entries {
		outcomes[entry.Key.String()] = tftypes.NewValue(tftypes.String, wording.Outcome(entry))
	}
	actor, startedAt := nullText, nullText
	if row.Actor != "" {
		actor = tftypes.NewValue(tftypes.String, row.Actor)
	}
	if !row.At.IsZero() {
		startedAt = tftypes.NewValue(tftypes.String, row.At.Format(time.RFC3339))
	}
	return tftypes.NewValue(runWire, attributes{
		"kind":         tftypes.NewValue(tftypes.String, "reset"),
		"copied":       nullNumber,
		"group_id":     tftypes.NewValue(tftypes.String, row.Run.Group),
		"trigger":      tftypes.NewValue(tftypes.String, row.Run.TriggerOrNil()),
		"actor":        actor,
		"started_at":   startedAt,
		"complete":     tftypes.NewValue(tftypes.Bool, row.Complete()),
		"replayed":     figure(row.Replayed),
		"skipped":      figure(row.Skipped),
		"outcomes":     mapValue(tftypes.String, outcomes),
		"rollback_csv": tftypes.NewValue(tftypes.String, offsetcsv.Format(row.Rollback)),
	})
}
