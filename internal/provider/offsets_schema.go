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
						MarkdownDescription: "Read only these partitions, by topic. Empty reads nothing.",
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
				MarkdownDescription: "Report the errors of groups and partitions as errors, not warnings. Defaults to `false`.",
				Optional:            true,
			},
			"check_drift": schema.BoolAttribute{
				MarkdownDescription: "Also read the bounds of the logs, and fill `logs` and each group's `drift`. Defaults to `false`.",
				Optional:            true,
			},
			"with_positions": schema.BoolAttribute{
				MarkdownDescription: "Also fill `backup` and `csv`, and each group's `positions`, `max_lag_seconds` and `lag_by_topic`. Defaults to `false`.",
				Optional:            true,
			},
			"max_age": schema.StringAttribute{
				MarkdownDescription: "A duration, such as `15m`. An unfinished record that is older is the finding `overdue`, and in a group without members also `no_consumers`.",
				Optional:            true,
			},
			"retention_margin": schema.StringAttribute{
				MarkdownDescription: "A duration, such as `6h`. An unfinished record that is this close to its topic's `retention.ms` is the finding `expiring`.",
				Optional:            true,
			},
			"observe_for": schema.StringAttribute{
				MarkdownDescription: "A duration, such as `20s`. Watches the groups that have members for that long, and fills `finish_rate`, `arrival_rate` and `seconds_to_catch_up`. " +
					"A group that shows no progress is watched on for as long as a consumer may hold a record, and is then the finding `stalled`. The wait is added to the timeout.",
				Optional: true,
			},
			"check_dead_letters": schema.BoolAttribute{
				MarkdownDescription: "A dead-letter topic that Kafka would not write to is the finding `dead_letters_dropped`. Defaults to `false`.",
				Optional:            true,
			},
			"dead_letters_within": schema.StringAttribute{
				MarkdownDescription: "A duration, such as `1h`. Fills each group's `dead_letters` with the records that it has given up in that time, and its `dead_letter_topic`.",
				Optional:            true,
			},
			"max_dead_letters": schema.Int64Attribute{
				MarkdownDescription: "With `dead_letters_within`, a group that has more than this many has the finding `dead_letters`. Defaults to 0.",
				Optional:            true,
				Validators:          []validator.Int64{int64validator.AtLeast(0), int64validator.AlsoRequires(path.MatchRoot("dead_letters_within"))},
			},
			"checks_if_allowed": schema.ListAttribute{
				MarkdownDescription: "Any of `retention_margin`, `check_dead_letters` and `dead_letters_within`. What such a check may not read is left out, and is no error.",
				ElementType:         types.StringType,
				Optional:            true,
				Validators:          []validator.List{listvalidator.NoNullValues(), listvalidator.ValueStringsAre(stringvalidator.OneOf(sortedKeys(optionalChecks)...))},
			},
			"summary_only": schema.BoolAttribute{
				MarkdownDescription: "Leave each group's `partitions` and `positions` null, for very large fleets. Defaults to `false`.",
				Optional:            true,
			},
			"groups_per_request": schema.Int64Attribute{
				MarkdownDescription: "The most groups in one request. By default `groups` travel in one request per coordinator, and those of a `group_pattern` one by one to Kafka 4.2 and later, which stalls on several at once.",
				Optional:            true,
				Validators:          []validator.Int64{int64validator.Between(1, 1<<30)},
			},
			"complete": schema.BoolAttribute{
				MarkdownDescription: "Everything that was asked for could be read, and every broker could be listed.",
				Computed:            true,
			},
			"results": schema.MapAttribute{MarkdownDescription: "One result for each group, by ID.", ElementType: groupResultType, Computed: true},
			"backup": schema.StringAttribute{
				MarkdownDescription: "With `with_positions`, a JSON document that `share_fleet_plan` restores. Null unless `complete`, and if there is nothing to back up.",
				Computed:            true,
			},
			"csv": schema.StringAttribute{
				MarkdownDescription: "With `with_positions`, for Kafka's tool: `group,topic,partition,resume_offset` rows. Null unless `complete`.",
				Computed:            true,
			},
			"logs": schema.MapAttribute{
				MarkdownDescription: "With `check_drift`, the bounds of each partition's log, by key.",
				ElementType:         logType,
				Computed:            true,
			},
		},
		Blocks: map[string]schema.Block{"timeouts": timeouts.BlockWithOpts(ctx, timeouts.Opts{
			ReadDescription: "How long the whole read may take, such as `5m`. Defaults to the provider's `timeout`.",
		})},
	}
}
