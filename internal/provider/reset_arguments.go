package provider

import (
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
)

// resetArguments is what the resource and the action share.
type resetArguments struct {
	selectionArguments
	Plan types.Object `tfsdk:"plan"`

	runArguments
	Resolve types.Map `tfsdk:"resolve"`
}

// runArguments is what a fleet reset has too.
type runArguments struct {
	CreateGroup  types.Bool   `tfsdk:"create_group"`
	MaxReplay    types.Int64  `tfsdk:"max_replay"`
	MaxSkip      types.Int64  `tfsdk:"max_skip"`
	WaitForEmpty types.String `tfsdk:"wait_for_empty"`
	NotAfter     types.String `tfsdk:"not_after"`
	OnFailure    types.String `tfsdk:"on_failure"`
	Trigger      types.String `tfsdk:"trigger"`
}

// addTo takes the triggers that the targets undo.
func (a runArguments) addTo(spec *request.Spec, undoes []string, r reader) {
	spec.CreateGroup, spec.Continue = a.CreateGroup.ValueBool(), a.OnFailure.ValueString() == "continue"
	spec.MaxReplay, spec.MaxSkip = a.MaxReplay.ValueInt64Pointer(), a.MaxSkip.ValueInt64Pointer()
	spec.WaitForEmpty = parsed(r, path.Root("wait_for_empty"), a.WaitForEmpty, request.ParseDuration)
	spec.NotAfter = parsed(r, path.Root("not_after"), a.NotAfter, request.ParseTime)
	if isSet(a.Trigger) {
		spec.Trigger = a.Trigger.ValueStringPointer()
	}
	if !a.Trigger.IsUnknown() && slices.Contains(undoes, a.Trigger.ValueString()) {
		r.check(path.Root("trigger"), fmt.Errorf("an undo is a run of its own: give it another trigger, such as %q", a.Trigger.ValueString()+"-undo"))
	}
}

// spec also returns the pin, which is nil in the direct form and while plan is unknown.
func (a resetArguments) spec(diags *diag.Diagnostics) (spec request.Spec, pin *reset.Pin) {
	r := newReader(diags)
	switch {
	case a.Plan.IsNull() && a.GroupID.IsNull():
		diags.AddError("No group to reset", "Set plan to the plan attribute of a share_group_offset_plan, or set group_id and topics.")
	case a.Plan.IsNull():
		spec = a.selection(diags)
	case isSet(a.Plan):
		for name, value := range a.byName() {
			if given := untyped(value); given.IsKnown() && !given.IsNull() {
				r.check(path.Root(name), fmt.Errorf("plan takes the place of %s: move it to the share_group_offset_plan data source", name))
			}
		}
		if pin = r.pin(a.Plan); pin != nil {
			spec = pin.Request()
		}
	}
	a.addTo(&spec, spec.Undoes(), r)
	spec.Resolve = r.decisions(path.Root("resolve"), a.Resolve)
	return spec, pin
}

func (a resetArguments) equal(other resetArguments) bool {
	return slices.EqualFunc(a.values(), other.values(), attr.Value.Equal)
}

func (a resetArguments) values() []attr.Value {
	return []attr.Value{
		a.GroupID, a.Topics, a.AllTopics, a.OutOfRange, a.Direction, a.AllowActiveSource, a.Plan,
		a.CreateGroup, a.MaxReplay, a.MaxSkip, a.WaitForEmpty, a.NotAfter, a.OnFailure, a.Trigger, a.Resolve,
	}
}

func (r reader) decisions(at path.Path, resolve types.Map) map[names.Key]request.Decision {
	decisions := map[names.Key]request.Decision{}
	r = r.within(at, resolve.Elements())
	for key, value := range resolve.Elements() {
		at := at.AtMapKey(key)
		if entry, err := names.ParseKey(key); r.check(at, err) && r.element(at, value) {
			decisions[entry] = parsed(r, at, value.(types.String), request.ParseDecision)
		}
	}
	return decisions
}
