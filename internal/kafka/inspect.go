package kafka

import (
	"context"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Inspect finds out what kind of group has this ID, if any, and its members.
func (c *Client) Inspect(ctx context.Context, id string) (Group, error) {
	groups, err := c.InspectAll(ctx, []string{id})
	return groups[id], err
}

// InspectAll is [Client.Inspect] of some groups, in the same requests. An ID may be there more than once.
func (c *Client) InspectAll(ctx context.Context, ids []string) (map[string]Group, error) {
	for _, id := range ids {
		if err := names.ValidateGroupID(id); err != nil {
			return nil, Invalid(err)
		}
	}
	return c.describeGroups(ctx, slices.Compact(slices.Sorted(slices.Values(ids))), inspect)
}

// otherTypes has the API of each other type of group. Each knows only its own groups.
// Every plan of a new group asks them, and kadm would open connections for each.
var otherTypes = []struct {
	api      kmsg.Key
	describe func(context.Context, Coordinator, []string) (Answers[string, Group], error)
}{
	{kmsg.DescribeGroups, describeClassicGroups},
	{kmsg.ConsumerGroupDescribe, describeConsumerGroups},
	{kmsg.StreamsGroupDescribe, describeStreamsGroups},
}

func inspect(ctx context.Context, to Coordinator, ids []string) (map[string]Group, Failures) {
	groups, failed := describeShareGroups(ctx, to, kmsg.ShareGroupDescribeRequest{GroupIDs: ids, IncludeAuthorizedOperations: true})
	notFound := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !failed[id].HasCode(status.GroupIDNotFound) })
	if len(notFound) == 0 {
		return groups, failed
	}
	maps.DeleteFunc(failed, func(_ string, err *status.Error) bool { return err.HasCode(status.GroupIDNotFound) })

	var replies []func() (Answers[string, Group], error)
	for _, other := range otherTypes {
		if to.apis.has(other.api) {
			replies = append(replies, Async(func() (Answers[string, Group], error) { return other.describe(ctx, to, notFound) }))
		}
	}
	for _, id := range notFound {
		group := groupIn(replies, id, to)
		if group.Err != nil {
			failed[id] = group.Err.OnGroup("DESCRIBE", id)
			continue
		}
		group.Coordinator, group.CanAlter = to.ID, to.apis.canAlter()
		sortMembers(group.Members)
		groups[id] = group
	}
	for _, await := range replies {
		_, _ = await() // To leave a request behind would cut the connection when its context ends.
	}
	return groups, failed
}

// groupIn takes the first reply that knows of the group.
func groupIn(replies []func() (Answers[string, Group], error), id string, from Coordinator) Group {
	for _, await := range replies {
		answers, err := await()
		if err != nil {
			return Group{Err: from.TransportError(err)}
		}
		group, missing := answers.Lookup(id)
		if missing != nil {
			return Group{Err: missing}
		}
		isDead := group.State == "Dead" && group.Err == nil
		isUnknown := group.Err.HasCode(status.GroupIDNotFound) || group.Err.HasCode(status.UnsupportedVersion)
		if !isDead && !isUnknown {
			return *group
		}
	}
	return Group{Type: NoGroup}
}

func describeClassicGroups(ctx context.Context, to Coordinator, ids []string) (Answers[string, Group], error) {
	response, err := (&kmsg.DescribeGroupsRequest{Groups: ids}).RequestWith(ctx, to)
	if err != nil {
		return nil, err
	}
	groups := Answers[string, Group]{}
	for _, answer := range response.Groups {
		group := Group{Type: ConsumerGroup, State: answer.State, Err: status.BrokerError(answer.ErrorCode, answer.ErrorMessage)}
		for _, m := range answer.Members {
			group.Members = append(group.Members, Member{ID: m.MemberID, ClientID: m.ClientID, Host: m.ClientHost})
		}
		groups.Add(answer.Group, &group)
	}
	return groups, nil
}

func describeConsumerGroups(ctx context.Context, to Coordinator, ids []string) (Answers[string, Group], error) {
	response, err := (&kmsg.ConsumerGroupDescribeRequest{Groups: ids}).RequestWith(ctx, to)
	if err != nil {
		return nil, err
	}
	groups := Answers[string, Group]{}
	for _, answer := range response.Groups {
		group := Group{Type: ConsumerGroup, State: answer.State, Err: status.BrokerError(answer.ErrorCode, answer.ErrorMessage)}
		for _, m := range answer.Members {
			group.Members = append(group.Members, Member{ID: m.MemberID, ClientID: m.ClientID, Host: m.ClientHost})
		}
		groups.Add(answer.Group, &group)
	}
	return groups, nil
}

func describeStreamsGroups(ctx context.Context, to Coordinator, ids []string) (Answers[string, Group], error) {
	response, err := (&kmsg.StreamsGroupDescribeRequest{Groups: ids}).RequestWith(ctx, to)
	if err != nil {
		return nil, err
	}
	groups := Answers[string, Group]{}
	for _, answer := range response.Groups {
		group := Group{Type: StreamsGroup, State: answer.State, Err: status.BrokerError(answer.ErrorCode, answer.ErrorMessage)}
		for _, m := range answer.Members {
			group.Members = append(group.Members, Member{ID: m.MemberID, ClientID: m.ClientID, Host: m.ClientHost})
		}
		groups.Add(answer.Group, &group)
	}
	return groups, nil
}
