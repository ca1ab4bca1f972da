package marks_test

import (
	"context"
	"flag"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/copies"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/marks"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

var draws = flag.Uint64("draws", 100_000, "how many failovers to draw")

var orders = names.Partition("orders", 0)

// modelLog answers as a broker does, in pages of a few records.
type modelLog struct {
	copies.Log
	kept []copies.Record
}

func serve(log copies.Log) modelLog { return modelLog{log, log.Kept()} }

func (l modelLog) Open(names.Key) kafka.Fetcher { return l }

func (l modelLog) bounds() kafka.Log { return kafka.Log{Start: l.Start, End: l.End} }

func (l modelLog) Fetch(_ context.Context, offset int64, _ int32) (kafka.Page, error) {
	if offset < l.Start || offset > l.End {
		return kafka.Page{}, &status.Error{Code: status.OffsetOutOfRange}
	}
	page := kafka.Page{Start: l.Start, End: l.End, Next: min(offset+11, l.End), Records: make([]kafka.Record, 0, 11)}
	for _, r := range l.kept {
		if offset <= r.Offset && r.Offset < page.Next {
			page.Records = append(page.Records, kafka.Record{
				Offset: r.Offset, Time: time.UnixMilli(r.Time), IsMarker: r.Kind == copies.Marker, IsAborted: r.Kind == copies.Aborted, IsRestamped: l.IsRestamped,
			})
		}
	}
	return page, nil
}

func (l modelLog) LocateEach(_ context.Context, times map[names.Key][]time.Time) (map[names.Key][]kafka.Located, error) {
	located := map[names.Key][]kafka.Located{}
	for _, at := range times[orders] {
		found := kafka.Located{Offset: place.None}
		if i := slices.IndexFunc(l.kept, func(r copies.Record) bool { return r.Time >= at.UnixMilli() }); i >= 0 {
			found.Offset = l.kept[i].Offset
		}
		located[orders] = append(located[orders], found)
	}
	return located, nil
}

func backUp(t *testing.T, d *copies.Draw) marks.Saved {
	source, resume := serve(d.Source), d.Resume()
	taken, failures, err := marks.Take(t.Context(), source, map[names.Key]kafka.Log{orders: source.bounds()}, map[names.Key][]int64{orders: {resume, d.Frontier}}, d.Now)
	require.NoError(t, err)
	require.Empty(t, failures)
	log := taken[orders]
	require.LessOrEqual(t, len(log.Ladder), marks.MaxRungs)
	return marks.Saved{
		Resume: log.Edge(resume), Frontier: log.Edge(d.Frontier), Marks: log.MarksUpTo(resume), LogStart: d.Source.Start, HadNoOffset: !d.HasOffset,
		Finished: place.Between(resume, d.Frontier).Without(place.SpansOf(d.Unfinished...)),
	}
}

func restore(t *testing.T, how marks.Matching, saved marks.Saved, log copies.Log) (marks.Choice, marks.Evidence) {
	copied := serve(log)
	evidence, failures, err := marks.Examine(t.Context(), copied, map[names.Key]marks.Sought{orders: {How: how, Log: copied.bounds(), Places: []marks.Saved{saved}}})
	require.NoError(t, err)
	require.Empty(t, failures)
	return marks.Choose(how, saved, evidence[orders]), evidence[orders]
}

// The two copies that no times can tell from an honest one.
const (
	timesRecur = "the mark is gone, and its times recur later in the source"
	backdated  = "a record produced on the standby is dated before the mark"
)

// excusesPer100000 keeps a fault from hiding behind an excuse.
var excusesPer100000 = map[string]uint64{timesRecur: 120, backdated: 25}

// excuseFor is empty unless a record was lost in one of those two, by the very mark or record that placed the group.
func excuseFor(lost copies.Record, d *copies.Draw, saved marks.Saved, found marks.Evidence, choice marks.Choice) string {
	at := func(offset int64) copies.Record {
		kept := d.Copy.Kept()
		return kept[slices.IndexFunc(kept, func(r copies.Record) bool { return r.Offset == offset })]
	}
	var used marks.Mark
	if i := slices.IndexFunc(saved.Marks, func(m marks.Mark) bool { return found.Confirmed[m] != marks.Sighting{} }); i >= 0 {
		used = saved.Marks[i]
	}
	isBackdated := lost.Origin == copies.Standby && d.Has(copies.Backdated)

	if d.KeepsOffsets {
		// There a record of the standby must have taken the offset of the witness, and have just its time.
		witness := marks.Record{Offset: used.Offset, Time: used.Time}
		switch {
		case len(choice.Finished) > 0:
			witness = saved.Frontier.Below
		case found.Edges[saved.Resume] == marks.Agrees:
			witness = saved.Resume.Below
		}
		if isBackdated && witness != (marks.Record{}) && at(witness.Offset).Origin == copies.Standby && at(witness.Offset).Time == witness.Time {
			return backdated
		}
		return ""
	}

	if used == (marks.Mark{}) || choice.Offset != found.Confirmed[used].Place {
		return ""
	}
	if isBackdated && lost.Time < used.Time {
		return backdated
	}
	isGone := !slices.ContainsFunc(d.Copy.Kept(), func(r copies.Record) bool { return r.Origin == used.Offset })
	mistaken := at(found.Confirmed[used].Offset)
	if isGone && mistaken.Origin > used.Offset && mistaken.Time == used.Time {
		return timesRecur
	}
	return ""
}

func TestNoRestoreIntoACopyPassesAnUnfinishedRecord(t *testing.T) {
	now := time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)
	seen := map[string]int{}
	for seed := range *draws {
		d := copies.New(seed, now)
		how := marks.ByTime
		if d.KeepsOffsets {
			how = marks.ByOffset
		}
		saved := backUp(t, d)
		choice, evidence := restore(t, how, saved, d.Copy)
		lost, repeats := d.Judge(func(offset int64) bool {
			return offset >= choice.Offset && len(choice.Finished.Within(place.SpansOf(offset))) == 0
		})

		excuse := ""
		for _, r := range lost {
			if excuse = excuseFor(r, d, saved, evidence, choice); excuse == "" {
				t.Fatalf("seed %d loses %+v\n%+v\n%+v\n%v", seed, r, choice, saved, d)
			}
		}
		if repeats > choice.Repeats {
			t.Fatalf("seed %d repeats %d\n%+v\n%+v\n%v", seed, repeats, choice, saved, d)
		}
		// An aborted transaction has no mark, so the nearest can lie a batch further down.
		hasAborted := slices.ContainsFunc(d.Source.Records, func(r copies.Record) bool { return r.Kind == copies.Aborted })
		if d.Timing == copies.Steady && len(d.Flaws) == 0 && !hasAborted && d.HasOffset && d.Resume() > d.Source.Start {
			require.LessOrEqual(t, repeats, saved.Finished.Count()+copies.LargestBatch, "seed %d", seed)
			seen["whole and steady"]++
		}
		for _, event := range append(d.Flaws, excuse, string(choice.Fallback)) {
			seen[event]++
		}
	}
	delete(seen, "")
	t.Logf("%d draws: %v", *draws, seen)
	for excuse, most := range excusesPer100000 {
		require.LessOrEqual(t, uint64(seen[excuse]), most*max(*draws, 100_000)/100_000, excuse)
	}
	for _, fallback := range []marks.Fallback{marks.AtLogStart, marks.OlderMark, marks.UnprovenFinished, marks.NoMark, marks.Unconfirmed, marks.Restamped, marks.Gone, "whole and steady"} {
		require.NotZero(t, seen[string(fallback)], fallback)
	}
}

func TestARestoreIntoTheSameLogIsExact(t *testing.T) {
	for seed := range *draws / 20 {
		d := copies.New(seed, time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC))
		saved := backUp(t, d)
		choice, _ := restore(t, marks.Trusted, saved, d.Source)
		require.Equal(t, marks.Choice{Offset: d.Resume(), Finished: saved.Finished, IsLogStart: !d.HasOffset}, choice, "seed %d", seed)
	}
}

func TestALadderReachesDownALongLog(t *testing.T) {
	const length = 1_000_000
	now := time.Now()
	source := generated{length, now}
	taken, _, err := marks.Take(t.Context(), source, map[names.Key]kafka.Log{orders: {End: length}}, map[names.Key][]int64{orders: {length}}, now)
	require.NoError(t, err)
	var distances []int64
	for _, rung := range taken[orders].Ladder {
		distances = append(distances, length-rung.Offset)
	}
	require.Equal(t, []int64{16, 64, 256, 1024, 4096, 16384, 65536, 262144}, distances)
}

func TestARungThatCannotBeReadIsLeftOutAndAPlaceIsNot(t *testing.T) {
	const length = 1_000_000
	now := time.Now()
	for name, hangs := range map[string]bool{"at once": false, "after hanging": true} {
		take := func(place int64) (marks.Taken, marks.Failures, error) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			source := tiered{generated{length, now}, length - 2000, hangs}
			taken, failures, err := marks.Take(ctx, source, map[names.Key]kafka.Log{orders: {End: length}}, map[names.Key][]int64{orders: {place}}, now)
			return taken[orders], failures, err
		}
		taken, failures, err := take(length)
		require.NoError(t, err, name)
		require.Empty(t, failures, name)
		require.EqualValues(t, length-1, taken.Places[length].Mark.Offset, name)
		require.Len(t, taken.Ladder, 4, name)
		require.True(t, taken.LacksRungs, name)

		_, failures, _ = take(length - 3000)
		require.Contains(t, failures, orders, name)
	}
}

// tiered cannot serve the offsets below local.
type tiered struct {
	generated
	local int64
	hangs bool
}

func (l tiered) Open(names.Key) kafka.Fetcher { return l }

func (l tiered) Fetch(ctx context.Context, offset int64, size int32) (kafka.Page, error) {
	if offset >= l.local {
		return l.generated.Fetch(ctx, offset, size)
	}
	if l.hangs {
		<-ctx.Done()
	}
	return kafka.Page{}, &status.Error{Code: status.Cancelled}
}

// generated is a log with a record for each millisecond up to now.
type generated struct {
	end int64
	now time.Time
}

func (g generated) Open(names.Key) kafka.Fetcher { return g }

func (g generated) Fetch(_ context.Context, offset int64, _ int32) (page kafka.Page, _ error) {
	for page.Next = offset; page.Next < min(offset+10, g.end); page.Next++ {
		page.Records = append(page.Records, kafka.Record{Offset: page.Next, Time: g.now.Add(time.Duration(page.Next-g.end) * time.Millisecond)})
	}
	return page, nil
}

func (generated) LocateEach(context.Context, map[names.Key][]time.Time) (map[names.Key][]kafka.Located, error) {
	return nil, nil
}
