package journal

import (
	"cmp"
	"context"
	"errors"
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
func (j *Journal) stream(ctx context.Context, next *int64, take func(group string, r kafka.Record)) error {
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
func (j *Journal) streamUpTo(ctx context.Context, next *int64, upTo int64, take func(group string, r kafka.Record)) error {
	for range kafka.Poll(50 * time.Millisecond).Tries(ctx) {
		if err := j.streamShown(ctx, next, take); err != nil || *next >= upTo {
			return err
		}
	}
	return ctx.Err()
}

func (j *Journal) streamShown(ctx context.Context, next *int64, take func(group string, r kafka.Record)) error {
	for {
		from := *next
		page, err := j.fetch(ctx, from)
		if err != nil {
			return err
		}
		if err := j.takePage(page, next, take); err != nil || *next >= page.End {
			return err
		}
		if *next/progressRecords > from/progressRecords {
			j.cluster.Progress(ctx, "Read %d of the journal's %d records", *next, page.End)
		}
	}
}

func (j *Journal) takePage(page kafka.Page, next *int64, take func(group string, r kafka.Record)) error {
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

// ledgerOf returns a ledger that is as far as the journal has been read. A new one reads
// the spans of its group again.
func (j *Journal) ledgerOf(ctx context.Context, id run.ID) (*ledger, error) {
	if l := j.ledgers[id.Group][id]; l != nil {
		return l, nil
	}
	l := newLedger(func(other run.ID) bool { return other == id })
	take := func(group string, r kafka.Record) {
		if group == id.Group && r.Offset < j.next {
			l.take(r)
		}
	}
	var next int64
	for _, span := range j.spans[id.Group] {
		next = max(next, span)
		for next < min(span+spanRecords, j.next) {
			page, err := j.fetch(ctx, next)
			if err != nil {
				return nil, err
			}
			if err := cmp.Or(j.takePage(page, &next, take), ctx.Err()); err != nil {
				return nil, err
			}
		}
	}

	if j.ledgers == nil {
		j.ledgers = map[string]map[run.ID]*ledger{}
	}
	if j.ledgers[id.Group] == nil {
		j.ledgers[id.Group] = map[run.ID]*ledger{}
	}
	j.ledgers[id.Group][id] = l
	return l, nil
}
