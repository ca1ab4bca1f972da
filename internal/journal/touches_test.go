package journal

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/names"
)

func TestTouchesAgreeWithALookAtEveryRecord(t *testing.T) {
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 0))
		draw := func() (list keyList) {
			for range random.IntN(3) {
				list.add(names.Key{Topic: []string{"orders", "refunds"}[random.IntN(2)], Partition: random.Int32N(4) - 1})
			}
			return list
		}
		touched := touches{}
		var records []keyList
		for offset := range int64(6) {
			records = append(records, draw())
			touched.note(records[offset], offset)

			asked, from := draw(), random.Int64N(offset+2)
			overlaps := func(record keyList) bool { return names.Overlap(record.keys(), asked.keys()) }
			require.Equal(t, slices.ContainsFunc(records[from:], overlaps), touched.overlapFrom(asked, from), "seed %d", seed)
		}
	}
}
