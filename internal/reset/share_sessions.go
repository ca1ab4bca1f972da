package reset

import (
	"context"
	"fmt"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// acknowledge follows the alters that Kafka has confirmed, and no others: only their
// fresh delivery counts make a release harmless.
func (e *Engine) acknowledge(ctx context.Context, v *verdict) {
	moves := where(where(v.moves, isSucceeded), needsSession)
	job := acknowledge.Job{Group: v.spec.Group, Epoch: v.group.Epoch, Partitions: make(map[names.Key]acknowledge.Acknowledgements, len(moves))}
	for _, m := range moves {
		job.Partitions[m.Key] = m.acknowledgements()
	}
	results, err := e.sessions.Run(ctx, job)
	for _, m := range moves {
		result := results[m.Key]
		if err != nil {
			result = acknowledge.Result{Left: m.acknowledgements(), Err: kafka.NeverSent(err)}
		}
		if result.Err != nil {
			m.Outcome = run.Partial
			m.Err = &status.Error{Code: result.Err.Code, Message: result.Err.Message + whatIsLeft(result), ACL: result.Err.ACL}
		}
	}
}

// whatIsLeft is stored with the attempt, so that each later plan can say it too.
func whatIsLeft(result acknowledge.Result) (text string) {
	willRepeat, wereNot := "will", "were not"
	if result.IsUncertain {
		willRepeat, wereNot = "may", "may not have been"
	}
	if offsets := result.Left.Accept; len(offsets) > 0 {
		text += fmt.Sprintf(" Finished offsets %v %s be delivered again.", offsets, willRepeat)
	}
	if offsets := result.Left.Reject; len(offsets) > 0 {
		text += fmt.Sprintf(" Offsets %v %s skipped.", offsets, wereNot)
	}
	if len(result.AtRisk) > 0 {
		text += fmt.Sprintf(" Kafka may have given up offsets %v, if it handed them out twice: a retry brings them back.", result.AtRisk)
	}
	return text
}
