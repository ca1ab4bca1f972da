//go:build bench

package bench

import (
	"crypto/rand"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
)

const fleetForm = `data "share_fleet_plan" "all" {
  %s
}
resource "share_fleet_reset" "all" {
  plan    = data.share_fleet_plan.all.plan
  trigger = %q
}`

const manyToEarliest = `group_pattern = "^many-"
all_topics = { to = "earliest" }`

func applyFleet(t *testing.T, w *clitest.Workspace, selection, trigger string) run {
	return applyAnew(t, w.Configure(fleetForm, selection, trigger))
}

// fleetReset is the groups of [manyResets], taken as one fleet.
type fleetReset struct{ manyResets }

func (f fleetReset) applyWith(selection string) run {
	return metered(f.w, func() run { return applyFleet(f.t, f.w, selection, rand.Text()) })
}

func (f fleetReset) seed() {
	for batch := range slices.Chunk(f.groups, 1000) {
		f.lab.seed(f.t, batch)
	}
}

func (f fleetReset) expectAllAt(offset int) {
	var lag int64
	for batch := range slices.Chunk(f.groups, 1000) {
		lag += f.lab.kafka.DescribeRaw(f.t, batch, 1)
	}
	require.EqualValues(f.t, len(f.groups)*Partitions*(Records-offset), lag)
}

// reset follows a backup of where the groups were.
func (f fleetReset) reset() run {
	f.seed()
	saver := f.lab.workspace(f.t, f.lab.provider)
	saver.Configure(`data "share_group_offsets" "all" {
	  group_pattern  = "^many-"
	  with_positions = true
	  summary_only   = true
	  timeouts { read = "10m" }
	}
	output "backup" { value = data.share_group_offsets.all.backup }`).Run("apply", "-auto-approve").Exits(0)
	f.w.WriteFile("backup.json", clitest.Output[string](saver, "backup"))

	defer f.expectAllAt(0)
	return f.applyWith(manyToEarliest)
}

// restore follows reset.
func (f fleetReset) restore() run {
	defer f.expectAllAt(StartOffset)
	return f.applyWith(`backup = file("backup.json")`)
}

// toolForEach times a tenth of the groups, as each is a run of the tool by itself.
func (f fleetReset) toolForEach() (all run) {
	f.groups = f.groups[:len(f.groups)/10]
	f.seed()
	for _, group := range f.groups {
		one, _ := f.lab.tool(f.t, "--reset-offsets", "--group", group, "--topic", Topic, "--to-earliest", "--execute")
		all.took += 10 * one.took
	}
	f.expectAllAt(0)
	return all
}

// resetIn counts the traffic of a workspace that goes through the link.
func (f fleetReset) resetIn(w *clitest.Workspace) side {
	return func() run {
		f.seed()
		defer f.expectAllAt(0)
		return f.lab.link.count(func() run { return applyFleet(f.t, w, manyToEarliest, rand.Text()) })
	}
}

// fleetAgainstTheRelease has one round at a distance, where round trips decide the time. Each side there makes its journal.
func fleetAgainstTheRelease(t *testing.T, lab *lab, table *table) {
	const groups = 500
	f := fleetReset{lab.newManyResets(t, groups)}
	near := lab.provider.NewWorkspace(t, lab.providerBlock(ownJournal()))
	runs := interleave(t, min(*rounds, 3), f.resetIn(near), f.resetIn(lab.releasedWorkspace(t)))
	table.fasterThan("Fleet reset of 500 groups", runs[0], Release, runs[1], 1.5)

	far := lab.provider.NewWorkspace(t, lab.far().providerBlock(ownJournal()))
	runs = interleave(t, 1, f.resetIn(lab.far().releasedWorkspace(t)), f.resetIn(far))
	table.fasterThan("At 100 ms: fleet reset of 500 groups", runs[1], Release, runs[0], 2.5)
	table.atMost("Requests for each group, in that plan and apply", runs[1].requestsEach(groups), 8)
	table.atMost("Connections in that", runs[1].connections(), 80)

	finished := series{lab.link.count(func() run { return noOpPlan(far) })}
	table.atMost("Requests for each group, in a no-op plan of that fleet", finished.requestsEach(groups), 3)
}

// fleets goes from the smallest to the largest, as a pattern matches all that there are. What takes minutes has one round.
func fleets(t *testing.T, lab *lab, table *table) {
	var resets, restores []series
	for _, groups := range []int{100, 1000, 10_000} {
		f := fleetReset{lab.newManyResets(t, groups)}
		runs := interleave(t, min(*rounds, 10_000/groups, 3), f.reset, f.restore)
		resets, restores = append(resets, runs[0]), append(restores, runs[1])
		switch groups {
		case 100:
			table.faster("Fleet reset of 100 groups, against ten times the tool for 10", runs[0], series{f.toolForEach()}, 20)
		case 1000:
			table.fasterThan("Fleet reset of 1,000 groups", runs[0], "as many single resets", series{f.apply()}, 5)
		}
	}
	for i, groups := range []string{"1,000", "10,000"} {
		table.within(fmt.Sprintf("Fleet reset of %s groups", groups), resets[i+1].times(), "a tenth", resets[i].times(), 12)
		table.within(fmt.Sprintf("Restore of %s groups", groups), restores[i+1].times(), "a tenth", restores[i].times(), 12)
	}
	table.within("The provider's CPU in that reset", resets[2].providerCPU(), "a tenth", resets[1].providerCPU(), 12)
	table.fitsIn("The provider's peak memory in that reset", resets[2], 512)
	table.fitsIn("The same in that restore", restores[2], 512)
}
