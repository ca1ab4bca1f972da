// Package history remembers what a reset has written, and decides what runs. It does no I/O.
package history

import (
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// Log is everything that a reset remembers. The zero value is a reset that has
// never run. A new group or trigger starts a new record.
type Log struct {
	group string
	// trigger is the last one that was set, so that removing it and putting it
	// back is not a new one.
	trigger   *string
	decisions map[names.Key]request.Decision
	entries   map[names.Key]Entry

	// What whole topics and all_topics stood for when they ran. Later growth adds
	// nothing to them.
	topics    map[string]topicExpansion
	allTopics *allTopicsExpansion

	// superseded is the record before a new group or trigger, for as long as the
	// new run has written nothing. Backing the edit out brings it back.
	superseded *Log
}

type topicExpansion struct {
	Target     request.Target `json:"target"`
	Partitions int32          `json:"partitions"`
}

type allTopicsExpansion struct {
	Target request.Target `json:"target"`
	Topics []string       `json:"topics"`
}

// Entry is what has become of one key's target.
type Entry struct {
	// Attempt is the latest.
	Attempt
	// Held says why a failed entry is no longer retried by itself.
	Held     Change
	Accepted bool
	// NextRetry and NextAccept are the decisions that would act on the entry.
	NextRetry, NextAccept request.Decision

	removed    bool
	superseded *Entry
}

// IsSettled reports whether nothing is left to do or decide.
func (e Entry) IsSettled() bool { return e.Outcome == kafka.Succeeded || e.Accepted }

// lasting returns what is worth remembering of an entry, or nil.
func (e Entry) lasting() *Entry {
	if e.MayHaveWritten() {
		return &e
	}
	return e.superseded
}

func (e Entry) isHeld() bool {
	return !e.IsSettled() && (e.Held != "" || e.Outcome == kafka.Unknown)
}

func (r Log) clone() Log {
	clone := r
	clone.entries, clone.topics = map[names.Key]Entry{}, map[string]topicExpansion{}
	maps.Copy(clone.entries, r.entries)
	maps.Copy(clone.topics, r.topics)
	return clone
}

// active lists the entries that the configuration still asks for, in order.
func (r Log) active() []names.Key {
	keys := names.SortedKeys(r.entries)
	return slices.DeleteFunc(keys, func(key names.Key) bool { return r.entries[key].removed })
}

// NothingWritten reports whether there are entries, and Kafka certainly took none.
func (r Log) NothingWritten() bool { return len(r.entries) > 0 && !r.mayHaveWritten() }

func (r Log) mayHaveWritten() bool {
	for _, e := range r.entries {
		if e.lasting() != nil {
			return true
		}
	}
	return false
}

// isFor reports whether spec has this record's group, and no new trigger.
func (r Log) isFor(spec request.Spec) bool {
	return spec.Group == r.group && (spec.Trigger == nil || (r.trigger != nil && *spec.Trigger == *r.trigger))
}

// Group is the group of the last request.
func (r Log) Group() string { return r.group }

// Entries lists what the last request asks for, in order.
func (r Log) Entries() (entries []Entry) {
	for _, key := range r.active() {
		e := r.entries[key]
		e.NextRetry, e.NextAccept = r.decisions[key].Next(request.Retry), r.decisions[key].Next(request.Accept)
		entries = append(entries, e)
	}
	return entries
}

// Results is what a log shows to users.
type Results struct {
	Entries []Entry
	// Previous has the resume points, for partitions that had an offset.
	Previous map[names.Key]int64
	// Rollback has those of what may have been written: a rollback must not move a
	// partition that the reset never touched.
	Rollback map[names.Key]int64
}

// Results derives a log's results.
func (r Log) Results() Results {
	results := Results{Entries: r.Entries(), Previous: map[names.Key]int64{}, Rollback: map[names.Key]int64{}}
	for _, e := range results.Entries {
		for _, s := range e.Before {
			if key := names.Partition(e.Key.Topic, s.Partition); s.Resume != none {
				if results.Previous[key] = s.Resume; e.MayHaveWritten() {
					results.Rollback[key] = s.Resume
				}
			}
		}
	}
	return results
}

// Complete reports whether every entry has succeeded or been accepted.
func (r Results) Complete() bool {
	return !slices.ContainsFunc(r.Entries, func(e Entry) bool { return !e.IsSettled() })
}
