package kafka

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// GroupType tells the kinds of group apart. They share one space of IDs.
type GroupType string

// The types of group. A classic group counts as a consumer group.
const (
	NoGroup       GroupType = ""
	ShareGroup    GroupType = "share"
	ConsumerGroup GroupType = "consumer"
	StreamsGroup  GroupType = "streams"
)

// Group describes a group, or says why it cannot be described.
type Group struct {
	Type  GroupType
	State string
	// Epoch is a share group's. It rises when a member joins or leaves, and after Kafka 4.4.0 with each alter.
	Epoch int32
	// AssignmentEpoch is the epoch at which partitions were last assigned. FirstEpoch is that of a new group.
	AssignmentEpoch, FirstEpoch int32
	Coordinator                 int32
	Members                     []Member
	// CanAlter is false if the coordinator is older than Kafka 4.2.
	CanAlter bool
	Err      *status.Error

	// rights is known only for a share group that was inspected.
	rights rights
}

// HasAssignedSince reports whether a member can have come and gone since the group was empty at
// an epoch, which is 0 if there was no group. That raises the epoch twice, and assigns partitions.
// An alter raises it at most once, and assigns nothing.
func (g Group) HasAssignedSince(emptyAt int32) bool {
	emptyAt = max(emptyAt, g.FirstEpoch)
	return g.Epoch > emptyAt+1 && g.AssignmentEpoch > emptyAt
}

// HasStayedEmptySince is false also for a group that has a member now, or could not be described.
func (g Group) HasStayedEmptySince(emptyAt int32) bool {
	return g.Err == nil && len(g.Members) == 0 && !g.HasAssignedSince(emptyAt)
}

// Member is one client in a group.
type Member struct {
	ID, ClientID, Host string
	// Assignment is filled for share groups only.
	Assignment []names.Key
}

// DescribeShareGroups returns one entry for each ID. One that is missing, or is
// another type of group, has GROUP_ID_NOT_FOUND. kadm's drops a coordinator's other
// groups when one is denied.
func (c *Client) DescribeShareGroups(ctx context.Context, ids []string) (map[string]Group, error) {
	return c.describeGroups(ctx, ids, func(ctx context.Context, to Coordinator, ids []string) (map[string]Group, Failures) {
		return describeShareGroups(ctx, to, kmsg.ShareGroupDescribeRequest{GroupIDs: ids})
	})
}

// describer asks one coordinator. Each group is in one of its results.
type describer func(ctx context.Context, to Coordinator, ids []string) (map[string]Group, Failures)

func (c *Client) describeGroups(ctx context.Context, ids []string, describe describer) (map[string]Group, error) {
	groups := make(map[string]Group, len(ids))
	if len(ids) == 0 {
		return groups, nil
	}
	var mu sync.Mutex
	failed, err := c.ByCoordinator(ctx, kmsg.ShareGroupDescribe, ids, func(ctx context.Context, to Coordinator, ids []string) Failures {
		described, failed := describe(ctx, to, ids)
		mu.Lock()
		defer mu.Unlock()
		maps.Copy(groups, described)
		return failed
	})
	if err != nil {
		return nil, err
	}
	for id, err := range failed {
		groups[id] = Group{Err: err}
	}
	return groups, nil
}

func describeShareGroups(ctx context.Context, to Coordinator, request kmsg.ShareGroupDescribeRequest) (map[string]Group, Failures) {
	ids := request.GroupIDs
	response, err := request.RequestWith(ctx, to)
	if err != nil {
		return nil, failAll(ids, to.TransportError(err))
	}
	groups, failed := map[string]Group{}, Failures{}
	answers := IndexAnswers(response.Groups, func(g *kmsg.ShareGroupDescribeResponseGroup) string { return g.GroupID })
	for _, id := range ids {
		answer, err := answers.Lookup(id)
		if err == nil {
			err = status.BrokerError(answer.ErrorCode, answer.ErrorMessage).OnGroup("DESCRIBE", id)
		}
		if err.HasCode(status.TopicAuthorizationFailed) {
			err.ACL = status.ACL{Operation: "DESCRIBE", Resource: "every topic that the group's members are assigned"}
		}
		if err != nil {
			failed[id] = err
			continue
		}
		group := Group{Type: ShareGroup, State: answer.GroupState, Coordinator: to.ID, CanAlter: to.apis.canAlter()}
		group.Epoch, group.AssignmentEpoch, group.FirstEpoch = answer.GroupEpoch, answer.AssignmentEpoch, to.apis.firstGroupEpoch()
		group.rights = rights(answer.AuthorizedOperations)
		for _, m := range answer.Members {
			member := Member{ID: m.MemberID, ClientID: m.ClientID, Host: m.ClientHost}
			for _, topic := range m.Assignment.TopicPartitions {
				for _, number := range topic.Partitions {
					member.Assignment = append(member.Assignment, names.Partition(topic.Topic, number))
				}
			}
			slices.SortFunc(member.Assignment, names.Key.Compare)
			group.Members = append(group.Members, member)
		}
		sortMembers(group.Members)
		groups[id] = group
	}
	return groups, failed
}

func sortMembers(members []Member) {
	slices.SortFunc(members, func(a, b Member) int {
		return cmp.Or(cmp.Compare(a.ClientID, b.ClientID), cmp.Compare(a.ID, b.ID))
	})
}
