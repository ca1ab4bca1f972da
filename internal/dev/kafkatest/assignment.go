package kafkatest

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// AwaitAssignment waits until a share group's members hold this many partitions in
// all. Kafka assigns them a heartbeat or two after a member joins.
func (c *Cluster) AwaitAssignment(t TB, group string, partitions int) {
	t.Helper()
	eventually(t, "waiting for the assignment of "+group, func(ctx context.Context) error {
		response, err := c.askCoordinator(ctx, c.client, group, &kmsg.ShareGroupDescribeRequest{GroupIDs: []string{group}})
		if err != nil {
			return err
		}
		assigned := 0
		for _, member := range response.(*kmsg.ShareGroupDescribeResponse).Groups[0].Members {
			for _, topic := range member.Assignment.TopicPartitions {
				assigned += len(topic.Partitions)
			}
		}
		if assigned != partitions {
			return fmt.Errorf("%d partitions are assigned", assigned)
		}
		return nil
	})
}
