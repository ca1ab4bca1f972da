package wording

import (
	"fmt"
	"slices"
	"strconv"
)

// remarks has the first note of each kind, with the groups that have one.
type remarks []*remark

type remark struct {
	first  Note
	groups []string
}

func (r *remarks) add(group string, notes []Note) {
	for _, note := range inGroup(group, notes) {
		i := slices.IndexFunc(*r, func(other *remark) bool { return other.first.Kind == note.Kind })
		if i < 0 {
			i = len(*r)
			*r = append(*r, &remark{first: note})
		}
		(*r)[i].groups = append((*r)[i].groups, strconv.Quote(group))
	}
}

func (r remarks) paragraphs() (paragraphs []string) {
	for _, remark := range r {
		text := remark.first.Summary + ". " + remark.first.Detail
		if others := slices.Compact(remark.groups)[1:]; len(others) > 0 {
			text = joinSentences(text, fmt.Sprintf("The same kind of remark applies to %s.", List(others)))
		}
		paragraphs = append(paragraphs, text)
	}
	return paragraphs
}
