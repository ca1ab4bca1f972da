package sharestate

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/names"
)

func TestShortStretchesShareAFetch(t *testing.T) {
	for records, want := range map[int64][]int{0: {50}, 500: {50}, 1024: {32, 18}, firstStretch: {16, 16, 16, 2}} {
		stretches := map[names.Key]int64{}
		for number := range int32(50) {
			stretches[names.Partition(Topic, number)] = records
		}
		fetches := fetchedTogether(stretches)
		var sizes []int
		for _, partitions := range fetches {
			sizes = append(sizes, len(partitions))
		}
		require.Equal(t, want, sizes, "stretches of %d records", records)
		require.Equal(t, names.SortedKeys(stretches), slices.Concat(fetches...))
	}
}

func TestOnlyKeysThatWereAllJustWrittenShortenTheFirstStretch(t *testing.T) {
	written, other := &Query{IsJustWritten: true}, &Query{}
	require.EqualValues(t, 2+othersWrites, firstStretchFor(map[string]*Query{"a": written, "b": written}))
	require.EqualValues(t, firstStretch, firstStretchFor(map[string]*Query{"a": written, "b": other}))
}
