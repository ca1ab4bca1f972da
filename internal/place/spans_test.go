package place

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSpansBehaveAsSetsOfOffsets(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func() (offsets []int64) {
		for offset := range int64(30) {
			if random.IntN(3) > 0 {
				offsets = append(offsets, offset)
			}
		}
		return offsets
	}
	for range 500 {
		a, b := some(), some()
		var either, both, onlyA []int64
		for offset := range int64(30) {
			inA, inB := slices.Contains(a, offset), slices.Contains(b, offset)
			if inA || inB {
				either = append(either, offset)
			}
			if inA && inB {
				both = append(both, offset)
			}
			if inA && !inB {
				onlyA = append(onlyA, offset)
			}
		}
		var listed []int64
		for _, span := range SpansOf(a...) {
			for offset := span.First; offset <= span.Last; offset++ {
				listed = append(listed, offset)
			}
		}
		require.Equal(t, a, listed)
		require.EqualValues(t, len(a), SpansOf(a...).Count())
		require.Equal(t, SpansOf(either...), Union(SpansOf(a...), SpansOf(b...)))
		require.Equal(t, SpansOf(both...), SpansOf(a...).Within(SpansOf(b...)))
		require.Equal(t, SpansOf(onlyA...), SpansOf(a...).Without(SpansOf(b...)))
		require.False(t, SpansOf(onlyA...).Overlaps(SpansOf(b...)))
		require.Equal(t, len(both) > 0, SpansOf(a...).Overlaps(SpansOf(b...)))

		n := random.Int64N(32)
		below, has := slices.BinarySearch(a, n)
		require.Equal(t, has, SpansOf(a...).Has(n))
		require.Equal(t, SpansOf(a[below:]...).String(), SpansOf(a...).From(n).String())
		require.Equal(t, SpansOf(a[:min(int(n), len(a))]...), SpansOf(a...).FirstN(n))
		var appended Spans
		for _, offset := range a {
			appended = appended.Appending(offset)
		}
		require.Equal(t, SpansOf(a...), appended)
	}
}

func TestSpansAreShownBriefly(t *testing.T) {
	require.Equal(t, "137, 140 to 142", SpansOf(142, 137, 140, 141, 137).String())
	require.Equal(t, "0, 2, 4, 6, 8, 10, 12, 14, 16, 18 and 3 more", SpansOf(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 21, 30).String())
}
