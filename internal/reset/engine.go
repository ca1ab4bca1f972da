package reset

import (
	"context"
	"sync"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// Cluster is what an engine reads beside share groups' offsets.
type Cluster interface {
	position.Cluster
	Inspect(ctx context.Context, group string) (kafka.Group, error)
	Locate(ctx context.Context, partitions []names.Key, at time.Time) (map[names.Key]kafka.Located, error)
	Commits(ctx context.Context, group string) (kafka.Commits, error)
}

// Offsets reads and changes share groups' offsets.
type Offsets interface {
	position.Querier
	QueryGroup(ctx context.Context, group string, selection shareoffsets.Selection, timeout time.Duration) (shareoffsets.GroupOffsets, error)
	Alter(ctx context.Context, group string, offsets map[names.Key]int64, timeout time.Duration, beforeResend kafka.ResendFilter[names.Key]) (map[names.Key]kafka.Result, error)
	Delete(ctx context.Context, group string, topics []string, timeout time.Duration, beforeResend kafka.ResendFilter[string]) (map[string]kafka.Result, error)
}

// Engine runs resets on one cluster. It is safe for concurrent use.
type Engine struct {
	cluster   Cluster
	offsets   Offsets
	positions *position.Reader
	now       func() time.Time

	mu    sync.Mutex
	turns map[string]*turn
}

// NewEngine returns an engine that takes the time from now.
func NewEngine(cluster Cluster, offsets Offsets, now func() time.Time) *Engine {
	return &Engine{cluster: cluster, offsets: offsets, positions: position.NewReader(cluster, offsets), now: now, turns: map[string]*turn{}}
}

// Job is one apply.
type Job struct {
	Spec  request.Spec
	Prior history.Log
	// Budget covers the check, the write and the read-back. It starts after
	// waiting for the group.
	Budget   time.Duration
	Progress func(Step)
}

// Report is what came of a job.
type Report struct {
	// Problems stopped the job at its check. If there are any, nothing was
	// written and the prior log stands.
	Problems []Problem
	Log      history.Log
	// Failures has a [Held] or an [Unsettled] for each entry that the job left so.
	Failures []Notice
	Warnings []Notice
}

// Apply waits for the group, prepares a job and executes it. An error means that
// nothing was written. Once a write may have happened there is always a report, even
// if ctx has ended.
func (e *Engine) Apply(ctx context.Context, job Job) (Report, error) {
	work := history.Decide(job.Spec, job.Prior)
	if !work.Runs() {
		return Report{Log: work.Commit(nil, nil)}, nil
	}
	if err := e.waitForEmpty(ctx, job, append(work.Sources(), job.Spec.Group)); err != nil {
		return Report{}, err
	}
	turn := e.turnOf(job.Spec.Group)
	if err := turn.take(ctx); err != nil {
		return Report{}, err
	}
	defer turn.release()
	ctx, cancel := context.WithTimeout(ctx, job.Budget)
	defer cancel()

	job.Progress(Checking{})
	prepared, err := e.Prepare(ctx, job.Spec, job.Prior)
	if err != nil {
		return Report{}, err
	}
	if len(prepared.problems) > 0 {
		return Report{Problems: prepared.problems}, nil
	}
	if len(prepared.moves) > 0 {
		job.Progress(Writing{prepared.moves})
	}
	report := e.Execute(ctx, prepared)
	report.Warnings = append(report.Warnings, turn.note(prepared.moves)...)
	return report, nil
}
