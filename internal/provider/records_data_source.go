package provider

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/datasource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/records"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// recordsDataSource is share_group_records.
type recordsDataSource struct {
	cluster *cluster
}

var (
	_ datasource.DataSourceWithConfigure      = (*recordsDataSource)(nil)
	_ datasource.DataSourceWithValidateConfig = (*recordsDataSource)(nil)
)

type recordsModel struct {
	GroupID   types.String   `tfsdk:"group_id"`
	Topic     types.String   `tfsdk:"topic"`
	Partition types.Int64    `tfsdk:"partition"`
	Offsets   types.List     `tfsdk:"offsets"`
	Limit     types.Int64    `tfsdk:"limit"`
	Include   types.List     `tfsdk:"include"`
	Timeouts  timeouts.Value `tfsdk:"timeouts"`

	Exact      types.Bool `tfsdk:"exact"`
	Unfinished types.List `tfsdk:"unfinished"`
	Records    types.List `tfsdk:"records"`
	Contents   types.Map  `tfsdk:"contents"`
}

const defaultRecords, maxRecords = 10, 100

func (d *recordsDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_group_records"
}

func (d *recordsDataSource) Schema(ctx context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Shows which records a share group has not finished in one partition, and how often each was delivered.",
		Attributes: map[string]schema.Attribute{
			"group_id":  schema.StringAttribute{MarkdownDescription: "The share group. It may have members.", Required: true},
			"topic":     schema.StringAttribute{MarkdownDescription: "The topic.", Required: true},
			"partition": schema.Int64Attribute{MarkdownDescription: "The partition's number.", Required: true},
			"offsets": schema.ListAttribute{
				MarkdownDescription: fmt.Sprintf("Show the records at these offsets, finished or not, in place of the first unfinished ones. At most %d. Their contents are never cut, and may have %d MiB together.", maxRecords, records.MaxWholeBytes>>20),
				ElementType:         types.Int64Type, Optional: true,
			},
			"limit": schema.Int64Attribute{
				MarkdownDescription: fmt.Sprintf("The most records to show, from 1 to %d. Defaults to %d, or to all of `offsets`.", maxRecords, defaultRecords),
				Optional:            true,
			},
			"include": schema.ListAttribute{
				MarkdownDescription: "Which of `key`, `headers` and `value` to put into `contents`. They are then in the state as plain text.",
				ElementType:         types.StringType, Optional: true,
			},
			"exact":      schema.BoolAttribute{MarkdownDescription: "True if `__share_group_state` was read. If false, delivery counts are null, and `unfinished` can include finished records.", Computed: true},
			"unfinished": schema.ListAttribute{MarkdownDescription: "The unfinished offsets up to the log's end, as ranges with one delivery count each.", ElementType: rangeType, Computed: true},
			"records":    schema.ListAttribute{MarkdownDescription: "The records, in order of offset.", ElementType: recordType, Computed: true},
			"contents":   schema.MapAttribute{MarkdownDescription: "The parts of each record that `include` names, by offset. Null without `include`.", ElementType: contentsType, Computed: true, Sensitive: true},
		},
		Blocks: map[string]schema.Block{"timeouts": timeouts.BlockWithOpts(ctx, timeouts.Opts{
			ReadDescription: "How long the whole read may take, such as `5m`. Defaults to the provider's `timeout`.",
		})},
	}
}

func (d *recordsDataSource) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.cluster = clusterOf(req.ProviderData)
}

func (d *recordsDataSource) ValidateConfig(ctx context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	var config recordsModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); !resp.Diagnostics.HasError() {
		config.query(&resp.Diagnostics)
	}
}

func (m recordsModel) query(diags *diag.Diagnostics) records.Query {
	r := newReader(diags)
	r.timeouts(m.Timeouts.Object)
	number := m.Partition.ValueInt64()
	r.check(path.Root("partition"), mustBe(0 <= number && number <= math.MaxInt32, "a partition number: 0, 1, 2 and so on"))
	query := records.Query{
		Group:     parsed(r, path.Root("group_id"), m.GroupID, valid(names.ValidateGroupID)),
		Partition: names.Partition(parsed(r, path.Root("topic"), m.Topic, valid(names.ValidateTopic)), int32(number)),
		Include:   r.recordParts(path.Root("include"), m.Include),
		Limit:     defaultRecords,
	}
	if isSet(m.Offsets) {
		query.Offsets, query.Limit = r.recordOffsets(path.Root("offsets"), m.Offsets), maxRecords
	}
	if limit := m.Limit.ValueInt64(); isSet(m.Limit) {
		r.check(path.Root("limit"), mustBe(1 <= limit && limit <= maxRecords, fmt.Sprintf("from 1 to %d", maxRecords)))
		query.Limit = int(limit)
	}
	return query
}

func (r reader) recordOffsets(at path.Path, list types.List) []int64 {
	offsets := []int64{}
	if !r.check(at, mustBe(len(list.Elements()) <= maxRecords, fmt.Sprintf("a list of at most %d offsets", maxRecords))) {
		return offsets
	}
	for i, element := range list.Elements() {
		switch offset := element.(types.Int64).ValueInt64(); {
		case !r.element(at.AtListIndex(i), element):
		case offset < 0:
			r.check(at.AtListIndex(i), fmt.Errorf("offset %d is negative", offset))
		case slices.Contains(offsets, offset):
			r.check(at.AtListIndex(i), fmt.Errorf("offset %d is named twice", offset))
		default:
			offsets = append(offsets, offset)
		}
	}
	return offsets
}

func (r reader) recordParts(at path.Path, list types.List) (parts records.Parts) {
	named := map[string]*bool{"key": &parts.Key, "headers": &parts.Headers, "value": &parts.Value}
	for i, element := range list.Elements() {
		part := named[element.(types.String).ValueString()]
		if r.element(at.AtListIndex(i), element) && r.check(at.AtListIndex(i), mustBe(part != nil, `"key", "headers" or "value"`)) {
			*part = true
		}
	}
	return parts
}

func (d *recordsDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	diags := &resp.Diagnostics
	var config recordsModel
	diags.Append(req.Config.Get(ctx, &config)...)
	query := config.query(diags)
	if d.cluster.requireKnown(diags); diags.HasError() {
		return
	}

	budget := d.cluster.budget(ctx, config.Timeouts.Read)
	limited, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	listing, err := records.Read(limited, d.cluster.client, d.cluster.positions, query)
	if err != nil {
		diags.Append(recordsDiagnostic(diag.SeverityError, wording.RecordsFailure(query, err, budget)))
		return
	}
	for _, note := range wording.RecordsWarnings(query, listing, d.cluster.positions.MayBeExact()) {
		diags.Append(recordsDiagnostic(diag.SeverityWarning, note))
	}
	setStateDirectly(ctx, resp, withAttributes(req.Config.Raw, listingValues(listing, query.Include), diags))
}

func recordsDiagnostic(severity diag.Severity, note wording.Note) diag.Diagnostic {
	item := keyed{summary: note.Summary, detail: note.Detail}
	if note.Argument != "" {
		item.path = path.Root(note.Argument)
	}
	return item.diagnostic(severity)
}
