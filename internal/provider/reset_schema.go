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
			MarkdownDescription: "A pinned plan: the `plan` of a `share_group_offset_plan`, unchanged. Set it in place of `group_id` and the targets. The apply then writes the plan's offsets or nothing.",
			Attributes:          planSchema,
			Optional:            true,
		},
		"group_id": schema.StringAttribute{MarkdownDescription: "The share group to reset. Required without `plan`.", Optional: true},
		"topics": schema.DynamicAttribute{
			MarkdownDescription: "One target for each topic, as in `{ orders = { to_offset = 40 } }`. An empty map resets nothing.",
			Optional:            true,
		},
		"all_topics": schema.DynamicAttribute{
			MarkdownDescription: "One target for every topic in which the group has offsets, as in `{ by_duration = \"2h\" }`. With `from_group` it covers the source group's topics, and with `undo` the topics that the undone run wrote. `topics` overrides it for the topics that it names.",
			Optional:            true,
		},
		"direction": schema.StringAttribute{
			MarkdownDescription: "`back_only` resets only the partitions in which the group would move back. `forward_only` resets only those in which it would move forward, and allows skipping unfinished records.",
			Optional:            true,
			Validators:          directionChoices,
		},
		"allow_active_source": schema.BoolAttribute{
			MarkdownDescription: "Let `from_group` copy the offsets of a group that is still running, as for a staging group. Both groups can then get the same records.",
			Optional:            true,
		},
		"create_group": schema.BoolAttribute{
			MarkdownDescription: "Create the group if it does not exist. Defaults to `false`, because Kafka would otherwise create a group for a mistyped ID and keep it for ever.",
			Optional:            true,
		},
		"out_of_range": schema.StringAttribute{
			MarkdownDescription: "What to do with a target outside the log: `error` (default) refuses the reset, and `clamp` uses the log's start or end, whichever is nearer. The log's start and end are themselves valid targets.",
			Optional:            true,
			Validators:          outOfRangeChoices,
		},
		"max_replay": schema.Int64Attribute{
			MarkdownDescription: "Refuse the run if it could replay more than this many records in all, or if they cannot be counted: for a delete, or a partition with no offset or no lag.",
			Optional:            true,
			Validators:          notNegative,
		},
		"max_skip": schema.Int64Attribute{
			MarkdownDescription: "Allow the run to skip up to this many unfinished records in all. It is refused if it could skip more, or if they cannot be counted. Without this, records are skipped only where you ask for it, as with `to = \"latest\"`.",
			Optional:            true,
			Validators:          notNegative,
		},
		"trigger": schema.StringAttribute{MarkdownDescription: "A name for this run, such as an incident's number. Each partition is written once under one trigger. To run the whole reset again, change the trigger. Required for all but a partition's first reset.", Optional: true},
		"resolve": schema.MapAttribute{
			MarkdownDescription: "Your decision on each held partition, as in `{ \"orders:0\" = \"retry\" }`. `retry` writes the partition, and `accept` leaves it as it is. Each value acts once: if the partition is held again, write `retry:2`.",
			ElementType:         types.StringType,
			Optional:            true,
		},
		"not_after": schema.StringAttribute{
			MarkdownDescription: "Refuse to write after this time, such as `2026-12-24T18:00:00+01:00`.",
			Optional:            true,
		},
		"on_failure": schema.StringAttribute{
			MarkdownDescription: "`error` (default) fails the apply if the reset is refused or fails. `continue` only warns, so that dependent resources are still applied. Partitions that were not written are then held until you decide on them.",
			Optional:            true,
			Validators:          []validator.String{stringvalidator.OneOf("error", "continue")},
		},
		"wait_for_empty": schema.StringAttribute{
			MarkdownDescription: "How long to wait for the group's members to leave, such as `2m`. It also waits for those of a `from_group` source. The timeout starts after the wait.",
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
			MarkdownDescription: "Each partition's outcome: `succeeded`, `failed`, `unknown`, `partial`, `not_attempted`, `not_needed` or `accepted`. The key is `orders:0` for a partition, and `orders` for a `delete`.",
			ElementType:         types.StringType,
			Computed:            true,
		},
		"errors": schema.MapAttribute{
			MarkdownDescription: "Why the reset is not complete, as `CODE: message` for each partition.",
			ElementType:         types.StringType,
			Computed:            true,
		},
		"start_offsets": schema.MapAttribute{
			MarkdownDescription: "The offset written, for each partition that succeeded.",
			ElementType:         types.Int64Type,
			Computed:            true,
		},
		"previous_offsets": schema.MapAttribute{
			MarkdownDescription: "For each partition that had an offset, the offset from which the group would have gone on without this reset.",
			ElementType:         types.Int64Type,
			Computed:            true,
		},
		"rollback_csv": schema.StringAttribute{
			MarkdownDescription: "The `previous_offsets` of the partitions that were or may have been written, as CSV for `kafka-share-groups.sh --from-file`.",
			Computed:            true,
		},
		"ran_at": schema.StringAttribute{
			MarkdownDescription: "The time of the last write, confirmed or not, as RFC 3339 in UTC. Null before the first write, and for a run made by a release that did not record it.",
			Computed:            true,
		},
		"replayed": schema.Int64Attribute{
			MarkdownDescription: "How many records the partitions that succeeded replay, counted as for `max_replay`. A partition that cannot be counted adds nothing. Null when `ran_at` is null.",
			Computed:            true,
		},
		"skipped": schema.Int64Attribute{MarkdownDescription: "How many unfinished records the partitions that succeeded skip, counted in the same way as `replayed`.", Computed: true},
		"will_write": schema.MapAttribute{
			MarkdownDescription: "With a pinned plan, what the apply will write, at most: an offset for each partition, or null for a topic whose offsets are deleted. It keeps its value until the next update. Null without `plan`.",
			ElementType:         types.Int64Type,
			Computed:            true,
		},
		"review": reviewSchema,
		"drift": schema.MapAttribute{
			MarkdownDescription: "The findings of the last refresh, as in `{ \"orders:0\" = [\"rewound\"] }`. Empty if there are none.",
			ElementType:         findingsType,
			Computed:            true,
		},
		"complete": schema.BoolAttribute{MarkdownDescription: "True if each outcome is `succeeded`, `not_needed` or `accepted`. It can be false only after a failed apply, or with `on_failure = \"continue\"`.", Computed: true},
	}
	maps.Copy(attributes, resetArgumentsSchema())
	return attributes
}
