package offsetcsv

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var jsonStart = regexp.MustCompile(`^\s*(//.*\s*)*(\[\s*[{\]]|\{\s*["}])`)

func readEntries(text, group string) ([]entry, error) {
	unfenced := strings.Trim(strings.TrimPrefix(text, "```json"), "`\r\n")
	// A backup's first ID can start as JSON does.
	if jsonStart.MatchString(unfenced) && !cutRow(text, ",").isEntry() {
		return readJSON(unfenced)
	}
	return readTable(text, group)
}

// readJSON takes any number of lists and objects, as joined files and jq give them.
func readJSON(text string) (entries []entry, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	for strings.TrimSpace(text[decoder.InputOffset():]) != "" {
		var value any
		if err := decoder.Decode(&value); err != nil {
			return nil, fmt.Errorf("the JSON is damaged or cut short (%w): check it with jq", err)
		}
		for _, fields := range objects(value, nil) {
			entries = append(entries, entry{fmt.Sprint("entry ", len(entries)+1), fields})
		}
	}
	return entries, nil
}

// objects returns the fields of each entry. Those in a list such as "offsets" also get the fields around the list.
func objects(value any, around []field) (found [][]field) {
	if list, isList := value.([]any); isList {
		for _, element := range list {
			found = append(found, objects(element, around)...)
		}
		return found
	}
	object, _ := value.(map[string]any)
	fields, lists := slices.Clone(around), []any{}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		role := roleOf(key)
		switch value := object[key].(type) {
		case []any:
			if role == "group" {
				nameGroups(value...)
			}
			if role != "" {
				lists = append(lists, value)
			}
		case map[string]any:
			if role == "group" {
				fields = append(fields, field{key, role, cell{text: groupName(value)}})
			}
			// These are a Connect sink's. The offset of a source, such as MirrorMaker, is not the next to read.
			for _, key := range []string{"kafka_topic", "kafka_partition", "kafka_offset"} {
				if inner := value[key]; inner != nil {
					fields = append(fields, field{key, roleOf(key), cell{text: fmt.Sprint(inner)}})
				}
			}
		case nil:
			fields = append(fields, field{name: key, role: role})
		default:
			fields = append(fields, field{key, role, cell{text: fmt.Sprint(value)}})
		}
	}
	if len(lists) > 0 {
		return objects(lists, fields)
	}
	return [][]field{fields}
}

// nameGroups keeps one group's offsets from passing for those of whichever group is asked for.
func nameGroups(groups ...any) {
	for _, group := range groups {
		if object, isObject := group.(map[string]any); isObject && !slices.ContainsFunc(slices.Collect(maps.Keys(object)), isGroupKey) {
			object["group"] = groupName(object)
		}
	}
}

func isGroupKey(key string) bool { return roleOf(key) == "group" }

func groupName(group map[string]any) string {
	for _, key := range slices.Sorted(maps.Keys(group)) {
		if name, isText := group[key].(string); isText && (key == "name" || key == "id" || isGroupKey(key)) {
			return name
		}
	}
	return "a group without a name"
}
