package provider

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform.local/kafka/terraform-provider-share/internal/drift"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/run/stored"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// The record lives in the resource's private state, which Terraform saves with
// the rest and keeps out of diffs.
const recordKey = "record"

type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

func loadRecord(ctx context.Context, private privateState) (run.State, error) {
	data, _ := private.GetKey(ctx, recordKey) // Fails only for a reserved key.
	return stored.State(data)
}

func saveReport(ctx context.Context, private privateState, report reset.Report, diags *diag.Diagnostics) {
	data, err := report.State.Encode()
	if err != nil {
		diags.AddError("The reset's record cannot be saved", wording.Sentence(err))
		return
	}
	diags.Append(private.SetKey(ctx, recordKey, data)...)
	saveMark(ctx, private, report.Journal, diags)
}

func unreadableRecord(severity diag.Severity, err error) diag.Diagnostic {
	return keyed{
		summary: "The reset's record cannot be read",
		detail: "Terraform's state keeps a record of what this reset has written, but " + err.Error() + ". Nothing is written without that record. " +
			"Restore the state or the provider version that wrote the record. Or forget the resource with terraform state rm, " +
			"and the next apply takes the run from the journal. Without a journal, it runs the whole reset again.",
	}.diagnostic(severity)
}

const journalKey = "journal"

// loadMark is zero for a state that was saved without a journal.
func loadMark(ctx context.Context, private privateState) (mark reset.JournalMark) {
	data, _ := private.GetKey(ctx, journalKey)
	_ = json.Unmarshal(data, &mark) // A mark that is lost costs one update, which writes nothing.
	return mark
}

func saveMark(ctx context.Context, private privateState, mark reset.JournalMark, diags *diag.Diagnostics) {
	if data, err := json.Marshal(mark); err == nil {
		diags.Append(private.SetKey(ctx, journalKey, data)...)
	}
}

const epochsKey = "epochs"

func loadEpochs(ctx context.Context, private privateState) (epochs drift.Epochs) {
	data, _ := private.GetKey(ctx, epochsKey)
	_ = json.Unmarshal(data, &epochs) // Those that are lost are learned again.
	return epochs
}

func saveEpochs(ctx context.Context, private privateState, epochs drift.Epochs, diags *diag.Diagnostics) {
	if data, err := json.Marshal(epochs); err == nil && len(epochs) > 0 {
		diags.Append(private.SetKey(ctx, epochsKey, data)...)
	}
}
