package wording

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// StartVoice words what concerns one group's start_at, at one stage.
type StartVoice struct {
	Group string
	Stage Stage
}

func (v StartVoice) note(key names.Key, kind Kind, verdict, detail string) Note {
	summary := fmt.Sprintf("Group %q %s", v.Group, verdict)
	return Note{Key: key, Kind: kind, IsOneOfMany: true, NamesGroup: true, Summary: summary, Detail: detail}
}

// Problems has a note for each. A plan only warns of them, as the same apply can create a topic or stop a consumer.
func (v StartVoice) Problems(problems []reset.StartObstacle) []Note {
	verb, outlook := "was not started", "Nothing was written."
	if v.Stage == Plan {
		verb, outlook = "cannot be started yet", "The apply fails if the problem is still there."
	}
	return each(problems, func(o reset.StartObstacle) Note {
		kind, detail := explainObstacle(o)
		return v.note(o.Key, kind, fmt.Sprintf("%s in %s: %s", verb, describeKey(o.Key), kind), joinSentences(detail, outlook))
	})
}

// Notices has the topics that are left as they are, and then the preview or the result.
func (v StartVoice) Notices(first reset.FirstOffsets) []Note {
	notes := each(first.Notices, func(o reset.StartObstacle) Note {
		kind, detail := explainObstacle(o)
		return v.note(o.Key, kind, fmt.Sprintf("is left as it is in %s: %s", describeKey(o.Key), kind), detail)
	})

	notes = append(notes, v.passed(first)...)

	due := slices.DeleteFunc(slices.Clone(first.Due), func(due reset.FirstOffset) bool { return v.Stage != Plan && due.Outcome != status.Succeeded })
	if len(due) == 0 {
		return notes
	}
	var late []names.Key
	var backlog int64
	for _, d := range due {
		backlog += d.Backlog
		if d.Basis == reset.AtLogStart {
			late = append(late, d.Key)
		}
	}
	paragraphs := []string{startTable(due)}
	if len(late) > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("The group starts at the log's start in %s, so that nothing is skipped. "+
			"It already has offsets in other partitions of the topic, and keeps them.", listKeys(late)))
	}
	subject, figures := fmt.Sprintf("start of group %q", v.Group), fmt.Sprintf("%s, with %s waiting", count(len(due), "partition"), count(backlog, "record"))
	if v.Stage == Plan {
		return append(notes, previewOf(subject, figures, paragraphs...))
	}
	paragraphs = append(paragraphs, "To start somewhere else, use a share_group_offset_reset. A change of start_at moves no offset.")
	return append(notes, result(subject, len(due) == len(first.Due), figures, paragraphs...))
}

func startTable(due []reset.FirstOffset) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "  PARTITION\tSTART OFFSET\tRECORDS WAITING")
	for _, d := range due[:min(len(due), maxTableRows)] {
		fmt.Fprintf(table, "\n  %s\t%d\t%d", d.Key, d.Offset, d.Backlog)
	}
	table.Flush()
	if len(due) > maxTableRows {
		fmt.Fprintf(&text, "\n\nThese are the first %d of %d partitions. The total counts them all.", maxTableRows, len(due))
	}
	return text.String()
}

// passed is for a plan, as an apply prints that again.
func (v StartVoice) passed(first reset.FirstOffsets) (notes []Note) {
	if v.Stage != Plan {
		return nil
	}
	for _, topic := range slices.Sorted(maps.Keys(first.Passed)) {
		notes = append(notes, v.note(names.Topic(topic), "earlier records are not delivered", fmt.Sprintf("would not get the first %s of topic %q", count(first.Passed[topic], "offset"), topic),
			fmt.Sprintf("The topic is new to the group, and start_at overrides its %s. To have those records delivered, set:", kafka.StartSetting)+offer(mapLine("start_at", topic, "earliest"))))
	}
	return notes
}

// Stopped words the error of a start that ended before its write.
func (v StartVoice) Stopped(err error, budget time.Duration) Note {
	why := Failure(err, budget)
	if refusal, isRefusal := errors.AsType[*status.Error](err); isRefusal {
		why = explainForWrite(refusal)
	}
	return Note{Summary: fmt.Sprintf("Group %q was not started", v.Group), Detail: why + " Nothing was written."}
}

// Failures has each partition whose write Kafka did not confirm.
func (v StartVoice) Failures(first reset.FirstOffsets) (notes []Note) {
	const next = " Apply again, which keeps each offset that exists by then. If the group has any in the topic, the other partitions start at the log's start."
	for _, due := range first.Due {
		verb := "was not started"
		if due.Outcome == status.Unknown {
			verb = "may or may not have been started"
		}
		if due.Err != nil {
			notes = append(notes, v.note(due.Key, kindOf(due.Err), fmt.Sprintf("%s in %s: %s", verb, due.Key, due.Err.Code), Explain(due.Err)+next))
		}
	}
	return notes
}

func explainObstacle(o reset.StartObstacle) (Kind, string) {
	const startAgain = " To bring the group back to where it was, restore a backup or reset it. To start it anew, take the topic out of start_at, apply, and put it back."
	const mayBeFailing = "Kafka also shows no offset when its brokers fail to read one."
	switch o.Kind {
	case reset.JoinedFirst:
		return "it has members", fmt.Sprintf("Kafka gives offsets only to an empty group, and this one has %s: %s. Stop them, and apply before they start. "+
			"If they read the topic already, apply once they have acknowledged a record of it.", count(len(o.Members), "member"), listMembers(o.Members))
	case reset.AwaitsEmptyGroup:
		return "it has members", "Some partitions have no offset yet, and Kafka gives offsets only to an empty group. " +
			"The first apply that finds the group empty starts those partitions at the log's start."
	case reset.Unproven:
		return "it may have an offset that Kafka does not show", fmt.Sprintf("The group lists the partition, and shows no offset there. %s Only topic __share_group_state shows whether it has one. %s\n\n"+
			"If you know that the group has finished nothing there, first apply a share_group_offset_reset with -target, a literal group_id and:",
			mayBeFailing, Explain(o.Err)) + offer(toEarliestLine(o.Key))
	case reset.OffsetHidden:
		return "Kafka fails to read its offset", "The group shows no offset there, but topic __share_group_state has one. Look for errors in the brokers' logs."
	case reset.StartInFuture:
		return "its time is in the future", `Check the date and the zone. To start with the next record, use "latest".`
	case reset.DropsBacklog:
		return "it would drop unfinished records", fmt.Sprintf("The group has joined this topic, and its %s gives it records from before that start: up to %s. "+
			"To drop them, first apply a share_group_offset_reset with that target. To keep them, set:",
			kafka.StartSetting, count(o.Count, "offset")) + offer(mapLine("start_at", o.Key.Topic, "earliest"))
	case reset.OffsetsVanished:
		return "its offsets are gone", "The group had offsets in this topic, and shows none now. They, the group or the topic may have been deleted. " +
			mayBeFailing + " start_at does not start a topic twice, as that could skip or repeat records." + startAgain
	case reset.StartedElsewhere:
		return "it was started in another cluster", "The provider now talks to another cluster, in which the group lacks offsets in this topic. " +
			"Check bootstrap_servers." + startAgain
	default:
	}
	if o.Key.IsTopic() && o.Err.HasCode(status.UnknownTopicOrPartition) {
		return "the topic does not exist", "Check the topic's name in start_at. If this configuration creates the topic, refer to that resource or add depends_on."
	}
	return kindOf(o.Err), explainForWrite(o.Err)
}
