package journal

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// format changes whenever a record's meaning does. Every release must go on reading
// each format that has been released, and refuses a journal with a newer one.
const format = 1

const marker = "terraform-provider-share"

// ownPrefix starts each record of this format, which spares parsing them all.
var ownPrefix = fmt.Appendf(nil, `{"journal":%q,"format":%d,`, marker, format)

type recordType string

const (
	intentRecord  recordType = "intent"
	outcomeRecord recordType = "outcome"
	// historyRecord has facts from state: copied attempts, late outcomes, holds and accepts.
	historyRecord recordType = "history"
	// partRecord is a piece of a record that is too large for the topic.
	partRecord recordType = "part"
)

// record is a value of the topic. Its key is the group.
type record struct {
	Journal string     `json:"journal"`
	Format  int        `json:"format"`
	Type    recordType `json:"type"`
	// ID is random. A copy of a record, which a resend can leave, is passed over.
	ID      string  `json:"id"`
	Group   string  `json:"group"`
	Trigger *string `json:"trigger,omitempty"`
	Actor   string  `json:"actor,omitempty"`
	// Touches has the entries by which records overlap.
	Touches keyList `json:"touches,omitempty"`

	// ReadTo is the offset of the first record that an intent's owner had not read.
	ReadTo   int64 `json:"read_to,omitempty"`
	BudgetMS int64 `json:"budget_ms,omitempty"`

	// Closes has the IDs of the intents whose outcomes the record gives.
	Closes []string `json:"closes,omitempty"`
	// Expired marks the outcome of a finder who gave up waiting for the owner.
	Expired  bool      `json:"expired,omitempty"`
	Outcomes []outcome `json:"outcomes,omitempty"`

	Part  int    `json:"part,omitempty"`
	Parts int    `json:"parts,omitempty"`
	Text  string `json:"text,omitempty"`

	// Events are [history.Facts], which are parsed only for the runs that are asked about.
	Events json.RawMessage `json:"events,omitempty"`
}

func (r record) run() history.Run { return history.RunOf(r.Group, r.Trigger) }

type outcome struct {
	Outcome kafka.Outcome `json:"outcome"`
	Err     kafka.Error   `json:"error,omitzero"`
	Entries keyList       `json:"entries"`
}

func outcomesOf(attempts []history.Attempt) (outcomes []outcome) {
	type result struct {
		outcome kafka.Outcome
		err     kafka.Error
	}
	index := map[result]int{}
	for _, a := range attempts {
		r := result{a.Outcome, *cmp.Or(a.Err, &kafka.Error{})}
		if _, seen := index[r]; !seen {
			index[r], outcomes = len(outcomes), append(outcomes, outcome{Outcome: r.outcome, Err: r.err})
		}
		outcomes[index[r]].Entries.add(a.Key)
	}
	return outcomes
}

// keyList has keys by topic. A topic without partitions is a delete.
type keyList []topicKeys

type topicKeys struct {
	Topic      string  `json:"topic"`
	Partitions []int32 `json:"partitions,omitempty"`
}

func (l *keyList) add(key names.Key) {
	if n := len(*l); n == 0 || key.IsTopic() || (*l)[n-1].Topic != key.Topic || (*l)[n-1].Partitions == nil {
		*l = append(*l, topicKeys{Topic: key.Topic})
	}
	if last := &(*l)[len(*l)-1]; !key.IsTopic() {
		last.Partitions = append(last.Partitions, key.Partition)
	}
}

func (l keyList) keys() (keys []names.Key) {
	for _, t := range l {
		if t.Partitions == nil {
			keys = append(keys, names.Topic(t.Topic))
		}
		for _, number := range t.Partitions {
			keys = append(keys, names.Partition(t.Topic, number))
		}
	}
	return keys
}

// setFacts also notes what the facts touch.
func (r *record) setFacts(facts history.Facts) (err error) {
	touched := map[names.Key]bool{}
	for _, fact := range facts {
		switch f := fact.(type) {
		case history.Attempt:
			touched[f.Key] = true
		case history.Verdict:
			touched[f.Key] = true
		}
	}
	for _, key := range names.SortedKeys(touched) {
		r.Touches.add(key)
	}
	r.Events, err = json.Marshal(facts)
	return err
}

// encode returns the record as one value, or as parts that each fit in maxBytes.
func (r record) encode(maxBytes int) ([][]byte, error) {
	r.Journal, r.Format = marker, format
	whole, err := json.Marshal(r)
	const batchOverhead = 128
	if maxBytes -= batchOverhead + len(r.Group); err != nil || len(whole) <= maxBytes {
		return [][]byte{whole}, err
	}

	part := record{Journal: marker, Format: format, Type: partRecord, ID: r.ID, Group: r.Group, Part: len(whole), Parts: len(whole), Text: "."}
	empty, err := json.Marshal(part)
	// Quoting JSON can double it.
	size := (maxBytes - len(empty)) / 2
	if err != nil || size < utf8.UTFMax {
		return nil, cmp.Or(err, errors.New("the topic's max.message.bytes is too small for any record"))
	}
	var texts []string
	for len(whole) > 0 {
		end := min(size, len(whole))
		for end < len(whole) && !utf8.RuneStart(whole[end]) {
			end--
		}
		texts, whole = append(texts, string(whole[:end])), whole[end:]
	}
	values := make([][]byte, len(texts))
	for i, text := range texts {
		part.Part, part.Parts, part.Text = i+1, len(texts), text
		if values[i], err = json.Marshal(part); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// identify returns a record's group, and its format: 0 for a foreign record.
func identify(r kafka.Record) (group string, itsFormat int) {
	if len(r.Key) > 0 && bytes.HasPrefix(r.Value, ownPrefix) {
		return string(r.Key), format
	}
	var head struct {
		Journal, Group string
		Format         int
	}
	_ = json.Unmarshal(r.Value, &head) // A newer format may have changed the rest.
	if head.Journal != marker {
		return "", 0
	}
	return head.Group, head.Format
}
