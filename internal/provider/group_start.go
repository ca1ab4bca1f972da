package provider

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// startTargets reads start_at, as far as it is known.
func (m groupModel) startTargets(diags *diag.Diagnostics) map[string]request.Target {
	targets, topics := map[string]request.Target{}, m.StartAt.Elements()
	r := newReader(diags).within(path.Root("start_at"), topics)
	for topic, value := range topics {
		at := path.Root("start_at").AtMapKey(topic)
		if r.check(at, names.ValidateTopic(topic)) && r.element(at, value) {
			targets[topic] = parsed(r, at, value.(types.String), parseStart)
		}
	}
	return targets
}

func parseStart(text string) (request.Target, error) {
	switch text {
	case "earliest":
		return request.Target{Kind: request.ToEarliest}, nil
	case "latest":
		return request.Target{Kind: request.ToLatest}, nil
	}
	at, err := request.ParseTime(text)
	if err != nil {
		return request.Target{}, fmt.Errorf(`a start is "latest", "earliest" or a time, and %w`, err)
	}
	return request.Target{Kind: request.ToTime, Number: at.UnixMilli()}, nil
}

// startedKey has [reset.StartAt.StartedIn] in the private state.
const startedKey = "started_in"

// startOf is what a plan asks for. A state has a topic in start_at only once that has been started.
func startOf(ctx context.Context, state, plan groupModel, private privateState, diags *diag.Diagnostics) reset.StartAt {
	asked := reset.StartAt{Group: plan.id(), Targets: plan.startTargets(diags), StartedIn: map[string]string{}}
	var clusters map[string]string
	data, _ := private.GetKey(ctx, startedKey)
	_ = json.Unmarshal(data, &clusters) // Without it, each topic counts as another cluster's, and is not written.
	for topic := range state.StartAt.Elements() {
		asked.StartedIn[topic] = clusters[topic]
	}
	return asked
}

// planStart returns the planned start_offsets. To make them unknown plans an update, which is how a new partition gets its offset.
func (r *groupResource) planStart(ctx context.Context, state, plan groupModel, private privateState, diags *diag.Diagnostics) types.Map {
	if plan.StartAt.IsNull() {
		return types.MapNull(types.Int64Type)
	}
	asked := startOf(ctx, state, plan, private, diags)
	if diags.HasError() || len(asked.Targets) == 0 || plan.GroupID.IsUnknown() || !r.cluster.isKnown() {
		return plan.StartOffsets
	}

	budget := r.previewBudget(ctx, plan)
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	first, err := r.cluster.engine.PreviewStart(ctx, asked)
	if err != nil {
		diags.AddAttributeWarning(path.Root("start_at"), fmt.Sprintf("The start of group %q was not checked", plan.id()), wording.Failure(err, budget))
	}
	voice := wording.StartVoice{Group: plan.id(), Stage: wording.Plan}
	plan.addStartNotes(diags, diag.SeverityWarning, slices.Concat(voice.Problems(first.Problems), voice.Notices(first)))
	if len(first.Due)+len(first.Problems) > 0 {
		return types.MapUnknown(types.Int64Type)
	}
	return plan.StartOffsets
}

// start gives the group the offsets that it lacks, fills in plan, and reports whether each topic has its start.
func (r *groupResource) start(ctx context.Context, state groupModel, plan *groupModel, private privateState, budget time.Duration, diags *diag.Diagnostics) bool {
	if plan.StartAt.IsNull() {
		plan.StartOffsets = types.MapNull(types.Int64Type)
		return true
	}
	asked := startOf(ctx, state, *plan, private, diags)
	voice := wording.StartVoice{Group: plan.id(), Stage: wording.Apply}
	var first reset.FirstOffsets
	if len(asked.Targets) > 0 {
		var err error
		if first, err = r.cluster.engine.Start(ctx, asked, budget); err != nil {
			note := voice.Stopped(err, budget)
			diags.AddAttributeError(path.Root("start_at"), note.Summary, note.Detail)
			return false
		}
	}

	plan.addStartNotes(diags, diag.SeverityWarning, voice.Notices(first))
	plan.addStartNotes(diags, diag.SeverityError, slices.Concat(voice.Problems(first.Problems), voice.Failures(first)))
	if diags.HasError() {
		return false
	}
	plan.StartOffsets = startOffsetsValue(state.StartOffsets, asked, first.Due)
	// The earlier topics stay in, as the prior state does if the settings then fail.
	clusters := maps.Clone(asked.StartedIn)
	maps.Copy(clusters, first.StartedIn)
	if data, err := json.Marshal(clusters); err == nil {
		diags.Append(private.SetKey(ctx, startedKey, data)...)
	}
	return true
}

// startOffsetsValue adds new offsets to the earlier ones of the topics that are still asked for.
func startOffsetsValue(earlier types.Map, asked reset.StartAt, written []reset.FirstOffset) types.Map {
	offsets := map[string]attr.Value{}
	for name, offset := range earlier.Elements() {
		key, _ := names.ParseKey(name)
		if _, isAsked := asked.Targets[key.Topic]; isAsked {
			offsets[name] = offset
		}
	}
	for _, first := range written {
		offsets[first.Key.String()] = types.Int64Value(first.Offset)
	}
	return types.MapValueMust(types.Int64Type, offsets)
}

func (m groupModel) addStartNotes(diags *diag.Diagnostics, severity diag.Severity, notes []wording.Note) {
	items, topicPath := make([]keyed, len(notes)), elementPaths(path.Root("start_at"), m.StartAt.Elements())
	for i, note := range notes {
		items[i] = keyedNote(note.Key.String(), note)
		items[i].path = topicPath(note.Key.Topic)
	}
	addKeyed(diags, severity, items)
}
