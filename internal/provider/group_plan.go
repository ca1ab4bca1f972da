package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform.local/kafka/terraform-provider-share/internal/deadletter"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/status"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// ModifyPlan says what is at stake, looks for offsets to give, and has Kafka validate what will be sent.
func (r *groupResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	diags := &resp.Diagnostics
	var state, plan groupModel
	if !req.State.Raw.IsNull() {
		diags.Append(req.State.Get(ctx, &state)...)
	}
	if !req.Plan.Raw.IsNull() {
		diags.Append(req.Plan.Get(ctx, &plan)...)
	}
	isNew := !plan.GroupID.Equal(state.GroupID)
	if isNew {
		r.announceDeletion(ctx, state, plan, diags)
		state = groupModel{}
	}
	if diags.HasError() || req.Plan.Raw.IsNull() {
		return
	}
	if req.State.Raw.IsNull() {
		r.announceReplacement(ctx, plan, diags)
		noteSuccessor(ctx, resp.Private, plan, diags)
	}
	r.checkDeadLetters(ctx, plan, state, diags)
	startOffsets := r.planStart(ctx, state, plan, resp.Private, diags)
	diags.Append(resp.Plan.SetAttribute(ctx, path.Root("start_offsets"), startOffsets)...)
	if plan.Config.Equal(state.Config) {
		diags.Append(resp.Plan.SetAttribute(ctx, path.Root("unmanaged_config"), state.UnmanagedConfig)...)
		return
	}
	// Kafka judges settings together, so a part of them cannot be validated. Terraform
	// plans again during the apply, when all is known.
	if r.cluster.isKnown() && plan.settingsAreKnown() {
		r.checkPlan(ctx, state, plan, isNew, diags)
	}
}

func (m groupModel) settingsAreKnown() bool {
	values := []attr.Value{m.GroupID, m.Config}
	for _, value := range m.Config.Elements() {
		values = append(values, value)
	}
	return !slices.ContainsFunc(values, attr.Value.IsUnknown)
}

// previewBudget is for a check that only warns.
func (r *groupResource) previewBudget(ctx context.Context, m groupModel) time.Duration {
	return min(previewTimeout, r.cluster.budget(ctx, m.Timeouts.Read))
}

// checkPlan fails only on settings that Kafka refuses. All else can be right by
// the time of the apply, which may also run as another principal.
func (r *groupResource) checkPlan(ctx context.Context, state, plan groupModel, isNew bool, diags *diag.Diagnostics) {
	budget := r.cluster.budget(ctx, plan.Timeouts.Read)
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()

	change := kafka.ChangeBetween(state.settings(), plan.settings())
	var err error
	if isNew {
		_, err = r.cluster.client.FindShareGroup(ctx, plan.id())
	}
	if other, ok := errors.AsType[*kafka.OtherTypeError](err); ok {
		err = nil
		diags.AddAttributeWarning(path.Root("group_id"), fmt.Sprintf("Group %q is a %s group", other.Group, other.Type),
			"Groups of all types share one set of IDs, so no share consumer can join under this ID until that group is deleted. "+
				"The settings are stored all the same.")
	}
	if _, denied := errors.AsType[*status.Error](err); (err == nil || denied) && !change.IsEmpty() {
		unread := r.announceReplacedSettings(ctx, state, plan, diags)
		err = cmp.Or(r.cluster.client.ValidateSettings(ctx, plan.id(), change), unread, err)
	}
	if refusal, _ := errors.AsType[*status.Error](err); refusal.RefusesSettings() {
		diags.Append(refusedSettings(plan.id(), change, refusal))
	} else if err != nil {
		diags.AddWarning(fmt.Sprintf("The plan for group %q was not fully checked", plan.id()), wording.Failure(err, budget)+"\n\nThe apply may fail.")
	}
}

// deadLetterSetup is what the group has once its config is applied over state.
func (m groupModel) deadLetterSetup(state groupModel) deadletter.Setup {
	return deadletter.SetupOf(func(name string) string {
		setting, isManaged := m.Config.Elements()[name].(types.String)
		if !isManaged {
			setting, _ = state.UnmanagedConfig.Elements()[name].(types.String)
		}
		return setting.ValueString()
	})
}

// judgeDeadLetters finds no fault in what the principal may not read, as a group's settings take no such permission.
func (r *groupResource) judgeDeadLetters(ctx context.Context, setup deadletter.Setup, budget time.Duration) (deadletter.Verdict, error) {
	if setup.Topic == "" || !r.cluster.isKnown() {
		return deadletter.Verdict{}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	verdicts, err := deadletter.JudgeTopics(ctx, r.cluster.client, []string{setup.Topic})
	return verdicts.For(setup), err
}

// checkDeadLetters only warns: the same apply may create the topic, and it checks again.
func (r *groupResource) checkDeadLetters(ctx context.Context, plan, state groupModel, diags *diag.Diagnostics) {
	setup := plan.deadLetterSetup(state)
	verdict, _ := r.judgeDeadLetters(ctx, setup, r.previewBudget(ctx, plan))
	var note wording.Note
	switch {
	case len(verdict.Faults) > 0:
		note = wording.DeadLetters(plan.id(), setup.Topic, verdict)
	case verdict.CompactsLetters:
		note = wording.CompactedDeadLetters(setup.Topic)
	default:
		return
	}
	diags.AddAttributeWarning(path.Root("config"), note.Summary, note.Detail)
}

// refusedSettings points at the setting that Kafka's message names, if it names one.
func refusedSettings(group string, change kafka.SettingsChange, refusal *status.Error) diag.Diagnostic {
	at, longest := path.Root("config"), 0
	for _, name := range sortedKeys(change.Set) {
		if len(name) > longest && strings.Contains(refusal.Message, name) {
			at, longest = elementPaths(path.Root("config"), change.Set)(name), len(name)
		}
	}
	return diag.NewAttributeErrorDiagnostic(at, fmt.Sprintf("Kafka refuses the settings of group %q: %s", group, refusal.Code),
		wording.Explain(refusal)+" No setting was changed. The names and ranges depend on the broker's version and configuration.")
}
