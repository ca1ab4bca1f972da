package kafka

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
)

// BatchBorders finds the offsets that lie inside a batch whose transaction is aborted, or may yet be. For
// each it has that batch's first offset, or the next batch's if the log starts inside it, or an error.
func (c *Client) BatchBorders(ctx context.Context, metadata Metadata, offsets map[names.Key]int64) map[names.Key]Located {
	borders := map[names.Key]Located{}
	c.fetchBatches(ctx, metadata, offsets, func(p names.Key, batch Page, err error) {
		isInside := len(batch.Records) > 0 && batch.BatchStart < offsets[p]
		switch {
		case err != nil:
			borders[p] = Located{Offset: place.None, Err: FetchFailure(err)}
		case isInside && batch.BatchStart >= batch.Start && (batch.Records[0].IsAborted || batch.Records[0].IsUndecided):
			borders[p] = Located{Offset: batch.BatchStart}
		case isInside && batch.Records[0].IsAborted:
			borders[p] = Located{Offset: batch.Next}
		}
	})
	return borders
}

// BatchEnds has, for each offset, the one that follows its producer's batch. It leaves out
// those that are in no batch, or whose batch cannot be read.
func (c *Client) BatchEnds(ctx context.Context, metadata Metadata, offsets map[names.Key]int64) map[names.Key]int64 {
	ends := map[names.Key]int64{}
	c.fetchBatches(ctx, metadata, offsets, func(p names.Key, batch Page, err error) {
		if err == nil && len(batch.Records) > 0 && batch.BatchStart <= offsets[p] {
			ends[p] = batch.Next
		}
	})
	return ends
}

// fetchBatches gives take the first batch from each offset on, one at a time.
func (c *Client) fetchBatches(ctx context.Context, metadata Metadata, offsets map[names.Key]int64, take func(names.Key, Page, error)) {
	const oneBatch = 1 // Kafka exceeds a page's bytes only by that.
	var mu sync.Mutex
	var fetching errgroup.Group
	fetching.SetLimit(requestsInFlight)
	for p, offset := range offsets {
		fetching.Go(func() error {
			batch, err := c.OpenPartitionAt(metadata, p).Fetch(ctx, offset, oneBatch)
			mu.Lock()
			defer mu.Unlock()
			take(p, batch, err)
			return nil
		})
	}
	_ = fetching.Wait() // Each partition has its own error.
}
