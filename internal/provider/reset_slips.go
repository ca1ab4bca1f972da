package provider

import (
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-framework/types/basetypes"
)

// slip is a key that people put in a target by mistake. Terraform drops a nested key that
// the schema lacks, and the whole topic is then reset, unguarded. So the schema declares
// the likely ones, only to catch them.
type slip struct {
	// resembles is the type of the argument that was meant.
	resembles     attr.Type
	advice        string
	allTopicsOnly bool
}

const besideTopics = "Move it out of the target, to the top level of the reset."

var slips = map[string]slip{
	"partition":      {resembles: types.ListType{ElemType: types.Int64Type}, advice: "Write partitions, as in partitions = [0]."},
	"offset":         {resembles: types.Int64Type, advice: "Write to_offset = 42, or offsets = { 0 = 42 }, as the topic's only target."},
	"max_skip":       {resembles: types.Int64Type, advice: besideTopics},
	"max_replay":     {resembles: types.Int64Type, advice: besideTopics},
	"wait_for_empty": {resembles: types.StringType, advice: besideTopics},
	"trigger":        {resembles: types.StringType, advice: besideTopics},
	"not_after":      {resembles: types.StringType, advice: besideTopics},
	"direction":      {resembles: types.StringType, advice: "It is an argument of share_group_offset_plan, beside group_id."},
	"out_of_range":   {resembles: types.StringType, advice: "Move it out of the target, beside group_id."},

	"topics":  {types.DynamicType, "all_topics takes no list. Name the topics in topics, beside group_id, in its place.", true},
	"exclude": {types.DynamicType, "To leave a topic out, give it no partitions in topics, as in orders = { offsets = {} }.", true},
	"offsets": {types.MapType{ElemType: types.Int64Type}, "Offsets are for one topic: put them in topics, beside group_id.", true},
}

// withSlips adds the slips to a target's schema.
func withSlips(target map[string]schema.Attribute, isAllTopics bool) map[string]schema.Attribute {
	for name, slip := range slips {
		if slip.allTopicsOnly && !isAllTopics {
			continue
		}
		text := "Not an argument, and declared only to be refused. " + slip.advice
		switch t := slip.resembles.(type) {
		case types.ListType:
			target[name] = schema.ListAttribute{Description: text, Optional: true, ElementType: t.ElemType}
		case types.MapType:
			target[name] = schema.MapAttribute{Description: text, Optional: true, ElementType: t.ElemType}
		case basetypes.Int64Type:
			target[name] = schema.Int64Attribute{Description: text, Optional: true}
		case basetypes.StringType:
			target[name] = schema.StringAttribute{Description: text, Optional: true}
		default:
			target[name] = schema.DynamicAttribute{Description: text, Optional: true}
		}
	}
	return target
}

// splitSlips returns a target's own fields, and the names of the slips that are set in it.
func splitSlips(target attr.Value, isAllTopics bool) (own map[string]attr.Value, set []string) {
	own = target.(types.Object).Attributes()
	for _, name := range sortedKeys(own) {
		if slip, is := slips[name]; is && (isAllTopics || !slip.allTopicsOnly) {
			if dynamic, _ := own[name].(types.Dynamic); !own[name].IsNull() && !dynamic.IsUnderlyingValueNull() {
				set = append(set, name)
			}
			delete(own, name)
		}
	}
	return own, set
}

func (a selectionArguments) reportSlips(diags *diag.Diagnostics) {
	var found []keyed
	report := func(at, pointsAt path.Path, target attr.Value, isAllTopics bool) {
		_, set := splitSlips(target, isAllTopics)
		for _, name := range set {
			found = append(found, keyed{
				key: at.String(), path: pointsAt, cause: name + " is misplaced",
				summary: fmt.Sprintf("%s does not belong in %s", name, at), detail: slips[name].advice,
			})
		}
	}
	report(path.Root("all_topics"), path.Root("all_topics"), a.AllTopics, true)
	topics := a.Topics.Elements()
	pointAt := elementPaths(path.Root("topics"), topics)
	for _, topic := range sortedKeys(topics) {
		report(path.Root("topics").AtMapKey(topic), pointAt(topic), topics[topic], false)
	}
	addKeyed(diags, diag.SeverityError, found)
}
