package campaign

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// playWithState is one resource, whose state is never lost.
func (r *run) playWithState() {
	for range appliesInARun {
		a := r.step(r.random.IntN(4) > 0)
		if a.saved && !a.hasLapsedWhole() && r.random.IntN(3) == 0 {
			r.takeADetour()
			continue
		}
		if a.saved && r.random.IntN(5) == 0 {
			r.removeARefusedTrigger()
		}
		// A finished reset needs an edit to do more. An unfinished one is most at
		// risk from what happens before its retry.
		edits, changes := r.random.IntN(2), r.random.IntN(3)
		if a.complete {
			edits, changes = 1+r.random.IntN(2), r.random.IntN(2)
		}
		for range edits {
			r.config = r.edited(r.config, true)
		}
		if r.random.IntN(5) == 0 {
			r.config.manner = r.randomManner()
		}
		if pick(r, true, false) {
			r.emptyGroup()
		}
		for range changes {
			r.changeWorld()
		}
	}
	r.finish()
}

// hasLapsedWhole is true if a topic lapsed before its partitions were known. A retry of
// it turns it into partitions for good, so it is no detour.
func (a applied) hasLapsedWhole() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(a.outcomes)), func(key string) bool {
		return isDelete(key) && a.config.target(key).Kind != request.Delete
	})
}

// step applies the configuration, judges that, and keeps the state.
func (r *run) step(withFaults bool) applied {
	faults, plan := calm, r.planned
	if withFaults {
		faults, plan = (*trouble).inject, r.plannedEarlier
	}
	a := r.applyTogether(faults, plan(r.config, r.state))[0]
	r.keep(a)
	return a
}

func (r *run) keep(a applied) {
	r.judge(a)
	r.lapses.judge(r, a)
	if a.saved {
		r.state, r.configs = a.next, append(r.configs, a.config)
	}
}

// takeADetour makes edits that write nothing, and undoes them. Whatever happens to the
// cluster meanwhile, the next apply must be the same as if there had been none.
func (r *run) takeADetour() {
	r.emptyGroup()
	r.tell("without a detour:")
	straight := r.apply(r.config, r.state, (*trouble).refuseEverything)
	r.tell("the detour:")
	edited, otherRuns, sawTheRunThatWrote := r.config, map[[2]string]bool{}, false
	askedAgain := map[string]bool{}
	for range 1 + r.random.IntN(2) {
		for range r.random.IntN(2) {
			r.changeWorld()
		}
		r.emptyGroup()
		edited = r.edited(edited, false)
		a := r.apply(edited, r.state, (*trouble).refuseEverything)
		if edited.group != r.config.group || edited.trigger != r.config.trigger {
			otherRuns[[2]string{edited.group, edited.trigger}] = true
		}
		sawTheRunThatWrote = sawTheRunThatWrote || !r.told.startsAnew(edited)
		for key := range a.sent {
			askedAgain[key] = askedAgain[key] || r.config.resolve[key] != "" && !slices.Contains([]string{"", r.config.resolve[key]}, edited.resolve[key])
		}
		// Even so, a delete succeeds where there is nothing to delete, and a direction settles.
		if r.keep(a); a.saved && (r.told.isNews || a.settlesFor(r.config, straight)) {
			return
		}
	}
	// State is bounded, as documented: two later runs can push out one that has written nothing.
	outcomes := slices.Collect(maps.Values(straight.outcomes))
	hasWritten := slices.Contains(outcomes, "succeeded") || slices.Contains(outcomes, "unknown")
	if !hasWritten && len(otherRuns) > 1 {
		return
	}
	for range r.random.IntN(3) {
		r.changeWorld()
	}
	r.emptyGroup()

	r.tell("the next apply without the detour, and after it:")
	want, got := r.apply(r.config, straight.next, (*trouble).refuseEverything), r.apply(r.config, r.state, (*trouble).refuseEverything)
	// A refused retry stays in force only until another one acts. Putting it back may then leave the entry held.
	maps.DeleteFunc(want.sent, func(key string, _ []int64) bool { return askedAgain[key] && got.sent[key] == nil })
	require.Equal(r, want.sent, got.sent, "an edit that wrote nothing was undone, and other writes follow")
	// A retry that is refused under continue lapses, and so stays held under another name.
	unwritten := strings.NewReplacer("not_attempted", "failed", "lapsed", "failed").Replace
	require.Equal(r, unwritten(fmt.Sprint(want.outcomes)), unwritten(fmt.Sprint(got.outcomes)), "an edit that wrote nothing was undone, and the outcomes differ")
	// A trigger that has written nothing keeps the rollback that the run before it showed last.
	if !sawTheRunThatWrote || !r.told.startsAnew(r.config) {
		require.Equal(r, want.rollback, got.rollback, "an edit that wrote nothing was undone, and the rollback differs")
	}
	r.seen.add("undone")
}

// removeARefusedTrigger has an edit refused under a new trigger, and compares removing just
// the trigger with leaving it. None of that is kept.
func (r *run) removeARefusedTrigger() {
	removed := r.edited(r.config, false)
	triggered := removed
	triggered.trigger, removed.trigger = "INC-0", ""
	r.emptyGroup()
	r.tell("a refused trigger, then the same, and the same without it:")
	refused := r.apply(triggered, r.state, (*trouble).refuseEverything)
	if !refused.saved {
		return
	}
	r.changeWorld()
	r.emptyGroup()
	want, got := r.apply(triggered, refused.next, (*trouble).refuseEverything), r.apply(removed, refused.next, (*trouble).refuseEverything)
	for key := range got.sent {
		// The run before the trigger has its own topics, partitions and decisions.
		if _, isShared := want.outcomes[key]; isShared && !want.stopped && removed.resolve[key] == "" {
			require.Contains(r, want.sent, key, "removing a trigger starts what leaving it would not")
			r.seen.add("untriggered")
		}
	}
}

// settlesFor reports whether an apply found an entry of another configuration newly not needed.
func (a applied) settlesFor(c config, earlier applied) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(a.outcomes)), func(key string) bool {
		return a.outcomes[key] == "not_needed" && earlier.outcomes[key] != "not_needed" && a.config.target(key) == c.target(key)
	})
}

// finish shows that no request has been lost on the way: on a calm cluster, asking
// for what is held completes the reset, and after that nothing is written.
func (r *run) finish() {
	r.emptyGroup()
	a := r.step(false)
	if !a.saved {
		return
	}
	r.config.resolve = map[string]string{}
	for key := range a.outcomes {
		r.config.resolve[key] = "retry:999"
	}
	if a = r.step(false); r.config.resolve["*"] != "" && !a.stopped {
		// all_topics can turn out to have a topic that had lapsed under its own name.
		r.config.resolve = maps.Clone(r.config.resolve)
		for key := range a.outcomes {
			r.config.resolve[key] = "retry:999"
		}
		a = r.step(false)
	}
	if !a.stopped {
		require.True(r, a.complete, "the reset cannot be completed")
		r.consume()
		require.Empty(r, r.step(false).sent, "a complete reset was sent again")
	}
}
