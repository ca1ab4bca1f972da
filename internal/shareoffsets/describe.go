package shareoffsets

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

const (
	// pipelineDepth keeps a broker busy over a slow link, while a request's
	// wait behind the others stays far below what readers take for a slow reply.
	pipelineDepth  = 64
	progressGroups = 1000
	// stalledBatch is under the 2 s for which Kafka first backs off.
	stalledBatch = 1500 * time.Millisecond
)

// describing is one query under way.
type describing struct {
	cluster *kafka.Client
	query   Query
	abort   context.CancelCauseFunc
	stalled sync.Once

	mu      sync.Mutex
	results map[string]GroupOffsets
	rows    int
}

// pipeline sends a coordinator its requests, all on one connection. Kafka serves
// those in turn, which avoids the stall that concurrent lag lookups cause.
func (d *describing) pipeline(ctx context.Context, to kafka.Coordinator, groups []string) kafka.Failures {
	if len(groups) > 1 {
		d.cluster.Progress(ctx, "Asking broker %d for the offsets of %d groups", to.ID, len(groups))
	}
	size := len(groups)
	if d.query.AvoidsStall && to.ReportsLag() {
		size = 1
	}
	size = cmp.Or(d.query.GroupsPerRequest, size)
	batches := make(chan []string, len(groups)/size+1)
	for batch := range slices.Chunk(groups, size) {
		batches <- batch
	}
	close(batches)

	// Once the connection fails, the batches behind would each wait to fail too.
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	failed := kafka.Failures{}
	var senders sync.WaitGroup
	for range min(len(batches), pipelineDepth) {
		senders.Go(func() {
			for batch := range batches {
				outcomes, err := d.describe(ctx, to, batch)
				if err != nil {
					giveUp(err)
					outcomes = failedOutcomes(batch, to.TransportError(context.Cause(ctx)))
				}
				d.keep(ctx, outcomes, failed)
			}
		})
	}
	senders.Wait()
	return failed
}

func failedOutcomes(groups []string, err *status.Error) map[string]GroupOffsets {
	outcomes := make(map[string]GroupOffsets, len(groups))
	for _, group := range groups {
		outcomes[group] = GroupOffsets{Err: err}
	}
	return outcomes
}

func (d *describing) keep(ctx context.Context, outcomes map[string]GroupOffsets, failed kafka.Failures) {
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
		d.cluster.Progress(ctx, "Read the offsets of %d of %d groups", len(d.results), len(d.query.Groups))
	}
}

func (d *describing) describe(ctx context.Context, to kafka.Coordinator, groups []string) (map[string]GroupOffsets, error) {
	request := kmsg.NewPtrDescribeShareGroupOffsetsRequest()
	for _, group := range groups {
		// Topics left null ask for all partitions.
		asked := kmsg.DescribeShareGroupOffsetsRequestGroup{GroupID: group}
		for topic, numbers := range names.ByTopic(d.query.Groups[group].partitions) {
			asked.Topics = append(asked.Topics, kmsg.DescribeShareGroupOffsetsRequestGroupTopic{Topic: topic, Partitions: numbers})
		}
		request.Groups = append(request.Groups, asked)
	}

	sent := time.Now()
	reply, err := to.SlowRequest(ctx, request)
	if err != nil {
		return nil, err
	}
	replyTime := time.Since(sent)
	if len(groups) > 1 && replyTime > stalledBatch {
		d.stalled.Do(func() {
			d.cluster.Progress(ctx, "Broker %d took %s over one request for %d groups. Kafka stalls on several groups at once: set groups_per_request = 1",
				to.ID, replyTime.Round(100*time.Millisecond), len(groups))
		})
	}
	response := reply.(*kmsg.DescribeShareGroupOffsetsResponse)

	outcomes := make(map[string]GroupOffsets, len(groups))
	answers := kafka.IndexAnswers(response.Groups, func(a *kmsg.DescribeShareGroupOffsetsResponseGroup) string { return a.GroupID })
	for _, group := range groups {
		answer, err := answers.Lookup(group)
		if err == nil {
			err = status.BrokerError(answer.ErrorCode, answer.ErrorMessage).OnGroup("DESCRIBE", group)
		}
		if err != nil {
			outcomes[group] = GroupOffsets{Err: err}
			continue
		}
		reportsLag := response.Version >= 1
		outcomes[group] = GroupOffsets{
			Partitions: describedOffsets(answer, d.query.Groups[group], reportsLag),
			ReportsLag: reportsLag,
			Asked:      sent,
			ReplyTime:  replyTime,
		}
	}
	return outcomes, nil
}

func describedOffsets(group *kmsg.DescribeShareGroupOffsetsResponseGroup, selection Selection, reportsLag bool) map[names.Key]Offset {
	rows := kafka.Answers[names.Key, kmsg.DescribeShareGroupOffsetsResponseGroupTopicPartition]{}
	for _, topic := range group.Topics {
		for i, row := range topic.Partitions {
			rows.Add(names.Partition(topic.Topic, row.Partition), &topic.Partitions[i])
		}
	}
	asked := selection.partitions
	if selection.IsAll() {
		asked = slices.Collect(maps.Keys(rows))
	}

	offsets := make(map[names.Key]Offset, len(asked))
	for _, p := range asked {
		row, err := rows.Lookup(p)
		if err == nil {
			err = status.BrokerError(row.ErrorCode, row.ErrorMessage).OnTopic("DESCRIBE", p.Topic)
		}
		switch {
		case err != nil:
			// Kafka may put start offset 0 beside an error.
			offsets[p] = FailedOffset(err)
		case reportsLag:
			offsets[p] = Offset{Start: row.StartOffset, LeaderEpoch: row.LeaderEpoch, Lag: row.Lag}
		default:
			offsets[p] = Offset{Start: row.StartOffset, LeaderEpoch: row.LeaderEpoch, Lag: place.None}
		}
	}
	return offsets
}
