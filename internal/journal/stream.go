package journal

import (
	"cmp"
	"context"
	"errors"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

const (
	pageBytes       = 1 << 20
	progressRecords = 50_000
	// leaderPause is between fetches from a leader that does not show all of the log yet.
	leaderPause = 50 * time.Millisecond
)

// taker takes the journal's records in their order.
type taker func(kafka.Record) error

// ofResets passes on only the records of resets, each with its group.
func ofResets(take func(group string, r kafka.Record)) taker {
	return func(r kafka.Record) error {
		group, itsFormat := identify(r)
		if itsFormat > format {
			return NewerFormat{r.Offset, itsFormat}
		}
		if itsFormat > 0 {
			take(group, r)
		}
		return nil
	}
}

// stream passes on the journal's records from next to the log's end, and moves next along.
// A new leader's fetch can show less than the last one confirmed. Asked for the end, it waits until it knows.
func (j *Journal) stream(ctx context.Context, next *int64, take taker) error {
	if j.topic.ID == "" {
		return nil
	}
	key := names.Partition(j.name, 0)
	findEnd := kafka.Async(func() (map[names.Key]kafka.Located, error) { return j.cluster.Ends(ctx, []names.Key{key}) })
	unread := j.streamShown(ctx, next, take)
	ends, err := findEnd()
	switch end := ends[key]; {
	case unread != nil || err != nil:
		return cmp.Or(unread, err)
	case end.Err != nil:
		return end.Err
	case *next < end.Offset:
		return j.streamUpTo(ctx, next, end.Offset, take)
	}
	return nil
}

// streamUpTo waits, if need be, until the leader shows an offset.
func (j *Journal) streamUpTo(ctx context.Context, next *int64, upTo int64, take taker) error {
	for range kafka.Poll(leaderPause).Tries(ctx) {
		if err := j.streamShown(ctx, next, take); err != nil || *next >= upTo {
			return err
		}
	}
	return ctx.Err()
}

// streamShown reads as far as the leader shows the log.
func (j *Journal) streamShown(ctx context.Context, next *int64, take taker) error {
	pager := kafka.Pager{Log: kafka.ReadAhead(retainedLog{j}), PageBytes: pageBytes}
	for page, err := range pager.Pages(ctx, *next, kafka.UntilEnd) {
		if err != nil {
			return err
		}
		from := *next
		if err := j.takePage(page, next, take); err != nil {
			return err
		}
		if page.Next < page.End && page.Next/progressRecords > from/progressRecords {
			j.cluster.Progress(ctx, "Read %d of the journal's %d records", page.Next, page.End)
		}
	}
	return nil
}

// streamAgain reads up to an offset that an earlier read has passed, and to the end of that
// page. It waits for a new leader that does not show as much yet.
func (j *Journal) streamAgain(ctx context.Context, next *int64, upTo int64, take taker) error {
	pager := kafka.Pager{Log: retainedLog{j}, PageBytes: pageBytes}
	for range kafka.Poll(leaderPause).Tries(ctx) {
		for page, err := range pager.Pages(ctx, *next, upTo) {
			if _, isBehind := errors.AsType[kafka.ShortLog](err); isBehind {
				break
			}
			if err != nil {
				return err
			}
			if err := j.takePage(page, next, take); err != nil {
				return err
			}
		}
		if *next >= upTo {
			return nil
		}
	}
	return ctx.Err()
}

func (j *Journal) takePage(page kafka.Page, next *int64, take taker) error {
	j.noteStart(page.Start)
	for _, r := range page.Records {
		if r.Offset != max(*next, page.Start) {
			j.lost = cmp.Or(j.lost, &LostRecords{*next})
		}
		if err := take(r); err != nil {
			return err
		}
		*next = r.Offset + 1
	}
	*next = max(*next, page.Next)
	return nil
}
