package provider

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// announceDeletion is for a plan that destroys or replaces state.
func (r *groupResource) announceDeletion(ctx context.Context, state, plan groupModel, diags *diag.Diagnostics) {
	switch {
	case !state.DeleteOnDestroy.ValueBool():
	case plan.GroupID.IsUnknown():
		diags.AddAttributeError(path.Root("group_id"), fmt.Sprintf("Group %q could be deleted by mistake", state.id()),
			"group_id is not known until apply, so Terraform would replace the resource, and delete_on_destroy would delete the "+
				"group and its offsets even if the ID turns out the same. First apply what group_id depends on, with -target.")
	default:
		r.warnOfDeletion(ctx, state, diags)
	}
}

func (r *groupResource) warnOfDeletion(ctx context.Context, group groupModel, diags *diag.Diagnostics) {
	diags.AddWarning(fmt.Sprintf("Share group %q will be deleted, with all its offsets", group.id()),
		r.describeLoss(ctx, group)+" To keep the group, first apply delete_on_destroy = false.")
}

func (r *groupResource) describeLoss(ctx context.Context, group groupModel) string {
	budget := r.previewBudget(ctx, group)
	dropped, err := r.describeUnfinished(ctx, group.id(), budget)
	if err != nil {
		return "Its unfinished records could not be counted. " + wording.Failure(err, budget)
	}
	return dropped
}

// describeUnfinished counts what a reset to the logs' ends would skip.
func (r *groupResource) describeUnfinished(ctx context.Context, id string, budget time.Duration) (string, error) {
	if !r.cluster.isKnown() {
		return "", errClusterUnknown
	}
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	listed, err := r.cluster.positions.GroupOffsets(ctx, id, shareoffsets.All())
	if err != nil {
		return "", err
	}
	if listed.Err != nil {
		return "", listed.Err
	}
	partitions := names.SortedKeys(listed.Partitions)
	readings, err := r.cluster.positions.Read(ctx, id, partitions)
	if err != nil {
		return "", err
	}

	var unfinished place.Range
	var unmeasured []names.Key
	for _, p := range partitions {
		distance, isMeasured := readings[p].DistanceTo(readings[p].After.End)
		unfinished = unfinished.Plus(distance.Skipped)
		if !isMeasured {
			unmeasured = append(unmeasured, p)
		}
	}
	return wording.Unfinished(unfinished, unmeasured), nil
}

// announceReplacedSettings is for the settings that a plan begins to manage. Its diff shows those as added.
func (r *groupResource) announceReplacedSettings(ctx context.Context, state, plan groupModel, diags *diag.Diagnostics) error {
	added := plan.settings()
	for name := range state.settings() {
		delete(added, name)
	}
	if len(added) == 0 {
		return nil
	}
	live, err := r.cluster.client.SettingsOf(ctx, plan.id())
	pathOf := elementPaths(path.Root("config"), plan.settings())
	for _, name := range sortedKeys(added) {
		if setting, isLive := live[name]; isLive && !setting.Means(added[name]) {
			note := wording.ReplacedSetting(plan.id(), name, setting.Value, added[name])
			diags.AddAttributeWarning(pathOf(name), note.Summary, note.Detail)
		}
	}
	return err
}

// doomedGroups has the groups in Terraform's state with delete_on_destroy, for a replacement, whose plan gets no state.
type doomedGroups struct{ ids sync.Map }

func (d *doomedGroups) note(rawState []byte) {
	var stored struct {
		GroupID         string `json:"group_id"`
		DeleteOnDestroy bool   `json:"delete_on_destroy"`
	}
	_ = json.Unmarshal(rawState, &stored) // The framework reports a state that is damaged.
	if stored.DeleteOnDestroy {
		d.ids.Store(stored.GroupID, true)
	}
}

// announceReplacement is for a tainted resource. Under -replace, Terraform drops the warnings of this call.
func (r *groupResource) announceReplacement(ctx context.Context, plan groupModel, diags *diag.Diagnostics) {
	if _, isDoomed := r.cluster.written.doomed.ids.Load(plan.id()); isDoomed {
		r.warnOfDeletion(ctx, plan, diags)
	}
}
