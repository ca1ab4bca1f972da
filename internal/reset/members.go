package reset

import (
	"context"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
)

const (
	membersPollInterval = 500 * time.Millisecond
	membersLogInterval  = 5 * time.Second
)

// waitForEmpty leaves it to the check to refuse a group that is not empty in the
// end, or that cannot be described.
func (e *Engine) waitForEmpty(ctx context.Context, job Job, groups []string) error {
	waiting, cancel := context.WithTimeout(ctx, job.Spec.WaitForEmpty)
	defer cancel()
	for _, id := range groups {
		nextLog := e.now()
		for range kafka.Poll(membersPollInterval).Tries(waiting) {
			group, err := e.cluster.Inspect(waiting, id)
			if err != nil || len(group.Members) == 0 {
				break
			}
			if !e.now().Before(nextLog) {
				nextLog = e.now().Add(membersLogInterval)
				job.Progress(WaitingForMembers{id, group.Members, kafka.Remaining(waiting)})
			}
		}
	}
	return ctx.Err()
}
