//go:build bench

package bench

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
)

// fleetReset is the groups of [manyResets], taken as one fleet.
type fleetReset struct{ manyResets }

func (f fleetReset) applyWith(selection string) run {
	f.w.Configure(`data "share_fleet_plan" "all" {
	  %s
	}
	resource "share_fleet_reset" "all" {
	  plan    = data.share_fleet_plan.all.plan
	  trigger = %q
	}`, selection, rand.Text())
	require.NoError(f.t, os.RemoveAll(filepath.Join(f.w.Dir, "terraform.tfstate")))
	return metered(f.w, func() run { return timed(func() { f.w.Run("apply", "-auto-approve").Exits(0) }) })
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
	return f.applyWith("group_pattern = \"^many-\"\nall_topics = { to = \"earliest\" }")
}

// restore follows reset.
func (f fleetReset) restore() run {
	defer f.expectAllAt(StartOffset)
	return f.applyWith(`backup = file("backup.json")`)
}

func (f fleetReset) toolForEach() (all run) {
	f.seed()
	for _, group := range f.groups {
		one, _ := f.lab.tool(f.t, "--reset-offsets", "--group", group, "--topic", Topic, "--to-earliest", "--execute")
		all.took += one.took
	}
	f.expectAllAt(0)
	return all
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
			table.faster("Fleet reset of 100 groups, against the tool for each", runs[0], series{f.toolForEach()}, 20)
		case 1000:
			table.fasterThan("Fleet reset of 1,000 groups", runs[0], "as many single resets", series{f.apply()}, 5)
		}
	}
	for i, groups := range []string{"1,000", "10,000"} {
		table.within(fmt.Sprintf("Fleet reset of %s groups", groups), resets[i+1].times(), "a tenth", resets[i].times(), 12)
		table.within(fmt.Sprintf("Restore of %s groups", groups), restores[i+1].times(), "a tenth", restores[i].times(), 12)
	}
	table.fitsIn("The provider's peak memory in that reset", resets[2], 512)
	table.fitsIn("The same in that restore", restores[2], 512)
}
