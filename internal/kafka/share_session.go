package kafka

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// ShareSession acquires and acknowledges a group's records at one leader, without joining
// the group. It fetches from one partition at a time, since Kafka limits the records of a
// request and not those of a partition. It never sends a request twice, keeps no record's
// contents, and is not safe for concurrent use.
type ShareSession struct {
	client        *Client
	metadata      Metadata
	leader        *broker
	group, member string
	epoch         int32
	// fetching is the session's partition, once it has one.
	fetching *names.Key
}

// LeaderID returns the node that leads a partition.
func (m Metadata) LeaderID(p names.Key) (int32, *status.Error) {
	leader, err := m.leader(p)
	return leader.id, err
}

// NewShareSession does not dial. The session has a connection of its own, as a broker ends a
// session with its connection. The caller must Close it.
func (c *Client) NewShareSession(metadata Metadata, leaderID int32, group string) (*ShareSession, *status.Error) {
	address := metadata.nodes[leaderID].address
	leader, err := newBroker(address, c.config.Options)
	if err != nil {
		return nil, c.transportError(address, err)
	}
	return &ShareSession{client: c, metadata: metadata, leader: leader, group: group, member: newMemberID(), epoch: openingEpoch}, nil
}

// Acquired is offsets that a session has locked. Some may have no record.
type Acquired struct {
	First, Last int64
	// DeliveryCount includes this acquisition.
	DeliveryCount int16
}

// Acquisition is the result of one fetch.
type Acquisition struct {
	Ranges       []Acquired
	LockDuration time.Duration
	Err          *status.Error
	// MayRetry is true if the fetch certainly acquired nothing, for a reason that can pass.
	MayRetry bool
	// IsUntold is true if the fetch may have acquired records, or may yet, that Ranges lacks.
	IsUntold bool
}

const (
	// recordLimitMode acquires no more than MaxRecords. The other mode takes whole batches.
	recordLimitMode = 1
	shareFetchWait  = 500 * time.Millisecond
)

// Acquire locks a partition's first available offsets, which counts as their delivery. It may
// get none. All offsets of the previous partition must have been acknowledged: Kafka releases
// only those of the partitions that a session has when it ends.
func (s *ShareSession) Acquire(ctx context.Context, p names.Key, maxOffsets, maxBytes int32) Acquisition {
	request := kmsg.NewPtrShareFetchRequest()
	request.GroupID, request.MemberID, request.ShareSessionEpoch = &s.group, &s.member, s.epoch
	request.MaxWaitMillis, request.MinBytes, request.MaxBytes = int32(shareFetchWait.Milliseconds()), 1, maxBytes
	request.ShareAcquireMode, request.MaxRecords, request.BatchSize = recordLimitMode, maxOffsets, maxOffsets
	request.Topics = []kmsg.ShareFetchRequestTopic{{TopicID: s.topicID(p), Partitions: []kmsg.ShareFetchRequestTopicPartition{{Partition: p.Partition}}}}
	if previous := s.fetching; previous != nil && *previous != p {
		request.ForgottenTopicsData = []kmsg.ShareFetchRequestForgottenTopicsData{{TopicID: s.topicID(*previous), Partitions: []int32{previous.Partition}}}
	}
	s.fetching = &p

	reply, sent := s.send(ctx, request)
	if sent.Err != nil {
		neverArrived := sent.Outcome == status.NotAttempted && sent.Err.Code == status.NetworkException
		return Acquisition{Err: sent.Err, MayRetry: neverArrived, IsUntold: sent.Outcome == status.Unknown}
	}
	return s.acquisitionIn(reply.(*kmsg.ShareFetchResponse), p)
}

func (s *ShareSession) acquisitionIn(response *kmsg.ShareFetchResponse, p names.Key) Acquisition {
	if err := status.BrokerError(response.ErrorCode, response.ErrorMessage).OnGroup("READ", s.group); err != nil {
		return refusedFetch(err)
	}
	// Kafka throttles a fetch after it has acquired the records, and does not say which they were.
	if response.ThrottleMillis > 0 && len(response.Topics) == 0 {
		return Acquisition{IsUntold: true, Err: &status.Error{Code: status.ThrottlingQuotaExceeded, Message: fmt.Sprintf(
			"The broker at %s withheld records for a quota. Raise this client's consumer_byte_rate or request_percentage.", s.leader.address)}}
	}
	acquisition := Acquisition{LockDuration: time.Duration(response.AcquisitionLockTimeoutMillis) * time.Millisecond}
	// A partition with nothing to report may be left out.
	for _, topic := range response.Topics {
		for _, row := range topic.Partitions {
			if topic.TopicID != s.topicID(p) || row.Partition != p.Partition {
				continue
			}
			if err := status.BrokerError(row.ErrorCode, row.ErrorMessage).OnTopic("READ", p.Topic); err != nil {
				return refusedFetch(err)
			}
			for _, r := range row.AcquiredRecords {
				acquisition.Ranges = append(acquisition.Ranges, Acquired{r.FirstOffset, r.LastOffset, r.DeliveryCount})
			}
		}
	}
	return acquisition
}

// beforeAcquiring are the passing errors that Kafka gives before it acquires anything.
var beforeAcquiring = []status.Code{
	status.LeaderNotAvailable, status.CoordinatorNotAvailable, status.Code(kerr.NotLeaderForPartition.Code), status.Code(kerr.ShareSessionLimitReached.Code),
}

func refusedFetch(err *status.Error) Acquisition {
	return Acquisition{Err: err, MayRetry: slices.Contains(beforeAcquiring, err.Code)}
}

// AcknowledgeType says what is to become of acquired offsets.
type AcknowledgeType int8

// Kafka's types.
const (
	Accept AcknowledgeType = 1
	// Release makes offsets available again, or archives those at the delivery count limit.
	Release AcknowledgeType = 2
	Reject  AcknowledgeType = 3
	// Renew starts their locks' time again.
	Renew AcknowledgeType = 4
)

// Acknowledgement covers the offsets from First to Last.
type Acknowledgement struct {
	First, Last int64
	Type        AcknowledgeType
}

// acknowledgeRefusals are the further codes with which Kafka refuses before it writes.
var acknowledgeRefusals = []status.Code{status.InvalidRecordState, status.InvalidRequest, status.ShareSessionNotFound, status.Code(kerr.InvalidShareSessionEpoch.Code)}

// Acknowledge sends a partition's acknowledgements, which must be in order. Kafka stores all or none.
func (s *ShareSession) Acknowledge(ctx context.Context, p names.Key, acknowledgements []Acknowledgement) Result {
	request := s.acknowledgeRequest(s.epoch)
	asked := kmsg.ShareAcknowledgeRequestTopicPartition{Partition: p.Partition}
	for _, a := range acknowledgements {
		request.IsRenewAck = request.IsRenewAck || a.Type == Renew
		asked.AcknowledgementBatches = append(asked.AcknowledgementBatches, kmsg.ShareAcknowledgeRequestTopicPartitionAcknowledgementBatch{
			FirstOffset: a.First, LastOffset: a.Last, AcknowledgeTypes: []int8{int8(a.Type)},
		})
	}
	request.Topics = []kmsg.ShareAcknowledgeRequestTopic{{TopicID: s.topicID(p), Partitions: []kmsg.ShareAcknowledgeRequestTopicPartition{asked}}}

	reply, sent := s.send(ctx, request)
	if sent.Err != nil {
		return sent
	}
	response := reply.(*kmsg.ShareAcknowledgeResponse)
	rowErr := omitted()
	if len(response.Topics) == 1 && len(response.Topics[0].Partitions) == 1 {
		row := response.Topics[0].Partitions[0]
		rowErr = status.BrokerError(row.ErrorCode, row.ErrorMessage).OnTopic("READ", p.Topic)
	}
	if err := cmp.Or(status.BrokerError(response.ErrorCode, response.ErrorMessage).OnGroup("READ", s.group), rowErr); err != nil {
		return Result{Outcome: outcomeOf(err.Code, acknowledgeRefusals), Err: err}
	}
	return Result{Outcome: status.Succeeded}
}

// RenewalSetting is the group's setting that allows a [Renew], from Kafka 4.3.
const RenewalSetting = "share.renew.acknowledge.enable"

// Close ends the session, which releases what it still holds, and disconnects. Only the
// disconnection makes the leader drop its cache of the group, which would outlive an alter.
func (s *ShareSession) Close(ctx context.Context) {
	if s.epoch > openingEpoch {
		s.send(ctx, s.acknowledgeRequest(closingEpoch)) // If this fails, disconnecting does the same.
	}
	s.leader.client.Close()
}

func (s *ShareSession) acknowledgeRequest(epoch int32) *kmsg.ShareAcknowledgeRequest {
	request := kmsg.NewPtrShareAcknowledgeRequest()
	request.GroupID, request.MemberID, request.ShareSessionEpoch = &s.group, &s.member, epoch
	return request
}

// send has [status.Succeeded] if there is a reply, whatever that says.
func (s *ShareSession) send(ctx context.Context, request kmsg.Request) (kmsg.Response, Result) {
	if s.epoch == closingEpoch {
		return nil, Result{Outcome: status.NotAttempted, Err: &status.Error{Code: status.ShareSessionNotFound, Message: "The share session has ended with its connection."}}
	}
	once := &tracked{untimed: untimed{request}}
	response, err := s.leader.Request(ctx, once)
	if err == nil {
		s.epoch++
		return response, Result{Outcome: status.Succeeded}
	}
	s.epoch = closingEpoch
	switch isSent := once.serialized.Load(); {
	case isSent && ctx.Err() != nil:
		return nil, Result{Outcome: status.Unknown, Err: SessionCutShort(context.Cause(ctx))}
	case isSent:
		return nil, Result{Outcome: status.Unknown, Err: lostReply(s.leader.address, err)}
	case ctx.Err() != nil:
		return nil, Result{Outcome: status.NotAttempted, Err: SessionCutShort(context.Cause(ctx))}
	}
	return nil, Result{Outcome: status.NotAttempted, Err: s.client.transportError(s.leader.address, err)}
}

// SessionCutShort is the error of a share session that a call's own error has stopped.
func SessionCutShort(err error) *status.Error {
	return cutShort(err, "before the share session was complete")
}

func (s *ShareSession) topicID(p names.Key) (id [16]byte) {
	_, _ = base64.RawURLEncoding.Decode(id[:], []byte(s.metadata.Topics[p.Topic].ID)) // Metadata has encoded it.
	return id
}
