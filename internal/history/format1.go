package history

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// Record format 1 has one entry for each key, and the state of one run. An entry or
// a run that has written nothing keeps the one before it as "superseded".
type record1 struct {
	Group     string                         `json:"group"`
	Trigger   *string                        `json:"trigger"`
	Decisions map[names.Key]request.Decision `json:"decisions"`
	Topics    map[string]Expansion           `json:"topics"`
	AllTopics *Expansion                     `json:"all_topics"`
	Origins   []Origin                       `json:"origins"`
	Entries   map[names.Key]entry1           `json:"entries"`

	Superseded *record1 `json:"superseded"`
}

type entry1 struct {
	Target request.Target `json:"target"`
	Origin int            `json:"origin"`
	// Stood has rows of partition, start offset, low and high progress, resume point.
	Stood   [][5]int64    `json:"stood"`
	Offset  int64         `json:"offset"`
	Outcome kafka.Outcome `json:"outcome"`
	Error   *struct {
		Code    kafka.Code `json:"code"`
		Message string     `json:"message"`
		ACL     string     `json:"acl"`
	} `json:"error"`
	Held     string `json:"held"`
	Accepted bool   `json:"accepted"`
	Removed  bool   `json:"removed"`

	Superseded *entry1 `json:"superseded"`
}

var holds1 = map[string]Change{
	"the provider now talks to another cluster":    OtherCluster,
	"the topic has been deleted":                   TopicDeleted,
	"the topic has been deleted and created again": TopicRecreated,
	"the group has moved since":                    GroupMoved,
}

func upgradeFormat1(data []byte) (Log, error) {
	var record record1
	if err := json.Unmarshal(data, &record); err != nil {
		return Log{}, err
	}
	// The same record always gives its attempts the same ID.
	stamp := Stamp{ID: fmt.Sprintf("format-1-%.8x", sha256.Sum256(data))}
	var log Log
	for _, r := range []*record1{record.Superseded, &record} {
		if r == nil {
			continue
		}
		facts, err := r.facts(stamp)
		if err != nil {
			return Log{}, err
		}
		log = log.with(RunOf(r.Group, r.Trigger), facts...)
	}
	return log.withVerdictsShared(), nil
}

// facts has what was written first, as a write displaces whatever came before it.
func (r record1) facts(stamp Stamp) ([]Fact, error) {
	if r.Entries == nil {
		return nil, errors.New("it lacks its entries")
	}
	var written, rest []Fact
	asked := Request{Entries: map[names.Key]request.Target{}, Resolve: r.Decisions}
	for _, key := range names.SortedKeys(r.Entries) {
		if e := r.Entries[key]; !e.Removed {
			asked.Entries[key] = e.Target
		}
		for e := new(r.Entries[key]); e != nil; e = e.Superseded {
			attempt, err := e.attempt(stamp, key, r.Origins)
			if err != nil {
				return nil, err
			}
			if attempt.MayHaveWritten() {
				written = append(written, attempt)
			} else {
				rest = append(rest, attempt)
			}
			if e.Accepted || e.Held != "" {
				rest = append(rest, Verdict{key, e.Target, e.Accepted, holds1[e.Held]})
			}
		}
	}
	for _, key := range names.SortedKeys(r.Decisions) {
		rest = append(rest, Spent{key, r.Decisions[key]})
	}
	return slices.Concat(written, rest, r.expansions(), []Fact{asked}), nil
}

func (e entry1) attempt(stamp Stamp, key names.Key, origins []Origin) (Attempt, error) {
	if e.Origin < 0 || e.Origin >= len(origins) {
		return Attempt{}, fmt.Errorf("entry %q lacks its origin", key)
	}
	a := Attempt{Stamp: stamp, Number: 1, Key: key, Target: e.Target, Offset: e.Offset, Origin: origins[e.Origin], Outcome: e.Outcome}
	if e.Error != nil {
		a.Err = &kafka.Error{Code: e.Error.Code, Message: e.Error.Message}
		_, _ = fmt.Sscanf(e.Error.ACL, "%s on %s %q", &a.Err.ACL.Operation, &a.Err.ACL.Resource, &a.Err.ACL.Name) // Most errors have none.
	}
	for _, row := range e.Stood {
		a.Before = append(a.Before, Standing{int32(row[0]), position.Position{Start: row[1], Low: row[2], High: row[3]}, row[4]})
	}
	if len(a.Before) > 0 && !key.IsTopic() && a.HadOffsets() {
		// Format 1 has no lag, so these are as its release counted them: from the progress.
		a.Replayed, a.Skipped = max(0, a.Before[0].Position.High-a.Offset), max(0, a.Offset-a.Before[0].Position.Low)
	}
	return a, a.check()
}

// expansions also rebuilds those that a refused edit overwrote, from the entries that
// it superseded, so that undoing the edit takes in nothing new.
func (r record1) expansions() (facts []Fact) {
	var overwritten []Expansion
	for _, topic := range names.TopicsOf(names.SortedKeys(r.Entries)) {
		first := cmp.Or(r.Entries[names.Partition(topic, 0)].Superseded, r.Entries[names.Topic(topic)].Superseded)
		if e, ok := r.Topics[topic]; ok && r.covers(topic, e) {
			facts = append(facts, Expansion{Topic: topic, Target: e.Target, Partitions: e.Partitions})
		}
		if first == nil {
			continue
		}
		if e := (Expansion{Topic: topic, Target: first.Target, Partitions: r.Origins[first.Origin].Partitions}); r.covers(topic, e) {
			facts = append(facts, e)
		}
		if r.AllTopics != nil && slices.Contains(r.AllTopics.Topics, topic) {
			i := slices.IndexFunc(overwritten, func(e Expansion) bool { return e.Target == first.Target })
			if i < 0 {
				i, overwritten = len(overwritten), append(overwritten, Expansion{Target: first.Target})
			}
			overwritten[i].Topics = append(overwritten[i].Topics, topic)
		}
	}
	for _, e := range overwritten {
		facts = append(facts, e)
	}
	if r.AllTopics != nil {
		facts = append(facts, *r.AllTopics)
	}
	return facts
}

// covers reports whether each partition of an expansion has or had its target.
func (r record1) covers(topic string, expansion Expansion) bool {
	for number := range expansion.Partitions {
		e := r.Entries[names.Partition(topic, number)]
		if e.Target != expansion.Target && (e.Superseded == nil || e.Superseded.Target != expansion.Target) {
			return false
		}
	}
	return true
}

// withVerdictsShared copies what is held or accepted in a pending run to the run
// before it. Without a trigger, format 1 could stay in the pending run where today's
// rule goes back, and would take those entries for new.
func (l Log) withVerdictsShared() Log {
	run, _ := l.lastRequest()
	standing, _ := l.standingRun()
	if standing == run || standing.Group != run.Group {
		return l
	}
	shared, earlier := Log{l.events[:len(l.events)-1]}, l.view(standing)
	for _, e := range l.Entries() {
		if (e.Accepted || e.IsHeld()) && earlier.thread(e.Key, e.Target) == nil {
			shared = shared.with(standing, e.Attempt, Verdict{e.Key, e.Target, e.Accepted, e.Held})
		}
	}
	return shared.with(run, l.events[len(l.events)-1].Fact)
}
