package wording

import (
	"fmt"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// Outcome is an entry's value in `outcomes`.
func Outcome(e history.Entry) string {
	if e.Accepted {
		return "accepted"
	}
	return string(e.Outcome)
}

// Error is an unsettled entry's value in `errors`.
func Error(e history.Entry) string {
	if e.Held != history.Unchanged {
		return fmt.Sprintf("%s (Held: %s.)", e.Err, changes[e.Held])
	}
	return e.Err.Error()
}

// CSV has a topic,partition,offset row for each partition, in order.
func CSV(offsets map[names.Key]int64) string {
	var rows strings.Builder
	for _, key := range names.SortedKeys(offsets) {
		fmt.Fprintf(&rows, "%s,%d,%d\n", key.Topic, key.Partition, offsets[key])
	}
	return rows.String()
}
