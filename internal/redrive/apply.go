package redrive

import (
	"cmp"
	"context"
	"crypto/rand"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Report is what came of a job.
type Report struct {
	// Problems stopped the job before it copied anything. The rest is then zero.
	Problems []Problem
	State    State
	Standing Standing
	// CopiedAt is when a copy of the run was last confirmed, and CopiedNow counts those of this apply.
	CopiedAt  time.Time
	CopiedNow int64
	// Unfinished were left out because the group has been moved back over them since the plan.
	Unfinished Offsets
	// Troubles says why each partition that is not complete is not.
	Troubles map[names.Key]Trouble
}

// Trouble is what an apply met in one partition.
type Trouble struct {
	// Stopped ended the partition's work early.
	Stopped error
	// Refused has the records that failed alone, with the first cause of each kind.
	Refused []Refusal
	// Held is why some records stay in doubt, whatever is tried.
	Held *status.Error
	// Spent has the decisions that can no longer act there.
	Spent request.Spent
}

// Refusal is records that cannot be copied for one cause.
type Refusal struct {
	Offsets place.Spans
	Err     *status.Error
}

// applying is one apply under way.
type applying struct {
	*Engine
	job          Job
	history      *history
	run          *ledgerRun
	destinations destinations
	limiter      *rate.Limiter
	// toCopy counts what was left when it began.
	toCopy int64
	// isFirst is true if it has stored the run's selection.
	isFirst bool
	copied  atomic.Int64
}

// Apply checks a job, and then copies. An error means that nothing was copied. Otherwise there is a report, even if ctx has ended.
func (e *Engine) Apply(ctx context.Context, job Job) (Report, error) {
	a := &applying{Engine: e, job: job, history: e.historyOf(job.Plan.Group), limiter: limiterFor(job.MaxPerSecond)}
	report, err := a.begin(ctx)
	if err != nil || report.Problems != nil {
		return report, err
	}
	report.Troubles = a.copyAll(ctx)

	// Another pipeline may have settled the rest meanwhile.
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	journalID, _ := a.history.read(last) // Without it, the next plan only looks at the journal again.
	report.Standing = a.history.ledger.standingOf(a.run)
	report.State = job.Prior.next(a.run, report.Standing, journalID)
	report.CopiedAt, report.CopiedNow = a.run.copiedAt, a.copied.Load()
	for p, trouble := range report.Troubles {
		trouble.Spent = a.run.spent[p].With(job.Resolve[p])
		report.Troubles[p] = trouble
	}
	return report, nil
}

// begin checks what is left, and stores the selection. It starts again if another runner's has come first.
func (a *applying) begin(ctx context.Context) (report Report, err error) {
	ctx, cancel := context.WithTimeout(ctx, a.job.Budget)
	defer cancel()
	if err := a.readHistory(ctx); err != nil {
		return Report{}, err
	}
	for stored := ""; ; {
		run, preview := assess(a.job, a.history.ledger)
		if a.run = run; run.id == stored && preview.HasBegun {
			a.isFirst = true
			return report, nil
		}
		if len(preview.Refusals) > 0 {
			return Report{Problems: preview.Refusals}, nil
		}
		var found checked
		if a.toCopy = preview.Left().Count(); a.toCopy > 0 {
			if found, err = a.check(ctx, a.job, preview); err != nil || len(found.problems) > 0 {
				return Report{Problems: found.problems}, err
			}
		}
		a.destinations = found.destinations
		if preview.HasBegun {
			return Report{}, nil
		}

		selection := run.Selection
		for p, spans := range found.unfinished {
			selection.Offsets = selection.Offsets.without(p, spans)
		}
		stored, report = rand.Text(), Report{Unfinished: found.unfinished}
		if err := a.history.append(ctx, stored, a.job.Trigger, event{Selection: &selectionEvent{Selection: selection}}); err != nil {
			return Report{}, err
		}
	}
}

// readHistory first gives a journal that lacks it the state's earlier run, whose letters must not be copied again.
func (a *applying) readHistory(ctx context.Context) error {
	journalID, err := a.history.read(ctx)
	if err != nil {
		return err
	}
	prior := a.job.Prior
	isEarlierRun := prior.MayHaveCopied() && prior.Trigger != a.job.Trigger && prior.Run.ClusterID == a.job.Plan.ClusterID
	mayLackIt := prior.isOfAnotherJournalThan(journalID) || a.Journal.HasExpired()
	if isEarlierRun && mayLackIt {
		if _, err := a.Refill(ctx, prior, a.job.Budget); err != nil {
			return err
		}
		_, err = a.history.read(ctx)
	}
	return cmp.Or(err, a.history.unusable(a.Journal.Check(ctx)))
}

func (a *applying) copyAll(ctx context.Context) map[names.Key]Trouble {
	// A journal that is out of reach stops all, and so costs one timeout.
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var mu sync.Mutex
	var copying errgroup.Group
	copying.SetLimit(partitionsAtOnce)
	troubles := map[names.Key]Trouble{}
	for _, p := range names.SortedKeys(a.history.ledger.standingOf(a.run).Of(Progress.Left)) {
		copying.Go(func() error {
			trouble := a.copierOf(p).copyPartition(ctx)
			if isOfTheJournal(trouble.Stopped) {
				stop(trouble.Stopped)
			}
			mu.Lock()
			defer mu.Unlock()
			troubles[p] = trouble
			return nil
		})
	}
	_ = copying.Wait() // Each partition has its own trouble.
	return troubles
}

// limiterFor lets one second's records through at once.
func limiterFor(perSecond int64) *rate.Limiter {
	if perSecond == 0 {
		return rate.NewLimiter(rate.Inf, chunkRecords)
	}
	return rate.NewLimiter(rate.Limit(perSecond), int(min(perSecond, chunkRecords)))
}

func (a *applying) noteCopied(ctx context.Context, records int64) {
	if records > 0 {
		a.Cluster.Progress(ctx, "Copied %d of %d records for group %q", a.copied.Add(records), a.toCopy, a.run.Group)
	}
}
