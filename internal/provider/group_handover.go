package provider

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/diag"
)

// Terraform replaces a share_group with a create and a delete, in either order. Where both
// are of one group, the delete must leave the settings that the new instance has.

// claims has the settings that this process has applied, for a create that comes first.
type claims struct{ byGroup sync.Map }

// groupClaims stays locked during a change of the group's settings.
type groupClaims struct {
	sync.Mutex
	names []string
}

func (c *claims) of(group string) *groupClaims {
	claimed, _ := c.byGroup.LoadOrStore(group, &groupClaims{})
	return claimed.(*groupClaims)
}

// successorKey is for a delete that comes first, which Terraform gives the private data
// that was planned for the create.
const successorKey = "successor"

func noteSuccessor(ctx context.Context, private privateState, plan groupModel, diags *diag.Diagnostics) {
	if data, err := json.Marshal(map[string][]string{plan.id(): sortedKeys(plan.Config.Elements())}); err == nil {
		diags.Append(private.SetKey(ctx, successorKey, data)...)
	}
}

func successorsSettings(ctx context.Context, private privateState, group string) []string {
	var byGroup map[string][]string
	data, _ := private.GetKey(ctx, successorKey)
	_ = json.Unmarshal(data, &byGroup) // A plain destroy has none.
	return byGroup[group]
}
