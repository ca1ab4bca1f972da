package kafka_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// pagedLog has offsets 0 to 9, in pages of four. Compaction has removed 5.
type pagedLog struct {
	// fetches has the offset and the size of each.
	fetches []string
	failsAt int64
}

var errFetch = errors.New("the fetch failed")

func (l *pagedLog) Fetch(_ context.Context, offset int64, pageBytes int32) (kafka.Page, error) {
	const end = 10
	l.fetches = append(l.fetches, fmt.Sprint(offset, "/", pageBytes))
	if l.failsAt > 0 && offset == l.failsAt {
		return kafka.Page{}, errFetch
	}
	page := kafka.Page{End: end, Next: max(offset, min(offset+4, end))}
	for ; offset < page.Next; offset++ {
		if offset != 5 {
			page.Records = append(page.Records, kafka.Record{Offset: offset})
		}
	}
	return page, nil
}

func TestAPagerYieldsEachRecordOnceAndFetchesNoMoreThanItMust(t *testing.T) {
	type walks = [][2]int64
	for name, c := range map[string]struct {
		pager   kafka.Pager
		walks   walks
		failsAt int64
		offsets []int64
		fetches []string
		err     error
	}{
		"a range":               {walks: walks{{2, 8}}, offsets: []int64{2, 3, 4, 6, 7}, fetches: []string{"2/100", "6/100"}},
		"an empty range":        {walks: walks{{3, 3}}},
		"to the end":            {walks: walks{{6, kafka.UntilEnd}}, offsets: []int64{6, 7, 8, 9}, fetches: []string{"6/100"}},
		"from the end":          {walks: walks{{10, kafka.UntilEnd}}, fetches: []string{"10/100"}},
		"past the end":          {walks: walks{{8, 12}}, offsets: []int64{8, 9}, fetches: []string{"8/100", "10/100"}, err: kafka.ShortLog{End: 10}},
		"a fetch that fails":    {walks: walks{{0, 10}}, failsAt: 4, offsets: []int64{0, 1, 2, 3}, fetches: []string{"0/100", "4/100"}, err: errFetch},
		"neighbours":            {walks: walks{{0, 1}, {2, 5}}, offsets: []int64{0, 2, 3, 4}, fetches: []string{"0/100", "4/100"}},
		"a walk that goes back": {walks: walks{{6, 7}, {3, 4}}, offsets: []int64{6, 3}, fetches: []string{"6/100", "3/100"}},
		"a small first page":    {pager: kafka.Pager{FirstPageBytes: 7}, walks: walks{{0, 9}}, offsets: []int64{0, 1, 2, 3, 4, 6, 7, 8}, fetches: []string{"0/7", "4/28", "8/100"}},
		"a small last page":     {pager: kafka.Pager{RecordBytes: 30}, walks: walks{{0, 5}}, offsets: []int64{0, 1, 2, 3, 4}, fetches: []string{"0/100", "4/30"}},
	} {
		t.Run(name, func(t *testing.T) {
			log := &pagedLog{failsAt: c.failsAt}
			c.pager.Log, c.pager.PageBytes = log, 100
			var offsets []int64
			var failure error
			for _, walk := range c.walks {
				for record, err := range c.pager.Records(t.Context(), walk[0], walk[1]) {
					if failure = err; err == nil {
						offsets = append(offsets, record.Offset)
					}
				}
			}
			require.Equal(t, c.err, failure)
			require.Equal(t, c.offsets, offsets)
			require.Equal(t, c.fetches, log.fetches)
		})
	}
}

func TestALogThatEndsEarlyIsOutOfRange(t *testing.T) {
	pager := kafka.Pager{Log: &pagedLog{}}
	_, err := pager.PageAt(t.Context(), 10)
	require.Equal(t, status.OffsetOutOfRange, kafka.FetchFailure(err).Code)
}
