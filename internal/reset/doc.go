// Package reset runs a reset on a cluster. Package run says what must be written, and this one writes it once.
//
// A [Job] says what is asked, and a [Session] takes it through an apply:
//
//	Wait    for the group's members to leave, and for a source to stand still. An undo first
//	        tells the history which run it ends.
//	Check   takes the group's turn, reads the history to its end, surveys the cluster and judges
//	        the work: moves to write, or problems.
//	Write   stores an intent, sends the moves, reads back what Kafka did not confirm, and acknowledges.
//	Lapse   gives up what is left, if the job continues. It does no I/O.
//	Record  stores the outcome in the history, and returns the [Report].
//
// [Session.Try] starts the first three over if a member has come back, or another runner has come first.
// A session that only checks ends in [Session.Close] in place of Record.
// [Engine.Apply] calls the steps for one reset, and package fleet calls them for each of its groups.
//
// [Engine.Preview] makes the same check, and only reads. A [Pin] freezes what the cluster said, so that
// an apply can be held to the offsets that were reviewed.
//
// [Engine.Start] is no reset: it gives a group the offsets that it lacks, and moves none. It shares the
// group's turn and the writer with them.
//
// An entry is one partition, or one topic of a delete. All that a person should hear
// of is a typed [Problem], [Notice] or [Step], which package wording puts into words.
package reset
