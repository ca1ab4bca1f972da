package shareoffsets

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Query asks for the offsets of many groups.
type Query struct {
	Groups map[string]Selection
	// Timeout covers connecting, discovery, sending and retries. Zero has
	// already expired.
	Timeout time.Duration
	// GroupsPerRequest caps the groups in a request; such requests are
	// pipelined. Zero sends one request to each coordinator.
	GroupsPerRequest int
	// MaxPartitions ends the query with [ErrTooManyPartitions] as soon as it has
	// more rows than this. Zero is no limit.
	MaxPartitions int
}

// ErrTooManyPartitions reports that a query went past its MaxPartitions.
var ErrTooManyPartitions = errors.New("the query has too many partitions")

// Offset is where a group's state for one partition starts, or why that is not known.
type Offset struct {
	// Start is Kafka's start offset, or [None]. It trails what the group has consumed.
	Start       int64
	LeaderEpoch int32
	// Lag is [None] when unavailable, and otherwise negative only when Start is
	// past the end of the log.
	Lag int64
	Err *Error
}

func failedOffset(err *Error) Offset {
	return Offset{Start: None, LeaderEpoch: None, Lag: None, Err: err}
}

// GroupOffsets is the outcome for one group: an error, or its partitions.
type GroupOffsets struct {
	Partitions map[Partition]Offset
	Err        *Error
	// ReportsLag is false on Kafka 4.1, whose replies have no lag.
	ReportsLag bool

	replyTime time.Duration
}

// Failed selects the partitions that have an error, for a follow-up query.
func (g GroupOffsets) Failed() Selection {
	return g.where(func(o Offset) bool { return o.Err != nil })
}

// TotalLag is [None] if any lag is, or if there are no partitions: a mistyped group
// is not "0 behind". A negative lag counts as 0, so that it cannot hide another's.
func (g GroupOffsets) TotalLag() (total int64) {
	if len(g.Partitions) == 0 {
		return None
	}
	for _, offset := range g.Partitions {
		if offset.Lag == None {
			return None
		}
		total += max(offset.Lag, 0)
	}
	return total
}

func (g GroupOffsets) where(keep func(Offset) bool) Selection {
	var kept []Partition
	for p, offset := range g.Partitions {
		if keep(offset) {
			kept = append(kept, p)
		}
	}
	return Only(Sorted(slices.Values(kept))...)
}

// Query returns exactly one outcome for each group, as the brokers gave it. It
// changes nothing, is no snapshot across groups, and does not tell whether a
// group exists. Most callers want [Client.Read].
func (c *Client) Query(ctx context.Context, query Query) (map[string]GroupOffsets, error) {
	if err := query.check(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, query.Timeout)
	defer cancel()
	return c.query(ctx, query)
}

// QueryGroup is [Client.Query] for one group.
func (c *Client) QueryGroup(ctx context.Context, group string, selection Selection, timeout time.Duration) (GroupOffsets, error) {
	results, err := c.Query(ctx, Query{Groups: map[string]Selection{group: selection}, Timeout: timeout})
	return results[group], err
}

func (q Query) check(ctx context.Context) error {
	if err := validateTimeout(q.Timeout); err != nil {
		return invalid(err)
	}
	if q.GroupsPerRequest < 0 {
		return invalid(errors.New("the number of groups in a request must not be negative"))
	}
	selected := 0
	for group, selection := range q.Groups {
		if err := errors.Join(ValidateGroupID(group), validatePartitions(selection.partitions)); err != nil {
			return invalid(fmt.Errorf("group %q: %w", group, err))
		}
		selected += len(selection.partitions)
	}
	if q.exceedsLimit(selected) {
		return ErrTooManyPartitions
	}
	return ctx.Err()
}

func (q Query) exceedsLimit(rows int) bool { return q.MaxPartitions > 0 && rows > q.MaxPartitions }

func (c *Client) query(ctx context.Context, query Query) (map[string]GroupOffsets, error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	d := &describing{client: c, query: query, abort: abort, results: make(map[string]GroupOffsets, len(query.Groups))}

	var wanted []string
	for group, selection := range query.Groups {
		if selection.isEmpty() {
			d.results[group] = GroupOffsets{Partitions: map[Partition]Offset{}}
		} else {
			wanted = append(wanted, group)
		}
	}
	if len(wanted) == 0 {
		return d.results, nil
	}
	slices.Sort(wanted)

	failed, err := c.byCoordinator(ctx, kmsg.DescribeShareGroupOffsets, wanted, d.pipeline)
	if err != nil {
		return nil, err
	}
	for group, err := range failed {
		d.results[group] = GroupOffsets{Err: err}
	}
	return d.results, nil
}
