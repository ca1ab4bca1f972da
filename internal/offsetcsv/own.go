package offsetcsv

import (
	"encoding/csv"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// Format returns a topic,partition,offset row for each partition, in order.
func Format(offsets map[names.Key]int64) string { return formatRows("", offsets) }

// FormatGroups returns group,topic,partition,offset rows, in order. IDs that look
// alike are quoted, which tells them from a slip of the hand.
func FormatGroups(groups map[string]map[names.Key]int64) string {
	alike := map[string]int{}
	for group, offsets := range groups {
		alike[gist(group)] += min(len(offsets), 1)
	}
	var text strings.Builder
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		written := group
		if alike[gist(group)] > 1 || strings.ContainsAny(group, ",\"\r\n") || strings.TrimFunc(group, isPadding) != group {
			written = inQuotes(group)
		}
		text.WriteString(formatRows(written+",", groups[group]))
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

func inQuotes(value string) string { return `"` + strings.ReplaceAll(value, `"`, `""`) + `"` }

// readOwn reads a text that is just what this package writes, but for its line
// ends. No hand has touched it, so no name in it is in doubt.
func readOwn(text, group string, maxRows int) (Offsets, bool) {
	text = strings.TrimPrefix(text, "\ufeff")
	// The reader drops one CR before each LF, even from a group's ID.
	records, err := csv.NewReader(strings.NewReader(strings.ReplaceAll(text, "\r\n", "\r\r\n"))).ReadAll()
	if err != nil || len(records) == 0 || len(records[0]) < 3 {
		return nil, false
	}
	groups := map[string]map[names.Key]int64{}
	for _, record := range records {
		record = append([]string{group}, record...)[len(record)-3:]
		p, badKey := names.ParseKey(record[1] + ":" + record[2])
		offset, badOffset := strconv.ParseUint(strings.TrimSuffix(record[3], "\r"), 10, 63)
		if badKey != nil || badOffset != nil || names.ValidateGroupID(record[0]) != nil {
			return nil, false
		}
		if groups[record[0]] == nil {
			groups[record[0]] = map[names.Key]int64{}
		}
		groups[record[0]][p] = int64(offset)
	}
	offsets := Offsets{}
	for p, offset := range groups[group] {
		offsets.set(p, offset)
	}
	text = newlines.Replace(text)
	isWritten := Format(groups[group]) == strings.TrimRight(text, "\n")+"\n" || newlines.Replace(FormatGroups(groups)) == text
	return offsets, len(offsets) > 0 && len(groups[group]) <= maxRows && isWritten
}
