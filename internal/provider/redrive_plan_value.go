package provider

import (
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform.local/kafka/terraform-provider-share/internal/redrive"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

var redrivePlanSchema = map[string]schema.Attribute{
	"group_id": planSchema["group_id"],
	"records":  schema.Int64Attribute{Description: "How many records are to be copied.", Required: true},
	"left_out": schema.Int64Attribute{Description: "How many are left out, for any reason.", Required: true},
	"problems": schema.MapAttribute{Description: "Why the redrive would be refused, by kind of problem.", ElementType: types.StringType, Required: true},
	"snapshot": planSchema["snapshot"],
}

var redrivePlanType = schema.SingleNestedAttribute{Attributes: redrivePlanSchema}.GetType().(types.ObjectType)

func redrivePlanValue(plan *redrive.Plan, snapshot string) types.Object {
	var leftOut int64
	for _, count := range plan.LeftOut {
		leftOut += count
	}
	return types.ObjectValueMust(redrivePlanType.AttrTypes, map[string]attr.Value{
		"group_id": types.StringValue(plan.Group),
		"records":  types.Int64Value(plan.Offsets.Count()),
		"left_out": types.Int64Value(leftOut),
		"problems": textsValue(wording.RedriveProblems(plan)),
		"snapshot": types.StringValue(snapshot),
	})
}

// redrivePlan reads a redrive's plan argument. It is nil if that is not known yet, or is refused.
func (r reader) redrivePlan(value types.Object) *redrive.Plan {
	snapshot := snapshotOf(value)
	if !isSet(snapshot) {
		return nil
	}
	plan, err := redrive.DecodePlan(snapshot.ValueString())
	if err == nil && isEdited(value, redrivePlanValue(plan, snapshot.ValueString())) {
		err = errEdited
	}
	if err != nil {
		r.check(path.Root("plan"), fmt.Errorf("%w. Pass the plan attribute of a share_redrive_plan unchanged", err))
		return nil
	}
	return plan
}

// redriveView is the results of share_redrive_plan.
type redriveView struct {
	Plan          types.Object `tfsdk:"plan"`
	Records       types.Int64  `tfsdk:"records"`
	ByTopic       types.Map    `tfsdk:"by_topic"`
	ByReason      types.Map    `tfsdk:"by_reason"`
	FirstAt       types.String `tfsdk:"first_at"`
	LastAt        types.String `tfsdk:"last_at"`
	Ranges        types.Map    `tfsdk:"ranges"`
	LeftOut       types.Map    `tfsdk:"left_out"`
	LeftOutRanges types.Map    `tfsdk:"left_out_ranges"`
	Markdown      types.String `tfsdk:"markdown"`
}

func redriveViewOf(plan *redrive.Plan, view redrive.View) (redriveView, error) {
	snapshot, err := plan.Encode()
	byTopic, leftOut := map[string]int64{}, map[string]attr.Value{}
	for p, spans := range plan.Offsets {
		byTopic[p.Topic] += spans.Count()
	}
	for reason, offsets := range view.LeftOut {
		leftOut[string(reason)] = rangesValue(offsets)
	}
	return redriveView{
		Plan: redrivePlanValue(plan, snapshot), Records: types.Int64Value(plan.Offsets.Count()),
		ByTopic: countsValue(byTopic), ByReason: countsValue(view.Causes),
		FirstAt: timestampValue(view.First), LastAt: timestampValue(view.Last),
		Ranges: rangesValue(plan.Offsets), LeftOut: countsValue(plan.LeftOut), LeftOutRanges: types.MapValueMust(textsType, leftOut),
		Markdown: types.StringValue(wording.RedriveMarkdown(plan, view)),
	}, err
}

func rangesValue(offsets redrive.Offsets) types.Map {
	ranges := make(map[string]string, len(offsets))
	for p, spans := range offsets {
		text, _ := spans.MarshalText() // It never fails.
		ranges[p.String()] = string(text)
	}
	return textsValue(ranges)
}

func countsValue[K ~string](counts map[K]int64) types.Map {
	elements := make(map[string]attr.Value, len(counts))
	for key, count := range counts {
		elements[string(key)] = types.Int64Value(count)
	}
	return types.MapValueMust(types.Int64Type, elements)
}

func timestampValue(at time.Time) types.String {
	if at.IsZero() {
		return types.StringNull()
	}
	return types.StringValue(wording.Timestamp(at))
}
