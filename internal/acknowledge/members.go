package acknowledge

import (
	"context"
	"fmt"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// watch looks for members that have come since the alter. Sessions share its looks.
type watch struct {
	cluster *kafka.Client
	group   string
	epoch   int32

	// lock guards the rest. It is a channel, as it is held for a request.
	lock chan struct{}
	// emptyAt is when the last look began.
	emptyAt time.Time
	// err is final: a group that could not be seen may have had a member.
	err *status.Error
}

func newWatch(cluster *kafka.Client, job Job) *watch {
	return &watch{cluster: cluster, group: job.Group, epoch: job.Epoch, lock: make(chan struct{}, 1)}
}

// emptySince returns nil if the group has had no member, up to some time after the given one.
func (w *watch) emptySince(ctx context.Context, since time.Time) *status.Error {
	w.lock <- struct{}{}
	defer func() { <-w.lock }()
	if w.err != nil || w.emptyAt.After(since) {
		return w.err
	}
	w.emptyAt = time.Now()
	groups, err := w.cluster.DescribeShareGroups(ctx, []string{w.group})
	if err != nil && ctx.Err() != nil {
		w.emptyAt = time.Time{}
		return kafka.SessionCutShort(context.Cause(ctx))
	}
	if err != nil {
		w.err = kafka.SessionCutShort(err)
	} else {
		w.err = joined(groups[w.group], w.epoch)
	}
	return w.err
}

// joined returns an error if a group has had a member since it was empty at an epoch.
func joined(group kafka.Group, epoch int32) *status.Error {
	switch {
	case group.Err != nil:
		return group.Err
	case len(group.Members) > 0:
		member := group.Members[0]
		return &status.Error{Code: status.NonEmptyGroup, Message: fmt.Sprintf(
			"A consumer (client %q at %s) joined the group after the reset. Stop the consumers.", member.ClientID, member.Host)}
	case group.HasAssignedSince(epoch):
		return &status.Error{Code: status.NonEmptyGroup, Message: "A consumer joined and left the group after the reset. Stop the consumers."}
	}
	return nil
}
