package shareoffsets

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Alter sets start offsets of a group without members, and creates the group if
// it is missing. It erases acknowledgements, even at the same offset. It is no
// transaction: each partition gets its own result.
//
// The error is for invalid input and for a context that had already ended. If
// ctx ends or timeout passes during the call, the results say how far it got.
func (c *Client) Alter(ctx context.Context, group string, offsets map[Partition]int64, timeout time.Duration) (map[Partition]Result, error) {
	partitions := Sorted(maps.Keys(offsets))
	if err := errors.Join(ValidateGroupID(group), validatePartitions(partitions), validateTimeout(timeout)); err != nil {
		return nil, invalid(err)
	}
	for _, p := range partitions {
		// Kafka would store it.
		if offsets[p] < 0 {
			return nil, invalid(fmt.Errorf("offset %d for %s is negative", offsets[p], p))
		}
	}

	return mutate(ctx, c, mutation[Partition]{
		group:    group,
		entities: partitions,
		timeout:  timeout,
		api:      kmsg.AlterShareGroupOffsets,
		request: func(partitions []Partition) kmsg.Request {
			request := kmsg.NewPtrAlterShareGroupOffsetsRequest()
			request.GroupID = group
			for topic, numbers := range byTopic(partitions) {
				asked := kmsg.AlterShareGroupOffsetsRequestTopic{Topic: topic}
				for _, number := range numbers {
					asked.Partitions = append(asked.Partitions, kmsg.AlterShareGroupOffsetsRequestTopicPartition{
						Partition: number, StartOffset: offsets[Partition{topic, number}],
					})
				}
				request.Topics = append(request.Topics, asked)
			}
			return request
		},
		verdicts: func(reply kmsg.Response) (*Error, answers[Partition, verdict]) {
			response := reply.(*kmsg.AlterShareGroupOffsetsResponse)
			verdicts := answers[Partition, verdict]{}
			for _, topic := range response.Topics {
				for _, row := range topic.Partitions {
					err := brokerError(row.ErrorCode, row.ErrorMessage).onTopic("READ", topic.Topic)
					verdicts.add(Partition{topic.Topic, row.Partition}, &verdict{err})
				}
			}
			return brokerError(response.ErrorCode, response.ErrorMessage).onGroup("READ", group), verdicts
		},
	})
}
