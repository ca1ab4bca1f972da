package journal

import (
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// Snapshot is what the journal had of one run, as of one read.
type Snapshot struct {
	ID run.ID
	// TopicID is empty if the topic does not exist.
	TopicID string
	Run     run.Run
	// Records counts the run's.
	Records int
	// Others has the writes of the group's other runs, and Open its open intents, of any run.
	Others run.Writes
	Open   []Intent
	// Skips has the last of the other runs' writes that skipped records.
	Skips run.Writes
	// Rejections has each write that skipped single records, of the other runs that have not been undone.
	Rejections []run.Write
	// IsUndone is true once an undo of the run has begun. It then writes no more.
	IsUndone bool
	// MayBePartial is true for a run that is so old that some of its records may have expired.
	MayBePartial bool
	// LastAppended is the broker's time of the group's last record.
	LastAppended time.Time

	records []*appended
	lastID  string
	end     int64
}

// IsOpen reports whether an intent was valid, and not closed yet.
func (s Snapshot) IsOpen(id string) bool {
	return slices.ContainsFunc(s.Open, func(intent Intent) bool { return intent.ID == id })
}

// AccountsFor reports whether the journal has all that a state knows of the entries that its run may
// have written, so that the state can be replaced. Where those are not known, any write will do.
func (s Snapshot) AccountsFor(written []names.Key) bool {
	if len(written) == 0 {
		return s.Run.HasWritten()
	}
	isMissing := func(key names.Key) bool { return !s.Run.HasWrittenTo(key) && !s.Run.HasAccepted(key) }
	lacksOutcome := func(intent Intent) bool { return intent.Run == s.ID && names.Overlap(intent.Keys, written) }
	return !slices.ContainsFunc(written, isMissing) && !slices.ContainsFunc(s.Open, lacksOutcome)
}

// HasNothingNew reports whether no record of the group has counted since an earlier snapshot.
func (s Snapshot) HasNothingNew(earlier Snapshot) bool {
	return s.TopicID == earlier.TopicID && s.lastID == earlier.lastID && s.IsUndone == earlier.IsUndone
}
