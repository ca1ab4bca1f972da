package kafkatest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Received lists the offsets that a consumer got, in order, by partition key.
type Received map[string][]int64

func (r Received) add(record *kgo.Record) {
	key := Key(record.Topic, record.Partition)
	at, _ := slices.BinarySearch(r[key], record.Offset)
	r[key] = slices.Insert(r[key], at, record.Offset)
}

// Span lists the offsets from first to last, for comparing with [Received].
func Span(first, last int64) (offsets []int64) {
	for offset := first; offset <= last; offset++ {
		offsets = append(offsets, offset)
	}
	return offsets
}

// ProduceRecords appends whole records, each to the topic and partition that it names.
func (c *Cluster) ProduceRecords(t TB, records ...*kgo.Record) {
	t.Helper()
	c.produce(t, records)
}

// Consume joins a share group, accepts this many records, and leaves.
func (c *Cluster) Consume(t TB, group, topic string, records int) Received {
	t.Helper()
	return c.consume(t, group, topic, records, 0, accept, kgo.ShareMaxRecordsStrict())
}

// ConsumeWith is [Cluster.Consume] with a choice of how to acknowledge each record.
func (c *Cluster) ConsumeWith(t TB, group, topic string, records int, judge func(offset int64) kgo.AckStatus) Received {
	t.Helper()
	return c.consume(t, group, topic, records, 0, judge, kgo.ShareMaxRecordsStrict())
}

// ConsumeBatches is [Cluster.ConsumeWith] by a consumer that takes whole batches, as Kafka's does by default.
func (c *Cluster) ConsumeBatches(t TB, group, topic string, records int, judge func(offset int64) kgo.AckStatus) Received {
	t.Helper()
	return c.consume(t, group, topic, records, 0, judge)
}

// Drain is [Cluster.Consume] that then stays a moment, to receive any surplus too.
func (c *Cluster) Drain(t TB, group, topic string, records int) Received {
	t.Helper()
	return c.consume(t, group, topic, records, time.Second, accept, kgo.ShareMaxRecordsStrict())
}

// DrainThrough accepts the records of a topic's partition 0 until it has had one offset, and lists them.
func (c *Cluster) DrainThrough(t TB, group, topic string, last int64) (offsets []int64) {
	t.Helper()
	consumer := c.shareConsumer(t, group, topic, 500)
	defer consumer.Close()
	do(t, "consuming "+topic, func(ctx context.Context) error {
		for !slices.Contains(offsets, last) && ctx.Err() == nil {
			for _, record := range consumer.PollFetches(ctx).Records() {
				offsets = append(offsets, record.Offset)
			}
		}
		return ctx.Err()
	})
	return offsets
}

func accept(int64) kgo.AckStatus { return kgo.AckAccept }

func (c *Cluster) shareConsumer(t TB, group, topic string, batch int, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	consumer, err := c.newClient(append(options, kgo.ShareGroup(group), kgo.ConsumeTopics(topic),
		kgo.ShareMaxRecords(int32(batch)), kgo.FetchMaxWait(100*time.Millisecond))...)
	must(t, "creating a consumer", err)
	return consumer
}

func (c *Cluster) consume(t TB, group, topic string, records int, linger time.Duration, judge func(int64) kgo.AckStatus, options ...kgo.Opt) Received {
	t.Helper()
	consumer := c.shareConsumer(t, group, topic, max(records, 1), options...)
	defer consumer.Close()
	received, count := Received{}, 0
	take := func(ctx context.Context, limit int) {
		for _, record := range consumer.PollFetches(ctx).Records() {
			if count == limit {
				record.Ack(kgo.AckRelease)
				continue
			}
			count++
			received.add(record)
			record.Ack(judge(record.Offset))
		}
	}
	do(t, "consuming "+topic, func(ctx context.Context) error {
		limit := records
		if linger > 0 {
			limit = -1
		}
		for count < records {
			if take(ctx, limit); ctx.Err() != nil {
				return fmt.Errorf("got %d of %d records: %v", count, records, received)
			}
		}
		lingering, cancel := context.WithTimeout(ctx, linger)
		defer cancel()
		for lingering.Err() == nil {
			take(lingering, limit)
		}
		return consumer.FlushAcks(ctx)
	})
	consumer.Close()
	c.AwaitMembers(t, group, 0)
	return received
}

// Abandon takes some records, and holds them unacknowledged until their locks have expired.
func (c *Cluster) Abandon(t TB, group, topic string, records int, lock time.Duration) {
	t.Helper()
	consumer := c.shareConsumer(t, group, topic, records, kgo.ShareMaxRecordsStrict())
	defer consumer.Close()
	do(t, "taking records of "+topic, func(ctx context.Context) error {
		for consumer.PollFetches(ctx).NumRecords() == 0 && ctx.Err() == nil {
		}
		return await(ctx, time.After(lock+lock/2))
	})
	consumer.Close()
	c.AwaitMembers(t, group, 0)
}

// KeepBusy runs a producer and a share consumer on a topic's partition 0, until
// stop or the end of the test.
func (c *Cluster) KeepBusy(t TB, group, topic string) (stop func()) {
	t.Helper()
	consumer := c.shareConsumer(t, group, topic, 50, kgo.ShareMaxRecordsStrict())
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	consuming := make(chan struct{})
	started := sync.OnceFunc(func() { close(consuming) })
	running.Go(func() {
		for await(ctx, time.After(20*time.Millisecond)) == nil {
			consumer.Produce(ctx, newRecords(topic, 0, make([]time.Time, 1))[0], nil)
		}
	})
	running.Go(func() {
		for ctx.Err() == nil {
			consumer.PollFetches(ctx).EachRecord(func(record *kgo.Record) {
				record.Ack(kgo.AckAccept)
				started()
			})
		}
	})
	stop = sync.OnceFunc(func() {
		cancel()
		running.Wait()
		consumer.Close()
		c.AwaitMembers(t, group, 0)
	})
	t.Cleanup(stop)
	do(t, "waiting for the first record", func(ctx context.Context) error { return await(ctx, consuming) })
	return stop
}

// ConsumeAndCommit joins a consumer group, reads this many records from where it
// stands, and commits them. It stays a member until leave or the end of the test.
func (c *Cluster) ConsumeAndCommit(t TB, group, topic string, records int, options ...kgo.Opt) (received Received, leave func()) {
	t.Helper()
	consumer, err := c.newClient(append(options, kgo.ConsumerGroup(group), kgo.ConsumeTopics(topic), kgo.DisableAutoCommit(), kgo.FetchMaxWait(100*time.Millisecond))...)
	must(t, "creating a consumer", err)
	t.Cleanup(consumer.Close)
	received = Received{}
	do(t, "consuming "+topic, func(ctx context.Context) error {
		var read []*kgo.Record
		for len(read) < records && ctx.Err() == nil {
			read = append(read, consumer.PollRecords(ctx, records-len(read)).Records()...)
		}
		for _, record := range read {
			received.add(record)
		}
		return consumer.CommitRecords(ctx, read...)
	})
	return received, consumer.Close
}

// JoinStreams puts a member in a streams group of real Kafka. It sends no further
// heartbeats, so the test must not wait long to leave.
func (c *Cluster) JoinStreams(t TB, group, topic string) (leave func()) {
	t.Helper()
	const leaving = -1
	id := rand.Text()[:22]
	heartbeat := func(request *kmsg.StreamsGroupHeartbeatRequest) {
		t.Helper()
		request.Group, request.MemberID = group, id
		eventually(t, "joining or leaving "+group, func(ctx context.Context) error {
			response, err := c.askCoordinator(ctx, c.client, group, request)
			if err != nil {
				return err
			}
			return kerr.ErrorForCode(response.(*kmsg.StreamsGroupHeartbeatResponse).ErrorCode)
		})
	}
	none := []kmsg.TaskIDs{}
	heartbeat(&kmsg.StreamsGroupHeartbeatRequest{
		RebalanceTimeoutMillis: 60_000, ProcessID: &id, ActiveTasks: none, StandbyTasks: none, WarmupTasks: none,
		Topology: &kmsg.StreamsGroupHeartbeatRequestTopology{
			Subtopologies: []kmsg.StreamsGroupHeartbeatRequestTopologySubtopology{{SubtopologyID: "0", SourceTopics: []string{topic}}},
		},
	})
	return func() { heartbeat(&kmsg.StreamsGroupHeartbeatRequest{MemberEpoch: leaving}) }
}

// AwaitMembers waits until a share group has this many members.
func (c *Cluster) AwaitMembers(t TB, group string, members int) {
	t.Helper()
	eventually(t, "waiting for the members of "+group, func(ctx context.Context) error {
		response, err := c.askCoordinator(ctx, c.client, group, &kmsg.ShareGroupDescribeRequest{GroupIDs: []string{group}})
		if err != nil {
			return err
		}
		if found := len(response.(*kmsg.ShareGroupDescribeResponse).Groups[0].Members); found != members {
			return fmt.Errorf("it has %d, not %d", found, members)
		}
		return nil
	})
}

// Member is in a share group, and fetches nothing.
type Member struct {
	id string
	// Leave leaves the group properly.
	Leave func()
	// Kill stops the heartbeats, so that the member stays until it times out.
	Kill func()
}

// MemberClientID is the client ID of every [Member].
const MemberClientID = adminClientID + "-worker"

// Join adds a member to a share group, at most until the test ends.
func (c *Cluster) Join(t TB, group, topic string) Member {
	t.Helper()
	client, err := c.newClient(kgo.ClientID(MemberClientID))
	must(t, "creating a member", err)
	const joining, leaving = 0, -1
	id, epoch, interval := rand.Text()[:22], int32(joining), time.Second
	heartbeat := func(ctx context.Context) error {
		request := &kmsg.ShareGroupHeartbeatRequest{GroupID: group, MemberID: id, MemberEpoch: epoch}
		if epoch == joining {
			request.SubscribedTopicNames = []string{topic}
		}
		reply, err := c.askCoordinator(ctx, client, group, request)
		if err != nil {
			return err
		}
		response := reply.(*kmsg.ShareGroupHeartbeatResponse)
		if response.ErrorCode == 0 && epoch != leaving {
			epoch, interval = response.MemberEpoch, time.Duration(response.HeartbeatIntervalMillis)*time.Millisecond
		}
		return kerr.ErrorForCode(response.ErrorCode)
	}
	eventually(t, "joining "+group, heartbeat)

	alive, cancel := context.WithCancel(context.Background())
	var beating sync.WaitGroup
	beating.Go(func() {
		for await(alive, time.After(interval)) == nil {
			_ = heartbeat(context.WithoutCancel(alive)) // A missed beat is made up for by the next.
		}
	})
	kill := func() {
		cancel()
		beating.Wait()
	}
	leave := sync.OnceFunc(func() {
		defer client.Close()
		kill()
		epoch = leaving
		eventually(t, "leaving "+group, func(ctx context.Context) error {
			if err := heartbeat(ctx); !errors.Is(err, kerr.UnknownMemberID) && !errors.Is(err, kerr.GroupIDNotFound) {
				return err
			}
			return nil
		})
	})
	t.Cleanup(leave)
	return Member{id: id, Leave: leave, Kill: kill}
}
