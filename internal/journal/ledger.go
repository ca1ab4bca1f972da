package journal

import (
	"fmt"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/run"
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
	records  map[run.ID][]counted
	// others has the writes of the runs that are not wanted, and skips those that skipped records.
	others, skips run.Writes
	undone        map[run.ID]bool
	open          []Intent
	// damage is why the ledger has stopped, if it has.
	damage error

	decoder decoder
	// next is the first offset that has not been taken, and now the time of the last that has.
	next int64
	now  time.Time
	// offsets has the ID of each record that has come, with its offset if it counted.
	offsets map[string]int64
	lastID  string
	void    map[string]record
	// touched has the offset of the last record that counted, for each key. Under a
	// topic's name, touchedIn has the last for any of its keys.
	touched   map[names.Key]int64
	touchedIn map[string]int64
}

type counted struct {
	record
	offset int64
}

const notCounted = -1

func newLedger(isWanted func(run.ID) bool) *ledger {
	return &ledger{
		isWanted: isWanted, records: map[run.ID][]counted{}, others: run.Writes{}, skips: run.Writes{}, undone: map[run.ID]bool{}, decoder: decoder{},
		offsets: map[string]int64{}, void: map[string]record{}, touched: map[names.Key]int64{}, touchedIn: map[string]int64{},
	}
}

// take takes the group's next record.
func (l *ledger) take(next kafka.Record) {
	if l.damage != nil || next.Offset < l.next {
		return
	}
	l.next, l.now = next.Offset+1, next.Time
	r, err := l.decoder.decode(next.Value)
	if r != nil {
		err = l.judge(*r, next.Offset)
	}
	if err != nil {
		l.damage = DamagedRecord{next.Offset, err}
	}
}

func (l *ledger) judge(r record, offset int64) error {
	if _, isResend := l.offsets[r.ID]; isResend {
		return nil
	}
	l.offsets[r.ID] = notCounted
	switch {
	case r.Type == undoneRecord:
		l.undone[r.runID()] = true
	case r.Type == intentRecord && l.isVoid(r, offset):
		l.void[r.ID] = r
	case r.Type == intentRecord, r.Type == historyRecord, r.Type == fleetRecord:
		l.count(r, offset)
	case r.Type == outcomeRecord && len(r.Closes) == 1:
		l.judgeOutcome(r, offset)
	default:
		return fmt.Errorf("its type is %q, and it closes %d intents", r.Type, len(r.Closes))
	}
	return nil
}

// isVoid needs to look only at what is open now: an intent that was open when the owner
// read, and is closed now, has an outcome that came since.
func (l *ledger) isVoid(intent record, offset int64) bool {
	readTo := intent.ReadTo
	if intent.After != "" {
		after, hasCome := l.offsets[intent.After]
		if !hasCome {
			return true // Its owner had read another topic of this name.
		}
		readTo = after + 1
	}
	keys := intent.Touches.keys()
	isOvertaken := slices.ContainsFunc(keys, func(key names.Key) bool { return l.lastTouched(key) >= readTo })
	isInTheWay := func(other Intent) bool { return names.Overlap(other.Keys, keys) }
	return isOvertaken || readTo > offset || l.undone[intent.runID()] || slices.ContainsFunc(l.open, isInTheWay)
}

// lastTouched returns the offset of the last record that counted and overlaps a key.
func (l *ledger) lastTouched(key names.Key) int64 {
	last := int64(notCounted)
	if offset, ok := l.touchedIn[key.Topic]; ok && key.IsTopic() {
		return offset
	}
	for _, overlapping := range []names.Key{key, names.Topic(key.Topic)} {
		if offset, ok := l.touched[overlapping]; ok {
			last = max(last, offset)
		}
	}
	return last
}

func (l *ledger) judgeOutcome(r record, offset int64) {
	id := r.Closes[0]
	// Whatever was sent for an intent shows that it was valid where it was written. That
	// matters in a copy of the topic, whose offsets differ.
	wasSent := slices.ContainsFunc(r.Outcomes, func(o outcome) bool { return o.Outcome != kafka.NotAttempted })
	if intent, isVoid := l.void[id]; isVoid && wasSent {
		delete(l.void, id)
		l.count(intent, offset)
		l.count(r, offset)
		return
	}
	intentOffset, hasCome := l.offsets[id]
	hasExpired := func(intent Intent) bool { return intent.ID == id && l.now.Sub(intent.Appended) >= intent.Budget }
	switch {
	case !hasCome:
		// Its owner gave up on storing it, and it must not open if it arrives after all.
		l.offsets[id] = notCounted
	case intentOffset == notCounted:
	case !r.Expired || slices.ContainsFunc(l.open, hasExpired):
		l.count(r, offset)
	}
}

func (l *ledger) count(r record, offset int64) {
	l.offsets[r.ID], l.lastID = offset, r.ID
	touches := r.Touches
	for _, o := range r.Outcomes {
		touches = append(touches, o.Entries...)
	}
	for _, key := range touches.keys() {
		l.touched[key], l.touchedIn[key.Topic] = offset, offset
	}

	id := r.runID()
	if l.isWanted(id) {
		l.records[id] = append(l.records[id], counted{r, offset})
	} else {
		l.noteWrites(r)
	}
	l.open = slices.DeleteFunc(l.open, func(intent Intent) bool { return slices.Contains(r.Closes, intent.ID) })
	if r.Type == intentRecord {
		l.open = append(l.open, l.intentOf(r))
	}
}

func (l *ledger) intentOf(r record) Intent {
	isSettled := func(attempt run.Attempt) bool { return attempt.Outcome != run.Intended }
	return Intent{
		ID: r.ID, Run: r.runID(), Actor: r.Actor, Keys: r.Touches.keys(),
		Appended: l.now, Budget: time.Duration(r.BudgetMS) * time.Millisecond,
		Attempts: slices.DeleteFunc(slices.Clone(r.attempts()), isSettled),
	}
}

// noteWrites leaves an intent until it is closed, as a refusal must not hide the write before it.
func (l *ledger) noteWrites(r record) {
	if r.Type == historyRecord {
		l.noteOthers(r.runID(), r.attempts())
	}
	for _, intent := range l.open {
		if r.Type == outcomeRecord && intent.ID == r.Closes[0] {
			attempts := slices.Clone(intent.Attempts)
			r.teach(attempts.Learn)
			l.noteOthers(intent.Run, attempts)
		}
	}
}

func (l *ledger) noteOthers(id run.ID, attempts run.Attempts) {
	l.others.Note(id, attempts)
	l.skips.Note(id, attempts.Skips())
}
