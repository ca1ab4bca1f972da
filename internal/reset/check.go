package reset

import (
	"context"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// move is an entry that is about to be written.
type move struct {
	key Key
	entry
	// earlier is the entry as a retry found it.
	earlier entry
	// estimate is true if checking again later could give another offset.
	estimate bool
	// now is where a read-back found the group, if it did.
	now *Position
}

// checked is work that has been compared with the cluster. It is what a plan
// previews, and what an apply writes if it has no problems.
type checked struct {
	spec     Spec
	work     Work
	group    shareoffsets.Group
	metadata shareoffsets.Metadata
	readings map[shareoffsets.Partition]reading
	sources  map[string]*source

	moves []*move
	// newlyHeld are retries that found their partition changed.
	newlyHeld map[Key]string

	problems, warnings, holds []Note
}

// check finds every problem that it can, and changes nothing in the cluster.
func (e *Engine) check(ctx context.Context, spec Spec, prior Record) (*checked, error) {
	c := &checked{spec: spec, work: Decide(spec, prior), sources: map[string]*source{}, newlyHeld: map[Key]string{}}
	var err error
	if c.group, err = e.reader.Inspect(ctx, spec.Group); err != nil {
		return nil, err
	}
	if c.problems = unusableGroupNotes(spec.Group, c.group); len(c.problems) > 0 {
		return c, nil
	}
	expandsAllTopics := c.work.unexpandedAllTopics
	if err := e.expand(ctx, c, prior); err != nil {
		return nil, err
	}
	if entries := len(c.work.record.active()) + c.newEntries(); entries > MaxEntries {
		c.problems = append(c.problems, TooManyEntriesNote(entries))
		return c, nil
	}

	if c.readings, err = e.read(ctx, spec.Group, c.partitions()); err != nil {
		return nil, err
	}
	var unresolved []*move
	for _, key := range c.work.keys() {
		if m := c.prepare(key); m != nil {
			unresolved = append(unresolved, m)
		}
	}
	if err := e.resolve(ctx, c, unresolved); err != nil {
		return nil, err
	}
	c.problems = append(c.problems, guardNotes(spec, c.moves)...)

	// With nothing to write, it does not matter who is in the group. But a mistyped
	// group must not pass because all_topics found nothing in it.
	mistyped := c.group.Type == shareoffsets.NoGroup && expandsAllTopics
	if len(c.moves) > 0 || len(c.problems) > 0 || mistyped {
		c.problems = append(notReadyNotes(spec, c.group), c.problems...)
	}
	return c, nil
}

// expand turns all_topics and whole topics into entries.
func (e *Engine) expand(ctx context.Context, c *checked, prior Record) (err error) {
	var found discovered
	if c.work.unexpandedAllTopics {
		if found.allTopics, err = e.topicsWithOffsets(ctx, c); err != nil {
			return err
		}
		c.work = decide(c.spec, prior, found)
	}

	if c.metadata, err = e.reader.Metadata(ctx, c.work.topics()); err != nil {
		return err
	}
	found.partitions = map[string]int32{}
	for _, topic := range c.work.topics() {
		described := c.metadata.Topics[topic]
		if _, needed := c.work.unexpandedTopics[topic]; needed && described.Err != nil {
			c.problems = append(c.problems, unreadableNote(topicKey(topic), described.Err))
		} else {
			found.partitions[topic] = described.Partitions
		}
	}
	c.work = decide(c.spec, prior, found)
	return nil
}

// topicsWithOffsets returns the topics that all_topics stands for. It is never nil.
func (e *Engine) topicsWithOffsets(ctx context.Context, c *checked) ([]string, error) {
	target, holder := c.spec.AllTopics.target, c.spec.Group
	var offsets shareoffsets.GroupOffsets
	if target.Kind == FromGroup {
		source, err := e.source(ctx, c, target.Group)
		if err != nil {
			return nil, err
		}
		offsets, holder = source.offsets, target.Group
	} else {
		var err error
		if offsets, err = e.reader.ReadGroup(ctx, holder, shareoffsets.All()); err != nil {
			return nil, err
		}
	}

	topics := []string{}
	for p := range offsets.Partitions {
		topics = append(topics, p.Topic)
	}
	switch {
	case offsets.Err != nil:
		c.problems = append(c.problems, unreadableGroupNote("all_topics", holder, offsets.Err))
	case len(topics) == 0 && target.Kind != Delete && (target.Kind == FromGroup || len(c.spec.Topics) == 0):
		c.problems = append(c.problems, noTopicsNote(holder))
	case len(topics) == 0:
		c.warnings = append(c.warnings, noTopicsNote(holder))
	}
	slices.Sort(topics)
	return slices.Compact(topics), nil
}

func (c *checked) newEntries() (entries int) {
	for key := range c.work.fresh {
		if e, known := c.work.record.entries[key]; !known || e.removed {
			entries++
		}
	}
	return entries
}

// partitionsOf lists the existing partitions that an entry changes.
func (c *checked) partitionsOf(key Key) []shareoffsets.Partition {
	if key.isTopic() {
		return c.metadata.PartitionsOf(key.Topic)
	}
	if c.metadata.Missing(key.partition()) != nil {
		return nil
	}
	return []shareoffsets.Partition{key.partition()}
}

func (c *checked) partitions() (partitions []shareoffsets.Partition) {
	for _, key := range c.work.keys() {
		partitions = append(partitions, c.partitionsOf(key)...)
	}
	return partitions
}

// prepare notes where an entry stands. It returns nil if the entry cannot be
// written, having added the problem or the hold that says why.
func (c *checked) prepare(key Key) *move {
	topic := c.metadata.Topics[key.Topic]
	m := &move{key: key, entry: entry{
		target: c.work.fresh[key],
		origin: origin{c.metadata.ClusterID, topic.ID, topic.Partitions},
		offset: none,
	}}
	unreadable := c.metadata.Missing(key.partition())
	for _, p := range c.partitionsOf(key) {
		if r := c.readings[p]; r.err() != nil {
			unreadable = r.err()
		} else {
			m.stood = append(m.stood, standing{p.Number, r.position(), r.resumePoint()})
		}
	}

	asked, isRetry := c.work.retries[key]
	if isRetry {
		m.earlier = c.work.record.entries[key]
		canTell := unreadable == nil || unreadable.Code == shareoffsets.UnknownTopicOrPartition
		if reason := m.change(); !asked && canTell && reason != "" {
			c.newlyHeld[key] = reason
			c.holds = append(c.holds, newHoldNote(m, reason, c.spec.Resolve))
			return nil
		}
	}
	if unreadable != nil {
		c.problems = append(c.problems, unreadableNote(key, unreadable))
		return nil
	}
	if isRetry {
		m.continueEarlier()
	}
	return m
}

func (m *move) isRetry() bool { return m.earlier.outcome != "" }

// change says how things differ from the earlier attempt, or "" if they do not.
func (m *move) change() string {
	switch {
	case m.origin.Cluster != m.earlier.origin.Cluster:
		return "the provider now talks to another cluster"
	case m.origin.TopicID == "":
		return "the topic has been deleted"
	case m.origin.TopicID != m.earlier.origin.TopicID:
		return "the topic has been deleted and created again"
	}
	for i, now := range m.stood {
		before := Position{none, none, none} // for a partition added since
		if i < len(m.earlier.stood) {
			before = m.earlier.stood[i].before
		}
		if now.before.differs(before) {
			return "the group has moved since"
		}
	}
	return ""
}

// continueEarlier keeps what a retry must not work out again.
func (m *move) continueEarlier() {
	m.target, m.offset = m.earlier.target, m.earlier.offset
	if m.origin.Cluster != m.earlier.origin.Cluster || m.origin.TopicID != m.earlier.origin.TopicID {
		return // The old resume points are offsets of another log.
	}
	m.origin = m.earlier.origin
	for i := range min(len(m.stood), len(m.earlier.stood)) {
		m.stood[i].resume = m.earlier.stood[i].resume
	}
}

// commit returns the record once the moves have their outcomes.
func (c *checked) commit() Record {
	record := c.work.record
	for key, reason := range c.newlyHeld {
		e := record.entries[key]
		e.held = reason
		record.entries[key] = e
	}
	altered, deleted := map[string]bool{}, map[string]bool{}
	for _, m := range c.moves {
		if !m.mayBeWritten() {
			m.superseded = record.entries[m.key].lasting()
		}
		record.entries[m.key] = m.entry
		if m.mayBeWritten() {
			record.superseded = nil
			altered[m.key.Topic], deleted[m.key.Topic] = !m.key.isTopic(), m.key.isTopic()
		}
	}
	// A delete undoes its topic's resets, and the reverse. Asking for the undone
	// entry again is then a new request, not one that has been served.
	for key := range record.entries {
		if (key.isTopic() && altered[key.Topic]) || (!key.isTopic() && deleted[key.Topic]) {
			delete(record.entries, key)
		}
	}
	return record
}
