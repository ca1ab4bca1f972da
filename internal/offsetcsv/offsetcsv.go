// Package offsetcsv reads files of offsets: what Kafka's share-group and
// consumer-group tools export, what rpk reads, and the same files after an editor
// or a spreadsheet has saved them.
//
// A misread row would move a group to the wrong place, so a text with two
// plausible meanings is refused. Every error names the fix, and the line if there
// is one.
package offsetcsv

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// MaxBytes is the size of the longest text that [Parse] reads.
const MaxBytes = 8 << 20

// Offsets are by topic, then by partition.
type Offsets map[string]map[int32]int64

// Parse returns a group's offsets, of which there may be maxRows. Rows that name no
// group are for any group. A text without offsets for this group is an error, lest a
// reset of nothing pass as complete.
func Parse(text, group string, maxRows int) (Offsets, error) {
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("the text has %d bytes, and the limit is %d MiB: export only this group", len(text), MaxBytes>>20)
	}
	source := newSource(text, group)
	rows, err := source.rows()
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, errors.New("the text is blank: export the offsets again, or if it is a rollback_csv, that reset has nothing to roll back")
	}
	table, err := newTable(rows, source.separator, group)
	if err != nil {
		return nil, err
	}
	return table.offsets(group, maxRows)
}

func (t table) offsets(group string, maxRows int) (Offsets, error) {
	offsets, others := Offsets{}, map[string]bool{}
	lines := map[names.Key]int{}
	for _, r := range t.rows {
		if err := t.checkShape(r); err != nil {
			return nil, r.errorf("%w", err)
		}
		if owner := r.at(t.group); t.group != absent && !owner.names(group) {
			others[owner.text] = true
			continue
		}
		p, offset, err := t.entry(r)
		if err != nil {
			return nil, r.errorf("%w", err)
		}
		if line, seen := lines[p]; seen {
			if earlier := offsets[p.Topic][p.Partition]; earlier != offset {
				return nil, r.errorf("%s has offset %d here and %d on line %d: remove one of the two rows", p, offset, earlier, line)
			}
			continue
		}
		if len(lines) == maxRows {
			return nil, r.errorf("one reset takes at most %d partitions: split the file, and give each part a reset of its own", maxRows)
		}
		if offsets[p.Topic] == nil {
			offsets[p.Topic] = map[int32]int64{}
		}
		offsets[p.Topic][p.Partition], lines[p] = offset, r.line
	}
	if len(offsets) == 0 {
		return nil, fmt.Errorf("no row is for group %s, only for %s: pass the ID of the group that was exported", quote(group), list(others))
	}
	if err := cmp.Or(t.checkLookalikes(group, offsets), t.checkTotal(offsets)); err != nil {
		return nil, err
	}
	return offsets, nil
}

// checkLookalikes refuses to lose a partition to a slip in its row's group, such as
// the capital letter that autocorrect adds.
func (t table) checkLookalikes(group string, offsets Offsets) error {
	core := func(id string) string {
		return strings.TrimFunc(norm.NFKC.String(id), func(r rune) bool { return isPadding(r) || unicode.IsControl(r) || r == '.' })
	}
	wanted := core(group)
	for _, r := range t.rows {
		owner := r.at(t.group)
		if t.group == absent || owner.names(group) || !strings.EqualFold(core(owner.text), wanted) {
			continue
		}
		p, _, err := t.entry(r)
		if _, covered := offsets[p.Topic][p.Partition]; err != nil || !covered {
			return r.errorf("group %s is almost %s: correct it, or remove the row if it is another group's", quote(owner.text), quote(group))
		}
	}
	return nil
}

// checkTotal refuses a spreadsheet's row of sums, which reads like a topic's.
func (t table) checkTotal(offsets Offsets) error {
	last := t.rows[len(t.rows)-1]
	topic := last.at(t.topic).bare()
	if !slices.Contains([]string{"total", "totals", "sum"}, strings.ToLower(topic)) || len(offsets[topic]) != 1 {
		return nil
	}
	var own, rest int64
	for name, partitions := range offsets {
		for _, offset := range partitions {
			if name == topic {
				own = offset
			} else {
				rest += offset
			}
		}
	}
	if own > 0 && own == rest {
		return last.errorf("the row is the sum of the others: remove it, or move it up if %s is a topic", quote(topic))
	}
	return nil
}

func (t table) entry(r row) (p names.Key, offset int64, err error) {
	if p.Topic = r.at(t.topic).bare(); p.Topic == "" {
		return p, 0, errors.New("the topic is blank: fill it in, or remove the row")
	}
	if err := names.ValidateTopic(clip(p.Topic, 300)); err != nil {
		return p, 0, err
	}
	number, err := wholeNumber("partition", r.at(t.partition).bare(), 32, t.separator)
	if err != nil {
		return p, 0, err
	}
	p.Partition = int32(number)
	offset, err = wholeNumber("offset", r.at(t.offset).bare(), 64, t.separator)
	return p, offset, err
}

func list(groups map[string]bool) string {
	const most = 5
	var quoted []string
	for _, group := range slices.Sorted(maps.Keys(groups))[:min(most, len(groups))] {
		quoted = append(quoted, quote(group))
	}
	if len(groups) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(quoted, ", "), len(groups)-most)
	}
	return strings.Join(quoted, ", ")
}

// quote keeps a message short, whatever file was passed by mistake.
func quote(text string) string { return fmt.Sprintf("%q", clip(text, 80)) }

func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "..."
}
