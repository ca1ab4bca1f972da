package offsetcsv

import (
	"fmt"
	"html"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

var (
	formula = regexp.MustCompile(`^\s*[-=+@]`)
	// A note after a tab or a line break, tags, a link's target, a list's number, colours, escapes and what is invisible.
	markup = regexp.MustCompile(`[\t\n](?s:.*)|</?\w[^>]*>|\]\(.*\)|^[0-9]+[.)] |\x1b\[[0-9;]*m|[\\\p{Cf}]`)
	dashes = regexp.MustCompile(`\p{Pd}`)
)

// mostEscaped is id behind as many apostrophes as any of the IDs has before it.
func mostEscaped(id string, ids []string) string {
	most := id
	for _, other := range ids {
		if strings.TrimLeft(other, "'") == id && len(other) > len(most) {
			most = other
		}
	}
	return most
}

// entriesOf returns the group's entries, and those whose ID may be a damaged form of the group's.
func entriesOf(group string, entries []entry) (own, lookalikes []entry, err error) {
	byID := map[string][]entry{}
	for _, e := range entries {
		if err := e.check(group); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", e.place, err)
		}
		id := e.at("group").text
		byID[id] = append(byID[id], e)
	}
	ids := slices.Sorted(maps.Keys(byID))
	written := spellingOf(group, ids)
	own = slices.Concat(byID[""], byID[written])
	if len(own) == 0 {
		return nil, nil, fmt.Errorf("no row is for group %.80q, only for IDs such as %.80q: pass the ID of the group that was exported", group, ids[:min(len(ids), 5)])
	}
	plain := plainID(written)
	for _, id := range ids {
		meantToDiffer := own[0].quotesOnlyGroup() && byID[id][0].quotesOnlyGroup()
		if id != written && id != "" && !meantToDiffer && plainID(id) == plain {
			lookalikes = append(lookalikes, byID[id]...)
		}
	}
	return own, lookalikes, nil
}

func (e entry) quotesOnlyGroup() bool { return e.at("group").quoted && !e.at("topic").quoted }

// spellingOf finds the group among a file's IDs: as it is, or else escaped or between marks.
func spellingOf(group string, ids []string) string {
	if slices.Contains(ids, group) {
		return group
	}
	if formula.MatchString(group) {
		return mostEscaped(group, ids)
	}
	if i := slices.IndexFunc(ids, func(id string) bool { return cell{text: id}.bare() == group }); i >= 0 {
		return ids[i]
	}
	return group
}

// plainID is what is left of an ID whatever a ticket, a chat or autocorrect did to it. Backups quote
// the IDs that share one, so if this took more IDs for alike, it would refuse older backups.
func plainID(id string) string {
	plain := markup.ReplaceAllString(html.UnescapeString(strings.TrimSpace(id)), "")
	plain = dashes.ReplaceAllString(norm.NFKC.String(plain), "-")
	if word := strings.TrimFunc(plain, func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }); word != "" {
		return strings.ToLower(word)
	}
	return plain
}
