package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// groupResource is share_group. It owns the settings named in config and no
// others. Kafka keeps settings by ID whether or not the group exists, so the
// resource neither creates the group nor vanishes with it.
type groupResource struct {
	cluster *cluster
}

var (
	_ resource.ResourceWithConfigure      = (*groupResource)(nil)
	_ resource.ResourceWithValidateConfig = (*groupResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*groupResource)(nil)
	_ resource.ResourceWithIdentity       = (*groupResource)(nil)
	_ resource.ResourceWithImportState    = (*groupResource)(nil)
)

func (r *groupResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_group"
}

func (r *groupResource) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.cluster = clusterOf(req.ProviderData)
}

func (r *groupResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config groupModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); !resp.Diagnostics.HasError() {
		config.validate(&resp.Diagnostics)
	}
}

// begin starts an operation that cannot do without the cluster. The caller cancels
// the context, and checks diags.
func (r *groupResource) begin(ctx context.Context, budget time.Duration, diags *diag.Diagnostics) (context.Context, context.CancelFunc) {
	if !r.cluster.isKnown() {
		diags.AddError("The provider is not configured yet", wording.Sentence(errClusterUnknown)+" First apply the resources that it refers to, with -target.")
	}
	return context.WithTimeout(ctx, budget)
}

func (r *groupResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	diags := &resp.Diagnostics
	var plan groupModel
	diags.Append(req.Plan.Get(ctx, &plan)...)
	if r.apply(ctx, groupModel{}, &plan, r.cluster.budget(ctx, plan.Timeouts.Create), diags) {
		diags.Append(resp.State.Set(ctx, plan)...)
		diags.Append(resp.Identity.Set(ctx, groupIdentity{plan.GroupID})...)
	}
}

func (r *groupResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags := &resp.Diagnostics
	var state, plan groupModel
	diags.Append(req.State.Get(ctx, &state)...)
	diags.Append(req.Plan.Get(ctx, &plan)...)
	diags.Append(resp.Identity.Set(ctx, groupIdentity{plan.GroupID})...)
	if r.apply(ctx, state, &plan, r.cluster.budget(ctx, plan.Timeouts.Update), diags) {
		diags.Append(resp.State.Set(ctx, plan)...)
	}
}

// apply sends what the plan showed, fills in plan, and reports whether to save it.
func (r *groupResource) apply(ctx context.Context, state groupModel, plan *groupModel, budget time.Duration, diags *diag.Diagnostics) bool {
	plan.validate(diags)
	ctx, cancel := r.begin(ctx, budget, diags)
	defer cancel()
	if diags.HasError() || !r.change(ctx, plan.id(), state.settings(), plan.settings(), budget, diags) {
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
			fmt.Sprintf("Kafka has another value for %s. Something else may be changing it; the next plan will show the difference.", wording.List(sortedKeys(differing.Set))))
	}
	return true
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
	case result.Outcome == kafka.Succeeded:
		claimed.names = append(claimed.names, sortedKeys(to)...)
		return true
	case result.Outcome == kafka.Unknown:
		diags.AddError(fmt.Sprintf("The settings of group %q may or may not have been changed: %s", id, result.Err.Code),
			wording.Explain(result.Err)+" It is safe to plan and apply again.")
	case result.Err.RefusesSettings():
		diags.Append(refusedSettings(id, change, result.Err))
	default:
		diags.AddError(fmt.Sprintf("The settings of group %q were not changed: %s", id, result.Err.Code), wording.Explain(result.Err))
	}
	return false
}

// Read fails if it cannot look: "No changes" would be a claim that nobody checked.
func (r *groupResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	diags := &resp.Diagnostics
	var state groupModel
	diags.Append(req.State.Get(ctx, &state)...)
	// A CLI that stores no identity sends none.
	diags.Append(resp.Identity.Set(ctx, groupIdentity{state.GroupID})...)
	if diags.HasError() || !r.cluster.isKnown() {
		return
	}

	budget := r.cluster.budget(ctx, state.Timeouts.Read)
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	live, err := r.cluster.client.SettingsOf(ctx, state.id())
	if err != nil {
		diags.AddError(fmt.Sprintf("The settings of group %q could not be read", state.id()),
			wording.Failure(err, budget)+"\n\nTo plan from the last known settings, use -refresh=false.")
		return
	}
	state.observe(live)
	diags.Append(resp.State.Set(ctx, state)...)
}

// Delete deletes the group first, so that one which is still in use keeps its settings.
func (r *groupResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	diags := &resp.Diagnostics
	var state groupModel
	diags.Append(req.State.Get(ctx, &state)...)
	budget := r.cluster.budget(ctx, state.Timeouts.Delete)
	ctx, cancel := r.begin(ctx, budget, diags)
	defer cancel()
	if !diags.HasError() && state.DeleteOnDestroy.ValueBool() {
		r.deleteGroup(ctx, state.id(), budget, diags)
	}
	if diags.HasError() {
		return
	}
	settings := state.settings()
	for _, name := range successorsSettings(ctx, req.Private, state.id()) {
		delete(settings, name)
	}
	r.change(ctx, state.id(), settings, nil, budget, diags)
}

func (r *groupResource) deleteGroup(ctx context.Context, id string, budget time.Duration, diags *diag.Diagnostics) {
	const kept = " Its settings are unchanged."
	result, err := r.cluster.client.DeleteShareGroup(ctx, id)
	notDeleted := fmt.Sprintf("Group %q was not deleted", id)
	switch _, otherType := errors.AsType[*kafka.OtherTypeError](err); {
	case otherType:
		diags.AddWarning(notDeleted, wording.Sentence(err)+" Only the settings in config are removed.")
	case err != nil:
		diags.AddError(notDeleted, wording.Failure(err, budget)+kept)
	case result.Outcome == kafka.Succeeded:
	case result.Outcome == kafka.Unknown:
		diags.AddError(fmt.Sprintf("Group %q may or may not have been deleted: %s", id, result.Err.Code),
			wording.Explain(result.Err)+kept+" Destroy again to delete the group if it is still there.")
	case result.Err.HasCode(kafka.NonEmptyGroup):
		diags.AddError(fmt.Sprintf("%s: %s", notDeleted, result.Err.Code),
			wording.Explain(result.Err)+kept+" Stop its consumers, or apply delete_on_destroy = false to keep the group.")
	default:
		diags.AddError(fmt.Sprintf("%s: %s", notDeleted, result.Err.Code), wording.Explain(result.Err)+kept)
	}
}

// ImportState adopts every setting that the group has, so that the first plan
// shows all that differs from the configuration.
func (r *groupResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	diags := &resp.Diagnostics
	identity := groupIdentity{types.StringValue(req.ID)}
	if req.ID == "" && req.Identity != nil {
		diags.Append(req.Identity.Get(ctx, &identity)...)
	}
	ctx, cancel := r.begin(ctx, r.cluster.timeout, diags)
	defer cancel()
	if diags.HasError() {
		return
	}

	id := identity.GroupID.ValueString()
	var live kafka.Settings
	exists, err := r.cluster.client.FindShareGroup(ctx, id)
	if err == nil {
		live, err = r.cluster.client.SettingsOf(ctx, id)
	}
	if err == nil && !exists && len(live) == 0 {
		err = errors.New("no group has this ID, and it has no settings. Check the ID; a new group needs no import")
	}
	if err != nil {
		diags.AddError(fmt.Sprintf("Group %q cannot be imported", id), wording.Failure(err, r.cluster.timeout))
		return
	}
	diags.Append(adoptGroup(ctx, &resp.State, id, live)...)
	diags.Append(resp.Identity.Set(ctx, identity)...)
}
