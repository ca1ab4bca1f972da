package provider

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/datasource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/boolvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform.local/kafka/terraform-provider-share/internal/backup"
	"terraform.local/kafka/terraform-provider-share/internal/fleet"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// fleetPlanDataSource is share_fleet_plan.
type fleetPlanDataSource struct {
	cluster *cluster
}

var (
	_ datasource.DataSourceWithConfigure      = (*fleetPlanDataSource)(nil)
	_ datasource.DataSourceWithValidateConfig = (*fleetPlanDataSource)(nil)
)

type fleetPlanModel struct {
	targetArguments
	GroupPattern    types.String   `tfsdk:"group_pattern"`
	GroupIDs        types.List     `tfsdk:"group_ids"`
	ExcludePattern  types.String   `tfsdk:"exclude_pattern"`
	Backup          types.String   `tfsdk:"backup"`
	MatchBy         types.String   `tfsdk:"match_by"`
	RenameTopics    types.Map      `tfsdk:"rename_topics"`
	ExcludeTopics   types.List     `tfsdk:"exclude_topics"`
	TrustOffsets    types.Bool     `tfsdk:"trust_offsets"`
	RestoreSettings types.Bool     `tfsdk:"restore_settings"`
	Timeouts        timeouts.Value `tfsdk:"timeouts"`

	Plan         types.Object `tfsdk:"plan"`
	Groups       types.List   `tfsdk:"groups"`
	ActiveGroups types.List   `tfsdk:"active_groups"`
	Markdown     types.String `tfsdk:"markdown"`
}

func (d *fleetPlanDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_fleet_plan"
}

func (d *fleetPlanDataSource) Schema(ctx context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Works out the offsets for a reset of many groups, or for the restore of a backup, as a pinned plan. It writes nothing.",
		Attributes: map[string]schema.Attribute{
			"group_pattern":   schema.StringAttribute{MarkdownDescription: "Reset each share group whose ID this regular expression (RE2) matches anywhere, such as `^billing-`. With `backup`, it selects among the backup's groups.", Optional: true},
			"group_ids":       schema.ListAttribute{MarkdownDescription: "The groups to reset, in place of `group_pattern`.", ElementType: types.StringType, Optional: true},
			"exclude_pattern": schema.StringAttribute{MarkdownDescription: "Leave out each group whose ID this regular expression matches, such as `-canary$|-test$`.", Optional: true},
			"backup":          schema.StringAttribute{MarkdownDescription: "A backup to restore: the text of the `backup` attribute of `share_group_offsets`. Set it in place of `topics` and `all_topics`.", Optional: true},
			"match_by": schema.StringAttribute{
				MarkdownDescription: "Required to restore in another cluster, or in a topic that was deleted and created again. `time` finds each group's position by the records' timestamps. `offset` is for a mirror that keeps offsets, which MirrorMaker 2 does not.",
				Optional:            true,
				Validators:          []validator.String{stringvalidator.OneOf(string(fleet.ByTime), string(fleet.ByOffset)), stringvalidator.AlsoRequires(path.MatchRoot("backup"))},
			},
			"rename_topics":  schema.MapAttribute{MarkdownDescription: "Maps a topic's name in the backup to its name in this cluster, as in `{ orders = \"primary.orders\" }`.", ElementType: types.StringType, Optional: true},
			"exclude_topics": schema.ListAttribute{MarkdownDescription: "Topics to leave out, in every group. In a restore, a name is looked up in the backup first, and then among this cluster's names.", ElementType: types.StringType, Optional: true},
			"trust_offsets": schema.BoolAttribute{
				MarkdownDescription: "With `match_by = \"offset\"`, use the offsets of a backup that has no timestamps without checking them. That drops records if the mirror was behind when the producers moved. Defaults to `false`.",
				Optional:            true,
			},
			"restore_settings": schema.BoolAttribute{
				MarkdownDescription: "When a restore creates a group, also give the group the settings in the backup, except those that are already set in this cluster. Defaults to `true`.",
				Optional:            true,
				Validators:          []validator.Bool{boolvalidator.AlsoRequires(path.MatchRoot("backup"))},
			},

			"plan":          schema.ObjectAttribute{MarkdownDescription: "The pinned plan. Pass it unchanged to the `plan` argument of `share_fleet_reset`.", AttributeTypes: fleetPlanType.AttrTypes, Computed: true},
			"groups":        schema.ListAttribute{MarkdownDescription: "The IDs of the fleet's groups, sorted.", ElementType: types.StringType, Computed: true},
			"active_groups": schema.ListAttribute{MarkdownDescription: "The groups that have members. Stop their consumers before the apply.", ElementType: types.StringType, Computed: true},
			"markdown":      schema.StringAttribute{MarkdownDescription: "The preview as Markdown, for a pull request.", Computed: true},
		},
		Blocks: map[string]schema.Block{"timeouts": timeouts.BlockWithOpts(ctx, timeouts.Opts{
			ReadDescription: "How long the read of each group may take, such as `5m`. Defaults to the provider's `timeout`.",
		})},
	}
	addTargetArguments(resp.Schema.Attributes)
}

func (d *fleetPlanDataSource) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.cluster = clusterOf(req.ProviderData)
}

func (d *fleetPlanDataSource) ValidateConfig(ctx context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	var config fleetPlanModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); !resp.Diagnostics.HasError() {
		config.query(&resp.Diagnostics)
	}
}

func (m fleetPlanModel) query(diags *diag.Diagnostics) fleet.Query {
	r := newReader(diags)
	r.timeouts(m.Timeouts.Object)
	switch {
	case isSet(m.GroupPattern) && isSet(m.GroupIDs):
		r.check(path.Root("group_ids"), errors.New("group_pattern already selects the groups: remove one of the two"))
	case m.GroupPattern.IsNull() && m.GroupIDs.IsNull() && m.Backup.IsNull():
		diags.AddError("No groups to reset", "Set group_pattern, group_ids or backup.")
	case m.Backup.IsNull() && !m.hasTargets():
		diags.AddAttributeError(path.Root("all_topics"), "Nothing to reset", `Set all_topics, as in { by_duration = "2h" }, or topics.`)
	case isSet(m.Backup) && m.hasTargets():
		r.check(path.Root("backup"), errors.New("a backup has its own targets: remove topics and all_topics"))
	case isSet(m.RenameTopics) && m.Backup.IsNull():
		r.check(path.Root("rename_topics"), errors.New("it is for the topics of a backup: remove it"))
	case m.TrustOffsets.ValueBool() && !m.MatchBy.IsUnknown() && m.MatchBy.ValueString() != string(fleet.ByOffset):
		r.check(path.Root("trust_offsets"), errors.New(`it is for a copy that keeps offsets: remove it, or set match_by = "offset"`))
	}

	query := fleet.Query{Spec: m.targetsOf("", diags), Screen: func(ids []string) kafka.Failures { return unnameable(ids, true) }}
	query.Selection.Pattern = parsed(r, path.Root("group_pattern"), m.GroupPattern, regexp.Compile)
	query.Selection.Exclude = parsed(r, path.Root("exclude_pattern"), m.ExcludePattern, regexp.Compile)
	if isSet(m.GroupIDs) {
		query.Selection.IDs = r.sortedNames(path.Root("group_ids"), m.GroupIDs, names.ValidateGroupID)
	}
	query.ExcludeTopics = r.sortedNames(path.Root("exclude_topics"), m.ExcludeTopics, names.ValidateTopic)
	if isSet(m.Backup) {
		query.Restore = m.restore(r)
	}
	return query
}

func (r reader) sortedNames(at path.Path, list types.List, validate func(string) error) []string {
	all := []string{}
	for i, element := range list.Elements() {
		if at := at.AtListIndex(i); r.element(at, element) {
			all = append(all, parsed(r, at, element.(types.String), valid(validate)))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (m fleetPlanModel) restore(r reader) *fleet.Restore {
	restore := &fleet.Restore{MatchBy: fleet.MatchBy(m.MatchBy.ValueString()), Renames: map[string]string{}, TrustsOffsets: m.TrustOffsets.ValueBool()}
	restore.LeavesSettings = m.RestoreSettings.Equal(types.BoolValue(false))
	var err error
	if restore.Backup, err = backup.Decode(m.Backup.ValueString()); !r.check(path.Root("backup"), err) {
		return nil
	}
	at := path.Root("rename_topics")
	for topic, name := range m.RenameTopics.Elements() {
		if _, has := restore.Backup.Topics[topic]; !has {
			r.check(at, fmt.Errorf("the backup has no topic %q, only %s", topic, wording.List(sortedKeys(restore.Backup.Topics))))
		} else if r.element(at, name) {
			restore.Renames[topic] = parsed(r, at, name.(types.String), valid(names.ValidateTopic))
		}
	}
	return restore
}

// Read says nothing of the groups' condition, as every later plan reads it too. The reset
// does, if it has something to write.
func (d *fleetPlanDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	diags := &resp.Diagnostics
	var config fleetPlanModel
	diags.Append(req.Config.Get(ctx, &config)...)
	query := config.query(diags)
	if d.cluster.requireKnown(diags); diags.HasError() {
		return
	}
	query.Budget = d.cluster.budget(ctx, config.Timeouts.Read)
	results, err := d.read(ctx, query)
	if err != nil {
		diags.AddError("The fleet's plan could not be read", wording.Failure(err, query.Budget))
		return
	}
	setStateDirectly(ctx, resp, withAttributes(req.Config.Raw, results, diags))
}

func (d *fleetPlanDataSource) read(ctx context.Context, query fleet.Query) (attributes, error) {
	plan, preview, err := d.cluster.fleets.Read(ctx, query)
	if err != nil {
		return nil, err
	}
	snapshot, err := plan.Encode()
	if err != nil {
		return nil, err
	}
	d.cluster.readPlans.note(snapshot)
	groups, active := []tftypes.Value{}, []tftypes.Value{}
	for _, group := range preview.Groups {
		id := tftypes.NewValue(tftypes.String, group.ID)
		groups = append(groups, id)
		if group.Members > 0 {
			active = append(active, id)
		}
	}
	voice, ids := wording.FleetVoice{Arguments: query.Spec, Plan: plan}, tftypes.List{ElementType: tftypes.String}
	value, err := fleetPlanValue(plan, voice.PlanProblems(preview), snapshot).ToTerraformValue(ctx)
	return attributes{
		"plan":          value,
		"groups":        tftypes.NewValue(ids, groups),
		"active_groups": tftypes.NewValue(ids, active),
		"markdown":      tftypes.NewValue(tftypes.String, voice.Markdown(preview)),
	}, err
}
