package sharestate

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

func TestShortLogsShareAFetch(t *testing.T) {
	for records, want := range map[int64][]int{0: {50}, 500: {50}, 1024: {32, 18}, 1_000_000: {16, 16, 16, 2}} {
		logs := map[names.Key]kafka.Log{}
		for number := range int32(50) {
			logs[names.Partition(Topic, number)] = kafka.Log{Start: 7000, End: 7000 + records}
		}
		fetches := fetchedTogether(names.SortedKeys(logs), logs)
		var sizes []int
		for _, partitions := range fetches {
			sizes = append(sizes, len(partitions))
		}
		require.Equal(t, want, sizes, "logs of %d records", records)
		require.Equal(t, names.SortedKeys(logs), slices.Concat(fetches...))
	}
}
