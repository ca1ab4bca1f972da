package run

import (
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// Write is an attempt that may have written, and its run.
type Write struct {
	Run ID
	Attempt
}

// Undoes reports whether the write is one of an undo of that run.
func (w Write) Undoes(id ID) bool {
	return w.Target.Kind == request.Undo && w.Target.Trigger == id.Trigger
}

// Writes has the last write to each partition of one group.
type Writes map[partitionOfLog]Write

type partitionOfLog struct {
	partition names.Key
	log       Log
}

// Note takes in those of a run's attempts that may have written.
func (w Writes) Note(id ID, attempts Attempts) {
	for _, attempt := range attempts.where(Attempt.MayHaveWritten) {
		for _, partition := range attempt.Partitions() {
			at := partitionOfLog{partition, attempt.Origin.Log}
			last := w[at]
			isConfirmed := last.isCopyOf(attempt) && last.HasLanded()
			if !isConfirmed && !last.At.After(attempt.At) {
				w[at] = Write{id, attempt}
			}
		}
	}
}

// Skips returns the attempts that may have passed over unfinished records.
func (all Attempts) Skips() Attempts {
	return all.where(func(attempt Attempt) bool { return attempt.Skipped > 0 })
}

// Rejections lists those of a run's attempts that may have rejected records, as a skip does.
func (all Attempts) Rejections(id ID) (writes []Write) {
	for _, attempt := range all {
		if len(attempt.Reject) > 0 && attempt.MayHaveWritten() {
			writes = append(writes, Write{id, attempt})
		}
	}
	return writes
}

// To lists the last writes to those partitions of a log that have had one.
func (w Writes) To(log Log, partitions []names.Key) (writes []Write) {
	for _, partition := range partitions {
		if write, ok := w[partitionOfLog{partition, log}]; ok {
			writes = append(writes, write)
		}
	}
	return writes
}

// Since lists the writes of other runs to an attempt's partitions that may have come after it. Times are whole seconds.
func (w Writes) Since(own ID, attempt Attempt) []Write {
	return slices.DeleteFunc(w.To(attempt.Origin.Log, attempt.Partitions()), func(write Write) bool {
		return write.Run == own || write.At.Before(attempt.At)
	})
}
