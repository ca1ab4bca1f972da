package fleet

import (
	"regexp"
	"slices"
)

// Selection says which groups a fleet has. Plans store it.
type Selection struct {
	// IDs are in order, or nil for any group that the cluster lists.
	IDs []string `json:"ids"`
	// Pattern narrows those, unless it is nil. So does Exclude.
	Pattern *regexp.Regexp `json:"pattern,omitempty"`
	Exclude *regexp.Regexp `json:"exclude,omitempty"`
}

// Has reports whether a group, if it exists, is selected.
func (s Selection) Has(group string) bool {
	isMatch := s.Pattern == nil || s.Pattern.MatchString(group)
	isExcluded := s.Exclude != nil && s.Exclude.MatchString(group)
	return (s.IDs == nil || s.Names(group)) && isMatch && !isExcluded
}

// Names reports whether a group is among the IDs.
func (s Selection) Names(group string) bool {
	_, isNamed := slices.BinarySearch(s.IDs, group)
	return isNamed
}

func (s Selection) among(groups []string) []string {
	return slices.DeleteFunc(slices.Clone(groups), func(group string) bool { return !s.Has(group) })
}

// remarkOn names the parts of a selection that have no effect among the groups that there are to pick from, which are in order.
func (s Selection) remarkOn(groups []string, remarks *Remarks) {
	for _, id := range s.IDs {
		if _, isThere := slices.BinarySearch(groups, id); !isThere && s.Has(id) {
			remarks.add(NotInBackup, id)
		}
	}
	unexcluded := Selection{IDs: s.IDs, Pattern: s.Pattern}.among(groups)
	if s.Exclude != nil && !slices.ContainsFunc(unexcluded, s.Exclude.MatchString) {
		remarks.add(NoGroupExcluded, s.Exclude.String())
	}
}
