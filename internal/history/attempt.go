package history

import (
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

const none = kafka.None

// Attempt is one try at writing an entry.
type Attempt struct {
	Stamp
	Key    names.Key
	Target request.Target
	// Number counts the attempts at this target, from 1.
	Number int
	// ForAllTopics is true if the target is that of all_topics.
	ForAllTopics bool
	// Decision is what resolve had for the entry.
	Decision request.Decision
	// Offset is what the target resolved to. A delete has none.
	Offset int64
	Origin Origin
	// Before has the entry's partition, or for a delete each of the topic's.
	Before []Standing
	// Replayed and Skipped are the worst case, or 0 if that could not be measured.
	Replayed, Skipped int64
	Outcome           kafka.Outcome
	Err               *kafka.Error
}

// Stamp is what the attempts of one apply share.
type Stamp struct {
	ID string `json:"id"`
	// At is zero for an attempt from record format 1.
	At time.Time `json:"at,omitzero"`
	// Actor is empty without a journal.
	Actor string `json:"actor,omitempty"`
}

// Origin is what an attempt was checked against.
type Origin struct {
	Cluster    string `json:"cluster_id"`
	TopicID    string `json:"topic_id"`
	Partitions int32  `json:"partitions"`
}

// IsSameLog reports whether offsets of the two origins can be compared.
func (o Origin) IsSameLog(other Origin) bool {
	return o.Cluster == other.Cluster && o.TopicID == other.TopicID
}

// Standing is where the group stood in one partition.
type Standing struct {
	Partition int32
	Position  position.Position
	// Resume is where a rollback goes, or -1 if the group had no offset.
	Resume int64
}

// The outcomes that do not come from Kafka.
const (
	// Intended is that of an attempt that a journal has, and that has not ended.
	Intended kafka.Outcome = "intended"
	// NotNeeded is that of an entry that the direction left out. It settles the entry.
	NotNeeded kafka.Outcome = "not_needed"
	// Lapsed holds an entry that an apply left unwritten and went on from. Such an attempt
	// has looked at nothing, so it has no offset, origin or position.
	Lapsed kafka.Outcome = "lapsed"
)

// certainty orders the outcomes that one attempt can be given in turn.
var certainty = map[kafka.Outcome]int{Intended: 0, kafka.Unknown: 1, kafka.NotAttempted: 2, kafka.Failed: 2, NotNeeded: 2, Lapsed: 2, kafka.Succeeded: 3}

// Learn takes an outcome that is more certain than the attempt's. So an owner's late
// answer replaces "unknown", and nothing replaces "succeeded".
func (a *Attempt) Learn(outcome kafka.Outcome, err *kafka.Error) {
	if certainty[outcome] > certainty[a.Outcome] {
		a.Outcome, a.Err = outcome, err
	}
}

// GiveUp makes an attempt that has not ended unknown.
func (a *Attempt) GiveUp() {
	if a.Outcome == Intended {
		a.Outcome = kafka.Unknown
		a.Err = &kafka.Error{Code: kafka.RequestTimedOut, Message: "The apply that set out to write this recorded no outcome in the journal. It may have been killed."}
	}
}

// MayHaveWritten is false only if Kafka certainly did not take the attempt.
func (a Attempt) MayHaveWritten() bool {
	return a.Outcome == kafka.Succeeded || a.Outcome == kafka.Unknown
}

// Partitions lists what the attempt changes.
func (a Attempt) Partitions() []names.Key {
	keys := make([]names.Key, len(a.Before))
	for i, s := range a.Before {
		keys[i] = names.Partition(a.Key.Topic, s.Partition)
	}
	return keys
}

// HadOffsets reports whether the group had an offset in any of those.
func (a Attempt) HadOffsets() bool {
	return slices.ContainsFunc(a.Before, func(s Standing) bool { return s.Position.HasOffset() })
}

// Change is how things differ from an attempt, so that it is no longer retried by
// itself. Its values are stored.
type Change string

// The changes.
const (
	Unchanged      Change = ""
	OtherCluster   Change = "cluster_changed"
	TopicDeleted   Change = "topic_deleted"
	TopicRecreated Change = "topic_recreated"
	GroupMoved     Change = "group_moved"
)

// ChangeSince compares what a found with what an earlier attempt did.
func (a Attempt) ChangeSince(earlier Attempt) Change {
	switch {
	case a.Origin.Cluster != earlier.Origin.Cluster:
		return OtherCluster
	case a.Origin.TopicID == "":
		return TopicDeleted
	case a.Origin.TopicID != earlier.Origin.TopicID:
		return TopicRecreated
	}
	for i, now := range a.Before {
		then := position.Nowhere // for a partition added since
		if i < len(earlier.Before) {
			then = earlier.Before[i].Position
		}
		if now.Position.Differs(then) {
			return GroupMoved
		}
	}
	return Unchanged
}
