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

// backUp runs the backup guide from an empty state, and checks that the file has each partition.
func (l *lab) backUp(t *testing.T, cli *clitest.CLI, pattern string, partitions int) side {
	return func() run {
		w := l.workspace(t, cli).Configure(`data "share_group_offsets" "fleet" {
		  group_pattern  = %q
		  with_positions = true
		  summary_only   = true
		  fail_on_error  = true
		}
		output "backup" {
		  value     = data.share_group_offsets.fleet.backup
		  sensitive = true
		}`, pattern)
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
func (l *lab) seedDistinct(t *testing.T) {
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
	}
}

func backups(t *testing.T, lab *lab, table *table) {
	released, err := clitest.BuildRelease(Release, t.TempDir())
	require.NoError(t, err)
	compare := func(work, pattern string, limit float64) {
		runs := interleave(t, *rounds, lab.backUp(t, lab.provider, pattern, 10_000), lab.backUp(t, released, pattern, 10_000))
		table.within(work, runs[0].times(), Release, runs[1].times(), limit)
	}
	lab.newScattered(t, 1000)
	compare("Backup of 1,000 scattered groups", "^scattered-", 1.5)
	lab.seedDistinct(t)
	compare("Backup of 10,000 distinct partitions", "^distinct-", 3)
}
