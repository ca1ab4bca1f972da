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
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Delete removes all of a group's offsets for each topic. The group must exist
// and have no members, and outlives its last offset. Results and errors are as
// for [Client.Alter], keyed by topic.
func (c *Client) Delete(ctx context.Context, group string, topics []string, timeout time.Duration, beforeResend kafka.ResendFilter[string]) (map[string]kafka.Result, error) {
	if err := errors.Join(names.ValidateGroupID(group), validateTimeout(timeout)); err != nil {
		return nil, kafka.Invalid(err)
	}
	topics = slices.Sorted(slices.Values(topics))
	for i, topic := range topics {
		if err := names.ValidateTopic(topic); err != nil {
			return nil, kafka.Invalid(err)
		}
		if i > 0 && topic == topics[i-1] {
			return nil, kafka.Invalid(fmt.Errorf("topic %q is named twice", topic))
		}
	}

	return mutate(ctx, c, timeout, kafka.Mutation[string]{
		Group:    group,
		Entities: topics,
		API:      kmsg.DeleteShareGroupOffsets,

		// A delete is three writes, and the failure of the last is a top-level error.
		Refusals:     []status.Code{status.UnknownTopicOrPartition},
		BeforeResend: beforeResend,

		Request: func(topics []string) kmsg.Request {
			request := kmsg.NewPtrDeleteShareGroupOffsetsRequest()
			request.GroupID = group
			for _, topic := range topics {
				request.Topics = append(request.Topics, kmsg.DeleteShareGroupOffsetsRequestTopic{Topic: topic})
			}
			return request
		},
		Verdicts: func(reply kmsg.Response) (*status.Error, kafka.Answers[string, kafka.Verdict]) {
			response := reply.(*kmsg.DeleteShareGroupOffsetsResponse)
			verdicts := kafka.Answers[string, kafka.Verdict]{}
			for _, row := range response.Topics {
				verdicts.Add(row.Topic, &kafka.Verdict{Err: status.BrokerError(row.ErrorCode, row.ErrorMessage).OnTopic("READ", row.Topic)})
			}
			return status.BrokerError(response.ErrorCode, response.ErrorMessage).OnGroup("DELETE", group), verdicts
		},
	})
}
