package offsetcsv

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/names"
)

const (
	absent = -1
	shapes = "topic,partition,offset or group,topic,partition,offset"
)

// table is a text's rows of data, and what their columns mean.
type table struct {
	rows                            []row
	separator                       byte
	group, topic, partition, offset int
	// width is the number of columns on modelLine, the header or the first row.
	width, modelLine int
}

func newTable(rows []row, separator byte, group string) (table, error) {
	start := slices.IndexFunc(rows, func(r row) bool { return !r.isTitle(separator) })
	if start < 0 {
		return table{}, rows[0].errorf("there are no offsets here or below: write each row as %s", shapes)
	}
	t := table{rows: rows[start:], separator: separator, modelLine: rows[start].line}
	t.closeGaps()

	var err error
	if first := t.rows[0]; first.hasColumnNames() {
		err = t.readHeader(group)
	} else {
		err = t.inferColumns(group)
	}
	if err != nil {
		return table{}, rows[start].errorf("%w", err)
	}
	for _, title := range rows[:start] {
		if slices.ContainsFunc(t.rows, func(r row) bool { return title.written > 1 && len(title.cells) == 1 && r.at(t.topic) == title.at(0) }) {
			return table{}, title.errorf("the partition and offset are blank: fill them in, or remove the row")
		}
	}
	return t, nil
}

// closeGaps removes columns that are blank all the way down, and the extra tabs
// that line up rows of equal length.
func (t *table) closeGaps() {
	var used [maxColumns]bool
	aligned, length := t.separator == '\t', len(t.rows[0].filled())
	for _, r := range t.rows {
		for column, c := range r.cells {
			used[column] = used[column] || !c.isBlank()
		}
		aligned = aligned && len(r.filled()) == length
	}
	// In a short row, a gap is a missing value.
	if length < 3 {
		return
	}
	for i, r := range t.rows {
		kept := r.cells[:0]
		for column, c := range r.cells {
			if !c.isBlank() || (used[column] && !aligned) {
				kept = append(kept, c)
			}
		}
		t.rows[i].cells = kept
	}
}

var (
	notLetters  = regexp.MustCompile(`\PL+`)
	columnNames = regexp.MustCompile(`^(?:` +
		`(?:share|consumer)?(group)(?:id|name)?|` +
		`(topic)(?:name)?|` +
		`(partition)(?:id|number|no|index)?|` +
		`(?:new|start|target|current|committed)?(offset))s?$`)
)

// role returns "group", "topic", "partition" or "offset" for a column's name, or "".
func (c cell) role() string {
	if len(c.text) > 40 {
		return ""
	}
	if match := columnNames.FindStringSubmatch(notLetters.ReplaceAllString(strings.ToLower(c.text), "")); match != nil {
		return strings.Join(match[1:], "")
	}
	return ""
}

func (r row) column(role string) int {
	return slices.IndexFunc(r.cells, func(c cell) bool { return c.role() == role })
}

// hasColumnNames is not fooled by a row for a topic called "offsets".
func (r row) hasColumnNames() bool {
	return !slices.ContainsFunc(r.cells, cell.looksNumeric) && slices.ContainsFunc(r.cells, func(c cell) bool { return c.role() != "" })
}

func (r row) isHeader() bool {
	// The words of a sentence about topics, partitions and offsets are no header.
	prose := slices.ContainsFunc(r.cells, func(c cell) bool { return slices.Contains([]string{"and", "by", "for", "of", "per"}, c.text) })
	return !prose && r.hasColumnNames() && r.column("topic") != absent && r.column("partition") != absent && r.column("offset") != absent
}

var digits = regexp.MustCompile(`^[0-9]+$`)

// isEntry reports whether a row ends in a topic, a partition and an offset.
func (r row) isEntry() bool {
	cells := r.filled()
	n := len(cells)
	return (n == 3 || n == 4) && names.ValidateTopic(cells[n-3].bare()) == nil && digits.MatchString(cells[n-2].bare()) && cells[n-1].looksNumeric()
}

var (
	numberStart = regexp.MustCompile(`^[-+]?[0-9]`)
	dateOrTime  = regexp.MustCompile(`^[0-9]{1,4}([-/.][0-9]{1,2}[-/.][0-9]|:[0-9]{2})`)
)

func (c cell) looksNumeric() bool {
	return numberStart.MatchString(c.bare()) && !dateOrTime.MatchString(c.bare())
}

// isTitle reports whether a line above the table can be passed over. It leans
// towards no: a damaged first row must be refused, not dropped.
func (r row) isTitle(separator byte) bool {
	cells := r.filled()
	switch {
	case r.isHeader():
		return false
	case len(cells) == 1:
		// It may be a row or a header with another separator.
		return len(reread(cells[0].text, func(r row) bool {
			return r.isEntry() || r.isHeader() || (r.written >= 3 && digits.MatchString(r.at(1).text) && len(r.cells) == 2)
		}).cells) == 0
	case separator == spaces && len(cells) > 4:
		return !cells[1].looksNumeric() && (!cells[2].looksNumeric() || !cells[3].looksNumeric())
	case slices.ContainsFunc(cells[1:], cell.looksNumeric):
		return false
	case separator == spaces:
		return r.column("topic") == absent || r.column("partition") == absent
	case len(cells) == 2:
		return r.column("partition") == absent
	}
	return !r.hasColumnNames() && slices.ContainsFunc(cells, func(c cell) bool { return strings.Contains(c.text, " ") })
}

func (t *table) readHeader(group string) error {
	header := t.rows[0]
	for i, c := range header.cells {
		if first := header.column(c.role()); c.role() != "" && first != i {
			return fmt.Errorf("both %s and %s could be the %s: remove one of the two columns", quote(header.at(first).text), quote(c.text), c.role())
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
			return fmt.Errorf("column %s holds the group's ID: name it group, so that other groups' rows are left out", quote(name.text))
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
	every := func(holds func(row) bool) bool {
		return !slices.ContainsFunc(t.rows, func(r row) bool { return !holds(r) })
	}
	switch {
	case t.width == 4 && every(mayHaveSplitOffset):
		return fmt.Errorf("this could be topic %s with an offset split at its thousands, or topic %s of a group: write offsets as plain digits, or add the header group,topic,partition,offset",
			quote(first.at(0).text), quote(first.at(1).text))
	case t.width == 3 && every(func(r row) bool { return r.written > 3 && len(r.filled()) == 3 && r.at(0).names(group) }):
		return fmt.Errorf("%s could be a topic, or the group in a row with a blank value: fill in the blank, or add the header topic,partition,offset", quote(group))
	}
	return nil
}

var splitOffset = regexp.MustCompile(`^[0-9]+ [1-9][0-9]{0,2} [0-9]{3}$`)

func mayHaveSplitOffset(r row) bool {
	return splitOffset.MatchString(r.at(1).text + " " + r.at(2).text + " " + r.at(3).text)
}

// checkShape applies to other groups' rows too: in a row of another shape, the
// group's column may hold something else.
func (t table) checkShape(r row) error {
	switch {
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
