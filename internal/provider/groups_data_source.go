package provider

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/datasource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/status"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// groupsDataSource is share_groups.
type groupsDataSource struct {
	cluster *cluster
}

var (
	_ datasource.DataSourceWithConfigure      = (*groupsDataSource)(nil)
	_ datasource.DataSourceWithValidateConfig = (*groupsDataSource)(nil)
)

type groupsModel struct {
	GroupPattern types.String   `tfsdk:"group_pattern"`
	States       types.List     `tfsdk:"states"`
	FailOnError  types.Bool     `tfsdk:"fail_on_error"`
	Timeouts     timeouts.Value `tfsdk:"timeouts"`

	Complete types.Bool `tfsdk:"complete"`
	Groups   types.Map  `tfsdk:"groups"`
}

func (d *groupsDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_groups"
}

func (d *groupsDataSource) Schema(ctx context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Lists share groups, with their state, coordinator and members.",
		Attributes: map[string]schema.Attribute{
			"group_pattern": schema.StringAttribute{MarkdownDescription: groupPatternDescription, Optional: true},
			"states": schema.ListAttribute{
				MarkdownDescription: "Only groups in one of these states: `Empty`, `Stable` or `Dead`, in any case. Defaults to all; `[]` selects nothing.",
				ElementType:         types.StringType,
				Optional:            true,
				Validators: []validator.List{
					listvalidator.NoNullValues(),
					listvalidator.ValueStringsAre(stringvalidator.OneOfCaseInsensitive("Empty", "Stable", "Dead")),
				},
			},
			"fail_on_error": schema.BoolAttribute{
				MarkdownDescription: "Fail, instead of warning, if a group or a broker cannot be read. Defaults to `false`.",
				Optional:            true,
			},
			"complete": schema.BoolAttribute{MarkdownDescription: "True if every broker listed its groups, and no group has an error.", Computed: true},
			"groups":   schema.MapAttribute{MarkdownDescription: "The groups, by ID.", ElementType: descriptionType, Computed: true},
		},
		Blocks: map[string]schema.Block{"timeouts": timeouts.BlockWithOpts(ctx, timeouts.Opts{
			ReadDescription: "How long the whole read may take, such as `5m`. Defaults to the provider's `timeout`.",
		})},
	}
}

func (d *groupsDataSource) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.cluster = clusterOf(req.ProviderData)
}

func (d *groupsDataSource) ValidateConfig(ctx context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	var config groupsModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); !resp.Diagnostics.HasError() {
		config.filter(&resp.Diagnostics)
	}
}

func (m groupsModel) filter(diags *diag.Diagnostics) groupFilter {
	r := newReader(diags)
	r.timeouts(m.Timeouts.Object)
	filter := groupFilter{pattern: parsed(r, path.Root("group_pattern"), m.GroupPattern, regexp.Compile)}
	if !m.States.IsNull() {
		filter.states = []string{}
	}
	for _, state := range m.States.Elements() {
		filter.states = append(filter.states, strings.ToLower(state.(types.String).ValueString()))
	}
	return filter
}

func (d *groupsDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	diags := &resp.Diagnostics
	var config groupsModel
	diags.Append(req.Config.Get(ctx, &config)...)
	filter := config.filter(diags)
	if diags.HasError() {
		return
	}

	var groups map[string]kafka.Group
	failures, severity := []keyed{notReadYet()}, diag.SeverityWarning
	if d.cluster.isKnown() {
		budget := d.cluster.budget(ctx, config.Timeouts.Read)
		ctx, cancel := context.WithTimeout(ctx, budget)
		defer cancel()
		var err error
		if groups, failures, err = d.describe(ctx, filter, diags); err != nil {
			diags.AddError("The share groups could not be listed", wording.Failure(err, budget))
			return
		}
	}
	if config.FailOnError.ValueBool() {
		severity = diag.SeverityError
	}
	addKeyed(diags, severity, failures)

	descriptions := byNormalID(groups, func(id string) tftypes.Value { return descriptionValue(groups[id]) })
	setStateDirectly(ctx, resp, withAttributes(req.Config.Raw, attributes{
		"complete": tftypes.NewValue(tftypes.Bool, len(failures) == 0),
		"groups":   mapValue(descriptionWire, descriptions),
	}, diags))
}

func (d *groupsDataSource) describe(ctx context.Context, filter groupFilter, diags *diag.Diagnostics) (map[string]kafka.Group, []keyed, error) {
	listing, err := d.cluster.client.ListShareGroups(ctx)
	if err != nil {
		return nil, nil, err
	}
	addKeyed(diags, diag.SeverityWarning, filter.unmatched(listing))
	ids := filter.pick(listing)
	refused := unnameable(ids, false)
	groups, err := d.cluster.client.DescribeShareGroups(ctx, slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return refused[id] != nil }))
	if err != nil {
		return nil, nil, err
	}
	for id, err := range refused {
		groups[id] = kafka.Group{Err: err}
	}
	failures := listingFailures(listing.Gaps)
	for _, id := range ids {
		switch group := groups[id]; {
		// A group can be deleted, or change its state, between the two requests.
		case group.Err.HasCode(status.GroupIDNotFound), group.Err == nil && !filter.admits(id, group.State):
			delete(groups, id)
		case group.Err != nil:
			groups[id] = kafka.Group{State: listing.States[id], Err: group.Err}
			failures = append(failures, unreadGroup(id, group.Err))
		}
	}
	return groups, failures, nil
}

func unreadGroup(id string, err *status.Error) keyed {
	key := "Group " + quoteID(id)
	return keyed{key: key, cause: err.Code.String(), summary: fmt.Sprintf("%s was not read: %s", key, err.Code), detail: wording.Explain(err)}
}
