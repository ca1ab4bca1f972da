package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform.local/kafka/terraform-provider-share/internal/reset"
)

type resetModel struct {
	resetArguments
	Trigger  types.String   `tfsdk:"trigger"`
	Resolve  types.Map      `tfsdk:"resolve"`
	Timeouts timeouts.Value `tfsdk:"timeouts"`

	resetResults
	Drift types.Map `tfsdk:"drift"`
}

func (m resetModel) spec(diags *diag.Diagnostics) reset.Spec {
	spec := m.resetArguments.spec(diags)
	spec.Trigger, spec.Resolve = m.Trigger.ValueStringPointer(), newReader(diags).decisions(m.Resolve)
	newReader(diags).timeouts(m.Timeouts.Object)
	return spec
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
}

func unknownResults() resetResults {
	texts, numbers := types.MapUnknown(types.StringType), types.MapUnknown(types.Int64Type)
	return resetResults{texts, texts, numbers, numbers, types.StringUnknown(), types.BoolUnknown()}
}

func resultsOf(record reset.Record) resetResults {
	results := record.Results()
	return resetResults{
		Outcomes:        mapOf(types.StringType, results.Outcomes, types.StringValue),
		Errors:          mapOf(types.StringType, results.Errors, types.StringValue),
		StartOffsets:    mapOf(types.Int64Type, results.StartOffsets, types.Int64Value),
		PreviousOffsets: mapOf(types.Int64Type, results.PreviousOffsets, types.Int64Value),
		RollbackCSV:     types.StringValue(results.RollbackCSV),
		Complete:        types.BoolValue(results.Complete),
	}
}

func (r resetResults) equal(other resetResults) bool {
	return r.Outcomes.Equal(other.Outcomes) && r.Errors.Equal(other.Errors) &&
		r.StartOffsets.Equal(other.StartOffsets) && r.PreviousOffsets.Equal(other.PreviousOffsets) &&
		r.RollbackCSV.Equal(other.RollbackCSV) && r.Complete.Equal(other.Complete)
}

// mapOf builds a map that is empty, never null, when values is.
func mapOf[From any, To attr.Value](element attr.Type, values map[string]From, convert func(From) To) types.Map {
	elements := make(map[string]attr.Value, len(values))
	for key, value := range values {
		elements[key] = convert(value)
	}
	return types.MapValueMust(element, elements)
}

func driftValue(drift reset.Drift) types.Map {
	return mapOf(findingsType, drift, func(findings []reset.Finding) types.List {
		names := make([]attr.Value, len(findings))
		for i, finding := range findings {
			names[i] = types.StringValue(string(finding))
		}
		return types.ListValueMust(types.StringType, names)
	})
}

func driftOf(value types.Map) reset.Drift {
	drift := reset.Drift{}
	for key, findings := range value.Elements() {
		for _, finding := range findings.(types.List).Elements() {
			drift[key] = append(drift[key], reset.Finding(finding.(types.String).ValueString()))
		}
	}
	return drift
}

// The record lives in the resource's private state, which Terraform saves with
// the rest and keeps out of diffs.
const recordKey = "record"

type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

func loadRecord(ctx context.Context, private privateState) (reset.Record, error) {
	data, _ := private.GetKey(ctx, recordKey) // Fails only for a reserved key.
	return reset.DecodeRecord(data)
}

func saveRecord(ctx context.Context, private privateState, record reset.Record, diags *diag.Diagnostics) {
	data, err := record.Encode()
	if err != nil {
		diags.AddError("The reset's record cannot be saved", sentence(err))
		return
	}
	diags.Append(private.SetKey(ctx, recordKey, data)...)
}

func unreadableRecord(severity diag.Severity, err error) diag.Diagnostic {
	return keyed{
		summary: "The reset's record cannot be read",
		detail: "The record in Terraform's state says what has been written, and " + err.Error() + ". Nothing is written without it. " +
			"Restore the state or the provider version that wrote it. Or forget the resource with terraform state rm, " +
			"and the next apply runs the whole reset again.",
	}.diagnostic(severity)
}
