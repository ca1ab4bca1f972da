package backup

import (
	"maps"
	"slices"
)

// Omissions are what a backup that was just taken does without. Each list is in order.
type Omissions struct {
	// Partitions has the groups that have none, and Settings those whose settings the principal may not read.
	Partitions, Settings []string
	// Times has the topics that it may not read, and Rungs those with an older mark that Kafka did not serve.
	Times, Rungs []string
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
