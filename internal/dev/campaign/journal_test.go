package campaign

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// once is what a journal writes once, ever.
type once struct {
	group, trigger, key string
	target              request.Target
}

// everWritten is the truth about a cluster with a journal, whoever wrote.
type everWritten struct {
	// decisions has, for each thing that was written, what resolve had at each write.
	decisions map[once][]string
	// asked has whatever any configuration so far has stood for.
	asked map[once]bool
	// before is where the group stood, for what was written the first time that it was asked for.
	before map[once]place
}

// playWithJournal is a reset with a trigger, whose state and process cannot be relied on.
func (r *run) playWithJournal() {
	r.journal, r.config.trigger = "journal", "INC-1"
	ever := everWritten{map[once][]string{}, map[once]bool{}, map[once]place{}}
	step := func(faults func(*trouble), runners ...runner) applied {
		all := r.applyTogether(faults, runners...)
		for _, a := range all {
			ever.judgeWrites(r, a)
		}
		for _, a := range all {
			ever.judgeResults(r, a)
		}
		r.lapses.judge(r, all[0])
		if r.configs = append(r.configs, r.config); all[0].saved {
			r.state = all[0].next
		}
		return all[0]
	}

	for range appliesInARun {
		faults := pick(r, calm, (*trouble).inject, (*trouble).inject, (*trouble).kill, (*trouble).kill, (*trouble).troubleTheJournal)
		if r.random.IntN(3) > 0 {
			step(faults, r.plannedEarlier(r.config, r.state))
		} else {
			r.seen.add("raced")
			rival := pick(r, r.config, r.config, r.withATrigger(r.edited(r.config, true)))
			rival.group = r.config.group
			step(func(t *trouble) { t.holdIntents(); faults(t) }, r.planned(r.config, r.state), r.planned(rival, pick(r, nil, r.state)))
		}
		r.meddle()
	}

	r.emptyGroup()
	calmStep := func() applied { return step(calm, r.planned(r.config, r.state)) }
	r.config.resolve = map[string]string{}
	for key := range calmStep().outcomes {
		r.config.resolve[key] = "retry:999"
	}
	if a := calmStep(); a.saved && !a.stopped && len(a.outcomes) == len(r.config.resolve) {
		require.True(r, a.complete, "the reset cannot be completed")
		r.state = nil
		again := calmStep()
		// What an override took out of all_topics, only the state knew.
		require.True(r, len(again.sent) == 0 || r.config.allTopics != block{}, "a complete reset was sent again")
	}
}

func calm(*trouble) {}

func (r *run) withATrigger(c config) config {
	c.trigger = cmp.Or(c.trigger, r.config.trigger)
	return c
}

// meddle is what happens between two applies.
func (r *run) meddle() {
	switch r.random.IntN(6) {
	case 0, 1:
		r.tell("the state is lost")
		r.seen.add("lost state")
		r.state, r.lapses = nil, lapses{}
	case 3:
		r.config.manner = r.randomManner()
	case 2:
		r.tell("the configuration is reverted")
		r.seen.add("reverted")
		r.config = pick(r, r.configs...)
	}
	for range r.random.IntN(3) {
		r.config = r.withATrigger(r.edited(r.config, true))
	}
	for range r.random.IntN(2) {
		r.changeWorld()
	}
	if r.random.IntN(4) > 0 {
		r.emptyGroup()
	}
}

func (a applied) once(key string) once {
	return once{a.config.group, a.config.trigger, key, a.config.target(key)}
}

// One group, trigger, entry and target is written once, and once more for each new retry.
func (e everWritten) judgeWrites(r *run, a applied) {
	for key, offsets := range a.writes {
		id, decision := a.once(key), a.config.resolve[key]
		if earlier, written := e.decisions[id]; written {
			require.True(r, strings.HasPrefix(decision, "retry") && !slices.Contains(earlier, decision), "%s was written again, and nobody asked", key)
			r.seen.add("asked again")
		}
		e.decisions[id] = append(e.decisions[id], decision)

		allowed := 1 + a.trouble.turnsAway
		if a.trouble.mayForget {
			allowed++
		}
		require.LessOrEqual(r, len(offsets), allowed, "%s was written too often", key)
		if a.isAlone && !e.asked[id] && !isDelete(key) {
			e.before[id] = a.before.places[key]
		}
	}
	for key := range a.before.places {
		e.asked[a.once(key)] = true
	}
}

// A success was written by someone, a failure by nobody, and the rollback is from before the first write.
func (e everWritten) judgeResults(r *run, a applied) {
	require.True(r, !a.stopped || a.trouble.injected || a.mayBeRefused(), "an apply was refused for no reason")
	for key, outcome := range a.outcomes {
		r.seen.add(outcome)
		_, written := e.decisions[a.once(key)]
		switch outcome {
		case "succeeded":
			require.True(r, written || isDelete(key), "%s succeeded, and was never written", key)
			if a.sent[key] == nil {
				r.seen.add("adopted")
			}
		case "failed", "not_attempted", "lapsed", "not_needed":
			require.Empty(r, a.writes[key], "%s is %s, and was written", key, outcome)
			continue
		case "accepted":
			continue
		}
		if before, known := e.before[a.once(key)]; known && before.start >= 0 && before.generation == a.after.places[key].generation {
			require.Contains(r, a.rollback, key)
			require.GreaterOrEqual(r, a.rollback[key], before.start, "the rollback of %s is from another time", key)
			require.LessOrEqual(r, a.rollback[key], before.progress, "the rollback of %s loses records", key)
			r.seen.add("rolled back")
		}
	}
}

// kill ends the process at some step of the protocol, with nothing saved.
func (t *trouble) kill() {
	t.injected, t.isPrompt = true, pick(t.run, true, false)
	die := func() {
		t.killed.Store(true)
		t.interrupt()
		t.disconnect()
	}
	api, skip, moment := pick(t.run, kafkatest.Produce, kafkatest.Produce, kafkatest.Alter, kafkatest.Delete), t.random.IntN(2), t.random.IntN(3)
	t.tell("  fault: killed at request %d of API %d, moment %d", skip, api, moment)
	if api != kafkatest.Produce {
		skip = 0
	}
	t.install(api, kafkatest.Fault{Skip: skip, Times: 1, Effect: []kafkatest.Effect{kafkatest.Before(die), kafkatest.After(die), kafkatest.Before(die)}[moment]})
	if moment == 2 {
		t.install(api, kafkatest.Fault{Skip: skip, Times: 1, Effect: kafkatest.DropRequest})
	}
}

func (t *trouble) troubleTheJournal() {
	t.injected = true
	api, skip, times := pick(t.run, kafkatest.Produce, kafkatest.Produce, kafkatest.Fetch), t.random.IntN(3), pick(t.run, 1, 0)
	effect := t.random.IntN(3)
	t.tell("  fault: effect %d on API %d of the journal, after %d, %d times", effect, api, skip, times)
	t.install(api, kafkatest.Fault{Skip: skip, Times: times, Effect: []kafkatest.Effect{kafkatest.DropRequest, kafkatest.DropReply, kafkatest.DelayReply(15 * time.Second)}[effect]})
}

// holdIntents lets both runners read the journal before either adds to it.
func (t *trouble) holdIntents() {
	t.install(kafkatest.Produce, kafkatest.Fault{Times: 2, Effect: kafkatest.Before(func() { time.Sleep(time.Second) })})
}
