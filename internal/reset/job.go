package reset

import (
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/drift"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// Job is one reset, to preview or to apply.
type Job struct {
	Spec request.Spec
	// Pin is nil unless the spec comes from a plan.
	Pin *Pin
	// IsPinOld is true if the run keeps the pin of an earlier plan, so that the group may have moved far since.
	IsPinOld bool
	// Budget covers the check, the write and the read-back. It starts after waiting
	// for the group, and for any other runner.
	Budget time.Duration
	// KeepsResults is true if the plan has promised the prior results, so that nothing
	// may be adopted.
	KeepsResults bool

	// Prior, Journal and Epochs are what the resource's state remembers.
	Prior   run.State
	Journal JournalMark
	Epochs  drift.Epochs
	// FormerMembers are consumers that an earlier session of this apply has seen in the group.
	FormerMembers []kafka.Member
	// HasCheckedAdoption is true if such a session has seen that the run's earlier successes still hold.
	HasCheckedAdoption bool
}

// Decide says what the job has to do, as far as its state and its pin tell.
func (job Job) Decide() run.Work {
	return run.Decide(job.Spec, run.Memory{State: job.Prior}, job.Pin.cluster())
}
