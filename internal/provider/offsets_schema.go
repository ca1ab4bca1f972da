package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/datasource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// Results are plain object types, not nested attributes, which the framework
// would walk one by one.
var (
	rowType = types.ObjectType{AttrTypes: map[string]attr.Type{
		"topic":         types.StringType,
		"partition":     types.Int64Type,
		"start_offset":  types.Int64Type,
		"leader_epoch":  types.Int64Type,
		"lag":           types.Int64Type,
		"error_code":    types.StringType,
		"error_message": types.StringType,
	}}
	groupResultType = types.ObjectType{AttrTypes: map[string]attr.Type{
		"error_code":    types.StringType,
		"error_message": types.StringType,
		"partitions":    types.MapType{ElemType: rowType},
		"total_lag":     types.Int64Type,
		"drift":         types.MapType{ElemType: findingsType},

		"positions":       types.MapType{ElemType: positionType},
		"max_lag_seconds": types.Int64Type,
		"lag_by_topic":    types.MapType{ElemType: types.Int64Type},

		"dead_letters":        types.Int64Type,
		"dead_letter_topic":   types.StringType,
		"finish_rate":         types.NumberType,
		"arrival_rate":        types.NumberType,
		"seconds_to_catch_up": types.Int64Type,
	}}
	positionType = types.ObjectType{AttrTypes: map[string]attr.Type{
		"progress":       types.Int64Type,
		"resume_offset":  types.Int64Type,
		"resume_time":    types.StringType,
		"lag_seconds":    types.Int64Type,
		"delivery_count": types.Int64Type,
		"state_epoch":    types.Int64Type,
	}}
	logType = types.ObjectType{AttrTypes: map[string]attr.Type{
		"start_offset": types.Int64Type,
		"end_offset":   types.Int64Type,
	}}
)

func (d *offsetsDataSource) Schema(ctx context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Reads the offsets and lag of many share groups in one batched query.",
		Attributes: map[string]schema.Attribute{
			"groups": schema.MapNestedAttribute{
				MarkdownDescription: "The groups to read, by ID. `{}` reads all of a group's partitions. Set this or `group_pattern`.",
				Optional:            true,
				NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
					"partitions": schema.MapAttribute{
						MarkdownDescription: "Read only these partitions, by topic, as in `{ orders = [0, 1] }`. An empty map reads nothing.",
						ElementType:         types.ListType{ElemType: types.Int64Type},
						Optional:            true,
					},
				}},
			},
			"group_pattern": schema.StringAttribute{
				MarkdownDescription: "Read every share group whose ID this regular expression (RE2) matches anywhere, such as `^billing-`.",
				Optional:            true,
			},
			"fail_on_error": schema.BoolAttribute{
				MarkdownDescription: "Fail, instead of warning, if a group or a partition cannot be read. With `with_positions`, also fail if `backup` would lack settings, timestamps or which records are finished. Defaults to `false`.",
				Optional:            true,
			},
			"check_drift": schema.BoolAttribute{
				MarkdownDescription: "Also read each log's start and end into `logs`, and list the findings `below_log_start`, `past_log_end` and `no_offset` in each group's `drift`. Defaults to `false`.",
				Optional:            true,
			},
			"with_positions": schema.BoolAttribute{
				MarkdownDescription: "Also fill `backup` and `csv`, and each group's `positions`, `max_lag_seconds` and `lag_by_topic`. Defaults to `false`.",
				Optional:            true,
			},
			"max_age": schema.StringAttribute{
				MarkdownDescription: "Report the finding `overdue` if an unfinished record is older than this, such as `15m`. If the group has no members, also report `no_consumers`.",
				Optional:            true,
			},
			"retention_margin": schema.StringAttribute{
				MarkdownDescription: "Report the finding `expiring` if the topic's `retention.ms` will remove an unfinished record within this time, such as `6h`.",
				Optional:            true,
			},
			"observe_for": schema.StringAttribute{
				MarkdownDescription: "Watch the groups that have members for this long, such as `20s`, and fill `finish_rate`, `arrival_rate` and `seconds_to_catch_up`. " +
					"A group that finishes nothing is watched until its record locks would have expired, and then gets the finding `stalled`. The wait is added to the timeout.",
				Optional: true,
			},
			"check_dead_letters": schema.BoolAttribute{
				MarkdownDescription: "Report the finding `dead_letters_dropped` if Kafka would not write to a group's dead-letter topic. Defaults to `false`.",
				Optional:            true,
			},
			"dead_letters_within": schema.StringAttribute{
				MarkdownDescription: "Count each group's dead letters of this last period, such as `1h`, into `dead_letters`, and fill `dead_letter_topic`.",
				Optional:            true,
			},
			"max_dead_letters": schema.Int64Attribute{
				MarkdownDescription: "With `dead_letters_within`, report the finding `dead_letters` if a group has more than this many. Defaults to 0.",
				Optional:            true,
				Validators:          []validator.Int64{int64validator.AtLeast(0), int64validator.AlsoRequires(path.MatchRoot("dead_letters_within"))},
			},
			"checks_if_allowed": schema.ListAttribute{
				MarkdownDescription: "The checks to leave out, without an error, where the principal lacks their ACLs: any of `retention_margin`, `check_dead_letters` and `dead_letters_within`. With `backup_settings` or `backup_timestamps`, a read with `fail_on_error` accepts a `backup` without those.",
				ElementType:         types.StringType,
				Optional:            true,
				Validators:          []validator.List{listvalidator.NoNullValues(), listvalidator.ValueStringsAre(stringvalidator.OneOf(append(sortedKeys(optionalChecks), backupSettings, backupTimestamps)...))},
			},
			"summary_only": schema.BoolAttribute{
				MarkdownDescription: "Leave each group's `partitions` and `positions` null, for very large fleets. Defaults to `false`.",
				Optional:            true,
			},
			"groups_per_request": schema.Int64Attribute{
				MarkdownDescription: "The most groups to ask about in one request. By default, the groups in `groups` share one request per coordinator. Those of a `group_pattern` get a request each on Kafka 4.2 and later, which stalls on several at once.",
				Optional:            true,
				Validators:          []validator.Int64{int64validator.Between(1, 1<<30)},
			},
			"complete": schema.BoolAttribute{
				MarkdownDescription: "True if everything that you asked for could be read, and every broker listed its groups.",
				Computed:            true,
			},
			"results": schema.MapAttribute{MarkdownDescription: "One result for each group, by ID.", ElementType: groupResultType, Computed: true},
			"backup": schema.StringAttribute{
				MarkdownDescription: "With `with_positions`, a backup as JSON, which `share_fleet_plan` restores. Null if `complete` is false, or there is nothing to back up.",
				Computed:            true,
			},
			"csv": schema.StringAttribute{
				MarkdownDescription: "With `with_positions`, rows of `group,topic,partition,resume_offset` for `kafka-share-groups.sh`. Null if `complete` is false.",
				Computed:            true,
			},
			"logs": schema.MapAttribute{
				MarkdownDescription: "With `check_drift`, the start and end of each partition's log, under keys such as `orders:0`.",
				ElementType:         logType,
				Computed:            true,
			},
		},
		Blocks: map[string]schema.Block{"timeouts": timeouts.BlockWithOpts(ctx, timeouts.Opts{
			ReadDescription: "How long the whole read may take, such as `5m`. Defaults to the provider's `timeout`.",
		})},
	}
}
