package kafka

import (
	"context"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// rights is the set of operations that a broker says the principal may do on a resource.
type rights int32

// lack is false if the broker did not say.
func (r rights) lack(operation string) bool {
	bit, _ := kmsg.ParseACLOperation(operation)
	return r != math.MinInt32 && r&(1<<bit) == 0
}

// Lacking returns those of some ACLs, on topics and on one share group, that Kafka says the
// principal does not have. It passes over what Kafka will not describe.
func (c *Client) Lacking(ctx context.Context, wanted []ACL, group Group) ([]ACL, error) {
	var topics []string
	for _, acl := range wanted {
		if acl.Resource == "topic" {
			topics = append(topics, acl.Name)
		}
	}
	response, err := askAny(ctx, c, func(ctx context.Context, b *broker) (*kmsg.MetadataResponse, error) {
		request := metadataRequest(topics)
		request.IncludeTopicAuthorizedOperations = true
		return request.RequestWith(ctx, b)
	})
	if err != nil {
		return nil, err
	}
	answers := IndexAnswers(response.Topics, func(t *kmsg.MetadataResponseTopic) string { return text(t.Topic) })
	isLacking := func(acl ACL) bool {
		if acl.Resource == "group" {
			return group.Type == ShareGroup && group.rights.lack(acl.Operation)
		}
		topic := answers[acl.Name]
		return topic != nil && topic.ErrorCode == 0 && rights(topic.AuthorizedOperations).lack(acl.Operation)
	}
	return slices.DeleteFunc(slices.Clone(wanted), func(acl ACL) bool { return !isLacking(acl) }), nil
}
