package provider

import (
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// selectionArguments say what is reset, and to where. The reset has them in its direct
// form, and share_group_offset_plan for the pinned one.
type selectionArguments struct {
	GroupID types.String `tfsdk:"group_id"`
	targetArguments
}

// targetArguments is what a fleet's plan has too.
type targetArguments struct {
	Topics            types.Dynamic `tfsdk:"topics"`
	AllTopics         types.Dynamic `tfsdk:"all_topics"`
	OutOfRange        types.String  `tfsdk:"out_of_range"`
	Direction         types.String  `tfsdk:"direction"`
	AllowActiveSource types.Bool    `tfsdk:"allow_active_source"`
}

func (a selectionArguments) byName() map[string]attr.Value {
	return map[string]attr.Value{
		"group_id": a.GroupID, "topics": a.Topics, "all_topics": a.AllTopics,
		"out_of_range": a.OutOfRange, "direction": a.Direction, "allow_active_source": a.AllowActiveSource,
	}
}

func (a selectionArguments) selection(diags *diag.Diagnostics) request.Spec {
	if !a.hasTargets() {
		diags.AddAttributeError(path.Root("topics"), "Nothing to reset", `Set topics, as in { orders = { to = "earliest" } }, or all_topics.`)
	}
	return a.targetsOf(parsed(newReader(diags), path.Root("group_id"), a.GroupID, valid(names.ValidateGroupID)), diags)
}

func (a targetArguments) hasTargets() bool {
	return !untyped(a.Topics).IsNull() || !untyped(a.AllTopics).IsNull()
}

func (a targetArguments) targetsOf(group string, diags *diag.Diagnostics) request.Spec {
	r := newReader(diags)
	spec := request.Spec{
		Group:             group,
		Topics:            map[string]request.TopicTarget{},
		Clamp:             a.OutOfRange.ValueString() == "clamp",
		Direction:         request.Direction(a.Direction.ValueString()),
		AllowActiveSource: a.AllowActiveSource.ValueBool(),
	}
	topics, allTopics := untyped(a.Topics), untyped(a.AllTopics)
	if !allTopics.IsNull() {
		at := path.Root("all_topics")
		spec.AllTopics = new(targetReader{reader{diags, &at}, spec.Group}.read(at, allTopics, false))
	}
	if !topics.IsNull() {
		at := path.Root("topics")
		targetReader{reader{diags, &at}, spec.Group}.readTopics(at, topics, spec.Topics)
	}

	if entries := spec.LeastEntries(); entries > request.MaxEntries {
		addNotes(diags, diag.SeverityError, spec, []wording.Note{wording.TooManyEntries(entries)})
	}
	if spec.Direction != request.AnyDirection && spec.Deletes() {
		r.check(path.Root("direction"), errors.New("a delete can move a group either way: give it a reset of its own, or remove direction"))
	}
	return spec
}
