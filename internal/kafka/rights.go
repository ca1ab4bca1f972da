package kafka

import (
	"context"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// rights is the set of operations that a broker says the principal may do on a resource.
type rights int32

// lack is false if the broker did not say.
func (r rights) lack(operation string) bool {
	bit, _ := kmsg.ParseACLOperation(operation)
	return r != math.MinInt32 && r&(1<<bit) == 0
}

// Denies reports whether Kafka has said that the principal may not do an operation on the group. It says nothing of one that does not exist.
func (g Group) Denies(operation string) bool { return g.Type == ShareGroup && g.rights.lack(operation) }

// Lacking returns those of some ACLs, on topics and on one share group, that Kafka says the
// principal has not had in the last seconds. It passes over what Kafka will not describe.
func (c *Client) Lacking(ctx context.Context, wanted []status.ACL, group Group) ([]status.ACL, error) {
	var topics []string
	for _, acl := range wanted {
		if acl.Resource == "topic" {
			topics = append(topics, acl.Name)
		}
	}
	metadata := c.RememberedMetadata(topics)
	if slices.ContainsFunc(topics, func(topic string) bool { return !metadata.has(topic) }) {
		var err error
		if metadata, err = c.Metadata(ctx, topics); err != nil {
			return nil, err
		}
	}
	isLacking := func(acl status.ACL) bool {
		if acl.Resource == "group" {
			return group.Denies(acl.Operation)
		}
		topic := metadata.Topics[acl.Name]
		return topic.Err == nil && topic.rights.lack(acl.Operation)
	}
	return slices.DeleteFunc(slices.Clone(wanted), func(acl status.ACL) bool { return !isLacking(acl) }), nil
}

// ReadDenials has the topics that may not be read. To ask first spares the broker's audit log a refusal for each fetch.
func (c *Client) ReadDenials(ctx context.Context, topics []string) (map[string]*status.Error, error) {
	wanted := make([]status.ACL, len(topics))
	for i, topic := range topics {
		wanted[i] = status.ACL{Operation: "READ", Resource: "topic", Name: topic}
	}
	lacking, err := c.Lacking(ctx, wanted, Group{})
	denials := map[string]*status.Error{}
	for _, acl := range lacking {
		denials[acl.Name] = &status.Error{Code: status.TopicAuthorizationFailed, ACL: acl}
	}
	return denials, err
}
