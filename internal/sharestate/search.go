package sharestate

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// search is the keys that are still wanted from one partition, by their encoding.
type search map[string]*wanted

type wanted struct {
	described Described
	// known is what the records from the last stretch on add up to, and stretch what
	// those of the current one do. Each is nil without a record.
	known, stretch *change
	agreed         bool
}

func (w *wanted) isSettled() bool {
	return w.known != nil && w.known.replaces && (w.agreed || w.known.err != nil)
}

// readBack reads ever longer stretches, back from the end, until each key's snapshot is found. The first begins at start.
func (s search) readBack(ctx context.Context, partition kafka.Fetcher, log kafka.Log, start int64) error {
	pager := kafka.Pager{Log: partition, PageBytes: pageBytes, RecordBytes: recordBytes}
	for end, length := log.End, int64(4*firstStretch); end > log.Start && len(s) > 0; length *= 4 {
		for page, err := range pager.Pages(ctx, start, end) {
			if err != nil {
				return err
			}
			s.take(page.Records, end)
		}
		s.endStretch()
		end, start = start, max(log.Start, start-length)
	}
	return nil
}

func (s search) take(records []kafka.Record, end int64) {
	hasUnknown := false
	for _, record := range records {
		if record.Offset >= end {
			break
		}
		kind, key, isKnown := splitKey(record.Key)
		if w := s[string(key)]; isKnown && w != nil {
			w.add(decode(kind, record.Value))
		}
		hasUnknown = hasUnknown || !isKnown
	}
	// Whose state such a record changes cannot be told.
	if hasUnknown {
		for _, w := range s {
			w.add(unreadable(errors.New("its partition has a type of record that this release of the provider does not know")))
		}
	}
}

func (w *wanted) add(c change) {
	w.agreed = w.agreed || w.described.agreesWith(c)
	if w.stretch == nil {
		w.stretch = new(c)
		return
	}
	*w.stretch = w.stretch.then(c)
}

func (s search) endStretch() {
	for encoded, w := range s {
		if w.stretch != nil && w.known != nil {
			*w.stretch = w.stretch.then(*w.known)
		}
		if w.known, w.stretch = cmp.Or(w.stretch, w.known), nil; w.known != nil {
			w.agreed = w.agreed || w.described.agreesWith(*w.known)
		}
		if w.isSettled() {
			delete(s, encoded)
		}
	}
}

func (w *wanted) result(failure *status.Error) Result {
	var why string
	switch c := w.known; {
	case failure != nil && !w.isSettled():
		return Result{Err: failure}
	case c == nil || !c.replaces:
		why = "it has no snapshot"
	case c.err != nil:
		why = c.err.Error()
	case !w.agreed || c.Start == place.None:
		why = fmt.Sprintf("it does not agree with the describe, which has start offset %d", w.described.Start)
	case c.complete > c.Progress()-c.Start:
		return Result{State: new(c.State), aborted: c.complete - (c.Progress() - c.Start)}
	case c.complete != place.None && c.complete != c.Progress()-c.Start:
		why = fmt.Sprintf("its ranges have %d finished offsets, and Kafka counts %d", c.Progress()-c.Start, c.complete)
	default:
		return Result{State: new(c.State)}
	}
	result := unusable(why)
	result.HasNoOffset = w.known.hasNoOffset()
	return result
}

// hasNoOffset takes all that a key's records add up to, which is nil if it has none. Kafka prunes no key's last snapshot.
func (c *change) hasNoOffset() bool {
	if c == nil || errors.Is(c.err, errDeleted) {
		return true
	}
	return c.replaces && c.err == nil && c.Start == place.None && len(c.Ranges) == 0
}

func unusable(why string) Result {
	return Result{Err: &status.Error{Code: status.UnknownServerError, Message: "The group's state in " + Topic + " cannot be used: " + why + "."}}
}
