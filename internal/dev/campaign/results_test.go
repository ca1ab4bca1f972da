package campaign

import (
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// results are a resource's attributes, as a user reads them.
type results struct {
	complete bool
	// outcomes is by key for one reset, and by group for a fleet.
	outcomes map[string]string
	// errors is by group, and then by key.
	errors  map[string]map[string]string
	isFleet bool

	// Only one reset shows these.
	offsets, rollback map[string]int64
}

func resultsOf(c config, state cty.Value) results {
	shown := results{
		complete: state.GetAttr("complete").True(), outcomes: texts(state.GetAttr("outcomes")),
		errors: map[string]map[string]string{}, isFleet: c.isFleet(),
	}
	if c.isFleet() {
		for group, errors := range state.GetAttr("errors").AsValueMap() {
			shown.errors[group] = texts(errors)
		}
		return shown
	}
	shown.errors[c.group] = texts(state.GetAttr("errors"))
	shown.offsets, shown.rollback = numbers(state.GetAttr("start_offsets")), map[string]int64{}
	for _, row := range strings.Fields(state.GetAttr("rollback_csv").AsString()) {
		fields := strings.Split(row, ",")
		shown.rollback[fields[0]+":"+fields[1]] = must(strconv.ParseInt(fields[2], 10, 64))
	}
	return shown
}

func texts(value cty.Value) map[string]string {
	all := map[string]string{}
	for key, text := range value.AsValueMap() {
		all[key] = text.AsString()
	}
	return all
}

// numbers has 0 for a null.
func numbers(value cty.Value) map[string]int64 {
	all := map[string]int64{}
	for key, number := range value.AsValueMap() {
		if all[key] = 0; !number.IsNull() {
			all[key], _ = number.AsBigFloat().Int64()
		}
	}
	return all
}

// outcome is "" for an entry that is not listed. A fleet shows only each group's least settled outcome,
// and which entries have errors. So one that has none is "settled", and any other has its group's.
func (s results) outcome(group, key string) string {
	switch {
	case !s.isFleet:
		return s.outcomes[key]
	case s.outcomes[group] == "", s.errors[group][key] != "":
		return s.outcomes[group]
	case s.errors[group]["*"] != "":
		return "not_attempted"
	}
	return "settled"
}

// isHeld reports whether an entry's error says that it waits for a decision.
func (s results) isHeld(group, key string) bool {
	return strings.Contains(s.errors[group][key], "(Held: ")
}

// claims reports whether an entry that the run has sent is shown as done.
func (s results) claims(group, key string) bool {
	outcome := s.outcome(group, key)
	return outcome == "succeeded" || outcome == "settled"
}
