package wording

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// These are the lines to paste that have a value in them. Tests read each back with HCL's parser or with bash,
// and fail for one that they do not know, or that is put together anywhere else.

func resolveLine(key names.Key, decision request.Decision) line {
	return hcl("resolve = { %v = %v }", key, decision)
}

func fleetResolveLine(group string, key names.Key, decision request.Decision) line {
	return hcl("resolve = { %v = { %v = %v } }", group, key, decision)
}

// textLine sets an argument to a text.
func textLine(argument line, text string) line { return hcl("%v = %v", argument, text) }

func numberLine(argument line, number int64) line { return hcl("%v = %v", argument, number) }

// listLine sets an argument to a list of texts.
func listLine(argument line, texts []string) line { return hcl("%v = %v", argument, texts) }

// mapLine sets an argument to a map with one element.
func mapLine(argument line, key, text string) line {
	return hcl("%v = { %v = %v }", argument, key, text)
}

func renameLine(renames map[string]string) line {
	var pairs []string
	for _, topic := range slices.Sorted(maps.Keys(renames)) {
		pairs = append(pairs, string(hcl("%v = %v", topic, renames[topic])))
	}
	return hcl("rename_topics = { %v }", line(strings.Join(pairs, ", ")))
}

func undoLine(trigger string) line { return hcl("all_topics = { undo = %v }", trigger) }

func toEarliestLine(p names.Key) line {
	return hcl(`topics = { %v = { to = "earliest", partitions = [%v] } }`, p.Topic, p.Partition)
}

// excludeGroupsLine leaves out just these groups, and those that are left out already.
func excludeGroupsLine(groups []string, already *regexp.Regexp) line {
	literals := make([]string, len(groups))
	for i, group := range groups {
		literals[i] = regexp.QuoteMeta(group)
	}
	pattern := "^(" + strings.Join(literals, "|") + ")$"
	if already != nil {
		pattern += "|" + already.String()
	}
	return textLine("exclude_pattern", pattern)
}

func grantJournalCommand(topic string) line {
	return shell(
		[]string{"kafka-acls.sh", "--bootstrap-server", "BROKER", "--add", "--allow-principal", "PRINCIPAL", "--topic", topic},
		[]string{"--operation", "Read", "--operation", "Write", "--operation", "DescribeConfigs", "--operation", "Create"},
	)
}

func createTopicCommand(topic string, settings []string) line {
	rows := [][]string{{"kafka-topics.sh", "--bootstrap-server", "BROKER", "--create", "--topic", topic, "--partitions", "1"}}
	for _, setting := range settings {
		rows = append(rows, []string{"--config", setting})
	}
	return shell(rows...)
}

func alterTopicCommand(topic string, settings []string) line {
	return shell([]string{"kafka-configs.sh", "--bootstrap-server", "BROKER", "--alter", "--topic", topic, "--add-config", strings.Join(settings, ",")})
}

func upgradeFeatureCommand(feature string) line {
	return shell([]string{"kafka-features.sh", "--bootstrap-server", "BROKER", "upgrade", "--feature", feature})
}
