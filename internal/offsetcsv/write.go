package offsetcsv

import (
	"encoding/csv"
	"maps"
	"slices"
	"strconv"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// Format returns a topic,partition,offset row for each partition, in order.
func Format(offsets map[names.Key]int64) string {
	var text strings.Builder
	writeRows(csv.NewWriter(&text), nil, offsets)
	return text.String()
}

// FormatGroups returns group,topic,partition,offset rows, in order.
func FormatGroups(groups map[string]map[names.Key]int64) string {
	var text strings.Builder
	rows := csv.NewWriter(&text)
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		writeRows(rows, []string{group}, groups[group])
	}
	return text.String()
}

func writeRows(rows *csv.Writer, first []string, offsets map[names.Key]int64) {
	for _, p := range names.SortedKeys(offsets) {
		_ = rows.Write(append(first, p.Topic, strconv.Itoa(int(p.Partition)), strconv.FormatInt(offsets[p], 10))) // It writes to memory.
	}
	rows.Flush()
}
