package reset

import (
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Move is an attempt that is about to be made.
type Move struct {
	run.Attempt
	// Estimate is true if preparing again later could give another offset.
	Estimate bool
	// Distance is zero unless Measured.
	Distance place.Distance
	Measured bool
	// RollbackRepeats counts the finished offsets above the rollback, and UndoRepeats
	// those of them that an undo could not finish again.
	RollbackRepeats, UndoRepeats place.Range
	// OutOfReach has the offsets that should stay finished, and lie beyond the window of record locks.
	OutOfReach place.Spans
	// At a delivery limit of 2, AtRisk has the offsets that the move's session leaves one delivery. They count
	// as possibly skipped. Forgone has those that should stay finished, if it opens no session for that reason.
	AtRisk, Forgone place.Spans
	// IsLimitUnread is true if Kafka did not tell that limit.
	IsLimitUnread bool

	// earlier is the entry as a retry found it, or nil.
	earlier  *run.Entry
	concerns []Concern
	// repeatsOfBackup is nil unless the move restores into a copy.
	repeatsOfBackup *int64
	// resume is an offset below which nothing is unfinished.
	resume int64
	// result is what Kafka answered, which a read-back can correct.
	result kafka.Result
	// now is where a read-back found the group, if it did.
	now *place.Position
}

// isDelete asks the target too, as a topic that was never expanded has the same key as its delete.
func isDelete(m *Move) bool { return m.Key.IsTopic() && m.Target.Kind == request.Delete }

func isAlter(m *Move) bool     { return !isDelete(m) }
func isSucceeded(m *Move) bool { return m.Outcome == status.Succeeded }
func isUnknown(m *Move) bool   { return m.Outcome == status.Unknown }

func where(moves []*Move, keep func(*Move) bool) []*Move {
	return slices.DeleteFunc(slices.Clone(moves), func(m *Move) bool { return !keep(m) })
}

func keysOf(moves []*Move) []names.Key {
	keys := make([]names.Key, len(moves))
	for i, m := range moves {
		keys[i] = m.Key
	}
	return keys
}

// findsItsTarget reports whether a first attempt finds the group where it would leave
// it, as it does after a run whose state was not saved.
func (m *Move) findsItsTarget() bool {
	if isDelete(m) {
		return m.earlier == nil && !m.HadOffsets()
	}
	return m.earlier == nil && !needsSession(m) && m.Before[0].Position.IsAt(m.Offset)
}

func attemptsOf(moves []*Move) run.Attempts {
	attempts := make(run.Attempts, len(moves))
	for i, m := range moves {
		attempts[i] = m.Attempt
	}
	return attempts
}
