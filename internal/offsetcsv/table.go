package offsetcsv

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	// Blank cells, or Markdown's rules around copied text and below a table's header.
	emptyLine = regexp.MustCompile("^(```[a-z]*|[|: -]*---[|: -]*|([,;|\\s]|\"\")*)$")
	kcatLine  = regexp.MustCompile(`^(\S+)\s+\[([^\]]*)\]\s+offset\b`)
	clock     = regexp.MustCompile(`^\W*([0-9-]{10}[ T])?[0-9]{1,2}:[0-9]{2}:[0-9]{2}\b`)
	// A number as a cell; two between spaces; only a few words as cells; a topic with blank cells, or with part of its numbers.
	likeRow = regexp.MustCompile(`[,;|\t]\s*"?[0-9][0-9 ]*"?\s*([,;|\t]|$)|\S\s+\[?[0-9]+(\]\s+offset)?\s+-?[0-9]+(:?\s|$)|` +
		`^[^,;\s]+([,;\t][^,;\s]+){2,3}$|^[a-z][\w.-]*([,;]{2,}| +\w +[0-9]+|[ :]+\[?[0-9]{1,3}\]?([ :].{0,20})?)$`)
)

// A table is what the lines so far have shown of the columns.
type table struct {
	// columns are fields without a cell, and nil above the header or the first row.
	columns   []field
	hasHeader bool
	separator string
	// header is its line.
	header string
}

func readTable(text, group string) (entries []entry, err error) {
	t := table{separator: ","}
	// Above a header, anything is a title. Without one, a damaged row must not be dropped as such.
	var titles []title
	for line := 1; text != ""; {
		first, rest := cutBefore(text, "\r\n")
		first = strings.TrimFunc(first, isPadding)
		isOwnID := strings.HasPrefix(group, "#") && strings.HasPrefix(first, group)
		isComment := strings.HasPrefix(first, "#") && !isOwnID
		r := t.cut(text, first)
		if isComment {
			r = t.cut(first[1:], first)
		} else if kcatLine.MatchString(first) && !r.isEntry() {
			r = cutRow(kcatLine.ReplaceAllString(first, "$1 $2"), spaces)
		} else if t.columns != nil || r.isEntry() {
			rest = r.rest
		}
		isTime := clock.MatchString(first) && (r.separator == ":" || !r.isEntry())

		switch {
		case r.isHeader() && (!isComment || t.columns == nil): // Files that were joined repeat theirs.
			t, titles = headerOf(r, strings.TrimLeft(first, "# ")), nil
		case isComment || emptyLine.MatchString(first):
		case t.columns == nil && isTime:
		case t.columns == nil && !r.isEntry():
			titles = append(titles, title{line, first})
		default:
			e, err := t.entry(r, first, fmt.Sprint("line ", line))
			if err := cmp.Or(findDamagedRow(titles, first), err); err != nil {
				return nil, err
			}
			entries, titles = append(entries, e), nil
		}
		rest = strings.TrimLeft(rest, "\r\n")
		read := text[:len(text)-len(rest)]
		line += max(strings.Count(read, "\n"), strings.Count(read, "\r"))
		text = rest
	}
	return entries, findDamagedRow(titles, "")
}

type title struct {
	line int
	text string
}

var lastTwoNumbers = regexp.MustCompile(`[0-9]+\W+[0-9]+\W*$`)

// findDamagedRow refuses a title that is like a row, or that starts as the first row does and goes on with a number.
func findDamagedRow(titles []title, firstRow string) error {
	for _, t := range titles {
		rest, startsAlike := strings.CutPrefix(t.text, lastTwoNumbers.ReplaceAllString(firstRow, ""))
		if likeRow.MatchString(t.text) || firstRow != "" && startsAlike && strings.IndexAny(rest, "0123456789") == 0 {
			return fmt.Errorf("line %d: this looks like a damaged row: write it as [group,]topic,partition,offset with whole numbers, "+
				"or add a header that names the columns. If it is a title, start it with #", t.line)
		}
	}
	return nil
}

// cut takes the first separator that makes sense of the row, and failing that the table's.
func (t table) cut(text, firstLine string) row {
	for _, separator := range slices.Concat([]string{t.separator}, separators) {
		if separator != t.separator && !strings.ContainsAny(firstLine, separator) {
			continue
		}
		if r := cutRow(text, separator); t.fits(r) {
			return r
		}
	}
	return cutRow(text, t.separator)
}

func (t table) fits(r row) bool {
	if t.hasHeader {
		return len(r.cells) == len(t.columns)
	}
	return r.isEntry() || r.isHeader()
}

func headerOf(r row, line string) table {
	t := table{hasHeader: true, separator: r.separator, header: line}
	for _, c := range r.cells {
		t.columns = append(t.columns, field{name: c.text, role: roleOf(c.text)})
	}
	return t
}

var defaultColumns = []field{{name: "group", role: "group"}, {name: "topic", role: "topic"}, {name: "partition", role: "partition"}, {name: "offset", role: "offset"}}

func (t *table) entry(r row, line, place string) (entry, error) {
	if t.hasHeader && t.separator == spaces {
		if err := checkSpacing(t.header, line, len(r.cells) < len(t.columns)); err != nil {
			return entry{}, fmt.Errorf("%s: %w", place, err)
		}
	}
	if t.columns == nil {
		t.columns, t.separator = defaultColumns[4-len(r.filled()):], r.separator
	}
	if !t.hasHeader && r.isEntry() && len(r.filled()) == len(t.columns) {
		r.cells = r.filled()
	}
	var fields []field
	for i, c := range r.cells {
		hasName := i < len(t.columns) && t.columns[i].name != ""
		if hasName || i == 0 { // A first column without a name may number the rows.
			fields = append(fields, field{t.columns[i].name, t.columns[i].role, c})
		} else if c.text != "" {
			return entry{}, fmt.Errorf("%s: column %d is one too many: give every row the same columns, and write offsets as plain digits", place, i+1)
		}
	}
	return entry{place, fields}, nil
}
