package provider

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/offsetcsv"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

type resetModel struct {
	resetArguments
	Timeouts timeouts.Value `tfsdk:"timeouts"`

	resetResults
	WillWrite types.Map    `tfsdk:"will_write"`
	Review    types.Object `tfsdk:"review"`
	Drift     types.Map    `tfsdk:"drift"`
}

// job has the spec and the pin.
func (m resetModel) job(diags *diag.Diagnostics) (job reset.Job) {
	job.Spec, job.Pin = m.spec(diags)
	newReader(diags).timeouts(m.Timeouts.Object)
	return job
}

// resetResults are flat maps: Terraform's cost grows faster than linearly with
// nested objects in a managed resource.
type resetResults struct {
	Outcomes        types.Map    `tfsdk:"outcomes"`
	Errors          types.Map    `tfsdk:"errors"`
	StartOffsets    types.Map    `tfsdk:"start_offsets"`
	PreviousOffsets types.Map    `tfsdk:"previous_offsets"`
	RollbackCSV     types.String `tfsdk:"rollback_csv"`
	Complete        types.Bool   `tfsdk:"complete"`
	RanAt           types.String `tfsdk:"ran_at"`
	Replayed        types.Int64  `tfsdk:"replayed"`
	Skipped         types.Int64  `tfsdk:"skipped"`
}

func unknownResults() resetResults {
	texts, numbers := types.MapUnknown(types.StringType), types.MapUnknown(types.Int64Type)
	return resetResults{texts, texts, numbers, numbers, types.StringUnknown(), types.BoolUnknown(), types.StringUnknown(), types.Int64Unknown(), types.Int64Unknown()}
}

func resultsOf(state run.State) resetResults {
	results := state.Results()
	outcomes, errors, starts := map[string]attr.Value{}, map[string]attr.Value{}, map[names.Key]int64{}
	for _, entry := range results.Entries {
		key := entry.Key.String()
		outcomes[key] = types.StringValue(wording.Outcome(entry))
		if !entry.IsSettled() {
			errors[key] = types.StringValue(wording.Error(entry))
		} else if entry.Outcome == status.Succeeded && !entry.Key.IsTopic() {
			starts[entry.Key] = entry.Offset
		}
	}
	shown := resetResults{
		Outcomes:        types.MapValueMust(types.StringType, outcomes),
		Errors:          types.MapValueMust(types.StringType, errors),
		StartOffsets:    offsetsValue(starts),
		PreviousOffsets: offsetsValue(results.Previous),
		RollbackCSV:     types.StringValue(offsetcsv.Format(results.Rollback)),
		Complete:        types.BoolValue(results.Complete()),
	}
	if !results.RanAt.IsZero() {
		shown.RanAt = types.StringValue(results.RanAt.Format(time.RFC3339))
		shown.Replayed, shown.Skipped = types.Int64Value(results.Replayed), types.Int64Value(results.Skipped)
	}
	return shown
}

// withStandIns is for results that are about to be saved.
func (r resetResults) withStandIns(ctx context.Context) resetResults {
	r.Outcomes = standInFor(ctx, r.Outcomes)
	r.StartOffsets = standInFor(ctx, r.StartOffsets)
	r.PreviousOffsets = standInFor(ctx, r.PreviousOffsets)
	return r
}

// offsetsValue has null for the key of a delete.
func offsetsValue(offsets map[names.Key]int64) types.Map {
	elements := make(map[string]attr.Value, len(offsets))
	for key, offset := range offsets {
		elements[key.String()] = types.Int64Value(offset)
		if key.IsTopic() {
			elements[key.String()] = types.Int64Null()
		}
	}
	return types.MapValueMust(types.Int64Type, elements)
}

func (r resetResults) equal(other resetResults) bool {
	return r.Outcomes.Equal(other.Outcomes) && r.Errors.Equal(other.Errors) &&
		r.StartOffsets.Equal(other.StartOffsets) && r.PreviousOffsets.Equal(other.PreviousOffsets) &&
		r.RollbackCSV.Equal(other.RollbackCSV) && r.Complete.Equal(other.Complete) &&
		r.RanAt.Equal(other.RanAt) && r.Replayed.Equal(other.Replayed) && r.Skipped.Equal(other.Skipped)
}

func driftValue(drift position.Drift) types.Map {
	elements := make(map[string]attr.Value, len(drift))
	for key, findings := range drift {
		texts := make([]attr.Value, len(findings))
		for i, finding := range findings {
			texts[i] = types.StringValue(string(finding))
		}
		elements[key] = types.ListValueMust(types.StringType, texts)
	}
	return types.MapValueMust(findingsType, elements)
}

func driftOf(value types.Map) position.Drift {
	drift := position.Drift{}
	for key, findings := range value.Elements() {
		for _, finding := range findings.(types.List).Elements() {
			drift[key] = append(drift[key], position.Finding(finding.(types.String).ValueString()))
		}
	}
	return drift
}
