package journal

import (
	"cmp"
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/run"
)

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
