package reset

import (
	"context"
	"maps"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// pass is a stage of a fleet, whose groups are all checked before any is written. The write
// of each then has a fresh check of its own.
type pass int

const (
	checking pass = iota + 1
	writing
)

// ForGroups returns an engine for many groups that are taken one by one.
func (e *Engine) ForGroups(groups []string) *Engine {
	many := *e
	many.positions = e.positions.Following(groups)
	many.sessions = acknowledge.New(e.cluster, many.positions)
	return &many
}

// Checked is what a job's apply would do now.
type Checked struct {
	Problems []Problem
	Tally
	// HasWaited is true if the group has passed, and had members first.
	HasWaited     bool
	formerMembers map[string]kafka.Member
}

// Tally sums up moves. A fleet's plan stores it.
type Tally struct {
	position.Distance
	Entries    int `json:"entries"`
	Unmeasured int `json:"unmeasured"`
}

// TallyOf sums up moves.
func TallyOf(moves []*Move) Tally {
	total, unmeasured := Measure(moves)
	return Tally{total, len(moves), len(unmeasured)}
}

// Plus adds two tallies.
func (t Tally) Plus(other Tally) Tally {
	return Tally{t.Distance.Plus(other.Distance), t.Entries + other.Entries, t.Unmeasured + other.Unmeasured}
}

// Check is [Engine.Apply] up to the write, after any earlier check. Its only error is that of ctx.
func (e *Engine) Check(ctx context.Context, job Job, earlier Checked) (Checked, error) {
	job.pass, job.formerMembers = checking, map[string]kafka.Member{}
	maps.Copy(job.formerMembers, earlier.formerMembers)
	var hasWaited bool
	job.Progress = func(step Step) {
		if _, isWaiting := step.(WaitingForMembers); isWaiting {
			hasWaited = true
		}
	}
	report, err := e.attempt(ctx, job)
	return Checked{report.Problems, TallyOf(report.checked), hasWaited && report.Problems == nil, job.formerMembers}, err
}

// ApplyChecked is [Engine.Apply] after [Engine.Check].
func (e *Engine) ApplyChecked(ctx context.Context, job Job, checked Checked) (Report, error) {
	job.pass, job.formerMembers = writing, checked.formerMembers
	return e.Apply(ctx, job)
}

// GiveUp lets what is left of a job lapse, as if it had a problem of its own.
func (e *Engine) GiveUp(ctx context.Context, job Job, cause string) Report {
	work := job.Decide()
	if start, err := e.readStart(ctx, job); err == nil {
		work = start.work
	}
	job.Explain = func([]Problem) string { return cause }
	report := e.conclude(ctx, job, Report{Problems: []Problem{Unanswered{}}, refused: &work})
	report.Problems = nil
	return report
}

// Members counts those that the group had when the pin was read.
func (p *Pin) Members() int { return len(p.members) }

// Logs has the topics that the pin was read in.
func (p *Pin) Logs() map[string]run.Log {
	logs := map[string]run.Log{}
	for topic := range p.survey.cluster.Topics {
		logs[topic] = p.survey.logOf(topic)
	}
	return logs
}

// Aim changes the arguments of a pin that are no part of its targets.
func (p *Pin) Aim(direction request.Direction, clamp, allowActiveSource bool) {
	p.request.Direction, p.request.Clamp, p.request.AllowActiveSource = direction, clamp, allowActiveSource
}
