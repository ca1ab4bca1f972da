package history

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// Facts is a list of facts that can be stored as JSON. A reset can have thousands of
// entries, so those of a topic are stored together, with what they share written once.
type Facts []Fact

// storedFact has exactly one field set.
type storedFact struct {
	Request     *storedRequest  `json:"request,omitempty"`
	Expansion   *Expansion      `json:"expansion,omitempty"`
	Attempts    *storedAttempts `json:"attempts,omitempty"`
	Verdict     *Verdict        `json:"verdict,omitempty"`
	Spent       *Spent          `json:"spent,omitempty"`
	Untriggered *Untriggered    `json:"untriggered,omitempty"`
	Ended       *Ended          `json:"ended,omitempty"`
}

type storedRequest struct {
	Entries []storedEntries                `json:"entries"`
	Resolve map[names.Key]request.Decision `json:"resolve,omitempty"`
}

// storedEntries is a topic's entries that share a target. A key of a whole
// topic has no partitions.
type storedEntries struct {
	Topic      string         `json:"topic"`
	Target     request.Target `json:"target"`
	Partitions []int32        `json:"partitions,omitempty"`
	// Offsets is for targets of the kind "offset", with one for each partition.
	Offsets []int64 `json:"offsets,omitempty"`
}

type storedAttempts struct {
	attemptsHeader
	Partitions []storedPartition `json:"partitions"`
}

type attemptsHeader struct {
	Stamp
	Number       int              `json:"number"`
	Topic        string           `json:"topic"`
	Target       request.Target   `json:"target"`
	ForAllTopics bool             `json:"for_all_topics,omitempty"`
	Decision     request.Decision `json:"decision,omitempty"`
	Origin       Origin           `json:"origin"`
	Outcome      kafka.Outcome    `json:"outcome"`
	Err          kafka.Error      `json:"error,omitzero"`
}

// storedPartition is one alter, or one partition of a delete.
type storedPartition struct {
	Partition int32 `json:"partition"`
	Offset    int64 `json:"to"`
	// Asked is a target of the kind "offset", if it was clamped.
	Asked    *int64   `json:"asked,omitempty"`
	Start    int64    `json:"start"`
	Progress [2]int64 `json:"progress"`
	Resume   int64    `json:"resume"`
	Replayed int64    `json:"replayed,omitempty"`
	Skipped  int64    `json:"skipped,omitempty"`
}

// shared is the part of a target that a topic's partitions can have in common.
func shared(target request.Target) request.Target {
	if target.Kind == request.ToOffset {
		target.Number = 0
	}
	return target
}

// MarshalJSON implements [json.Marshaler].
func (facts Facts) MarshalJSON() ([]byte, error) {
	stored := []storedFact{}
	for _, fact := range facts {
		switch f := fact.(type) {
		case Request:
			stored = append(stored, storedFact{Request: storeRequest(f)})
		case Expansion:
			stored = append(stored, storedFact{Expansion: &f})
		case Attempt:
			stored = storeAttempt(stored, f)
		case Verdict:
			stored = append(stored, storedFact{Verdict: &f})
		case Spent:
			stored = append(stored, storedFact{Spent: &f})
		case Untriggered:
			stored = append(stored, storedFact{Untriggered: &f})
		case Ended:
			stored = append(stored, storedFact{Ended: &f})
		}
	}
	return json.Marshal(stored)
}

func storeRequest(r Request) *storedRequest {
	stored := &storedRequest{Entries: []storedEntries{}, Resolve: r.Resolve}
	for _, key := range names.SortedKeys(r.Entries) {
		target, n := r.Entries[key], len(stored.Entries)
		if n == 0 || stored.Entries[n-1].Topic != key.Topic || stored.Entries[n-1].Target != shared(target) {
			stored.Entries = append(stored.Entries, storedEntries{Topic: key.Topic, Target: shared(target)})
		}
		last := &stored.Entries[len(stored.Entries)-1]
		if !key.IsTopic() {
			last.Partitions = append(last.Partitions, key.Partition)
		}
		if target.Kind == request.ToOffset {
			last.Offsets = append(last.Offsets, target.Number)
		}
	}
	return stored
}

func storeAttempt(stored []storedFact, a Attempt) []storedFact {
	header := attemptsHeader{a.Stamp, a.Number, a.Key.Topic, shared(a.Target), a.ForAllTopics, a.Decision, a.Origin, a.Outcome, *cmp.Or(a.Err, &kafka.Error{})}
	if n := len(stored); n == 0 || a.Key.IsTopic() || stored[n-1].Attempts == nil || stored[n-1].Attempts.attemptsHeader != header {
		stored = append(stored, storedFact{Attempts: &storedAttempts{attemptsHeader: header}})
	}
	last := stored[len(stored)-1].Attempts
	for _, s := range a.Before {
		row := storedPartition{s.Partition, a.Offset, nil, s.Position.Start, [2]int64{s.Position.Low, s.Position.High}, s.Resume, a.Replayed, a.Skipped}
		if a.Target.Kind == request.ToOffset && a.Target.Number != a.Offset {
			row.Asked = &a.Target.Number
		}
		last.Partitions = append(last.Partitions, row)
	}
	return stored
}

// UnmarshalJSON implements [json.Unmarshaler].
func (facts *Facts) UnmarshalJSON(data []byte) error {
	var stored []storedFact
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	for _, s := range stored {
		var err error
		switch {
		case s.Request != nil:
			err = facts.addRequest(s.Request)
		case s.Expansion != nil:
			*facts = append(*facts, *s.Expansion)
		case s.Attempts != nil:
			err = facts.addAttempts(s.Attempts)
		case s.Verdict != nil:
			*facts = append(*facts, *s.Verdict)
		case s.Spent != nil:
			*facts = append(*facts, *s.Spent)
		case s.Untriggered != nil:
			*facts = append(*facts, *s.Untriggered)
		case s.Ended != nil:
			*facts = append(*facts, *s.Ended)
		default:
			err = errors.New("an event is of no known kind")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (facts *Facts) addRequest(stored *storedRequest) error {
	r := Request{Entries: map[names.Key]request.Target{}, Resolve: stored.Resolve}
	for _, e := range stored.Entries {
		if e.Partitions == nil {
			e.Partitions = []int32{names.Topic(e.Topic).Partition}
		}
		if e.Target.Kind == request.ToOffset && len(e.Offsets) != len(e.Partitions) {
			return fmt.Errorf("the request for topic %q lacks offsets", e.Topic)
		}
		for i, partition := range e.Partitions {
			if e.Target.Kind == request.ToOffset {
				e.Target.Number = e.Offsets[i]
			}
			r.Entries[names.Partition(e.Topic, partition)] = e.Target
		}
	}
	*facts = append(*facts, r)
	return nil
}

func (facts *Facts) addAttempts(s *storedAttempts) error {
	a := Attempt{
		Stamp: s.Stamp, Number: s.Number, Key: names.Topic(s.Topic), Target: s.Target, ForAllTopics: s.ForAllTopics, Decision: s.Decision,
		Offset: none, Origin: s.Origin, Outcome: s.Outcome,
	}
	if s.Err != (kafka.Error{}) {
		a.Err = &s.Err
	}
	for _, row := range s.Partitions {
		a.Before = append(a.Before, Standing{row.Partition, position.Position{Start: row.Start, Low: row.Progress[0], High: row.Progress[1]}, row.Resume})
	}
	if err := a.check(); err != nil {
		return err
	}
	if s.Target.Kind == request.Delete {
		*facts = append(*facts, a)
		return nil
	}
	for i, row := range s.Partitions {
		alter := a
		alter.Key.Partition, alter.Offset, alter.Before = row.Partition, row.Offset, a.Before[i:i+1:i+1]
		alter.Replayed, alter.Skipped = row.Replayed, row.Skipped
		if s.Target.Kind == request.ToOffset {
			alter.Target.Number = *cmp.Or(row.Asked, &row.Offset)
		}
		*facts = append(*facts, alter)
	}
	return nil
}
