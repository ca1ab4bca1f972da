package wording

import (
	"fmt"
	"regexp"

	"terraform.local/kafka/terraform-provider-share/internal/fleet"
)

const patternAdvice = `A pattern is one regular expression, and not a list: "^(a|b)$" matches the groups a and b.`

// remarksOnSelection hold for a run that has begun too, as each plan can leave other groups out.
var remarksOnSelection = []remarkText{
	{fleet.NoGroupExcluded, "pattern", "exclude_pattern leaves no group out, as %s matches none of the selected groups", patternAdvice},
	{fleet.NothingExcluded, "name", "exclude_topics has %s that the fleet has no target in", "Check the spelling."},
	{fleet.NotInBackup, "group", "group_ids has %s that the backup lacks", "Such a group is not restored. Check the spelling."},
}

// NoGroupMatches is for a group_pattern that picks none of the cluster's share groups.
func NoGroupMatches(pattern *regexp.Regexp) Note {
	return Note{
		Argument: "group_pattern",
		Summary:  fmt.Sprintf("No share group matches %q", pattern),
		Detail:   "Check the pattern, and that the principal may DESCRIBE the groups. " + patternAdvice,
	}
}

// NoRunMatches is for a group_pattern that picks none of the journal's runs.
func NoRunMatches(pattern *regexp.Regexp) Note {
	return Note{Argument: "group_pattern", Summary: fmt.Sprintf("The journal has no run of a group that matches %q", pattern), Detail: patternAdvice}
}
