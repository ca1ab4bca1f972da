package shareoffsets

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Delete removes all of a group's offsets for each topic. The group must exist
// and have no members, and outlives its last offset. Results and errors are as
// for [Client.Alter], keyed by topic.
func (c *Client) Delete(ctx context.Context, group string, topics []string, timeout time.Duration) (map[string]Result, error) {
	if err := errors.Join(ValidateGroupID(group), validateTimeout(timeout)); err != nil {
		return nil, invalid(err)
	}
	topics = slices.Sorted(slices.Values(topics))
	for i, topic := range topics {
		if err := ValidateTopic(topic); err != nil {
			return nil, invalid(err)
		}
		if i > 0 && topic == topics[i-1] {
			return nil, invalid(fmt.Errorf("topic %q is named twice", topic))
		}
	}

	return mutate(ctx, c, mutation[string]{
		group:    group,
		entities: topics,
		timeout:  timeout,
		api:      kmsg.DeleteShareGroupOffsets,
		request: func(topics []string) kmsg.Request {
			request := kmsg.NewPtrDeleteShareGroupOffsetsRequest()
			request.GroupID = group
			for _, topic := range topics {
				request.Topics = append(request.Topics, kmsg.DeleteShareGroupOffsetsRequestTopic{Topic: topic})
			}
			return request
		},
		verdicts: func(reply kmsg.Response) (*Error, answers[string, verdict]) {
			response := reply.(*kmsg.DeleteShareGroupOffsetsResponse)
			verdicts := answers[string, verdict]{}
			for _, row := range response.Topics {
				verdicts.add(row.Topic, &verdict{brokerError(row.ErrorCode, row.ErrorMessage).onTopic("READ", row.Topic)})
			}
			return brokerError(response.ErrorCode, response.ErrorMessage).onGroup("DELETE", group), verdicts
		},
	})
}
