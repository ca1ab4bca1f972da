//go:build bench

package bench

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/backup"
	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
)

const backupGuide = `data "share_group_offsets" "fleet" {
  group_pattern  = %q
  with_positions = true
  summary_only   = true
  fail_on_error  = true
}
output "backup" {
  value     = data.share_group_offsets.fleet.backup
  sensitive = true
}`

// backUp runs the backup guide from an empty state, and checks that the file has each partition.
func (l *lab) backUp(t *testing.T, cli *clitest.CLI, pattern string, partitions int) side {
	return func() run {
		w := l.workspace(t, cli).Configure(backupGuide, pattern)
		measured := timed(func() { w.Run("apply", "-auto-approve").Exits(0) })
		document, err := backup.Decode(clitest.Output[string](w, "backup"))
		require.NoError(t, err)
		marked := 0
		for id, group := range document.Groups {
			for key := range group.Partitions {
				marked += min(1, len(document.Saved(id, key).Marks))
			}
		}
		// A group at its log's first record has no mark.
		require.InEpsilon(t, partitions, marked, 0.01)
		return measured
	}
}

// seedDistinct gives each of 10 groups a topic of 1,000 partitions, with 300 records in each. The groups stand anywhere in those.
func (l *lab) seedDistinct(t *testing.T) (groups []string) {
	const topics, partitions, records, batch = 10, 1000, 300, 100
	random, began := rand.New(rand.NewPCG(1, 0)), time.Now().Add(-time.Hour)
	for i := range topics {
		name := fmt.Sprint("distinct-", i)
		l.kafka.CreateTopic(t, name, partitions, 0)
		for first := 0; first < records; first += batch {
			var all []*kgo.Record
			for partition := range int32(partitions) {
				for offset := first; offset < first+batch; offset++ {
					all = append(all, &kgo.Record{Topic: name, Partition: partition, Timestamp: began.Add(time.Duration(offset) * time.Second), Value: make([]byte, 100)})
				}
			}
			l.kafka.ProduceRecords(t, all...)
		}
		starts := make([]int64, partitions)
		for partition := range starts {
			starts[partition] = random.Int64N(records + 1)
		}
		l.kafka.SetOffsets(t, name, name, starts...)
		groups = append(groups, name)
	}
	return groups
}

// restoreDistinct backs those groups up, rewinds them, and checks that a restore puts each partition back.
func (l *lab) restoreDistinct(t *testing.T, groups []string) (backedUp, restored run) {
	saver := l.workspace(t, l.metered).Configure(backupGuide, "^distinct-")
	backedUp = metered(saver, func() run { return timed(func() { saver.Run("apply", "-auto-approve").Exits(0) }) })
	saved := map[string]map[string]int64{}
	for _, group := range groups {
		saved[group] = l.kafka.StartOffsets(t, group)
		l.kafka.SetOffsets(t, group, group, make([]int64, len(saved[group]))...)
	}

	w := l.workspace(t, l.metered).Configure(`data "share_fleet_plan" "all" {
	  backup = file("backup.json")
	}
	resource "share_fleet_reset" "all" {
	  plan    = data.share_fleet_plan.all.plan
	  trigger = "bench"
	}`)
	w.WriteFile("backup.json", clitest.Output[string](saver, "backup"))
	restored = metered(w, func() run { return timed(func() { w.Run("apply", "-auto-approve").Exits(0) }) })
	for _, group := range groups {
		require.Equal(t, saved[group], l.kafka.StartOffsets(t, group))
	}
	return backedUp, restored
}

func backups(t *testing.T, lab *lab, table *table) {
	compare := func(work, pattern string, limit float64) {
		runs := interleave(t, *rounds, lab.backUp(t, lab.provider, pattern, 10_000), lab.backUp(t, lab.released(), pattern, 10_000))
		table.within(work, runs[0].times(), Release, runs[1].times(), limit)
	}
	lab.newScattered(t, 1000)
	compare("Backup of 1,000 scattered groups", "^scattered-", 1.5)
	groups := lab.seedDistinct(t)
	compare("Backup of 10,000 distinct partitions", "^distinct-", 3)

	backedUp, restored := lab.restoreDistinct(t, groups)
	table.fitsIn("The provider's peak memory in that backup", series{backedUp}, 512)
	table.fitsIn(fmt.Sprintf("The same in its restore, which took %s", series{restored}.times()), series{restored}, 512)
}
