package wording

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxMergedKeys keeps a warning on one screen.
const maxMergedKeys = 50

// Merge makes one warning of those with the same cause, in the place of the first. It lists the keys of the others.
// A different warning about the first's own key stays, as that list could not tell the two apart.
func Merge(warnings []Note) (merged []Note) {
	first, others := map[Kind]int{}, map[int][]string{}
	for _, note := range warnings {
		mayMerge := note.IsOneOfMany && !note.IsFailedWrite
		at, isRepeat := first[note.Kind]
		switch {
		case !mayMerge:
			merged = append(merged, note)
		case !isRepeat:
			first[note.Kind] = len(merged)
			merged = append(merged, note)
		case note.About() != merged[at].About():
			others[at] = append(others[at], note.About())
		case !slices.Contains(merged[at:], note):
			merged = append(merged, note)
		}
	}
	for at, keys := range others {
		keys = slices.Compact(keys)
		note := &merged[at]
		note.Summary += fmt.Sprintf(" (and %s)", count(len(keys), "similar warning"))
		note.Detail = joinParagraphs([]string{note.Detail, "The same cause applies to " + listUpTo(maxMergedKeys, keys) + "."})
	}
	return merged
}

// About names what the note is about, for a list.
func (n Note) About() string {
	if n.Subject != "" {
		return n.Subject
	}
	var parts []string
	if n.Group != "" {
		parts = append(parts, strconv.Quote(n.Group))
	}
	if n.Key.Topic != "" {
		parts = append(parts, n.Key.String())
	}
	return strings.Join(parts, " ")
}
