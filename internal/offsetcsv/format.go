package offsetcsv

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// Format returns a topic,partition,offset row for each partition, in order.
func Format(offsets map[names.Key]int64) string { return formatRows("", offsets) }

// FormatGroups returns group,topic,partition,offset rows, in order. An ID that a spreadsheet would run is
// behind an apostrophe. IDs that look alike are quoted, which tells them from a slip of the hand.
func FormatGroups(groups map[string]map[names.Key]int64) string {
	ids := slices.Sorted(maps.Keys(groups))
	written, alike := slices.Clone(ids), map[string]int{}
	for i, id := range ids {
		// An ID that starts with apostrophes of its own stays as it is, as in older backups, so a formula gets one more than that.
		if formula.MatchString(id) {
			written[i] = "'" + mostEscaped(id, ids)
		}
		alike[plainID(written[i])] += min(len(groups[id]), 1)
	}
	var text strings.Builder
	for i, id := range written {
		// Some spreadsheets split at semicolons and tabs, and a formula could follow one.
		if alike[plainID(id)] > 1 || strings.ContainsAny(id, ",;\t\"\r\n") || strings.TrimFunc(id, isPadding) != id {
			id = `"` + strings.ReplaceAll(id, `"`, `""`) + `"`
		}
		text.WriteString(formatRows(id+",", groups[ids[i]]))
	}
	return text.String()
}

func formatRows(prefix string, offsets map[names.Key]int64) string {
	var text strings.Builder
	for _, p := range names.SortedKeys(offsets) {
		fmt.Fprintf(&text, "%s%s,%d,%d\n", prefix, p.Topic, p.Partition, offsets[p])
	}
	return text.String()
}
