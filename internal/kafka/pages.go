package kafka

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"sort"

	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Fetcher is a log that can be read by the page, as [Partition] is.
type Fetcher interface {
	Fetch(ctx context.Context, offset int64, pageBytes int32) (Page, error)
}

// Pager walks a log. It keeps its last page, so that walks which lie close together share
// their fetches. It is not safe for concurrent use.
type Pager struct {
	Log       Fetcher
	PageBytes int32
	// FirstPageBytes, if set, is for walks that mostly end on their first page. Each later page is four times the last.
	FirstPageBytes int32
	// RecordBytes, if set, is about what a record takes. A page is then no larger than the rest of its walk.
	RecordBytes int32

	// page has the offsets from first up to its Next.
	first int64
	page  Page
}

// UntilEnd makes a walk stop where the log ends, as the last page shows it. That page can be empty.
const UntilEnd = math.MaxInt64

// ShortLog is the error of a walk that the log ended before. It has been truncated, or a
// new leader does not show all of it yet.
type ShortLog struct{ End int64 }

func (e ShortLog) Error() string { return e.Unwrap().Error() }

// Unwrap gives it the code that Kafka has for such an offset.
func (e ShortLog) Unwrap() error {
	return &status.Error{Code: status.OffsetOutOfRange, Message: fmt.Sprintf("The log was truncated to offset %d during the read.", e.End)}
}

// Pages yields the pages with the offsets from one up to, and without, another. The last page
// can reach further. An error ends the walk.
func (p *Pager) Pages(ctx context.Context, from, until int64) iter.Seq2[Page, error] {
	return func(yield func(Page, error) bool) {
		size := cmp.Or(p.FirstPageBytes, p.PageBytes)
		for next := from; next < until; size = min(4*size, p.PageBytes) {
			page, err := p.turnTo(ctx, next, p.fitted(size, until-next))
			if err == nil && page.Next <= next && until != UntilEnd {
				err = ShortLog{page.End}
			}
			if err != nil {
				yield(Page{}, err)
				return
			}
			isAtEnd := until == UntilEnd && page.Next >= page.End
			if !yield(page, nil) || isAtEnd {
				return
			}
			next = page.Next
		}
	}
}

// Records yields the records of just those offsets, with the transactions' markers.
func (p *Pager) Records(ctx context.Context, from, until int64) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		for page, err := range p.Pages(ctx, from, until) {
			if err != nil {
				yield(Record{}, err)
				return
			}
			for _, record := range page.Records {
				if record.Offset >= until || !yield(record, nil) {
					return
				}
			}
		}
	}
}

// Keep gives the pager a page that has been fetched from an offset already. An empty one is passed over.
func (p *Pager) Keep(offset int64, page Page) { p.first, p.page = offset, page }

// PageAt is a walk of one offset, for a caller that leaps from page to page.
func (p *Pager) PageAt(ctx context.Context, offset int64) (Page, error) {
	for page, err := range p.Pages(ctx, offset, offset+1) {
		return page, err
	}
	return Page{}, ShortLog{offset} // No log gets as far as the largest offset.
}

// fitted cuts a page's size down to what the rest of its walk takes.
func (p *Pager) fitted(size int32, offsetsLeft int64) int32 {
	if p.RecordBytes > 0 && offsetsLeft <= int64(size/p.RecordBytes) {
		return int32(offsetsLeft) * p.RecordBytes
	}
	return size
}

// turnTo returns a page without the records below an offset.
func (p *Pager) turnTo(ctx context.Context, offset int64, size int32) (Page, error) {
	if isKept := p.first <= offset && offset < p.page.Next; !isKept {
		fetched, err := p.Log.Fetch(ctx, offset, size)
		if err != nil {
			return Page{}, err
		}
		p.first, p.page = offset, fetched
	}
	page := p.page
	below := sort.Search(len(page.Records), func(i int) bool { return page.Records[i].Offset >= offset })
	page.Records = page.Records[below:]
	return page, nil
}
