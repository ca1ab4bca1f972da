package provider

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform.local/kafka/terraform-provider-share/internal/monitor"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/offsetcsv"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

var positionWire = positionType.TerraformType(context.Background())

// groupPositions is what with_positions adds to a group's result. Its zero value is all null.
type groupPositions struct {
	positions, lagByTopic attributes
	// maxAge is not known if any age is not, as for total_lag.
	maxAge monitor.Age
}

func positionsOf(fleet monitor.Report, id string, summaryOnly bool) groupPositions {
	group := fleet.Groups[id]
	standing, topics := groupPositions{lagByTopic: attributes{}, maxAge: monitor.Age{IsKnown: len(group.Partitions) > 0}}, map[string]map[names.Key]shareoffsets.Offset{}
	for p, offset := range group.Partitions {
		age := fleet.Age(id, p)
		standing.maxAge.Duration = max(standing.maxAge.Duration, age.Duration)
		standing.maxAge.IsKnown = standing.maxAge.IsKnown && age.IsKnown
		if topics[p.Topic] == nil {
			topics[p.Topic] = map[names.Key]shareoffsets.Offset{}
		}
		topics[p.Topic][p] = offset
	}
	for topic, rows := range topics {
		standing.lagByTopic[topic] = figure(shareoffsets.GroupOffsets{Partitions: rows}.TotalLag())
	}
	if !summaryOnly {
		standing.positions = make(attributes, len(group.Partitions))
		for p := range fleet.Readings(id) {
			standing.positions[p.String()] = positionValue(fleet, id, p)
		}
	}
	return standing
}

func seconds(age monitor.Age) tftypes.Value {
	if !age.IsKnown {
		return nullNumber
	}
	return figure(int64(age.Duration / time.Second))
}

func positionValue(fleet monitor.Report, id string, p names.Key) tftypes.Value {
	r, resumeTime, deliveries, epoch := fleet.Reading(id, p), nullText, nullNumber, nullNumber
	if at := fleet.ResumeTime(id, p); !at.IsZero() {
		resumeTime = tftypes.NewValue(tftypes.String, wording.Timestamp(at))
	}
	if state := r.Exact.State; state != nil {
		deliveries, epoch = figure(int64(state.DeliveryCount(r.ResumePoint()))), figure(int64(state.Epoch))
	}
	return tftypes.NewValue(positionWire, attributes{
		"progress": figure(r.Position().Low), "resume_offset": figure(r.ResumePoint()), "resume_time": resumeTime,
		"lag_seconds": seconds(fleet.Age(id, p)), "delivery_count": deliveries, "state_epoch": epoch,
	})
}

// backupCSV has no row for a partition without an offset.
func backupCSV(fleet monitor.Report) string {
	groups := make(map[string]map[names.Key]int64, len(fleet.Groups))
	for id := range fleet.Groups {
		groups[id] = map[names.Key]int64{}
		for p, r := range fleet.Readings(id) {
			if r.Position().HasOffset() {
				groups[id][p] = r.ResumePoint()
			}
		}
	}
	return offsetcsv.FormatGroups(groups)
}
