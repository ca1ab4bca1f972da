package reset

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// Record is everything that a reset remembers. The zero value is a reset that has
// never run. A new group or trigger starts a new record.
type Record struct {
	group string
	// trigger is the last one that was set, so that removing it and putting it
	// back is not a new one.
	trigger   *string
	decisions map[string]Decision
	entries   map[Key]entry

	// What whole topics and all_topics stood for when they ran. Later growth adds
	// nothing to them.
	topics    map[string]topicExpansion
	allTopics *allTopicsExpansion

	// superseded is the record before a new group or trigger, for as long as the
	// new run has written nothing. Backing the edit out brings it back.
	superseded *Record
}

type topicExpansion struct {
	Target     Target `json:"target"`
	Partitions int32  `json:"partitions"`
}

type allTopicsExpansion struct {
	Target Target   `json:"target"`
	Topics []string `json:"topics"`
}

type entry struct {
	target Target
	origin origin
	// stood has the entry's partition, or for a delete each of the topic's.
	stood []standing
	// offset is what the target resolved to the first time. A delete has none.
	offset  int64
	outcome shareoffsets.Outcome
	err     *shareoffsets.Error

	// held says why a failed entry is no longer retried by itself.
	held     string
	accepted bool
	// removed entries are remembered, so that putting them back writes nothing.
	removed bool
	// superseded is the entry before its target changed, for as long as the new
	// target is unwritten. Backing the edit out brings it back.
	superseded *entry
}

// origin is what an entry was checked against.
type origin struct {
	Cluster    string `json:"cluster_id"`
	TopicID    string `json:"topic_id"`
	Partitions int32  `json:"partitions"`
}

type standing struct {
	partition int32
	// before is from just before the latest attempt.
	before Position
	// resume is from before the first attempt.
	resume int64
}

func (e entry) isSettled() bool { return e.outcome == shareoffsets.Succeeded || e.accepted }

func (e entry) mayBeWritten() bool {
	return e.outcome == shareoffsets.Succeeded || e.outcome == shareoffsets.Unknown
}

// lasting returns what is worth remembering of an entry, or nil.
func (e entry) lasting() *entry {
	if e.mayBeWritten() {
		return &e
	}
	return e.superseded
}

func (e entry) isHeld() bool {
	return !e.isSettled() && (e.held != "" || e.outcome == shareoffsets.Unknown)
}

func (r Record) clone() Record {
	clone := r
	clone.entries, clone.topics = map[Key]entry{}, map[string]topicExpansion{}
	maps.Copy(clone.entries, r.entries)
	maps.Copy(clone.topics, r.topics)
	return clone
}

// active lists the entries that the configuration still asks for, in order.
func (r Record) active() []Key {
	keys := sortedKeys(r.entries)
	return slices.DeleteFunc(keys, func(key Key) bool { return r.entries[key].removed })
}

func sortedKeys[V any](m map[Key]V) []Key { return slices.SortedFunc(maps.Keys(m), Key.compare) }

// NothingWritten reports whether there are entries, and Kafka certainly took none.
func (r Record) NothingWritten() bool { return len(r.entries) > 0 && !r.mayHaveWritten() }

func (r Record) mayHaveWritten() bool {
	for _, e := range r.entries {
		if e.lasting() != nil {
			return true
		}
	}
	return false
}

// isFor reports whether spec has this record's group, and no new trigger.
func (r Record) isFor(spec Spec) bool {
	return spec.Group == r.group && (spec.Trigger == nil || (r.trigger != nil && *spec.Trigger == *r.trigger))
}

// Accepted is the outcome of an entry that a person has chosen to leave as it is.
const Accepted = "accepted"

// Results is what a record shows to users. The maps are by key.
type Results struct {
	Outcomes map[string]string
	Errors   map[string]string
	// StartOffsets has the partitions that succeeded.
	StartOffsets map[string]int64
	// PreviousOffsets has the resume points, for partitions that had an offset.
	PreviousOffsets map[string]int64
	// RollbackCSV has the resume points of what may have been written: a rollback
	// must not move a partition that the reset never touched.
	RollbackCSV string
	Complete    bool
}

// Results derives a record's results.
func (r Record) Results() Results {
	results := Results{
		Outcomes: map[string]string{}, Errors: map[string]string{},
		StartOffsets: map[string]int64{}, PreviousOffsets: map[string]int64{},
		Complete: true,
	}
	var rollback strings.Builder
	for _, key := range r.active() {
		e, name := r.entries[key], key.String()
		results.Outcomes[name] = string(e.outcome)
		switch {
		case e.accepted:
			results.Outcomes[name] = Accepted
		case !e.isSettled():
			results.Complete = false
			results.Errors[name] = e.err.Error()
			if e.held != "" {
				results.Errors[name] += " (Held: " + e.held + ".)"
			}
		case !key.isTopic():
			results.StartOffsets[name] = e.offset
		}
		for _, s := range e.stood {
			if s.resume == none {
				continue
			}
			results.PreviousOffsets[Key{key.Topic, s.partition}.String()] = s.resume
			if e.mayBeWritten() {
				fmt.Fprintf(&rollback, "%s,%d,%d\n", key.Topic, s.partition, s.resume)
			}
		}
	}
	results.RollbackCSV = rollback.String()
	return results
}
