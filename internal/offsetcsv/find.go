package offsetcsv

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/names"
)

var (
	newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	// Excel reads the separator from a first line such as "sep=;".
	separatorHint = regexp.MustCompile(`(?i)^\x{feff}?"?sep=([\t !#-~])"?[,;\t ]*(?m:$)`)
)

// findTable splits a text with the separator that suits it best, and passes over
// what stands above its header or its first row.
func findTable(text, group string) (t table, err error) {
	text, candidates := strings.TrimSuffix(newlines.Replace(text), "\x1a"), separators // DOS ends a file with Ctrl-Z.
	if hint := separatorHint.FindStringSubmatch(text); hint != nil {
		text, candidates = text[len(hint[0]):], hint[1]
	}
	var best []int
	for _, separator := range candidates {
		if best != nil && !strings.ContainsRune(text, separator) {
			continue
		}
		rows := split(text, separator, group)
		if len(rows) == 0 {
			return t, errors.New("the text is blank: export the offsets again, or if it is a rollback_csv, that reset has nothing to roll back")
		}
		if score := fit(rows); slices.Compare(score, best) > 0 {
			t.rows, t.separator, best = rows, separator, score
		}
	}

	// Above a header, only a whole row is in doubt. Without one, so is a damaged row.
	start := slices.IndexFunc(t.rows, func(r row) bool { return r.isHeader() || r.isEntry() })
	if start < 0 || !t.rows[start].isHeader() {
		start = slices.IndexFunc(t.rows, func(r row) bool { return !t.isTitle(r, group) })
	}
	if start < 0 {
		return t, t.rows[0].errorf("there are no offsets here or below: write each row as %s", shapes)
	}
	t.rows = t.rows[start:]
	return t, nil
}

// fit scores a separator: by a header, then by the rows that it makes entries of. The
// last sign only makes a bad text's error apt.
func fit(rows []row) []int {
	var header, whole, entries, width int
	for _, r := range rows {
		switch {
		case r.commented:
			continue
		case r.isHeader():
			header = 1
		case r.isEntry() && digits.MatchString(r.at(len(r.cells)-1).bare()):
			whole++
		case r.isEntry():
			entries++
		}
		width = max(width, min(r.written, 3))
	}
	return []int{header, whole, entries, width}
}

// isTitle reports whether a line above the table can be passed over. It leans
// towards no: a damaged first row must be refused, not dropped.
func (t table) isTitle(r row, group string) bool {
	cells, words := r.filled(), 0
	for _, c := range cells {
		words += len(strings.Fields(c.text))
	}
	startsAsRow := gist(cells[0].text) == gist(group) || (t.separator != ':' && names.ValidateTopic(cells[0].bare()) == nil)
	switch {
	case t.hidesEntry(cells):
		return false
	case len(cells) == 1:
		// It may be a row that has only its topic, or one with another separator.
		return (r.written == 1 || !t.hasTopic(cells[0])) && reread(cells[0].text, func(r row) bool {
			return r.isEntry() || r.isHeader() || (r.written >= 3 && digits.MatchString(r.at(1).text) && len(r.cells) == 2)
		}).cells == nil
	case words > 4 && !startsAsRow && !r.hasColumnNames():
		return true // A tool's notice or log line.
	case t.separator == spaces && len(cells) > 4:
		return !cells[1].looksNumeric() && (!cells[2].looksNumeric() || !cells[3].looksNumeric())
	case slices.ContainsFunc(cells[1:], cell.looksNumeric):
		return false
	case t.separator == spaces || len(cells) == 2:
		return r.column("partition") == absent || (t.separator == spaces && r.column("topic") == absent)
	}
	return !r.hasColumnNames() && words > len(cells)
}

// hidesEntry finds a partition and an offset among other text. Prose has spaces and colons
// between its numbers, so with those they count only after one of the table's topics.
func (t table) hidesEntry(cells []cell) bool {
	for i := 2; i < len(cells); i++ {
		if digits.MatchString(cells[i-1].bare()) && cells[i].looksNumeric() && (!strings.ContainsRune(" :", t.separator) || t.hasTopic(cells[i-2])) {
			return true
		}
	}
	return false
}

func (t table) hasTopic(c cell) bool {
	return slices.ContainsFunc(t.rows, func(r row) bool {
		return r.isEntry() && digits.MatchString(r.at(len(r.cells)-1).bare()) && r.at(len(r.cells)-3).bare() == strings.Trim(c.bare(), "*`")
	})
}
