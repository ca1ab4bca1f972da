package kafka

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Log is the range of offsets that a partition holds. End is the offset that
// the next record will get.
type Log struct {
	Start, End int64
	Err        *status.Error
}

// Located is the first record at or after some time.
type Located struct {
	// Offset is [place.None] if no record is that late.
	Offset int64
	Time   time.Time
	Err    *status.Error
}

// ListOffsets gives these timestamps special meanings.
const logEnd, logStart, newestRecord = -1, -2, -3

// stableEnd is ours. It stands for logEnd in a request of its own, that reads only what is committed.
const stableEnd = math.MinInt64

// questions has the timestamps to ask each partition for.
type questions map[names.Key][]int64

func askAll(partitions []names.Key, timestamps ...int64) questions {
	asked := make(questions, len(partitions))
	for _, p := range partitions {
		asked[p] = timestamps
	}
	return asked
}

// electionWindow is how long a partition may be without a leader before that is
// its error. An election is quick; an offline partition can stay so for hours.
const electionWindow = 2 * time.Second

// Logs reads the bounds of each partition's log.
func (c *Client) Logs(ctx context.Context, partitions []names.Key) (map[names.Key]Log, error) {
	listed, err := c.listOffsets(ctx, askAll(partitions, logStart, logEnd))
	if err != nil {
		return nil, err
	}
	logs := make(map[names.Key]Log, len(listed))
	for p, bounds := range listed {
		if err := firstError(bounds); err != nil {
			logs[p] = Log{Start: place.None, End: place.None, Err: err}
		} else {
			logs[p] = Log{Start: bounds[0].Offset, End: bounds[1].Offset}
		}
	}
	return logs, nil
}

// logID tells a partition from that of an earlier topic with its name.
type logID struct {
	topicID   string
	partition names.Key
}

// RecentLogs is [Client.Logs] as of some time in the last seconds. Both bounds may have risen since.
func (c *Client) RecentLogs(ctx context.Context, metadata Metadata, partitions []names.Key) (map[names.Key]Log, error) {
	logs := make(map[names.Key]Log, len(partitions))
	var unknown []names.Key
	for _, p := range partitions {
		var known bool
		if logs[p], known = c.logs.get(logID{metadata.Topics[p.Topic].ID, p}); !known {
			unknown = append(unknown, p)
		}
	}
	fresh, err := c.Logs(ctx, unknown)
	for p, log := range fresh {
		if logs[p] = log; log.Err == nil {
			c.logs.put(logID{metadata.Topics[p.Topic].ID, p}, log)
		}
	}
	return logs, err
}

// Ends finds the offset that each partition's next record will get.
func (c *Client) Ends(ctx context.Context, partitions []names.Key) (map[names.Key]Located, error) {
	return firstAnswers(c.listOffsets(ctx, askAll(partitions, logEnd)))
}

// Locate finds each partition's first record at or after its time.
//
// Kafka looks in one segment only, and takes a segment without timestamps to be as late as
// its file. So it can find nothing though later records exist. That is an error here.
func (c *Client) Locate(ctx context.Context, times map[names.Key]time.Time) (map[names.Key]Located, error) {
	asked := make(questions, len(times))
	for p, at := range times {
		asked[p] = []int64{max(at.UnixMilli(), 0)}
	}
	located, err := firstAnswers(c.listOffsets(ctx, asked))
	if err != nil {
		return nil, err
	}
	isFound := func(p names.Key) bool { return located[p].Offset != place.None || located[p].Err != nil }
	logs, err := c.listOffsets(ctx, askAll(slices.DeleteFunc(names.SortedKeys(located), isFound), newestRecord, logStart))
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(asked, func(p names.Key, _ []int64) bool {
		log := logs[p]
		return log == nil || firstError(log) != nil || log[0].Offset < log[1].Offset || log[0].Time.UnixMilli() < asked[p][0]
	})

	// The later record may just have come.
	again, err := firstAnswers(c.listOffsets(ctx, asked))
	for p, found := range again {
		if found.Offset == place.None && found.Err == nil {
			found.Err = &status.Error{Code: status.UnknownServerError, Message: fmt.Sprintf("Kafka finds no record from that time on, though the one at offset %d is later. "+
				"It does so when it searches a segment that compaction has emptied, or that has no timestamps. Go by offset there.", logs[p][0].Offset)}
		}
		located[p] = found
	}
	return located, err
}

// LocateEach has Kafka's own answers for several times in a partition, in one round trip.
func (c *Client) LocateEach(ctx context.Context, times map[names.Key][]time.Time) (map[names.Key][]Located, error) {
	asked := make(questions, len(times))
	for p, each := range times {
		for _, at := range each {
			asked[p] = append(asked[p], max(at.UnixMilli(), 0))
		}
	}
	return c.listOffsets(ctx, asked)
}

// LocateNewest finds each partition's record with the latest timestamp, of those that are not in tiered storage alone.
func (c *Client) LocateNewest(ctx context.Context, partitions []names.Key) (map[names.Key]Located, error) {
	return firstAnswers(c.listOffsets(ctx, askAll(partitions, newestRecord)))
}

func firstAnswers(listed map[names.Key][]Located, err error) (map[names.Key]Located, error) {
	located := make(map[names.Key]Located, len(listed))
	for p, found := range listed {
		located[p] = found[0]
	}
	return located, err
}

func firstError(found []Located) (err *status.Error) {
	for _, f := range found {
		err = cmp.Or(err, f.Err)
	}
	return err
}

// listOffsets gives each partition one answer to each question. kadm lists whole
// topics, so a partition that nobody asked about could stall or fail it.
func (c *Client) listOffsets(ctx context.Context, asked questions) (map[names.Key][]Located, error) {
	listed := make(map[names.Key][]Located, len(asked))
	if len(asked) == 0 {
		return listed, ctx.Err()
	}
	pending := slices.Collect(maps.Keys(asked))
	for try := range c.throughFailover(ctx) {
		if try.IsRetry {
			c.Progress(ctx, "Asking again for the logs of %d partitions after %v", len(pending), firstError(listed[pending[0]]))
		}
		metadata, err := c.leadersOf(ctx, pending, try)
		if err != nil {
			return nil, err
		}
		var again []names.Key
		led := map[node][]names.Key{}
		for _, p := range pending {
			leader, err := metadata.leader(p)
			listed[p] = slices.Repeat([]Located{{Offset: place.None, Err: err}}, len(asked[p]))
			if err == nil {
				led[leader] = append(led[leader], p)
			} else if err.Code == status.LeaderNotAvailable && try.FailingFor < electionWindow {
				again = append(again, p)
			}
		}

		var asking sync.WaitGroup
		for leader, partitions := range led {
			asking.Go(func() { c.askInTurn(ctx, leader, asked.inRequests(partitions), listed) })
		}
		asking.Wait()

		for _, partitions := range led {
			for _, p := range partitions {
				if err := firstError(listed[p]); err != nil && err.Code.IsRetriable() {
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

// inRequests puts each partition's nth question in the nth request, as none may appear twice in one.
func (q questions) inRequests(partitions []names.Key) (requests []map[names.Key]int64) {
	for _, p := range partitions {
		for i, timestamp := range q[p] {
			if i == len(requests) {
				requests = append(requests, map[names.Key]int64{})
			}
			requests[i][p] = timestamp
		}
	}
	return requests
}

// requestsInFlight keeps a broker busy over a slow link.
const requestsInFlight = 32

func (c *Client) askInTurn(ctx context.Context, leader node, requests []map[names.Key]int64, listed map[names.Key][]Located) {
	var asking errgroup.Group
	asking.SetLimit(requestsInFlight)
	for i, timestamps := range requests {
		asking.Go(func() error {
			lookup := c.askLeader(ctx, leader, timestamps)
			for p := range timestamps {
				listed[p][i] = lookup(p)
			}
			return nil
		})
	}
	_ = asking.Wait() // Each partition has its own error.
}

func (c *Client) askLeader(ctx context.Context, leader node, timestamps map[names.Key]int64) func(names.Key) Located {
	partitions := names.SortedKeys(timestamps)
	request := kmsg.NewPtrListOffsetsRequest()
	for topic, numbers := range names.ByTopic(partitions) {
		asked := kmsg.ListOffsetsRequestTopic{Topic: topic}
		for _, number := range numbers {
			row := kmsg.NewListOffsetsRequestTopicPartition()
			row.Partition, row.Timestamp = number, timestamps[names.Partition(topic, number)]
			if row.Timestamp == stableEnd {
				row.Timestamp, request.IsolationLevel = logEnd, readCommitted
			}
			asked.Partitions = append(asked.Partitions, row)
		}
		request.Topics = append(request.Topics, asked)
	}

	var response kmsg.Response
	b, err := c.broker(leader.address)
	switch {
	case err != nil:
	case timestamps[partitions[0]] >= 0:
		// A lookup by time reads the log, which in tiered storage can take long.
		request.TimeoutMillis = int32(min(Remaining(ctx).Milliseconds(), math.MaxInt32))
		response, err = b.SlowRequest(ctx, request)
	default:
		response, err = b.Request(ctx, request)
	}
	if err != nil {
		failed := Located{Offset: place.None, Err: c.transportError(leader.address, err)}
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
			err = status.BrokerError(row.ErrorCode, nil).OnTopic("DESCRIBE", p.Topic)
		}
		if err != nil {
			return Located{Offset: place.None, Err: err}
		}
		return Located{Offset: row.Offset, Time: time.UnixMilli(row.Timestamp)}
	}
}
