package journal

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

const (
	pageBytes       = 1 << 20
	progressRecords = 50_000
	// spanRecords is how many offsets one entry of a group's spans stands for.
	spanRecords = 256
)

// taker takes the journal's records in their order.
type taker func(group string, r kafka.Record)

// take gives a record to the ledgers of its group, and notes where it is for later ones.
func (j *Journal) take(group string, r kafka.Record) {
	if j.spans == nil {
		j.spans = map[string][]int64{}
	}
	if spans := j.spans[group]; spans == nil || r.Offset >= spans[len(spans)-1]+spanRecords {
		j.spans[group] = append(spans, r.Offset)
	}
	for _, l := range j.ledgers[group] {
		l.take(r)
	}
}

// stream passes on the journal's own records from next to the log's end, and moves next along.
// A new leader's fetch can show less than the last one confirmed. Asked for the end, it waits until it knows.
func (j *Journal) stream(ctx context.Context, next *int64, take taker) error {
	if j.topic.ID == "" {
		return nil
	}
	key := names.Partition(j.Topic, 0)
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
	for range kafka.Poll(50 * time.Millisecond).Tries(ctx) {
		if err := j.streamShown(ctx, next, take); err != nil || *next >= upTo {
			return err
		}
	}
	return ctx.Err()
}

// streamShown fetches each page while it takes the one before.
func (j *Journal) streamShown(ctx context.Context, next *int64, take taker) error {
	page, err := j.fetch(ctx, *next)
	for err == nil && page.Next < page.End {
		from, to := *next, page.Next
		fetchNext := kafka.Async(func() (kafka.Page, error) { return j.fetch(ctx, to) })
		if err := j.takePage(page, next, take); err != nil {
			return err
		}
		if to/progressRecords > from/progressRecords {
			j.cluster.Progress(ctx, "Read %d of the journal's %d records", to, page.End)
		}
		page, err = fetchNext()
	}
	if err != nil {
		return err
	}
	return j.takePage(page, next, take)
}

func (j *Journal) takePage(page kafka.Page, next *int64, take taker) error {
	if page.Start > 0 {
		j.lost = &LostRecords{0}
	}
	for _, r := range page.Records {
		if r.Offset != *next {
			j.lost = cmp.Or(j.lost, &LostRecords{*next})
		}
		group, itsFormat := identify(r)
		if itsFormat > format {
			return NewerFormat{r.Offset, itsFormat}
		}
		if itsFormat > 0 {
			take(group, r)
		}
		*next = r.Offset + 1
	}
	*next = max(*next, page.Next)
	return nil
}

// fetch goes on from the log's start if the offset is gone.
func (j *Journal) fetch(ctx context.Context, offset int64) (kafka.Page, error) {
	page, err := j.log.Fetch(ctx, offset, pageBytes)
	if refusal, _ := errors.AsType[*kafka.Error](err); !refusal.HasCode(kafka.OffsetOutOfRange) {
		return page, err
	}
	key := names.Partition(j.Topic, 0)
	logs, unread := j.cluster.Logs(ctx, []names.Key{key})
	if unread != nil || logs[key].Err != nil || logs[key].Start <= offset {
		return page, err
	}
	return j.log.Fetch(ctx, logs[key].Start, pageBytes)
}

// ledgerOf returns a ledger that is as far as the journal has been read.
func (j *Journal) ledgerOf(ctx context.Context, id run.ID) (*ledger, error) {
	err := j.openLedgers(ctx, []run.ID{id})
	return j.ledgers[id.Group][id], err
}

// openLedgers reads the spans of their groups again, for the runs that have none.
func (j *Journal) openLedgers(ctx context.Context, ids []run.ID) error {
	opened := map[string]map[run.ID]*ledger{}
	var spans []int64
	for _, id := range ids {
		if j.ledgers[id.Group][id] == nil {
			addLedger(opened, id, newLedger(func(other run.ID) bool { return other == id }))
			spans = append(spans, j.spans[id.Group]...)
		}
	}
	take := func(group string, r kafka.Record) {
		for _, l := range opened[group] {
			if r.Offset < j.next {
				l.take(r)
			}
		}
	}
	slices.Sort(spans)
	var next int64
	for _, span := range spans {
		next = max(next, span)
		for next < min(span+spanRecords, j.next) {
			page, err := j.fetch(ctx, next)
			if err != nil {
				return err
			}
			if err := cmp.Or(j.takePage(page, &next, take), ctx.Err()); err != nil {
				return err
			}
		}
	}

	if j.ledgers == nil {
		j.ledgers = map[string]map[run.ID]*ledger{}
	}
	for _, ledgers := range opened {
		for id, l := range ledgers {
			addLedger(j.ledgers, id, l)
		}
	}
	return nil
}

func addLedger(ledgers map[string]map[run.ID]*ledger, id run.ID, l *ledger) {
	if ledgers[id.Group] == nil {
		ledgers[id.Group] = map[run.ID]*ledger{}
	}
	ledgers[id.Group][id] = l
}
