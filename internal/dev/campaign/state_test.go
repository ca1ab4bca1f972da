package campaign

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"
)

// playWithState is one resource, whose state is never lost.
func (r *run) playWithState() {
	for range appliesInARun {
		a := r.step(r.random.IntN(4) > 0)
		if a.saved && r.random.IntN(3) == 0 {
			r.takeADetour()
			continue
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
		if pick(r, true, false) {
			r.emptyGroup()
		}
		for range changes {
			r.changeWorld()
		}
	}
	r.finish()
}

// step applies the configuration, judges that, and keeps the state.
func (r *run) step(withFaults bool) applied {
	faults := calm
	if withFaults {
		faults = (*trouble).inject
	}
	a := r.apply(r.config, r.state, faults)
	r.keep(a)
	return a
}

func (r *run) keep(a applied) {
	r.judge(a)
	if a.saved {
		r.state, r.configs = a.state, append(r.configs, a.config)
	}
}

// takeADetour makes edits that write nothing, and undoes them. Whatever happens to the
// cluster meanwhile, the next apply must be the same as if there had been none.
func (r *run) takeADetour() {
	r.emptyGroup()
	r.tell("without a detour:")
	straight := r.apply(r.config, r.state, (*trouble).refuseEverything).state
	r.tell("the detour:")
	edited := r.config
	for range 1 + r.random.IntN(2) {
		for range r.random.IntN(2) {
			r.changeWorld()
		}
		r.emptyGroup()
		edited = r.edited(edited, false)
		a := r.apply(edited, r.state, (*trouble).refuseEverything)
		// A delete succeeds even so, where there is nothing to delete.
		if r.keep(a); a.saved && r.told.isNews {
			return
		}
	}
	for range r.random.IntN(3) {
		r.changeWorld()
	}
	r.emptyGroup()

	r.tell("the next apply without the detour, and after it:")
	want, got := r.apply(r.config, straight, (*trouble).refuseEverything), r.apply(r.config, r.state, (*trouble).refuseEverything)
	require.Equal(r, want.sent, got.sent, "an edit that wrote nothing was undone, and other writes follow")
	unwritten := strings.NewReplacer("not_attempted", "failed").Replace
	require.Equal(r, unwritten(fmt.Sprint(want.outcomes)), unwritten(fmt.Sprint(got.outcomes)), "an edit that wrote nothing was undone, and the outcomes differ")
	require.Equal(r, want.rollback, got.rollback, "an edit that wrote nothing was undone, and the rollback differs")
	r.seen.add("undone")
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
	if a = r.step(false); a.saved {
		require.True(r, a.complete, "the reset cannot be completed")
		r.consume()
		require.Empty(r, r.step(false).sent, "a complete reset was sent again")
	}
}
