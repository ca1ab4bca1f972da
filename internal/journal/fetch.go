package journal

import (
	"context"
	"errors"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// retainedLog is the journal's log. A fetch of an offset that is gone goes on from the log's start.
type retainedLog struct{ journal *Journal }

func (l retainedLog) Fetch(ctx context.Context, offset int64, pageBytes int32) (kafka.Page, error) {
	j := l.journal
	page, err := j.log.Fetch(ctx, offset, pageBytes)
	if refusal, _ := errors.AsType[*status.Error](err); !refusal.HasCode(status.OffsetOutOfRange) {
		return page, err
	}
	key := names.Partition(j.name, 0)
	logs, unread := j.cluster.Logs(ctx, []names.Key{key})
	if unread != nil || logs[key].Err != nil || logs[key].Start <= offset {
		return page, err
	}
	return j.log.Fetch(ctx, logs[key].Start, pageBytes)
}

// readAhead fetches the next page while its caller parses the last.
type readAhead struct {
	log kafka.Fetcher
	// awaitNext returns the page at the offset next. It is nil before the first fetch, and at the log's end.
	awaitNext func() (kafka.Page, error)
	next      int64
}

func (r *readAhead) Fetch(ctx context.Context, offset int64, pageBytes int32) (page kafka.Page, err error) {
	if r.awaitNext != nil && r.next == offset {
		page, err = r.awaitNext()
	} else {
		page, err = r.log.Fetch(ctx, offset, pageBytes)
	}
	next := page.Next
	r.next, r.awaitNext = next, nil
	if err == nil && next < page.End {
		r.awaitNext = kafka.Async(func() (kafka.Page, error) { return r.log.Fetch(ctx, next, pageBytes) })
	}
	return page, err
}
