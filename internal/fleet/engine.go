// Package fleet resets many groups as one. Each group has a pin and a run of its own, and goes
// through the steps of a [reset.Session]. What this package adds is what they share:
//
//   - One clock. Every group's targets are resolved for the same moment.
//   - One check. Every group with something left to write passes it before any is written.
//   - One run, for rule 2. The plan goes to the journal before the first write, and from then
//     on it says which groups the trigger stands for, and at which offsets.
//   - One count for the guards, and one timeout for whatever is out of reach.
package fleet

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// Engine runs fleet resets on one cluster. It is safe for concurrent use.
type Engine struct {
	Cluster   *kafka.Client
	Positions *position.Reader
	Resets    *reset.Engine
	// Journal is nil if it is off. Only a plan can then be read.
	Journal *journal.Journal
}

const (
	// Reads share their connections, so some waves can be on their way while another is judged.
	wavesAtOnce = 4
	readsAtOnce = wavesAtOnce * reset.WaveSize
	// Each write has a connection to itself, and may have share sessions.
	writesAtOnce   = reset.WaveSize
	progressGroups = 100
)

// unusable blames the journal for an error, unless the error already does.
func (e *Engine) unusable(err error) reset.UnusableJournal {
	if unusable, isJournal := errors.AsType[reset.UnusableJournal](err); isJournal {
		return unusable
	}
	return reset.UnusableJournal{Topic: e.Journal.Topic(), Err: err}
}

// each does some work for each group, a few at a time, and reports how far it has got.
func (e *Engine) each(ctx context.Context, done string, groups []string, atOnce int, work func(ctx context.Context, i int) error) error {
	working, limited := errgroup.WithContext(ctx)
	working.SetLimit(atOnce)
	var count atomic.Int64
	for i := range groups {
		working.Go(func() error {
			if err := limited.Err(); err != nil {
				return err
			}
			err := work(limited, i)
			e.tellProgress(ctx, done, int(count.Add(1)), len(groups))
			return err
		})
	}
	return working.Wait()
}

// inWaves reads each wave of groups within a budget of its own, and gives take the results in the groups' order.
func inWaves[T any](ctx context.Context, specs []request.Spec, budget time.Duration, read func(context.Context, []request.Spec) ([]T, error), take func(group string, found T) error) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	waves := slices.Collect(slices.Chunk(specs, reset.WaveSize))
	var reading []func() ([]T, error)
	for i, wave := range waves {
		for _, ahead := range waves[i+len(reading) : min(i+wavesAtOnce, len(waves))] {
			reading = append(reading, kafka.Async(func() ([]T, error) {
				ctx, cancel := context.WithTimeout(ctx, budget)
				defer cancel()
				return read(ctx, ahead)
			}))
		}
		found, err := reading[0]()
		if err != nil {
			return err
		}
		reading = reading[1:]
		for j, spec := range wave {
			if err := take(spec.Group, found[j]); err != nil {
				return err
			}
		}
	}
	return nil
}

// specsOf lists those of some groups, in their order.
func specsOf(groups []string, specs map[string]request.Spec) []request.Spec {
	listed := make([]request.Spec, len(groups))
	for i, group := range groups {
		listed[i] = specs[group]
	}
	return listed
}

func (e *Engine) tellProgress(ctx context.Context, done string, count, total int) {
	if count%progressGroups == 0 {
		e.Cluster.Progress(ctx, "%s %d of %d groups", done, count, total)
	}
}

// readRuns has the journal read the groups' runs with some triggers in one pass. It leaves
// any failure for each group's own read to report.
func (e *Engine) readRuns(ctx context.Context, groups []string, triggers ...string) {
	var ids []run.ID
	for _, group := range groups {
		for _, trigger := range triggers {
			ids = append(ids, run.ID{Group: group, Trigger: trigger, HasTrigger: trigger != ""})
		}
	}
	if e.Journal != nil && len(ids) > 0 {
		_ = e.Journal.Preload(ctx, ids)
	}
}
