package offsetcsv

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var word = regexp.MustCompile(`[^ \t]+`)

// checkSpacing is for a row under a header, where only spaces part the columns. Cells find their names
// by counting, which a name of two words or a blank cell would throw off.
func checkSpacing(header, line string, isShort bool) error {
	if name := nameWithASpace(header); name != "" {
		return fmt.Errorf("%.80q in the header could be one column or two: write each name as one word, such as CURRENT-OFFSET, or part the columns with commas", name)
	}
	names, cells := wordStarts(header), wordStarts(line)
	lacksOnlyLastCells := len(cells) < len(names) && slices.Equal(cells, names[:len(cells)])
	if isShort && !lacksOnlyLastCells {
		return fmt.Errorf("the header has %d words and this row %d, so it is not clear which cell is the offset: "+
			"write each name as one word, such as CURRENT-OFFSET, and fill every cell", len(names), len(cells))
	}
	return nil
}

// nameWithASpace finds two words that are one space apart in a header whose other gaps are wider, of which just one names a column.
func nameWithASpace(header string) string {
	if !strings.Contains(header, "  ") && !strings.Contains(header, "\t") {
		return ""
	}
	words := word.FindAllStringIndex(header, -1)
	for i := 1; i < len(words); i++ {
		pair := header[words[i-1][0]:words[i][1]]
		first, second, _ := strings.Cut(pair, " ")
		isOneSpaceApart := header[words[i-1][1]:words[i][0]] == " "
		if isOneSpaceApart && (roleOf(first) == "") != (roleOf(second) == "") {
			return pair
		}
	}
	return ""
}

func wordStarts(line string) (starts []int) {
	for _, bounds := range word.FindAllStringIndex(line, -1) {
		starts = append(starts, bounds[0])
	}
	return starts
}
