package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// planSchema is what share_group_offset_plan hands to a reset.
var planSchema = map[string]schema.Attribute{
	"group_id": schema.StringAttribute{Description: "The group.", Required: true},
	"offsets":  schema.MapAttribute{Description: "The offset for each partition.", ElementType: types.Int64Type, Required: true},
	"deletes":  schema.ListAttribute{Description: "The topics whose offsets are deleted.", ElementType: types.StringType, Required: true},
	"replayed": schema.Int64Attribute{Description: "The most records that are replayed. Null if some partition cannot be counted.", Optional: true},
	"skipped":  schema.Int64Attribute{Description: "The most unfinished records that are skipped. Null if some partition cannot be counted.", Optional: true},
	"problems": schema.MapAttribute{Description: "Why the reset would be refused, by partition. The key `*` stands for the whole group.", ElementType: types.StringType, Required: true},
	"snapshot": schema.StringAttribute{Description: "What the plan read from the cluster, encoded. It holds no secret, and is marked sensitive only to keep it out of diffs.", Required: true, Sensitive: true},
}

var planType = schema.SingleNestedAttribute{Attributes: planSchema}.GetType().(types.ObjectType)

// planValue follows from the pin alone, so that a reset can tell if it was edited.
func planValue(pin *reset.Pin, snapshot string) types.Object {
	dry := pin.DryRun()
	offsets, deletes := map[string]attr.Value{}, []attr.Value{}
	for _, m := range slices.Concat(dry.Moves, dry.Unneeded) {
		if m.Key.IsTopic() {
			deletes = append(deletes, types.StringValue(m.Key.Topic))
		} else {
			offsets[m.Key.String()] = types.Int64Value(m.Offset)
		}
	}
	// A sum that leaves entries out would let a policy pass what it cannot see.
	replayed, skipped := types.Int64Null(), types.Int64Null()
	if total, unmeasured := reset.Measure(dry.Moves); unmeasured == nil {
		replayed, skipped = types.Int64Value(total.Replayed.Most), types.Int64Value(total.Skipped.Most)
	}
	return types.ObjectValueMust(planType.AttrTypes, map[string]attr.Value{
		"group_id": types.StringValue(pin.Request().Group),
		"offsets":  types.MapValueMust(types.Int64Type, offsets),
		"deletes":  types.ListValueMust(types.StringType, deletes),
		"replayed": replayed,
		"skipped":  skipped,
		"problems": textsValue(wording.Voice{Spec: pin.Request()}.PlanProblems(dry)),
		"snapshot": types.StringValue(snapshot),
	})
}

// pin reads a reset's plan argument. It is nil if that is not known yet, or is refused.
func (r reader) pin(plan types.Object) *reset.Pin {
	snapshot := plan.Attributes()["snapshot"].(types.String)
	if snapshot.IsUnknown() {
		return nil
	}
	pin, err := reset.DecodePin(snapshot.ValueString())
	if err == nil && isEdited(plan, planValue(pin, snapshot.ValueString())) {
		err = errEdited
	}
	if err != nil {
		r.check(path.Root("plan"), fmt.Errorf("%w. Pass the plan attribute of a share_group_offset_plan unchanged. To write other offsets, give them to the data source", err))
		return nil
	}
	return pin
}

var errEdited = errors.New("it has been changed since the data source returned it")

// isEdited leaves the problems out, as their words can differ between releases.
func isEdited(given, returned types.Object) bool {
	for name, value := range given.Attributes() {
		if name != "problems" && !value.IsUnknown() && !value.Equal(returned.Attributes()[name]) {
			return true
		}
	}
	return false
}

// hasSameRequest reports whether a stored plan, which may be null, was read for the pin's request.
func hasSameRequest(stored types.Object, pin *reset.Pin) bool {
	earlier, err := reset.DecodePin(snapshotOf(stored).ValueString())
	return err == nil && pin != nil && earlier.HasSameRequest(pin)
}

// snapshotOf is null for a plan that is null or unknown.
func snapshotOf(plan types.Object) types.String {
	snapshot, _ := plan.Attributes()["snapshot"].(types.String)
	return snapshot
}

// unopened is a plan whose snapshot is left for ModifyPlan to judge. Under mock_provider, Terraform
// makes one up and still has the provider validate it, but neither plans nor applies through the provider.
func unopened(ctx context.Context, plan types.Object) types.Object {
	if !isSet(plan) {
		return plan
	}
	attributes := plan.Attributes()
	attributes["snapshot"] = types.StringUnknown()
	return types.ObjectValueMust(plan.AttributeTypes(ctx), attributes)
}
