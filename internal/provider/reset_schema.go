package provider

import (
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform.local/kafka/terraform-provider-share/internal/request"
)

var notNegative = []validator.Int64{int64validator.AtLeast(0)}

// resetArgumentsSchema has the arguments that the resource and the action share.
func resetArgumentsSchema() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"plan": schema.SingleNestedAttribute{
			MarkdownDescription: "The `plan` of a `share_group_offset_plan`, as it is, in place of `group_id` and the arguments that say where to. The apply writes its offsets, or nothing.",
			Attributes:          planSchema,
			Optional:            true,
		},
		"group_id": schema.StringAttribute{MarkdownDescription: "The share group to reset. Required without `plan`.", Optional: true},
		"topics": schema.DynamicAttribute{
			MarkdownDescription: "Exactly one target for each topic, by topic name. Empty selects nothing.",
			Optional:            true,
		},
		"all_topics": schema.DynamicAttribute{
			MarkdownDescription: "One target for every topic in which the group has offsets. With `from_group` they are the source's, and with `undo` that run's. `topics` overrides it.",
			Optional:            true,
		},
		"direction": schema.StringAttribute{
			MarkdownDescription: "`back_only` or `forward_only` leaves the partitions that would move the other way, or not at all. `forward_only` is consent to skip.",
			Optional:            true,
			Validators:          directionChoices,
		},
		"allow_active_source": schema.BoolAttribute{
			MarkdownDescription: "Let `from_group` copy a group that is running, as for staging. It can repeat records.",
			Optional:            true,
		},
		"create_group": schema.BoolAttribute{
			MarkdownDescription: "Allow the group not to exist yet. Defaults to `false`, because Kafka would create a mistyped group and keep it for ever.",
			Optional:            true,
		},
		"out_of_range": schema.StringAttribute{
			MarkdownDescription: "What to do with a target outside the log: `error` (default), or `clamp` it to the nearer end. The log's start and end are both in range.",
			Optional:            true,
			Validators:          outOfRangeChoices,
		},
		"max_replay": schema.Int64Attribute{
			MarkdownDescription: "Refuse a run that could replay more offsets than this in all, or that has an entry it cannot measure: a delete, or a partition with no offset or no lag.",
			Optional:            true,
			Validators:          notNegative,
		},
		"max_skip": schema.Int64Attribute{
			MarkdownDescription: "As `max_replay`, for unfinished offsets that are skipped. Without it, only a target that says so may skip any.",
			Optional:            true,
			Validators:          notNegative,
		},
		"trigger": schema.StringAttribute{MarkdownDescription: "Any text, such as an incident's number. It names the run, which writes each partition once. A new value runs the whole reset again. Only a partition's first reset can do without.", Optional: true},
		"resolve": schema.MapAttribute{
			MarkdownDescription: "`retry` or `accept` for each held entry, by key. A value answers only what was held before it was set: `retry:2` asks again.",
			ElementType:         types.StringType,
			Optional:            true,
		},
		"not_after": schema.StringAttribute{
			MarkdownDescription: "A time, which needs a zone. Past it, a reset with anything to write is refused.",
			Optional:            true,
		},
		"on_failure": schema.StringAttribute{
			MarkdownDescription: "`error` (default), or `continue`: each refusal and failure of the apply is then a warning, so that dependents run, and what was not written lapses.",
			Optional:            true,
			Validators:          []validator.String{stringvalidator.OneOf("error", "continue")},
		},
		"wait_for_empty": schema.StringAttribute{
			MarkdownDescription: "How long to wait for the members of the group, and of any source group, to leave, such as `2m`. The timeout starts afterwards.",
			Optional:            true,
		},
	}
}

var (
	outOfRangeChoices = []validator.String{stringvalidator.OneOf("error", "clamp")}
	directionChoices  = []validator.String{stringvalidator.OneOf(string(request.BackOnly), string(request.ForwardOnly))}
)

var findingsType = types.ListType{ElemType: types.StringType}

func resetResourceSchema() map[string]schema.Attribute {
	attributes := map[string]schema.Attribute{
		"outcomes": schema.MapAttribute{
			MarkdownDescription: "`succeeded`, `failed`, `unknown`, `partial`, `not_attempted`, `not_needed` or `accepted`, by key: `orders:0` for a partition, `orders` for a delete.",
			ElementType:         types.StringType,
			Computed:            true,
		},
		"errors": schema.MapAttribute{
			MarkdownDescription: "`CODE: message` for each entry that keeps the reset from being complete.",
			ElementType:         types.StringType,
			Computed:            true,
		},
		"start_offsets": schema.MapAttribute{
			MarkdownDescription: "The offset written, for each partition that succeeded.",
			ElementType:         types.Int64Type,
			Computed:            true,
		},
		"previous_offsets": schema.MapAttribute{
			MarkdownDescription: "Where the group would have resumed before this reset, for each partition that had an offset.",
			ElementType:         types.Int64Type,
			Computed:            true,
		},
		"rollback_csv": schema.StringAttribute{
			MarkdownDescription: "`previous_offsets` of the partitions that were or may have been written, for `kafka-share-groups.sh --from-file`.",
			Computed:            true,
		},
		"ran_at": schema.StringAttribute{
			MarkdownDescription: "When an entry last was or may have been written, as RFC 3339 in UTC. Null until then, and for a run of a release that did not record it.",
			Computed:            true,
		},
		"replayed": schema.Int64Attribute{
			MarkdownDescription: "How many offsets the entries that succeeded moved back, counted as `max_replay` does. What cannot be measured adds nothing. Null when `ran_at` is.",
			Computed:            true,
		},
		"skipped": schema.Int64Attribute{MarkdownDescription: "As `replayed`, for moving forward.", Computed: true},
		"will_write": schema.MapAttribute{
			MarkdownDescription: "With `plan`, the most that the planned apply writes: an offset by key, or null for a delete. It keeps its value until the next update. Null without `plan`.",
			ElementType:         types.Int64Type,
			Computed:            true,
		},
		"drift": schema.MapAttribute{
			MarkdownDescription: "Findings by key, as of the last refresh. Empty while the group is healthy.",
			ElementType:         findingsType,
			Computed:            true,
		},
		"complete": schema.BoolAttribute{MarkdownDescription: "Every entry has succeeded, was not needed, or has been accepted. It is false only after a failed apply, or with `on_failure = \"continue\"`.", Computed: true},
	}
	maps.Copy(attributes, resetArgumentsSchema())
	return attributes
}
