package provider

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/hashicorp/terraform-plugin-framework/path"
)

var (
	// Only these can stand for all topics, as they name no partition.
	wholeTopicTargets = []string{"to", "to_offset", "to_datetime", "by_duration", "shift_by", "from_group", "undo", "delete"}
	targetNames       = slices.Concat([]string{"offsets", "skip"}, wholeTopicTargets)
	modifiers         = []string{"partitions", "missing"}
)

func (r targetReader) knowsKeys(at path.Path, fields attributes, known []string) bool {
	unknown := slices.DeleteFunc(sortedKeys(fields), func(key string) bool { return slices.Contains(known, key) })
	for _, key := range unknown {
		r.check(at, fmt.Errorf("%q is not a key of a target. %s", key, adviceOnKey(key, known)))
	}
	return len(unknown) == 0
}

func adviceOnKey(key string, known []string) string {
	switch {
	case key == "offsets":
		return "Offsets are for one topic: put them in topics, beside group_id."
	case key == "skip":
		return "The offsets to skip are for one topic: put them in topics, beside group_id."
	case key == "topics" || key == "exclude":
		return "Name topics in topics, beside group_id. To leave one out of all_topics, give it no partitions there, as in orders = { offsets = {} }."
	case selectionArguments{}.byName()[key] != nil:
		return "Move it out of the target, beside group_id."
	case resetArgumentsSchema()[key] != nil:
		return "Move it out of the target, to the top level of the reset."
	}
	likeness := func(name string) float64 { return levenshtein.Match(strings.ToLower(key), name, nil) }
	nearest := slices.MaxFunc(known, func(a, b string) int { return cmp.Compare(likeness(a), likeness(b)) })
	return fmt.Sprintf("The nearest one is %q.", nearest)
}

// chosenTarget returns the name of the one target that is set, or "".
func (r targetReader) chosenTarget(at path.Path, fields attributes, offered []string) string {
	var chosen []string
	mayBeChosen := false
	for _, name := range offered {
		value, isGiven := fields[name]
		switch {
		case !isGiven:
		case !value.IsKnown():
			mayBeChosen = true
		case name != "delete":
			chosen = append(chosen, name)
		default:
			// delete = false is as good as unset, so that it can be conditional.
			if isOn, isRead := scalar(r.reader, at.AtName(name), value, parseFlag); isOn || !isRead {
				chosen = append(chosen, name)
			}
		}
	}
	switch {
	case len(chosen) == 1:
		return chosen[0]
	case len(chosen) > 1:
		r.check(at, fmt.Errorf("a topic takes exactly one target, and this has %s", strings.Join(chosen, " and ")))
	case !mayBeChosen:
		r.check(at, fmt.Errorf("no target is set: give exactly one of %s", strings.Join(offered, ", ")))
	}
	return ""
}
