package kafka

import (
	"context"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// CommittedTopics lists the topics in which each of some consumer or streams groups has a commit.
func (c *Client) CommittedTopics(ctx context.Context, groups []string) (map[string][]string, Failures, error) {
	topics := map[string][]string{}
	if len(groups) == 0 {
		return topics, nil, nil
	}
	var mu sync.Mutex
	failed, err := c.ByCoordinator(ctx, kmsg.OffsetFetch, groups, func(ctx context.Context, to Coordinator, ids []string) Failures {
		request := kmsg.NewPtrOffsetFetchRequest()
		for _, id := range ids {
			asked := kmsg.NewOffsetFetchRequestGroup()
			asked.Group = id
			request.Groups = append(request.Groups, asked)
		}
		reply, err := to.Request(ctx, offsetFetchByName{request})
		if err != nil {
			return failAll(ids, to.TransportError(err))
		}
		answers := IndexAnswers(reply.(*kmsg.OffsetFetchResponse).Groups, func(g *kmsg.OffsetFetchResponseGroup) string { return g.Group })

		mu.Lock()
		defer mu.Unlock()
		failed := Failures{}
		for _, id := range ids {
			answer, failure := answers.Lookup(id)
			if failure == nil {
				failure = status.BrokerError(answer.ErrorCode, nil).OnGroup("DESCRIBE", id)
			}
			if failure != nil {
				failed[id] = failure
				continue
			}
			for _, topic := range answer.Topics {
				topics[id] = append(topics[id], topic.Topic)
			}
		}
		return failed
	})
	return topics, failed, err
}

// offsetFetchByName stops short of version 10, which has only topic IDs.
type offsetFetchByName struct{ *kmsg.OffsetFetchRequest }

func (offsetFetchByName) MaxVersion() int16 { return 9 }
