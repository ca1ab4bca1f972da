package reset

import (
	"context"
	"maps"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// reaches has how many offsets a session can acquire, by partition and start offset, where
// that is more than the group's record locks: Kafka hands out the rest of the producer's
// batch in which they end. Pins store it.
type reaches map[names.Key]map[int64]int64

// windowFrom is that of a session which starts at an offset.
func (s *survey) windowFrom(partition names.Key, start int64) acknowledge.Window {
	window := s.window
	window.Locks = max(window.Locks, s.reaches[partition][start])
	return window
}

// findReaches reads a batch only where the record locks fall short of what a move, or
// an undo of it, has to acknowledge.
func (e *Engine) findReaches(ctx context.Context, s *survey, moves []*Move) reaches {
	ofMoves, ofUndos := map[names.Key]acknowledge.Acknowledgements{}, map[names.Key]acknowledge.Acknowledgements{}
	for _, m := range moves {
		ofMoves[m.Key] = m.acknowledgements()
		for _, partition := range m.Partitions() {
			ofUndos[partition] = acknowledge.Restoring(s.readings[partition])
		}
	}
	found := reaches{}
	for _, byPartition := range []map[names.Key]acknowledge.Acknowledgements{ofMoves, ofUndos} {
		maps.DeleteFunc(byPartition, func(partition names.Key, wanted acknowledge.Acknowledgements) bool {
			_, beyond := s.window.Split(wanted)
			_, isFound := found[partition][wanted.Start]
			return beyond.IsEmpty() || isFound
		})
		lastLocks := map[names.Key]int64{}
		for partition, wanted := range byPartition {
			lastLocks[partition] = wanted.Start + s.window.Locks - 1
		}
		for partition, end := range e.cluster.BatchEnds(ctx, s.metadata, lastLocks) {
			found.add(partition, byPartition[partition].Start, end)
		}
	}
	return found
}

func (r reaches) add(partition names.Key, start, end int64) {
	if r[partition] == nil {
		r[partition] = map[int64]int64{}
	}
	r[partition][start] = end - start
}
