package backup

import (
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
)

func TestNothingIsSavedAsFinishedPastTheEndOfATruncatedLog(t *testing.T) {
	key := names.Partition("orders", 0)
	holed := Partition{Offset: new(int64(10)), Unfinished: place.SpansOf(10, 20), Frontier: 30}
	for end, want := range map[int64]Partition{
		30: holed,
		25: {Offset: holed.Offset, Unfinished: holed.Unfinished, Frontier: 25, Hidden: 5},
		21: {Offset: holed.Offset, Unfinished: place.SpansOf(10), Frontier: 20, Hidden: 9},
		11: {Offset: holed.Offset, Hidden: 18},
		4:  {Offset: new(int64(4)), Hidden: 24},
	} {
		clipped := holed.clippedTo(end)
		require.Equal(t, want, clipped, end)
		d := Document{Topics: map[string]Topic{"orders": {"id", 1}}, Logs: map[names.Key]Log{key: {End: end}}}
		require.NoError(t, d.checkPartition(key, clipped), end)
	}
}
