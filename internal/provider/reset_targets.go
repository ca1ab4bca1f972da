package provider

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// targetReader is the one parser of targets.
type targetReader struct {
	reader
	group string
}

var (
	targetNames = []string{"offsets", "skip", "to", "to_offset", "to_datetime", "by_duration", "shift_by", "from_group", "undo", "delete"}
	modifiers   = []string{"partitions", "missing"}
)

// readTopics takes a null topic to be absent, so that it can be conditional.
func (r targetReader) readTopics(at path.Path, value tftypes.Value, into map[string]request.TopicTarget) {
	topics, _ := r.fields(at, value, "a map, in braces")
	for _, topic := range sortedKeys(withoutNulls(topics)) {
		if r.check(at.AtMapKey(topic), names.ValidateTopic(topic)) {
			into[topic] = r.read(at.AtMapKey(topic), topics[topic], true)
		}
	}
}

func (r targetReader) read(at path.Path, value tftypes.Value, isOneTopic bool) request.TopicTarget {
	offered := targetNames
	if !isOneTopic {
		offered = targetNames[2:]
	}
	fields, isRead := r.fields(at, value, `a target, such as { to = "earliest" }`)
	fields = withoutNulls(fields)
	if !isRead || !r.knowsKeys(at, fields, slices.Concat(offered, modifiers)) {
		return request.TopicTarget{}
	}

	name := r.chosenTarget(at, fields, offered)
	target := r.selectPartitions(at, name, fields)
	if missing, isGiven := fields["missing"]; isGiven {
		target.Missing, _ = scalar(r.reader, at.AtName("missing"), missing, parseMissing)
		if name != "from_group" && name != "" {
			r.check(at.AtName("missing"), errors.New("missing is for a partition that from_group has no offset for: remove it"))
		}
	}
	return target
}

func (r targetReader) knowsKeys(at path.Path, fields attributes, known []string) bool {
	unknown := slices.DeleteFunc(sortedKeys(fields), func(key string) bool { return slices.Contains(known, key) })
	for _, key := range unknown {
		r.check(at, fmt.Errorf("%q is not a key of a target. %s", key, adviceOnKey(key, known)))
	}
	return len(unknown) == 0
}

func adviceOnKey(key string, known []string) string {
	switch {
	case key == "offsets":
		return "Offsets are for one topic: put them in topics, beside group_id."
	case key == "skip":
		return "The offsets to skip are for one topic: put them in topics, beside group_id."
	case key == "topics" || key == "exclude":
		return "Name topics in topics, beside group_id. To leave one out of all_topics, give it no partitions there, as in orders = { offsets = {} }."
	case selectionArguments{}.byName()[key] != nil:
		return "Move it out of the target, beside group_id."
	case resetArgumentsSchema()[key] != nil:
		return "Move it out of the target, to the top level of the reset."
	}
	likeness := func(name string) float64 { return levenshtein.Match(strings.ToLower(key), name, nil) }
	nearest := slices.MaxFunc(known, func(a, b string) int { return cmp.Compare(likeness(a), likeness(b)) })
	return fmt.Sprintf("The nearest one is %q.", nearest)
}

// chosenTarget returns the name of the one target that is set, or "".
func (r targetReader) chosenTarget(at path.Path, fields attributes, offered []string) string {
	var chosen []string
	mayBeChosen := false
	for _, name := range offered {
		value, isGiven := fields[name]
		switch {
		case !isGiven:
		case !value.IsKnown():
			mayBeChosen = true
		case name != "delete":
			chosen = append(chosen, name)
		default:
			// delete = false is as good as unset, so that it can be conditional.
			if isOn, isRead := scalar(r.reader, at.AtName(name), value, parseFlag); isOn || !isRead {
				chosen = append(chosen, name)
			}
		}
	}
	switch {
	case len(chosen) == 1:
		return chosen[0]
	case len(chosen) > 1:
		r.check(at, fmt.Errorf("a topic takes exactly one target, and this has %s", strings.Join(chosen, " and ")))
	case !mayBeChosen:
		r.check(at, fmt.Errorf("no target is set: give exactly one of %s", strings.Join(offered, ", ")))
	}
	return ""
}

func (r targetReader) selectPartitions(at path.Path, name string, fields attributes) request.TopicTarget {
	partitions, isNarrowed := fields["partitions"]
	switch {
	case (name == "offsets" || name == "skip") && isNarrowed && partitions.IsKnown():
		r.check(at.AtName("partitions"), fmt.Errorf("%s already names its partitions: remove partitions", name))
	case name == "delete" && isNarrowed && partitions.IsKnown():
		r.check(at.AtName("partitions"), errors.New("a delete is for a whole topic, as Kafka has no other: remove partitions"))
	}
	switch name {
	case "offsets":
		return r.offsets(at.AtName(name), fields[name])
	case "skip":
		return r.skips(at.AtName(name), fields[name])
	}

	var target request.Target
	if name != "" {
		target, _ = scalar(r.reader, at.AtName(name), fields[name], func(text string) (request.Target, error) { return r.parseTarget(name, text) })
	}
	if !isNarrowed {
		return request.WholeTopic(target)
	}
	var list []tftypes.Value
	if partitions.IsKnown() {
		r.check(at.AtName("partitions"), expect(partitions.As(&list) == nil, "a list, such as [0, 1]"))
	}
	return request.SomePartitions(target, r.partitionNumbers(at.AtName("partitions"), list)...)
}

func (r targetReader) parseTarget(name, text string) (request.Target, error) {
	switch name {
	case "to":
		kind, err := parseEnd(text)
		return request.Target{Kind: kind}, err
	case "to_offset":
		offset, err := parseOffset(text)
		return request.Target{Kind: request.ToOffset, Number: offset}, err
	case "to_datetime":
		at, err := request.ParseTime(text)
		return request.Target{Kind: request.ToTime, Number: at.UnixMilli()}, err
	case "by_duration":
		length, err := request.ParseDuration(text)
		return request.Target{Kind: request.ByDuration, Number: length.Milliseconds()}, err
	case "shift_by":
		shift, err := parseWhole(text)
		return request.Target{Kind: request.ShiftBy, Number: shift}, err
	case "from_group":
		if text != "" && text == r.group {
			return request.Target{}, errors.New("from_group names the group being reset: name the group to copy from")
		}
		return request.Target{Kind: request.FromGroup, Group: text}, names.ValidateGroupID(text)
	case "undo":
		return request.Target{Kind: request.Undo, Trigger: text}, nil
	}
	return request.Target{Kind: request.Delete}, nil
}

func (r targetReader) offsets(at path.Path, value tftypes.Value) request.TopicTarget {
	offsets := map[int32]int64{}
	byPartition, _ := r.fields(at, value, "a map, such as { 0 = 42 }")
	for key, offset := range byPartition {
		partition, err := names.ParsePartition(key)
		if r.check(at.AtMapKey(key), err) {
			offsets[partition], _ = scalar(r.reader, at.AtMapKey(key), offset, parseOffset)
		}
	}
	return request.ExactOffsets(offsets)
}

// skips leaves out a partition with an empty list, so that one can be computed.
func (r targetReader) skips(at path.Path, value tftypes.Value) request.TopicTarget {
	targets := map[int32]request.Target{}
	byPartition, _ := r.fields(at, value, "a map of lists, such as { 0 = [137] }")
	for key, offsets := range byPartition {
		var list []tftypes.Value
		partition, err := names.ParsePartition(key)
		if err == nil && offsets.IsKnown() {
			err = expect(!offsets.IsNull() && offsets.As(&list) == nil, "a list of offsets, such as [137]")
		}
		if !r.check(at.AtMapKey(key), err) || len(list) == 0 {
			continue
		}
		numbers := make([]int64, len(list))
		for i, offset := range list {
			numbers[i], _ = scalar(r.reader, at.AtMapKey(key), offset, parseSkipped)
		}
		targets[partition] = request.Skipping(numbers...)
	}
	return request.TopicTarget{Partitions: targets}
}

func parseSkipped(text string) (int64, error) {
	offset, err := parseWhole(text)
	return offset, expect(err == nil && offset >= 0 && offset < math.MaxInt64, "a list of offsets, such as [137]")
}

func parseEnd(text string) (request.Kind, error) {
	if kind := request.Kind(text); kind == request.ToEarliest || kind == request.ToLatest {
		return kind, nil
	}
	return "", fmt.Errorf(`%q is not an end of the log: use "earliest" or "latest"`, text)
}

func parseMissing(text string) (request.Kind, error) {
	if kind, err := parseEnd(text); err == nil || text == "error" {
		return kind, nil
	}
	return "", fmt.Errorf(`%q is not a choice: use "error", "earliest" or "latest"`, text)
}

func parseOffset(text string) (int64, error) {
	offset, err := parseWhole(text)
	if err == nil && offset < 0 {
		err = fmt.Errorf(`offset %d is negative: for the ends of the log use to = "earliest" or "latest"`, offset)
	}
	return offset, err
}
