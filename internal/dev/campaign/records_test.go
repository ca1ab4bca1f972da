package campaign

import (
	"math/bits"
	"slices"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// The second promise. A record is dropped if it was unfinished, and the provider has left it finished.
func (r *trial) noRecordIsDroppedUnasked(p *part, s *send) {
	if isDelete(s.key) {
		return // It is consent to anything.
	}
	leftFinished := s.leftFinished()
	switch s.target.kind {
	case "undo":
		wasFinished := func(then kafkatest.Standing) bool { return hasOffset(then) && leftFinished&^finished(then) == 0 }
		found := r.undoneBy(p, s).at(p.before.entry(s.key)).found
		require.True(r, slices.ContainsFunc(found, wasFinished), "the undo drops records of %s that were unfinished in each of %v", s.key, found)
	case "restore":
		lost := leftFinished &^ p.config.backup.finishedIn(p.before, p.group, s.key)
		require.Empty(r, lost.list(), "the restore drops records of %s in %s that were unfinished at the backup", s.key, p.group)
	}

	// A session acquires every record up to its last acknowledgement, and that uses up a delivery.
	released := below(int64(bits.Len64(uint64(leftFinished)))) &^ leftFinished
	if r.hasLowLimit && released != 0 {
		require.Positive(r, p.config.maxSkip, "%v of %s were left one delivery without consent", released.list(), s.key)
	}

	if !hasOffset(s.found[s.key]) || !p.hasSoundCheck() {
		return
	}
	e := r.entryOf(p, s.key)
	cost := tollOf(p, s, e)
	e.tolls = append(e.tolls, cost)
	if cost.dropped != 0 {
		r.note("dropped")
		require.True(r, p.config.consentsTo(s.target, cost.dropped), "%v of %s in %s were dropped without consent", cost.dropped.list(), s.key, p.group)
	}
}

// leftFinished has what the alter finishes, whether or not Kafka took it, and what was acknowledged after.
func (s *send) leftFinished() offsets {
	all := below(s.offsets[0])
	for _, standing := range s.left {
		all |= finished(standing)
	}
	return all
}

func (r *trial) undoneBy(p *part, s *send) *runLedger { return r.ledger.of(p.group, s.target.text) }

// finishedIn has the offsets, in a log as it is now, of the records that were finished at the backup.
func (b *backup) finishedIn(now snapshot, group, partition string) (set offsets) {
	for _, then := range finished(b.world.at(group, partition)).list() {
		if offset := slices.IndexFunc(now.logs[partition], b.world.logs[partition][then].Equal); offset >= 0 {
			set |= offsetsOf(int64(offset))
		}
	}
	return set
}

func tollOf(p *part, s *send, e *entryLedger) toll {
	before, after := finished(s.found[s.key]), s.leftFinished()
	cost := toll{by: p.applied, isWritten: s.writes > 0, dropped: after &^ before, replayed: before &^ after}
	if !s.target.acknowledges() {
		return cost
	}
	// Kafka's alter erases acknowledgements, and they cannot be made in the same step. So
	// a session that is cut short repeats what no guard foresaw, and its retry finishes that again.
	cost.dropped &^= e.reopened
	if !p.isSaved || !p.next.claims(p.group, s.key) {
		cost.replayed = 0
	}
	return cost
}

// consentsTo is the manual's table. Whatever max_skip allows, [trial.guardsHoldForTheWholeRun] limits.
func (c config) consentsTo(t target, dropped offsets) bool {
	switch {
	case c.maxSkip > 0, c.onlyDirection() == "forward_only", t == latest:
		return true
	case t.kind == "undo", t.kind == "restore":
		return true // They have a stricter test of their own.
	case t.kind == "skip":
		return dropped == offsetsOf(t.number)
	case t.kind == "shift_by":
		return int64(dropped.count()) <= t.number
	}
	return false
}

// An apply sends nothing that would take its run past a guard, with all that the run has written before.
func (r *trial) guardsHoldForTheWholeRun(a *applied) {
	if !a.hasSent() {
		return
	}
	dropped, replayed := r.tollOfRun(a.groupsOfRun(), a.trigger, a)
	for _, guard := range []struct {
		name          string
		limit, actual int
	}{{"max_skip", a.config.maxSkip, dropped}, {"max_replay", a.config.maxReplay, replayed}} {
		if guard.limit > 0 {
			require.LessOrEqual(r, guard.actual, guard.limit, "the run has passed its %s", guard.name)
			r.note("guarded")
		}
	}
}

// groupsOfRun lists those that an apply selects, and for a fleet those that its state has had in the same run.
// Fleets that share only a trigger are different runs.
func (a *applied) groupsOfRun() []string {
	prior := a.prior()
	if !a.config.isFleet() || prior.trigger != a.trigger || !prior.config.hasSameTargets(a.config) {
		return a.config.groups()
	}
	return slices.Concat(a.config.groups(), prior.groupsOfRun)
}

// tollOfRun counts the records that a run has dropped and replayed in the logs as they are now. If there
// is an apply, it adds all that this has sent. It leaves out that apply's rival: Kafka has no write that
// depends on another group or partition, so neither runner can be held to what the other is about to do.
func (r *trial) tollOfRun(groups []string, trigger string, a *applied) (dropped, replayed int) {
	for id, known := range r.ledger {
		if id.trigger != trigger || !slices.Contains(groups, id.group) {
			continue
		}
		for at, e := range known.entries {
			var total toll
			for _, cost := range e.tolls {
				isEarlier := a == nil || cost.by.round < a.round
				if cost.by == a || (cost.isWritten && isEarlier) {
					total.dropped, total.replayed = total.dropped|cost.dropped, total.replayed|cost.replayed
				}
			}
			if at.generation == r.generations[topicOf(at.key)] {
				dropped, replayed = dropped+total.dropped.count(), replayed+total.replayed.count()
			}
		}
	}
	return dropped, replayed
}
