package reset

import (
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// lapse gives up whatever a report leaves for the next apply to write. Its consumers
// are about to start again, so that write would come weeks later, unreviewed.
func (e *Engine) lapse(job Job, report *Report) {
	var pending history.Work
	cause := &kafka.Error{Code: kafka.Cancelled, Message: "The apply did not write this."}
	switch {
	case len(report.Problems) == 0:
		pending = Decide(job.Spec, report.Log, job.Pin)
	case report.refused != nil:
		pending, cause.Message = *report.refused, job.Explain(report.Problems)
	default:
		pending, cause.Message = Decide(job.Spec, job.Prior, job.Pin), job.Explain(report.Problems)
	}
	stamp := e.newStamp()
	report.Log = pending.Lapse(stamp, cause)

	lapsed := slices.DeleteFunc(report.Log.Entries(), func(entry history.Entry) bool { return entry.Lapse == nil || entry.Lapse.ID != stamp.ID })
	if len(lapsed) > 0 {
		report.Failures = append(report.Failures, Lapsed{lapsed})
	}
}

// lapsable is the work as it was refused, unless its expansion is what was wrong.
func (p *Prepared) lapsable(past history.Past) *history.Work {
	if p.work.Size() > request.MaxEntries || p.work.ExpandsAllTopics && len(p.found.AllTopics) == 0 {
		return new(past.Decide(p.spec, history.Discovered{}))
	}
	return &p.work
}
