package journal

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// others is what a ledger keeps of the runs that are not wanted: each partition's last write,
// its last that skipped records, and all that rejected some.
type others struct {
	writes, skips run.Writes
	rejections    []run.Write
	// areShared is true once a snapshot has those, so that they are copied before they change.
	areShared bool
	// deferred has, by footprint, the last intent that succeeded. A group that is reset on a
	// schedule has thousands, and those before the last need never be parsed.
	deferred map[string]closedIntent
}

type closedIntent struct {
	intent, outcome *appended
}

func newOthers() others {
	return others{writes: run.Writes{}, skips: run.Writes{}, deferred: map[string]closedIntent{}}
}

// footprintOf is the same for attempts that write the same partitions of the same logs,
// and skip records in the same.
func footprintOf(attempts run.Attempts) string {
	digest := sha256.New()
	for _, attempt := range attempts {
		fmt.Fprintln(digest, attempt.Origin.Log, attempt.Partitions(), attempt.Skipped > 0)
	}
	return fmt.Sprintf("%x", digest.Sum(nil)[:16])
}

// rejectKey is in the JSON of each attempt that rejects records.
var rejectKey = []byte(`"reject":`)

// noteClosed is not for an open intent, as a refusal must not hide the write before it.
func (o *others) noteClosed(closed closedIntent) error {
	hasNotSucceeded := func(o outcome) bool { return o.Outcome != status.Succeeded }
	// A later intent says all that an earlier one with its footprint does, but for the records that the earlier one rejected.
	mayReject := bytes.Contains(closed.intent.unparsed, rejectKey) || len(closed.intent.attempts().Rejections(run.ID{})) > 0
	if footprint := closed.intent.Footprint; footprint != "" && !mayReject && !slices.ContainsFunc(closed.outcome.Outcomes, hasNotSucceeded) {
		o.deferred[footprint] = closed
		return nil
	}
	return cmp.Or(o.catchUp(), o.noteNow(closed))
}

func (o *others) noteHistory(history *appended) error {
	err := cmp.Or(o.catchUp(), history.parse())
	o.note(history.runID(), history.attempts())
	return err
}

// catchUp notes the deferred intents, in the journal's order.
func (o *others) catchUp() (err error) {
	byOffset := func(a, b closedIntent) int { return cmp.Compare(a.outcome.offset, b.outcome.offset) }
	for _, closed := range slices.SortedFunc(maps.Values(o.deferred), byOffset) {
		err = cmp.Or(err, o.noteNow(closed))
	}
	clear(o.deferred)
	return err
}

func (o *others) noteNow(closed closedIntent) error {
	err := closed.intent.parse()
	attempts := closed.intent.intended()
	closed.outcome.eachOutcome(attempts.Learn)
	o.note(closed.intent.runID(), attempts)
	return err
}

func (o *others) note(id run.ID, attempts run.Attempts) {
	if o.areShared {
		o.writes, o.skips, o.areShared = maps.Clone(o.writes), maps.Clone(o.skips), false
	}
	o.writes.Note(id, attempts)
	o.skips.Note(id, attempts.Skips())
	o.rejections = append(o.rejections, attempts.Rejections(id)...)
}
