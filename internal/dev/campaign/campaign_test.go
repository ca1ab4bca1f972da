package campaign

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
)

var (
	runs      = flag.Uint64("runs", 100, "how many seeds to run")
	firstSeed = flag.Uint64("from", 1, "the first seed")
	onlySeed  = flag.Uint64("seed", 0, "run only this seed, and tell its story")
	steps     = flag.Int("steps", 4, "how many steps a run has before its ending")
	keepGoing = flag.Bool("keep-going", false, "go on after a seed has failed")
)

var alwaysSeen = []string{
	"succeeded", "failed", "unknown", "not_needed", "accepted", "lapsed", "held", "refused by the plan", "refused by the apply",
	"retried", "asked again", "resent", "rolled back", "guarded", "dropped", "pinned", "pinned earlier", "untriggered", "completed",
	"wrote to_datetime", "wrote from_group", "wrote skip", "exact positions", "alters raise the epoch", "a low delivery limit",
	"wrote start_at", "started a sibling", "a start failed",
}

// TestMain collects garbage seldom: a run keeps next to nothing, and would start a collection every few milliseconds.
func TestMain(m *testing.M) {
	ballast := make([]byte, 32<<20)
	m.Run()
	runtime.KeepAlive(ballast)
}

func TestNoRunWithoutAJournalBreaksARule(t *testing.T) {
	campaign(t, draw{"", *runs, (*trial).play}, append(alwaysSeen, "untainted")...)
}

func TestNoRunWithAJournalBreaksARule(t *testing.T) {
	seen := campaign(t, draw{"journal", *runs, (*trial).play}, append(alwaysSeen,
		"replaced", "killed", "raced", "lost state", "adopted", "new journal", "journal out of reach",
		"wrote a fleet", "wrote undo", "wrote restore", "restored into a copy", "saved an undo")...)
	if *onlySeed == 0 {
		require.GreaterOrEqual(t, 3*seen[beyondOneReset], int(*runs), "fewer than a third of the runs %s", beyondOneReset)
	}
}

const beyondOneReset = "wrote a fleet, an undo, a skip or a restore"

// draw is a kind of run, and how many of them to play.
type draw struct {
	journal string
	runs    uint64
	play    func(*trial)
}

// campaign counts the runs that had each event. It fails unless some run had each
// of those listed: one that never got that far would prove nothing.
func campaign(t *testing.T, kind draw, events ...string) map[string]int {
	if *onlySeed != 0 {
		playSeed(t, *onlySeed, kind)
		return nil
	}
	var (
		mu    sync.Mutex
		seen  = map[string]int{}
		taken atomic.Uint64
	)
	work := func(shard *testing.T) {
		shard.Parallel()
		for n := taken.Add(1); n <= kind.runs && (*keepGoing || !t.Failed()); n = taken.Add(1) {
			had := playSeed(shard, *firstSeed+n-1, kind)
			mu.Lock()
			for event := range had {
				seen[event]++
			}
			mu.Unlock()
		}
	}
	t.Run("seeds", func(t *testing.T) {
		for shard := range runtime.GOMAXPROCS(0) {
			t.Run(fmt.Sprint(shard), work)
		}
	})
	if t.Failed() && !*keepGoing {
		t.FailNow()
	}
	t.Logf("of %d runs: %v", kind.runs, seen)
	for _, event := range events {
		require.NotZero(t, seen[event], "no run had the event %q", event)
	}
	return seen
}

// trial is one seed's run.
type trial struct {
	*testing.T
	random *rand.Rand
	story  []string
	seen   map[string]bool

	world
	// journal is the topic, or "". era counts the journals that came before it.
	journal string
	era     int

	// config and resource are those of the main pipeline. configs has each that it has
	// applied under this journal, to go back to.
	config   config
	resource resource
	configs  []config

	// shareGroups has the state of each group's share_group, which startRandom makes the draws for.
	shareGroups map[string]started
	startRandom *rand.Rand

	// history has every plan that was applied, and ledger what the judge has made of them.
	history []*applied
	ledger  ledger
}

// playSeed also fails if a goroutine is left, as synctest waits for them all.
func playSeed(t *testing.T, seed uint64, kind draw) map[string]bool {
	r := &trial{random: rand.New(rand.NewPCG(seed, 0)), seen: map[string]bool{}, journal: kind.journal, ledger: ledger{}}
	r.shareGroups, r.startRandom = map[string]started{}, rand.New(rand.NewPCG(seed, 1))
	play := func(t *testing.T) {
		r.T = t
		defer func() {
			if t.Failed() || seed == *onlySeed {
				test, _, _ := strings.Cut(t.Name(), "/")
				t.Logf("seed %d; replay with: go test ./internal/dev/campaign -v -run %s -seed %[1]d\n%[3]s", seed, test, strings.Join(r.story, "\n"))
			}
		}()
		kind.play(r)
	}
	if *keepGoing {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { synctest.Test(t, play) })
	} else {
		synctest.Test(t, play)
	}
	return r.seen
}

func (r *trial) tell(format string, args ...any) {
	r.story = append(r.story, fmt.Sprintf(format, args...))
}

func (r *trial) note(event string) { r.seen[event] = true }

// oneIn is true once in n draws.
func (r *trial) oneIn(n int) bool { return r.random.IntN(n) == 0 }

func pick[T any](r *trial, choices ...T) T { return choices[r.random.IntN(len(choices))] }
