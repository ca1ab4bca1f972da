package position

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

const (
	// fetchesAtOnce keeps a slow link busy, and bounds the records in memory.
	fetchesAtOnce = 32
	// A first page mostly has the record. A later one has an aborted transaction to get through.
	firstPageBytes, laterPageBytes = 16 << 10, 1 << 20
)

// dateByRecords fetches as a plain consumer does, and keeps only offsets and timestamps.
func (r *Reader) dateByRecords(ctx context.Context, seeks []*Seek) error {
	byPartition := map[names.Key][]*Seek{}
	for _, s := range seeks {
		byPartition[s.Partition] = append(byPartition[s.Partition], s)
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
		slices.SortFunc(seeks, func(a, b *Seek) int { return cmp.Compare(a.From, b.From) })
		partition := r.cluster.OpenPartition(p)
		// Neighbours share pages, and a partition's stretches are read side by side.
		for neighbours := range slices.Chunk(seeks, len(seeks)/8+4) {
			reading.Go(func() error {
				pager := kafka.Pager{Log: partition, FirstPageBytes: firstPageBytes, PageBytes: laterPageBytes}
				c := cursor{pager: pager, denial: denials[p.Topic]}
				for _, s := range neighbours {
					s.Found = c.find(limited, s)
				}
				return nil
			})
		}
	}
	_ = reading.Wait() // Each Seek has its own error.
	return ctx.Err()
}

// cursor answers the seeks of one partition. Those that lie close together share their pages.
type cursor struct {
	pager kafka.Pager
	// denial stands for all later seeks, which spares the broker's audit log a refusal for each.
	denial *status.Error
}

func (c *cursor) find(ctx context.Context, s *Seek) Dated {
	if c.denial != nil && s.From < s.End {
		return Dated{Offset: s.From, Err: c.denial}
	}
	for r, err := range c.pager.Records(ctx, s.From, s.End) {
		if err != nil {
			return Dated{Offset: s.From, Err: c.noteFailure(err)}
		}
		if !r.IsMarker && s.Counts(r) {
			return Dated{Offset: r.Offset, Earliest: r.Time, Latest: r.Time, IsAborted: r.IsAborted}
		}
	}
	return Dated{Offset: none}
}

func (c *cursor) noteFailure(err error) *status.Error {
	failure := kafka.FetchFailure(err)
	if failure.IsDenial() {
		c.denial = failure
	}
	return failure
}
