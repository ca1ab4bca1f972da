package offsetcsv

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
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
	place  string
	fields []field
}

// at is the first field with a role, or a blank one.
func (e entry) at(role string) field {
	if i := slices.IndexFunc(e.fields, func(f field) bool { return f.role == role }); i >= 0 {
		return e.fields[i]
	}
	return field{}
}

// check is for other groups' rows too: in a damaged row, the group's column may hold something else.
func (e entry) check(group string) error {
	for _, role := range []string{"topic", "partition", "offset"} {
		if e.at(role).role == "" {
			return fmt.Errorf("there is no %s: each row needs a topic, a partition and an offset, and a header or JSON must name all three", role)
		}
	}
	for _, f := range e.fields {
		switch {
		case f.role == "" && f.text == group && e.at("group").role == "":
			return fmt.Errorf("%.80q holds the group's ID: name it group, so that other groups' rows are left out", f.name)
		case f.role != "" && f != e.at(f.role):
			return fmt.Errorf("both %.80q and %.80q could be the %s: remove one of the two", e.at(f.role).name, f.name, f.role)
		case f.role != "" && f.text == "":
			return fmt.Errorf("the %s is blank: fill it in, or remove the row", f.role)
		}
	}
	return nil
}

func (e entry) read() (names.Key, int64, error) {
	topic := e.at("topic").bare()
	partition, badPartition := e.at("partition").wholeNumber("partition", 32)
	offset, badOffset := e.at("offset").wholeNumber("offset", 64)
	return names.Partition(topic, int32(partition)), offset, cmp.Or(names.ValidateTopic(topic), badPartition, badOffset)
}
