package wording

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/fleet"
	"terraform.local/kafka/terraform-provider-share/internal/marks"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// remarkText words a kind of remark. Its headline takes a count, and is followed by the names.
type remarkText struct {
	kind                   fleet.RemarkKind
	noun, headline, detail string
}

// The texts are in the order in which they are shown.
var remarksOnPlaces = []remarkText{
	{fleet.RemarkKind(marks.Gone), "partition", "The saved offset is gone in %s",
		"Retention has removed that offset here, along with any unfinished records up to the log's start. The restore goes to the log's start."},
	{fleet.RemarkKind(marks.Restamped), "partition", "The restore falls back to the log's start in %s",
		"The topic dates records by its own clock (message.timestamp.type=LogAppendTime), so the timestamps saved in the backup cannot be found in it. A standby's topics need CreateTime."},
	{fleet.RemarkKind(marks.Unconfirmed), "partition", "The restore falls back to the log's start in %s",
		"No record has any of the timestamps saved in the backup. If the mirror's copy of the topic has another name, give that name in rename_topics. " +
			"Otherwise the mirror may be far behind, or retention or compaction may have removed those records."},
	{fleet.RemarkKind(marks.NoMark), "partition", "The restore falls back to the log's start in %s",
		"The backup has no timestamps at or below the group's offset: the records there have no distinct ones, " +
			"or the backup's principal lacked READ on the topic. With match_by = \"offset\", trust_offsets = true takes such offsets as they are."},
	{fleet.RemarkKind(marks.OlderMark), "partition", "The restore falls back to an earlier offset in %s",
		"The records at the saved offset were not found, as when a mirror is behind. Some finished records are delivered again."},
	{fleet.RemarkKind(marks.UnprovenFinished), "partition", "What was finished above the saved offset is delivered again in %s",
		"The provider cannot confirm that this topic has the same records at those offsets."},
	{fleet.RemarkKind(marks.AtLogStart), "partition", "The saved offset is the log's start in %s",
		"The group stood there, or had no offset yet, so it gets all records of the mirrored topic. There is nothing to mend."},
	{fleet.AddedPartition, "partition", "The backup has no offset for %s", "Each goes to its log's start."},
	{fleet.LeftPartition, "partition", "The backup has no offset for %s", "The group stays where it is in each."},
	{fleet.StartsInOwnTopic, "partition", "The groups also start at the first record in %s of the standby's own topics",
		"Producers that fail over write there, and not to the mirrored topic. The consumers must subscribe to both names."},
	{fleet.StaysInOwnTopic, "partition", "The groups keep their offsets in %s of the standby's own topics",
		"Producers that fail over write there, and not to the mirrored topic. The consumers must subscribe to both names."},
	{fleet.NoOwnTopic, "topic", "The groups get no offsets in %s that producers may fail over to",
		"This cluster has no such topic, or the principal lacks READ on it. If producers will fail over to that name, create the topic and grant READ before the restore. " +
			"Otherwise a group that starts at the latest record skips all that they write before its first consumer joins."},
}

var remarksOnSettings = []remarkText{
	{fleet.DropsDeadLetters, "dead-letter topic", "Rejected records would be dropped, as Kafka cannot write to %s here",
		"Create each with errors.deadletterqueue.group.enable=true before the consumers start. check_dead_letters on share_group_offsets names any other cause."},
	{fleet.CompactsDeadLetters, "dead-letter topic", "Compaction will remove dead letters from %s here", compactionAdvice},
	{fleet.UnknownSettings, "new group", "The backup has no settings for %s",
		"An earlier release took the backup, or its principal lacked DESCRIBE_CONFIGS on the group. Set them with share_group before the consumers start."},
	{fleet.LacksSettings, "group", "Settings of the backup are missing here for %s", "A restore gives settings only to a group that it creates. Set them with share_group."},
	{fleet.GetsSettings, "new group", "With create_group, the restore also sets the saved settings of %s", "A group that had no settings of its own needs none."},
}

// restoreParagraphs says how a restore has found its places. quote makes a name safe for where it is shown.
func restoreParagraphs(preview fleet.Preview, quote func(string) string) (paragraphs []string) {
	texts := slices.Concat(remarksOnSelection, remarksOnSettings)
	// A run that has begun has the places of its first plan.
	hasOwnPlaces := preview.Resumed < len(preview.Groups)
	if hasOwnPlaces {
		texts = slices.Concat(remarksOnPlaces, texts)
	}
	if t := preview.ByTime; t.Partitions > 0 && hasOwnPlaces {
		paragraphs = append(paragraphs, fmt.Sprintf("The offsets of %s are found by timestamp. %s that the groups had finished would be delivered again.", count(t.Partitions, "partition"), atMost(t.Repeats)))
	}
	for _, text := range texts {
		if sample := preview.Remarks[text.kind]; sample != nil {
			headline := fmt.Sprintf(text.headline, count(sample.Count, text.noun))
			paragraphs = append(paragraphs, strings.TrimSpace(fmt.Sprintf("%s: %s. %s", headline, listSample(*sample, quote), text.detail)))
		}
	}
	return paragraphs
}

func listSample(sample fleet.Sample, quote func(string) string) string {
	shown := make([]string, len(sample.First))
	for i, name := range sample.First {
		shown[i] = quote(name)
	}
	if more := sample.Count - len(shown); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), more)
	}
	return strings.Join(shown, ", ")
}

func unreadableTopic(p fleet.Problem) (why, detail string) {
	detail = Explain(p.Err)
	if p.Groups.Count > 0 {
		detail += fmt.Sprintf(" The backup has it for %s: %s.", count(p.Groups.Count, "group"), listSample(p.Groups, strconv.Quote))
	}
	if p.Err.HasCode(status.UnknownTopicOrPartition) {
		detail += " If it has another name here, map the backup's name to it in rename_topics."
	}
	return fmt.Sprintf("topic %q cannot be read: %s", p.Name, p.Err.Code), detail + toGoOnWithout(p.Exclude)
}

func unnamedMirror(p fleet.Problem) (why, detail string) {
	why = fmt.Sprintf("the mirror of topic %q seems to be %q", p.Name, p.Copies[0])
	detail = fmt.Sprintf("This cluster's %q has none of the timestamps saved in the backup, and MirrorMaker would give its copy a name such as %s. "+
		"The groups would get no offset in that copy, and could lose their backlog. To restore into the copy, set this on the share_fleet_plan:", p.Name, List(p.Copies))
	return why, detail + offer(renameLine(p.Renames)) + fmt.Sprintf("If you do mean %q, map that name to itself in rename_topics.", p.Name)
}

func toGoOnWithout(topics []string) string {
	return " To go on without the topic, set this on the plan:" + offer(listLine("exclude_topics", topics))
}

func settingsRefused(p fleet.Problem) (why, detail string) {
	why = fmt.Sprintf("new group %q cannot get the backup's settings", p.Name)
	detail = Explain(p.Err)
	if p.Groups.Count > 1 {
		detail += fmt.Sprintf(" In all, %d groups cannot: %s.", p.Groups.Count, listSample(p.Groups, strconv.Quote))
	}
	return why, detail + " Without its settings a group can be given aborted records, and drop those that it rejects. " +
		"If the groups get theirs another way, set restore_settings = false on the plan."
}

// RestoredElsewhere refuses a restore whose state is of another cluster.
func RestoredElsewhere(then, now string) Note {
	return Note{
		Argument: "trigger",
		Summary:  "The restore ran in another cluster",
		Detail: fmt.Sprintf("Its state is from cluster %s, and the provider now reaches %s, where nothing has been restored. "+
			"To restore here, change trigger. Otherwise remove the block.", then, now),
	}
}

// offerToExclude is empty unless the reset is of a fleet that can leave out just this topic.
func (v Voice) offerToExclude(topic string) string {
	if v.fleetPlan == nil {
		return ""
	}
	topics, canExclude := v.fleetPlan.Excluding(topic)
	if !canExclude {
		return ""
	}
	return toGoOnWithout(topics)
}

func atMost(records int64) string {
	if records == 0 {
		return "No record"
	}
	return "Up to " + count(records, "record")
}
