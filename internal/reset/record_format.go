package reset

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// recordFormat changes whenever a stored record's meaning does. DecodeRecord must
// go on reading every format that has been released.
const recordFormat = 1

type storedRecord struct {
	Format    int                       `json:"format"`
	Group     string                    `json:"group"`
	Trigger   *string                   `json:"trigger,omitempty"`
	Decisions map[string]Decision       `json:"decisions,omitempty"`
	Topics    map[string]topicExpansion `json:"topics,omitempty"`
	AllTopics *allTopicsExpansion       `json:"all_topics,omitempty"`
	// Origins is shared by the entries, of which there may be thousands.
	Origins    []origin               `json:"origins"`
	Entries    map[string]storedEntry `json:"entries"`
	Superseded *storedRecord          `json:"superseded,omitempty"`
}

type storedEntry struct {
	Target Target `json:"target"`
	Origin int    `json:"origin"`
	// Stood has rows of partition, start offset, low and high progress, resume point.
	Stood      [][5]int64           `json:"stood"`
	Offset     int64                `json:"offset"`
	Outcome    shareoffsets.Outcome `json:"outcome"`
	Error      *storedError         `json:"error,omitempty"`
	Held       string               `json:"held,omitempty"`
	Accepted   bool                 `json:"accepted,omitempty"`
	Removed    bool                 `json:"removed,omitempty"`
	Superseded *storedEntry         `json:"superseded,omitempty"`
}

type storedError struct {
	Code    shareoffsets.Code `json:"code"`
	Message string            `json:"message"`
	ACL     string            `json:"acl,omitempty"`
}

// Encode returns the record as JSON.
func (r Record) Encode() ([]byte, error) { return json.Marshal(r.stored()) }

func (r Record) stored() *storedRecord {
	stored := &storedRecord{
		Format: recordFormat, Group: r.group, Trigger: r.trigger, Decisions: r.decisions,
		Topics: r.topics, AllTopics: r.allTopics, Entries: make(map[string]storedEntry, len(r.entries)),
	}
	origins := map[origin]int{}
	intern := func(o origin) int {
		if _, seen := origins[o]; !seen {
			origins[o] = len(stored.Origins)
			stored.Origins = append(stored.Origins, o)
		}
		return origins[o]
	}
	for _, key := range sortedKeys(r.entries) {
		stored.Entries[key.String()] = r.entries[key].stored(intern)
	}
	if r.superseded != nil {
		stored.Superseded = r.superseded.stored()
	}
	return stored
}

func (e entry) stored(intern func(origin) int) storedEntry {
	s := storedEntry{
		Target: e.target, Origin: intern(e.origin), Offset: e.offset, Outcome: e.outcome,
		Error: (*storedError)(e.err), Held: e.held, Accepted: e.accepted, Removed: e.removed,
	}
	for _, at := range e.stood {
		s.Stood = append(s.Stood, [5]int64{int64(at.partition), at.before.Start, at.before.Low, at.before.High, at.resume})
	}
	if e.superseded != nil {
		s.Superseded = new(e.superseded.stored(intern))
	}
	return s
}

// DecodeRecord reads what [Record.Encode] wrote. It refuses anything else: a
// record misread as empty would run the reset again.
func DecodeRecord(data []byte) (Record, error) {
	if len(data) == 0 {
		return Record{}, errors.New("it is missing")
	}
	var version struct {
		Format int `json:"format"`
	}
	if err := json.Unmarshal(data, &version); err == nil && version.Format > recordFormat {
		return Record{}, fmt.Errorf("it has format %d, which only a newer release of the provider can read", version.Format)
	}
	var stored storedRecord
	if err := json.Unmarshal(data, &stored); err != nil {
		return Record{}, fmt.Errorf("it is damaged: %w", err)
	}
	return stored.record()
}

func (s storedRecord) record() (Record, error) {
	if s.Format != recordFormat || s.Group == "" || s.Entries == nil {
		return Record{}, errors.New("it is damaged: it lacks its format, group or entries")
	}
	record := Record{
		group: s.Group, trigger: s.Trigger, decisions: s.Decisions,
		topics: s.Topics, allTopics: s.AllTopics, entries: make(map[Key]entry, len(s.Entries)),
	}
	for name, stored := range s.Entries {
		key, err := ParseKey(name)
		if err != nil || !stored.isWhole(len(s.Origins)) {
			return Record{}, fmt.Errorf("it is damaged at entry %q", name)
		}
		record.entries[key] = stored.entry(s.Origins)
	}
	if s.Superseded == nil {
		return record, nil
	}
	superseded, err := s.Superseded.record()
	record.superseded = &superseded
	return record, err
}

func (s storedEntry) entry(origins []origin) entry {
	e := entry{
		target: s.Target, origin: origins[s.Origin], offset: s.Offset, outcome: s.Outcome,
		err: (*shareoffsets.Error)(s.Error), held: s.Held, accepted: s.Accepted, removed: s.Removed,
	}
	for _, row := range s.Stood {
		e.stood = append(e.stood, standing{int32(row[0]), Position{row[1], row[2], row[3]}, row[4]})
	}
	if s.Superseded != nil {
		e.superseded = new(s.Superseded.entry(origins))
	}
	return e
}

func (s storedEntry) isWhole(origins int) bool {
	kinds := []Kind{ToOffset, ToEarliest, ToLatest, ToTime, ByDuration, ShiftBy, FromGroup, Delete}
	unsuccessful := []shareoffsets.Outcome{shareoffsets.Failed, shareoffsets.Unknown, shareoffsets.NotAttempted}
	return s.Origin >= 0 && s.Origin < origins && len(s.Stood) > 0 && slices.Contains(kinds, s.Target.Kind) &&
		(s.Outcome == shareoffsets.Succeeded || slices.Contains(unsuccessful, s.Outcome) && s.Error != nil) &&
		(s.Superseded == nil || s.Superseded.isWhole(origins))
}
