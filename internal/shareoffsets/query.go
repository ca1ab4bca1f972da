package shareoffsets

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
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

const (
	// pipelineDepth keeps a broker busy over a slow link, while a request's
	// wait behind the others stays far below [slowReply].
	pipelineDepth  = 32
	progressGroups = 1000
)

// describing is one query under way.
type describing struct {
	client *Client
	query  Query
	abort  context.CancelCauseFunc

	mu      sync.Mutex
	results map[string]GroupOffsets
	rows    int
}

// pipeline sends a coordinator its requests, all on one connection. Kafka serves
// those in turn, which avoids the stall that concurrent lag lookups cause.
func (d *describing) pipeline(ctx context.Context, to coordinator, groups []string) failures {
	size := len(groups)
	if d.query.GroupsPerRequest > 0 {
		size = d.query.GroupsPerRequest
	}
	batches := make(chan []string, len(groups)/size+1)
	for batch := range slices.Chunk(groups, size) {
		batches <- batch
	}
	close(batches)

	// Once the connection fails, the batches behind would each wait to fail too.
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	failed := failures{}
	var senders sync.WaitGroup
	for range min(len(batches), pipelineDepth) {
		senders.Go(func() {
			for batch := range batches {
				outcomes, err := d.describe(ctx, to, batch)
				if err != nil {
					giveUp(err)
					outcomes = failedOutcomes(batch, d.client.transportError(to.address, context.Cause(ctx)))
				}
				d.keep(ctx, outcomes, failed)
			}
		})
	}
	senders.Wait()
	return failed
}

func failedOutcomes(groups []string, err *Error) map[string]GroupOffsets {
	outcomes := make(map[string]GroupOffsets, len(groups))
	for _, group := range groups {
		outcomes[group] = GroupOffsets{Err: err}
	}
	return outcomes
}

func (d *describing) keep(ctx context.Context, outcomes map[string]GroupOffsets, failed failures) {
	d.mu.Lock()
	defer d.mu.Unlock()
	before := len(d.results)
	for group, outcome := range outcomes {
		if outcome.Err != nil {
			failed[group] = outcome.Err
			continue
		}
		d.results[group] = outcome
		d.rows += len(outcome.Partitions)
	}
	if d.query.exceedsLimit(d.rows) {
		d.abort(ErrTooManyPartitions)
	}
	if len(d.results)/progressGroups > before/progressGroups {
		d.client.progress(ctx, "Read the offsets of %d of %d groups", len(d.results), len(d.query.Groups))
	}
}

func (d *describing) describe(ctx context.Context, to coordinator, groups []string) (map[string]GroupOffsets, error) {
	request := kmsg.NewPtrDescribeShareGroupOffsetsRequest()
	for _, group := range groups {
		// Topics left null ask for all partitions.
		asked := kmsg.DescribeShareGroupOffsetsRequestGroup{GroupID: group}
		for topic, numbers := range byTopic(d.query.Groups[group].partitions) {
			asked.Topics = append(asked.Topics, kmsg.DescribeShareGroupOffsetsRequestGroupTopic{Topic: topic, Partitions: numbers})
		}
		request.Groups = append(request.Groups, asked)
	}

	sent := time.Now()
	reply, err := to.requestPatiently(ctx, request)
	if err != nil {
		return nil, err
	}
	replyTime := time.Since(sent)
	response := reply.(*kmsg.DescribeShareGroupOffsetsResponse)

	outcomes := make(map[string]GroupOffsets, len(groups))
	answers := indexAnswers(response.Groups, func(a *kmsg.DescribeShareGroupOffsetsResponseGroup) string { return a.GroupID })
	for _, group := range groups {
		answer, err := answers.lookup(group)
		if err == nil {
			err = brokerError(answer.ErrorCode, answer.ErrorMessage).onGroup("DESCRIBE", group)
		}
		if err != nil {
			outcomes[group] = GroupOffsets{Err: err}
			continue
		}
		reportsLag := response.Version >= 1
		outcomes[group] = GroupOffsets{
			Partitions: describedOffsets(answer, d.query.Groups[group], reportsLag),
			ReportsLag: reportsLag,
			replyTime:  replyTime,
		}
	}
	return outcomes, nil
}

func describedOffsets(group *kmsg.DescribeShareGroupOffsetsResponseGroup, selection Selection, reportsLag bool) map[Partition]Offset {
	rows := answers[Partition, kmsg.DescribeShareGroupOffsetsResponseGroupTopicPartition]{}
	for _, topic := range group.Topics {
		for i, row := range topic.Partitions {
			rows.add(Partition{topic.Topic, row.Partition}, &topic.Partitions[i])
		}
	}
	asked := selection.partitions
	if selection.IsAll() {
		asked = slices.Collect(maps.Keys(rows))
	}

	offsets := make(map[Partition]Offset, len(asked))
	for _, p := range asked {
		row, err := rows.lookup(p)
		if err == nil {
			err = brokerError(row.ErrorCode, row.ErrorMessage).onTopic("DESCRIBE", p.Topic)
		}
		switch {
		case err != nil:
			// Kafka may put start offset 0 beside an error.
			offsets[p] = failedOffset(err)
		case reportsLag:
			offsets[p] = Offset{Start: row.StartOffset, LeaderEpoch: row.LeaderEpoch, Lag: row.Lag}
		default:
			offsets[p] = Offset{Start: row.StartOffset, LeaderEpoch: row.LeaderEpoch, Lag: None}
		}
	}
	return offsets
}
