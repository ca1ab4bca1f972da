package provider

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform.local/kafka/terraform-provider-share/internal/monitor"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/status"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// A fleet has up to hundreds of thousands of rows, so its values are built in
// Terraform's wire types directly, without the framework's reflection.

type attributes = map[string]tftypes.Value

var (
	rowWire         = rowType.TerraformType(context.Background())
	groupResultWire = groupResultType.TerraformType(context.Background())
	logWire         = logType.TerraformType(context.Background())
	findingsWire    = findingsType.TerraformType(context.Background())

	nullText   = tftypes.NewValue(tftypes.String, nil)
	nullNumber = tftypes.NewValue(tftypes.Number, nil)
)

// withAttributes returns object with some attributes replaced.
func withAttributes(object tftypes.Value, replacements attributes, diags *diag.Diagnostics) tftypes.Value {
	var original attributes
	if err := object.As(&original); err != nil {
		diags.AddError("The configuration cannot be read", wording.Sentence(err))
		return object
	}
	merged := maps.Clone(original)
	maps.Copy(merged, replacements)
	return tftypes.NewValue(object.Type(), merged)
}

func fleetValues(fleet monitor.Report, config offsetsModel, complete bool, document tftypes.Value) attributes {
	results := byNormalID(fleet.Groups, func(id string) tftypes.Value { return groupValue(fleet, id, config) })
	var logs attributes
	if config.CheckDrift.ValueBool() && fleet.Logs != nil {
		logs = make(attributes, len(fleet.Logs))
		for p, log := range fleet.Logs {
			logs[p.String()] = tftypes.NewValue(logWire, attributes{"start_offset": figure(log.Start), "end_offset": figure(log.End)})
		}
	}
	csv := nullText // Half a backup must not look whole.
	if config.WithPositions.ValueBool() && complete {
		csv = tftypes.NewValue(tftypes.String, backupCSV(fleet))
	}
	return attributes{
		"complete": tftypes.NewValue(tftypes.Bool, complete),
		"results":  mapValue(groupResultWire, results),
		"logs":     mapValue(logWire, logs),
		"csv":      csv,
		"backup":   document,
	}
}

func groupValue(fleet monitor.Report, id string, config offsetsModel) tftypes.Value {
	group, drift, summaryOnly := fleet.Groups[id], fleet.Drift[id], config.SummaryOnly.ValueBool()
	var rows, findings attributes
	if !summaryOnly {
		rows = make(attributes, len(group.Partitions))
		for p, offset := range group.Partitions {
			rows[p.String()] = rowValue(p, offset)
		}
	}
	if drift != nil {
		findings = make(attributes, len(drift))
	}
	for key, found := range drift {
		names := make([]tftypes.Value, len(found))
		for i, finding := range found {
			names[i] = tftypes.NewValue(tftypes.String, string(finding))
		}
		findings[key] = tftypes.NewValue(findingsWire, names)
	}
	code, message := errorValues(group.Err)
	var standing groupPositions
	if config.WithPositions.ValueBool() && group.Err == nil {
		standing = positionsOf(fleet, id, summaryOnly)
	}
	values := attributes{
		"error_code":    code,
		"error_message": message,
		"partitions":    mapValue(rowWire, rows),
		"total_lag":     figure(group.TotalLag()),
		"drift":         mapValue(findingsWire, findings),

		"positions":       mapValue(positionWire, standing.positions),
		"max_lag_seconds": seconds(standing.maxAge),
		"lag_by_topic":    mapValue(tftypes.Number, standing.lagByTopic),
	}
	maps.Copy(values, activityValues(fleet, id))
	return tftypes.NewValue(groupResultWire, values)
}

func rowValue(p names.Key, offset shareoffsets.Offset) tftypes.Value {
	code, message := errorValues(offset.Err)
	return tftypes.NewValue(rowWire, attributes{
		"topic":         tftypes.NewValue(tftypes.String, p.Topic),
		"partition":     figure(int64(p.Partition)),
		"start_offset":  figure(offset.Start),
		"leader_epoch":  figure(int64(offset.LeaderEpoch)),
		"lag":           figure(offset.Lag),
		"error_code":    code,
		"error_message": message,
	})
}

// figure makes Kafka's -1 null, so that `lag < 1000` cannot pass on a missing figure.
func figure(number int64) tftypes.Value {
	if number == place.None {
		return nullNumber
	}
	return tftypes.NewValue(tftypes.Number, number)
}

func errorValues(err *status.Error) (code, message tftypes.Value) {
	if err == nil {
		return nullText, nullText
	}
	return tftypes.NewValue(tftypes.String, err.Code.String()), tftypes.NewValue(tftypes.String, err.Message)
}

// mapValue is null for a nil map.
func mapValue(element tftypes.Type, elements attributes) tftypes.Value {
	if elements == nil {
		return tftypes.NewValue(tftypes.Map{ElementType: element}, nil)
	}
	return tftypes.NewValue(tftypes.Map{ElementType: element}, elements)
}
