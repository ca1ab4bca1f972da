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
