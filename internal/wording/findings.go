package wording

import (
	"fmt"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/drift"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// A new trigger is never the whole advice: the same targets can skip or replay far more than they did at first.
const (
	resetAnew    = " Applying again does not correct this. To move the group, write a new reset, and read its preview first."
	nothingToFix = " Applying again writes nothing. To end the warning, remove the reset's block, which changes nothing in Kafka."
)

var findingMeanings = map[position.Finding]string{
	position.BelowLogStart: "Find out which records were lost: some of those offsets may have held only a transaction's marker. " +
		"The warning ends when the group next acknowledges a record.",
	position.ResetElsewhere: "Something else has reset the group since this reset did." + nothingToFix,
	position.PastLogEnd:     "The group's start offset is past the end of the log, so it will skip new records." + resetAnew,
	position.NoOffset:       `The group's offset is gone. With share.auto.offset.reset = "latest", it skips the records that come before its consumers start.` + resetAnew,
	position.Rewound:        "The start offset is below the one that this reset wrote: something else has moved the group back." + nothingToFix,
	position.TopicRecreated: "The topic has been deleted and created again since this reset, and the group's offsets went with it." + resetAnew,
	position.TopicDeleted:   "The topic has been deleted since this reset." + nothingToFix,
	position.GroupDeleted:   "The share group has been deleted since this reset." + nothingToFix,
	position.ClusterChanged: "This reset ran in another cluster than the one that the provider now reaches, so its results do not apply here. " +
		"Check bootstrap_servers. To run it here, change trigger, and read the preview first.",
}

// driftCause is what the findings of one warning have in common.
type driftCause struct {
	finding position.Finding
	// isStillListed is as in [drift.Report], and later is the run that explains the finding, if one does.
	isStillListed bool
	later         run.ID
}

// Drift has one note for each cause of findings, and for each thing that was not checked. later has the
// writes of other runs since this one.
func (v Voice) Drift(report drift.Report, later map[names.Key]run.Write) (notes []Note) {
	var causes []driftCause
	keysOf := map[driftCause][]names.Key{}
	for _, key := range keysWithFindings(report.Findings) {
		for _, finding := range findingsAt(report.Findings, key) {
			cause := driftCause{finding: finding, isStillListed: finding == position.NoOffset && report.StillListed[key]}
			if write, isExplained := later[key]; isExplained && drift.MayBeOfLaterRun(finding) {
				cause = driftCause{later: write.Run}
			}
			if keysOf[cause] == nil {
				causes = append(causes, cause)
			}
			keysOf[cause] = append(keysOf[cause], key)
		}
	}
	for _, cause := range causes {
		keys := slices.Compact(keysOf[cause])
		if cause.finding == "" {
			notes = append(notes, v.superseded(keys, later[keys[0]]))
		} else {
			notes = append(notes, v.finding(cause, keys, report))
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

// keysWithFindings is in order, and has the zero key for the whole group.
func keysWithFindings(findings position.Drift) []names.Key {
	keys := map[names.Key]bool{}
	for name := range findings {
		key, _ := names.ParseKey(name)
		if name == position.WholeGroup {
			key = names.Key{}
		}
		keys[key] = true
	}
	return names.SortedKeys(keys)
}

// findingsAt leaves out that something could not be read, which has a note of its own.
func findingsAt(findings position.Drift, key names.Key) []position.Finding {
	name := position.WholeGroup
	if key.Topic != "" {
		name = key.String()
	}
	return slices.DeleteFunc(slices.Clone(findings[name]), func(f position.Finding) bool { return f == position.NotChecked })
}

func (v Voice) finding(cause driftCause, keys []names.Key, report drift.Report) Note {
	place, detail := fmt.Sprintf("group %q", v.Spec.Group), findingMeanings[cause.finding]
	if keys[0].Topic != "" {
		place = listKeys(keys) + " of " + place
	}
	switch {
	case cause.isStillListed:
		detail = "Kafka reports no offset, but the group still lists the partition, and this reset wrote one there. Kafka may be failing to " +
			"read it, as Kafka also reports no offset when its brokers cannot reach the share coordinator. Look for errors in the brokers' logs first."
	case cause.finding == position.BelowLogStart:
		detail = lostToRetention(keys, report) + " " + detail
	case cause.finding == position.NewPartition:
		detail = addedPartitions(keys)
	}
	return Note{Kind: Kind(cause.finding), NamesGroup: true, Summary: fmt.Sprintf("Drift in %s: %s", place, cause.finding), Detail: detail}
}

func lostToRetention(keys []names.Key, report drift.Report) string {
	var lost int64
	for _, key := range keys {
		lost += report.Lost[key]
	}
	if lost == 0 {
		return "Retention has removed offsets that the group had not finished."
	}
	return fmt.Sprintf("Retention has removed at least %s that the group had not finished.", count(lost, "offset"))
}

func addedPartitions(keys []names.Key) string {
	advice := "This reset did not set partitions that were added after it. Do not change trigger for that: " +
		"the whole reset would run again, and could skip or replay what has come since.\n\n" +
		"Running consumers pick up new partitions by themselves. If the consumers are stopped, add this line to the group's share_group. " +
		"It starts each new partition at its first record, and moves no other partition:" +
		offer(mapLine("start_at", keys[0].Topic, "earliest"))
	if others := names.TopicsOf(keys)[1:]; len(others) > 0 {
		advice += "Add the same for " + List(others) + "."
	}
	return advice
}

// superseded is for the findings that a later run in the journal explains.
func (v Voice) superseded(keys []names.Key, later run.Write) Note {
	verb := "has been followed by"
	if v.Spec.Trigger != nil && later.Target.Kind == request.Undo && later.Target.Trigger == *v.Spec.Trigger {
		verb = "has been undone by"
	}
	by := nameOfRun(later.Run)
	return Note{
		Kind:       "a later reset",
		NamesGroup: true,
		Summary:    fmt.Sprintf("%s %s %s", capitalized(v.subject()), verb, by),
		Detail:     fmt.Sprintf("The journal shows that %s reset %s %s, so the drift attribute lists those partitions.", by, listKeys(keys), when(later.At)) + nothingToFix,
	}
}
