package provider

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

const groupPatternDescription = "Only groups whose ID this regular expression (RE2) matches anywhere, such as `^billing-`. Defaults to all."

// groupFilter picks groups. A nil field lets all through.
type groupFilter struct {
	pattern *regexp.Regexp
	states  []string
}

func (f groupFilter) admits(id, state string) bool {
	return (f.pattern == nil || f.pattern.MatchString(id)) && (f.states == nil || slices.Contains(f.states, strings.ToLower(state)))
}

// pick returns the IDs of the listed groups that pass, in order.
func (f groupFilter) pick(listing kafka.Listing) []string {
	return slices.DeleteFunc(sortedKeys(listing.States), func(id string) bool { return !f.admits(id, listing.States[id]) })
}

// unmatched has a warning if the pattern matches none of the groups, of which all could be listed.
func (f groupFilter) unmatched(listing kafka.Listing) []keyed {
	if f.pattern == nil || len(listing.Gaps) > 0 || slices.ContainsFunc(sortedKeys(listing.States), f.pattern.MatchString) {
		return nil
	}
	return []keyed{noGroupMatches(f.pattern)}
}

func noGroupMatches(pattern *regexp.Regexp) keyed {
	note := wording.NoGroupMatches(pattern)
	return keyed{path: path.Root(note.Argument), summary: note.Summary, detail: note.Detail}
}
