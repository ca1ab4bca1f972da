package provider

import (
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// previewTimeout keeps a plan quick while the cluster is in trouble.
const previewTimeout = 20 * time.Second

// preview says in warnings what a reset will and will not write. It never fails:
// whatever is wrong now may be right by the time of the apply.
func (c *cluster) preview(ctx context.Context, spec request.Spec, prior history.Log, budget time.Duration, diags *diag.Diagnostics) {
	budget = min(budget, previewTimeout)
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()

	preview, err := reset.Preview{}, errClusterUnknown
	if c.isKnown() {
		preview, err = c.engine.Preview(ctx, spec, prior)
	}
	if err != nil {
		work := history.Decide(spec, prior)
		if preview.Notices = reset.NoticesOf(work); work.Runs() {
			diags.Append(noPreview(types.StringValue(spec.Group), explainFailure(err, budget)))
		}
	}
	addNotes(diags, diag.SeverityWarning, spec, c.voice(spec, wording.Plan).Preview(preview), "")
}

func noPreview(group types.String, why string) diag.Diagnostic {
	return diag.NewWarningDiagnostic(fmt.Sprintf("No preview of the reset of group %s", group),
		why+"\n\nThe apply checks the group, the ranges and the guards before it writes anything.")
}

// apply runs a reset, unless diags already has an error. It reports problems and
// warnings, and leaves the failures to the caller. If diags has an error
// afterwards, nothing was written.
func (c *cluster) apply(ctx context.Context, voice wording.Voice, job reset.Job, diags *diag.Diagnostics) reset.Report {
	if diags.HasError() {
		return reset.Report{}
	}
	report, err := reset.Report{}, errClusterUnknown
	if c.isKnown() {
		report, err = c.engine.Apply(ctx, job)
	}
	if err != nil {
		diags.AddError(fmt.Sprintf("Group %q was not reset", job.Spec.Group), explainFailure(err, job.Budget)+"\n\nNothing was written.")
	} else if len(report.Problems) == 0 {
		tflog.Info(ctx, fmt.Sprintf("The reset of group %q has ended", job.Spec.Group), map[string]any{"unsettled": len(report.Failures)})
	}
	addNotes(diags, diag.SeverityError, job.Spec, voice.Problems(report.Problems), "")
	addNotes(diags, diag.SeverityWarning, job.Spec, voice.Notices(report.Warnings), "")
	return report
}
