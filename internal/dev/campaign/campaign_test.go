package campaign

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

var (
	runs     = flag.Uint64("runs", 120, "how many seeds to run, from 1 up")
	onlySeed = flag.Uint64("seed", 0, "run only this seed")
)

const (
	appliesInARun = 7
	budget        = 2 * time.Minute
)

func TestNoRunBreaksThePromise(t *testing.T) {
	if *onlySeed != 0 {
		playSeed(t, *onlySeed, &tally{})
		return
	}
	var seen tally
	t.Run("seeds", func(t *testing.T) {
		shards := uint64(runtime.GOMAXPROCS(0))
		for shard := range shards {
			t.Run(fmt.Sprint(shard), func(t *testing.T) {
				t.Parallel()
				for seed := shard + 1; seed <= *runs; seed += shards {
					playSeed(t, seed, &seen)
				}
			})
		}
	})
	t.Logf("%d runs: %v", *runs, seen.counts)
	// A campaign that never got as far as these would prove nothing.
	for _, event := range []string{"succeeded", "failed", "unknown", "not_attempted", "refused", "retried", "held", "decided", "resent", "backed out"} {
		require.NotZero(t, seen.counts[event], "no apply was %s", event)
	}
}

type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(event string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.counts == nil {
		t.counts = map[string]int{}
	}
	t.counts[event]++
}

// run is one seed's world.
type run struct {
	*testing.T
	random *rand.Rand
	story  []string
	seen   *tally

	world
	config config
	// state is the encoded record, or nil before the first apply that saved one.
	state []byte
	model model
}

// playSeed also fails if a goroutine is left, as synctest waits for them all.
func playSeed(t *testing.T, seed uint64, seen *tally) {
	synctest.Test(t, func(t *testing.T) {
		r := &run{T: t, random: rand.New(rand.NewPCG(seed, 0)), seen: seen}
		defer func() {
			if t.Failed() || seed == *onlySeed {
				t.Logf("replay with: go test ./internal/dev/campaign -seed %d -v\n%s", seed, strings.Join(r.story, "\n"))
			}
		}()
		r.createWorld()
		r.config = config{group: groups[0], topics: map[string]block{"orders": r.randomBlock(true)}}
		r.config.topics["payments"] = block{target: request.Target{Kind: request.ToEarliest}}
		var lastGood config
		for range appliesInARun {
			results := r.apply(r.random.IntN(4) > 0)
			// A finished reset needs an edit to do more. An unfinished one is most at
			// risk from what happens before its retry.
			edits, changes := r.random.IntN(2), r.random.IntN(3)
			if results != nil && results.Complete {
				edits, changes, lastGood = 1+r.random.IntN(2), r.random.IntN(2), r.config
			}
			for range edits {
				r.edit()
			}
			if lastGood.group != "" && results != nil && !results.Complete && r.random.IntN(5) == 0 {
				r.config = lastGood
			}
			if pick(r, true, false) {
				r.emptyGroup()
			}
			for range changes {
				r.changeWorld()
			}
		}
		r.finish()
	})
}

func (r *run) tell(format string, args ...any) {
	r.story = append(r.story, fmt.Sprintf(format, args...))
}

func pick[T any](r *run, choices ...T) T { return choices[r.random.IntN(len(choices))] }

// apply does what the resource does, with a new client as each Terraform run has.
// It returns the results, or nil if nothing was saved.
func (r *run) apply(withFaults bool) *shown {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	before := r.observe()
	trouble := &trouble{run: r, cancel: cancel}
	if withFaults {
		trouble.inject()
	}

	var prior history.Log
	if r.state != nil {
		var err error
		prior, err = history.Decode(r.state)
		require.NoError(r, err)
	}
	client, err := kafka.New(kafka.Config{Seeds: r.kafka.Addresses(), Options: r.kafka.ClientOptions()})
	require.NoError(r, err)
	report, err := reset.NewEngine(client, shareoffsets.New(client), time.Now).Apply(ctx, reset.Job{Spec: r.config.spec(), Prior: prior, Budget: budget, Progress: trouble.progress})
	client.Close()
	trouble.end()
	require.Zero(r, r.kafka.Connections().Open, "connections left open")

	a := applied{before: before, after: r.observe(), trouble: trouble, writes: map[string][]int64{}}
	a.cancelled = history.Decide(r.config.spec(), prior).Cancels != ""
	for _, id := range groups {
		for _, write := range r.kafka.WriteLog(id)[before.writes[id]:] {
			require.Equal(r, r.config.group, id, "another group was written")
			a.writes[write.Key] = append(a.writes[write.Key], write.Offset)
		}
	}
	r.tell("apply %v\n    wrote %v", r.config, a.writes)

	if err != nil || len(report.Problems) > 0 {
		r.tell("    refused: %v %v", err, report.Problems)
		r.seen.add("refused")
		require.Empty(r, a.writes, "a run that was refused wrote")
		require.True(r, withFaults || r.model.mayBeRefused(r.config, before), "a run was refused for no reason")
		return nil
	}
	a.results = show(report.Log.Results())
	r.tell("    outcomes %v %v", a.results.Outcomes, a.results.Errors)
	next := r.model.judge(r, a)
	if r.state == nil && report.Log.NothingWritten() {
		require.Empty(r, a.writes, "a run that left no state wrote")
		return nil
	}
	r.state, err = report.Log.Encode()
	require.NoError(r, err)
	r.model = next
	return &a.results
}

// finish shows that no request has been lost on the way: on a calm cluster, asking
// for what is held completes the reset, and after that nothing is written.
func (r *run) finish() {
	r.emptyGroup()
	results := r.apply(false)
	if results == nil {
		return
	}
	r.config.resolve = map[string]string{}
	for key := range results.Errors {
		r.config.resolve[key] = "retry:999"
	}
	if results = r.apply(false); results != nil {
		require.True(r, results.Complete, "the reset cannot be completed")
		r.consume()
		writes := len(r.kafka.WriteLog(r.config.group))
		r.apply(false)
		require.Len(r, r.kafka.WriteLog(r.config.group), writes)
	}
}

// shown is the resource's results.
type shown struct {
	Outcomes, Errors map[string]string
	StartOffsets     map[string]int64
	Complete         bool
}

func show(results history.Results) shown {
	s := shown{map[string]string{}, map[string]string{}, map[string]int64{}, results.Complete()}
	for _, e := range results.Entries {
		key := e.Key.String()
		if s.Outcomes[key], s.StartOffsets[key] = wording.Outcome(e), e.Offset; !e.IsSettled() {
			s.Errors[key] = wording.Error(e)
		}
	}
	return s
}
