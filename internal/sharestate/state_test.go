package sharestate

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kbin"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// model is a state with a cell for each offset.
type model struct {
	start int64
	cells [60]*Range
}

func (m *model) apply(c change) {
	if c.replaces {
		*m = model{}
	}
	if c.Start != place.None {
		m.start = c.Start
	}
	for _, r := range c.Ranges {
		for offset := r.First; offset <= r.Last; offset++ {
			if old := m.cells[offset]; old == nil || r.Count > old.Count || r.Count == old.Count && r.Delivery > old.Delivery {
				m.cells[offset] = &r
			}
		}
	}
	clear(m.cells[:m.start])
}

func (m *model) isFinished(offset int64) bool {
	return offset < m.start || m.cells[offset] != nil && (m.cells[offset].Delivery == 2 || m.cells[offset].Delivery == 4)
}

func randomChange(random *rand.Rand, isSnapshot bool) change {
	c := change{State: State{Start: random.Int64N(20)}, replaces: isSnapshot, complete: place.None}
	if !isSnapshot && random.IntN(3) == 0 {
		c.Start = place.None
	}
	for next := random.Int64N(30); next < 50 && random.IntN(5) > 0; {
		r := Range{next, next + random.Int64N(8), Delivery(random.IntN(5)), int16(random.IntN(3))}
		c.Ranges, next = append(c.Ranges, r), r.Last+1+random.Int64N(3)
	}
	return c
}

func encode(c change) (kind int16, value []byte) {
	kind, value = update, make([]byte, 2+4)
	if c.replaces {
		kind, value = snapshot, kbin.AppendInt32(value, c.Epoch)
	}
	if value = kbin.AppendInt64(kbin.AppendInt32(value, 0), c.Start); c.replaces {
		value = append(value, make([]byte, 16)...)
	}
	value = kbin.AppendCompactArrayLen(value, len(c.Ranges))
	for _, r := range c.Ranges {
		value = append(kbin.AppendInt16(kbin.AppendInt8(kbin.AppendInt64(kbin.AppendInt64(value, r.First), r.Last), int8(r.Delivery)), r.Count), 0)
	}
	return kind, kbin.AppendInt32(append(value, 1, 0, 4), int32(c.complete))
}

// log serves a few records at a time, and counts them.
type log struct {
	records []kafka.Record
	served  int
}

func (l *log) add(key string, kind int16, value []byte) {
	l.records = append(l.records, kafka.Record{Offset: int64(len(l.records)), Key: append(kbin.AppendInt16(nil, kind), key...), Value: value})
}

func (l *log) write(c change) {
	kind, value := encode(c)
	l.add("key", kind, value)
}

func (l *log) pad(records int) {
	for range records {
		l.add("another key", update, nil)
	}
}

func (l *log) Fetch(_ context.Context, offset int64, _ int32) (kafka.Page, error) {
	page := l.records[offset:min(offset+700, int64(len(l.records)))]
	l.served += len(page)
	return kafka.Page{Records: page, Next: offset + int64(len(page))}, nil
}

func (l *log) read(t *testing.T, described Described) Result {
	w := &wanted{described: described}
	require.NoError(t, search{"key": w}.readBack(t.Context(), l, kafka.Log{End: int64(len(l.records))}, max(0, int64(len(l.records))-firstStretch)))
	return w.result(nil)
}

func TestReadingBackGivesWhatReplayingForwardDoes(t *testing.T) {
	for seed := range uint64(300) {
		random, l, m := rand.New(rand.NewPCG(seed, 0)), &log{}, &model{}
		for i := range 1 + random.IntN(12) {
			c := randomChange(random, i == 0 || random.IntN(8) == 0)
			l.write(c)
			l.pad([]int{0, 0, 1, firstStretch}[random.IntN(4)])
			m.apply(c)
		}

		result := l.read(t, Described{Start: m.start})
		require.Nil(t, result.Err, "seed %d", seed)
		var finished, frontier int64
		for offset := range int64(len(m.cells)) {
			if m.isFinished(offset) {
				finished, frontier = finished+1, offset+1
			}
			require.Equal(t, m.isFinished(offset), result.State.NextUnfinished(offset) > offset, "seed %d, offset %d", seed, offset)
			require.Equal(t, finished, result.State.Finished(0, offset+1), "seed %d, offset %d", seed, offset)
			require.Equal(t, cmp.Or(m.cells[offset], &Range{}).Count, result.State.DeliveryCount(offset), "seed %d, offset %d", seed, offset)
		}
		require.Equal(t, frontier, result.State.Frontier(), "seed %d", seed)
	}
}

var tenFinished = change{State: State{Epoch: 3, Start: 5, Ranges: []Range{{5, 14, Acknowledged, 1}}}, replaces: true, complete: 10}

func TestAReadStopsAtTheSnapshot(t *testing.T) {
	l := &log{}
	l.pad(100_000)
	l.write(tenFinished)
	require.Equal(t, &tenFinished.State, l.read(t, Described{5, 10, 10}).State)
	require.Equal(t, firstStretch, l.served)
}

func TestAReadGoesOnPastAShortFirstStretch(t *testing.T) {
	l := &log{}
	l.write(tenFinished)
	l.pad(10 * othersWrites)
	w, end := &wanted{described: Described{Start: place.None}}, int64(len(l.records))
	require.NoError(t, search{"key": w}.readBack(t.Context(), l, kafka.Log{End: end}, end-othersWrites))
	require.Equal(t, &tenFinished.State, w.result(nil).State)
}

func TestOnlyAWholeReadShowsThatAKeyHasNoOffset(t *testing.T) {
	joined := change{State: State{Start: place.None}, replaces: true}
	for name, c := range map[string]struct {
		write func(*log)
		want  bool
	}{
		"no record":       {func(*log) {}, true},
		"only joined":     {func(l *log) { l.write(joined) }, true},
		"deleted":         {func(l *log) { l.write(tenFinished); l.add("key", snapshot, nil) }, true},
		"an offset":       {func(l *log) { l.write(tenFinished) }, false},
		"acknowledged":    {func(l *log) { l.write(joined); l.write(change{State: tenFinished.State, complete: 10}) }, false},
		"no snapshot":     {func(l *log) { l.write(change{State: State{Start: place.None}}) }, false},
		"a newer type":    {func(l *log) { l.write(joined); l.add("other", 2, nil) }, false},
		"a newer version": {func(l *log) { l.write(joined); l.add("key", update, []byte{0, 1}) }, false},
	} {
		l := &log{}
		l.pad(1)
		c.write(l)
		require.Equal(t, c.want, l.read(t, Described{Start: place.None}).HasNoOffset, name)
	}
	require.False(t, new(wanted).result(&status.Error{Code: status.LeaderNotAvailable}).HasNoOffset, "a read that failed")
}

func TestAStateIsUsedOnlyIfItCanBeTrusted(t *testing.T) {
	_, value := encode(tenFinished)
	for name, c := range map[string]struct {
		then func(*log)
		want string
	}{
		"consumers have moved on": {func(l *log) {
			l.write(change{State: State{Start: 15, Ranges: []Range{{15, 15, Archived, 1}}}, complete: 1})
		}, ""},
		"a newer Kafka adds a tagged field": {func(l *log) {
			l.add("key", snapshot, slices.Concat(value[:len(value)-7], []byte{2}, value[len(value)-6:], []byte{9, 1, 0}))
		}, ""},
		"a newer version": {func(l *log) { l.add("key", update, []byte{0, 1}) }, "version 1"},
		"a newer type":    {func(l *log) { l.add("other", 2, nil) }, "type of record"},
		"a cut record":    {func(l *log) { l.add("key", snapshot, value[:len(value)-1]) }, "cannot be decoded"},
		"a longer record": {func(l *log) { l.add("key", snapshot, append(slices.Clone(value), 0)) }, "cannot be decoded"},
		"a tombstone":     {func(l *log) { l.add("key", snapshot, nil) }, "deleted"},
		"no snapshot": {func(l *log) {
			l.records[0].Key[1] = byte(update)
			_, l.records[0].Value = encode(change{State: tenFinished.State})
		}, "no snapshot"},
		"another count": {func(l *log) { l.records = nil; l.write(change{State: State{Start: 5}, replaces: true}) }, "does not agree"},
		"a wrong count": {func(l *log) { l.write(change{State: State{Start: 5}, complete: 9}) }, "Kafka counts 9"},
	} {
		t.Run(name, func(t *testing.T) {
			l := &log{}
			l.write(tenFinished)
			c.then(l)
			result := l.read(t, Described{5, 10, 10})
			if c.want == "" {
				require.Nil(t, result.Err)
			} else {
				require.Nil(t, result.State)
				require.ErrorContains(t, result.Err, c.want)
			}
		})
	}
}

// topic is a log in which each letter is an offset: a record, an aborted one, a marker or a gap.
type topic string

func (l topic) Fetch(_ context.Context, offset int64, _ int32) (kafka.Page, error) {
	page := kafka.Page{Next: min(offset+3, int64(len(l)))}
	for ; offset < page.Next; offset++ {
		if kind := l[offset]; kind != '.' {
			page.Records = append(page.Records, kafka.Record{Offset: offset, IsAborted: kind == 'a', IsMarker: kind == 'm'})
		}
	}
	return page, nil
}

func TestOnlyOffsetsWithNothingToDeliverAreTakenForAborted(t *testing.T) {
	// Offsets 0 and 1 are with a consumer, and as many as the aborted ones.
	stored := State{Ranges: []Range{{2, 3, Acknowledged, 1}}}
	for count, want := range map[int64][]int64{2: {0, 1, 6, 7, 8, 9}, 4: {0, 1, 8, 9}, 5: {0, 1, 8}, 6: nil} {
		result, err := withAborted(t.Context(), topic("rrrma.amra"), stored, count)
		require.NoError(t, err)
		if want == nil {
			require.ErrorContains(t, result.Err, "in no aborted transaction")
			continue
		}
		var unfinished []int64
		for next := result.State.NextUnfinished(0); next < 10; next = result.State.NextUnfinished(next + 1) {
			unfinished = append(unfinished, next)
		}
		require.Equal(t, want, unfinished)
	}
}

func FuzzDecode(f *testing.F) {
	for seed := range uint64(20) {
		kind, value := encode(randomChange(rand.New(rand.NewPCG(seed, 0)), seed%2 == 0))
		f.Add(kind == snapshot, value)
		f.Add(kind != snapshot, value[:len(value)/2])
	}
	f.Fuzz(func(t *testing.T, isSnapshot bool, value []byte) {
		c := tenFinished.then(decode(map[bool]int16{true: snapshot, false: update}[isSnapshot], value))
		if c.err != nil || c.Start == place.None {
			return
		}
		next := c.Start
		for _, r := range c.Ranges {
			require.True(t, next <= r.First && r.First <= r.Last, "the ranges are out of order: %v", c.Ranges)
			next = r.Last + 1
		}
		require.True(t, c.NextUnfinished(0) <= c.Progress() && c.Progress() <= c.Frontier())
	})
}
