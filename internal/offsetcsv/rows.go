package offsetcsv

import (
	"errors"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// cell is one value, without the padding around it.
type cell struct {
	text   string
	quoted bool
}

// isPadding includes the byte order mark and the zero-width space.
func isPadding(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' }

// bare also drops the marks that people and spreadsheets put around a value, as
// in 'orders' and ="42". No topic or number has them.
func (c cell) bare() string {
	return strings.TrimFunc(strings.TrimPrefix(c.text, `="`), func(r rune) bool { return isPadding(r) || strings.ContainsRune(`"'‘’“”`, r) })
}

func (c cell) isBlank() bool { return strings.TrimFunc(c.text, isPadding) == "" }

// names takes a quoted cell literally: a group ID can have any character.
func (c cell) names(group string) bool { return c.text == group || (!c.quoted && c.bare() == group) }

// row has no blank cells at its end.
type row struct {
	line  int
	cells []cell
	// written counts the cells in the text, those blank ones too.
	written int
	// commented marks a header behind a #, which may have any separator.
	commented bool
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

// spaces is the separator of rpk's files. It stands for any run of spaces and tabs.
const spaces = ' '

// separators has first those least likely to be part of a value.
var separators = []byte{'\t', ';', ',', '|', spaces}

// source splits a text into rows. encoding/csv cannot: it hides whether a cell was
// quoted, which tells padding from a group ID's own spaces, and it refuses padding
// after a closing quote.
type source struct {
	text      string
	group     string
	separator byte
}

var (
	newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	fence    = regexp.MustCompile("^```[a-z]* *$")
	// Excel reads the separator from a first line such as "sep=;".
	separatorHint = regexp.MustCompile(`(?i)^\x{feff}?"?sep=([\t -~])"?[,;\t ]*(?m:$)`)
)

func newSource(text, group string) source {
	// DOS programs end a file with Ctrl-Z.
	s := source{text: strings.TrimSuffix(newlines.Replace(text), "\x1a"), group: group}
	if hint := separatorHint.FindStringSubmatch(s.text); hint != nil {
		s.text, s.separator = s.text[len(hint[0]):], hint[1][0]
		return s
	}
	// The strictest test comes first. The last two only make a bad text's error apt.
	for _, fits := range []func(row) bool{
		func(r row) bool {
			return r.isHeader() || (r.isEntry() && digits.MatchString(r.at(len(r.cells)-1).bare()))
		},
		row.isEntry,
		func(r row) bool { return r.written >= 3 },
		func(r row) bool { return r.written >= 2 },
	} {
		for _, s.separator = range separators {
			if s.startsWithAny(fits) {
				return s
			}
		}
	}
	s.separator = ','
	return s
}

func (s source) startsWithAny(fits func(row) bool) bool {
	remaining := 50
	for r, err := range s.scan() {
		if remaining--; err != nil || remaining < 0 {
			break
		}
		if !r.commented && fits(r) {
			return true
		}
	}
	return false
}

func (s source) rows() (rows []row, err error) {
	for r, err := range s.scan() {
		if err != nil {
			return nil, err
		}
		rows = append(rows, r)
	}
	return rows, nil
}

// scan yields the rows that are not blank, and no comment but one that is a header.
func (s source) scan() iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		for rest, line := s.text, 1; rest != ""; {
			var r row
			var err error
			first, after, _ := strings.Cut(rest, "\n")
			if comment, ok := s.comment(first); ok {
				r = reread(comment, row.isHeader)
				r.commented = true
			} else {
				r, after, err = cutRow(rest, s.separator)
			}
			r.line = line
			if err != nil {
				yield(r, r.errorf("%w", err))
				return
			}
			if len(r.cells) > 0 && !yield(r, nil) {
				return
			}
			line += strings.Count(rest[:len(rest)-len(after)], "\n")
			rest = after
		}
	}
}

func (s source) comment(line string) (string, bool) {
	line = strings.TrimLeftFunc(line, isPadding)
	if strings.HasPrefix(s.group, "#") && strings.HasPrefix(line, s.group) {
		return "", false
	}
	// Text copied from a ticket can have its Markdown fences.
	if fence.MatchString(line) {
		return "", true
	}
	return strings.CutPrefix(line, "#")
}

// reread returns a line as the first separator that makes it fit splits it, or an
// empty row.
func reread(line string, fits func(row) bool) row {
	for _, separator := range separators {
		if r, _, err := cutRow(line, separator); err == nil && fits(r) {
			return r
		}
	}
	return row{}
}

// maxColumns bounds the memory that a text of separators can take.
const maxColumns = 100

func cutRow(text string, separator byte) (r row, rest string, err error) {
	for {
		var c cell
		if c, text, err = cutCell(text, separator); err != nil {
			return row{}, "", err
		}
		r.written++
		if !c.isBlank() {
			if r.written > maxColumns {
				return row{}, "", fmt.Errorf("the row has over %d columns: put each partition on a line of its own", maxColumns)
			}
			r.cells = append(append(r.cells, make([]cell, r.written-1-len(r.cells))...), c)
		}
		if text == "" || text[0] == '\n' {
			return r, strings.TrimPrefix(text, "\n"), nil
		}
		text = text[1:]
	}
}

var errQuotes = errors.New(`the quotes do not pair up: put them around a whole value, and write one inside it as ""`)

// cutCell leaves in rest the separator or newline that ends the cell.
func cutCell(text string, separator byte) (c cell, rest string, err error) {
	ends := func(r rune) bool { return r == '\n' || r == rune(separator) || (separator == spaces && r == '\t') }
	text = strings.TrimLeftFunc(text, func(r rune) bool { return isPadding(r) && r != '\n' && (separator == spaces || !ends(r)) })
	start := 0
	if strings.HasPrefix(text, `"`) {
		if start = closingQuote(text) + 1; start == 0 {
			return cell{}, "", errQuotes
		}
	}
	end := len(text)
	if i := strings.IndexFunc(text[start:], ends); i >= 0 {
		end = start + i
	}
	unquoted := strings.TrimRightFunc(text[start:end], isPadding)
	switch {
	case start == 0:
		return cell{text: unquoted}, text[end:], nil
	case unquoted != "":
		return cell{}, "", errQuotes
	}
	return cell{text: strings.ReplaceAll(text[1:start-1], `""`, `"`), quoted: true}, text[end:], nil
}

func closingQuote(text string) int {
	for i := 1; i < len(text); i++ {
		if strings.HasPrefix(text[i:], `""`) {
			i++
		} else if text[i] == '"' {
			return i
		}
	}
	return -1
}
