package shareoffsets

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Commits returns the committed offsets of a consumer or streams group, as start
// offsets without lag. It waits out commits whose transaction is still open.
func (c *Client) Commits(ctx context.Context, group string) (GroupOffsets, error) {
	if err := ValidateGroupID(group); err != nil {
		return GroupOffsets{}, invalid(err)
	}
	var commits map[Partition]Offset
	failed, err := c.byCoordinator(ctx, kmsg.OffsetFetch, []string{group}, func(ctx context.Context, to coordinator, _ []string) failures {
		var err *Error
		if commits, err = c.fetchCommits(ctx, to, group); err != nil {
			return failures{group: err}
		}
		return nil
	})
	return GroupOffsets{Partitions: commits, Err: failed[group]}, err
}

func (c *Client) fetchCommits(ctx context.Context, to coordinator, group string) (map[Partition]Offset, *Error) {
	asked := kmsg.NewOffsetFetchRequestGroup()
	asked.Group = group
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Groups = append(request.Groups, asked)
	request.RequireStable = true
	reply, err := to.Request(ctx, byTopicName{request})
	if err != nil {
		return nil, c.transportError(to.address, err)
	}
	groups := reply.(*kmsg.OffsetFetchResponse).Groups
	answer, failure := indexAnswers(groups, func(g *kmsg.OffsetFetchResponseGroup) string { return g.Group }).lookup(group)
	if failure == nil {
		failure = brokerError(answer.ErrorCode, nil).onGroup("DESCRIBE", group)
	}
	if failure != nil {
		return nil, failure
	}

	commits := map[Partition]Offset{}
	for _, topic := range answer.Topics {
		for _, row := range topic.Partitions {
			p := Partition{topic.Topic, row.Partition}
			switch err := brokerError(row.ErrorCode, nil).onTopic("DESCRIBE", p.Topic); {
			case err == nil:
				commits[p] = Offset{Start: row.Offset, LeaderEpoch: row.LeaderEpoch, Lag: None}
			case err.Code.retriable():
				return nil, err
			default:
				commits[p] = failedOffset(err)
			}
		}
	}
	return commits, nil
}

// byTopicName stops short of version 10, whose replies have only topic IDs.
type byTopicName struct{ *kmsg.OffsetFetchRequest }

func (byTopicName) MaxVersion() int16 { return 9 }
