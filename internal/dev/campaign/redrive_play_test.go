package campaign

import (
	"cmp"
	"flag"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

var redrives = flag.Uint64("redrives", 0, "how many seeds of redrives to run, if not a share of -runs")

func TestNoRedriveBreaksARule(t *testing.T) {
	const fewest = 40
	kind := draw{journal: "journal", runs: cmp.Or(*redrives, max(*runs/5, fewest)), play: playRedrives}
	campaign(t, kind,
		"copied from letters", "copied from the log", "copied a copy", "succeeded", "unknown", "failed", "not_attempted",
		"killed", "dead leader", "raced", "lost state", "new journal", "journal out of reach", "guarded", "refused by the plan", "held", "completed")
}

// redriving is the life of one share_redrive, and of its rivals.
type redriving struct {
	*trial
	redriveWorld
	round int
	// late has the writes that are still on their way.
	late []*kafkatest.Barrier

	// asked is the main pipeline's configuration, and earlier has those to go back to.
	asked   redriveConfig
	earlier []redriveConfig
	// whole is the configuration of the state's run, while no apply has added to that run behind the state's back.
	whole *redriveConfig
	// serial numbers the triggers and the decisions.
	serial int

	runs map[string]*askedFor
}

func playRedrives(t *trial) {
	r := &redriving{trial: t, runs: map[string]*askedFor{}}
	r.createLogs()
	r.asked = r.anotherRun(redriveConfig{})
	for range *steps {
		r.meddleWithRedrive(r.takeStep())
	}
	r.finishRedrive()
	r.landAll()
}

func (r *redriving) takeStep() *redriveApply {
	switch kind := r.random.IntN(16); {
	case kind < 4:
		return r.raceRedrives()
	case kind == 4:
		r.tell("the journal does not answer")
		r.note("journal out of reach")
		defer r.kafka.Inject(r, kafkatest.Fault{API: kafkatest.Fetch, Topic: r.journal, Effect: kafkatest.DropRequest})()
	case kind < 11 && r.whole != nil && r.resource.exists():
		return r.renameJournal()
	}
	own := r.planRedrive(r.asked, r.resource, !r.oneIn(5))
	if r.oneIn(5) {
		r.tell("the plan is saved")
		r.changeLogs()
	}
	return r.applyRedrives(r.someFaults(), own)
}

func (r *redriving) applyCalmly() *redriveApply {
	return r.applyRedrives((*redriveTrouble).none, r.planRedrive(r.asked, r.resource, true))
}

// raceRedrives starts another pipeline at once: under this trigger or another, and perhaps with a later plan.
func (r *redriving) raceRedrives() *redriveApply {
	r.note("raced")
	own := r.planRedrive(r.asked, r.resource, true)
	if r.oneIn(3) {
		r.changeLogs()
	}
	rival := pick(r.trial, r.asked, r.asked, r.withOtherRecords(r.asked), r.anotherRun(r.asked), r.anotherRun(r.asked))
	rival.perSecond = r.somePace()
	faults := pick(r.trial, (*redriveTrouble).none, r.someFaults())
	return r.applyRedrives(neckAndNeck(faults), own, r.planRedrive(rival, pick(r.trial, resource{}, r.resource), true))
}

func (r *redriving) keepState(round []*redriveApply) {
	own := round[0]
	r.resource = own.next
	r.earlier = append(r.earlier, own.asked)
	if len(round) > 1 || own.hasRun && !own.isSaved {
		r.whole = nil
	} else if own.hasRun && mentions(own.warnings, "Redrive \"") || own.isSaved && !own.exitsZero {
		r.whole = &own.asked
	} else if own.asked.trigger != cmp.Or(r.whole, &redriveConfig{}).trigger {
		r.whole = nil
	}
}

// renameJournal leaves the state's run as the only one that anybody remembers. If the apply fails, the name is put back.
func (r *redriving) renameJournal() *redriveApply {
	old, kept := r.journal, r.whole.trigger
	r.era++
	r.journal, r.asked = fmt.Sprint("journal-", r.era), *r.whole
	r.tell("journal_topic is now %s", r.journal)
	// A replacement gets no state, so only its own trigger can be refused.
	if !r.resource.isTainted && !r.oneIn(3) {
		r.asked = r.anotherRun(r.asked)
	}
	own := r.planRedrive(r.asked, r.resource, true)
	if own.refusal != nil {
		r.tell("it is refused, and journal_topic is put back")
		r.journal = old
		return r.applyCalmly()
	}
	r.note("new journal")
	for trigger, run := range r.runs {
		run.isForgotten = run.isForgotten || trigger != kept
	}
	r.earlier = slices.DeleteFunc(r.earlier, func(c redriveConfig) bool { return c.trigger != kept })
	return r.applyRedrives((*redriveTrouble).none, own)
}

func (r *redriving) somePace() int { return pick(r.trial, 0, 0, 2, 3) }

// anotherRun mostly wants the same records.
func (r *redriving) anotherRun(c redriveConfig) redriveConfig {
	r.serial++
	next := redriveConfig{trigger: fmt.Sprint("INC-", r.serial), choice: c.choice, leavesMissing: c.leavesMissing, perSecond: r.somePace()}
	if c.trigger == "" || r.oneIn(2) {
		next.isFromLog = r.oneIn(4)
		next = r.withOtherRecords(next)
	}
	if r.oneIn(3) {
		next.maxRecords = pick(r.trial, 4, 8, 16, 16)
	}
	return next
}

func (r *redriving) withOtherRecords(c redriveConfig) redriveConfig {
	c.toRetries = r.oneIn(2)
	c.only = pick(r.trial, offsetRange{}, offsetRange{}, offsetRange{0, 4}, offsetRange{2, 7})
	c.leavesMissing = c.leavesMissing || c.only != offsetRange{} && !c.isFromLog
	return c
}

// answers has a new decision for each partition.
func (r *redriving) answers(verbs ...string) map[string]string {
	r.serial++
	decisions := map[string]string{}
	for _, key := range r.partitions() {
		decisions[key] = fmt.Sprint(pick(r.trial, verbs...), ":", r.serial)
	}
	return decisions
}

// meddleWithRedrive is what happens between two applies.
func (r *redriving) meddleWithRedrive(last *redriveApply) {
	isHeld := mentions(last.errors, "are held, as they may")
	if isHeld {
		r.note("held")
	}
	switch kind := r.random.IntN(12); {
	case mentions(last.errors, "is refused") && kind > 0:
		r.asked.maxRecords, r.asked.leavesMissing = 0, true
		if mentions(last.errors, "was first used for other records") {
			r.asked = pick(r.trial, r.earlier[max(0, len(r.earlier)-2)], r.anotherRun(r.asked))
		}
	case kind == 1:
		r.asked = pick(r.trial, r.earlier...)
	case kind == 2:
		r.asked = r.withOtherRecords(r.asked)
	case last.exitsZero && kind > 3:
		r.changeLogs()
		r.asked = r.anotherRun(r.asked)
	case mentions(last.errors, "resolve = ") && kind > 4, kind == 3:
		r.asked.resolve = r.answers("retry", "accept")
	case kind < 7:
		r.asked = r.anotherRun(r.asked)
	case kind < 10 && r.asked.toRetries:
		r.expireRetries()
	}
	if run := r.runs[r.asked.trigger]; len(r.copiedBy(r.asked.trigger)) > 0 && !last.exitsZero && r.oneIn(2) {
		// What is left fits either limit, and the whole run only the second.
		r.asked.maxRecords = len(run.plans[0].selected) - pick(r.trial, 1, 1, 0)
	}
	if r.oneIn(4) {
		r.changeLogs()
	}
	switch kind := r.random.IntN(10); {
	case kind < 2:
		r.loseState()
	case kind < 6 && r.resource.exists():
		r.resource.isTainted = kind == 2
		r.tell("the resource is tainted: %t", r.resource.isTainted)
	}
}

// finishRedrive shows that nothing is stuck, that a person is asked only for a reason, and that a complete redrive rests.
func (r *redriving) finishRedrive() {
	r.asked.maxRecords, r.asked.leavesMissing = 0, true
	a := r.applyCalmly()
	if mentions(a.errors, "was first used for other records") || mentions(a.errors, "the journal does not have it") {
		r.asked = r.anotherRun(r.asked)
		r.asked.maxRecords = 0
		a = r.applyCalmly()
	}
	for _, verb := range []string{"retry", "accept"} {
		if a.exitsZero {
			break
		}
		require.True(r, mentions(a.errors, "resolve = "), "a redrive on a calm cluster failed, and asks for no decision")
		require.False(r, mentions(a.errors, fmt.Sprintf("The run %q set out", r.asked.trigger)), "a run waits for itself")
		r.asked.resolve = r.answers(verb)
		a = r.applyCalmly()
	}
	require.True(r, a.exitsZero, "no decision completes the redrive")
	r.note("completed")

	r.finishAll()
	r.reject(2)
	if r.oneIn(2) {
		r.loseState()
	}
	r.landAll()
	copies := len(r.copies)
	require.True(r, r.applyCalmly().exitsZero, "a complete redrive failed")
	require.Len(r, r.copies, copies, "a complete redrive copied more")
}
