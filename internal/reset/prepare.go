package reset

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

const none = kafka.None

// prepared is work that has been compared with the cluster. It is what a plan
// previews, and what an apply writes if it has no problems.
type prepared struct {
	spec request.Spec
	work run.Work
	*survey
	// reviewed is the plan that the work is held to, or nil.
	reviewed *prepared
	stamp    run.Stamp
	// mayRisk is true if sessions may leave records one delivery.
	mayRisk bool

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

func needsCheck(work run.Work) bool { return work.MayWrite() || work.ExpandsAllTopics }

// judge is the whole check. It is pure, so a plan's frozen survey and an apply's live
// one go through the same rules.
func judge(spec request.Spec, work run.Work, s *survey, reviewed *prepared) *prepared {
	p := judgeWith(spec, work, s, reviewed, spec.MaxSkip != nil)
	if slices.ContainsFunc(p.moves, isRisky) && slices.ContainsFunc(p.problems, breaksMaxSkip) {
		return judgeWith(spec, work, s, reviewed, false)
	}
	return p
}

func isRisky(m *Move) bool { return len(m.AtRisk) > 0 }

func breaksMaxSkip(problem Problem) bool {
	broken, is := problem.(BrokenGuard)
	return is && broken.Guard == MaxSkip
}

func judgeWith(spec request.Spec, work run.Work, s *survey, reviewed *prepared, mayRisk bool) *prepared {
	p := &prepared{spec: spec, work: work, survey: s, reviewed: reviewed, mayRisk: mayRisk, byKey: map[names.Key]*Move{}, refused: map[names.Key]Problem{}}
	switch {
	case work.IsForbidden():
		p.problems = forbidden(work)
	case !needsCheck(work):
	case !canBeReset(s.group):
		p.problems = []Problem{UnusableGroup{s.group}}
	case len(work.Request) > request.MaxEntries:
		p.problems = []Problem{TooManyEntries{len(work.Request)}}
	default:
		if p.problems = p.undoProblems(); p.problems != nil {
			break
		}
		p.checkSources()
		p.checkExpansions()
		p.checkEntries()
		p.problems = slices.Concat(p.problems, guardProblems(spec, work, p.moves), p.consentProblems())
		p.problems = append(p.groupProblems(), p.problems...)
		p.noteLateWrites()
		p.noteLimitsOfUndo()
	}
	return p
}

// forbidden has what the rules of a run refuse. No change in the cluster cures it.
func forbidden(work run.Work) (problems []Problem) {
	switch {
	case work.Reverts != nil:
		return []Problem{Reverted{work.Reverts.ID, work.Reverts.RanAt}}
	case work.Repeats != nil:
		return []Problem{Repeated(*work.Repeats)}
	}
	for _, retarget := range work.Retargeted {
		problems = append(problems, Retargeted(retarget))
	}
	return problems
}

func (p *prepared) groupProblems() (problems []Problem) {
	// With nothing to write, it does not matter who is in the group, or how late it is.
	// But a mistyped group must not pass because all_topics found nothing in it.
	mayBeMistyped := p.group.Type == kafka.NoGroup && p.work.ExpandsAllTopics
	if len(p.moves) == 0 && len(p.problems) == 0 && !mayBeMistyped {
		return nil
	}
	if !p.spec.NotAfter.IsZero() && p.at.After(p.spec.NotAfter) {
		problems = append(problems, TooLate{p.at})
	}
	switch {
	case p.group.Type == kafka.NoGroup && !p.spec.CreateGroup:
		problems = append(problems, MissingGroup{})
	case len(p.group.Members) > 0:
		problems = append(problems, ActiveGroup{p.group.Members})
	}
	if p.work.ID.HasTrigger && p.work.ID.Trigger == "" && !p.work.HasWritten() {
		problems = append(problems, EmptyTrigger{})
	}
	if p.siblings != nil {
		problems = append(problems, *p.siblings)
	}
	return problems
}

func (p *prepared) checkSources() {
	for _, id := range slices.Sorted(maps.Keys(p.sources)) {
		members := p.sources[id].group.Members
		if len(members) > 0 && !p.spec.AllowActiveSource {
			p.problems = append(p.problems, ActiveSource{id, members})
		}
	}
}

func (p *prepared) checkExpansions() {
	if p.work.UnexpandedAllTopics {
		p.problems = append(p.problems, UnlistedTopics{holderOfAllTopics(p.spec), p.unlisted})
	}
	if p.work.ExpandsAllTopics && len(p.cluster.AllTopics) == 0 {
		p.noteNoTopics()
	}
	for _, topic := range slices.Sorted(maps.Keys(p.work.UnexpandedTopics)) {
		target := p.work.UnexpandedTopics[topic]
		switch err := p.metadata.Topics[topic].Err; {
		case err != nil:
			p.problems = append(p.problems, Unreadable{names.Topic(topic), err})
		case target.Kind == request.Undo:
			p.problems = append(p.problems, NoRollbackThere{names.Topic(topic), undoneID(p.spec.Group, target.Trigger)})
		default:
			p.problems = append(p.problems, Unplanned{names.Topic(topic)})
		}
	}
}

// noteNoTopics only warns where the reset makes sense without all_topics.
func (p *prepared) noteNoTopics() {
	noTopics, kind := NoTopics{holderOfAllTopics(p.spec)}, p.spec.AllTopics.Target.Kind
	hasOtherTopics := len(p.spec.Topics) > 0 && kind != request.FromGroup
	if kind == request.Delete || hasOtherTopics {
		p.warnings = append(p.warnings, noTopics)
	} else {
		p.problems = append(p.problems, noTopics)
	}
}

func (p *prepared) checkEntries() {
	concerned := map[Concern][]names.Key{}
	for _, key := range p.work.Keys() {
		m, problem := p.checkEntry(key)
		switch {
		case problem != nil:
			p.problems = append(p.problems, problem)
			p.refused[key] = problem
			continue
		case m == nil:
			continue
		case m.Outcome == run.NotNeeded:
			p.unneeded = append(p.unneeded, m)
		default:
			p.moves = append(p.moves, m)
		}
		if m.earlier != nil && m.earlier.Written != nil {
			m.KeepRollbackOf(*m.earlier.Written)
		}
		p.byKey[key] = m
		for _, concern := range m.concerns {
			concerned[concern] = append(concerned[concern], key)
		}
	}
	for _, concern := range slices.Sorted(maps.Keys(concerned)) {
		p.warnings = append(p.warnings, Caution{concern, concerned[concern]})
	}
	inexact := position.InexactAmong(p.partitionsOf(names.SortedKeys(p.byKey)...), func(key names.Key) *kafka.Error {
		return cmp.Or(p.readings[key].Exact.Err, p.lookups[key].inexact)
	})
	if inexact != nil {
		p.warnings = append(p.warnings, Inexact(*inexact))
	}
}

// checkEntry returns neither a move nor a problem for a retry that is held.
func (p *prepared) checkEntry(key names.Key) (*Move, Problem) {
	step := p.work.Step(key)
	m := &Move{Attempt: step.Attempt, earlier: step.Retries()}
	m.Outcome = run.Intended
	if repeats, isInCopy := p.spec.TargetOf(key.Topic).Repeats[key.Partition]; isInCopy {
		m.repeatsOfBackup = &repeats
	}
	if _, isSurveyed := p.metadata.Topics[key.Topic]; !isSurveyed {
		return m.outsideThePlan()
	}
	unreadable := p.noteBefore(m)

	change := run.NotHeld
	if canCompare := unreadable == nil || unreadable.Code == kafka.UnknownTopicOrPartition; canCompare && m.earlier != nil {
		change = m.ChangeSince(m.earlier.Attempt)
	}
	switch {
	case change != run.NotHeld && !step.Asked:
		p.hold(m, change)
		return nil, nil
	case change == run.OtherCluster || change == run.TopicRecreated:
		return nil, OtherLog{*m.earlier, change}
	case p.reviewed != nil:
		return p.followPlan(m, unreadable)
	case unreadable != nil:
		return nil, Unreadable{key, unreadable}
	case isDelete(m):
		return m, nil
	case m.Target.Kind == request.ToTime && m.Target.Number > p.at.Add(position.MaxClockLead).UnixMilli():
		return nil, FutureTime{key, m.Target, p.at}
	case m.Target.Kind == request.Undo && m.earlier == nil && p.lookups[key].offset == none:
		return nil, NoRollbackThere{key, undoneID(p.spec.Group, m.Target.Trigger)}
	}

	r := p.readings[key]
	if problem := m.aim(r, p.lookups[key], p.spec); problem != nil {
		return nil, problem
	}
	if problem := p.leaveAbortedBatch(m); problem != nil {
		return nil, problem
	}
	if problem := m.aimAcknowledgements(r, p.lookups[key].finished, p.windowFrom(key, m.Offset), p.mayRisk); problem != nil {
		return nil, problem
	}
	m.Estimate = m.Estimate && !p.spec.Pinned
	m.setDistance(m.distanceFrom(r))
	m.judgeDirection(p.spec.Direction, r.ResumePoint(), r.Frontier())
	m.countRisk()
	return m, nil
}

// noteBefore notes where an entry stands, or returns why that is not known.
func (p *prepared) noteBefore(m *Move) *kafka.Error {
	topic := p.metadata.Topics[m.Key.Topic]
	m.Origin = run.Origin{Log: p.logOf(m.Key.Topic), Partitions: topic.Partitions}
	if m.earlier != nil && m.Origin.Log == m.earlier.Origin.Log {
		m.Origin = m.earlier.Origin // Drift counts new partitions from the first attempt.
	}
	unreadable := p.metadata.Missing(m.Key)
	for _, partition := range p.partitionsOf(m.Key) {
		r := p.readings[partition]
		if r.Err() != nil {
			unreadable = r.Err()
			continue
		}
		m.Before = append(m.Before, run.Before{Partition: partition.Partition, Position: r.Position(), Rollback: r.ResumePoint(), Finished: acknowledge.FinishedAbove(r)})
		m.noteRepeats(r, p.windowFrom(partition, r.ResumePoint()))
	}
	return unreadable
}

func (p *prepared) hold(m *Move, reason run.Reason) {
	held := Held{Entry: *m.earlier}
	held.Entry.Hold = run.Hold{Reason: reason, At: p.at.UTC().Truncate(time.Second)}
	if len(m.Before) > 0 {
		held.Now = &m.Before[0].Position
	}
	p.holds = append(p.holds, held)
}

// noteLateWrites names each earlier run whose write to a move's partitions is in doubt.
// Kafka can apply such a write long after it has answered, and so after this one.
func (p *prepared) noteLateWrites() {
	others := p.work.OtherWrites()
	var late []LateWrite
	for _, m := range p.moves {
		writes := others.To(m.Origin.Log, m.Partitions())
		i := slices.IndexFunc(writes, func(w run.Write) bool { return w.Run != p.work.ID && !w.HasLanded() })
		if i < 0 {
			continue
		}
		doubtful := writes[i]
		if !doubtful.Key.IsTopic() && doubtful.Offset != m.Offset {
			m.LateOffset = &doubtful.Offset
		}
		if len(late) == 0 || late[len(late)-1].First.ID != doubtful.ID {
			late = append(late, LateWrite{First: doubtful})
		}
		last := &late[len(late)-1]
		last.Keys = append(last.Keys, m.Key)
	}
	for _, notice := range late {
		p.warnings = append(p.warnings, notice)
	}
}
