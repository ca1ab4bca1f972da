package kafka

import "context"

// ReadAhead is for a walk through all of a log. It fetches the next page while its caller parses the last.
// It is not safe for concurrent use.
func ReadAhead(log Fetcher) Fetcher { return &readAhead{log: log} }

type readAhead struct {
	log Fetcher
	// awaitNext returns the page at the offset next. It is nil before the first fetch, and at the log's end.
	awaitNext func() (Page, error)
	next      int64
}

func (r *readAhead) Fetch(ctx context.Context, offset int64, pageBytes int32) (page Page, err error) {
	if r.awaitNext != nil && r.next == offset {
		page, err = r.awaitNext()
	} else {
		page, err = r.log.Fetch(ctx, offset, pageBytes)
	}
	next := page.Next
	r.next, r.awaitNext = next, nil
	if err == nil && next < page.End {
		r.awaitNext = Async(func() (Page, error) { return r.log.Fetch(ctx, next, pageBytes) })
	}
	return page, err
}
