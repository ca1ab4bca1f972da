//go:build bench

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
)

func farRead(t *testing.T, lab *lab, table *table) {
	far, fleet := lab.far(), lab.fleet(t, 100)
	runs := interleave(t, *rounds, far.plan(t, read{fleet: fleet, byPattern: true, summaryOnly: true, singly: true}), far.toolDescribe(t, fleet))
	table.faster("At 100 ms: plan of 100 groups, `summary_only`, one a request", runs[0], runs[1], 15)
}

func farReset(t *testing.T, lab *lab, table *table) {
	direct, pinned := lab.far().newReset(t, 10), lab.far().newReset(t, 10)
	pinned.plain.WriteFile("provider.tf", lab.far().providerBlock("journal_topic = \"journal-far\"\nexact_positions = true"))
	triggers := 0
	applyPinned := func() run {
		triggers++
		pinned.plain.Configure(`
			data "share_group_offset_plan" "replay" {
			  group_id = %q
			  topics   = { %s }
			}
			resource "share_group_offset_reset" "replay" {
			  plan    = data.share_group_offset_plan.replay.plan
			  trigger = "INC-%d"
			}`, pinned.group, pinned.targets, triggers)
		return pinned.apply()
	}
	applyPinned() // It creates the journal.
	counted := func(work side) side { return func() run { return lab.link.count(work) } }

	runs := interleave(t, *rounds, direct.tool, counted(applyPinned), counted(direct.apply), counted(func() run { return noOpPlan(direct.plain) }))
	table.faster("At 100 ms: apply of a reset of 10 partitions", runs[2], runs[0], 1)
	table.within("The same pinned, with a journal and `exact_positions`", runs[1].times(), "direct, with neither", runs[2].times(), 2)
	table.atMost("At 100 ms: round trips that a no-op plan of one reset waits for", runs[3].roundTrips(), 8)
	t.Logf("round trips of an apply: direct %s, pinned %s", runs[2].roundTrips(), runs[1].roundTrips())
}

// manyResets is one configuration, with a reset for each of some groups on one topic.
type manyResets struct {
	t      *testing.T
	lab    *lab
	w      *clitest.Workspace
	groups []string
}

func (l *lab) newManyResets(t *testing.T, count int) manyResets {
	m := manyResets{t: t, lab: l, w: l.workspace(t, l.metered)}
	for i := range count {
		m.groups = append(m.groups, fmt.Sprintf("many-%d", i))
	}
	m.w.Configure(`resource "share_group_offset_reset" "many" {
	  count    = %d
	  group_id = "many-${count.index}"
	  topics   = { %s = { to = "earliest" } }
	}`, count, Topic)
	return m
}

func (m manyResets) apply() run {
	require.NoError(m.t, os.RemoveAll(filepath.Join(m.w.Dir, "terraform.tfstate")))
	m.lab.seed(m.t, m.groups)
	r := metered(m.w, func() run { return timed(func() { m.w.Run("apply", "-auto-approve").Exits(0) }) })
	require.EqualValues(m.t, len(m.groups)*Partitions*Records, m.lab.kafka.DescribeRaw(m.t, m.groups, 1), "the lag of groups at the earliest offset")
	return r
}

func (m manyResets) plan() run { return metered(m.w, func() run { return noOpPlan(m.w) }) }

// scaleResets has one round, as Terraform takes minutes over the larger apply.
func scaleResets(t *testing.T, lab *lab, table *table) {
	large, small := lab.newManyResets(t, 1000), lab.newManyResets(t, 100)
	runs := interleave(t, 1, large.apply, large.plan, small.apply, small.plan)
	table.scales("Apply of 1,000 resets in one configuration", runs[0], "100", runs[2])
	table.within("The same, the provider's CPU", runs[0].providerCPU(), "100", runs[2].providerCPU(), 12)
	table.scales("No-op plan of those resets", runs[1], "100", runs[3])

	small.w.WriteFile("provider.tf", lab.far().providerBlock(""))
	counted := series{lab.link.count(small.plan)}
	table.atMost("Requests for each reset, in a no-op plan of 100", counted.figures("%.1f", func(r run) float64 { return float64(r.requests) / 100 }), 5)
}
