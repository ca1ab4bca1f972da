//go:build kafka

package provider_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/copies"
)

const drawsOnRealKafka = 36

// These are the draws of the model in package marks. Kafka's cleaner cannot be told which records
// to remove, so a compacted copy is one that lacks them and has no gaps.
func TestNoDrawnFailoverPassesAnUnfinishedRecord(t *testing.T) {
	t.Parallel()
	for seed, drawn := uint64(0), 0; drawn < drawsOnRealKafka; seed++ {
		d := copies.New(seed, time.Now().Truncate(time.Millisecond))
		if d.KeepsOffsets && d.Has(copies.Compacted) || d.Source.End == 0 {
			continue
		}
		drawn++
		t.Run(fmt.Sprint(seed), func(t *testing.T) { playFailover(newStory(t), d) })
	}
}

func playFailover(s *story, d *copies.Draw) {
	t := s.t
	s.fill(d.Source)
	s.standAsDrawn(d)
	standby := s.onTheStandby()
	s.backUpFor(standby)

	// What is produced on the standby is no older than the backup, unless the draw says so.
	late := time.Since(d.Now).Milliseconds()
	for i, r := range d.Copy.Records {
		if r.Origin == copies.Standby && r.Time > d.Now.UnixMilli() {
			d.Copy.Records[i].Time += late
		}
	}
	d.CloseGaps()
	standby.fill(d.Copy)
	matching := byTime
	if d.KeepsOffsets {
		matching = byOffset
	}
	standby.failOver(matching).Exits(0)
	standby.produce(d.Later)

	// One more record shows that the consumer has got to the end.
	standby.kafka.Produce(t, s.orders, 0, 1)
	received := standby.kafka.DrainThrough(t, s.group, s.orders, d.Whole().End)
	lost, repeats := d.Judge(func(offset int64) bool { return slices.Contains(received, offset) })
	require.Empty(t, lost, d)
	promised := clitest.Attributes[struct{ Plan struct{ Replayed *int64 } }](standby.Workspace, fleetAddress).Plan.Replayed
	require.LessOrEqual(t, repeats, *promised, d)
}

// fill creates the story's topic with a log's offsets.
func (s *story) fill(log copies.Log) {
	var settings texts
	if log.IsRestamped {
		settings = restamping
	}
	first := log.End
	if len(log.Records) > 0 {
		first = log.Records[0].Offset
	}
	s.holding(settings, make([]time.Time, first))
	s.produce(log.Records)
	s.kafka.DeleteRecords(s.t, s.orders, 0, max(log.Start, first))
}

func (s *story) produce(records []copies.Record) {
	var times []time.Time
	for i, r := range records {
		switch {
		case r.Kind == copies.Marker && records[i-1].Kind == copies.Committed:
			s.kafka.ProduceInTransaction(s.t, s.orders, 0, kgo.TryCommit, times...)
		case r.Kind == copies.Marker:
			s.kafka.ProduceInTransaction(s.t, s.orders, 0, kgo.TryAbort, times...)
		default:
			times = append(times, time.UnixMilli(r.Time))
			if isInTransaction := r.Kind != copies.Plain; isInTransaction || i+1 < len(records) && records[i+1].Kind == copies.Plain {
				continue
			}
			s.kafka.ProduceAt(s.t, s.orders, 0, times...)
		}
		times = nil
	}
}

func (s *story) standAsDrawn(d *copies.Draw) {
	if !d.HasOffset {
		s.listWithoutOffset(s.group, s.orders, 1)
		return
	}
	s.kafka.SetOffsets(s.t, s.group, s.orders, d.Resume())
	if len(d.Unfinished) == 0 {
		return
	}
	isToBeTaken := func(r copies.Record) bool {
		return r.Kind != copies.Marker && d.Resume() <= r.Offset && r.Offset < d.Frontier
	}
	taken := slices.DeleteFunc(d.Source.Kept(), func(r copies.Record) bool { return !isToBeTaken(r) })
	s.kafka.ConsumeWith(s.t, s.group, s.orders, len(taken), func(offset int64) kgo.AckStatus {
		if d.IsFinished(offset) {
			return kgo.AckAccept
		}
		return kgo.AckRelease
	})
}
