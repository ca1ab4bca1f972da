package provider

import (
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// groupResource is share_group. It owns the settings named in config and no
// others. Kafka keeps settings by ID whether or not the group exists, so the
// resource does not vanish with the group, and creates it only for start_at.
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

const groupTypeName = "share_group"

func (r *groupResource) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = groupTypeName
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
	r.requireCluster(diags)
	return context.WithTimeout(ctx, budget)
}

func (r *groupResource) requireCluster(diags *diag.Diagnostics) {
	if !r.cluster.isKnown() {
		diags.AddError("The provider is not configured yet", wording.Sentence(errClusterUnknown)+" First apply the resources that it refers to, with -target.")
	}
}

func (r *groupResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	diags := &resp.Diagnostics
	var plan groupModel
	diags.Append(req.Plan.Get(ctx, &plan)...)
	if r.apply(ctx, groupModel{}, &plan, resp.Private, r.cluster.budget(ctx, plan.Timeouts.Create), diags) {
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
	if r.apply(ctx, state, &plan, resp.Private, r.cluster.budget(ctx, plan.Timeouts.Update), diags) {
		diags.Append(resp.State.Set(ctx, plan)...)
	}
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
