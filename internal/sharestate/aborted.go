package sharestate

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// mostLocks is the largest window of unfinished offsets that Kafka allows a group.
const mostLocks = 10_000

// placeAborted completes the states of groups that read only what is committed. Kafka counts
// the aborted records that it has passed over as finished, and stores no range for them. A
// gap between ranges can as well be records that a consumer holds, so only the log tells.
func placeAborted(ctx context.Context, client *kafka.Client, metadata kafka.Metadata, queries []*Query) error {
	placing, ctx := errgroup.WithContext(ctx)
	placing.SetLimit(partitionsAtOnce)
	for _, q := range queries {
		if q.Result.aborted > 0 {
			placing.Go(func() (err error) {
				q.Result, err = withAborted(ctx, client.OpenPartitionAt(metadata, q.Partition), *q.Result.State, q.Result.aborted)
				return err
			})
		}
	}
	return placing.Wait()
}

// withAborted marks as finished the first so many offsets that are unfinished and have nothing to deliver.
func withAborted(ctx context.Context, partition kafka.Fetcher, s State, count int64) (Result, error) {
	limit := s.Progress() + count + mostLocks
	pager := kafka.Pager{Log: partition, PageBytes: pageBytes}
	for next := s.NextUnfinished(s.Start); count > 0; next = s.NextUnfinished(next) {
		page, err := pager.PageAt(ctx, next)
		if _, hasEnded := errors.AsType[kafka.ShortLog](err); hasEnded || next > limit {
			return unusable(fmt.Sprintf("Kafka counts %d finished offsets that are in no range, and in no aborted transaction", count)), nil
		}
		if refusal, ok := errors.AsType[*status.Error](err); ok {
			message := "The group has passed over an aborted transaction, whose offsets only the topic tells: " + refusal.Error()
			return Result{Err: &status.Error{Code: status.UnknownServerError, Message: message, ACL: refusal.ACL}}, nil
		}
		if err != nil {
			return Result{}, err
		}

		deliverable := map[int64]bool{}
		for _, r := range page.Records {
			deliverable[r.Offset] = !r.IsAborted && !r.IsMarker
		}
		var found []Range
		for offset := next; offset < page.Next && count > 0; offset = s.NextUnfinished(offset + 1) {
			if !deliverable[offset] {
				found = append(found, Range{offset, offset, Archived, s.DeliveryCount(offset)})
				count--
			}
		}
		s.Ranges = overlay(s.Ranges, found)
		next = page.Next
	}
	return Result{State: &s}, nil
}
