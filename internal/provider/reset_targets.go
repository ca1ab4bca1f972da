package provider

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// selectionArguments say what is reset, and to where. The reset has them in its direct
// form, and share_group_offset_plan for the pinned one.
type selectionArguments struct {
	GroupID    types.String `tfsdk:"group_id"`
	Topics     types.Map    `tfsdk:"topics"`
	AllTopics  types.Object `tfsdk:"all_topics"`
	OutOfRange types.String `tfsdk:"out_of_range"`
}

// selection reads the targets with a reader that may be limited in where it points.
func (a selectionArguments) selection(topicsReader, allTopicsReader reader) request.Spec {
	diags := topicsReader.diags
	spec := request.Spec{
		Group:  parsed(newReader(diags), path.Root("group_id"), a.GroupID, valid(names.ValidateGroupID)),
		Topics: map[string]request.TopicTarget{},
		Clamp:  a.OutOfRange.ValueString() == "clamp",
	}
	if a.Topics.IsNull() && a.AllTopics.IsNull() {
		diags.AddAttributeError(path.Root("topics"), "Nothing to reset", `Set topics, as in { orders = { to = "earliest" } }, or all_topics.`)
	}
	if isSet(a.AllTopics) {
		r := &targetReader{reader: allTopicsReader, group: a.GroupID}
		spec.AllTopics = new(r.topicTarget(path.Root("all_topics"), a.AllTopics))
	}

	topics := a.Topics.Elements()
	r := &targetReader{reader: topicsReader.within(path.Root("topics"), topics), group: a.GroupID}
	for _, topic := range sortedKeys(topics) {
		at := path.Root("topics").AtMapKey(topic)
		if r.check(at, names.ValidateTopic(topic)) && r.element(at, topics[topic]) {
			spec.Topics[topic] = r.topicTarget(at, topics[topic].(types.Object))
		}
	}
	if r.entries > request.MaxEntries {
		addNotes(diags, diag.SeverityError, spec, []wording.Note{wording.TooManyEntries(r.entries)}, "")
	}
	return spec
}

type targetReader struct {
	reader
	group types.String
	// entries is a lower bound: a whole topic counts as one.
	entries int
}

var targetNames = []string{"offsets", "to", "to_offset", "to_datetime", "by_duration", "shift_by", "from_group", "delete"}

func (r *targetReader) topicTarget(at path.Path, object types.Object) request.TopicTarget {
	fields := object.Attributes()
	if at.Equal(path.Root("all_topics")) {
		delete(fields, "offsets") // It is only a slip there.
	}
	name := r.chosenTarget(at, fields)
	topicTarget := r.selectPartitions(at, name, fields)
	if missing, offered := fields["missing"].(types.String); offered && isSet(missing) {
		if topicTarget.Missing = parsed(r.reader, at.AtName("missing"), missing, parseMissing); name != "from_group" && name != "" {
			r.check(at.AtName("missing"), errors.New("missing is for a partition that from_group has no offset for: remove it"))
		}
	}
	return topicTarget
}

func (r *targetReader) selectPartitions(at path.Path, name string, fields map[string]attr.Value) request.TopicTarget {
	partitions := fields["partitions"].(types.List)
	if (name == "offsets" || name == "delete") && isSet(partitions) {
		r.check(at.AtName("partitions"), map[string]error{
			"offsets": errors.New("offsets already names its partitions: remove partitions"),
			"delete":  errors.New("a delete is for a whole topic, as Kafka has no other: remove partitions"),
		}[name])
	}
	if name == "offsets" {
		return r.offsets(at.AtName(name), fields[name].(types.Map))
	}

	target := r.target(at.AtName(name), name, fields[name])
	if partitions.IsNull() {
		r.entries++
		return request.WholeTopic(target)
	}
	numbers := r.partitionNumbers(at.AtName("partitions"), partitions)
	r.entries += len(numbers)
	return request.SomePartitions(target, numbers...)
}

// chosenTarget returns the name of the one target that is set, or "".
func (r *targetReader) chosenTarget(at path.Path, fields map[string]attr.Value) string {
	offered := slices.DeleteFunc(slices.Clone(targetNames), func(name string) bool { return fields[name] == nil })
	// delete = false is as good as unset, so that it can be conditional.
	chosen := slices.DeleteFunc(slices.Clone(offered), func(name string) bool {
		return !isSet(fields[name]) || fields[name].Equal(types.BoolValue(false))
	})
	switch {
	case len(chosen) == 1:
		return chosen[0]
	case len(chosen) > 1:
		r.check(at, fmt.Errorf("a topic takes exactly one target, and this has %s", strings.Join(chosen, " and ")))
	case !slices.ContainsFunc(offered, func(name string) bool { return fields[name].IsUnknown() }):
		// Terraform drops a misspelled name without a word.
		r.check(at, fmt.Errorf("no target is set: give exactly one of %s, and check its spelling", strings.Join(offered, ", ")))
	}
	return ""
}

func (r *targetReader) target(at path.Path, name string, value attr.Value) request.Target {
	text, _ := value.(types.String)
	number, _ := value.(types.Int64)
	switch name {
	case "to":
		return request.Target{Kind: parsed(r.reader, at, text, parseEnd)}
	case "to_offset":
		r.check(at, validateOffset(number.ValueInt64()))
		return request.Target{Kind: request.ToOffset, Number: number.ValueInt64()}
	case "to_datetime":
		return request.Target{Kind: request.ToTime, Number: parsed(r.reader, at, text, request.ParseTime).UnixMilli()}
	case "by_duration":
		return request.Target{Kind: request.ByDuration, Number: parsed(r.reader, at, text, request.ParseDuration).Milliseconds()}
	case "shift_by":
		return request.Target{Kind: request.ShiftBy, Number: number.ValueInt64()}
	case "from_group":
		if text.Equal(r.group) {
			r.check(at, errors.New("from_group names the group being reset: name the group to copy from"))
		}
		return request.Target{Kind: request.FromGroup, Group: parsed(r.reader, at, text, valid(names.ValidateGroupID))}
	case "delete":
		return request.Target{Kind: request.Delete}
	}
	return request.Target{}
}

func (r *targetReader) offsets(at path.Path, byPartition types.Map) request.TopicTarget {
	offsets := map[int32]int64{}
	elements := byPartition.Elements()
	inside := r.within(at, elements)
	for key, value := range elements {
		at := at.AtMapKey(key)
		if partition, err := names.ParsePartition(key); inside.check(at, err) && inside.element(at, value) {
			offsets[partition] = value.(types.Int64).ValueInt64()
			inside.check(at, validateOffset(offsets[partition]))
		}
	}
	r.entries += len(offsets)
	return request.ExactOffsets(offsets)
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

func validateOffset(offset int64) error {
	if offset < 0 {
		return fmt.Errorf(`offset %d is negative: for the ends of the log use to = "earliest" or "latest"`, offset)
	}
	return nil
}
