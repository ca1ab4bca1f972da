package provider

import (
	"context"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// previewTimeout keeps a plan quick while the cluster is in trouble.
const previewTimeout = 20 * time.Second

// preview says what a reset will and will not write. Only what is frozen in a pin, or is
// against the rules of a run, is an error: whatever else is wrong now may be right by the
// time of the apply.
func (c *cluster) preview(ctx context.Context, arguments resetArguments, job reset.Job, isKnown bool, diags *diag.Diagnostics) {
	if diags.HasError() {
		return
	}
	if !isKnown {
		arguments.previewUnknown(job.Pin, diags)
		return
	}
	spec, budget := job.Spec, min(job.Budget, previewTimeout)
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()

	preview, err := reset.Preview{}, errClusterUnknown
	if c.isKnown() {
		preview, err = c.engine.Preview(ctx, job)
	}
	if err != nil {
		preview = reset.Forecast(job)
	}
	if err != nil && preview.MayWrite && job.Pin == nil {
		diags.Append(noPreview(types.StringValue(spec.Group), wording.Failure(err, budget)))
	}
	voice := c.voice(spec, wording.Plan)
	addNotes(diags, diag.SeverityWarning, spec, voice.Preview(preview))
	addNotes(diags, diag.SeverityError, spec, voice.Refusals(preview.Refusals))
	if preview.MayWrite {
		c.warnOfRetention(diags)
	}
}

func noPreview(group types.String, why string) diag.Diagnostic {
	return diag.NewWarningDiagnostic(fmt.Sprintf("No preview of the reset of group %s", group),
		why+"\n\nThe apply checks the group, the targets and the limits before it writes anything.")
}

// previewUnknown stands in for the preview of a configuration with unknown values.
func (a resetArguments) previewUnknown(pin *reset.Pin, diags *diag.Diagnostics) {
	group := a.GroupID
	if pin != nil {
		group = types.StringValue(pin.Request().Group)
	}
	if group.IsNull() {
		diags.AddAttributeWarning(path.Root("plan"), "The reset's plan is not known until apply, so it cannot be reviewed",
			"Terraform reads a data source during the apply if it depends on anything that changes there, and nobody can review those offsets. "+
				"Put depends_on on the reset, and not on its share_group_offset_plan or on a module around both.")
	} else {
		diags.Append(noPreview(group, "Some of its arguments are not known until apply."))
	}
}

// apply runs a reset, unless diags already has an error. It reports problems,
// warnings and the result, and leaves the failures to the caller. If diags has an error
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
		diags.AddError(fmt.Sprintf("Group %q was not reset", job.Spec.Group), wording.Failure(err, job.Budget)+"\n\nNothing was written.")
	} else if len(report.Problems) == 0 {
		tflog.Info(ctx, fmt.Sprintf("The reset of group %q has ended", job.Spec.Group), map[string]any{"unsettled": len(report.Failures)})
	}
	addNotes(diags, severityOf(report.Applied(job.Spec)), job.Spec, voice.Problems(report.Problems))
	addNotes(diags, diag.SeverityWarning, job.Spec, append(voice.Notices(report.Warnings), voice.Result(report)...))
	return report
}

// severityOf is that of an apply's problems and failures.
func severityOf(applied run.Applied) diag.Severity {
	if applied.IsError() {
		return diag.SeverityError
	}
	return diag.SeverityWarning
}
