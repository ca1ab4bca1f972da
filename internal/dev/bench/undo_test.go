//go:build bench

package bench

import (
	"crypto/rand"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

const aboveTheHole = 1000

// holed is a group that has finished all of a topic of the same name, but for each partition's first record.
type holed struct {
	t          *testing.T
	lab        *lab
	name       string
	partitions int32
	w          *clitest.Workspace
	trigger    string
}

func (l *lab) newHoled(t *testing.T, name string, partitions int32, recordBytes int, cli *clitest.CLI) *holed {
	l.kafka.CreateTopic(t, name, partitions, 0)
	byPartition, value := map[names.Key]acknowledge.Acknowledgements{}, make([]byte, recordBytes)
	for partition := range partitions {
		records := make([]*kgo.Record, 1+aboveTheHole)
		for i := range records {
			records[i] = &kgo.Record{Topic: name, Partition: partition, Value: value}
		}
		l.kafka.ProduceRecords(t, records...)
		byPartition[names.Partition(name, partition)] = acknowledge.Acknowledgements{Accept: place.Between(1, 1+aboveTheHole)}
	}
	l.kafka.SetOffsets(t, name, name, slices.Repeat([]int64{0}, int(partitions))...)

	client, err := kafka.New(kafka.Config{Seeds: l.kafka.Addresses()})
	require.NoError(t, err)
	defer client.Close()
	sessions := acknowledge.New(client, position.NewReader(client, shareoffsets.New(client), position.Always))
	_, err = sessions.Run(t.Context(), acknowledge.Job{Group: name, Partitions: byPartition})
	require.NoError(t, err)
	h := &holed{t: t, lab: l, name: name, partitions: partitions, w: l.workspace(t, cli)}
	h.expectLag(1)
	return h
}

func (h *holed) expectLag(each int32) {
	require.EqualValues(h.t, h.partitions*each, h.lab.kafka.DescribeRaw(h.t, []string{h.name}, 1))
}

// apply starts from an empty state.
func (h *holed) apply(target string) run {
	h.trigger = rand.Text()
	h.w.Configure(directForm, h.name, h.name+" = "+target, h.trigger)
	return applyAnew(h.t, h.w)
}

func (h *holed) replay() run {
	defer h.expectLag(1 + aboveTheHole)
	return h.apply(`{ to = "earliest" }`)
}

func (h *holed) undo() run {
	defer h.expectLag(1)
	return h.apply(fmt.Sprintf("{ undo = %q }", h.trigger))
}

func exactUndo(t *testing.T, lab *lab, table *table) {
	small := lab.newHoled(t, "holed", 100, 100, lab.provider)
	runs := interleave(t, *rounds, small.replay, small.undo)
	table.within("Exact undo of 100 partitions, with 1,000 offsets above each hole", runs[1].times(), "a plain reset", runs[0].times(), 3)

	large := lab.newHoled(t, "holed-large", 20, 100_000, lab.metered)
	large.replay()
	table.fitsMemory("The provider's peak memory in such an undo of 20 partitions, with records of 100 kB", series{metered(large.w, large.undo)})
}
