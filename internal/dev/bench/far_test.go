//go:build bench

package bench

import (
	"testing"
)

func farRead(t *testing.T, lab *lab, table *table) {
	far, fleet := lab.far(), lab.fleet(t, 100)
	runs := interleave(t, *rounds, far.plan(t, read{fleet: fleet, byPattern: true}), far.toolDescribe(t, fleet))
	table.faster("At 100 ms: read of 100 groups by pattern, with rows", runs[0], runs[1], 15)
}

func farReset(t *testing.T, lab *lab, table *table) {
	direct, pinned := lab.far().newReset(t, 10), lab.far().newReset(t, 10)
	pinned.isPinned = true
	bare := lab.far().newReset(t, 10).useProvider("journal_enabled = false\nexact_positions = false")
	pinned.apply() // It creates the journal.
	counted := func(work side) side { return func() run { return lab.link.count(work) } }

	runs := interleave(t, *rounds, direct.tool, counted(pinned.apply), counted(direct.apply), counted(func() run { return noOpPlan(direct.plain) }), bare.apply)
	table.faster("At 100 ms: apply of a reset of 10 partitions", runs[2], runs[0], 1.1)
	table.within("The same pinned", runs[1].times(), "direct, with no journal and no exact positions", runs[4].times(), 2)
	table.atMost("At 100 ms: round trips that a no-op plan of one reset waits for", runs[3].roundTrips(), 8)
	t.Logf("round trips of an apply: direct %s, pinned %s", runs[2].roundTrips(), runs[1].roundTrips())
	t.Logf("a direct apply: %s requests on %s connections", runs[2].requestsEach(1), runs[2].connections())
}
