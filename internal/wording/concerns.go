package wording

import "terraform.local/kafka/terraform-provider-share/internal/reset"

// Each summary takes a list of keys.
//
//exhaustive:enforce
var concerns = map[reset.Concern]struct {
	kind            Kind
	summary, detail string
}{
	reset.NoLaterRecord:    {"no later record", "No record is that late in %s", "The target is the end of the log, so the group will receive only new records."},
	reset.OlderRecordsGone: {"older records are gone", "Older records are gone from %s", "The time is before the oldest record that Kafka still has, so the target is the start of the log. Any records before that cannot be replayed."},
	reset.Clamped:          {"clamped", "The target is clamped in %s", `The target lies outside the log, and out_of_range = "clamp" moves it to the nearer end.`},
	reset.MayDropUnfinished: {"unfinished records may be skipped", "Unfinished records may be skipped in %s", "The target lies above the group's start offset, and records below it may " +
		"not have been acknowledged yet. Grant READ on topic __share_group_state to see exactly which."},
	reset.NoCommit: {"no offset to copy", "The source group has no offset in %s", "The target there is what the argument missing says: the start or the end of the log."},
	reset.MayHideFinished: {"finished records may not be replayed", "Finished records may not be replayed in %s", `direction = "back_only" leaves the partition alone, as the group's position is not past the target. ` +
		"But that position is the log's end minus the lag, so some records above the target may be finished. Those are not replayed."},
	reset.NotUndone: {"not undone", "Not undone: %s", "The group had no offset there before that run. Kafka can remove offsets only for a whole topic, with delete = true."},
	reset.AlreadyAtTarget: {"already at the target", "Already at the target: %s", "If an earlier apply was killed or its state was lost, it may have written this already. " +
		"rollback_csv then has the target, and not where the group stood before that apply."},
	reset.InAbortedBatch: {"inside a transaction", "The target is inside an aborted or open transaction in %s", "The target is moved to the start of its batch, or past the batch if the log starts inside it. From inside an aborted transaction, " +
		"each fetch of a read_committed group would fail, and the records that follow would run out of delivery attempts."},
	reset.SavedTimeNotFound: {"restored to the log's start", "Restored to the log's start: %s", "When this restore was first planned, no record had the timestamp that the backup has saved. " +
		"Any later offset could skip unfinished records."},
	reset.PutBack: {"not reset again", "Not reset again: %s", "This reset has already written the same target there. To run it again, change trigger."},
}
