package stored

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// State format 1 has one entry for each key, and the state of one run. An entry or
// a run that has written nothing keeps the one before it as "superseded".
type record1 struct {
	Group     string                         `json:"group"`
	Trigger   *string                        `json:"trigger"`
	Decisions map[names.Key]request.Decision `json:"decisions"`
	Topics    map[string]run.Expansion       `json:"topics"`
	AllTopics *run.Expansion                 `json:"all_topics"`
	Origins   []run.Origin                   `json:"origins"`
	Entries   map[names.Key]entry1           `json:"entries"`

	Superseded *record1 `json:"superseded"`
}

type entry1 struct {
	Target request.Target `json:"target"`
	Origin int            `json:"origin"`
	// Stood has rows of partition, start offset, low and high progress, resume point.
	Stood   [][5]int64     `json:"stood"`
	Offset  int64          `json:"offset"`
	Outcome status.Outcome `json:"outcome"`
	Error   *struct {
		Code    status.Code `json:"code"`
		Message string      `json:"message"`
		ACL     string      `json:"acl"`
	} `json:"error"`
	Held     string `json:"held"`
	Accepted bool   `json:"accepted"`
	Removed  bool   `json:"removed"`

	Superseded *entry1 `json:"superseded"`
}

var holds1 = map[string]run.Reason{
	"the provider now talks to another cluster":    run.OtherCluster,
	"the topic has been deleted":                   run.TopicDeleted,
	"the topic has been deleted and created again": run.TopicRecreated,
	"the group has moved since":                    run.GroupMoved,
}

func stateOfFormat1(data []byte) (run.State, error) {
	var record record1
	if err := json.Unmarshal(data, &record); err != nil {
		return run.State{}, err
	}
	// The same record always gives its attempts the same ID.
	stamp := run.Stamp{ID: fmt.Sprintf("format-1-%.8x", sha256.Sum256(data))}
	history, err := record.history(stamp)
	if err != nil {
		return run.State{}, err
	}
	state := run.State{ID: run.NewID(record.Group, record.Trigger), Run: history.Run(), Request: history.request, Resolve: record.Decisions}
	if earlier := record.Superseded; earlier != nil {
		if history, err = earlier.history(stamp); err != nil {
			return run.State{}, err
		}
		state.Past = []run.Past{history.asPast(run.NewID(earlier.Group, earlier.Trigger))}
	}
	return state, nil
}

func (r record1) history(stamp run.Stamp) (*History, error) {
	if r.Entries == nil {
		return nil, errors.New(`it lacks its "entries"`)
	}
	h := &History{request: run.Request{}, resolve: r.Decisions}
	for key, latest := range r.Entries {
		if !latest.Removed {
			h.request[key] = latest.Target
		}
		for e := &latest; e != nil; e = e.Superseded {
			attempt, err := e.attempt(stamp, key, r.Origins)
			if err != nil {
				return nil, err
			}
			h.addAttempt(attempt, "")
			h.addVerdict(verdict{Key: key, Target: e.Target, Accepted: e.Accepted, Held: holds1[e.Held]})
		}
		h.spend(key, r.Decisions[key])
	}
	h.expansions = r.expansions()
	return h, nil
}

func (e entry1) attempt(stamp run.Stamp, key names.Key, origins []run.Origin) (run.Attempt, error) {
	if e.Origin < 0 || e.Origin >= len(origins) {
		return run.Attempt{}, fmt.Errorf("entry %q lacks its origin", key)
	}
	a := run.Attempt{Stamp: stamp, Number: 1, Key: key, Target: e.Target, Offset: e.Offset, Origin: origins[e.Origin], Outcome: e.Outcome}
	if e.Error != nil {
		a.Err = &status.Error{Code: e.Error.Code, Message: e.Error.Message}
		_, _ = fmt.Sscanf(e.Error.ACL, "%s on %s %q", &a.Err.ACL.Operation, &a.Err.ACL.Resource, &a.Err.ACL.Name) // Most errors have none.
	}
	for _, row := range e.Stood {
		at := place.Position{Start: row[1], Low: row[2], High: row[3]}
		a.Before = append(a.Before, run.Before{Partition: int32(row[0]), Position: at, Rollback: row[4]})
	}
	if !key.IsTopic() && a.HadOffsets() {
		// Format 1 has no lag, so these are as its release counted them: from the progress.
		a.Replayed = max(0, a.Before[0].Position.High-a.Offset)
		a.Skipped = max(0, a.Offset-a.Before[0].Position.Low)
	}
	return a, a.Check()
}

// expansions also rebuilds those that a refused edit overwrote, from the entries that
// it superseded, so that undoing the edit takes in nothing new.
func (r record1) expansions() (all run.Expansions) {
	overwritten := map[request.Target][]string{}
	for _, topic := range names.TopicsOf(names.SortedKeys(r.Entries)) {
		if e, ok := r.Topics[topic]; ok && r.covers(topic, e) {
			all = append(all, run.Expansion{Topic: topic, Target: e.Target, Partitions: e.Partitions})
		}
		first := cmp.Or(r.Entries[names.Partition(topic, 0)].Superseded, r.Entries[names.Topic(topic)].Superseded)
		if first == nil {
			continue
		}
		if e := (run.Expansion{Topic: topic, Target: first.Target, Partitions: r.Origins[first.Origin].Partitions}); r.covers(topic, e) {
			all = append(all, e)
		}
		if r.AllTopics != nil && slices.Contains(r.AllTopics.Topics, topic) {
			overwritten[first.Target] = append(overwritten[first.Target], topic)
		}
	}
	for target, topics := range overwritten {
		all = append(all, run.Expansion{Target: target, Topics: topics})
	}
	if r.AllTopics != nil {
		all = append(all, *r.AllTopics)
	}
	return all
}

// covers reports whether each partition of an expansion has or had its target.
func (r record1) covers(topic string, expansion run.Expansion) bool {
	for number := range expansion.Partitions {
		e := r.Entries[names.Partition(topic, number)]
		if e.Target != expansion.Target && (e.Superseded == nil || e.Superseded.Target != expansion.Target) {
			return false
		}
	}
	return true
}
