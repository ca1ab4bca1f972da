package campaign

import (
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

	"terraform.local/kafka/terraform-provider-share/internal/journal"
)

var (
	runs     = flag.Uint64("runs", 120, "how many seeds to run, from 1 up")
	onlySeed = flag.Uint64("seed", 0, "run only this seed")
)

const (
	appliesInARun = 8
	budget        = 2 * time.Minute
)

var alwaysSeen = []string{
	"succeeded", "failed", "unknown", "not_needed", "accepted", "lapsed", "held", "refused by the plan", "refused by the apply",
	"retried", "asked again", "resent", "rolled back", "guarded", "skipped", "pinned", "pinned earlier", "untriggered", "time", "group", "completed",
}

func TestNoRunWithoutAJournalBreaksARule(t *testing.T) {
	campaign(t, func(r *trial) { r.play() }, append(alwaysSeen, "untainted")...)
}

func TestNoRunWithAJournalBreaksARule(t *testing.T) {
	campaign(t, func(r *trial) {
		r.journal = journal.DefaultTopic
		r.play()
	}, append(alwaysSeen, "replaced", "killed", "raced", "lost state", "adopted")...)
}

// campaign fails unless it sees each event: one that never got that far would prove nothing.
func campaign(t *testing.T, play func(*trial), events ...string) {
	var seen tally
	if *onlySeed != 0 {
		playSeed(t, *onlySeed, play, &seen)
		return
	}
	t.Run("seeds", func(t *testing.T) {
		shards := uint64(runtime.GOMAXPROCS(0))
		for shard := range shards {
			t.Run(fmt.Sprint(shard), func(t *testing.T) {
				t.Parallel()
				for seed := shard + 1; seed <= *runs; seed += shards {
					playSeed(t, seed, play, &seen)
				}
			})
		}
	})
	t.Logf("%d runs: %v", *runs, seen.counts)
	for _, event := range events {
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

// trial is one seed's world.
type trial struct {
	*testing.T
	random *rand.Rand
	story  []string
	seen   *tally

	world
	config config
	// configs has each one that was applied, to go back to.
	configs  []config
	resource resource
	ledger   ledger
	// journal is the topic, or "".
	journal string
}

// playSeed also fails if a goroutine is left, as synctest waits for them all.
func playSeed(t *testing.T, seed uint64, play func(*trial), seen *tally) {
	synctest.Test(t, func(t *testing.T) {
		r := &trial{T: t, random: rand.New(rand.NewPCG(seed, 0)), seen: seen, ledger: ledger{}}
		defer func() {
			if t.Failed() || seed == *onlySeed {
				t.Logf("seed %d; replay with: go test ./internal/dev/campaign -seed %[1]d -v\n%s", seed, strings.Join(r.story, "\n"))
			}
		}()
		r.createWorld()
		r.config = r.firstConfig()
		play(r)
	})
}

func (r *trial) tell(format string, args ...any) {
	r.story = append(r.story, fmt.Sprintf(format, args...))
}

func pick[T any](r *trial, choices ...T) T { return choices[r.random.IntN(len(choices))] }
