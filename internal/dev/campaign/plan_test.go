package campaign

import (
	"strings"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
)

// plan is what a reviewer saw of the pinned form.
type plan struct {
	pin       *reset.Pin
	willWrite map[string]int64
	// world is the truth when the plan was read.
	world snapshot
	// isOld is true if the cluster has changed since.
	isOld bool
}

// planned reads the plan of a pinned configuration, on a calm cluster.
func (r *run) planned(c config, state []byte) runner {
	if !c.pinned {
		return runner{config: c, state: state}
	}
	client, spec := r.connect("plan"), c.spec()
	defer client.Close()
	selection := request.Spec{Group: spec.Group, Topics: spec.Topics, AllTopics: spec.AllTopics, Clamp: spec.Clamp, Direction: spec.Direction}
	pin, err := newEngine(client, nil).Pin(r.Context(), selection)
	require.NoError(r, err)
	saved, err := pin.Encode()
	require.NoError(r, err)
	p := &plan{willWrite: map[string]int64{}, world: r.observe(c.group)}
	p.pin, err = reset.DecodePin(saved)
	require.NoError(r, err)
	for key, offset := range p.pin.WillWrite(spec, r.decode(state)) {
		p.willWrite[key.String()] = offset
	}
	r.tell("plan: will write %v", p.willWrite)
	return runner{c, state, p}
}

// plannedEarlier can let the cluster change between the plan and its apply.
func (r *run) plannedEarlier(c config, state []byte) runner {
	runner := r.planned(c, state)
	if c.pinned && r.random.IntN(3) == 0 {
		r.changeWorld()
		runner.plan.isOld = true
	}
	return runner
}

// A pinned reset sends nothing but what its plan showed, to the log that it showed, and
// only in its direction.
func (r *run) whatRunsIsWhatWasReviewed(a applied) {
	if a.plan == nil {
		return
	}
	for key, offsets := range a.sent {
		require.Contains(r, a.plan.willWrite, key, "it was sent, and not planned")
		first := topicOf(key) + ":0"
		require.Equal(r, a.plan.world.places[first].generation, a.before.places[first].generation, "%s was planned for another log", key)
		for _, offset := range offsets {
			require.True(r, isDelete(key) || offset == a.plan.willWrite[key], "%s was sent with %d", key, offset)
		}
		if r.seen.add("pinned"); a.plan.isOld {
			r.seen.add("pinned earlier")
		}
		if at := a.before.places[key]; a.isAlone && at.start >= 0 {
			direction := a.config.onlyDirection()
			require.False(r, direction == request.BackOnly && offsets[0] >= at.progress, "%s did not go back", key)
			require.False(r, direction == request.ForwardOnly && offsets[0] <= at.start, "%s did not go forward", key)
		}
	}
}

// lapses has, for each entry that a user was told had lapsed, what resolve then had for it.
type lapses map[once]string

// Under continue nothing is left to run by itself, and what has lapsed is sent only when asked.
func (l lapses) judge(r *run, a applied) {
	for key := range a.sent {
		if was, hasLapsed := l[a.once(key)]; hasLapsed {
			decision := a.config.resolve[key]
			require.True(r, strings.HasPrefix(decision, "retry") && decision != was, "%s had lapsed, and nobody asked", key)
			r.seen.add("revived")
		}
	}
	if !a.saved {
		return
	}
	// An unreadable journal also stops an apply that has nothing left to write.
	require.False(r, a.stopped && a.complete && (r.journal == "" || !a.trouble.injected), "a refused reset is complete")
	for id := range l {
		if id != a.once(id.key) || a.outcomes[id.key] != "lapsed" {
			delete(l, id)
		}
	}
	for key, outcome := range a.outcomes {
		if a.config.continues && a.sent[key] != nil {
			require.NotEqual(r, "failed", outcome, "%s is left for the next apply", key)
		}
		if _, known := l[a.once(key)]; outcome == "lapsed" && !known {
			l[a.once(key)] = a.config.resolve[key]
		}
	}
}
