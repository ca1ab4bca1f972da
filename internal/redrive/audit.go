package redrive

import (
	"context"
	"errors"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/journal"
)

// Row is a run, for the audit trail.
type Row struct {
	RunID
	Actor     string
	StartedAt time.Time
	Standing  Standing
}

// Trail lists the runs that a filter lets through, the newest first. It makes do with a journal that has lost records.
func (e *Engine) Trail(ctx context.Context, filter journal.Filter) (rows []Row, err error) {
	ledgers := map[string]*ledger{}
	isWanted := func(group string) bool { return filter.Groups == nil || filter.Groups.MatchString(group) }
	_, err = e.Journal.Feed(isWanted, func(record journal.RedriveRecord) error {
		if ledgers[record.Group] == nil {
			ledgers[record.Group] = newLedger()
		}
		return ledgers[record.Group].take(record)
	}).Read(ctx)
	if _, hasLostSome := errors.AsType[journal.LostRecords](err); hasLostSome {
		err = nil
	}
	for group, l := range ledgers {
		for trigger, run := range l.runs {
			if (filter.Trigger == nil || *filter.Trigger == trigger) && !run.startedAt.Before(filter.Since) {
				rows = append(rows, Row{RunID{group, trigger}, run.actor, run.startedAt, l.standingOf(run)})
			}
		}
	}
	slices.SortFunc(rows, func(a, b Row) int { return b.StartedAt.Compare(a.StartedAt) })
	return rows, err
}
