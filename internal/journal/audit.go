package journal

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// Filter picks requests. Its zero fields let all through.
type Filter struct {
	Groups  *regexp.Regexp
	Trigger *string
	Since   time.Time
}

// Row is one request of a run. Stamp is that of its first attempt.
type Row struct {
	Run run.ID
	run.Stamp
	run.Results

	offset int64
}

// Trail is the journal as an audit trail.
type Trail struct {
	// Rows has the newest first.
	Rows    []Row
	NoTopic bool
	Lost    *LostRecords
}

// MaxRows is the most rows in a trail. Terraform needs minutes for more.
const MaxRows = 10_000

// ErrTooManyRows reports a filter that lets more than [MaxRows] through.
var ErrTooManyRows = errors.New("too many runs match")

// Trail reads to the end twice, so as to keep only the runs that match. Unlike a reset,
// it makes do with a journal that has lost records.
func (j *Journal) Trail(ctx context.Context, filter Filter) (Trail, error) {
	if err := j.acquire(ctx); err != nil {
		return Trail{}, err
	}
	defer j.release()
	if err := j.describe(ctx); err != nil || j.topic.ID == "" {
		return Trail{NoTopic: true}, err
	}
	wanted, err := j.findRuns(ctx, filter)
	if err != nil {
		return Trail{}, err
	}

	ledgers := map[string]*ledger{}
	for id := range wanted {
		ledgers[id.Group] = j.newLedger(func(id run.ID) bool { return wanted[id] })
	}
	err = j.stream(ctx, new(int64), ofResets(func(group string, r kafka.Record) {
		if l := ledgers[group]; l != nil {
			l.take(r)
		}
	}))
	trail := Trail{Lost: j.lost}
	for _, l := range ledgers {
		err = cmp.Or(err, l.damage)
		trail.Rows = append(trail.Rows, l.rows()...)
	}
	trail.Rows = slices.DeleteFunc(trail.Rows, func(row Row) bool { return row.At.Before(filter.Since) })
	if len(trail.Rows) > MaxRows {
		return Trail{}, ErrTooManyRows
	}
	slices.SortFunc(trail.Rows, newestFirst)
	return trail, err
}

func newestFirst(a, b Row) int { return cmp.Or(b.At.Compare(a.At), cmp.Compare(b.offset, a.offset)) }

// findRuns returns those that can have a row which matches.
func (j *Journal) findRuns(ctx context.Context, filter Filter) (map[run.ID]bool, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	found, parts := map[run.ID]bool{}, decoder{}
	isRecent := func(attempt run.Attempt) bool { return !attempt.At.Before(filter.Since) }
	note := func(next kafka.Record) error {
		r, err := parts.decode(next)
		if r == nil {
			return err
		}
		id := r.runID()
		if filter.Trigger != nil && id != run.NewID(id.Group, filter.Trigger) {
			return nil
		}
		err = r.parse()
		if slices.ContainsFunc(r.attempts(), isRecent) {
			found[id] = true
		}
		return err
	}
	err := j.stream(ctx, new(int64), ofResets(func(group string, next kafka.Record) {
		if filter.Groups != nil && !filter.Groups.MatchString(group) {
			return
		}
		if err := note(next); err != nil {
			stop(err)
		}
		if len(found) > MaxRows {
			stop(ErrTooManyRows)
		}
	}))
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil, context.Cause(ctx)
	}
	return found, err
}
