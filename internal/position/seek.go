package position

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

const (
	// fetchesAtOnce keeps a slow link busy, and bounds the records in memory.
	fetchesAtOnce = 32
	// A first page mostly has the record. A later one has an aborted transaction to get through.
	firstPageBytes, laterPageBytes = 16 << 10, 1 << 20
)

// dateByRecords fetches as a plain consumer does, and keeps only offsets and timestamps.
func (r *Reader) dateByRecords(ctx context.Context, seeks []*seek) error {
	byPartition := map[names.Key][]*seek{}
	for _, s := range seeks {
		byPartition[s.partition] = append(byPartition[s.partition], s)
	}
	denials, err := r.cluster.ReadDenials(ctx, names.TopicsOf(names.SortedKeys(byPartition)))
	if err != nil {
		return err
	}

	// A slow store or a quota must not cost the offsets, which are read already.
	limited, cancel := context.WithTimeout(ctx, kafka.Remaining(ctx)/2)
	defer cancel()
	var reading errgroup.Group
	reading.SetLimit(fetchesAtOnce)
	for p, seeks := range byPartition {
		slices.SortFunc(seeks, func(a, b *seek) int { return cmp.Compare(a.from, b.from) })
		partition := r.cluster.OpenPartition(p)
		// Neighbours share pages, and a partition's stretches are read side by side.
		for neighbours := range slices.Chunk(seeks, len(seeks)/8+4) {
			reading.Go(func() error {
				pager := kafka.Pager{Log: partition, FirstPageBytes: firstPageBytes, PageBytes: laterPageBytes}
				c := cursor{pager: pager, denial: denials[p.Topic]}
				for _, s := range neighbours {
					s.found = c.find(limited, s)
				}
				return nil
			})
		}
	}
	_ = reading.Wait() // Each seek has its own error.
	return ctx.Err()
}

// cursor answers the seeks of one partition. Those that lie close together share their pages.
type cursor struct {
	pager kafka.Pager
	// denial stands for all later seeks, which spares the broker's audit log a refusal for each.
	denial *kafka.Error
}

func (c *cursor) find(ctx context.Context, s *seek) dated {
	if c.denial != nil && s.from < s.end {
		return dated{offset: s.from, err: c.denial}
	}
	for r, err := range c.pager.Records(ctx, s.from, s.end) {
		if err != nil {
			return dated{offset: s.from, err: c.noteFailure(err)}
		}
		if !r.IsMarker && s.counts(r) {
			return dated{offset: r.Offset, earliest: r.Time, latest: r.Time, isAborted: r.IsAborted}
		}
	}
	return dated{offset: none}
}

func (c *cursor) noteFailure(err error) *kafka.Error {
	failure := kafka.FetchFailure(err)
	if failure.IsDenial() {
		c.denial = failure
	}
	return failure
}
