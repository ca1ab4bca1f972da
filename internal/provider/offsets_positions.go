package provider

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/offsetcsv"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

var positionWire = positionType.TerraformType(context.Background())

// placement is what with_positions adds to a group's result. Its zero value is all null.
type placement struct {
	positions, lagByTopic attributes
	maxAge                time.Duration
	// hasMaxAge is false if any age is not known, as for total_lag.
	hasMaxAge bool
}

func place(fleet position.Fleet, id string, summaryOnly bool) placement {
	group := fleet.Groups[id]
	placed, topics := placement{lagByTopic: attributes{}, hasMaxAge: len(group.Partitions) > 0}, map[string]map[names.Key]shareoffsets.Offset{}
	for p, offset := range group.Partitions {
		age, known := fleet.Age(id, p)
		placed.maxAge, placed.hasMaxAge = max(placed.maxAge, age), placed.hasMaxAge && known
		if topics[p.Topic] == nil {
			topics[p.Topic] = map[names.Key]shareoffsets.Offset{}
		}
		topics[p.Topic][p] = offset
	}
	for topic, rows := range topics {
		placed.lagByTopic[topic] = figure(shareoffsets.GroupOffsets{Partitions: rows}.TotalLag())
	}
	if !summaryOnly {
		placed.positions = make(attributes, len(group.Partitions))
		for p := range fleet.Readings(id) {
			placed.positions[p.String()] = positionValue(fleet, id, p)
		}
	}
	return placed
}

func (p placement) maxLagSeconds() tftypes.Value { return seconds(p.maxAge, p.hasMaxAge) }

func seconds(age time.Duration, known bool) tftypes.Value {
	if !known {
		return nullNumber
	}
	return figure(int64(age / time.Second))
}

func positionValue(fleet position.Fleet, id string, p names.Key) tftypes.Value {
	r, resumeTime, deliveries, epoch := fleet.Reading(id, p), nullText, nullNumber, nullNumber
	if at, known := fleet.ResumeTime(id, p); known {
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

// backup has no row for a partition without an offset.
func backup(fleet position.Fleet) string {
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
