package reset

import (
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// lapse gives up whatever a report leaves for the next apply to write. Its consumers
// are about to start again, so that write would come weeks later, unreviewed.
func (e *Engine) lapse(job Job, report Report) run.State {
	switch {
	case len(report.Problems) == 0:
		job.Prior = report.State
		return job.Decide().Lapse(e.newStamp(), "The apply did not write this.")
	case report.refused != nil:
		return report.refused.Lapse(e.newStamp(), job.Explain(report.Problems))
	}
	return job.Decide().Lapse(e.newStamp(), job.Explain(report.Problems))
}

// lapsable is the work as it was refused, unless its expansion is what was wrong.
func (p *prepared) lapsable(memory run.Memory) *run.Work {
	isTooLarge := len(p.work.Request) > request.MaxEntries
	foundNoTopics := p.work.ExpandsAllTopics && len(p.cluster.AllTopics) == 0
	if isTooLarge || foundNoTopics {
		return new(run.Decide(p.spec, memory, run.Cluster{}))
	}
	return &p.work
}
