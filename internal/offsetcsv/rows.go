package offsetcsv

import (
	"regexp"
	"slices"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// spaces stands for any run of spaces and tabs.
const spaces = " \t"

// separators start with the one that Format writes, so that no group's ID can pass for a row.
var separators = []string{",", "\t", ";", "|", spaces, ":"}

type row struct {
	cells     []cell
	separator string
	// rest is the text after the row, from its line end.
	rest string
}

var quotedCell = regexp.MustCompile(`^"(?:[^"]|"")*"`)

// cutRow reads the row that starts text. encoding/csv would drop a CR from a group's ID, and takes no padding around quotes.
func cutRow(text, separator string) row {
	r, stops := row{separator: separator}, separator+"\r\n"
	isGap := func(r rune) bool { return isPadding(r) && !strings.ContainsRune(stops, r) }
	for {
		text = strings.TrimLeftFunc(text, isGap)
		quoted := quotedCell.FindString(text)
		tail, rest := cutBefore(text[len(quoted):], stops)
		c := cell{quoted: quoted != "" && strings.TrimFunc(tail, isGap) == "", amongCommas: separator == ","}
		if c.quoted {
			c.text = strings.ReplaceAll(quoted[1:len(quoted)-1], `""`, `"`)
		} else {
			c.text, rest = cutBefore(text, stops)
			c.text = strings.TrimRightFunc(c.text, isGap)
		}
		if separator != spaces || c.quoted || c.text != "" {
			r.cells = append(r.cells, c)
		}
		if rest == "" || rest[0] == '\r' || rest[0] == '\n' {
			r.rest = rest
			return r
		}
		text = rest[1:]
	}
}

func cutBefore(text, stops string) (before, rest string) {
	if end := strings.IndexAny(text, stops); end >= 0 {
		return text[:end], text[end:]
	}
	return text, ""
}

func (r row) filled() []cell {
	return slices.DeleteFunc(slices.Clone(r.cells), func(c cell) bool { return c.text == "" })
}

// isEntry reports whether a row is a topic, a partition and an offset, perhaps behind a group.
func (r row) isEntry() bool {
	cells := r.filled()
	n := len(cells)
	return (n == 3 || n == 4) && names.ValidateTopic(cells[n-3].bare()) == nil && cells[n-2].isNumber() && cells[n-1].isNumber()
}

// isHeader is not fooled by a row for a topic called "offsets", nor by a sentence about topics and partitions.
func (r row) isHeader() bool {
	named := 0
	for _, c := range slices.Backward(r.cells) { // A row's numbers come last.
		if c.isNumber() || slices.Contains([]string{"and", "by", "for", "of", "per"}, c.text) {
			return false
		}
		if roleOf(c.text) != "" {
			named++
		}
	}
	lacksOneName := named == 2 && len(r.filled()) >= 3 && r.separator != spaces
	return named >= 3 || lacksOneName
}
