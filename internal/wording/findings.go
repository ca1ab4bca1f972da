package wording

import (
	"fmt"
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/drift"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
)

var findingMeanings = map[position.Finding]string{
	position.BelowLogStart:  "An offset can be a transaction's marker, and no record. Find out what they were; the finding goes at the group's next acknowledgement.",
	position.ResetElsewhere: "Something else has reset the group since this reset did.",
	position.PastLogEnd:     "The group's start offset is past the end of the log, so it will skip new records. Reset it to an offset in the log.",
	position.NoOffset:       `The group's offset is gone, so its starting point is not fixed. With share.auto.offset.reset = "latest", records can be lost.`,
	position.Rewound:        "The start offset is below the one that this reset wrote: something else has moved the group back.",
	position.NewPartition:   "The partition was added after this reset, which did not set it.",
	position.TopicRecreated: "The topic has been deleted and created again since this reset, whose offsets went with it.",
	position.TopicDeleted:   "The topic has been deleted since this reset.",
	position.GroupDeleted:   "The share group has been deleted since this reset.",
	position.ClusterChanged: "The provider now talks to another cluster than the one in which this reset ran.",
}

// Drift has one note for each finding, and for each thing that was not checked.
func (v Voice) Drift(report drift.Report) (notes []Note) {
	for _, name := range slices.Sorted(maps.Keys(report.Findings)) {
		key, _ := names.ParseKey(name)
		place := fmt.Sprintf("%s of group %q", name, v.Spec.Group)
		if name == position.WholeGroup {
			key, place = names.Key{}, fmt.Sprintf("group %q", v.Spec.Group)
		}
		for _, finding := range report.Findings[name] {
			if finding == position.NotChecked {
				continue // What could not be read has a note of its own.
			}
			detail := findingMeanings[finding] + " Drift never causes a write: to run the reset again, change trigger."
			if lost := report.Lost[key]; finding == position.BelowLogStart && lost > 0 {
				detail = fmt.Sprintf("Retention has removed at least %s that the group had not finished. %s", count(lost, "offset"), detail)
			}
			if finding == position.NoOffset && report.StillListed[key] {
				detail = "Kafka reports no offset, but the group still lists the partition, and this reset wrote one there. Kafka may be failing to " +
					"read it: it answers the same way when its brokers cannot reach the share coordinator. Look for errors in the brokers' logs first."
			}
			notes = append(notes, Note{Key: key, Kind: Kind(finding), IsOneOfMany: true, NamesGroup: true, Summary: fmt.Sprintf("Drift in %s: %s", place, finding), Detail: detail})
		}
	}
	for _, key := range names.SortedKeys(report.Unchecked) {
		err := report.Unchecked[key]
		notes = append(notes, Note{
			Key:         key,
			Kind:        kindOf(err),
			IsOneOfMany: true,
			NamesGroup:  true,
			Summary:     fmt.Sprintf("Drift in %s of group %q was not checked: %s", key, v.Spec.Group, err.Code),
			Detail:      Explain(err) + " Its last findings are kept.",
		})
	}
	if report.Inexact != nil {
		notes = append(notes, Inexact(*report.Inexact))
	}
	return notes
}
