package kafkatest

import (
	"context"
	"crypto/rand"
	"errors"
	"hash/crc32"
	"net"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// This file serves tests that build thousands of simulated clusters. Its helpers hand
// their requests straight to a broker, as a client library takes a millisecond to start.

// Dial connects to a broker of a cluster that is [Options.InMemory].
func (c *Cluster) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return c.network.DialContext(ctx, network, address)
}

// directly has a conversation with a broker on one connection, also while its tap is down.
func (c *Cluster) directly(node int32, converse func(exchange) error) error {
	ctx, hangUp := context.WithCancel(context.Background())
	defer hangUp()
	broker, err := c.taps[node].connect(ctx, adminClientID)
	if err != nil {
		return err
	}
	return converse(c.taps[node].through(broker, requestFrame{clientID: adminClientID}))
}

// ProduceDirectly appends one batch, with a record for each of some times, which are in order.
func (c *Cluster) ProduceDirectly(t TB, topic string, partition int32, times ...time.Time) {
	t.Helper()
	if len(times) == 0 {
		return
	}
	records := make([]kmsg.Record, len(times))
	for i, at := range times {
		records[i] = kmsg.Record{TimestampDelta64: at.UnixMilli() - times[0].UnixMilli(), Value: []byte("job")}
	}
	must(t, "producing", c.appendDirectly(topic, partition, times[0], records))
}

func (c *Cluster) appendDirectly(topic string, partition int32, first time.Time, records []kmsg.Record) error {
	request := &kmsg.ProduceRequest{Version: 9, Acks: -1, Topics: []kmsg.ProduceRequestTopic{{
		Topic:      topic,
		Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: partition, Records: encodeBatch(first, records)}},
	}}}
	return c.directly(c.simulated.LeaderFor(topic, partition), func(ask exchange) error {
		response, err := ask(request)
		if err != nil {
			return err
		}
		return kerr.ErrorForCode(response.(*kmsg.ProduceResponse).Topics[0].Partitions[0].ErrorCode)
	})
}

// encodeBatch takes records in the order of their times.
func encodeBatch(first time.Time, records []kmsg.Record) []byte {
	const lengthEnds, checksumEnds = 12, 21
	batch := kmsg.RecordBatch{
		Magic: 2, PartitionLeaderEpoch: -1, ProducerID: -1, ProducerEpoch: -1, FirstSequence: -1,
		NumRecords: int32(len(records)), LastOffsetDelta: int32(len(records) - 1),
		FirstTimestamp: first.UnixMilli(), MaxTimestamp: first.UnixMilli() + records[len(records)-1].TimestampDelta64,
	}
	for i, record := range records {
		record.OffsetDelta = int32(i)
		body := record.AppendTo(nil)[1:] // after a length of 0
		batch.Records = append(kbin.AppendVarint(batch.Records, int32(len(body))), body...)
	}
	unsealed := batch.AppendTo(nil)
	batch.Length = int32(len(unsealed) - lengthEnds)
	batch.CRC = int32(crc32.Checksum(unsealed[checksumEnds:], crc32.MakeTable(crc32.Castagnoli)))
	return batch.AppendTo(nil)
}

// Enter adds a member that sends no further heartbeats. Under [Options.Fates] it stays until it leaves.
func (c *Cluster) Enter(t TB, group, topic string) (leave func()) {
	t.Helper()
	const joining, leaving = 0, -1
	id := rand.Text()[:22]
	heartbeat := func(epoch int32) {
		request := &kmsg.ShareGroupHeartbeatRequest{Version: 1, GroupID: group, MemberID: id, MemberEpoch: epoch, SubscribedTopicNames: []string{topic}}
		must(t, "joining or leaving "+group, c.directly(c.simulated.CoordinatorFor(group), func(ask exchange) error {
			response, err := ask(request)
			if err != nil {
				return err
			}
			return kerr.ErrorForCode(response.(*kmsg.ShareGroupHeartbeatResponse).ErrorCode)
		}))
	}
	heartbeat(joining)
	return func() { heartbeat(leaving) }
}

// Poll takes some of a partition's records in a share session, and returns their offsets.
// It accepts those that the caller finishes, and releases the others.
func (c *Cluster) Poll(t TB, group, topic string, partition, records int32, finishes func(offset int64, deliveries int16) bool) (offsets []int64) {
	t.Helper()
	const opening, closing = 0, -1
	member, topicID := rand.Text()[:22], c.simulated.TopicInfo(topic).TopicID
	fetch := &kmsg.ShareFetchRequest{
		Version: 1, GroupID: &group, MemberID: &member, ShareSessionEpoch: opening, MaxRecords: records, MaxBytes: maxFrame,
		Topics: []kmsg.ShareFetchRequestTopic{{TopicID: topicID, Partitions: []kmsg.ShareFetchRequestTopicPartition{{Partition: partition}}}},
	}
	must(t, "polling "+Key(topic, partition), c.directly(c.simulated.LeaderFor(topic, partition), func(ask exchange) error {
		reply, err := ask(fetch)
		if err != nil {
			return err
		}
		fetched := reply.(*kmsg.ShareFetchResponse)
		if err := kerr.ErrorForCode(fetched.ErrorCode); err != nil {
			return err
		}
		answers := kmsg.ShareAcknowledgeRequestTopicPartition{Partition: partition}
		for _, acquired := range fetched.Topics[0].Partitions[0].AcquiredRecords {
			batch := kmsg.ShareAcknowledgeRequestTopicPartitionAcknowledgementBatch{FirstOffset: acquired.FirstOffset, LastOffset: acquired.LastOffset}
			for _, offset := range Span(acquired.FirstOffset, acquired.LastOffset) {
				kind := int8(ackRelease)
				if finishes(offset, acquired.DeliveryCount) {
					kind = ackAccept
				}
				offsets, batch.AcknowledgeTypes = append(offsets, offset), append(batch.AcknowledgeTypes, kind)
			}
			answers.AcknowledgementBatches = append(answers.AcknowledgementBatches, batch)
		}
		reply, err = ask(&kmsg.ShareAcknowledgeRequest{
			Version: 1, GroupID: &group, MemberID: &member, ShareSessionEpoch: closing,
			Topics: []kmsg.ShareAcknowledgeRequestTopic{{TopicID: topicID, Partitions: []kmsg.ShareAcknowledgeRequestTopicPartition{answers}}},
		})
		if err == nil && len(offsets) > 0 && !wasTaken(reply.(*kmsg.ShareAcknowledgeResponse), topicID, partition) {
			err = errors.New("the acknowledgement was refused")
		}
		return err
	}))
	return offsets
}

// Unfinished drains a partition, and returns the offsets that the group was given.
func (c *Cluster) Unfinished(t TB, group, topic string, partition int32) []int64 {
	t.Helper()
	const windowOfLocks = 2000
	return c.Poll(t, group, topic, partition, windowOfLocks, func(int64, int16) bool { return true })
}

// ShareGroups lists those of the simulated cluster, in order.
func (c *Cluster) ShareGroups(t TB) (groups []string) {
	t.Helper()
	for node := range c.taps {
		must(t, "listing groups", c.directly(int32(node), func(ask exchange) error {
			response, err := ask(&kmsg.ListGroupsRequest{Version: 5, TypesFilter: []string{"share"}})
			if err != nil {
				return err
			}
			for _, group := range response.(*kmsg.ListGroupsResponse).Groups {
				groups = append(groups, group.Group)
			}
			return nil
		}))
	}
	slices.Sort(groups)
	return groups
}
