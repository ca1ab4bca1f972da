// Package offsetcsv writes and reads files of offsets. It reads what Kafka's tools, rpk, kcl, kcat
// and Kafka Connect give, and the same files after an editor or a spreadsheet has saved them.
//
// A misread row would move a group to the wrong place, so a text with two plausible
// meanings is refused. Every error names the fix, and the place if there is one.
//
// The package is frozen: it may come to refuse more, and guesses no more. A file that it does not read
// is to be reshaped by its user, as each new name or layout is one more way to misread another file.
package offsetcsv

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// MaxBytes is the size of the longest text that [Parse] reads.
const MaxBytes = 8 << 20

// Offsets are by topic, then by partition.
type Offsets map[string]map[int32]int64

// Parse returns a group's offsets, of which there may be maxRows. A text without
// offsets for this group is an error, lest a reset of nothing pass as complete.
func Parse(text, group string, maxRows int) (Offsets, error) {
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("the text has %d bytes, and the limit is %d MiB: export only this group", len(text), MaxBytes>>20)
	}
	entries, err := readEntries(strings.TrimPrefix(text, "\ufeff"), group)
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, errors.New("the text has no offsets: export them again, as JSON or as rows of topic,partition,offset. " +
			"If it is a blank rollback_csv, that reset has nothing to roll back")
	}
	own, lookalikes, err := entriesOf(group, entries)
	if err != nil {
		return nil, err
	}

	offsets, places := Offsets{}, map[names.Key]string{}
	for _, e := range own {
		p, offset, err := e.read()
		earlier, repeated := offsets[p.Topic][p.Partition]
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", e.place, err)
		case repeated && earlier != offset:
			return nil, fmt.Errorf("%s: %s has offset %d here and %d on %s: remove one of the two", e.place, p, offset, earlier, places[p])
		case !repeated && len(places) == maxRows:
			return nil, fmt.Errorf("%s: one reset takes at most %d partitions: split the file, and give each part a reset of its own", e.place, maxRows)
		case offsets[p.Topic] == nil:
			offsets[p.Topic] = map[int32]int64{}
		}
		offsets[p.Topic][p.Partition] = offset
		places[p] = e.place
	}
	// No partition may be lost to a slip in its row's group.
	for _, e := range lookalikes {
		if p, _, err := e.read(); err != nil || places[p] == "" {
			return nil, fmt.Errorf("%s: group %.80q is almost %.80q: correct it, or remove the row if it is another group's", e.place, e.at("group").text, group)
		}
	}
	// A spreadsheet's row of sums reads like a topic's. In an export, which is sorted, it is one.
	last := own[len(own)-1]
	if topic := last.at("topic").text; total.MatchString(topic) && topic < own[0].at("topic").text {
		return nil, fmt.Errorf("%s: the row looks like the sum of the others: remove it, or move it up if %q is a topic", last.place, topic)
	}
	return offsets, nil
}

var total = regexp.MustCompile(`^(?i:totals?|sum)$`)
