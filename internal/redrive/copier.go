package redrive

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// A chunk is in memory whole.
const chunkRecords, chunkBytes = 10_000, 4 << 20

// grace is how long the chunk in hand, and then the journal, each have after Ctrl-C.
const grace = 10 * time.Second

// copier copies one partition's records, in their order.
type copier struct {
	*applying
	key, to names.Key
	source  *source
	// passed has what this apply does not try again.
	passed  place.Spans
	trouble Trouble
}

func (a *applying) copierOf(p names.Key) *copier {
	return &copier{applying: a, key: p, to: a.destinations.of(a.run.Selection, p), source: a.sourceOf(p)}
}

func isOfTheJournal(err error) bool {
	_, isIt := errors.AsType[UnusableJournal](err)
	return isIt
}

func (c *copier) copyPartition(ctx context.Context) Trouble {
	// A decision answers only what was there before this apply.
	decision := c.unspentDecision()
	if c.isFirst && decision != "" {
		// It is left over from another run, as this one has not asked anything yet.
		c.trouble.Stopped, decision = c.answer(ctx, decision, nil), ""
	}
	for c.trouble.Stopped == nil {
		if c.trouble.Stopped = context.Cause(ctx); c.trouble.Stopped != nil {
			break
		}
		var isDone bool
		if isDone, c.trouble.Stopped = c.goOn(ctx, decision); isDone {
			break
		}
		decision = ""
	}
	return c.trouble
}

// goOn goes as far as the ledger is known to hold. Doubts come first, as their records do.
func (c *copier) goOn(ctx context.Context, decision request.Decision) (isDone bool, err error) {
	held, err := c.settleDoubts(ctx)
	if err == nil && decision != "" {
		err = c.answer(ctx, decision, held)
	}
	if err != nil {
		return false, err
	}
	progress := c.progress()
	free := place.Union(progress.Failed, progress.Untried).Without(c.passed)
	if len(free) == 0 {
		return len(progress.InDoubt.Without(c.passed)) == 0, nil
	}
	if len(progress.InDoubt.Without(c.passed)) > 0 {
		return false, nil
	}
	for len(free) > 0 && ctx.Err() == nil {
		next, isWhole, err := c.copyChunk(ctx, free)
		if err != nil || !isWhole {
			return false, err
		}
		free = free.From(next)
	}
	return len(free) == 0, nil
}

func (c *copier) progress() Progress {
	return lookAt(c.history, func(l *ledger) Progress { return l.progressOf(c.run, c.key) })
}

func (c *copier) unspentDecision() request.Decision {
	decision := c.job.Resolve[c.key]
	spent := lookAt(c.history, func(*ledger) request.Spent { return c.run.spent[c.key] })
	if spent.With(decision) == spent {
		return ""
	}
	return decision
}

// answer frees what is held for a retry, or gives it up, with the records that have failed alone.
func (c *copier) answer(ctx context.Context, decision request.Decision, held []chunk) error {
	e := answerEvent{Partition: c.key, Decision: decision}
	var doubts place.Spans
	for _, ch := range held {
		e.Chunks, doubts = append(e.Chunks, ch.id), place.Union(doubts, ch.rest())
	}
	if decision.Verb() == request.Accept {
		e.GivenUp = place.Union(doubts.Within(c.run.Offsets[c.key]), c.progress().Failed)
	}
	c.passed, c.trouble.Held = c.passed.Without(doubts), nil
	return c.record(ctx, event{Answer: &e})
}

// record stores an event that the journal must hear of even after Ctrl-C.
func (c *copier) record(ctx context.Context, e event) error {
	ctx, cancel := c.inHand(ctx)
	defer cancel()
	return c.history.append(ctx, rand.Text(), c.job.Trigger, e)
}

// inHand gives a step its budget. After Ctrl-C it still has a moment to end by itself.
func (c *copier) inHand(ctx context.Context) (context.Context, context.CancelFunc) {
	step, cancel := context.WithTimeout(context.WithoutCancel(ctx), c.job.Budget)
	stopWatching := context.AfterFunc(ctx, func() {
		select {
		case <-time.After(grace):
			cancel()
		case <-step.Done():
		}
	})
	return step, func() {
		stopWatching()
		cancel()
	}
}

// copyChunk copies the first of some records, up to the offset next. isWhole is false if the ledger may now have something else in store.
func (c *copier) copyChunk(ctx context.Context, free place.Spans) (next int64, isWhole bool, err error) {
	reading, cancel := context.WithTimeout(ctx, c.job.Budget)
	defer cancel()
	copies, covered, err := c.readCopies(reading, c.run, free.FirstN(int64(c.limiter.Burst())), chunkBytes)
	if err != nil {
		return 0, false, err
	}
	offsets := offsetsOfCopies(copies)
	next = covered[len(covered)-1].Last + 1
	if err := c.noteGone(ctx, covered.Without(offsets)); err != nil || len(copies) == 0 {
		return next, true, err
	}
	if err := c.limiter.WaitN(ctx, len(copies)); err != nil {
		return 0, false, context.Cause(ctx)
	}

	intent, err := c.intend(ctx, offsets)
	if err != nil {
		return 0, false, err
	}
	id := rand.Text()
	ch, counts, err := c.claim(ctx, id, id, event{Intent: &intent})
	if !counts {
		return 0, false, err
	}
	copied, err := c.sendAndRecord(ctx, ch, id, copies)
	return next, copied == ch.size, err
}

// readCopies reads the first of some records, until they fill a number of bytes. covered has the offsets that it has looked at.
func (c *copier) readCopies(ctx context.Context, run *ledgerRun, offsets place.Spans, maxBytes int) (copies []kafka.Record, covered place.Spans, err error) {
	maker, size := copyMakerFor(run, c.key), 0
	for record, err := range c.source.records(ctx, offsets) {
		if err != nil {
			return nil, nil, err
		}
		copied := maker.copyOf(record)
		// A record that may be refused has a chunk to itself. After a kill, it would hold all that follow it in doubt.
		isLarge := kafka.BatchOverhead+copied.Size() > c.destinations.maxBytes[c.to.Topic]
		if len(copies) > 0 && maxBytes > 0 && (isLarge || size >= maxBytes) {
			return copies, offsets.Without(offsets.From(record.Offset)), nil
		}
		copies, size = append(copies, copied), size+copied.Size()
		if isLarge {
			size = maxBytes
		}
	}
	return copies, offsets, nil
}

func offsetsOfCopies(copies []kafka.Record) (offsets place.Spans) {
	for _, r := range copies {
		offsets = offsets.Appending(r.Offset)
	}
	return offsets
}

// noteGone is for records that retention or compaction has removed since the check.
func (c *copier) noteGone(ctx context.Context, gone place.Spans) error {
	switch {
	case len(gone) == 0:
		return nil
	case c.job.Plan.LeavesMissing:
		return c.record(ctx, event{Answer: &answerEvent{Partition: c.key, GivenUp: gone}})
	}
	return c.fail(ctx, gone, &status.Error{Code: status.OffsetOutOfRange, Message: "Retention or compaction has removed the record since the plan."})
}

// fail notes records that fail alone, and passes over them for the rest of this apply.
func (c *copier) fail(ctx context.Context, offsets place.Spans, cause *status.Error) error {
	c.passed = place.Union(c.passed, offsets)
	refused := &c.trouble.Refused
	if i := slices.IndexFunc(*refused, func(r Refusal) bool { return r.Err.Code == cause.Code }); i >= 0 {
		(*refused)[i].Offsets = place.Union((*refused)[i].Offsets, offsets)
	} else {
		*refused = append(*refused, Refusal{offsets, cause})
	}
	return c.record(ctx, event{Failure: &failureEvent{c.key, offsets, c.job.Resolve[c.key]}})
}

// intend comes after the records are read, to see that they are of the run's log.
func (c *copier) intend(ctx context.Context, offsets place.Spans) (intentEvent, error) {
	ctx, cancel := context.WithTimeout(ctx, c.job.Budget)
	defer cancel()
	newProducer := kafka.Async(func() (kafka.ProducerID, error) { return c.Cluster.NewProducerID(ctx) })
	log, err := c.destinationNow(ctx)
	producer, unanswered := newProducer()
	if err != nil {
		return intentEvent{}, err
	}
	to := destination{c.to, c.destinations.metadata.Topics[c.to.Topic].ID, log.End}
	return intentEvent{c.run.id, c.key, offsets, to, producer, c.job.Resolve[c.key]}, unanswered
}

// destinationNow fails if either topic has been created again since the check.
func (c *copier) destinationNow(ctx context.Context) (kafka.Log, error) {
	logs, err := c.Cluster.Logs(ctx, []names.Key{c.to})
	if err != nil {
		return kafka.Log{}, err
	}
	metadata, err := c.Cluster.Metadata(ctx, slices.Compact([]string{c.key.Topic, c.to.Topic}))
	isSameSource := metadata.Topics[c.key.Topic].ID == c.run.TopicIDs[c.key.Topic]
	isSameDestination := metadata.Topics[c.to.Topic].ID == c.destinations.metadata.Topics[c.to.Topic].ID
	switch {
	case err != nil:
		return kafka.Log{}, err
	case logs[c.to].Err != nil:
		return kafka.Log{}, logs[c.to].Err
	case !isSameSource || !isSameDestination:
		return kafka.Log{}, &status.Error{Code: status.UnknownTopicOrPartition, Message: "The topic has been deleted, or created again."}
	}
	return logs[c.to], nil
}

// claim stores an intent or a join, and reports whether it counts. Only then may the chunk be sent.
func (c *copier) claim(ctx context.Context, id, chunkID string, e event) (ch chunk, counts bool, err error) {
	storing, cancel := c.inHand(ctx)
	defer cancel()
	if err := c.history.append(storing, id, c.job.Trigger, e); err != nil {
		// It may have been stored all the same. The next apply would then send it under its ID, which is as safe.
		return chunk{}, false, err
	}
	isReplaced := false
	ch = lookAt(c.history, func(l *ledger) chunk {
		isReplaced = l.runs[c.job.Trigger] != c.run
		if found := l.chunks[chunkID]; found != nil && found.senders[id] && found.isInDoubt() {
			return *found
		}
		return chunk{}
	})
	if isReplaced && ch.id == "" {
		return chunk{}, false, errReplaced
	}
	return ch, ch.id != "", nil
}

var errReplaced = errors.New("another pipeline has given this trigger other records, before it had copied any")
