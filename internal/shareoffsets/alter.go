package shareoffsets

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Alter sets start offsets of a group without members, and creates the group if
// it is missing. It erases acknowledgements, even at the same offset. It is no
// transaction: each partition gets its own result.
//
// In a partition's own row, a code that asks for a resend can follow a write.
// beforeResend, which may be nil, lets the caller read such partitions back first.
//
// The error is for invalid input and for a context that had already ended. If
// ctx ends or timeout passes during the call, the results say how far it got.
func (c *Client) Alter(ctx context.Context, group string, offsets map[names.Key]int64, timeout time.Duration, beforeResend kafka.ResendFilter[names.Key]) (map[names.Key]kafka.Result, error) {
	partitions := names.SortedKeys(offsets)
	if err := errors.Join(names.ValidateGroupID(group), validatePartitions(partitions), validateTimeout(timeout)); err != nil {
		return nil, kafka.Invalid(err)
	}
	for _, p := range partitions {
		// Kafka would store it.
		if offsets[p] < 0 {
			return nil, kafka.Invalid(fmt.Errorf("offset %d for %s is negative", offsets[p], p))
		}
	}

	return mutate(ctx, c, timeout, kafka.Mutation[names.Key]{
		Group:    group,
		Entities: partitions,
		API:      kmsg.AlterShareGroupOffsets,

		Refusals: []status.Code{status.UnknownTopicOrPartition},
		// The group's coordinator gives these before it turns to the share coordinators.
		TopLevelRefusals: kafka.CoordinatorCodes,
		BeforeResend:     beforeResend,

		Request: func(partitions []names.Key) kmsg.Request {
			request := kmsg.NewPtrAlterShareGroupOffsetsRequest()
			request.GroupID = group
			for topic, numbers := range names.ByTopic(partitions) {
				asked := kmsg.AlterShareGroupOffsetsRequestTopic{Topic: topic}
				for _, number := range numbers {
					asked.Partitions = append(asked.Partitions, kmsg.AlterShareGroupOffsetsRequestTopicPartition{
						Partition: number, StartOffset: offsets[names.Partition(topic, number)],
					})
				}
				request.Topics = append(request.Topics, asked)
			}
			return request
		},
		Verdicts: func(reply kmsg.Response) (*status.Error, kafka.Answers[names.Key, kafka.Verdict]) {
			response := reply.(*kmsg.AlterShareGroupOffsetsResponse)
			verdicts := kafka.Answers[names.Key, kafka.Verdict]{}
			for _, topic := range response.Topics {
				for _, row := range topic.Partitions {
					err := status.BrokerError(row.ErrorCode, row.ErrorMessage).OnTopic("READ", topic.Topic)
					verdicts.Add(names.Partition(topic.Topic, row.Partition), &kafka.Verdict{Err: err})
				}
			}
			return status.BrokerError(response.ErrorCode, response.ErrorMessage).OnGroup("READ", group), verdicts
		},
	})
}
