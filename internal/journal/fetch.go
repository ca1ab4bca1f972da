package journal

import (
	"context"
	"errors"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// retainedLog is the journal's log. A fetch of an offset that is gone goes on from the log's start.
type retainedLog struct{ journal *Journal }

func (l retainedLog) Fetch(ctx context.Context, offset int64, pageBytes int32) (kafka.Page, error) {
	j := l.journal
	page, err := j.log.Fetch(ctx, offset, pageBytes)
	if refusal, _ := errors.AsType[*status.Error](err); !refusal.HasCode(status.OffsetOutOfRange) {
		return page, err
	}
	key := names.Partition(j.name, 0)
	logs, unread := j.cluster.Logs(ctx, []names.Key{key})
	if unread != nil || logs[key].Err != nil || logs[key].Start <= offset {
		return page, err
	}
	return j.log.Fetch(ctx, logs[key].Start, pageBytes)
}
