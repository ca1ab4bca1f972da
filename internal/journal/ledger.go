package journal

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Intent is a valid intent that is still open.
type Intent struct {
	ID       string
	Run      run.ID
	Actor    string
	Keys     []names.Key
	Appended time.Time
	Budget   time.Duration
	// Attempts is what the owner meant to write.
	Attempts run.Attempts
}

// ledger decides which of one group's records count, and keeps those of some of its runs.
type ledger struct {
	isWanted func(run.ID) bool
	records  map[run.ID][]*appended
	others   others
	undone   map[run.ID]bool
	open     []*appended
	// mayLackEarlier is true if the group's first records may have expired.
	mayLackEarlier bool
	// damage is why the ledger has stopped, if it has.
	damage error

	decoder decoder
	// next is the first offset that has not been taken, and now the time of the last that has.
	next int64
	now  time.Time
	// offsets has the ID of each record that has come, with its offset if it counted.
	offsets map[string]int64
	lastID  string
	void    map[string]*appended
	touched touches
}

const notCounted = -1

func newLedger(isWanted func(run.ID) bool) *ledger {
	return &ledger{
		isWanted: isWanted, records: map[run.ID][]*appended{}, others: newOthers(), undone: map[run.ID]bool{}, decoder: decoder{},
		offsets: map[string]int64{}, void: map[string]*appended{}, touched: touches{},
	}
}

// take takes the group's next record.
func (l *ledger) take(next kafka.Record) {
	if l.damage != nil || next.Offset < l.next {
		return
	}
	l.next, l.now = next.Offset+1, next.Time
	r, err := l.decoder.decode(next)
	if r != nil {
		err = l.judge(r)
	}
	l.damage = err
}

func (l *ledger) judge(r *appended) error {
	if _, isResend := l.offsets[r.ID]; isResend {
		return nil
	}
	l.offsets[r.ID] = notCounted
	switch {
	case r.Type == undoneRecord:
		l.undone[r.runID()] = true
	case r.Type == intentRecord && l.isVoid(r):
		l.void[r.ID] = r
	case r.Type == intentRecord, r.Type == historyRecord, r.Type == fleetRecord:
		return l.count(r)
	case r.Type == outcomeRecord && len(r.Closes) == 1:
		return l.judgeOutcome(r)
	default:
		return DamagedRecord{r.offset, fmt.Errorf("its type is %q, and it closes %d intents", r.Type, len(r.Closes))}
	}
	return nil
}

// isVoid needs to look only at what is open now: an intent that was open when the owner
// read, and is closed now, has an outcome that came since.
func (l *ledger) isVoid(intent *appended) bool {
	readTo := intent.ReadTo
	if intent.After != "" {
		after, hasCome := l.offsets[intent.After]
		switch {
		case hasCome:
			readTo = after + 1
		case !l.mayLackEarlier:
			return true // Its owner had read another topic of this name.
		default:
			readTo = 0 // Its owner had read none of the records that are left.
		}
	}
	isOvertaken := l.touched.overlapFrom(intent.Touches, readTo)
	isInTheWay := func(other *appended) bool { return names.Overlap(other.Touches.keys(), intent.Touches.keys()) }
	return isOvertaken || readTo > intent.offset || l.undone[intent.runID()] || slices.ContainsFunc(l.open, isInTheWay)
}

func (l *ledger) judgeOutcome(r *appended) error {
	id := r.Closes[0]
	// Whatever was sent for an intent shows that it was valid where it was written. That
	// matters in a copy of the topic, whose offsets differ.
	wasSent := slices.ContainsFunc(r.Outcomes, func(o outcome) bool { return o.Outcome != status.NotAttempted })
	if intent, isVoid := l.void[id]; isVoid && wasSent {
		delete(l.void, id)
		intent.offset = r.offset
		return cmp.Or(l.count(intent), l.count(r))
	}
	intentOffset, hasCome := l.offsets[id]
	hasExpired := func(intent *appended) bool { return intent.ID == id && l.now.Sub(intent.at) >= intent.budget() }
	switch {
	case !hasCome:
		// Its owner gave up on storing it, and it must not open if it arrives after all.
		l.offsets[id] = notCounted
	case intentOffset == notCounted:
	case !r.Expired || slices.ContainsFunc(l.open, hasExpired):
		return l.count(r)
	}
	return nil
}

func (l *ledger) count(r *appended) error {
	l.offsets[r.ID], l.lastID = r.offset, r.ID
	l.touched.note(r.Touches, r.offset)
	for _, o := range r.Outcomes {
		l.touched.note(o.Entries, r.offset)
	}
	err := l.keep(r)
	l.open = slices.DeleteFunc(l.open, func(intent *appended) bool { return slices.Contains(r.Closes, intent.ID) })
	if r.Type == intentRecord {
		l.open = append(l.open, r)
	}
	return err
}

func (l *ledger) keep(r *appended) error {
	if id := r.runID(); l.isWanted(id) {
		err := r.parse()
		l.records[id] = append(l.records[id], r)
		return err
	}
	if r.Type == historyRecord {
		return l.others.noteHistory(r)
	}
	for _, intent := range l.open {
		if r.Type == outcomeRecord && intent.ID == r.Closes[0] {
			return l.others.noteClosed(closedIntent{intent, r})
		}
	}
	return nil
}

// snapshot parses what has been left so far.
func (l *ledger) snapshot(id run.ID) (Snapshot, error) {
	l.damage = cmp.Or(l.damage, l.others.catchUp())
	l.others.areShared = true
	var open []Intent
	for _, r := range l.open {
		l.damage = cmp.Or(l.damage, r.parse())
		open = append(open, Intent{ID: r.ID, Run: r.runID(), Actor: r.Actor, Keys: r.Touches.keys(), Appended: r.at, Budget: r.budget(), Attempts: r.intended()})
	}
	records := l.records[id]
	isUndone := func(write run.Write) bool { return l.undone[write.Run] }
	return Snapshot{
		ID: id, Run: runOf(records), Records: len(records), IsUndone: l.undone[id],
		Others: l.others.writes, Skips: l.others.skips, Open: open, LastAppended: l.now,
		Rejections: slices.DeleteFunc(slices.Clone(l.others.rejections), isUndone),
		records:    records, lastID: l.lastID,
	}, l.damage
}
