package kafka

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// Log is the range of offsets that a partition holds. End is the offset that
// the next record will get.
type Log struct {
	Start, End int64
	Err        *Error
}

// Located is the first record at or after some time.
type Located struct {
	// Offset is [None] if no record is that late.
	Offset int64
	Time   time.Time
	Err    *Error
}

// question gives the timestamp to ask each partition for.
type question func(names.Key) int64

// ListOffsets gives these timestamps special meanings.
func logEnd(names.Key) int64       { return -1 }
func logStart(names.Key) int64     { return -2 }
func newestRecord(names.Key) int64 { return -3 }

// electionWindow is how long a partition may be without a leader before that is
// its error. An election is quick; an offline partition can stay so for hours.
const electionWindow = 2 * time.Second

// Logs reads the bounds of each partition's log.
func (c *Client) Logs(ctx context.Context, partitions []names.Key) (map[names.Key]Log, error) {
	listed, err := c.listOffsets(ctx, partitions, logStart, logEnd)
	if err != nil {
		return nil, err
	}
	logs := make(map[names.Key]Log, len(listed))
	for p, bounds := range listed {
		if err := firstError(bounds); err != nil {
			logs[p] = Log{Start: None, End: None, Err: err}
		} else {
			logs[p] = Log{Start: bounds[0].Offset, End: bounds[1].Offset}
		}
	}
	return logs, nil
}

// Locate finds each partition's first record at or after its time.
func (c *Client) Locate(ctx context.Context, times map[names.Key]time.Time) (map[names.Key]Located, error) {
	return c.locate(ctx, names.SortedKeys(times), func(p names.Key) int64 { return max(times[p].UnixMilli(), 0) })
}

// LocateNewest finds each partition's record with the latest timestamp.
func (c *Client) LocateNewest(ctx context.Context, partitions []names.Key) (map[names.Key]Located, error) {
	return c.locate(ctx, partitions, newestRecord)
}

func (c *Client) locate(ctx context.Context, partitions []names.Key, timestamp question) (map[names.Key]Located, error) {
	listed, err := c.listOffsets(ctx, partitions, timestamp)
	if err != nil {
		return nil, err
	}
	located := make(map[names.Key]Located, len(listed))
	for p, found := range listed {
		located[p] = found[0]
	}
	return located, nil
}

func firstError(found []Located) (err *Error) {
	for _, f := range found {
		err = cmp.Or(err, f.Err)
	}
	return err
}

// listOffsets gives each partition one answer to each question. kadm lists whole
// topics, so a partition that nobody asked about could stall or fail it.
func (c *Client) listOffsets(ctx context.Context, partitions []names.Key, questions ...question) (map[names.Key][]Located, error) {
	listed := make(map[names.Key][]Located, len(partitions))
	if len(partitions) == 0 {
		return listed, ctx.Err()
	}
	pending := partitions
	for try := range c.throughFailover(ctx) {
		if try.IsRetry {
			c.Progress(ctx, "Asking again for the logs of %d partitions after %v", len(pending), firstError(listed[pending[0]]))
		}
		metadata, err := c.Metadata(ctx, names.TopicsOf(pending))
		if err != nil {
			return nil, err
		}
		var again []names.Key
		led := map[node][]names.Key{}
		for _, p := range pending {
			leader, err := metadata.leader(p)
			listed[p] = slices.Repeat([]Located{{Offset: None, Err: err}}, len(questions))
			if err == nil {
				led[leader] = append(led[leader], p)
			} else if err.Code == LeaderNotAvailable && try.FailingFor < electionWindow {
				again = append(again, p)
			}
		}

		var asking sync.WaitGroup
		for leader, partitions := range led {
			for i, question := range questions {
				asking.Go(func() {
					lookup := c.askLeader(ctx, leader, partitions, question)
					for _, p := range partitions {
						listed[p][i] = lookup(p)
					}
				})
			}
		}
		asking.Wait()

		for _, partitions := range led {
			for _, p := range partitions {
				if err := firstError(listed[p]); err != nil && err.Code.retriable() {
					again = append(again, p)
				}
			}
		}
		if pending = again; len(pending) == 0 {
			break
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return listed, nil
}

func (c *Client) askLeader(ctx context.Context, leader node, partitions []names.Key, timestamp question) func(names.Key) Located {
	request := kmsg.NewPtrListOffsetsRequest()
	for topic, numbers := range names.ByTopic(partitions) {
		asked := kmsg.ListOffsetsRequestTopic{Topic: topic}
		for _, number := range numbers {
			row := kmsg.NewListOffsetsRequestTopicPartition()
			row.Partition, row.Timestamp = number, timestamp(names.Partition(topic, number))
			asked.Partitions = append(asked.Partitions, row)
		}
		request.Topics = append(request.Topics, asked)
	}

	var response kmsg.Response
	b, err := c.broker(leader.address)
	switch {
	case err != nil:
	case timestamp(partitions[0]) >= 0:
		// A lookup by time reads the log, which in tiered storage can take long.
		request.TimeoutMillis = int32(min(Remaining(ctx).Milliseconds(), math.MaxInt32))
		response, err = b.SlowRequest(ctx, request)
	default:
		response, err = b.Request(ctx, request)
	}
	if err != nil {
		failed := Located{Offset: None, Err: c.transportError(leader.address, err)}
		return func(names.Key) Located { return failed }
	}

	rows := Answers[names.Key, kmsg.ListOffsetsResponseTopicPartition]{}
	for _, topic := range response.(*kmsg.ListOffsetsResponse).Topics {
		for i, row := range topic.Partitions {
			rows.Add(names.Partition(topic.Topic, row.Partition), &topic.Partitions[i])
		}
	}
	return func(p names.Key) Located {
		row, err := rows.Lookup(p)
		if err == nil {
			err = BrokerError(row.ErrorCode, nil).OnTopic("DESCRIBE", p.Topic)
		}
		if err != nil {
			return Located{Offset: None, Err: err}
		}
		return Located{Offset: row.Offset, Time: time.UnixMilli(row.Timestamp)}
	}
}
