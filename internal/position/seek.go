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
				c := cursor{partition: partition, denial: denials[p.Topic]}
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

// cursor keeps the last page of a partition, which has the offsets from first on, for the next seek.
type cursor struct {
	partition *kafka.Partition
	first     int64
	page      kafka.Page
	denial    *kafka.Error
}

func (c *cursor) find(ctx context.Context, s *seek) dated {
	for next, size := s.from, int32(firstPageBytes); next < s.end; next, size = c.page.Next, laterPageBytes {
		if err := c.turnTo(ctx, next, size); err != nil {
			return dated{offset: s.from, err: err}
		}
		i, _ := slices.BinarySearchFunc(c.page.Records, next, func(r kafka.Record, offset int64) int { return cmp.Compare(r.Offset, offset) })
		for _, r := range c.page.Records[i:] {
			if r.Offset < s.end && !r.IsMarker && s.counts(r) {
				return dated{offset: r.Offset, earliest: r.Time, latest: r.Time, isAborted: r.IsAborted}
			}
		}
	}
	return dated{offset: none}
}

// turnTo leaves the cursor on a page that has an offset.
func (c *cursor) turnTo(ctx context.Context, offset int64, size int32) *kafka.Error {
	isOnPage := c.first <= offset && offset < c.page.Next
	if c.denial != nil || isOnPage {
		return c.denial
	}
	page, err := c.partition.Fetch(ctx, offset, size)
	if err != nil {
		failure := kafka.FetchFailure(err)
		if failure.IsDenial() {
			c.denial = failure
		}
		return failure
	}
	if page.Next <= offset {
		return &kafka.Error{Code: kafka.OffsetOutOfRange, Message: "The log has become shorter."}
	}
	c.first, c.page = offset, page
	return nil
}
