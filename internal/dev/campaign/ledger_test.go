package campaign

import (
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// part is what the brokers saw of one apply, in one group.
type part struct {
	*applied
	group string
	// sends are in the order of their arrival.
	sends []*send
	// met has each standing that a partition had during the apply, other than by a write under its own trigger.
	met map[string][]kafkatest.Standing
}

// send is one entry on its way to the brokers.
type send struct {
	key    string
	target target
	// arrival orders it among the sends of its round. found has the entry's partitions at that moment.
	arrival int
	found   map[string]kafkatest.Standing
	// offsets has what each request asked for, and writes counts those that were applied.
	offsets []int64
	writes  int
	// left has the partition after each of those writes, and after each acknowledgement.
	left []kafkatest.Standing
}

func (p *part) send(key string) *send {
	if i := slices.IndexFunc(p.sends, func(s *send) bool { return s.key == key }); i >= 0 {
		return p.sends[i]
	}
	return nil
}

// partsOf has one for each group of the configuration, and for any other that the apply touched.
func partsOf(a *applied, round []*applied, events []kafkatest.Event) (parts []*part) {
	for _, group := range groups {
		p := &part{applied: a, group: group, met: map[string][]kafkatest.Standing{}}
		p.replay(round, events)
		if len(p.sends) > 0 || slices.Contains(a.config.groups(), group) {
			parts = append(parts, p)
		}
	}
	return parts
}

func (p *part) replay(round []*applied, events []kafkatest.Event) {
	standings := maps.Clone(p.before.standings[p.group])
	for partition := range p.before.logs {
		p.met[partition] = []kafkatest.Standing{standingIn(standings, partition)}
	}
	for i, event := range events {
		if event.Group != p.group {
			continue
		}
		if event.Client == p.client {
			p.take(i, event, standings)
		}
		if event.Kind == kafkatest.Sent {
			continue
		}
		isOfThisRun := slices.ContainsFunc(round, func(a *applied) bool { return a.client == event.Client && a.trigger == p.trigger })
		for _, partition := range p.before.partitionsOf(event.Key) {
			if standings[partition] = event.Standing; isDelete(event.Key) {
				standings[partition] = nowhere
			}
			if !isOfThisRun {
				p.met[partition] = append(p.met[partition], standings[partition])
			}
		}
	}
}

func (p *part) take(arrival int, event kafkatest.Event, standings map[string]kafkatest.Standing) {
	s := p.send(event.Key)
	if s == nil {
		s = &send{key: event.Key, target: p.config.target(event.Key), arrival: arrival, found: map[string]kafkatest.Standing{}}
		for _, partition := range p.before.partitionsOf(event.Key) {
			s.found[partition] = standingIn(standings, partition)
		}
		p.sends = append(p.sends, s)
	}
	switch event.Kind {
	case kafkatest.Sent:
		s.offsets = append(s.offsets, event.Standing.Start)
	case kafkatest.Written:
		s.writes++
		s.left = append(s.left, event.Standing)
	case kafkatest.Acknowledged:
		s.left = append(s.left, event.Standing)
	}
}

// ledger is what the brokers have seen of each run, and what its users have been told.
type ledger map[runID]*runLedger

// runID has "" for no trigger.
type runID struct{ group, trigger string }

type runLedger struct {
	hasWritten, hasBeenAnswered bool
	// isUndone is true once an undo of the run has been sent.
	isUndone bool
	// hadTrouble is true if a fault may have kept an apply from reading exact positions.
	hadTrouble bool
	entries    map[entry]*entryLedger
	// partitions has how many a topic had when the run, having written, first took all of it.
	partitions map[entry]int
}

// entry is a key, in a topic as it was once created.
type entry struct {
	key        string
	generation int
}

type entryLedger struct {
	// sent is the last send since the run has written, or nil. isAnswered is true if resolve has had a retry since.
	sent       *send
	isAnswered bool
	// written has each offset that a broker applied, and decisions what resolve had at the time.
	written   []int64
	decisions []string
	// writtenIn is the round of the last of those.
	writtenIn int
	// succeeded is true once a user has been told so, with no warning that the journal lacks it.
	succeeded bool

	// The rest is for a partition. found has each standing that its rollback could rightly be from.
	found     []kafkatest.Standing
	isDeleted bool
	// reopened has the finished records that the run's own alters have made unfinished.
	reopened offsets
	tolls    []toll
}

// toll is what one send does to a partition's records, or would have done if it had been written.
type toll struct {
	by                *applied
	isWritten         bool
	dropped, replayed offsets
}

func (l ledger) of(group, trigger string) *runLedger {
	id := runID{group, trigger}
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

func (r *trial) runOf(p *part) *runLedger { return r.ledger.of(p.group, p.trigger) }

func (r *trial) entryOf(p *part, key string) *entryLedger { return r.runOf(p).at(p.before.entry(key)) }

// appliesOf lists those of a part's run, up to its own round. Those of a fleet count, whatever they selected.
func (r *trial) appliesOf(p *part) []*applied {
	return slices.DeleteFunc(slices.Clone(r.history), func(a *applied) bool {
		return a.trigger != p.trigger || (!a.config.isFleet() && a.config.group != p.group)
	})
}

// noteBefore takes in what an apply met and was given, before its sends are judged.
func (r *trial) noteBefore(p *part) {
	known := r.runOf(p)
	known.hadTrouble = known.hadTrouble || p.trouble.injected
	// A retry that this state has not seen may have lifted its holds.
	if isUnseen := !p.isAlone || !p.isSaved; isUnseen && slices.ContainsFunc(slices.Collect(maps.Values(p.config.resolve)), isRetry) {
		known.hasBeenAnswered = true
	}
	for e, sent := range known.entries {
		sent.isAnswered = sent.isAnswered || isRetry(p.config.resolve[e.key])
	}
	// A rollback is from before the run's first write there, or later only from below what it wrote.
	for partition, met := range p.met {
		e := r.entryOf(p, partition)
		for _, at := range met {
			isUnwritten := len(e.written) == 0 && !e.isDeleted
			isBelow := len(e.written) > 0 && at.Start < e.written[0]
			if isUnwritten || isBelow {
				e.found = append(e.found, at)
			}
		}
	}
}

// learn takes in a part's sends, once they have been judged.
func (r *trial) learn(p *part) {
	known := r.runOf(p)
	known.hasWritten = known.hasWritten || slices.ContainsFunc(p.sends, func(s *send) bool { return s.writes > 0 })
	for _, s := range p.sends {
		if s.target.kind == "undo" {
			r.ledger.of(p.group, s.target.text).isUndone = true
		}
		if s.writes > 0 {
			r.learnWrite(p, s)
		}
		if known.hasWritten {
			r.learnSend(p, s)
		}
	}
}

func (r *trial) learnWrite(p *part, s *send) {
	e := r.entryOf(p, s.key)
	e.written, e.writtenIn = append(e.written, s.offsets[0]), p.round
	e.decisions = append(e.decisions, p.config.resolve[s.key])
	for partition := range s.found {
		r.entryOf(p, partition).isDeleted = isDelete(s.key)
	}
	if !isDelete(s.key) {
		e.reopened |= finished(s.found[s.key]) &^ below(s.offsets[0])
	}
	r.note("wrote " + s.target.kind)
	if p.config.isFleet() {
		r.note("wrote a fleet")
	}
	if p.config.isFleet() || s.target.acknowledges() {
		r.note(beyondOneReset)
	}
}

func (r *trial) learnSend(p *part, s *send) {
	e, topic := r.entryOf(p, s.key), topicOf(s.key)
	e.sent, e.isAnswered = s, false
	b := p.config.blockOf(topic)
	takesAll := b != block{} && !b.narrowed && b.target != deletion && b.kind != "undo"
	if _, isFixed := r.runOf(p).partitions[p.before.entry(topic)]; takesAll && !isFixed {
		r.runOf(p).partitions[p.before.entry(topic)] = len(p.before.partitionsOf(topic))
	}
}
