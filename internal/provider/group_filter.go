package provider

import (
	"regexp"
	"slices"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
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
