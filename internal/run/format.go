package run

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// StateFormat changes whenever a stored state's meaning does. Package stored then gains
// a reader for the one before it.
const StateFormat = 3

// Encode returns the state as JSON.
func (s State) Encode() ([]byte, error) {
	return json.Marshal(struct {
		Format int `json:"format"`
		State
	}{StateFormat, s})
}

// Check makes sure that a state which has been read accounts for all of its request.
func (s State) Check() error {
	if s.ID.Group == "" || s.Request == nil {
		return errors.New(`it lacks its "format", "group" or "request"`)
	}
	for key, target := range s.Request {
		hasTarget := func(attempt Attempt) bool { return attempt.Target == target }
		if !slices.ContainsFunc(s.Run.Attempts.at(key), hasTarget) {
			return fmt.Errorf(`%q is in its "request", but not in its "attempts"`, key)
		}
	}
	return nil
}

// Check makes sure that an attempt which has been read is whole.
func (a Attempt) Check() error {
	_, hasOutcome := certainty[a.Outcome]
	needsError := a.Outcome == status.Failed || a.Outcome == status.Unknown || a.Outcome == status.NotAttempted || a.Outcome == Partial
	if !hasOutcome || needsError && a.Err == nil || !a.Target.Kind.IsKnown() || len(a.Before) == 0 {
		return fmt.Errorf("the attempt at %q lacks its outcome, target or position", a.Key)
	}
	return nil
}

// Batch is stored attempts at one topic. A reset can have thousands of entries, so what
// they share is written once.
type Batch struct {
	batchHeader
	Partitions []batchRow `json:"partitions"`
}

type batchHeader struct {
	Stamp
	Number   int            `json:"number"`
	Topic    string         `json:"topic"`
	Target   request.Target `json:"target"`
	Origin   Origin         `json:"origin,omitzero"`
	Outcome  status.Outcome `json:"outcome"`
	Err      status.Error   `json:"error,omitzero"`
	Spent    request.Spent  `json:"spent,omitzero"`
	Hold     Hold           `json:"hold,omitzero"`
	Accepted bool           `json:"accepted,omitempty"`
}

// batchRow is one alter, or one partition of a delete.
type batchRow struct {
	Partition int32 `json:"partition"`
	Offset    int64 `json:"to"`
	// Asked is a target of the kind "offset", if it is not the offset written.
	Asked      *int64   `json:"asked,omitempty"`
	Start      int64    `json:"start"`
	Progress   [2]int64 `json:"progress"`
	Rollback   int64    `json:"resume"`
	Replayed   int64    `json:"replayed,omitempty"`
	Skipped    int64    `json:"skipped,omitempty"`
	LateOffset *int64   `json:"late_offset,omitempty"`

	Finished place.Spans `json:"finished,omitempty"`
	Accept   place.Spans `json:"accept,omitempty"`
	Reject   place.Spans `json:"reject,omitempty"`
}

// sharedPart is the part of a target that a topic's partitions can have in common.
func sharedPart(target request.Target) request.Target {
	if target.Kind == request.ToOffset {
		target.Number = 0
	}
	return target
}

// MarshalJSON implements [json.Marshaler].
func (all Attempts) MarshalJSON() ([]byte, error) {
	var batches []*Batch
	open := map[batchHeader]*Batch{}
	for _, a := range all {
		header := batchHeader{
			Stamp: a.Stamp, Number: a.Number, Topic: a.Key.Topic, Target: sharedPart(a.Target), Origin: a.Origin,
			Outcome: a.Outcome, Err: *cmp.Or(a.Err, &status.Error{}), Spent: a.Spent, Hold: a.Hold, Accepted: a.Accepted,
		}
		if open[header] == nil {
			open[header] = &Batch{batchHeader: header}
			batches = append(batches, open[header])
		}
		open[header].Partitions = append(open[header].Partitions, a.rows()...)
	}
	return json.Marshal(batches)
}

func (a Attempt) rows() (rows []batchRow) {
	for _, before := range a.Before {
		row := batchRow{
			Partition: before.Partition, Offset: a.Offset, Replayed: a.Replayed, Skipped: a.Skipped, LateOffset: a.LateOffset,
			Start: before.Position.Start, Progress: [2]int64{before.Position.Low, before.Position.High}, Rollback: before.Rollback,
			Finished: before.Finished, Accept: a.Accept, Reject: a.Reject,
		}
		if a.Target.Kind == request.ToOffset && a.Target.Number != a.Offset {
			row.Asked = &a.Target.Number
		}
		rows = append(rows, row)
	}
	return rows
}

// UnmarshalJSON implements [json.Unmarshaler].
func (all *Attempts) UnmarshalJSON(data []byte) error {
	var batches []Batch
	if err := json.Unmarshal(data, &batches); err != nil {
		return err
	}
	var read Attempts
	for _, batch := range batches {
		attempts, err := batch.Attempts()
		if err != nil {
			return err
		}
		read = append(read, attempts...)
	}
	*all = Merge(Run{Attempts: read}).Attempts
	return nil
}

// Attempts unpacks a batch.
func (b Batch) Attempts() (Attempts, error) {
	whole := Attempt{
		Stamp: b.Stamp, Number: b.Number, Key: names.Topic(b.Topic), Target: b.Target, Offset: none, Origin: b.Origin,
		Outcome: b.Outcome, Spent: b.Spent, Hold: b.Hold, Accepted: b.Accepted,
	}
	if b.Err != (status.Error{}) {
		whole.Err = &b.Err
	}
	for _, row := range b.Partitions {
		at := place.Position{Start: row.Start, Low: row.Progress[0], High: row.Progress[1]}
		whole.Before = append(whole.Before, Before{Partition: row.Partition, Position: at, Rollback: row.Rollback, Finished: row.Finished})
	}
	if err := whole.Check(); err != nil || b.Target.Kind == request.Delete {
		return Attempts{whole}, err
	}

	alters := make(Attempts, len(b.Partitions))
	for i, row := range b.Partitions {
		alter := whole
		alter.Key.Partition = row.Partition
		alter.Before = whole.Before[i : i+1 : i+1]
		alter.Offset, alter.LateOffset = row.Offset, row.LateOffset
		alter.Accept, alter.Reject = row.Accept, row.Reject
		alter.Replayed, alter.Skipped = row.Replayed, row.Skipped
		if b.Target.Kind == request.ToOffset {
			alter.Target.Number = *cmp.Or(row.Asked, &row.Offset)
		}
		alters[i] = alter
	}
	return alters, nil
}

// requestBatch is a topic's entries that share a target. A key of a whole topic has no partitions.
type requestBatch struct {
	Topic      string         `json:"topic"`
	Target     request.Target `json:"target"`
	Partitions []int32        `json:"partitions,omitempty"`
	// Offsets is for targets of the kind "offset", with one for each partition.
	Offsets []int64 `json:"offsets,omitempty"`
}

// MarshalJSON implements [json.Marshaler].
func (r Request) MarshalJSON() ([]byte, error) {
	batches := []*requestBatch{}
	var open *requestBatch
	for _, key := range names.SortedKeys(r) {
		target := r[key]
		if open == nil || open.Topic != key.Topic || open.Target != sharedPart(target) {
			open = &requestBatch{Topic: key.Topic, Target: sharedPart(target)}
			batches = append(batches, open)
		}
		if !key.IsTopic() {
			open.Partitions = append(open.Partitions, key.Partition)
		}
		if target.Kind == request.ToOffset {
			open.Offsets = append(open.Offsets, target.Number)
		}
	}
	return json.Marshal(batches)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (r *Request) UnmarshalJSON(data []byte) error {
	var batches []requestBatch
	if err := json.Unmarshal(data, &batches); err != nil {
		return err
	}
	*r = Request{}
	for _, batch := range batches {
		if batch.Partitions == nil {
			batch.Partitions = []int32{names.Topic(batch.Topic).Partition}
		}
		hasOffsets := batch.Target.Kind == request.ToOffset
		if hasOffsets && len(batch.Offsets) != len(batch.Partitions) {
			return fmt.Errorf("the request for topic %q lacks offsets", batch.Topic)
		}
		for i, partition := range batch.Partitions {
			if hasOffsets {
				batch.Target.Number = batch.Offsets[i]
			}
			(*r)[names.Partition(batch.Topic, partition)] = batch.Target
		}
	}
	return nil
}
