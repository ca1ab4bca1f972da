package provider

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/status"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// apply sends what the plan showed, fills in plan, and reports whether to save it. A create that fails
// saves nothing: Terraform would taint it, and its replacement would delete the group under delete_on_destroy.
func (r *groupResource) apply(ctx context.Context, state groupModel, plan *groupModel, private privateState, budget time.Duration, diags *diag.Diagnostics) bool {
	plan.validate(diags)
	r.requireCluster(diags)
	if !diags.HasError() {
		r.requireDeadLetterTopic(ctx, state, *plan, budget, diags)
	}
	// The start comes first, so that one which is refused leaves the settings too.
	if diags.HasError() || !r.start(ctx, state, plan, private, budget, diags) {
		return false
	}

	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	if !r.change(ctx, plan.id(), state.settings(), plan.settings(), budget, diags) {
		return false
	}
	if !plan.UnmanagedConfig.IsUnknown() {
		return true
	}

	live, err := r.cluster.client.SettingsOf(ctx, plan.id())
	if err != nil {
		plan.UnmanagedConfig = types.MapNull(types.StringType)
		diags.AddWarning(fmt.Sprintf("The settings of group %q were not read back", plan.id()), wording.Failure(err, budget))
		return true
	}
	observed := *plan
	observed.observe(live)
	plan.UnmanagedConfig = observed.UnmanagedConfig
	if differing := kafka.ChangeBetween(observed.settings(), plan.settings()); !differing.IsEmpty() {
		diags.AddWarning(fmt.Sprintf("Group %q does not show the settings that were applied", plan.id()),
			fmt.Sprintf("Kafka has another value for %s. Something else may be changing the group's settings. The next plan will show the difference.", wording.List(sortedKeys(differing.Set))))
	}
	return true
}

// requireDeadLetterTopic refuses to point a group at a topic that Kafka would not write to. Kafka itself accepts any.
func (r *groupResource) requireDeadLetterTopic(ctx context.Context, state, plan groupModel, budget time.Duration, diags *diag.Diagnostics) {
	setup := plan.deadLetterSetup(state)
	if setup == state.deadLetterSetup(state) {
		return
	}
	switch verdict, err := r.judgeDeadLetters(ctx, setup, budget); {
	case err != nil:
		diags.AddError(fmt.Sprintf("The dead-letter topic of group %q could not be checked", plan.id()), wording.Failure(err, budget)+" Nothing was changed.")
	case verdict.IsCertainToDrop():
		note := wording.RefusedDeadLetters(plan.id(), setup.Topic, verdict)
		diags.AddAttributeError(path.Root("config"), note.Summary, note.Detail)
	}
}

// change reports whether Kafka confirmed the change. It removes no setting that another
// resource has applied in this process.
func (r *groupResource) change(ctx context.Context, id string, from, to map[string]string, budget time.Duration, diags *diag.Diagnostics) bool {
	claimed := r.cluster.claims.of(id)
	claimed.Lock()
	defer claimed.Unlock()
	change := kafka.ChangeBetween(from, to)
	change.Remove = slices.DeleteFunc(change.Remove, func(name string) bool { return slices.Contains(claimed.names, name) })

	switch result, err := r.cluster.client.ChangeSettings(ctx, id, change); {
	case err != nil:
		diags.AddError(fmt.Sprintf("The settings of group %q were not changed", id), wording.Failure(err, budget))
	case result.Outcome == status.Succeeded:
		claimed.names = append(claimed.names, sortedKeys(to)...)
		return true
	case result.Outcome == status.Unknown:
		diags.AddError(fmt.Sprintf("The settings of group %q may or may not have been changed: %s", id, result.Err.Code),
			wording.Explain(result.Err)+" It is safe to plan and apply again.")
	case result.Err.RefusesSettings():
		diags.Append(refusedSettings(id, change, result.Err))
	default:
		diags.AddError(fmt.Sprintf("The settings of group %q were not changed: %s", id, result.Err.Code), wording.Explain(result.Err))
	}
	return false
}
