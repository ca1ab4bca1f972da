package journal

import (
	"errors"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// A cluster's policy can forbid a topic that keeps every record. A journal with a retention then takes the loss of its oldest
// records for expiry. It remembers each run for that long from the run's start, and after that may have a later part of it, or none.
// So whoever would write because the journal lacks something asks [Journal.Horizon] first.

// Forever is the retention of a journal that may lose no record.
const Forever time.Duration = 0

// LeastRetention outlasts the longest timeout of the provider, and so any intent that is open.
const LeastRetention = 24 * time.Hour

// ErrMayBePartial answers what needs the whole of a run that began before the horizon.
var ErrMayBePartial = errors.New("the run is older than journal_retention, so the journal may have only a part of it")

// WithRetention must be called before the journal is used.
func (j *Journal) WithRetention(retention time.Duration) *Journal {
	j.retention = retention
	return j
}

// Retention is the least time for which the topic must keep a record, or [Forever].
func (j *Journal) Retention() time.Duration { return j.retention }

// HasExpired reports whether a read has found the oldest records gone, as the retention allows.
func (j *Journal) HasExpired() bool { return j.hasExpired.Load() }

// Horizon is the time before which the journal may lack records. It is zero while it is known to have all.
func (j *Journal) Horizon() time.Time {
	if !j.HasExpired() {
		return time.Time{}
	}
	return time.Now().Add(-j.retention)
}

// noteStart takes the log's start, as a fetch has shown it.
func (j *Journal) noteStart(start int64) {
	switch {
	case start <= 0:
	case j.retention == Forever:
		j.lost = &LostRecords{0}
	default:
		j.hasExpired.Store(true)
	}
}

func (j *Journal) newLedger(isWanted func(run.ID) bool) *ledger {
	l := newLedger(isWanted)
	l.mayLackEarlier = j.retention != Forever
	return l
}

// beganAt is the time of a run's first record, which may have expired. It needs at least one that has not.
func beganAt(records []*appended) time.Time {
	began := records[0].at
	for _, r := range records {
		if r.BeganMS != 0 && r.BeganMS < began.UnixMilli() {
			began = time.UnixMilli(r.BeganMS)
		}
	}
	return began
}

// beganMS is for a record that follows a read. A retry can come days later, and
// must not pass for the whole run once the records before it have expired.
func (j *Journal) beganMS(read Snapshot) int64 {
	var times []time.Time
	if len(read.records) > 0 {
		times = append(times, beganAt(read.records))
	}
	if began, isOfFleet := j.fleetsBegan.Load(read.ID.Trigger); isOfFleet && read.ID.HasTrigger {
		times = append(times, began.(time.Time))
	}
	if j.retention == Forever || times == nil {
		return 0
	}
	return slices.MinFunc(times, time.Time.Compare).UnixMilli()
}
