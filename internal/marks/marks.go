// Package marks finds a group's place in one log again in another, and passes a record only on evidence.
//
//  1. For a backup, [Take] reads the times of some records around each place, and nothing of their contents.
//  2. For a restore, [Examine] looks for those records in the log that is there now.
//  3. [Choose], which is pure, says where the group goes, and how much that can repeat.
//
// Times are milliseconds since 1970. Backups store [Mark], [Record] and [Landmarks].
package marks

import "terraform.local/kafka/terraform-provider-share/internal/place"

// Mark is an offset that can be recognised in a copy: its record and the one before it are both
// committed, and have different times. Neither is dated after the backup.
type Mark struct {
	Offset int64 `json:"offset"`
	Time   int64 `json:"time"`
	// TimeBefore is zero for the one time of backup format 1.
	TimeBefore int64 `json:"time_before"`
	// Overtaken is how far below the mark the log first had a time that late.
	Overtaken int64 `json:"overtaken,omitempty"`
}

// Record is all that is kept of one.
type Record struct {
	Offset int64 `json:"offset"`
	Time   int64 `json:"time"`
}

// Landmarks are what there is to recognise one offset by. Each is zero if the log has none.
type Landmarks struct {
	// Below is the last record below the offset.
	Below Record `json:"below,omitzero"`
	// Mark is the newest at or below the offset.
	Mark Mark `json:"mark,omitzero"`
}

// Edge is an offset, with the last record below it. That is zero if its time is not known.
type Edge struct {
	Offset int64
	Below  Record
}

// Saved is where a group stood in a partition.
type Saved struct {
	// Nothing below Resume was unfinished, and nothing from Frontier on is known to have been finished.
	Resume, Frontier Edge
	// Finished has the offsets between the two that were. Hidden counts any others, which Kafka did not name.
	Finished place.Spans
	Hidden   int64
	// Marks are at or below Resume, the newest first.
	Marks    []Mark
	LogStart int64
	// HadNoOffset is true if Resume is not the group's own, but where it could have begun.
	HadNoOffset bool
}

// finishedFrom is the most that was finished from an offset on.
func (s Saved) finishedFrom(offset int64) int64 {
	return max(0, s.Resume.Offset-offset) + s.Finished.Count() + s.Hidden
}

// Matching is what a log has in common with the one that was backed up.
type Matching int

// The matchings.
const (
	// ByTime is a copy with its producers' timestamps, and offsets of its own.
	ByTime Matching = iota
	// ByOffset is a copy that has kept the offsets, as far as it has got.
	ByOffset
	// Trusted is the same log, or a copy whose offsets a person has vouched for.
	Trusted
)
