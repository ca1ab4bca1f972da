package kafka

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"

	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// OtherTypeError says that an ID belongs to a group that is not a share group.
type OtherTypeError struct {
	Group string
	Type  GroupType
}

func (e *OtherTypeError) Error() string {
	return fmt.Sprintf("group %q is a %s group, not a share group", e.Group, e.Type)
}

// FindShareGroup reports whether a share group exists. If its ID is taken by
// another type of group, the error is an [*OtherTypeError].
func (c *Client) FindShareGroup(ctx context.Context, id string) (exists bool, err error) {
	group, err := c.Inspect(ctx, id)
	switch {
	case err != nil:
		return false, err
	case group.Err != nil:
		return false, group.Err
	case group.Type != ShareGroup && group.Type != NoGroup:
		return false, &OtherTypeError{Group: id, Type: group.Type}
	}
	return group.Type == ShareGroup, nil
}

// DeleteShareGroup deletes a share group that has no members, with its offsets, in
// the time that ctx has left. It has succeeded if the group is gone, whoever deleted
// it. Kafka's API deletes any type of group, so the type is checked before each
// attempt; the error is then that of [Client.FindShareGroup], and nothing was deleted.
func (c *Client) DeleteShareGroup(ctx context.Context, id string) (Result, error) {
	var result Result
	exists, err := c.FindShareGroup(ctx, id)
	if exists {
		result = sendToGroup(ctx, c, groupDeletion(id), func() bool {
			exists, err = c.FindShareGroup(ctx, id)
			return exists
		})
	}
	if denied, ok := errors.AsType[*status.Error](err); ok {
		// The check lacked only DESCRIBE, but DELETE includes it, and is needed next.
		return Result{}, denied.OnGroup("DELETE", id)
	}
	if err != nil {
		return Result{}, err
	}
	gone := !exists || result.Err.HasCode(status.GroupIDNotFound)
	if result.Outcome == status.Unknown {
		stillThere, unread := c.FindShareGroup(ctx, id)
		gone = unread == nil && !stillThere
	}
	if gone {
		return Result{Outcome: status.Succeeded}, nil
	}
	return result, nil
}

func groupDeletion(id string) Mutation[string] {
	return Mutation[string]{
		Group:    id,
		API:      kmsg.DeleteGroups,
		Refusals: []status.Code{status.NotCoordinator, status.CoordinatorLoadInProgress},
		Request: func(ids []string) kmsg.Request {
			request := kmsg.NewPtrDeleteGroupsRequest()
			request.Groups = ids
			return request
		},
		Verdicts: func(reply kmsg.Response) (*status.Error, Answers[string, Verdict]) {
			verdicts := Answers[string, Verdict]{}
			for _, g := range reply.(*kmsg.DeleteGroupsResponse).Groups {
				verdicts.Add(g.Group, &Verdict{status.BrokerError(g.ErrorCode, g.ErrorMessage).OnGroup("DELETE", g.Group)})
			}
			return nil, verdicts
		},
	}
}
