package reset

import (
	"context"
	"crypto/rand"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

const none = kafka.None

// Prepared is work that has been compared with the cluster. It is what a plan
// previews, and what an apply writes if it has no problems.
type Prepared struct {
	spec     request.Spec
	work     history.Work
	stamp    history.Stamp
	group    kafka.Group
	metadata kafka.Metadata
	readings map[names.Key]position.Reading
	sources  map[string]*source

	moves []*Move
	// holds are retries that found their partition changed.
	holds    []Held
	problems []Problem
	warnings []Notice
}

// Prepare finds every problem that it can, and changes nothing in the cluster.
func (e *Engine) Prepare(ctx context.Context, spec request.Spec, past history.Past) (*Prepared, error) {
	p := &Prepared{spec: spec, work: past.Decide(spec, history.Discovered{}), sources: map[string]*source{}}
	if !p.work.Runs() {
		return p, nil
	}
	p.stamp = history.Stamp{ID: rand.Text(), At: e.now().UTC().Truncate(time.Second)}
	if e.journal != nil {
		p.stamp.Actor = e.journal.Actor
	}
	var err error
	if p.group, err = e.cluster.Inspect(ctx, spec.Group); err != nil {
		return nil, err
	}
	if !canBeReset(p.group) {
		p.problems = []Problem{UnusableGroup{p.group}}
		return p, nil
	}
	expandsAllTopics := p.work.UnexpandedAllTopics
	if err := e.expand(ctx, p, past); err != nil {
		return nil, err
	}
	if entries := p.work.Size(); entries > request.MaxEntries {
		p.problems = append(p.problems, TooManyEntries{entries})
		return p, nil
	}

	keys := p.work.Keys()
	if p.readings, err = e.positions.Read(ctx, spec.Group, p.partitionsOf(keys...)); err != nil {
		return nil, err
	}
	var unaimed []*Move
	for _, key := range keys {
		if m := p.newMove(key); m != nil {
			unaimed = append(unaimed, m)
		}
	}
	if err := e.aim(ctx, p, unaimed); err != nil {
		return nil, err
	}
	p.problems = append(p.problems, guardProblems(spec, p.moves)...)
	// With a trigger, the journal would have an earlier apply's attempt.
	if e.journal == nil || !p.work.Run.HasTrigger {
		p.warnings = append(p.warnings, caution(AlreadyAtTarget, keysOf(where(p.moves, (*Move).findsItsTarget)))...)
	}

	// With nothing to write, it does not matter who is in the group. But a mistyped
	// group must not pass because all_topics found nothing in it.
	mistyped := p.group.Type == kafka.NoGroup && expandsAllTopics
	if len(p.moves) > 0 || len(p.problems) > 0 || mistyped {
		p.problems = append(p.groupProblems(), p.problems...)
	}
	return p, nil
}

func canBeReset(group kafka.Group) bool {
	return group.Err == nil && group.CanAlter && (group.Type == kafka.ShareGroup || group.Type == kafka.NoGroup)
}

func (p *Prepared) groupProblems() []Problem {
	switch {
	case p.group.Type == kafka.NoGroup && !p.spec.CreateGroup:
		return []Problem{MissingGroup{}}
	case len(p.group.Members) > 0:
		return []Problem{ActiveGroup{p.group.Members}}
	}
	return nil
}

// expand turns all_topics and whole topics into entries.
func (e *Engine) expand(ctx context.Context, p *Prepared, past history.Past) (err error) {
	var found history.Discovered
	if p.work.UnexpandedAllTopics {
		if found.AllTopics, err = e.topicsWithOffsets(ctx, p); err != nil {
			return err
		}
		p.work = past.Decide(p.spec, found)
	}

	topics := p.work.Topics()
	if p.metadata, err = e.cluster.Metadata(ctx, topics); err != nil {
		return err
	}
	found.Partitions = map[string]int32{}
	for _, topic := range topics {
		described := p.metadata.Topics[topic]
		if _, needed := p.work.UnexpandedTopics[topic]; needed && described.Err != nil {
			p.problems = append(p.problems, Unreadable{names.Topic(topic), described.Err})
		} else {
			found.Partitions[topic] = described.Partitions
		}
	}
	p.work = past.Decide(p.spec, found)
	return nil
}

// topicsWithOffsets returns the topics that all_topics stands for. It is never nil.
func (e *Engine) topicsWithOffsets(ctx context.Context, p *Prepared) ([]string, error) {
	target, holder := p.spec.AllTopics.Target, p.spec.Group
	var partitions []names.Key
	var unlisted *kafka.Error
	if target.Kind == request.FromGroup {
		source, err := e.source(ctx, p, target.Group)
		if err != nil {
			return nil, err
		}
		holder, partitions, unlisted = target.Group, source.partitions, source.err
	} else {
		offsets, err := e.positions.GroupOffsets(ctx, holder, shareoffsets.All())
		if err != nil {
			return nil, err
		}
		partitions, unlisted = names.SortedKeys(offsets.Partitions), offsets.Err
	}

	switch {
	case unlisted != nil:
		p.problems = append(p.problems, UnlistedTopics{holder, unlisted})
	case len(partitions) == 0 && target.Kind != request.Delete && (target.Kind == request.FromGroup || len(p.spec.Topics) == 0):
		p.problems = append(p.problems, NoTopics{holder})
	case len(partitions) == 0:
		p.warnings = append(p.warnings, NoTopics{holder})
	}
	return names.TopicsOf(partitions), nil
}

// partitionsOf lists the existing partitions that entries change.
func (p *Prepared) partitionsOf(keys ...names.Key) (partitions []names.Key) {
	for _, key := range keys {
		if key.IsTopic() {
			partitions = append(partitions, p.metadata.PartitionsOf(key.Topic)...)
		} else if p.metadata.Missing(key) == nil {
			partitions = append(partitions, key)
		}
	}
	return partitions
}

// newMove notes where an entry stands. It returns nil if the entry cannot be
// written, having added the problem or the hold that says why.
func (p *Prepared) newMove(key names.Key) *Move {
	step, topic := p.work.Step(key), p.metadata.Topics[key.Topic]
	m := &Move{Attempt: step.Attempt, earlier: step.Earlier}
	m.Stamp, m.Origin = p.stamp, history.Origin{Cluster: p.metadata.ClusterID, TopicID: topic.ID, Partitions: topic.Partitions}
	unreadable := p.metadata.Missing(key)
	for _, partition := range p.partitionsOf(key) {
		if r := p.readings[partition]; r.Err() != nil {
			unreadable = r.Err()
		} else {
			m.Before = append(m.Before, history.Standing{Partition: partition.Partition, Position: r.Position(), Resume: r.ResumePoint()})
		}
	}

	canCompare := unreadable == nil || unreadable.Code == kafka.UnknownTopicOrPartition
	if m.earlier != nil && !step.Asked && canCompare {
		held := Held{Entry: *m.earlier}
		if held.Entry.Held = m.ChangeSince(m.earlier.Attempt); held.Entry.Held != history.Unchanged {
			if len(m.Before) > 0 {
				held.Now = &m.Before[0].Position
			}
			p.holds = append(p.holds, held)
			return nil
		}
	}
	if unreadable != nil {
		p.problems = append(p.problems, Unreadable{key, unreadable})
		return nil
	}
	if m.earlier != nil {
		// A retry works nothing out again.
		if m.Offset = m.earlier.Offset; m.Origin.IsSameLog(m.earlier.Origin) {
			m.Origin = m.earlier.Origin
		}
	}
	return m
}
