package journal

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/history"
)

// Filter picks requests. Its zero fields let all through.
type Filter struct {
	Groups  *regexp.Regexp
	Trigger *string
	Since   time.Time
}

// Row is one request of a run.
type Row struct {
	Run history.Run
	history.Audit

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

// Trail reads to the end. Unlike a reset, it makes do with a journal that has lost records.
func (j *Journal) Trail(ctx context.Context, filter Filter) (trail Trail, err error) {
	err = j.locked(ctx, func() error {
		if err := j.refresh(ctx); err != nil {
			return err
		}
		trail.NoTopic, trail.Lost = j.topic.ID == "", j.lost
		for group := range j.archive.byGroup {
			if filter.Groups != nil && !filter.Groups.MatchString(group) {
				continue
			}
			rows, err := j.rowsOf(group, filter)
			if trail.Rows = append(trail.Rows, rows...); len(trail.Rows) > MaxRows {
				return ErrTooManyRows
			}
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
		}
		return nil
	})
	slices.SortFunc(trail.Rows, func(a, b Row) int { return cmp.Or(b.At.Compare(a.At), cmp.Compare(b.offset, a.offset)) })
	return trail, err
}

func (j *Journal) rowsOf(group string, filter Filter) (rows []Row, err error) {
	l := newLedger(func(run history.Run) bool {
		return filter.Trigger == nil || run == history.RunOf(group, filter.Trigger)
	})
	if err := l.catchUp(&j.archive, group); err != nil {
		return nil, err
	}
	for run := range l.facts {
		for _, audit := range l.recorded(run).Audits(run) {
			if !audit.At.Before(filter.Since) {
				rows = append(rows, Row{run, audit, l.stamped[audit.ID]})
			}
		}
	}
	return rows, nil
}
