// Package offsetcsv writes and reads files of offsets. It reads what Kafka's share-group and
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
	if offsets, ok := readOwn(text, group, maxRows); ok {
		return offsets, nil
	}
	t, err := findTable(text, group)
	if err != nil {
		return nil, err
	}
	if err := t.readColumns(group); err != nil {
		return nil, row{line: t.modelLine}.errorf("%w", err)
	}
	return t.offsets(group, maxRows)
}

func (o Offsets) set(p names.Key, offset int64) {
	if o[p.Topic] == nil {
		o[p.Topic] = map[int32]int64{}
	}
	o[p.Topic][p.Partition] = offset
}

func (t table) offsets(group string, maxRows int) (Offsets, error) {
	offsets, lines, others := Offsets{}, map[names.Key]int{}, map[string][]row{}
	for _, r := range t.rows {
		if err := t.checkShape(r); err != nil {
			return nil, r.errorf("%w", err)
		}
		if owner := r.at(t.group); t.group != absent && !owner.names(group) {
			others[owner.text] = append(others[owner.text], r)
			continue
		}
		p, offset, err := t.entry(r)
		switch earlier := offsets[p.Topic][p.Partition]; {
		case err != nil:
			return nil, r.errorf("%w", err)
		case lines[p] > 0 && earlier != offset:
			return nil, r.errorf("%s has offset %d here and %d on line %d: remove one of the two rows", p, offset, earlier, lines[p])
		case lines[p] == 0 && len(lines) == maxRows:
			return nil, r.errorf("one reset takes at most %d partitions: split the file, and give each part a reset of its own", maxRows)
		}
		offsets.set(p, offset)
		lines[p] = r.line
	}

	ids := slices.Sorted(maps.Keys(others))
	if len(offsets) == 0 {
		return nil, fmt.Errorf("no row is for group %.80q, only for %s: pass the ID of the group that was exported", group, list(ids))
	}
	// No partition may be lost to a slip in its row's group.
	for _, id := range slices.DeleteFunc(ids, func(id string) bool { return gist(id) != gist(group) }) {
		for _, r := range others[id] {
			if p, _, err := t.entry(r); err != nil || lines[p] == 0 {
				return nil, r.errorf("group %.80q is almost %.80q: correct it, or remove the row if it is another group's", id, group)
			}
		}
	}
	if last := t.rows[len(t.rows)-1]; t.isTotal(last, offsets) {
		return nil, last.errorf("the row is the sum of the others: remove it, or move it up if %q is a topic", last.at(t.topic).bare())
	}
	return offsets, nil
}

// isTotal finds a spreadsheet's row of sums, which reads like a topic's.
func (t table) isTotal(r row, offsets Offsets) bool {
	p, own, _ := t.entry(r)
	var sum int64
	for _, partitions := range offsets {
		for _, offset := range partitions {
			sum += offset
		}
	}
	return own > 0 && sum == 2*own && len(offsets[p.Topic]) == 1 && slices.Contains([]string{"total", "totals", "sum"}, strings.ToLower(p.Topic))
}

func (t table) entry(r row) (p names.Key, offset int64, err error) {
	topic := r.at(t.topic).bare()
	if topic == "" {
		return p, 0, errors.New("the topic is blank: fill it in, or remove the row")
	}
	partition, badPartition := r.at(t.partition).wholeNumber("partition", 32, t.separator)
	offset, badOffset := r.at(t.offset).wholeNumber("offset", 64, t.separator)
	return names.Partition(topic, int32(partition)), offset, cmp.Or(names.ValidateTopic(topic), badPartition, badOffset)
}

func list(groups []string) (text string) {
	const most = 5
	for _, group := range groups[:min(most, len(groups))] {
		text += fmt.Sprintf(", %.80q", group)
	}
	if len(groups) > most {
		text += fmt.Sprintf(" and %d more", len(groups)-most)
	}
	return strings.TrimPrefix(text, ", ")
}
