package provider

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform.local/kafka/terraform-provider-share/internal/backup"
	"terraform.local/kafka/terraform-provider-share/internal/monitor"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// backUp takes a fleet that was read whole. Its value is null unless it could be restored.
func (d *offsetsDataSource) backUp(ctx context.Context, fleet monitor.Report, config offsetsModel, budget time.Duration, diags *diag.Diagnostics) (tftypes.Value, []keyed) {
	if len(fleet.Groups) == 0 && isSet(config.GroupPattern) {
		noMatch := keyed{
			path:    path.Root("group_pattern"),
			summary: fmt.Sprintf("No share group matches %q, so there is no backup", config.GroupPattern.ValueString()),
			detail:  "Check the pattern, and that the principal may DESCRIBE the groups.",
		}
		diags.Append(noMatch.diagnostic(config.severityOfFailures()))
		return nullText, nil
	}

	document, unread, err := backup.Taker{Cluster: d.cluster.client, Positions: d.cluster.positions}.Take(ctx, fleet)
	var text string
	if err == nil && unread == nil {
		text, err = document.Encode()
	}
	_, isImpossible := errors.AsType[backup.Impossible](err)
	switch {
	case isImpossible:
		diags.AddWarning("The read has no backup", wording.Sentence(err))
		return nullText, nil
	case err != nil:
		return nullText, []keyed{{summary: "The backup could not be read", detail: wording.Failure(err, budget)}}
	case unread != nil:
		return nullText, unreadFailures(unread)
	}
	for _, note := range wording.BackupOmissions(config.worthAWarning(document.Omissions())) {
		diags.AddWarning(note.Summary, note.Detail)
	}
	return tftypes.NewValue(tftypes.String, text), nil
}

// worthAWarning spares a monitor, which has with_positions for its lags and needs neither settings nor marks.
func (m offsetsModel) worthAWarning(all backup.Omissions) backup.Omissions {
	if isSet(m.GroupPattern) {
		all.Partitions = nil // Only a name can be mistyped.
	}
	if !m.FailOnError.ValueBool() {
		return backup.Omissions{Partitions: all.Partitions}
	}
	return all
}
