package provider

import (
	"encoding/json"
	"math/big"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// literal reads JSON as Terraform would a literal. The text "?" stands for a value that is unknown until apply.
func literal(t *testing.T, text json.RawMessage) tftypes.Value {
	switch {
	case string(text) == "null":
		return tftypes.NewValue(tftypes.DynamicPseudoType, nil)
	case string(text) == `"?"`:
		return tftypes.NewValue(tftypes.DynamicPseudoType, tftypes.UnknownValue)
	case string(text) == "true", string(text) == "false":
		return tftypes.NewValue(tftypes.Bool, string(text) == "true")
	case text[0] == '"':
		return tftypes.NewValue(tftypes.String, decoded[string](t, text))
	case text[0] == '{':
		object, fields := tftypes.Object{AttributeTypes: map[string]tftypes.Type{}}, attributes{}
		for name, field := range decoded[map[string]json.RawMessage](t, text) {
			fields[name] = literal(t, field)
			object.AttributeTypes[name] = fields[name].Type()
		}
		return tftypes.NewValue(object, fields)
	case text[0] == '[':
		tuple, elements := tftypes.Tuple{ElementTypes: []tftypes.Type{}}, []tftypes.Value{}
		for i, element := range decoded[[]json.RawMessage](t, text) {
			elements = append(elements, literal(t, element))
			tuple.ElementTypes = append(tuple.ElementTypes, elements[i].Type())
		}
		return tftypes.NewValue(tuple, elements)
	}
	number, _, err := big.ParseFloat(string(text), 10, 512, big.ToNearestEven)
	require.NoError(t, err)
	return tftypes.NewValue(tftypes.Number, number)
}

func decoded[T any](t *testing.T, text json.RawMessage) (value T) {
	require.NoError(t, json.Unmarshal(text, &value))
	return value
}

// readTarget reads a target of the group "workers", and joins its errors.
func readTarget(t *testing.T, text string, isOneTopic bool) (request.TopicTarget, string) {
	var diags diag.Diagnostics
	target := targetReader{newReader(&diags), "workers"}.read(path.Root("target"), literal(t, []byte(text)), isOneTopic)
	var faults []string
	for _, d := range diags {
		faults = append(faults, d.Summary()+": "+d.Detail())
	}
	return target, strings.Join(faults, "\n")
}

func TestEachSpellingOfATargetHasOneMeaning(t *testing.T) {
	type target = request.Target
	whole, latest := request.WholeTopic, target{Kind: request.ToLatest}
	for text, want := range map[string]request.TopicTarget{
		`{"to": "earliest"}`:                        whole(target{Kind: request.ToEarliest}),
		`{"to": "latest", "to_offset": null}`:       whole(latest),
		`{"to": "latest", "delete": false}`:         whole(latest),
		`{"to_offset": 42}`:                         whole(target{Kind: request.ToOffset, Number: 42}),
		`{"to_offset": "42"}`:                       whole(target{Kind: request.ToOffset, Number: 42}),
		`{"to_offset": 9007199254740993}`:           whole(target{Kind: request.ToOffset, Number: 1<<53 + 1}),
		`{"to_datetime": "2026-03-01T05:30+01:00"}`: whole(target{Kind: request.ToTime, Number: 1772339400000}),
		`{"to_datetime": 1772339400}`:               whole(target{Kind: request.ToTime, Number: 1772339400000}),
		`{"by_duration": "90m"}`:                    whole(target{Kind: request.ByDuration, Number: 5_400_000}),
		`{"by_duration": "PT1H30M"}`:                whole(target{Kind: request.ByDuration, Number: 5_400_000}),
		`{"shift_by": -30}`:                         whole(target{Kind: request.ShiftBy, Number: -30}),
		`{"undo": "INC-1"}`:                         whole(target{Kind: request.Undo, Trigger: "INC-1"}),
		`{"undo": ""}`:                              whole(target{Kind: request.Undo}),
		`{"delete": true}`:                          whole(target{Kind: request.Delete}),
		`{"delete": "true"}`:                        whole(target{Kind: request.Delete}),

		`{"from_group": "old", "missing": "error"}`:  whole(target{Kind: request.FromGroup, Group: "old"}),
		`{"from_group": "old", "missing": "latest"}`: {Target: target{Kind: request.FromGroup, Group: "old"}, Missing: request.ToLatest},

		`{"to": "latest", "partitions": [2, "0"]}`: request.SomePartitions(latest, 0, 2),
		`{"to": "latest", "partitions": []}`:       request.SomePartitions(latest),
		`{"offsets": {"0": 5, "3": 0}}`:            request.ExactOffsets(map[int32]int64{0: 5, 3: 0}),
		`{"offsets": {}}`:                          request.ExactOffsets(nil),
		`{"skip": {"0": [9, 7, 8, 7], "1": []}}`:   {Partitions: map[int32]target{0: request.Skipping(7, 8, 9)}},
	} {
		got, faults := readTarget(t, text, true)
		require.Empty(t, faults, text)
		require.Equal(t, want, got, text)
	}
}

func TestATargetThatCouldBeMisreadIsRefusedAtItsKey(t *testing.T) {
	for text, want := range map[string]string{
		`"earliest"`:                                 `target: This must be a target, such as`,
		`{}`:                                         "target: No target is set",
		`{"delete": false}`:                          "target: No target is set",
		`{"to": "latest", "shift_by": 1}`:            "and this has to and shift_by",
		`{"To_Offset": 1}`:                           `The nearest one is "to_offset"`,
		`{"to": "latest", "max_skip": 1}`:            "to the top level of the reset",
		`{"to": "latest", "direction": "x"}`:         "beside group_id",
		`{"to": "Latest"}`:                           `target.to: "Latest" is not an end of the log`,
		`{"to": ["latest"]}`:                         "target.to: This must be a single value",
		`{"to_offset": -1}`:                          "target.to_offset: Offset -1 is negative",
		`{"to_offset": 1.5}`:                         "target.to_offset: This must be a whole number",
		`{"shift_by": 9223372036854775808}`:          "target.shift_by: This must be a whole number",
		`{"to_datetime": "2026-03-01T05:30"}`:        "has no time zone",
		`{"by_duration": 90}`:                        "is not a duration",
		`{"delete": "yes"}`:                          "target.delete: This must be true or false",
		`{"from_group": "workers"}`:                  "names the group being reset",
		`{"from_group": "old", "missing": "skip"}`:   `target.missing: "skip" is not a choice`,
		`{"to": "latest", "missing": "latest"}`:      "target.missing: Missing is for a partition that from_group has no offset for",
		`{"to": "latest", "partitions": 0}`:          "target.partitions: This must be a list",
		`{"to": "latest", "partitions": [1, 1]}`:     "target.partitions[1]: Partition 1 is named twice",
		`{"to": "latest", "partitions": [null]}`:     "target.partitions[0]: Null is not allowed",
		`{"delete": true, "partitions": [0]}`:        "Offsets can be deleted only for a whole topic",
		`{"offsets": {"0": 1}, "partitions": [0]}`:   "Offsets already names its partitions",
		`{"offsets": [1]}`:                           "target.offsets: This must be a map",
		`{"offsets": {"01": 1}}`:                     `"01" is not a partition number`,
		`{"offsets": {"0": null}}`:                   `target.offsets["0"]: Null is not allowed`,
		`{"skip": {"0": 137}}`:                       `target.skip["0"]: This must be a list of offsets`,
		`{"skip": {"0": [9223372036854775807]}}`:     `target.skip["0"]: This must be a list of offsets`,
		`{"to": "?", "shift_by": 1, "delete": true}`: "and this has shift_by and delete",
	} {
		_, faults := readTarget(t, text, true)
		require.Contains(t, faults, want, text)
	}
	for _, text := range []string{`{"offsets": {"0": 1}}`, `{"skip": {"0": [1]}}`} {
		_, faults := readTarget(t, text, false)
		require.Contains(t, faults, "are for one topic", text)
	}
}

func TestATargetWithUnknownPartsPassesAndCanBeDecidedOn(t *testing.T) {
	spec := request.Spec{Group: "workers", Trigger: new("INC-1"), Topics: map[string]request.TopicTarget{}}
	finished := run.State{ID: run.NewID(spec.Group, spec.Trigger), Request: run.Request{names.Partition("orders", 0): {Kind: request.ToLatest}}}
	for _, text := range []string{
		`"?"`, `{"to_offset": "?"}`, `{"delete": "?"}`, `{"to": "?", "shift_by": "?"}`, `{"from_group": "old", "missing": "?"}`,
		`{"to_offset": "?", "partitions": [0]}`, `{"to_offset": 1, "partitions": "?"}`, `{"to_offset": 1, "partitions": [0, "?"]}`,
		`{"offsets": "?"}`, `{"offsets": {"0": "?"}}`, `{"skip": {"0": "?"}}`, `{"skip": {"0": ["?"]}}`,
	} {
		target, faults := readTarget(t, text, true)
		require.Empty(t, faults, text)
		spec.Topics["payments"] = target
		require.False(t, run.Decide(spec, run.Memory{State: finished}, run.Cluster{}).IsForbidden(), text)
	}
}
