package offsetcsv

import (
	"encoding/csv"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// row has no blank cells at its end.
type row struct {
	line  int
	cells []cell
	// written counts the cells in the text, those blank ones too.
	written int
	// commented marks a header behind a #, which may have any separator.
	commented, unpairedQuote bool
}

func (r row) at(column int) cell {
	if column < 0 || column >= len(r.cells) {
		return cell{}
	}
	return r.cells[column]
}

func (r row) filled() []cell { return slices.DeleteFunc(slices.Clone(r.cells), cell.isBlank) }

func (r row) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %w", r.line, fmt.Errorf(format, args...))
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

// isEntry reports whether a row ends in a topic, a partition and an offset.
func (r row) isEntry() bool {
	cells := r.filled()
	n := len(cells)
	return (n == 3 || n == 4) && digits.MatchString(cells[n-2].bare()) && cells[n-1].looksNumeric() && names.ValidateTopic(cells[n-3].bare()) == nil
}

// spaces stands for any run of spaces and tabs.
const spaces = ' '

// separators has first those least likely to be part of a value.
const separators = "\t;,| :"

// fence is Markdown's, around text copied from a ticket or below a table's header.
var fence = regexp.MustCompile("^(```[a-z]* *|[|: -]*---[|: -]*)$")

// split returns the rows that are not blank, and no comment but one that is a header.
func split(text string, separator rune, group string) (rows []row) {
	for rest, line := unpad(text, separator), 1; rest != ""; {
		first, _, _ := strings.Cut(rest, "\n")
		r, length := row{}, len(first)
		first = strings.TrimLeftFunc(first, isPadding)
		if comment, ok := strings.CutPrefix(first, "#"); ok && (!strings.HasPrefix(group, "#") || !strings.HasPrefix(first, group)) {
			r = reread(comment, row.isHeader)
			r.commented = true
		} else if first != "" && !fence.MatchString(first) {
			r, length = cutRow(rest, separator)
		}
		if r.line = line; len(r.cells) > 0 {
			rows = append(rows, r)
		}
		line += 1 + strings.Count(rest[:length], "\n")
		rest = strings.TrimPrefix(rest[length:], "\n")
	}
	return rows
}

// unpad removes the padding around quoted cells, which encoding/csv would take for text.
func unpad(text string, separator rune) string {
	if separator == spaces {
		text = strings.ReplaceAll(text, "\t", " ")
	}
	padding := `[` + strings.Replace("\t \u00a0\u2000-\u200b\u202f\u3000\ufeff", string(separator), "", 1) + `]*`
	return regexp.MustCompile(`(?m)(^|`+regexp.QuoteMeta(string(separator))+`)`+padding+`("(?:[^"]|"")*")`+padding).ReplaceAllString(text, "$1$2")
}

// cutRow reads the row at the start of text, and says how long it is without its line end.
func cutRow(text string, separator rune) (r row, length int) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = separator, true, separator == spaces
	values, _ := reader.Read() // With lazy quotes it fails only on an empty text.
	source := strings.TrimSuffix(text[:reader.InputOffset()], "\n")
	lines := strings.SplitAfter(source, "\n")
	for i, value := range values {
		line, column := reader.FieldPos(i)
		c := cell{text: strings.TrimFunc(value, isPadding)}
		if strings.HasPrefix(lines[line-1][column-1:], `"`) {
			c = cell{text: value, quoted: true}
		}
		if c.quoted && !strings.Contains(source, inQuotes(value)) {
			r, _ = cutRow(strings.ReplaceAll(lines[0], `"`, ""), separator)
			r.unpairedQuote = true
			return r, len(strings.TrimSuffix(lines[0], "\n"))
		}
		if r.written++; !c.isBlank() {
			r.cells = append(append(r.cells, make([]cell, i-len(r.cells))...), c)
		}
	}
	return r, len(source)
}

// reread returns a line as the first separator that makes it fit splits it, or an empty row.
func reread(line string, fits func(row) bool) row {
	for _, separator := range strings.TrimSuffix(separators, ":") { // A time of day is no row.
		if r, _ := cutRow(unpad(line, separator), separator); fits(r) {
			return r
		}
	}
	return row{}
}
