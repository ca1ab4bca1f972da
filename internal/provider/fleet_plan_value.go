package provider

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform.local/kafka/terraform-provider-share/internal/fleet"
)

var fleetPlanSchema = map[string]schema.Attribute{
	"groups":          schema.Int64Attribute{Description: "How many groups the fleet has.", Required: true},
	"entries":         schema.Int64Attribute{Description: "How many partitions are to be written. A topic whose offsets are deleted counts as one.", Required: true},
	"replayed":        planSchema["replayed"],
	"skipped":         planSchema["skipped"],
	"repeats_by_time": schema.Int64Attribute{Description: "With `match_by = \"time\"`, the most finished records that are delivered again. Duplicates that the mirror itself made are not counted.", Optional: true},
	"problems":        schema.MapAttribute{Description: "Why the reset would be refused, by group. The key `*` stands for the whole fleet.", ElementType: types.StringType, Required: true},
	"snapshot":        planSchema["snapshot"],
}

var fleetPlanType = schema.SingleNestedAttribute{Attributes: fleetPlanSchema}.GetType().(types.ObjectType)

func fleetPlanValue(plan *fleet.Plan, problems map[string]string, snapshot string) types.Object {
	replayed, skipped, repeats := types.Int64Null(), types.Int64Null(), types.Int64Null()
	if plan.Total.Unmeasured == 0 {
		replayed, skipped = types.Int64Value(plan.Total.Replayed.Most), types.Int64Value(plan.Total.Skipped.Most)
	}
	if plan.ByTime.Partitions > 0 {
		repeats = types.Int64Value(plan.ByTime.Repeats)
	}
	return types.ObjectValueMust(fleetPlanType.AttrTypes, map[string]attr.Value{
		"groups":          types.Int64Value(int64(plan.Groups)),
		"entries":         types.Int64Value(int64(plan.Total.Entries)),
		"replayed":        replayed,
		"skipped":         skipped,
		"repeats_by_time": repeats,
		"problems":        textsValue(problems),
		"snapshot":        types.StringValue(snapshot),
	})
}

func textsValue(texts map[string]string) types.Map {
	elements := make(map[string]attr.Value, len(texts))
	for key, text := range texts {
		elements[key] = types.StringValue(text)
	}
	return types.MapValueMust(types.StringType, elements)
}

// fleetPlan reads a fleet reset's plan argument. It is nil if that is not known yet, or is refused.
func (r reader) fleetPlan(value types.Object) *fleet.Plan {
	snapshot := snapshotOf(value)
	if !isSet(snapshot) {
		return nil
	}
	plan, err := fleet.DecodePlan(snapshot.ValueString())
	if err == nil && isEdited(value, fleetPlanValue(plan, nil, snapshot.ValueString())) {
		err = errEdited
	}
	if err != nil {
		r.check(path.Root("plan"), fmt.Errorf("%w. Pass the plan attribute of a share_fleet_plan unchanged", err))
		return nil
	}
	return plan
}
