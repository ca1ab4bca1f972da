//go:build bench

package bench

import (
	"flag"
	"fmt"
	"testing"
)

var rounds = flag.Int("rounds", 5, "how often to time each side of a ratio; the largest sizes get about half")

// TestSpeed has a subtest for each part of the table. The fleet only grows, and
// Kafka's tool reads all of it, so their order matters.
func TestSpeed(t *testing.T) {
	programs, table := build(t), &table{}
	defer func() { fmt.Printf("\n%s\n\n%s\n", programs.describe(), table) }()

	lab, closeLab := programs.sharedLab(t)

	for _, groups := range []int{1, 100, 1000} {
		t.Run(fmt.Sprintf("tool-read-%d", groups), func(t *testing.T) {
			fleet := lab().fleet(t, groups)
			work, manner := read{fleet: fleet, byPattern: true, summaryOnly: groups > 100}, "with rows"
			if work.summaryOnly {
				manner = "`summary_only`"
			}
			runs := interleave(t, *rounds, lab().plan(t, work), lab().toolDescribe(t, fleet))
			table.faster(fmt.Sprintf("Read of %s by pattern, %s", count(groups, "group"), manner), runs[0], runs[1], 3)
		})
		if groups == 100 {
			t.Run("far-read", func(t *testing.T) { farRead(t, lab(), table) })
		}
	}

	t.Run("listing-1000", func(t *testing.T) { listing(t, lab(), table, 1000) })
	t.Run("floor", func(t *testing.T) { againstTheFloor(t, lab(), table) })

	for _, size := range []struct {
		partitions int
		factor     float64
	}{{10, 2.5}, {1000, 2}} {
		t.Run(fmt.Sprintf("tool-reset-%d", size.partitions), func(t *testing.T) {
			r := lab().newReset(t, size.partitions)
			// These are short enough for one pause of the broker to decide a round.
			runs := interleave(t, 3*(*rounds), r.apply, r.tool)
			table.faster("Apply of a reset of "+count(size.partitions, "partition"), runs[0], runs[1], size.factor)
		})
	}

	t.Run("far-reset", func(t *testing.T) { farReset(t, lab(), table) })
	t.Run("many", func(t *testing.T) { requestsOfMany(t, lab(), table) })
	t.Run("undo", func(t *testing.T) { exactUndo(t, lab(), table) })
	t.Run("journal", func(t *testing.T) { withAJournal(t, lab(), table) })

	fewerRounds := (*rounds + 1) / 2
	t.Run("scale-read", func(t *testing.T) {
		plan := func(groups int) side {
			return lab().meteredPlan(t, read{fleet: lab().fleet(t, groups), summaryOnly: true, singly: true})
		}
		runs := interleave(t, fewerRounds, plan(10_000), plan(1000))
		table.scales("Plan of 10,000 groups, `summary_only`, one a request", runs[0], runs[1])
		table.fitsMemory("The provider's peak memory in that plan", runs[0])
	})
	t.Run("listing-10000", func(t *testing.T) { listing(t, lab(), table, 10_000) })
	t.Run("scale-reset", func(t *testing.T) {
		large, small := lab().newReset(t, 10_000), lab().newReset(t, 1000)
		released := lab().releasedWorkspace(t)
		runs := interleave(t, fewerRounds, large.meteredApply, large.meteredPlan, small.meteredApply, small.meteredPlan, func() run {
			large.applyIn(released)
			return noOpPlan(released)
		})
		table.scales("Apply of a reset of 10,000 partitions", runs[0], runs[2])
		table.scales("No-op plan of that reset", runs[1], runs[3])
		table.fasterThan("No-op plan of a reset of 10,000 partitions", runs[1], Release, runs[4], 2)
		table.within("The provider's CPU in that plan", runs[1].providerCPU(), "Terraform's", runs[1].terraformCPU(), 1)
	})
	// That broker's heap is full by now.
	closeLab()

	lab, closeLab = programs.sharedLab(t)
	t.Run("audit", func(t *testing.T) { afterFleets(t, lab(), table) })
	t.Run("kinds", func(t *testing.T) { kindsOfFleet(t, lab(), table) })
	t.Run("failover", func(t *testing.T) { failover(t, lab(), table) })
	t.Run("resources", func(t *testing.T) { groupResources(t, lab(), table) })
	t.Run("files", func(t *testing.T) { offsetFiles(t, lab(), table) })
	closeLab()

	t.Run("waves", func(t *testing.T) { fleetAgainstTheRelease(t, programs.newLab(t), table) })
	t.Run("fleet", func(t *testing.T) { fleets(t, programs.newLab(t), table) })
	t.Run("positions", func(t *testing.T) { positions(t, programs.newLab(t), table) })
	t.Run("dead-letters", func(t *testing.T) { deadLetters(t, programs.newLab(t), table) })
	t.Run("backup", func(t *testing.T) { backups(t, programs.newLab(t), table) })
	t.Run("redrive", func(t *testing.T) { redrives(t, programs.newLab(t), table) })
}

// againstTheFloor sends one group a request. With more, the broker's stall would decide each ratio by chance.
func againstTheFloor(t *testing.T, lab *lab, table *table) {
	rows := read{fleet: lab.fleet(t, 1000), singly: true}
	summary := read{fleet: rows.fleet, singly: true, summaryOnly: true}
	runs := interleave(t, *rounds,
		lab.raw(t, rows), lab.query(t, rows), lab.stubPlan(t, rows), lab.plan(t, rows), lab.stubPlan(t, summary), lab.plan(t, summary))
	raw := runs[0]
	table.within("Query of 1,000 groups without Terraform, one a request", runs[1].times(), "raw requests", raw.times(), 1.15)
	table.within("Plan of 1,000 groups with rows, one a request", runs[3].times(), "the floor", raw.plus(runs[2]).times(), 1.2)
	table.within("Plan of 1,000 groups, `summary_only`, one a request", runs[5].times(), "the floor", raw.plus(runs[4]).times(), 1.2)
}
