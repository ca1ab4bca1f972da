//go:build bench

package bench

import (
	"crypto/rand"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// kindsOfFleet holds each other kind of fleet against the plain one that writes as many partitions.
func kindsOfFleet(t *testing.T, lab *lab, table *table) {
	const source, sourceOffset = "source", 2
	lab.kafka.SetOffsets(t, source, Topic, slices.Repeat([]int64{sourceOffset}, Partitions)...)
	for _, groups := range []int{100, 1000} {
		f, trigger := fleetReset{lab.newManyResets(t, groups)}, ""
		moveTo := func(offset int, selection string) run {
			defer f.expectAllAt(offset)
			trigger = rand.Text()
			return metered(f.w, func() run { return applyFleet(t, f.w, selection, trigger) })
		}
		withTarget := func(key, value string) string {
			return fmt.Sprintf("group_pattern = \"^many-\"\nall_topics = { %s = %q }", key, value)
		}
		f.seed()
		plain := series{moveTo(0, manyToEarliest)}
		undo := series{moveTo(StartOffset, withTarget("undo", trigger))}
		copied := series{moveTo(sourceOffset, withTarget("from_group", source))}
		table.within("Undo of a fleet of "+count(groups, "group"), undo.times(), "its reset", plain.times(), 2)
		table.within("Fleet of "+count(groups, "group")+" with `from_group`", copied.times(), "`earliest`", plain.times(), 2)
	}
}

// failover restores groups that stand anywhere in a topic into copies of it.
func failover(t *testing.T, lab *lab, table *table) {
	s := lab.newScattered(t, 1000)
	for _, size := range []struct {
		groups  int
		pattern string
	}{{100, "^scattered-000"}, {1000, "^scattered-"}} {
		saver := lab.workspace(t, lab.provider).Configure(backupGuide, size.pattern)
		saver.Run("apply", "-auto-approve").Exits(0)
		restoreBy := func(match string) series {
			return series{s.restoreInto(t, fmt.Sprint(match, size.groups, ".", scatteredTopic), clitest.Output[string](saver, "backup"), match, size.groups)}
		}
		byOffset, byTime := restoreBy("offset"), restoreBy("time")
		table.within("Failover by time of "+count(size.groups, "scattered group"), byTime.times(), "by offset", byOffset.times(), 2)
	}
}

// restoreInto makes a copy of the topic, and checks that each group then stands there as it does in the original.
func (s *scattered) restoreInto(t *testing.T, copied, backup, match string, groups int) run {
	s.fill(t, copied)
	w := s.lab.workspace(t, s.lab.metered)
	w.WriteFile("backup.json", backup)
	selection := fmt.Sprintf("backup = file(\"backup.json\")\nmatch_by = %q\nrename_topics = { %s = %q }", match, scatteredTopic, copied)
	measured := metered(w, func() run { return applyFleet(t, w, selection, rand.Text()) })
	for _, group := range s.groups[:groups] {
		starts := s.lab.kafka.StartOffsets(t, group)
		for partition, saved := range s.starts[group] {
			require.Equal(t, saved, starts[kafkatest.Key(copied, int32(partition))], "%s in partition %d", group, partition)
		}
		// The next backup is to be of the original alone.
		s.lab.kafka.DeleteOffsets(t, group, copied)
	}
	return measured
}
