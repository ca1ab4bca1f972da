package campaign

import (
	"fmt"

	"github.com/zclconf/go-cty/cty"
)

// This file writes a config as Terraform would have read it.

// arguments are those of a block. What they lack is null.
type arguments map[string]cty.Value

func (a arguments) setText(name, text string) {
	if text != "" {
		a[name] = cty.StringVal(text)
	}
}

func (a arguments) setLimit(name string, limit int) {
	if limit > 0 {
		a[name] = cty.NumberIntVal(int64(limit))
	}
}

// types names the resource, and the data source of its plan if it has one.
func (c config) types() (resource, dataSource string) {
	switch {
	case c.isRedrive:
		return "share_redrive", "share_redrive_plan"
	case c.isFleet():
		return "share_fleet_reset", "share_fleet_plan"
	case c.pinned:
		return "share_group_offset_reset", "share_group_offset_plan"
	}
	return "share_group_offset_reset", ""
}

// whereTo has the arguments of the data source. The direct form gives them to the resource.
func (c config) whereTo() arguments {
	a := arguments{"out_of_range": cty.StringVal("clamp")}
	a.setText("group_id", c.group)
	a.setText("direction", c.onlyDirection())
	c.selection.addTo(a)
	if c.backup != nil {
		a.setText("backup", c.backup.text)
		a.setText("match_by", c.matchBy)
		return a
	}
	topics := arguments{}
	for topic, b := range c.topics {
		topics[topic] = b.value()
	}
	if len(topics) > 0 || c.allTopics == (block{}) {
		a["topics"] = cty.ObjectVal(topics)
	}
	if c.allTopics != (block{}) {
		a["all_topics"] = c.allTopics.value()
	}
	return a
}

// howTo has the arguments that are always the resource's.
func (c config) howTo() arguments {
	a := arguments{"create_group": cty.True}
	a.setText("trigger", c.trigger)
	a.setLimit("max_replay", c.maxReplay)
	a.setLimit("max_skip", c.maxSkip)
	if c.continues {
		a.setText("on_failure", "continue")
	}
	if len(c.resolve) == 0 {
		return a
	}
	decisions := arguments{}
	for key, decision := range c.resolve {
		decisions.setText(key, decision)
	}
	a["resolve"] = cty.MapVal(decisions)
	if c.isFleet() {
		byGroup := arguments{}
		for _, group := range groups {
			byGroup[group] = cty.MapVal(decisions)
		}
		a["resolve"] = cty.MapVal(byGroup)
	}
	return a
}

func (s selection) addTo(a arguments) {
	if s.pattern != nil {
		a.setText("group_pattern", s.pattern.String())
	}
	if s.exclude != nil {
		a.setText("exclude_pattern", s.exclude.String())
	}
	if s.ids != nil {
		a["group_ids"] = textList(s.ids)
	}
}

func (b block) value() cty.Value {
	var partitions []cty.Value
	skips := arguments{}
	for partition, selected := range b.only {
		if selected {
			partitions = append(partitions, cty.NumberIntVal(int64(partition)))
			skips[fmt.Sprint(partition)] = cty.TupleVal([]cty.Value{cty.NumberIntVal(b.number)})
		}
	}
	fields := arguments{b.kind: cty.StringVal(b.text)}
	switch {
	case b.kind == "skip":
		return cty.ObjectVal(arguments{b.kind: cty.ObjectVal(skips)})
	case b.target == deletion:
		fields[b.kind] = cty.True
	case b.number != 0:
		fields[b.kind] = cty.NumberIntVal(b.number)
	}
	if b.narrowed {
		fields["partitions"] = cty.TupleVal(partitions)
	}
	return cty.ObjectVal(fields)
}

func textList(texts []string) cty.Value {
	values := make([]cty.Value, len(texts))
	for i, text := range texts {
		values[i] = cty.StringVal(text)
	}
	return cty.ListVal(values)
}
