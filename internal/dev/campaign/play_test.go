package campaign

import (
	"fmt"
	"maps"
	"slices"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// play is the life of one resource, and of the undos and rivals beside it. Only with
// a journal can there be those, and can its state and its process not be relied on.
func (r *trial) play() {
	r.begin()
	for range *steps {
		r.meddle(r.step())
		r.perhapsStartAGroup()
	}
	r.leaveAll()
	pick(r, r.retryEverything, r.runAnew)()
	r.drain()
}

func (r *trial) begin() {
	switch form := r.random.IntN(10); {
	case r.journal == "" || form < 6:
		r.createWorld(groups[:1])
		r.config = r.firstConfig(groups[0])
	case form < 9:
		r.createWorld(groups[:3])
		r.config = r.firstConfig("")
	default:
		r.createWorld(groups[:3])
		r.config = r.firstRestore()
		r.changeWorld()
		if r.oneIn(2) {
			r.createAgain("orders")
		}
	}
}

// step returns the main pipeline's last apply.
func (r *trial) step() *applied {
	if r.journal == "" {
		return r.apply(r.randomFaults(), r.oneIn(3))
	}
	switch choice := r.random.IntN(24); {
	case choice < 4:
		return r.race(r.randomFaults())
	case choice < 8:
		return r.applyAndUndo()
	case choice == 8:
		return r.applyWithoutTheJournal()
	case choice < 14 && r.stateHasTheWholeRun():
		return r.changeJournal()
	}
	return r.apply(r.randomFaults(), r.oneIn(3))
}

func (r *trial) randomFaults() func(*trouble) {
	if r.journal != "" && r.oneIn(4) {
		return pick(r, (*trouble).kill, (*trouble).kill, (*trouble).troubleTheJournal)
	}
	return pick(r, calm, calm, (*trouble).inject, (*trouble).inject, (*trouble).inject, (*trouble).leaveInDoubt, (*trouble).refuse, (*trouble).refuse)
}

// apply plans and applies the main configuration. A saved plan lets the cluster change in between.
func (r *trial) apply(faults func(*trouble), isSaved bool) *applied {
	own := r.plan(r.config, r.resource)
	if isSaved {
		r.tell("the plan is saved")
		r.changeWorld()
	}
	return r.keep(r.applyTogether(faults, own))
}

func (r *trial) keep(round []*applied) *applied {
	r.resource = round[0].next
	r.configs = append(r.configs, r.config)
	return round[0]
}

// race starts another pipeline at once, with or without a copy of the state.
func (r *trial) race(faults func(*trouble)) *applied {
	r.note("raced")
	rival := pick(r, r.config, r.config, r.edited(r.config))
	rival.group = r.config.group
	return r.keep(r.applyTogether(inStep(faults), r.plan(r.config, r.resource), r.plan(rival, pick(r, resource{}, r.resource))))
}

// applyAndUndo has another pipeline undo the main one's run: afterwards, with a plan
// from before the run's retry, or while that retry is under way.
func (r *trial) applyAndUndo() *applied {
	faults := pick(r, calm, (*trouble).refuse, r.randomFaults())
	if r.config.isFleet() && r.oneIn(2) {
		faults = (*trouble).refuseAGroup
	}
	last := r.apply(faults, false)
	if !last.hasSent() && !r.oneIn(4) {
		return last
	}
	r.leaveAll()
	if r.oneIn(3) {
		r.changeWorld()
	}
	undo := r.plan(r.undoing(last), resource{})
	var undone *applied
	switch {
	case r.resource.complete || r.oneIn(4):
		undone = r.applyTogether(r.randomFaults(), undo)[0]
	case r.oneIn(3):
		round := r.applyTogether(inStep(r.randomFaults()), r.plan(r.config, r.resource), undo)
		last, undone = r.keep(round), round[1]
	default:
		r.tell("the plan of an undo is saved")
		r.note("saved an undo")
		last = r.apply(calm, false)
		undone = r.applyTogether(calm, undo)[0]
	}
	if !undone.next.complete && undone.refusal == nil {
		r.leaveAll()
		again := undo.config
		again.resolve = pick(r, nil, r.retryOfAll())
		r.applyTogether(calm, r.plan(again, undone.next))
	}
	return last
}

// applyWithoutTheJournal has it out of reach for the plan too.
func (r *trial) applyWithoutTheJournal() *applied {
	r.tell("no fetch is answered")
	r.note("journal out of reach")
	defer r.kafka.Inject(r, kafkatest.Fault{API: kafkatest.Fetch, Effect: kafkatest.DropRequest})()
	return r.apply(func(t *trouble) { t.injected = true }, false)
}

// stateHasTheWholeRun is what a new journal needs, as it can be filled only from a state.
func (r *trial) stateHasTheWholeRun() bool {
	state := r.resource
	if !state.exists() || state.isTainted || state.config.trigger == "" || (state.isFleet && !state.complete) {
		return false
	}
	for _, a := range r.history {
		if a.config.has("undo") || (a.trigger == state.trigger && !a.showsIn(state)) {
			return false
		}
	}
	return true
}

func (a *applied) showsIn(state resource) bool {
	for _, p := range a.parts {
		for _, s := range p.sends {
			if !slices.Contains(state.config.groups(), p.group) || state.outcome(p.group, s.key) == "" {
				return false
			}
		}
	}
	return a.isAlone && !a.isKilled && (a.isSaved || !a.hasSent())
}

// changeJournal does as the manual says for one that is damaged: a new name, and an apply. It often loses the state next.
func (r *trial) changeJournal() *applied {
	r.era++
	r.journal, r.config, r.configs = fmt.Sprint("journal-", r.era), r.resource.config, nil
	r.tell("journal_topic is now %s", r.journal)
	r.note("new journal")
	last := r.apply(calm, false)
	if !last.isSaved {
		r.config.trigger = r.newTrigger() // It has said that it could not fill the journal.
		r.configs = nil
	} else if r.oneIn(2) {
		r.loseState()
		return r.apply(calm, false)
	}
	return last
}

func (r *trial) loseState() {
	r.tell("the state is lost")
	r.note("lost state")
	r.resource = resource{}
}

// meddle is what happens between two applies.
func (r *trial) meddle(last *applied) {
	switch {
	case r.ledger.of(r.config.groups()[0], last.trigger).isUndone && !r.oneIn(4):
		r.config.trigger = r.newTrigger()
	case last.next.complete && last.exitsZero:
		r.meddleWithFinished()
	case last.hasSent() || last.isKilled || (last.isSaved && last.prior().exists()):
		r.meddleWithUnfinished()
	default:
		r.meddleWithRefused()
	}
	switch choice := r.random.IntN(10); {
	case choice < 2 && r.journal != "":
		r.loseState()
	case choice == 2 && r.resource.exists():
		r.tell("the resource is tainted")
		r.resource.isTainted = true
	}
	r.untaintWithoutAJournal()
	if !r.oneIn(4) {
		r.leaveAll()
	}
}

// A finished reset needs an edit to do more, or a new resource to adopt it.
func (r *trial) meddleWithFinished() {
	switch choice := r.random.IntN(8); {
	case choice < 2:
		r.config = r.extended(r.config)
	case choice == 2 && r.journal != "":
		r.loseState()
		r.changeWorld()
	case choice == 3 && !r.config.isFleet() && r.era == 0:
		r.config = r.extended(r.config)
		r.config.trigger = ""
	case choice < 6:
		r.config.trigger = r.newTrigger()
		fallthrough
	default:
		r.config = r.edited(r.config)
	}
	if r.oneIn(2) {
		r.changeWorld()
	}
}

// An unfinished reset is most at risk from what happens before its retry.
func (r *trial) meddleWithUnfinished() {
	if !r.oneIn(3) {
		r.consumeAll()
	}
	if r.oneIn(3) {
		r.changeWorld()
	}
	switch r.random.IntN(8) {
	case 0, 1, 2:
		r.config.resolve = r.randomDecisions()
	case 3:
		r.config = r.edited(r.config)
	case 4:
		r.config.manner = r.randomManner()
	case 5:
		r.config = r.tightlyGuarded(r.config)
	}
}

// A reset that was refused would be refused again.
func (r *trial) meddleWithRefused() {
	switch choice := r.random.IntN(6); {
	case choice < 2:
		r.config.manner = manner{pinned: r.config.pinned, continues: r.config.continues}
	case choice == 2:
		r.config = r.edited(r.config)
		r.changeWorld()
	case r.config.backup != nil:
		r.config.trigger, r.config.matchBy, r.config.manner = r.newTrigger(), r.randomMatch(), manner{}
	default:
		r.config = r.firstConfig(r.config.group)
		r.config.trigger = r.newTrigger()
	}
}

// untaintWithoutAJournal shows that the plan refuses a replacement, which would forget what was written.
func (r *trial) untaintWithoutAJournal() {
	if r.journal != "" || !r.resource.isTainted {
		return
	}
	state := r.resource
	for key := range state.outcomes {
		known := r.ledger.of(state.config.group, state.trigger).inAnyLog(key)
		if slices.ContainsFunc(known, func(e *entryLedger) bool { return len(e.written) > 0 }) {
			require.NotEmpty(r, r.planOnce(state.config, state).refusal, "a replacement was planned that would write %s again", key)
			r.note("untainted")
			break
		}
	}
	r.resource.isTainted = false
}

func (r *trial) retryOfAll() map[string]string {
	decisions := map[string]string{"*": "retry:999"}
	keys := slices.Collect(maps.Keys(r.logs))
	for _, errors := range r.resource.errors {
		keys = slices.AppendSeq(keys, maps.Keys(errors))
	}
	for _, key := range keys {
		decisions[key], decisions[topicOf(key)] = "retry:999", "retry:999"
	}
	return decisions
}

// retryEverything shows that nothing is stuck, and that a complete reset rests.
func (r *trial) retryEverything() {
	r.config.manner = manner{}
	a := r.apply(calm, false)
	if !a.exitsZero {
		r.untaintWithoutAJournal()
		r.config.resolve = r.retryOfAll()
		a = r.apply(calm, false)
	}
	if a.isSaved || a.hasSent() || mentions(a.errors, " is held: ") {
		require.True(r, a.exitsZero, "a retry of everything on a calm cluster did not complete the reset")
		r.note("completed")
		r.consume(pick(r, r.config.groups()...))
		require.False(r, r.apply(calm, false).hasSent(), "a complete reset was sent again")
	}
}

// runAnew shows that a new trigger writes each entry once, whatever came before.
func (r *trial) runAnew() {
	c := config{group: r.config.group, trigger: "INC-last", topics: map[string]block{"orders": {target: earliest}}, manner: manner{pinned: r.oneIn(2)}}
	if c.isFleet() {
		c.selection = selection{ids: groups[:2]}
	}
	r.config = c
	a := r.apply(calm, false)
	require.True(r, a.exitsZero, "a new trigger failed: %v", a.errors)
	for _, p := range a.parts {
		for _, key := range a.before.partitionsOf("orders") {
			require.NotNil(r, p.send(key), "a new trigger did not write %s", key)
			require.Equal(r, []kafkatest.Standing{{Start: 0}}, p.send(key).left, "a new trigger did not write %s once", key)
		}
	}
}
