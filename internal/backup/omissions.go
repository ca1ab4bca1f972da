package backup

import (
	"cmp"
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/monitor"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Omissions are what a backup that was just taken does without. Each list is in order.
type Omissions struct {
	// Partitions has the groups that have none, and Settings those whose settings the principal may not read.
	Partitions, Settings []string
	// Times has the topics that it may not read, and Rungs those with an older mark that Kafka did not serve.
	Times, Rungs []string
	// States has the groups that were saved without an exact state, and StatesErr the cause if that is known.
	States    []string
	StatesErr *status.Error
}

// Omissions is empty for a document that was decoded.
func (d Document) Omissions() Omissions { return d.omissions }

func (d *Document) noteOmissionsOfGroups() {
	for _, id := range slices.Sorted(maps.Keys(d.Groups)) {
		switch group := d.Groups[id]; {
		case len(group.Partitions) == 0:
			d.omissions.Partitions = append(d.omissions.Partitions, id)
		case group.Settings == nil:
			d.omissions.Settings = append(d.omissions.Settings, id)
		}
	}
}

// noteMissingStates passes over a group that is known exactly without its state, unless the cause is an
// ACL: that would otherwise show only on the night when a group is behind.
func (d *Document) noteMissingStates(fleet monitor.Report, unavailable *status.Error) {
	for _, id := range slices.Sorted(maps.Keys(d.Groups)) {
		for key, p := range d.Groups[id].Partitions {
			exact := fleet.Reading(id, key).Exact
			isMissing := !p.HadNoOffset && exact.State == nil
			matters := p.Hidden > 0 || unavailable.IsDenial()
			if isMissing && matters {
				d.omissions.States = append(d.omissions.States, id)
				d.omissions.StatesErr = cmp.Or(d.omissions.StatesErr, unavailable, exact.Err)
				break
			}
		}
	}
}
