package journal

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// Intent is a valid intent that is still open.
type Intent struct {
	ID       string
	Run      history.Run
	Actor    string
	Keys     []names.Key
	Appended time.Time
	Budget   time.Duration

	events json.RawMessage
}

// Attempts returns what the intent's owner meant to write.
func (i Intent) Attempts() (attempts []history.Attempt, err error) {
	var facts history.Facts
	err = json.Unmarshal(i.events, &facts)
	for _, fact := range facts {
		if attempt, ok := fact.(history.Attempt); ok && attempt.Outcome == history.Intended {
			attempts = append(attempts, attempt)
		}
	}
	return attempts, err
}

// ledger is the verdicts on one group's records, and the facts of some of its runs.
type ledger struct {
	wanted func(history.Run) bool
	// taken counts the records so far, of which the last was appended at now.
	taken int
	now   time.Time

	// counted has the ID of each record that has come, and whether it counted.
	counted map[string]bool
	parts   map[string]map[int]string
	open    []Intent
	// touched has the offset of the last record that counted, for each key. Under a
	// topic's name, anyOf has the last for any of its keys.
	touched map[names.Key]int64
	anyOf   map[string]int64

	facts map[history.Run][]history.Fact
	// attempts finds an attempt among the facts.
	attempts map[attemptID]int
	// stamped has the offset of the record that brought each stamp's attempts.
	stamped map[string]int64
}

type attemptID struct {
	run    history.Run
	id     string
	key    names.Key
	target request.Target
}

func newLedger(wanted func(history.Run) bool) *ledger {
	return &ledger{
		wanted: wanted, counted: map[string]bool{}, parts: map[string]map[int]string{}, touched: map[names.Key]int64{}, anyOf: map[string]int64{},
		facts: map[history.Run][]history.Fact{}, attempts: map[attemptID]int{}, stamped: map[string]int64{},
	}
}

// catchUp takes the group's records that it has not seen.
func (l *ledger) catchUp(a *archive, group string) error {
	for stored, err := range a.records(group, l.taken) {
		if err == nil {
			l.now = stored.Time
			err = l.take(stored.Offset, stored.Value)
		}
		if err != nil {
			return DamagedRecord{stored.Offset, err}
		}
		l.taken++
	}
	return nil
}

func (l *ledger) take(offset int64, value []byte) error {
	var r record
	if err := json.Unmarshal(value, &r); err != nil {
		return err
	}
	if _, isCopy := l.counted[r.ID]; isCopy {
		return nil
	}
	switch r.Type {
	case partRecord:
		return l.takePart(offset, r)
	case intentRecord:
		l.counted[r.ID] = !l.isVoid(offset, r)
		if l.counted[r.ID] {
			l.open = append(l.open, Intent{r.ID, r.run(), r.Actor, r.Touches.keys(), l.now, time.Duration(r.BudgetMS) * time.Millisecond, r.Events})
		}
	case outcomeRecord:
		l.counted[r.ID] = len(r.Closes) == 1 && l.outcomeCounts(r)
	case historyRecord:
		l.counted[r.ID] = true
	default:
		return fmt.Errorf("its type is %q", r.Type)
	}
	if !l.counted[r.ID] {
		return nil
	}

	l.open = slices.DeleteFunc(l.open, func(i Intent) bool { return slices.Contains(r.Closes, i.ID) })
	touches := r.Touches
	for _, o := range r.Outcomes {
		touches = append(touches, o.Entries...)
	}
	for _, key := range touches.keys() {
		l.touched[key], l.anyOf[key.Topic] = offset, offset
	}
	if !l.wanted(r.run()) {
		return nil
	}
	return l.takeFacts(offset, r)
}

// takePart lets a record that was split take effect whole, at its last part.
func (l *ledger) takePart(offset int64, r record) error {
	if l.parts[r.ID] == nil {
		l.parts[r.ID] = map[int]string{}
	}
	parts := l.parts[r.ID]
	if parts[r.Part] = r.Text; len(parts) < r.Parts {
		return nil
	}
	var whole []byte
	for number := 1; number <= r.Parts; number++ {
		whole = append(whole, parts[number]...)
	}
	delete(l.parts, r.ID)
	return l.take(offset, whole)
}

// isVoid needs to look only at what is open now: an intent that was open when the owner
// read, and is closed now, has an outcome that came since.
func (l *ledger) isVoid(offset int64, intent record) bool {
	keys := intent.Touches.keys()
	since := func(at int64, ever bool) bool { return ever && at >= intent.ReadTo }
	overtaken := slices.ContainsFunc(keys, func(key names.Key) bool {
		own, hasOwn := l.touched[key]
		if key.IsTopic() {
			own, hasOwn = l.anyOf[key.Topic]
		}
		deleted, hasDelete := l.touched[names.Topic(key.Topic)]
		return since(own, hasOwn) || since(deleted, hasDelete)
	})
	// One that has read past its own offset had read another topic of this name.
	return overtaken || intent.ReadTo > offset || slices.ContainsFunc(l.open, func(other Intent) bool { return names.Overlap(other.Keys, keys) })
}

func (l *ledger) outcomeCounts(r record) bool {
	valid, came := l.counted[r.Closes[0]]
	if !came {
		// Its owner gave up on storing it, and it must not open if it arrives after all.
		l.counted[r.Closes[0]] = false
	}
	if !r.Expired {
		return valid
	}
	return slices.ContainsFunc(l.open, func(i Intent) bool { return i.ID == r.Closes[0] && l.now.Sub(i.Appended) >= i.Budget })
}

func (l *ledger) takeFacts(offset int64, r record) error {
	run := r.run()
	var facts history.Facts
	if r.Events != nil {
		if err := json.Unmarshal(r.Events, &facts); err != nil {
			return err
		}
	}
	for _, fact := range facts {
		attempt, isAttempt := fact.(history.Attempt)
		id := attemptID{run, attempt.ID, attempt.Key, attempt.Target}
		if at, known := l.attempts[id]; isAttempt && known {
			l.learn(run, at, attempt.Outcome, attempt.Err)
			continue
		}
		if isAttempt {
			l.attempts[id], l.stamped[attempt.ID] = len(l.facts[run]), offset
		}
		l.facts[run] = append(l.facts[run], fact)
	}

	outcomes := map[names.Key]outcome{}
	for _, o := range r.Outcomes {
		for _, key := range o.Entries.keys() {
			outcomes[key] = o
		}
	}
	for at := len(l.facts[run]) - 1; at >= 0 && len(outcomes) > 0; at-- {
		attempt, _ := l.facts[run][at].(history.Attempt)
		if o, given := outcomes[attempt.Key]; given && attempt.ID == r.Closes[0] {
			l.learn(run, at, o.Outcome, &o.Err)
			delete(outcomes, attempt.Key)
		}
	}
	return nil
}

func (l *ledger) learn(run history.Run, at int, outcome kafka.Outcome, err *kafka.Error) {
	if outcome == kafka.Succeeded {
		err = nil
	}
	attempt := l.facts[run][at].(history.Attempt)
	attempt.Learn(outcome, err)
	l.facts[run][at] = attempt
}

func (l *ledger) recorded(run history.Run) history.Recorded {
	return history.NewRecorded(run, l.facts[run])
}
