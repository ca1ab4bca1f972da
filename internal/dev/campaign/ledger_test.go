package campaign

import (
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// ledger is what the brokers have seen of each run, and what its users have been told.
type ledger map[runID]*runLedger

// runID has "" for no trigger.
type runID struct{ group, trigger string }

type runLedger struct {
	hasWritten, hasBeenAnswered bool
	entries                     map[entry]*entryLedger
	// partitions has how many a topic had when the run, having written, first took all of it.
	partitions map[entry]int
}

// entry is a key, in a topic as it was once created.
type entry struct {
	key        string
	generation int
}

type entryLedger struct {
	// sent is the last send since the run has written, or nil.
	sent *send
	// written has each offset that a broker applied, and decisions what resolve had at the time.
	written   []int64
	decisions []string
	// succeeded is true once a user has been told so, with no warning that the journal lacks it.
	succeeded bool
	isDeleted bool
	// found has, for a partition, each place that its rollback could rightly be from.
	found []place
}

type send struct {
	target request.Target
	offset int64
	before snapshot
}

func (l ledger) of(p plan) *runLedger {
	id := runID{p.config.group, p.trigger}
	if l[id] == nil {
		l[id] = &runLedger{entries: map[entry]*entryLedger{}, partitions: map[entry]int{}}
	}
	return l[id]
}

func (l *runLedger) at(e entry) *entryLedger {
	if l.entries[e] == nil {
		l.entries[e] = &entryLedger{}
	}
	return l.entries[e]
}

// overlapping lists the entries that share a partition with one, itself among them.
func (l *runLedger) overlapping(e entry) map[entry]*entryLedger {
	found := map[entry]*entryLedger{}
	for other, known := range l.entries {
		isSameLog := other.generation == e.generation && topicOf(other.key) == topicOf(e.key)
		if isSameLog && (other.key == e.key || isDelete(other.key) || isDelete(e.key)) {
			found[other] = known
		}
	}
	return found
}

// inAnyLog lists what is known of a key in each topic that has had its name.
func (l *runLedger) inAnyLog(key string) (found []*entryLedger) {
	for e, known := range l.entries {
		if e.key == key {
			found = append(found, known)
		}
	}
	return found
}

func (s snapshot) entry(key string) entry { return entry{key, s.places[topicOf(key)+":0"].generation} }

// of has the places of a key's partitions.
func (s snapshot) of(key string) map[string]place {
	places := map[string]place{}
	for partition, at := range s.places {
		if partition == key || topicOf(partition) == key {
			places[partition] = at
		}
	}
	return places
}

func isRetry(decision string) bool { return strings.HasPrefix(decision, "retry") }
