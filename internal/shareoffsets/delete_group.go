package shareoffsets

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"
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
	var exists bool
	var err error
	result := sendToGroup(ctx, c, mutation[string]{
		group: id,
		api:   kmsg.DeleteGroups,
		request: func(ids []string) kmsg.Request {
			request := kmsg.NewPtrDeleteGroupsRequest()
			request.Groups = ids
			return request
		},
		verdicts: func(reply kmsg.Response) (*Error, answers[string, verdict]) {
			verdicts := answers[string, verdict]{}
			for _, g := range reply.(*kmsg.DeleteGroupsResponse).Groups {
				verdicts.add(g.Group, &verdict{brokerError(g.ErrorCode, g.ErrorMessage).onGroup("DELETE", g.Group)})
			}
			return nil, verdicts
		},
	}, func() bool {
		exists, err = c.FindShareGroup(ctx, id)
		return exists
	})
	if denied, ok := errors.AsType[*Error](err); ok {
		// The check lacked only DESCRIBE, but DELETE includes it, and is needed next.
		return Result{}, denied.onGroup("DELETE", id)
	}
	if err != nil {
		return Result{}, err
	}
	gone := !exists || result.Err.HasCode(GroupIDNotFound)
	if result.Outcome == Unknown {
		stillThere, unread := c.FindShareGroup(ctx, id)
		gone = unread == nil && !stillThere
	}
	if gone {
		return Result{Outcome: Succeeded}, nil
	}
	return result, nil
}
