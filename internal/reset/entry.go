package reset

import (
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// judgeEntry takes one entry from where it stands to a move, a hold or a problem.
func (j Judge) judgeEntry(key names.Key, mayRisk bool) ruling {
	step := j.work.Step(key)
	m := j.newMove(step)
	if _, isSurveyed := j.survey.metadata.Topics[key.Topic]; !isSurveyed {
		return m.ruling(m.repeatEarlierAttempt())
	}
	unreadable := j.noteBefore(m)

	change := m.changeSinceEarlierAttempt(unreadable)
	switch {
	case change != run.NotHeld && !step.Asked:
		return ruling{held: m.heldFor(change, j.survey.at)}
	case change == run.OtherCluster || change == run.TopicRecreated:
		return ruling{problem: OtherLog{*m.earlier, change}}
	}

	findDestination := j.aim
	if j.reviewed != nil {
		findDestination = j.hold
	}
	to, problem := findDestination(m, unreadable)
	if problem != nil || isDelete(m) {
		return m.ruling(problem)
	}
	return m.ruling(j.assess(m, to, mayRisk))
}

func (j Judge) newMove(step run.Step) *Move {
	m := &Move{Attempt: step.Attempt, earlier: step.Retries()}
	m.Outcome = run.Intended
	if repeats, isInCopy := j.spec.TargetOf(m.Key.Topic).Repeats[m.Key.Partition]; isInCopy {
		m.repeatsOfBackup = &repeats
	}
	return m
}

// ruling completes a move, unless it has a problem.
func (m *Move) ruling(problem Problem) ruling {
	if problem != nil {
		return ruling{problem: problem}
	}
	if m.earlier != nil && m.earlier.Written != nil {
		m.KeepRollbackOf(*m.earlier.Written)
	}
	return ruling{move: m}
}

// noteBefore notes where an entry stands, or returns why that is not known.
func (j Judge) noteBefore(m *Move) *status.Error {
	s := j.survey
	m.Origin = run.Origin{Log: s.logOf(m.Key.Topic), Partitions: s.metadata.Topics[m.Key.Topic].Partitions}
	if m.earlier != nil && m.Origin.Log == m.earlier.Origin.Log {
		m.Origin = m.earlier.Origin // Drift counts new partitions from the first attempt.
	}
	unreadable := s.metadata.Missing(m.Key)
	for _, partition := range s.partitionsOf(m.Key) {
		r := s.readings[partition]
		if r.Err() != nil {
			unreadable = r.Err()
			continue
		}
		m.Before = append(m.Before, run.Before{Partition: partition.Partition, Position: r.Position(), Rollback: r.ResumePoint(), Finished: acknowledge.FinishedAbove(r)})
		m.noteRepeats(r, s.windowFrom(partition, r.ResumePoint()))
	}
	return unreadable
}

// changeSinceEarlierAttempt finds none for a first attempt, or in what could not be read.
func (m *Move) changeSinceEarlierAttempt(unreadable *status.Error) run.Reason {
	canCompare := unreadable == nil || unreadable.Code == status.UnknownTopicOrPartition
	if m.earlier == nil || !canCompare {
		return run.NotHeld
	}
	return m.ChangeSince(m.earlier.Attempt)
}

func (m *Move) heldFor(reason run.Reason, at time.Time) *Held {
	held := &Held{Entry: *m.earlier}
	held.Entry.Hold = run.Hold{Reason: reason, At: at.UTC().Truncate(time.Second)}
	if len(m.Before) > 0 {
		held.Now = &m.Before[0].Position
	}
	return held
}

// repeatEarlierAttempt is for a topic that all_topics stood for at the first attempt, and no
// longer did when the plan was read. The attempt stands in for the plan's reading.
func (m *Move) repeatEarlierAttempt() Problem {
	if m.earlier == nil {
		return Unplanned{m.Key}
	}
	m.Offset, m.Origin, m.Before = m.earlier.Offset, m.earlier.Origin, slices.Clone(m.earlier.Before)
	m.Accept, m.Reject = m.earlier.Accept, m.earlier.Reject
	m.resume = m.Before[0].Position.Start
	distance := place.Distance{Replayed: place.Range{Most: m.earlier.Replayed}, Skipped: place.Range{Most: m.earlier.Skipped}}
	m.setDistance(distance, isAlter(m) && m.HadOffsets())
	return nil
}
