package provider

import (
	"errors"
	"fmt"
	"slices"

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
		offered = wholeTopicTargets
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

func (r targetReader) selectPartitions(at path.Path, name string, fields attributes) request.TopicTarget {
	partitions, isNarrowed := fields["partitions"]
	switch {
	case (name == "offsets" || name == "skip") && isNarrowed && partitions.IsKnown():
		r.check(at.AtName("partitions"), fmt.Errorf("%s already names its partitions: remove partitions", name))
	case name == "delete" && isNarrowed && partitions.IsKnown():
		r.check(at.AtName("partitions"), errors.New("offsets can be deleted only for a whole topic: remove partitions"))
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
		r.check(at.AtName("partitions"), mustBe(partitions.As(&list) == nil, "a list, such as [0, 1]"))
	}
	return request.SomePartitions(target, r.partitionNumbers(at.AtName("partitions"), list)...)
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
			err = mustBe(!offsets.IsNull() && offsets.As(&list) == nil, "a list of offsets, such as [137]")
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
