package backup

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sosodev/duration"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/monitor"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// placeThoseWithoutOffsets moves a partition without an offset up from the log's start, to where Kafka would
// start the group now. That takes a group that holds no record there: one that was empty after the
// log's end was read, and that after that still had no offset.
func (t Taker) placeThoseWithoutOffsets(ctx context.Context, d Document, fleet monitor.Report) error {
	idle := d.withoutOffsets()
	groups, err := t.Cluster.DescribeShareGroups(ctx, slices.Collect(maps.Keys(idle)))
	if err != nil {
		return err
	}
	for id, group := range groups {
		if group.Err.HasCode(status.GroupIDNotFound) {
			clear(d.Groups[id].Partitions) // Kafka gives a group that does not exist a row for all that is asked.
		}
		if group.Err != nil || len(group.Members) > 0 || d.Groups[id].Settings == nil {
			delete(idle, id)
		}
	}
	idle, err = t.Positions.StillWithoutOffsets(ctx, idle)
	if err != nil {
		return err
	}

	// Each offset is set through its pointer.
	probes, waiting := map[names.Key][]time.Time{}, map[names.Key][]*int64{}
	for id, partitions := range idle {
		rule := d.Groups[id].Settings[kafka.StartSetting]
		back, isByDuration := durationOf(rule)
		isLatest := rule == "" || rule == "latest"
		for _, p := range partitions {
			offset := d.Groups[id].Partitions[p].Offset
			if isLatest || isByDuration {
				*offset = max(*offset, fleet.Reading(id, p).Before.End)
			}
			if isByDuration {
				probes[p] = append(probes[p], time.Now().Add(-back))
				waiting[p] = append(waiting[p], offset)
			}
		}
	}
	located, err := t.Cluster.LocateEach(ctx, probes)
	for p, all := range located {
		for i, found := range all {
			offset := waiting[p][i]
			if found.Err != nil {
				*offset = fleet.Logs[p].Start
			} else if found.Offset != place.None {
				*offset = min(*offset, found.Offset)
			}
		}
	}
	return err
}

func (d Document) withoutOffsets() map[string][]names.Key {
	partitions := map[string][]names.Key{}
	for id, group := range d.Groups {
		for key, p := range group.Partitions {
			if p.HadNoOffset {
				partitions[id] = append(partitions[id], key)
			}
		}
	}
	return partitions
}

// durationOf reads a rule such as "by_duration:PT2H".
func durationOf(rule string) (_ time.Duration, isOne bool) {
	text, hasPrefix := strings.CutPrefix(rule, "by_duration:")
	parsed, err := duration.Parse(strings.ToUpper(text))
	if !hasPrefix || err != nil {
		return 0, false
	}
	return parsed.ToTimeDuration(), true
}
