package run

import (
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

const none = place.None

// Attempt is one try at writing an entry.
type Attempt struct {
	Stamp
	Key    names.Key
	Target request.Target
	// Number orders the attempts at a key.
	Number int
	// Offset is what the target resolved to. A delete has none.
	Offset int64
	// Accept and Reject are the offsets above that to finish once it is written.
	Accept, Reject place.Spans
	// Origin is zero for an attempt that lapsed before it was aimed.
	Origin Origin
	// Before has the entry's partition, or for a delete each of the topic's.
	Before []Before
	// Replayed and Skipped are the worst case, or 0 if that could not be measured.
	Replayed, Skipped int64
	// LateOffset is that of another run's doubtful write here, which could still land.
	LateOffset *int64

	Outcome status.Outcome
	Err     *status.Error
	// Spent has the decisions that cannot answer this attempt, as they were made before it.
	Spent    request.Spent
	Hold     Hold
	Accepted bool
}

// Stamp is what the attempts of one apply share.
type Stamp struct {
	ID string `json:"id"`
	// At is zero for an attempt from state format 1.
	At time.Time `json:"at,omitzero"`
	// Actor is empty without a journal.
	Actor string `json:"actor,omitempty"`
}

// Log is a topic as it was once created. Offsets mean nothing in another.
type Log struct {
	Cluster string `json:"cluster_id,omitempty"`
	TopicID string `json:"topic_id,omitempty"`
}

// Origin is what an attempt was checked against.
type Origin struct {
	Log
	Partitions int32 `json:"partitions"`
}

// Before is where an attempt found the group in one partition.
type Before struct {
	Partition int32
	Position  place.Position
	// Rollback is where to undo the run to, or -1 if the group had no offset.
	Rollback int64
	// Finished has the offsets above that which were finished, where that was known.
	Finished place.Spans
}

// The outcomes that do not come from Kafka.
const (
	// Intended is that of an attempt that the journal has, and that has not ended.
	Intended status.Outcome = "intended"
	// Partial is that of an attempt whose offset was written, and not all of its acknowledgements.
	Partial status.Outcome = "partial"
	// NotNeeded is that of an entry that the direction left out. It settles the entry.
	NotNeeded status.Outcome = "not_needed"
)

// Hold stops an entry that was not written from being retried by itself.
type Hold struct {
	Reason Reason    `json:"reason"`
	At     time.Time `json:"at,omitzero"`
	// Cause says what stopped the apply, for a lapse.
	Cause string `json:"cause,omitempty"`
}

// Reason is why an entry is held. Its values are stored.
type Reason string

// The reasons.
const (
	NotHeld        Reason = ""
	OtherCluster   Reason = "cluster_changed"
	TopicDeleted   Reason = "topic_deleted"
	TopicRecreated Reason = "topic_recreated"
	GroupMoved     Reason = "group_moved"
	// Lapsed is an entry that an apply left unwritten and went on from.
	Lapsed Reason = "lapsed"
)

// certainty orders the outcomes that one attempt can be given in turn.
var certainty = map[status.Outcome]int{Intended: 0, status.Unknown: 1, status.NotAttempted: 2, status.Failed: 2, NotNeeded: 2, Partial: 2, status.Succeeded: 3}

// Learn takes an outcome that is more certain than the attempt's. So an owner's late
// answer replaces "unknown", and nothing replaces "succeeded".
func (a *Attempt) Learn(outcome status.Outcome, err *status.Error) {
	if certainty[outcome] > certainty[a.Outcome] {
		a.Outcome, a.Err = outcome, err
	}
}

// GiveUp makes an attempt that has not ended unknown.
func (a *Attempt) GiveUp() {
	a.Learn(status.Unknown, &status.Error{
		Code:    status.RequestTimedOut,
		Message: "The apply that set out to write this recorded no outcome in the journal. It may have been killed.",
	})
}

func (a *Attempt) join(copied Attempt) {
	a.Learn(copied.Outcome, copied.Err)
	a.Spent = a.Spent.And(copied.Spent)
	a.Accepted = a.Accepted || copied.Accepted
	if a.Hold.Reason == NotHeld || copied.Hold.At.After(a.Hold.At) {
		a.Hold = copied.Hold
	}
}

func (a Attempt) isCopyOf(other Attempt) bool {
	return a.ID == other.ID && a.Key == other.Key && a.Target == other.Target
}

func (a Attempt) saysTheSame(other Attempt) bool {
	sameOutcome := a.isCopyOf(other) && certainty[a.Outcome] == certainty[other.Outcome]
	sameHold := (a.Hold.Reason == NotHeld) == (other.Hold.Reason == NotHeld) && a.Hold.At.Equal(other.Hold.At)
	return sameOutcome && sameHold && a.Spent == other.Spent && a.Accepted == other.Accepted
}

// isOfSameEntry takes an attempt that was never aimed to be of any log.
func (a Attempt) isOfSameEntry(other Attempt) bool {
	sameLog := a.Origin.Log == other.Origin.Log || !a.IsAimed() || !other.IsAimed()
	return a.Key == other.Key && a.Target == other.Target && sameLog
}

// IsAimed is false for an attempt that lapsed before it looked at the cluster.
func (a Attempt) IsAimed() bool { return a.Origin != Origin{} }

// standsForATopic is true for a lapse of a topic, or of all_topics, that was never expanded.
func (a Attempt) standsForATopic() bool {
	return a.Key == names.AllTopics || a.Key.IsTopic() && a.Target.Kind != request.Delete
}

// MayHaveWritten is false only if Kafka certainly did not take the attempt.
func (a Attempt) MayHaveWritten() bool {
	return a.HasLanded() || a.Outcome == status.Unknown || a.Outcome == Intended
}

// HasLanded reports whether Kafka has confirmed the offset.
func (a Attempt) HasLanded() bool { return a.Outcome == status.Succeeded || a.Outcome == Partial }

// Acknowledges reports whether a share session follows its alter.
func (a Attempt) Acknowledges() bool { return len(a.Accept)+len(a.Reject) > 0 }

// Partitions lists what the attempt changes.
func (a Attempt) Partitions() []names.Key {
	keys := make([]names.Key, len(a.Before))
	for i, before := range a.Before {
		keys[i] = names.Partition(a.Key.Topic, before.Partition)
	}
	return keys
}

// HadOffsets reports whether the group had an offset in any of those.
func (a Attempt) HadOffsets() bool {
	return slices.ContainsFunc(a.Before, func(before Before) bool { return before.Position.HasOffset() })
}

// ChangeSince compares what a found with what an earlier attempt did.
func (a Attempt) ChangeSince(earlier Attempt) Reason {
	switch {
	case a.Origin.Cluster != earlier.Origin.Cluster:
		return OtherCluster
	case a.Origin.TopicID == "":
		return TopicDeleted
	case a.Origin.TopicID != earlier.Origin.TopicID:
		return TopicRecreated
	}
	for i, now := range a.Before {
		then := place.Nowhere // for a partition added since
		if i < len(earlier.Before) {
			then = earlier.Before[i].Position
		}
		if now.Position.Differs(then) {
			return GroupMoved
		}
	}
	return NotHeld
}

// KeepRollbackOf is for a retry of a write that may have landed, after which the group
// can be anywhere from the target up. Only a group that is below both that and the first
// rollback has been moved by someone else, and is rolled back to where it is now.
func (a *Attempt) KeepRollbackOf(written Attempt) {
	for i := range min(len(a.Before), len(written.Before)) {
		now, first := a.Before[i].Rollback, written.Before[i].Rollback
		wasMovedBack := now != none && now < first && now < written.Offset
		if !wasMovedBack {
			a.Before[i].Rollback, a.Before[i].Finished = first, written.Before[i].Finished
		}
	}
}
