package shareoffsets

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/status"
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
	// AvoidsStall makes zero mean one for a coordinator that looks up lag. Each release
	// that does, so far 4.2 to 4.4, stalls over several groups at once.
	AvoidsStall bool
	// MaxPartitions ends the query with [ErrTooManyPartitions] as soon as it has
	// more rows than this. Zero is no limit.
	MaxPartitions int
}

// ErrTooManyPartitions reports that a query went past its MaxPartitions.
var ErrTooManyPartitions = errors.New("the query has too many partitions")

// Offset is where a group's state for one partition starts, or why that is not known.
type Offset struct {
	// Start is Kafka's start offset, or [place.None]. It trails what the group has consumed.
	Start       int64
	LeaderEpoch int32
	// Lag is [place.None] when unavailable, and otherwise negative only when Start is
	// past the end of the log.
	Lag int64
	Err *status.Error
}

// FailedOffset is the row of a partition that could not be read.
func FailedOffset(err *status.Error) Offset {
	return Offset{Start: place.None, LeaderEpoch: place.None, Lag: place.None, Err: err}
}

// GroupOffsets is the outcome for one group: an error, or its partitions.
type GroupOffsets struct {
	Partitions map[names.Key]Offset
	Err        *status.Error
	// ReportsLag is false on Kafka 4.1, whose replies have no lag.
	ReportsLag bool
	// Asked is when the request was sent, and ReplyTime how long the coordinator took to answer.
	Asked     time.Time
	ReplyTime time.Duration
}

// Failed selects the partitions that have an error, for a follow-up query.
func (g GroupOffsets) Failed() Selection {
	return g.Where(func(o Offset) bool { return o.Err != nil })
}

// TotalLag is [place.None] if any lag is, or if there are no partitions: a mistyped group
// is not "0 behind". A negative lag counts as 0, so that it cannot hide another's.
func (g GroupOffsets) TotalLag() (total int64) {
	if len(g.Partitions) == 0 {
		return place.None
	}
	for _, offset := range g.Partitions {
		if offset.Lag == place.None {
			return place.None
		}
		total += max(offset.Lag, 0)
	}
	return total
}

// Where selects the partitions to keep.
func (g GroupOffsets) Where(keep func(Offset) bool) Selection {
	var kept []names.Key
	for p, offset := range g.Partitions {
		if keep(offset) {
			kept = append(kept, p)
		}
	}
	slices.SortFunc(kept, names.Key.Compare)
	return Only(kept...)
}

// Query returns exactly one outcome for each group, as the brokers gave it. It
// changes nothing, is no snapshot across groups, and does not tell whether a
// group exists.
func (c *Client) Query(ctx context.Context, query Query) (map[string]GroupOffsets, error) {
	if err := query.Validate(ctx); err != nil {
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

// Validate returns the error with which the query would end before sending anything.
func (q Query) Validate(ctx context.Context) error {
	if err := validateTimeout(q.Timeout); err != nil {
		return kafka.Invalid(err)
	}
	if q.GroupsPerRequest < 0 {
		return kafka.Invalid(errors.New("the number of groups in a request must not be negative"))
	}
	selected := 0
	for group, selection := range q.Groups {
		if err := errors.Join(names.ValidateGroupID(group), validatePartitions(selection.partitions)); err != nil {
			return kafka.Invalid(fmt.Errorf("group %q: %w", group, err))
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
	d := &describing{cluster: c.cluster, query: query, abort: abort, results: make(map[string]GroupOffsets, len(query.Groups))}

	var wanted []string
	for group, selection := range query.Groups {
		if selection.IsEmpty() {
			d.results[group] = GroupOffsets{Partitions: map[names.Key]Offset{}}
		} else {
			wanted = append(wanted, group)
		}
	}
	if len(wanted) == 0 {
		return d.results, nil
	}
	slices.Sort(wanted)

	failed, err := c.cluster.ByCoordinator(ctx, kmsg.DescribeShareGroupOffsets, wanted, d.pipeline)
	if err != nil {
		return nil, err
	}
	for group, err := range failed {
		d.results[group] = GroupOffsets{Err: err}
	}
	return d.results, nil
}
