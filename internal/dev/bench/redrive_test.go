//go:build bench

package bench

import (
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"
)

// copying gives each run an incident of its own, and checks its copies.
func (w *workload) copying(letters int, work func(*incident) run) side {
	return func() run {
		in := w.newIncident(letters)
		measured := work(in)
		in.expectCopies()
		// The next redrive would be refused for this group's sake.
		w.lab.kafka.DeleteGroup(w.t, in.group)
		return measured
	}
}

// redrive is one apply from an empty state, with its plan.
func (l *lab) redrive(in *incident) run { return l.redriveWith(in, "") }

func (l *lab) redriveWith(in *incident, providerArguments string) run {
	w := l.metered.NewWorkspace(in.t, l.providerBlock(providerArguments)).Configure(`data "share_redrive_plan" "all" {
	  group_id          = %q
	  dead_letter_topic = %q
	  timeouts { read = "10m" }
	}
	resource "share_redrive" "all" {
	  plan    = data.share_redrive_plan.all.plan
	  trigger = "bench"
	}`, in.group, in.deadLetterTopic)
	measured := metered(w, func() run { return timed(func() { w.Run("apply", "-auto-approve").Exits(0) }) })
	in.t.Logf("%s: %.2f s, with %.2f s of the provider's CPU and %d MiB",
		in.group, measured.took.Seconds(), measured.provider.CPU.Seconds(), measured.provider.PeakBytes>>20)
	return measured
}

// copyBare is the least that a program with franz-go's defaults must do. It checks and remembers nothing, and reads the source once.
func (in *incident) copyBare() run {
	return timed(func() {
		wanted := in.readLettersBare()
		from := map[int32]kgo.Offset{}
		for partition, offsets := range wanted {
			slices.Sort(offsets)
			from[partition] = kgo.NewOffset().At(offsets[0])
		}
		producer := in.lab.client(in.t)
		defer producer.Close()
		produced, left := kgo.AbortingFirstErrPromise(producer), in.letters
		in.consume(map[string]map[int32]kgo.Offset{in.topic: from}, func(r *kgo.Record) bool {
			if next := wanted[r.Partition]; len(next) > 0 && next[0] == r.Offset {
				wanted[r.Partition], left = next[1:], left-1
				producer.Produce(in.t.Context(), &kgo.Record{Topic: r.Topic, Partition: r.Partition, Key: r.Key, Value: r.Value, Headers: r.Headers}, produced.Promise())
			}
			return left > 0
		})
		require.NoError(in.t, producer.Flush(in.t.Context()))
		require.NoError(in.t, produced.Err())
	})
}

func (in *incident) readLettersBare() map[int32][]int64 {
	wanted, left := map[int32][]int64{}, in.letters
	in.consume(map[string]map[int32]kgo.Offset{in.deadLetterTopic: {0: kgo.NewOffset().AtStart()}}, func(letter *kgo.Record) bool {
		var partition, offset int64
		// A number that is misread shows in the copies.
		for _, header := range letter.Headers {
			switch header.Key {
			case "__dlq.errors.partition":
				partition, _ = strconv.ParseInt(string(header.Value), 10, 32)
			case "__dlq.errors.offset":
				offset, _ = strconv.ParseInt(string(header.Value), 10, 64)
			}
		}
		wanted[int32(partition)] = append(wanted[int32(partition)], offset)
		left--
		return left > 0
	})
	return wanted
}

// recordsPerLetter makes the largest log 4 GB.
const recordsPerLetter = 4

// redrives has one round of what takes long, and of what is only counted.
func redrives(t *testing.T, lab *lab, table *table) {
	const kB, MB, few = 1000, 1000_000, 100
	counted := func(in *incident) run {
		// The large runs have filled the default journal, whose fetches would be counted too.
		return lab.link.count(func() run { return lab.far().redriveWith(in, ownJournal()) })
	}

	small := lab.newWorkload(t, "small", 100_000*recordsPerLetter, kB, noise(), kgo.NoCompression())
	// This also creates the journal, and warms the broker.
	small.copying(10_000, lab.redrive)()
	runs := interleave(t, *rounds, small.copying(100_000, lab.redrive), small.copying(100_000, (*incident).copyBare))
	table.within("Redrive of 100,000 records of 1 kB, with its plan", runs[0].times(), "bare franz-go", runs[1].times(), 3)
	table.fitsMemory("The provider's peak memory in that redrive", runs[0])

	heavy := lab.newWorkload(t, "heavy", 600, MB, noise(), kgo.NoCompression())
	table.fitsMemory("The same for 300 records of 1 MB", series{heavy.copying(300, lab.redrive)()})
	packed := lab.newWorkload(t, "packed", 600, MB, boilerplate(), kgo.ZstdCompression())
	table.fitsMemory("The same if zstd has shrunk those to next to nothing", series{packed.copying(300, lab.redrive)()})

	large := lab.newWorkload(t, "large", 1000_000*recordsPerLetter, kB, noise(), kgo.NoCompression())
	million := series{large.copying(1000_000, lab.redrive)()}
	table.within("Redrive of 1,000,000 records of 1 kB", million.times(), "100,000", runs[0].times(), 12)
	table.fitsMemory("The provider's peak memory in that redrive", million)

	inLarge, inSmall := series{large.copying(few, counted)()}, series{small.copying(few, counted)()}
	table.within("Fetches in a redrive of 100 letters in 4,000,000 records", inLarge.fetches(), "in 400,000", inSmall.fetches(), 1.5)
	table.atMost("The same for each letter", inLarge.figures("%.1f", func(r run) float64 { return float64(r.fetches) / few }), 3)
}
