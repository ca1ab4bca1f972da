package provider

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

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
