package offsetcsv

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/names"
)

var (
	nameMarks   = regexp.MustCompile(`[^\pL,;]+`)
	columnNames = regexp.MustCompile(`^(?:(?:share|consumer)?(group)(?:id|name)?|(?:kafka)?(topic)(?:name)?|` +
		`(?:kafka)?(partition)(?:id|number|no|index)?|(?:kafka|new|start|target|current|committed)?(offset))s?$`)
)

// roleOf returns "group", "topic", "partition" or "offset" for the name of a column or a JSON key, or "".
func roleOf(name string) string {
	if match := columnNames.FindStringSubmatch(nameMarks.ReplaceAllString(strings.ToLower(name), "")); match != nil {
		return strings.Join(match[1:], "")
	}
	return ""
}

// A field is a cell under the name of its column or its JSON key.
type field struct {
	name, role string
	cell
}

// An entry is a row of a table, or an object of JSON. Without a group it is for any.
type entry struct {
	place                           string
	group, topic, partition, offset cell
}

// newEntry checks other groups' rows too: in a damaged row, the group's column may hold something else.
func newEntry(place string, fields []field, group string) (entry, error) {
	byRole := map[string]field{}
	for _, f := range fields {
		if other, taken := byRole[f.role]; taken && f.role != "" {
			return entry{}, fmt.Errorf("%s: both %.80q and %.80q could be the %s: remove one of the two", place, other.name, f.name, f.role)
		}
		byRole[f.role] = f
	}
	for _, role := range []string{"group", "topic", "partition", "offset"} {
		switch f, ok := byRole[role]; {
		case !ok && role != "group":
			return entry{}, fmt.Errorf("%s: there is no %s: each row needs a topic, a partition and an offset, and a header or JSON must name all three", place, role)
		case ok && f.text == "":
			return entry{}, fmt.Errorf("%s: the %s is blank: fill it in, or remove the row", place, role)
		}
	}
	for _, f := range fields {
		if f.role == "" && f.text == group && byRole["group"].text == "" {
			return entry{}, fmt.Errorf("%s: %.80q holds the group's ID: name it group, so that other groups' rows are left out", place, f.name)
		}
	}
	return entry{place, byRole["group"].cell, byRole["topic"].cell, byRole["partition"].cell, byRole["offset"].cell}, nil
}

func (e entry) read() (names.Key, int64, error) {
	topic := e.topic.bare()
	partition, badPartition := e.partition.wholeNumber("partition", 32)
	offset, badOffset := e.offset.wholeNumber("offset", 64)
	return names.Partition(topic, int32(partition)), offset, cmp.Or(names.ValidateTopic(topic), badPartition, badOffset)
}
