package wording

import (
	"fmt"
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
)

var findingMeanings = map[position.Finding]string{
	position.BelowLogStart:  "Retention has removed records that the group had not read. Find out what they were; the finding goes at the group's next acknowledgement.",
	position.PastLogEnd:     "The group's start offset is past the end of the log, so it will skip new records. Reset it to an offset in the log.",
	position.NoOffset:       `The group's offset is gone, so its starting point is not fixed. With share.auto.offset.reset = "latest", records can be lost.`,
	position.Rewound:        "The start offset is below the one that this reset wrote: something else has moved the group back.",
	position.NewPartition:   "The partition was added after this reset, which did not set it.",
	position.TopicRecreated: "The topic has been deleted and created again since this reset, whose offsets went with it.",
	position.TopicDeleted:   "The topic has been deleted since this reset.",
	position.GroupDeleted:   "The share group has been deleted since this reset.",
	position.ClusterChanged: "The provider now talks to another cluster than the one in which this reset ran.",
}

// Drift has one note for each finding.
func (v Voice) Drift(d position.Drift) (notes []Note) {
	for _, name := range slices.Sorted(maps.Keys(d)) {
		key, err := names.ParseKey(name)
		place := fmt.Sprintf("%s of group %q", name, v.Spec.Group)
		if err != nil {
			place = fmt.Sprintf("group %q", v.Spec.Group)
		}
		for _, finding := range d[name] {
			notes = append(notes, Note{
				Key:        key,
				NamesGroup: true,
				Cause:      string(finding),
				Summary:    fmt.Sprintf("Drift in %s: %s", place, finding),
				Detail:     findingMeanings[finding] + " Drift never causes a write: to run the reset again, change trigger.",
			})
		}
	}
	return notes
}
