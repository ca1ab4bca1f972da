package history

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// recordFormat changes whenever a stored record's meaning does. Decode must
// go on reading every format that has been released.
const recordFormat = 1

type storedRecord struct {
	Format    int                            `json:"format"`
	Group     string                         `json:"group"`
	Trigger   *string                        `json:"trigger,omitempty"`
	Decisions map[names.Key]request.Decision `json:"decisions,omitempty"`
	Topics    map[string]topicExpansion      `json:"topics,omitempty"`
	AllTopics *allTopicsExpansion            `json:"all_topics,omitempty"`
	// Origins is shared by the entries, of which there may be thousands.
	Origins    []Origin               `json:"origins"`
	Entries    map[string]storedEntry `json:"entries"`
	Superseded *storedRecord          `json:"superseded,omitempty"`
}

type storedEntry struct {
	Target request.Target `json:"target"`
	Origin int            `json:"origin"`
	// Stood has rows of partition, start offset, low and high progress, resume point.
	Stood      [][5]int64    `json:"stood"`
	Offset     int64         `json:"offset"`
	Outcome    kafka.Outcome `json:"outcome"`
	Error      *storedError  `json:"error,omitempty"`
	Held       string        `json:"held,omitempty"`
	Accepted   bool          `json:"accepted,omitempty"`
	Removed    bool          `json:"removed,omitempty"`
	Superseded *storedEntry  `json:"superseded,omitempty"`
}

type storedError struct {
	Code    kafka.Code `json:"code"`
	Message string     `json:"message"`
	ACL     string     `json:"acl,omitempty"`
}

// Encode returns the record as JSON.
func (r Log) Encode() ([]byte, error) { return json.Marshal(r.stored()) }

func (r Log) stored() *storedRecord {
	stored := &storedRecord{
		Format: recordFormat, Group: r.group, Trigger: r.trigger, Decisions: r.decisions,
		Topics: r.topics, AllTopics: r.allTopics, Entries: make(map[string]storedEntry, len(r.entries)),
	}
	origins := map[Origin]int{}
	intern := func(o Origin) int {
		if _, seen := origins[o]; !seen {
			origins[o] = len(stored.Origins)
			stored.Origins = append(stored.Origins, o)
		}
		return origins[o]
	}
	for _, key := range names.SortedKeys(r.entries) {
		stored.Entries[key.String()] = r.entries[key].stored(intern)
	}
	if r.superseded != nil {
		stored.Superseded = r.superseded.stored()
	}
	return stored
}

func (e Entry) stored(intern func(Origin) int) storedEntry {
	s := storedEntry{
		Target: e.Target, Origin: intern(e.Origin), Offset: e.Offset, Outcome: e.Outcome,
		Error: storeError(e.Err), Held: holdReasons[e.Held], Accepted: e.Accepted, Removed: e.removed,
	}
	for _, at := range e.Before {
		s.Stood = append(s.Stood, [5]int64{int64(at.Partition), at.Position.Start, at.Position.Low, at.Position.High, at.Resume})
	}
	if e.superseded != nil {
		s.Superseded = new(e.superseded.stored(intern))
	}
	return s
}

// Decode reads what [Log.Encode] wrote. It refuses anything else: a
// record misread as empty would run the reset again.
func Decode(data []byte) (Log, error) {
	if len(data) == 0 {
		return Log{}, errors.New("it is missing")
	}
	var version struct {
		Format int `json:"format"`
	}
	if err := json.Unmarshal(data, &version); err == nil && version.Format > recordFormat {
		return Log{}, fmt.Errorf("it has format %d, which only a newer release of the provider can read", version.Format)
	}
	var stored storedRecord
	if err := json.Unmarshal(data, &stored); err != nil {
		return Log{}, fmt.Errorf("it is damaged: %w", err)
	}
	return stored.record()
}

func (s storedRecord) record() (Log, error) {
	if s.Format != recordFormat || s.Group == "" || s.Entries == nil {
		return Log{}, errors.New("it is damaged: it lacks its format, group or entries")
	}
	record := Log{
		group: s.Group, trigger: s.Trigger, decisions: s.Decisions,
		topics: s.Topics, allTopics: s.AllTopics, entries: make(map[names.Key]Entry, len(s.Entries)),
	}
	for name, stored := range s.Entries {
		key, err := names.ParseKey(name)
		if err != nil || !stored.isWhole(len(s.Origins)) {
			return Log{}, fmt.Errorf("it is damaged at entry %q", name)
		}
		record.entries[key] = stored.entry(key, s.Origins)
	}
	if s.Superseded == nil {
		return record, nil
	}
	superseded, err := s.Superseded.record()
	record.superseded = &superseded
	return record, err
}

func (s storedEntry) entry(key names.Key, origins []Origin) Entry {
	e := Entry{
		Attempt:  Attempt{Key: key, Target: s.Target, Origin: origins[s.Origin], Offset: s.Offset, Outcome: s.Outcome, Err: s.Error.error()},
		Accepted: s.Accepted, removed: s.Removed,
	}
	for change, reason := range holdReasons {
		if reason == s.Held {
			e.Held = change
		}
	}
	for _, row := range s.Stood {
		e.Before = append(e.Before, Standing{int32(row[0]), position.Position{Start: row[1], Low: row[2], High: row[3]}, row[4]})
	}
	if s.Superseded != nil {
		e.superseded = new(s.Superseded.entry(key, origins))
	}
	return e
}

func (s storedEntry) isWhole(origins int) bool {
	kinds := []request.Kind{request.ToOffset, request.ToEarliest, request.ToLatest, request.ToTime, request.ByDuration, request.ShiftBy, request.FromGroup, request.Delete}
	unsuccessful := []kafka.Outcome{kafka.Failed, kafka.Unknown, kafka.NotAttempted}
	return s.Origin >= 0 && s.Origin < origins && len(s.Stood) > 0 && slices.Contains(kinds, s.Target.Kind) &&
		(s.Outcome == kafka.Succeeded || slices.Contains(unsuccessful, s.Outcome) && s.Error != nil) &&
		(s.Superseded == nil || s.Superseded.isWhole(origins))
}

var holdReasons = map[Change]string{
	OtherCluster:   "the provider now talks to another cluster",
	TopicDeleted:   "the topic has been deleted",
	TopicRecreated: "the topic has been deleted and created again",
	GroupMoved:     "the group has moved since",
}

func storeError(err *kafka.Error) *storedError {
	if err == nil {
		return nil
	}
	stored := &storedError{Code: err.Code, Message: err.Message}
	if err.ACL != (kafka.ACL{}) {
		stored.ACL = err.ACL.String()
	}
	return stored
}

func (s *storedError) error() *kafka.Error {
	if s == nil {
		return nil
	}
	err := &kafka.Error{Code: s.Code, Message: s.Message}
	_, _ = fmt.Sscanf(s.ACL, "%s on %s %q", &err.ACL.Operation, &err.ACL.Resource, &err.ACL.Name) // Most errors have none.
	return err
}
