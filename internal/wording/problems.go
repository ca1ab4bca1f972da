package wording

import (
	"fmt"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

func (v Voice) problem(problem reset.Problem) Note {
	switch p := problem.(type) {
	case reset.Retargeted:
		return v.retargeted(p)
	case reset.Reverted:
		return v.groupProblem("trigger", "this trigger has been used before", fmt.Sprintf(
			"%s ran %s, and the journal does not show that it did all that this configuration asks. "+
				"If the configuration was reverted by mistake, put the newer trigger back. To write again, give trigger a new value.", describeRun(p.Run), when(p.RanAt)))
	case reset.Repeated:
		return v.groupProblemOf("reset before, and no trigger", "", fmt.Sprintf("%s has been reset before, and there is no trigger", p.Key), fmt.Sprintf(
			"%s sent %s %s. Without a trigger, the provider cannot tell a new reset from the same reset after lost state. "+
				"If this is the same reset, remove the block. To write again, set trigger, for example to the incident's number.", describeRun(p.Run), describeWrite(p.Attempt), when(p.At)))
	case reset.OtherLog:
		_, accept := p.Entry.Spent.Next()
		return v.entryProblem(p.Entry.Key, "another log", changes[p.Change],
			"A retry would write the offset of the first attempt, which means nothing in this log. "+
				"To reset this log, change trigger. Or give up with:"+offer(v.resolve(p.Entry.Key, accept)))
	case reset.EmptyTrigger:
		return v.groupProblem("trigger", "its trigger is empty", "An undo needs the trigger to find this run. Give trigger a value, such as the incident's number.")
	case reset.Undone:
		return v.groupProblemOf("a run that has been undone", "", uncapitalized(describeRun(p.Run))+" has already run and been undone",
			"A run that has been undone for a group writes nothing more to that group. Remove this block, or give it a new trigger to reset again.")
	case reset.NothingToUndo:
		return v.nothingToUndo(p)
	case reset.NoRollbackThere:
		return v.entryProblem(p.Key, "no earlier offset", "the run to undo has no earlier offset for it", describeRun(p.Run)+" did not write there, found no offset there, "+
			"or wrote to a topic that has been deleted since. Leave the partition out.")
	case reset.StaleUndo:
		return v.groupProblem("", "the plan is stale, as the run to undo has written since", describeRun(p.Run)+" has written more since this undo was planned, and is now stopped. "+v.planAgain())
	case reset.UnaskedSkip:
		return v.unaskedSkip(p)
	case reset.ReplayedSiblings:
		return v.replayedSiblings(p)
	case reset.FutureTime:
		return v.entryProblem(p.Key, "time in the future", "its time is in the future", fmt.Sprintf(
			`The target is %s, and the group was read %s. Check the date and the zone. To skip the backlog, use to = "latest".`, describeTarget(p.Target), when(p.Now)))
	case reset.UnusableGroup:
		return v.unusableGroup(p.Group)
	case reset.MissingGroup:
		return v.groupProblem("group_id", "it does not exist",
			"To create the group, set create_group = true on the resource. If the group should exist, check its ID: Kafka never removes a share group by itself.")
	case reset.ActiveGroup:
		note := v.members("members", fmt.Sprintf("Group %q", v.Spec.Group), "reset", p.Members,
			"NON_EMPTY_GROUP: %s. Kafka resets only an empty group, and a killed member stays until its session times out. %s")
		note.Argument, note.NamesGroup = "group_id", true
		return note
	case reset.ActiveSource:
		return v.members("members of the source group", fmt.Sprintf("Source group %q", p.Group), "copied", p.Members,
			"With %s, its offsets can still move, and both groups would then receive the same records. %s")
	case reset.MovingSource:
		return Note{
			Kind:    "a source group that is still committing",
			Summary: fmt.Sprintf("Source group %q %s: it is still committing", p.Group, v.not("copied")),
			Detail: fmt.Sprintf("Its commit in %s has moved, though it has no members. A consumer that uses assign() does not join its group. "+
				"Stop it, or both groups will receive the same records.", p.Key),
		}
	case reset.TooLate:
		return v.groupProblem("not_after", "not_after has passed", fmt.Sprintf("not_after is %s, and the group was read %s. "+
			"If the reset is still wanted, review it again and set a later time.", v.Spec.NotAfter.UTC().Format(time.RFC3339), when(p.At)))
	case reset.Unanswered:
		return v.groupProblem("", "the check did not finish", Failure(p.Err, p.Budget))
	case reset.StalePlan:
		words := stalenesses[p.Reason]
		return v.entryProblem(p.Key, Kind(words.why), "the plan is stale, as "+words.why, words.detail+" "+v.planAgain())
	case reset.Unplanned:
		return v.entryProblem(p.Key, "not in the plan", "the plan has no offset for it",
			"An earlier apply with this trigger included this partition, and the pinned plan does not. Name its topic in topics, or change trigger to start a new run.")
	case reset.InexactShift:
		return v.entryProblem(p.Key, "inexact position", "the exact position to shift from could not be read",
			Explain(p.Err)+" With exact_positions = true, shift_by counts from the first unfinished offset. Try again, or use to_offset.")
	case reset.BlurredShift:
		return v.entryProblem(p.Key, "inexact position", "the position to shift from is not known exactly", fmt.Sprintf(
			"Records kept arriving while the lag was read, so the group is somewhere in the range %s. Try again, or use to_offset.", progress(p.Position)))
	case reset.ReversedShift:
		return v.entryProblem(p.Key, "reversed shift", "clamping would shift it the other way", fmt.Sprintf(
			`The group stands at %d, and the log holds offsets %d to %d. Use to = "earliest" or "latest".`, p.Progress, p.Log.Start, p.Log.End))
	case reset.UnlistedTopics:
		summary := fmt.Sprintf("Group %q %s: %s", p.Group, v.not("read"), p.Err.Code)
		return Note{Kind: kindOf(p.Err), Argument: "all_topics", NamesGroup: p.Group == v.Spec.Group, Summary: summary, Detail: Explain(p.Err)}
	case reset.NoTopics:
		return v.noTopics(p.Group)
	case reset.TooManyEntries:
		return TooManyEntries(p.Entries)
	case reset.Unreadable:
		return v.entryProblem(p.Key, kindOf(p.Err), p.Err.Code.String(), explainForReset(p.Err)+unreadableAdvice[p.Err.Code]+v.offerToExclude(p.Key.Topic))
	case reset.UnreadableSource:
		return v.entryProblem(p.Key, kindOf(p.Err), fmt.Sprintf("source group %q could not be read", p.Group), Explain(p.Err)+" Check from_group.")
	case reset.NothingToShift:
		return v.entryProblem(p.Key, "no offset to shift", "the group has no offset to shift",
			"shift_by moves a group from where it stands. Give this partition another target, or leave it out with partitions.")
	case reset.Unskippable:
		return v.unskippable(p)
	case reset.NothingToCopy:
		return v.entryProblem(p.Key, "no offset to copy", fmt.Sprintf("source group %q has no offset for it", p.Group),
			`No offset is guessed. Set missing = "earliest" or "latest" in the target, or leave the partition out with partitions.`)
	case reset.OutOfRange:
		return v.outOfRange(p)
	case reset.BrokenGuard:
		return v.brokenGuard(p)
	case reset.UnusableJournal:
		why, fix := explainJournal(p)
		return v.groupProblemOf("an unusable journal", "", why, v.offerToDoWithoutJournal(fix))
	case reset.Vanished:
		return v.vanished(p)
	case reset.BlindGuard:
		return v.groupProblemOf(Kind(p.Guard)+" cannot be checked", string(p.Guard), fmt.Sprintf("%s cannot be checked for %s", p.Guard, listKeys(p.Keys)),
			fmt.Sprintf("A delete, or a partition for which Kafka gives no offset or no lag, could %s any number of records. "+
				"Move those targets to a reset of their own, or remove %s. Where only the lag is missing, READ on __share_group_state lets the provider count them.", guardVerbs[p.Guard], p.Guard))
	}
	return Note{} // The linter checks that each type has a case.
}

func (v Voice) retargeted(p reset.Retargeted) Note {
	target := describeTarget(p.Fixed.Target)
	if p.Fixed.Target.Kind == request.ToTime {
		target += " (shown in UTC)"
		if now := v.Spec.TargetOf(p.Key.Topic).Target; now.Kind == request.ToTime && now != p.Fixed.Target {
			target = fmt.Sprintf("%s, and is now %s (both shown in UTC)", describeTarget(p.Fixed.Target), describeTarget(now))
		}
	}
	used, advice := "this trigger", "change trigger"
	if v.Spec.Trigger == nil && !v.InFleet {
		used, advice = "this reset", "set trigger"
	}
	return v.entryProblem(p.Key, "another target", used+" was already used with another target", fmt.Sprintf(
		"This reset first ran %s. Its target was %s. A run writes each partition only once. To use another target, %s. Otherwise put the old target back.",
		when(p.Fixed.At), target, advice))
}

func (v Voice) vanished(p reset.Vanished) Note {
	detail := fmt.Sprintf("%s set them %s, as the journal shows. The group or its offsets have been deleted since, so that reset is no longer in effect, "+
		"and one trigger does not write twice. To reset the group again, change trigger. Otherwise remove the block.", describeRun(p.Run), when(p.At))
	if v.InFleet {
		detail += " To go on without this group, leave it out with exclude_pattern."
	}
	return v.groupProblemOf("offsets that have been deleted since", "trigger", "it no longer has the offsets of "+listKeys(p.Keys), detail)
}

//exhaustive:enforce
var stalenesses = map[reset.Staleness]struct{ why, detail string }{
	reset.OtherCluster:   {"it was read from another cluster", "Its offsets mean nothing in this one. Check that the data source and the reset use the same provider block."},
	reset.TopicRecreated: {"the topic has been deleted and created again", "Its offsets were those of the old topic."},
	reset.SourceMoved:    {"the source group has moved", "Both groups would receive the records in between, or neither. Stop the source's consumers first."},
	reset.LeftTheLog:     {"its offset is no longer in the log", "Retention has removed it, or the log has been truncated."},
	reset.TriedSince:     {"the journal has a write that the plan did not know of", "A retry keeps the offset of its first attempt. The plan must be made by a principal who may READ the journal."},
	reset.InsideAborted: {"its offset is inside an aborted or open transaction", "A read_committed group would lose the records after it. " +
		"A plan avoids that if its principal may READ the topic."},
	reset.SkipsMore: {"it could now skip more than was reviewed", "Since the plan was read, something has moved the group back or removed its offset, or consumers have released records below the target. " +
		"Without READ on __share_group_state, this is assumed whenever a member has joined and the group has lag."},
}

var unreadableAdvice = map[status.Code]string{
	status.UnknownTopicOrPartition: " Check the name and the partition numbers.",
	status.LeaderNotAvailable:      " Bring its broker back, or leave the partition out with partitions.",
}

func (v Voice) unusableGroup(group kafka.Group) Note {
	switch {
	case group.Err.HasCode(status.UnsupportedVersion):
		return v.groupProblem("group_id", "the cluster does not have share groups turned on",
			Explain(group.Err)+" A reset needs Kafka 4.2 or later with share groups on:"+offer(upgradeFeatureCommand("share.version=1")))
	case group.Err != nil:
		return v.groupProblem("group_id", kindOf(group.Err), explainForReset(group.Err))
	case !group.CanAlter:
		return v.groupProblem("group_id", "a reset needs Kafka 4.2 or later",
			fmt.Sprintf("The group's coordinator, broker %d, runs Kafka 4.1, which accepts a reset and writes nothing. Upgrade the cluster.", group.Coordinator))
	}
	return v.groupProblemOf("not a share group", "group_id", fmt.Sprintf("it is a %s group, not a share group", group.Type),
		"To start a share group where this group stopped, give group_id a new name and put the old name in from_group.")
}

// members words a group that is not empty. detail takes the members and the advice.
func (v Voice) members(kind Kind, subject, done string, members []kafka.Member, detail string) Note {
	note := Note{Kind: kind, IsOneOfMany: true, Summary: fmt.Sprintf("%s %s: it has %s", subject, v.not(done), count(len(members), "member"))}
	advice := "Stop its consumers, or set wait_for_empty to wait for them to leave."
	if v.Spec.WaitForEmpty > 0 {
		advice = fmt.Sprintf("Stop its consumers: wait_for_empty gives them %s to leave.", v.Spec.WaitForEmpty)
		// Terraform shows a plan's warnings again after the apply, where this must not read as a failure.
		if v.Stage == Plan {
			note.Summary = fmt.Sprintf("%s is waited for, as it has %s", subject, count(len(members), "member"))
		}
	}
	note.Detail = fmt.Sprintf(detail, listMembers(members), advice)
	return note
}

func (v Voice) noTopics(group string) Note {
	return Note{
		Kind:       "all_topics selects nothing",
		Argument:   "all_topics",
		NamesGroup: group == v.Spec.Group,
		Summary:    fmt.Sprintf("all_topics selects nothing: group %q has no offsets", group),
		Detail: "all_topics stands for the topics in which that group has offsets, and that the provider may DESCRIBE. " +
			"Check the group's ID. If the ID is right, name the topics in topics instead.",
	}
}

// TooManyEntries refuses a reset that is past [request.MaxEntries].
func TooManyEntries(entries int) Note {
	return Note{
		Kind:     "too many partitions",
		Argument: "topics",
		Summary:  fmt.Sprintf("The reset has %d partitions, and the limit is %d", entries, request.MaxEntries),
		Detail:   "Terraform slows down sharply with more in one resource. Split the topics over several resets.",
	}
}

func (v Voice) outOfRange(p reset.OutOfRange) Note {
	side, advice := "past the end", `Choose an offset in that range, or set out_of_range = "clamp".`
	if p.Offset < p.Log.Start {
		side = "before the start"
	}
	if p.IsRetry {
		advice = `A retry keeps the offset of the first attempt. Set out_of_range = "clamp", or give up with:` + offer(v.resolve(p.Key, request.Accept))
	}
	return v.entryProblem(p.Key, "out of range", fmt.Sprintf("offset %d is %s of the log", p.Offset, side),
		fmt.Sprintf("The log holds offsets %d to %d. %s", p.Log.Start, p.Log.End, advice))
}

func (v Voice) planAgain() string {
	const advice = "Plan again, and review the new offsets."
	if !v.InFleet {
		return advice
	}
	return advice + " If an earlier apply has begun this fleet, a new plan keeps the old offsets. Then leave this group out with exclude_pattern, and reset it under a trigger of its own. " +
		"A new trigger for the whole fleet would write the finished groups again."
}
