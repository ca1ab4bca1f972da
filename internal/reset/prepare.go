package reset

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

const none = kafka.None

// Prepared is work that has been compared with the cluster. It is what a plan
// previews, and what an apply writes if it has no problems.
type Prepared struct {
	spec request.Spec
	work history.Work
	*survey
	// reviewed is the plan that the work is held to, or nil.
	reviewed *Prepared
	stamp    history.Stamp

	// moves are to be written, and unneeded are those that the direction leaves out.
	moves, unneeded []*Move
	// holds are retries that found their partition changed.
	holds    []Held
	problems []Problem
	warnings []Notice

	// byKey has each of moves and unneeded, and refused each entry's problem.
	byKey   map[names.Key]*Move
	refused map[names.Key]Problem
}

// Prepare finds every problem that it can, and changes nothing in the cluster. The
// pin may be nil.
func (e *Engine) Prepare(ctx context.Context, spec request.Spec, past history.Past, pin *Pin) (*Prepared, error) {
	work := past.Decide(spec, pin.found())
	if !work.Runs() && !work.ExpandsAllTopics {
		return &Prepared{spec: spec, work: work}, nil
	}
	var reviewed *Prepared
	if pin != nil {
		// What the plan could not expand, the cluster must not.
		if reviewed = pin.judge(spec, past.Log); !work.IsExpanded() {
			return judge(spec, work, pin.survey, reviewed), nil
		}
	}
	s, work, err := e.survey(ctx, spec, past, work, pin)
	if err != nil {
		return nil, err
	}
	p := judge(spec, work, s, reviewed)
	p.stamp = e.newStamp()
	for _, m := range p.byKey {
		m.Stamp = p.stamp
	}
	return p, nil
}

func (e *Engine) newStamp() history.Stamp {
	stamp := history.Stamp{ID: rand.Text(), At: e.now().UTC().Truncate(time.Second)}
	if e.journal != nil {
		stamp.Actor = e.journal.Actor
	}
	return stamp
}

// judge is the whole check. It is pure, so a plan's frozen survey and an apply's live
// one go through the same rules.
func judge(spec request.Spec, work history.Work, s *survey, reviewed *Prepared) *Prepared {
	p := &Prepared{spec: spec, work: work, survey: s, reviewed: reviewed, byKey: map[names.Key]*Move{}, refused: map[names.Key]Problem{}}
	switch {
	case !work.Runs() && !work.ExpandsAllTopics:
		return p
	case !canBeReset(s.group):
		p.problems = []Problem{UnusableGroup{s.group}}
		return p
	case work.Size() > request.MaxEntries:
		p.problems = []Problem{TooManyEntries{work.Size()}}
		return p
	}
	p.checkSources()
	p.checkExpansions()
	p.checkEntries()
	p.problems = append(p.problems, guardProblems(spec, p.moves)...)

	// With nothing to write, it does not matter who is in the group, or how late it is.
	// But a mistyped group must not pass because all_topics found nothing in it.
	if mistyped := s.group.Type == kafka.NoGroup && work.ExpandsAllTopics; len(p.moves) > 0 || len(p.problems) > 0 || mistyped {
		p.problems = append(p.groupProblems(), p.problems...)
	}
	return p
}

func (p *Prepared) groupProblems() (problems []Problem) {
	if !p.spec.NotAfter.IsZero() && p.at.After(p.spec.NotAfter) {
		problems = append(problems, TooLate{p.at})
	}
	switch {
	case p.group.Type == kafka.NoGroup && !p.spec.CreateGroup:
		problems = append(problems, MissingGroup{})
	case len(p.group.Members) > 0:
		problems = append(problems, ActiveGroup{p.group.Members})
	}
	return problems
}

func (p *Prepared) checkSources() {
	for _, id := range slices.Sorted(maps.Keys(p.sources)) {
		if members := p.sources[id].group.Members; len(members) > 0 && !p.spec.AllowActiveSource {
			p.problems = append(p.problems, ActiveSource{id, members})
		}
	}
}

func (p *Prepared) checkExpansions() {
	switch {
	case p.work.UnexpandedAllTopics:
		p.problems = append(p.problems, UnlistedTopics{holderOfAllTopics(p.spec), p.unlisted})
	case !p.work.ExpandsAllTopics || len(p.found.AllTopics) > 0:
	case p.spec.AllTopics.Target.Kind == request.FromGroup || p.spec.AllTopics.Target.Kind != request.Delete && len(p.spec.Topics) == 0:
		p.problems = append(p.problems, NoTopics{holderOfAllTopics(p.spec)})
	default:
		p.warnings = append(p.warnings, NoTopics{holderOfAllTopics(p.spec)})
	}
	for _, topic := range slices.Sorted(maps.Keys(p.work.UnexpandedTopics)) {
		if err := p.metadata.Topics[topic].Err; err != nil {
			p.problems = append(p.problems, Unreadable{names.Topic(topic), err})
		} else {
			p.problems = append(p.problems, Unplanned{names.Topic(topic)})
		}
	}
}

func (p *Prepared) checkEntries() {
	concerned := map[Concern][]names.Key{}
	for _, key := range p.work.Keys() {
		m, problem := p.checkEntry(key)
		switch {
		case problem != nil:
			p.problems, p.refused[key] = append(p.problems, problem), problem
			continue
		case m == nil:
			continue
		case m.Outcome == history.NotNeeded:
			p.unneeded = append(p.unneeded, m)
		default:
			p.moves = append(p.moves, m)
		}
		p.byKey[key] = m
		for _, concern := range m.concerns {
			concerned[concern] = append(concerned[concern], key)
		}
	}
	for _, concern := range slices.Sorted(maps.Keys(concerned)) {
		p.warnings = append(p.warnings, Caution{concern, concerned[concern]})
	}
	p.warnings = append(p.warnings, inexact(p.partitionsOf(names.SortedKeys(p.byKey)...), func(key names.Key) *kafka.Error {
		return cmp.Or(p.readings[key].Exact.Err, p.lookups[key].inexact)
	})...)
}

// checkEntry returns neither a move nor a problem for a retry that is not to be made.
func (p *Prepared) checkEntry(key names.Key) (*Move, Problem) {
	step := p.work.Step(key)
	m := &Move{Attempt: step.Attempt, earlier: step.Retries()}
	if _, surveyed := p.metadata.Topics[key.Topic]; !surveyed {
		return m.outsideThePlan()
	}
	unreadable := p.noteStanding(m)
	canCompare := unreadable == nil || unreadable.Code == kafka.UnknownTopicOrPartition
	switch {
	case m.earlier != nil && !step.Asked && canCompare && p.hold(m):
		return nil, nil
	case p.reviewed != nil:
		return p.followPlan(m, unreadable)
	case unreadable != nil:
		return nil, Unreadable{key, unreadable}
	case isDelete(m):
		return m, nil
	}
	r := p.readings[key]
	if problem := m.aim(r, p.lookups[key], p.spec); problem != nil {
		return nil, problem
	}
	m.Estimate = m.Estimate && !p.spec.Pinned
	m.setDistance(r.DistanceTo(m.Offset))
	m.judgeDirection(p.spec.Direction, r.ResumePoint(), r.Frontier())
	return m, nil
}

// noteStanding notes where an entry stands, or returns why that is not known.
func (p *Prepared) noteStanding(m *Move) (unreadable *kafka.Error) {
	topic := p.metadata.Topics[m.Key.Topic]
	m.Origin, unreadable = history.Origin{Cluster: p.metadata.ClusterID, TopicID: topic.ID, Partitions: topic.Partitions}, p.metadata.Missing(m.Key)
	if m.earlier != nil && m.Origin.IsSameLog(m.earlier.Origin) {
		m.Origin = m.earlier.Origin // Drift counts new partitions from the first attempt.
	}
	for _, partition := range p.partitionsOf(m.Key) {
		if r := p.readings[partition]; r.Err() != nil {
			unreadable = r.Err()
		} else {
			m.Before = append(m.Before, history.Standing{Partition: partition.Partition, Position: r.Position(), Resume: r.ResumePoint()})
		}
	}
	return unreadable
}

// hold holds a retry if things have changed since the attempt before it.
func (p *Prepared) hold(m *Move) (isHeld bool) {
	held := Held{Entry: *m.earlier}
	if held.Entry.Held = m.ChangeSince(m.earlier.Attempt); held.Entry.Held == history.Unchanged {
		return false
	}
	if len(m.Before) > 0 {
		held.Now = &m.Before[0].Position
	}
	p.holds = append(p.holds, held)
	return true
}
