package reset

import (
	"fmt"

	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// This file words what a check can find. A problem's summary says "was not",
// which a preview turns into "cannot be".

func groupProblem(argument, group, why, detail string) Note {
	return Note{Argument: argument, Summary: fmt.Sprintf("Group %q was not reset: %s", group, why), Detail: detail}
}

func entryProblem(key Key, cause, why, detail string) Note {
	return Note{Key: key, Cause: cause, Summary: fmt.Sprintf("%s was not reset: %s", key, why), Detail: detail}
}

// unusableGroupNotes has the problems that make further checks pointless.
func unusableGroupNotes(id string, group shareoffsets.Group) []Note {
	var why, detail string
	switch {
	case group.Err.HasCode(shareoffsets.UnsupportedVersion):
		why = "the cluster does not have share groups turned on"
		detail = Explain(group.Err) + " A reset needs Kafka 4.2 or later with share groups on: kafka-features.sh upgrade --feature share.version=1."
	case group.Err != nil:
		why, detail = group.Err.Code.String(), explainForReset(group.Err)
	case !group.CanAlter:
		why = "a reset needs Kafka 4.2 or later"
		detail = fmt.Sprintf("The group's coordinator, broker %d, runs Kafka 4.1, which accepts a reset and writes nothing. Upgrade the cluster.", group.Coordinator)
	case group.Type != shareoffsets.ShareGroup && group.Type != shareoffsets.NoGroup:
		why = fmt.Sprintf("it is a %s group, not a share group", group.Type)
		detail = "To start a share group where this one stopped, give group_id a new name and put this one in from_group."
	default:
		return nil
	}
	return []Note{groupProblem("group_id", id, why, detail)}
}

// notReadyNotes has the problems that matter only if something is to be written.
func notReadyNotes(spec Spec, group shareoffsets.Group) []Note {
	if group.Type == shareoffsets.NoGroup && !spec.CreateGroup {
		return []Note{groupProblem("group_id", spec.Group, "it does not exist",
			"Kafka would create it and keep it for ever. Check the spelling, or set create_group = true.")}
	}
	if len(group.Members) == 0 {
		return nil
	}
	note := groupProblem("group_id", spec.Group, "it has "+count(len(group.Members), "member"),
		fmt.Sprintf("NON_EMPTY_GROUP: %s. Kafka resets only an empty group, and a killed member stays until its session times out. %s",
			listMembers(group.Members), membersAdvice(spec)))
	note.Cause = hasMembers
	return []Note{note}
}

const hasMembers = "members"

func membersAdvice(spec Spec) string {
	if spec.WaitForEmpty > 0 {
		return fmt.Sprintf("Stop its consumers: wait_for_empty gives them %s to leave.", spec.WaitForEmpty)
	}
	return "Stop its consumers, or set wait_for_empty to wait for them to leave."
}

func activeSourceNote(spec Spec, id string, members []shareoffsets.Member) Note {
	return Note{
		Cause:   hasMembers,
		Summary: fmt.Sprintf("Source group %q was not copied: it has %s", id, count(len(members), "member")),
		Detail: fmt.Sprintf("With %s, its offsets can still move, and both groups would then receive the same records. %s",
			listMembers(members), membersAdvice(spec)),
	}
}

func unreadableGroupNote(argument, group string, err *shareoffsets.Error) Note {
	return Note{Argument: argument, Summary: fmt.Sprintf("Group %q was not read: %s", group, err.Code), Detail: Explain(err)}
}

func noTopicsNote(group string) Note {
	return Note{
		Argument: "all_topics",
		Summary:  fmt.Sprintf("all_topics selects nothing: group %q has no offsets", group),
		Detail:   "all_topics stands for the topics in which that group has offsets, and that the provider may DESCRIBE. Name the topics in topics instead.",
	}
}

// TooManyEntriesNote refuses a reset that is past [MaxEntries].
func TooManyEntriesNote(entries int) Note {
	return Note{
		Argument: "topics",
		Summary:  fmt.Sprintf("The reset has %d entries, and the limit is %d", entries, MaxEntries),
		Detail:   "Terraform slows down sharply with more in one resource. Split the topics over several resets.",
	}
}

func unreadableNote(key Key, err *shareoffsets.Error) Note {
	detail := explainForReset(err)
	switch err.Code {
	case shareoffsets.UnknownTopicOrPartition:
		detail += " Check the name and the partition numbers."
	case shareoffsets.LeaderNotAvailable:
		detail += " Bring its broker back, or leave the partition out with partitions."
	default:
	}
	return entryProblem(key, err.Code.String(), err.Code.String(), detail)
}

func lookupFailedNote(key Key, target Target, err *shareoffsets.Error) Note {
	if target.Kind != FromGroup {
		return unreadableNote(key, err)
	}
	return entryProblem(key, err.Code.String(), fmt.Sprintf("source group %q could not be read", target.Group), Explain(err)+" Check from_group.")
}

func nothingToShiftNote(key Key) Note {
	return entryProblem(key, "no offset to shift", "the group has no offset to shift",
		"shift_by moves a group from where it stands. Give this partition another target, or leave it out with partitions.")
}

func nothingToCopyNote(key Key, source string) Note {
	return entryProblem(key, "no offset to copy", fmt.Sprintf("source group %q has no offset for it", source),
		"No offset is guessed. Leave the partition out with partitions, and give it a target in a second reset.")
}

func outOfRangeNote(m *move, log shareoffsets.Log) Note {
	side, advice := "past the end", `Choose an offset in that range, or set out_of_range = "clamp".`
	if m.offset < log.Start {
		side = "before the start"
	}
	if m.isRetry() {
		// A new target would also write the topic's partitions that have succeeded.
		advice = fmt.Sprintf(`A retry keeps the offset of the first attempt. Set out_of_range = "clamp", or give up with resolve = { %q = "accept" }.`, m.key.String())
	}
	return entryProblem(m.key, "out of range", fmt.Sprintf("offset %d is %s of the log", m.offset, side),
		fmt.Sprintf("The log holds offsets %d to %d. %s", log.Start, log.End, advice))
}

// concern is a reason to warn of a move that is made all the same.
type concern int

const (
	noLaterRecord concern = iota
	olderRecordsGone
	clamped
	mayDropUnfinished
)

func (c concern) note(keys []Key) Note {
	wording := map[concern][2]string{
		noLaterRecord:    {"No record is that late in %s", "The target is the end of the log, so the group will receive only new records."},
		olderRecordsGone: {"Older records are gone from %s", "The time is before the oldest record that Kafka still has, so the target is the start of the log."},
		clamped:          {"The target is clamped in %s", `The target lies outside the log, and out_of_range = "clamp" moves it to the nearer end.`},
		mayDropUnfinished: {"Unfinished records may be skipped in %s", "The target lies above the group's start offset, and records below it may " +
			"not have been acknowledged yet. To be sure of losing none, choose the start offset or less."},
	}[c]
	return Note{Key: keys[0], Summary: fmt.Sprintf(wording[0], listKeys(keys)), Detail: wording[1]}
}
