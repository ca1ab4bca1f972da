package redrive

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// ledger is one group's redrives, as the journal's records add up. It does no I/O.
type ledger struct {
	// runs are by trigger, and chunks by ID.
	runs   map[string]*ledgerRun
	chunks map[string]*chunk
	inLog  map[logKey][]*chunk
	// mayLackEarlier is true if the group's first records may have expired.
	mayLackEarlier bool
}

func newLedger() *ledger {
	return &ledger{runs: map[string]*ledgerRun{}, chunks: map[string]*chunk{}, inLog: map[logKey][]*chunk{}}
}

type ledgerRun struct {
	Selection
	// id is that of the record with the selection.
	id, trigger, actor string
	startedAt          time.Time
	// copiedAt is when a copy was last confirmed.
	copiedAt        time.Time
	chunks          []*chunk
	failed, givenUp Offsets
	spent           map[names.Key]request.Spent
	// isRemnant is true if it is only what a state knew of an unfinished run.
	isRemnant bool
}

// mayHaveCopied is false for a draft, which another selection replaces.
func (r *ledgerRun) mayHaveCopied() bool {
	return slices.ContainsFunc(r.chunks, func(c *chunk) bool { return c.copied > 0 || !c.isReleased })
}

func (r *ledgerRun) doubts() (doubts []doubt) {
	for _, c := range r.chunks {
		if c.isInDoubt() || c.isAccepted {
			doubts = append(doubts, doubt{c.id, c.intentEvent, c.copied, c.isAccepted})
		}
	}
	return doubts
}

func (r *ledgerRun) spend(p names.Key, decision request.Decision) {
	r.spent[p] = r.spent[p].With(decision)
}

// chunk is an intent that counts.
type chunk struct {
	intentEvent
	id  string
	run *ledgerRun
	// The first of its records, as many as copied, are.
	size, copied int64
	// senders has the intent and the joins that may have written more, and joinedAt the time of the last.
	senders  map[string]bool
	joinedAt time.Time
	// isReleased is true once it no longer claims the rest. A person has given that up if isAccepted.
	isReleased, isAccepted bool
	// answeredIn has the other runs in which a person has answered for it. Its own run still has to settle it.
	answeredIn []*ledgerRun
}

func (c *chunk) isInDoubt() bool { return c.copied < c.size && !c.isReleased && !c.isAccepted }

func (c *chunk) done() place.Spans { return c.Offsets.FirstN(c.copied) }
func (c *chunk) rest() place.Spans { return c.Offsets.Without(c.done()) }

// claimedFrom has the records that a run may not copy.
func (c *chunk) claimedFrom(run *ledgerRun) place.Spans {
	switch {
	case !c.bearsOn(run):
		return nil
	case c.holdsUp(run), c.isAccepted:
		return c.Offsets
	}
	return c.done()
}

// holdsUp reports whether a run has to settle the chunk, if they share records.
func (c *chunk) holdsUp(run *ledgerRun) bool {
	return c.bearsOn(run) && c.isInDoubt() && !slices.Contains(c.answeredIn, run)
}

// bearsOn is false between two runs if the second replays a log: that asks for each record again.
func (c *chunk) bearsOn(run *ledgerRun) bool { return c.run == run || run.From == FromLetters }

func (l *ledger) take(record journal.RedriveRecord) error {
	var e event
	if err := json.Unmarshal(record.Event, &e); err != nil {
		return err
	}
	l.mayLackEarlier = l.mayLackEarlier || record.MayLackEarlier
	run := l.runs[record.Trigger]
	switch {
	case e.Selection != nil:
		l.begin(record, *e.Selection)
	case run == nil && l.mayLackEarlier: // A run is forgotten with its selection.
	case run == nil:
		return errors.New("its run has no selection")
	case e.Intent != nil:
		l.claim(record, run, *e.Intent)
	case e.Join != nil:
		l.join(record, *e.Join)
	case e.Outcome != nil:
		l.learn(record, *e.Outcome)
	case e.Failure != nil:
		run.failed.set(e.Failure.Partition, place.Union(run.failed[e.Failure.Partition], e.Failure.Offsets))
		run.spend(e.Failure.Partition, e.Failure.Decision)
	case e.Answer != nil:
		l.answer(run, *e.Answer)
	default:
		return errors.New("it has no event")
	}
	return nil
}

func (l *ledger) begin(record journal.RedriveRecord, e selectionEvent) {
	if earlier := l.runs[record.Trigger]; earlier != nil && (earlier.mayHaveCopied() || earlier.isOf(e.Selection) && !e.mayHaveCopied()) {
		return
	}
	run := &ledgerRun{
		Selection: e.Selection, id: record.ID, trigger: record.Trigger, actor: record.Actor, startedAt: record.At,
		failed: Offsets{}, givenUp: Offsets{}, spent: map[names.Key]request.Spent{}, isRemnant: e.IsUnfinished,
	}
	l.runs[record.Trigger] = run
	for p, spans := range e.GivenUp {
		run.givenUp.set(p, spans)
	}
	for p, spans := range e.Copied {
		count := spans.Count()
		l.add(&chunk{intentEvent: intentEvent{Partition: p, Offsets: spans}, run: run, size: count, copied: count})
		run.copiedAt = record.At
	}
	for _, d := range e.Doubts {
		c := l.open(d.ID, run, d.Intent)
		c.copied, c.isAccepted = d.Copied, d.IsAccepted
	}
}

func (r *ledgerRun) isOf(s Selection) bool {
	return r.Arguments == s.Arguments && r.ClusterID == s.ClusterID
}

func (l *ledger) add(c *chunk) {
	log := c.run.logOf(c.Partition)
	l.inLog[log] = append(l.inLog[log], c)
	c.run.chunks = append(c.run.chunks, c)
}

func (l *ledger) claim(record journal.RedriveRecord, run *ledgerRun, e intentEvent) {
	isInTheWay := func(c *chunk) bool { return c.claimedFrom(run).Overlaps(e.Offsets) }
	isGivenUp := run.givenUp[e.Partition].Overlaps(e.Offsets)
	if e.Selection != run.id || isGivenUp || slices.ContainsFunc(l.inLog[run.logOf(e.Partition)], isInTheWay) {
		return
	}
	l.open(record.ID, run, e).joinedAt = record.At
	run.spend(e.Partition, e.Decision)
}

func (l *ledger) open(id string, run *ledgerRun, e intentEvent) *chunk {
	c := &chunk{intentEvent: e, id: id, run: run, size: e.Offsets.Count(), senders: map[string]bool{id: true}}
	l.chunks[id] = c
	l.add(c)
	return c
}

func (l *ledger) join(record journal.RedriveRecord, e joinEvent) {
	if c := l.chunks[e.Chunk]; c != nil && c.isInDoubt() {
		c.senders[record.ID], c.joinedAt = true, record.At
	}
}

func (l *ledger) learn(record journal.RedriveRecord, e outcomeEvent) {
	c := l.chunks[e.Chunk]
	if c == nil {
		return // Its intent was void, or never came.
	}
	if e.Copied > c.copied {
		c.copied, c.run.copiedAt = min(e.Copied, c.size), record.At
	}
	delete(c.senders, e.Ends)
	c.isReleased = c.isReleased || len(c.senders) == 0
}

func (l *ledger) answer(run *ledgerRun, e answerEvent) {
	run.spend(e.Partition, e.Decision)
	run.givenUp.set(e.Partition, place.Union(run.givenUp[e.Partition], e.GivenUp))
	for _, id := range e.Chunks {
		switch c := l.chunks[id]; {
		case c == nil || !c.isInDoubt():
		case c.run != run:
			c.answeredIn = append(c.answeredIn, run)
		default:
			c.isReleased, c.isAccepted = e.Decision.Verb() == request.Retry, e.Decision.Verb() == request.Accept
		}
	}
}
