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
	Origins []origin               `json:"origins"`
	Entries map[string]storedEntry `json:"entries"`
}

type storedEntry struct {
	Target Target `json:"target"`
	Origin int    `json:"origin"`
	// Stood has rows of partition, start offset, low and high progress, resume point.
	Stood    [][5]int64           `json:"stood"`
	Offset   int64                `json:"offset"`
	Outcome  shareoffsets.Outcome `json:"outcome"`
	Error    *storedError         `json:"error,omitempty"`
	Held     string               `json:"held,omitempty"`
	Accepted bool                 `json:"accepted,omitempty"`
	Removed  bool                 `json:"removed,omitempty"`
}

type storedError struct {
	Code    shareoffsets.Code `json:"code"`
	Message string            `json:"message"`
	ACL     string            `json:"acl,omitempty"`
}

// Encode returns the record as JSON.
func (r Record) Encode() ([]byte, error) {
	stored := storedRecord{
		Format: recordFormat, Group: r.group, Trigger: r.trigger, Decisions: r.decisions,
		Topics: r.topics, AllTopics: r.allTopics, Entries: make(map[string]storedEntry, len(r.entries)),
	}
	origins := map[origin]int{}
	for _, key := range sortedKeys(r.entries) {
		e := r.entries[key]
		if _, seen := origins[e.origin]; !seen {
			origins[e.origin] = len(stored.Origins)
			stored.Origins = append(stored.Origins, e.origin)
		}
		s := storedEntry{
			Target: e.target, Origin: origins[e.origin], Offset: e.offset, Outcome: e.outcome,
			Error: (*storedError)(e.err), Held: e.held, Accepted: e.accepted, Removed: e.removed,
		}
		for _, at := range e.stood {
			s.Stood = append(s.Stood, [5]int64{int64(at.partition), at.before.Start, at.before.Low, at.before.High, at.resume})
		}
		stored.Entries[key.String()] = s
	}
	return json.Marshal(stored)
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
	if stored.Format != recordFormat || stored.Group == "" || stored.Entries == nil {
		return Record{}, errors.New("it is damaged: it lacks its format, group or entries")
	}

	record := Record{
		group: stored.Group, trigger: stored.Trigger, decisions: stored.Decisions,
		topics: stored.Topics, allTopics: stored.AllTopics, entries: make(map[Key]entry, len(stored.Entries)),
	}
	for name, s := range stored.Entries {
		key, err := ParseKey(name)
		if err != nil || !s.isWhole(len(stored.Origins)) {
			return Record{}, fmt.Errorf("it is damaged at entry %q", name)
		}
		e := entry{
			target: s.Target, origin: stored.Origins[s.Origin], offset: s.Offset, outcome: s.Outcome,
			err: (*shareoffsets.Error)(s.Error), held: s.Held, accepted: s.Accepted, removed: s.Removed,
		}
		for _, row := range s.Stood {
			e.stood = append(e.stood, standing{int32(row[0]), Position{row[1], row[2], row[3]}, row[4]})
		}
		record.entries[key] = e
	}
	return record, nil
}

func (s storedEntry) isWhole(origins int) bool {
	kinds := []Kind{ToOffset, ToEarliest, ToLatest, ToTime, ByDuration, ShiftBy, FromGroup, Delete}
	unsuccessful := []shareoffsets.Outcome{shareoffsets.Failed, shareoffsets.Unknown, shareoffsets.NotAttempted}
	return s.Origin >= 0 && s.Origin < origins && len(s.Stood) > 0 && slices.Contains(kinds, s.Target.Kind) &&
		(s.Outcome == shareoffsets.Succeeded || slices.Contains(unsuccessful, s.Outcome) && s.Error != nil)
}
