package offsetcsv

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
)

const (
	absent = -1
	shapes = "topic,partition,offset or group,topic,partition,offset"
)

// table is a text's rows of data, and what their columns mean.
type table struct {
	rows                            []row
	separator                       rune
	group, topic, partition, offset int
	// width is the number of columns on modelLine, the header or the first row.
	width, modelLine int
}

func (t *table) readColumns(group string) error {
	t.modelLine = t.rows[0].line
	t.closeGaps()
	if t.rows[0].hasColumnNames() {
		return t.readHeader(group)
	}
	return t.inferColumns(group)
}

// closeGaps removes columns that are blank all the way down, and the extra tabs
// that line up rows of equal length.
func (t *table) closeGaps() {
	used := map[int]bool{}
	aligned, length := t.separator == '\t', len(t.rows[0].filled())
	if length < 3 {
		return // In a short row, a gap is a missing value.
	}
	for _, r := range t.rows {
		for column, c := range r.cells {
			used[column] = used[column] || !c.isBlank()
		}
		aligned = aligned && len(r.filled()) == length
	}
	for i, r := range t.rows {
		t.rows[i].cells = r.cells[:0]
		for column, c := range r.cells {
			if !c.isBlank() || (used[column] && !aligned) {
				t.rows[i].cells = append(t.rows[i].cells, c)
			}
		}
	}
}

func (t *table) readHeader(group string) error {
	header := t.rows[0]
	for i, c := range header.cells {
		if first := header.column(c.role()); c.role() != "" && first != i {
			return fmt.Errorf("both %q and %q could be the %s: remove one of the two columns", header.at(first).text, c.text, c.role())
		}
	}
	for _, role := range []string{"topic", "partition", "offset"} {
		if header.column(role) == absent {
			return fmt.Errorf("the header has no %s column: name the columns %s", role, shapes)
		}
	}
	t.group, t.topic, t.partition, t.offset = header.column("group"), header.column("topic"), header.column("partition"), header.column("offset")
	t.width = len(header.cells)

	// Files that were joined repeat their header.
	t.rows = slices.DeleteFunc(slices.Clone(t.rows), func(r row) bool { return slices.Equal(r.cells, header.cells) })
	if len(t.rows) == 0 {
		return errors.New("the header has no rows below it: export the offsets again")
	}
	for column, name := range header.cells {
		if t.group == absent && name.role() == "" && slices.ContainsFunc(t.rows, func(r row) bool { return r.at(column).names(group) }) {
			return fmt.Errorf("column %.80q holds the group's ID: name it group, so that other groups' rows are left out", name.text)
		}
	}
	return nil
}

// inferColumns takes the shape of a table with no header from its first row.
func (t *table) inferColumns(group string) error {
	first := t.rows[0]
	lacksOffset := len(first.cells) == 3 && !first.at(1).isBlank() && !first.at(1).looksNumeric() && first.at(2).looksNumeric() &&
		(first.written > 3 || first.at(0).names(group))
	switch {
	case !slices.ContainsFunc(first.cells, cell.looksNumeric) || first.written < 3:
		return fmt.Errorf("this is neither a row nor a header of %s: correct it, or start the line with # if it is a title", shapes)
	case len(first.cells) > 4:
		return fmt.Errorf("the row has %d columns: write it as %s, or add a header that names the columns", len(first.cells), shapes)
	case len(first.cells) == 4 || lacksOffset:
		t.group, t.topic, t.partition, t.offset, t.width = 0, 1, 2, 3, 4
	default:
		t.group, t.topic, t.partition, t.offset, t.width = absent, 0, 1, 2, 3
	}

	// A topic can be named like a number, or like its group.
	switch {
	case t.width == 4 && !slices.ContainsFunc(t.rows, func(r row) bool {
		return !splitOffset.MatchString(r.at(1).text + " " + r.at(2).text + " " + r.at(3).text)
	}):
		return fmt.Errorf("this could be topic %.80q with an offset split at its thousands, or topic %.80q of a group: write offsets as plain digits, or add the header group,topic,partition,offset",
			first.at(0).text, first.at(1).text)
	case t.width == 3 && !slices.ContainsFunc(t.rows, func(r row) bool { return r.written <= 3 || len(r.filled()) != 3 || !r.at(0).names(group) }):
		return fmt.Errorf("%.80q could be a topic, or the group in a row with a blank value: fill in the blank, or add the header topic,partition,offset", group)
	}
	return nil
}

var splitOffset = regexp.MustCompile(`^[0-9]+ [1-9][0-9]{0,2} [0-9]{3}$`)

// checkShape applies to other groups' rows too: in a row of another shape, the
// group's column may hold something else.
func (t table) checkShape(r row) error {
	switch {
	case r.unpairedQuote:
		return errors.New(`the quotes do not pair up: put them around a whole value, and write one inside it as ""`)
	case len(r.cells) > t.width:
		return fmt.Errorf("the row has %d columns and line %d has %d: give every row the same columns, and write offsets as plain digits", len(r.cells), t.modelLine, t.width)
	case r.written <= max(t.group, t.topic, t.partition, t.offset) && r.line != t.modelLine:
		return fmt.Errorf("the row has only %d of the %d columns of line %d: complete it with the same separator, or start the line with # if it is a note", r.written, t.width, t.modelLine)
	case t.group != absent && r.at(t.group).isBlank():
		return errors.New("the group is blank: fill it in, or remove the row")
	case t.group != absent && r.at(t.offset).isBlank():
		return errors.New("the offset is blank: fill it in, or remove the row")
	}
	return nil
}
