package journal

import (
	"cmp"
	"context"
	"errors"
	"maps"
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
		ledgers[id.Group] = newLedger(func(id run.ID) bool { return wanted[id] })
	}
	err = j.stream(ctx, new(int64), func(group string, r kafka.Record) {
		if l := ledgers[group]; l != nil {
			l.take(r)
		}
	})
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
	err := j.stream(ctx, new(int64), func(group string, next kafka.Record) {
		if filter.Groups != nil && !filter.Groups.MatchString(group) {
			return
		}
		if err := note(next); err != nil {
			stop(err)
		}
		if len(found) > MaxRows {
			stop(ErrTooManyRows)
		}
	})
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil, context.Cause(ctx)
	}
	return found, err
}

func (l *ledger) rows() (rows []Row) {
	for id, records := range l.records {
		for _, r := range requestsIn(records) {
			rows = append(rows, Row{Run: id, Stamp: r.stamp, Results: r.results(records), offset: r.offset})
		}
	}
	return rows
}

// audited is a request that made attempts.
type audited struct {
	request run.Request
	stamp   run.Stamp
	offset  int64
	// logs has, by topic, where its first record was aimed, and format is that record's.
	logs   map[string]run.Log
	format int
	// until is the index of the record in which another request took over, or 0.
	until int
}

func requestsIn(records []*appended) (requests []*audited) {
	var open []*audited
	seen := map[string]bool{}
	for i, r := range records {
		attempts, asked := r.attempts(), r.request()
		for _, attempt := range attempts {
			startsOver := r.Format == 1 && r.Trigger == nil && attempt.Number == 1 && !seen[attempt.ID]
			for _, earlier := range open {
				isInAnotherLog := r.Format > 1 && !earlier.isInLogOf(attempt)
				if earlier.asks(attempt) && (startsOver || isInAnotherLog) {
					earlier.until = i
				}
			}
		}
		open = slices.DeleteFunc(open, func(earlier *audited) bool { return earlier.until > 0 })

		next := &audited{request: asked, offset: r.offset, logs: map[string]run.Log{}, format: r.Format}
		for _, attempt := range attempts {
			seen[attempt.ID] = true
			next.note(attempt)
		}
		isKnown := slices.ContainsFunc(open, func(earlier *audited) bool { return maps.Equal(earlier.request, asked) })
		if next.stamp.ID != "" && !isKnown {
			requests, open = append(requests, next), append(open, next)
		}
	}
	return requests
}

func (a *audited) note(attempt run.Attempt) {
	if !a.asks(attempt) {
		return
	}
	if a.stamp.ID == "" || attempt.At.Before(a.stamp.At) {
		a.stamp = attempt.Stamp
	}
	if attempt.IsAimed() {
		a.logs[attempt.Key.Topic] = attempt.Origin.Log
	}
}

func (a *audited) asks(attempt run.Attempt) bool { return a.request[attempt.Key] == attempt.Target }

func (a *audited) isInLogOf(attempt run.Attempt) bool {
	log, isKnown := a.logs[attempt.Key.Topic]
	return !isKnown || !attempt.IsAimed() || log == attempt.Origin.Log
}

func (a *audited) results(records []*appended) run.Results {
	own := runOf(records[:cmp.Or(a.until, len(records))])
	own.Attempts = slices.DeleteFunc(own.Attempts, func(attempt run.Attempt) bool {
		// In format 1, a retry could follow its topic into another log.
		isInAnotherLog := a.format > 1 && !a.isInLogOf(attempt)
		return !a.asks(attempt) || isInAnotherLog
	})
	return own.Results(a.request)
}
