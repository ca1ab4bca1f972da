package redrive

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/opaque"
)

// Query is a plan to read. Its JSON is what a selection has a digest of, so that must not change.
type Query struct {
	Group string `json:"group"`
	From  From   `json:"from"`
	// DeadLetterTopic is empty for that of the group's settings.
	DeadLetterTopic string `json:"dead_letter_topic,omitempty"`
	// Since and Until are milliseconds since 1970, or zero. Until is not included.
	Since int64 `json:"since,omitempty"`
	Until int64 `json:"until,omitempty"`
	// Topics are in order. Without any, and without Offsets, all of the group's count.
	Topics []string `json:"topics,omitempty"`
	// Offsets is nil unless only those records are meant.
	Offsets       Offsets           `json:"offsets,omitzero"`
	To            map[string]string `json:"to,omitempty"`
	LeavesMissing bool              `json:"-"`
}

func (q Query) digest() (string, error) {
	data, err := json.Marshal(q)
	return fmt.Sprintf("%x", sha256.Sum256(data)), err
}

func (q Query) hasTime(at time.Time) bool {
	isEarly := q.Since != 0 && at.UnixMilli() < q.Since
	isLate := q.Until != 0 && at.UnixMilli() >= q.Until
	return !isEarly && !isLate
}

func (q Query) hasTopic(topic string) bool {
	return len(q.Topics) == 0 || slices.Contains(q.Topics, topic)
}

func (q Query) hasRecord(p names.Key, offset int64) bool {
	return q.hasTopic(p.Topic) && (q.Offsets == nil || q.Offsets[p].Has(offset))
}

// planFormat changes whenever an encoded plan's meaning does. State keeps a plan, so
// [DecodePlan] must go on reading every format that has been released.
const planFormat = 1

// Plan is a selection, and what would stop its first apply.
type Plan struct {
	Format int `json:"format"`
	Selection
	LeavesMissing bool `json:"leaves_missing,omitempty"`
	// Problems concern the selection, and AtDestination the topics that it would write to.
	Problems      []Problem `json:"problems,omitempty"`
	AtDestination []Problem `json:"at_destination,omitempty"`
	// Undescribed are groups that exist, and may read those topics unseen.
	Undescribed []string `json:"undescribed,omitempty"`
	// LeftOut counts the records that are not selected, though the arguments mean them.
	LeftOut map[Reason]int64 `json:"left_out,omitempty"`
}

// Encode returns the plan as [opaque.Pack] does.
func (p *Plan) Encode() (string, error) { return opaque.PackOffsets(p) }

// DecodePlan reads what [Plan.Encode] wrote.
func DecodePlan(text string) (*Plan, error) {
	plan := &Plan{}
	err := opaque.Unpack(text, plan)
	return plan, opaque.CheckFormat(plan.Format, planFormat, err)
}

// Reason is why a plan leaves a record out. Its values are stored, and are the keys of left_out.
type Reason string

// The reasons.
const (
	AlreadyRedriven Reason = "already_redriven"
	Skipped         Reason = "skipped"
	Unfinished      Reason = "unfinished"
	// MayBeUnfinished takes the place of Unfinished without exact positions.
	MayBeUnfinished Reason = "may_be_unfinished"
	Aborted         Reason = "aborted"
	CopyOfSelected  Reason = "copy_of_selected"
	BeforeRestore   Reason = "before_restore"
	// OlderThanJournal is a letter of which the journal can no longer tell whether it was redriven, or skipped on purpose.
	OlderThanJournal Reason = "older_than_journal"

	// Gone and OtherRecord are missing, and so is an offset that is named and has NoLetter.
	Gone        Reason = "gone"
	OtherRecord Reason = "other_record"
	NoLetter    Reason = "no_letter"

	// These are records of the dead-letter topic that lead nowhere.
	NotALetter    Reason = "not_a_letter"
	DamagedLetter Reason = "damaged_letter"
	ForeignTopic  Reason = "foreign_topic"
)

// View is what there is to show of a plan, beyond what an apply needs.
type View struct {
	DeadLetterTopic string
	// Causes counts the selected records by why Kafka gave them up.
	Causes map[string]int64
	// First and Last are the times of the selected letters, or of the records of a log.
	First, Last time.Time
	// LeftOut has the records of each reason, but for those that lead nowhere.
	LeftOut map[Reason]Offsets
	// CutByRetention has the partitions whose log starts after the window does.
	CutByRetention []names.Key
}

func (v *View) noteTime(at time.Time) {
	if v.First.IsZero() || at.Before(v.First) {
		v.First = at
	}
	if at.After(v.Last) {
		v.Last = at
	}
}
