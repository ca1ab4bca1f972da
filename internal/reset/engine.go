package reset

import (
	"context"
	"fmt"
	"sync"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// Reader is what an engine reads from a cluster.
type Reader interface {
	Inspect(ctx context.Context, group string) (shareoffsets.Group, error)
	Metadata(ctx context.Context, topics []string) (shareoffsets.Metadata, error)
	Logs(ctx context.Context, partitions []shareoffsets.Partition) (map[shareoffsets.Partition]shareoffsets.Log, error)
	Locate(ctx context.Context, partitions []shareoffsets.Partition, at time.Time) (map[shareoffsets.Partition]shareoffsets.Located, error)
	ReadGroup(ctx context.Context, group string, selection shareoffsets.Selection) (shareoffsets.GroupOffsets, error)
	QueryGroup(ctx context.Context, group string, selection shareoffsets.Selection, timeout time.Duration) (shareoffsets.GroupOffsets, error)
	Commits(ctx context.Context, group string) (shareoffsets.GroupOffsets, error)
}

// Writer is what an engine changes in a cluster.
type Writer interface {
	Alter(ctx context.Context, group string, offsets map[shareoffsets.Partition]int64, timeout time.Duration) (map[shareoffsets.Partition]shareoffsets.Result, error)
	Delete(ctx context.Context, group string, topics []string, timeout time.Duration) (map[string]shareoffsets.Result, error)
}

// Engine runs resets on one cluster. It is safe for concurrent use.
type Engine struct {
	reader Reader
	writer Writer
	now    func() time.Time

	// turns holds a channel for each group, which is full while a run has the group.
	turns sync.Map
}

// NewEngine returns an engine that takes the time from now.
func NewEngine(reader Reader, writer Writer, now func() time.Time) *Engine {
	return &Engine{reader: reader, writer: writer, now: now}
}

// Run is one apply.
type Run struct {
	Spec  Spec
	Prior Record
	// Budget covers the check, the write and the read-back. It starts after
	// waiting for the group.
	Budget time.Duration
	// Progress hears of each step.
	Progress func(message string)
}

// Report is what came of a run.
type Report struct {
	// Problems stopped the run at its check. If there are any, nothing was
	// written and the prior record stands.
	Problems []Note
	Record   Record
	// Failures has a note for each entry that this run left unsettled.
	Failures []Note
	Warnings []Note
}

// Apply checks a run, writes it and reads it back. An error means that nothing
// was written. Once a write may have happened there is always a report, even if
// ctx has ended.
func (e *Engine) Apply(ctx context.Context, run Run) (Report, error) {
	work := Decide(run.Spec, run.Prior)
	if !work.Runs() {
		return Report{Record: work.record}, nil
	}
	if err := e.waitForEmpty(ctx, run, append(work.sources(run.Spec), run.Spec.Group)); err != nil {
		return Report{}, err
	}
	release, err := e.takeTurn(ctx, run.Spec.Group)
	if err != nil {
		return Report{}, err
	}
	defer release()
	ctx, cancel := context.WithTimeout(ctx, run.Budget)
	defer cancel()

	run.Progress(fmt.Sprintf("Checking group %q", run.Spec.Group))
	c, err := e.check(ctx, run.Spec, run.Prior)
	if err != nil {
		return Report{}, err
	}
	if len(c.problems) > 0 {
		return Report{Problems: c.problems}, nil
	}

	report := Report{Failures: c.holds, Warnings: c.warnings}
	if len(c.moves) > 0 {
		run.Progress(c.summary() + "\n" + c.table())
		e.write(ctx, run.Spec.Group, c.moves)
	}
	report.Record = c.commit()
	for _, m := range c.moves {
		if !m.isSettled() {
			report.Failures = append(report.Failures, failureNote(m, run.Spec.Resolve))
		}
	}
	report.Warnings = append(report.Warnings, noRollbackNotes(c.moves)...)
	return report, nil
}

func (e *Engine) takeTurn(ctx context.Context, group string) (release func(), err error) {
	shared, _ := e.turns.LoadOrStore(group, make(chan struct{}, 1))
	turn := shared.(chan struct{})
	select {
	case turn <- struct{}{}:
		return func() { <-turn }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

const (
	membersPollInterval = 500 * time.Millisecond
	membersLogInterval  = 5 * time.Second
)

// waitForEmpty leaves it to the check to refuse a group that is not empty in the
// end, or that cannot be described.
func (e *Engine) waitForEmpty(ctx context.Context, run Run, groups []string) error {
	waiting, cancel := context.WithTimeout(ctx, run.Spec.WaitForEmpty)
	defer cancel()
	for _, id := range groups {
		for nextLog := e.now(); waiting.Err() == nil; {
			group, err := e.reader.Inspect(waiting, id)
			if err != nil || len(group.Members) == 0 {
				break
			}
			if !e.now().Before(nextLog) {
				nextLog = e.now().Add(membersLogInterval)
				run.Progress(fmt.Sprintf("Waiting up to %s more for %s to leave group %q: %s",
					shareoffsets.Remaining(waiting).Round(time.Second), count(len(group.Members), "member"), id, listMembers(group.Members)))
			}
			select {
			case <-time.After(membersPollInterval):
			case <-waiting.Done():
			}
		}
	}
	return ctx.Err()
}
