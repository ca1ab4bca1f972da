package campaign

import (
	"fmt"
	"maps"
	"slices"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// play is the life of one resource. Only with a journal can its state and its process not be relied on.
func (r *trial) play() {
	for range appliesInARun {
		faults := pick(r, calm, calm, (*trouble).inject, (*trouble).inject, (*trouble).inject, (*trouble).refuseEverything)
		if r.journal != "" && pick(r, true, false, false) {
			faults = pick(r, (*trouble).kill, (*trouble).kill, (*trouble).troubleTheJournal)
		}
		var a applied
		if r.journal != "" && r.random.IntN(4) == 0 {
			a = r.race(faults)
		} else {
			a = r.step(faults, r.random.IntN(3) == 0)
		}
		r.meddle(a)
	}
	r.finish()
}

// step plans and applies the configuration. The cluster can change in between.
func (r *trial) step(faults func(*trouble), isDelayed bool) applied {
	own := r.plan(r.config, r.resource)
	if isDelayed {
		r.changeWorld()
		own.isOld = true
	}
	return r.keep(r.applyTogether(faults, own))
}

// race starts another pipeline at once, with or without a copy of the state.
func (r *trial) race(faults func(*trouble)) applied {
	r.seen.add("raced")
	rival := pick(r, r.config, r.config, r.edited(r.config))
	rival.group = r.config.group
	together := func(t *trouble) {
		t.holdIntents()
		faults(t)
	}
	return r.keep(r.applyTogether(together, r.plan(r.config, r.resource), r.plan(rival, pick(r, resource{}, r.resource))))
}

func (r *trial) keep(all []applied) applied {
	r.judge(all)
	r.resource = all[0].next
	r.configs = append(r.configs, r.config)
	return all[0]
}

// meddle is what happens between two applies. A finished reset needs an edit to do more.
// An unfinished one is most at risk from what happens before its retry.
func (r *trial) meddle(last applied) {
	edits, changes := pick(r, 0, 0, 1), r.random.IntN(3)
	if last.exitsZero || last.refusal != "" {
		edits, changes = 1+r.random.IntN(2), r.random.IntN(2)
	}
	switch choice := r.random.IntN(10); {
	case choice < 2 && r.journal != "":
		r.tell("the state is lost")
		r.seen.add("lost state")
		r.resource = resource{}
	case choice == 2 && r.resource.record != nil:
		r.tell("the resource is tainted")
		r.resource.isTainted = true
	case choice == 3:
		r.config = pick(r, r.configs...)
	case choice == 4, choice == 5:
		r.config.manner = r.randomManner()
	}
	for range edits {
		r.config = r.edited(r.config)
	}
	for range changes {
		r.changeWorld()
	}
	if r.random.IntN(4) > 0 {
		r.emptyGroup()
	}
}

// finish shows that nothing has been lost on the way, and that nothing is stuck.
func (r *trial) finish() {
	r.emptyGroup()
	r.config.manner = manner{}
	r.step(calm, false)

	r.config.resolve = map[string]string{"*": "retry:999"}
	for _, key := range slices.Concat(slices.Collect(maps.Keys(r.resource.outcomes)), slices.Collect(maps.Keys(r.observe(r.config.group).places))) {
		r.config.resolve[key], r.config.resolve[topicOf(key)] = "retry:999", "retry:999"
	}
	if a := r.step(calm, false); a.refusal == "" {
		require.True(r, a.exitsZero, "a retry of everything on a calm cluster did not complete the reset")
		r.seen.add("completed")
		r.consume()
		require.Empty(r, r.step(calm, false).sent, "a complete reset was sent again")
	}

	toFirst := block{target: request.Target{Kind: request.ToEarliest}}
	r.config = config{group: r.config.group, trigger: "INC-last", topics: map[string]block{"orders": toFirst}, manner: manner{pinned: pick(r, true, false)}}
	want := map[string][]int64{}
	for partition := range r.ends["orders"] {
		want[kafkatest.Key("orders", int32(partition))] = []int64{0}
	}
	a := r.step(calm, false)
	require.Equal(r, want, a.writes, fmt.Sprint("a new trigger did not write each entry once: ", a.refusal))
	require.True(r, a.exitsZero)
}
