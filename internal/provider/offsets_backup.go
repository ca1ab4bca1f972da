package provider

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform.local/kafka/terraform-provider-share/internal/backup"
	"terraform.local/kafka/terraform-provider-share/internal/monitor"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// backUp takes a fleet that was read whole. Its value is null unless it could be restored.
func (d *offsetsDataSource) backUp(ctx context.Context, fleet monitor.Report, config offsetsModel, budget time.Duration, diags *diag.Diagnostics) (tftypes.Value, []keyed) {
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
	omitted := config.unwanted(document.Omissions())
	for _, note := range wording.BackupWarnings(omitted) {
		diags.AddWarning(note.Summary, note.Detail)
	}
	var failures []keyed
	for _, note := range wording.BackupFailures(omitted) {
		failures = append(failures, keyed{summary: note.Summary, detail: note.Detail})
	}
	if failures != nil {
		return nullText, failures
	}
	return tftypes.NewValue(tftypes.String, text), nil
}

// noMatch can be an error only for a read that is to make a backup, lest an empty one replace the last.
func (m offsetsModel) noMatch(pattern *regexp.Regexp) diag.Diagnostic {
	item := noGroupMatches(pattern)
	if !m.WithPositions.ValueBool() {
		return item.diagnostic(diag.SeverityWarning)
	}
	item.summary += ", so there is no backup"
	return item.diagnostic(m.severityOfFailures())
}

// These are in checks_if_allowed for a backup that may do without what its principal may not read.
const backupSettings, backupTimestamps = "backup_settings", "backup_timestamps"

func (m offsetsModel) mayDoWithout(name string) bool {
	return slices.ContainsFunc(m.ChecksIfAllowed.Elements(), types.StringValue(name).Equal)
}

// unwanted spares a monitor, which has with_positions for its lags and needs neither settings nor marks.
func (m offsetsModel) unwanted(all backup.Omissions) backup.Omissions {
	if isSet(m.GroupPattern) {
		all.Partitions = nil // Only a name can be mistyped.
	}
	if !m.FailOnError.ValueBool() {
		return backup.Omissions{Partitions: all.Partitions}
	}
	if m.mayDoWithout(backupSettings) {
		all.Settings = nil
	}
	if m.mayDoWithout(backupTimestamps) {
		all.Times = nil
	}
	return all
}
