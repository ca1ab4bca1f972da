package journal

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

var (
	testRun          = run.NewID("workers", new("INC-1"))
	orders0, orders1 = names.Partition("orders", 0), names.Partition("orders", 1)
	allOfOrders      = names.Topic("orders")
)

const budget = time.Minute

func attemptAt(id string, key names.Key, outcome status.Outcome) run.Attempt {
	a := run.Attempt{Stamp: run.Stamp{ID: id}, Number: 1, Key: key, Target: request.Target{Kind: request.ToLatest}, Outcome: outcome}
	a.Origin = run.Origin{Log: run.Log{Cluster: "east", TopicID: "first"}, Partitions: 2}
	a.Number = int(id[0])
	if key.IsTopic() {
		a.Target.Kind = request.Delete
	}
	if outcome != status.Succeeded && outcome != run.Intended {
		a.Err = &status.Error{Code: status.UnknownServerError, Message: "No."}
	}
	a.Before = []run.Before{{Partition: max(key.Partition, 0)}}
	return a
}

// story appends records to a ledger, a second apart unless told otherwise.
type story struct {
	*testing.T
	ledger *ledger
	// ids has the ID of the last record that counted, by the offset after it.
	ids  map[int64]string
	next int64
	now  time.Time
}

func newStory(t *testing.T) *story {
	return &story{T: t, ledger: newLedger(func(id run.ID) bool { return id == testRun }), ids: map[int64]string{}, now: time.Unix(0, 0)}
}

func (s *story) add(h header, attempts ...run.Attempt) *story {
	r := record{header: h}
	r.Group, r.Trigger, r.ID = testRun.Group, testRun.TriggerOrNil(), cmp.Or(r.ID, rand.Text())
	r.setRun(run.Merge(run.Run{Attempts: attempts}), nil)
	values, err := r.encode(largestValue)
	require.NoError(s, err)
	return s.addValues(values...)
}

func (s *story) addValues(values ...[]byte) *story {
	for _, value := range values {
		s.ledger.take(kafka.Record{Offset: s.next, Time: s.now, Value: value})
		s.next, s.now = s.next+1, s.now.Add(time.Second)
		s.ids[s.next] = s.ledger.lastID
	}
	return s
}

func (s *story) intend(id string, readTo int64, key names.Key) *story {
	after, isRead := s.ids[readTo]
	if !isRead && readTo > 0 {
		after = "of another topic"
	}
	return s.add(header{Type: intentRecord, ID: id, After: after, BudgetMS: budget.Milliseconds()}, attemptAt(id, key, run.Intended))
}

func (s *story) close(id string, key names.Key, outcome status.Outcome) *story {
	return s.add(header{Type: outcomeRecord, Closes: []string{id}, Outcomes: outcomesOf(run.Attempts{attemptAt(id, key, outcome)})})
}

func (s *story) expire(id string, key names.Key, after time.Duration) *story {
	s.now = s.now.Add(after)
	return s.add(header{Type: outcomeRecord, Closes: []string{id}, Expired: true, Outcomes: outcomesOf(run.Attempts{attemptAt(id, key, status.Unknown)})})
}

func (s *story) read() Snapshot {
	read, err := s.ledger.snapshot(testRun)
	require.NoError(s, err)
	return read
}

// attempts shows those that the run has, with their outcomes.
func (s *story) attempts() string {
	read := s.read()
	var shown []string
	for _, a := range read.Run.Attempts {
		shown = append(shown, fmt.Sprint(a.ID, " ", a.Outcome))
		require.Equal(s, a.Outcome == run.Intended, read.IsOpen(a.ID))
	}
	return strings.Join(slices.Compact(shown), ", ")
}

func TestWhichRecordsCount(t *testing.T) {
	const ok, failed = status.Succeeded, status.Failed
	for name, c := range map[string]struct {
		then func(s *story)
		want string
	}{
		"an overlapping intent came since":   {func(s *story) { s.intend("b", 0, orders0) }, "a intended"},
		"an overlapping intent was open":     {func(s *story) { s.intend("b", 1, orders0) }, "a intended"},
		"it was open, and is closed since":   {func(s *story) { s.close("a", orders0, failed).intend("b", 1, orders0) }, "a failed"},
		"it was closed before":               {func(s *story) { s.close("a", orders0, failed).intend("b", 2, orders0) }, "b intended"},
		"another partition does not overlap": {func(s *story) { s.intend("b", 0, orders1) }, "a intended, b intended"},
		"a delete overlaps its partitions":   {func(s *story) { s.close("a", orders0, ok).intend("b", 1, allOfOrders) }, "a succeeded"},
		"a partition overlaps its delete": {func(s *story) {
			s.close("a", orders0, ok).intend("b", 2, allOfOrders).close("b", allOfOrders, ok).intend("c", 3, orders1)
		}, "b succeeded, a succeeded"},
		"a void intent voids no other": {func(s *story) { s.close("a", orders0, failed).intend("b", 0, orders0).intend("c", 2, orders0) }, "c intended"},
		"a decision came since": {func(s *story) {
			s.close("a", orders0, failed).add(header{Type: historyRecord}, attemptAt("a", orders0, failed)).intend("b", 2, orders0)
		}, "a failed"},
		"it had read another topic":          {func(s *story) { s.intend("b", 9, orders1) }, "a intended"},
		"a copy does not open again":         {func(s *story) { s.close("a", orders0, failed).intend("a", 0, orders0) }, "a failed"},
		"it arrives after its owner gave up": {func(s *story) { s.close("b", orders1, status.NotAttempted).intend("b", 1, orders1) }, "a intended"},

		"an outcome shows that it was valid": {func(s *story) { s.close("a", orders0, ok).intend("b", 0, orders0).close("b", orders0, ok) }, "a succeeded, b succeeded"},
		"unless nothing was sent": {func(s *story) {
			s.close("a", orders0, ok).intend("b", 0, orders0).close("b", orders0, status.NotAttempted)
		}, "a succeeded"},

		"an early expiry does not count":  {func(s *story) { s.expire("a", orders0, budget-2*time.Second) }, "a intended"},
		"an expiry after the budget does": {func(s *story) { s.expire("a", orders0, budget) }, "a unknown"},
		"a late outcome replaces unknown": {func(s *story) { s.expire("a", orders0, budget).close("a", orders0, failed) }, "a failed"},
		"for that attempt only": {func(s *story) {
			s.expire("a", orders0, budget).intend("b", 2, orders0).expire("b", orders0, budget).close("a", orders0, failed)
		}, "b unknown"},
		"nothing replaces succeeded": {func(s *story) { s.close("a", orders0, ok).close("a", orders0, failed).expire("a", orders0, budget) }, "a succeeded"},
		"state closes its own intent": {func(s *story) {
			s.add(header{Type: historyRecord, Closes: []string{"a"}}, attemptAt("a", orders0, ok))
		}, "a succeeded"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t).intend("a", 0, orders0)
			c.then(s)
			assert.Equal(t, c.want, s.attempts())
		})
	}
}

func TestTheLargestIntentFitsAndTakesEffectAtItsLastPart(t *testing.T) {
	const defaultMaxMessageBytes = 1_048_588
	var facts run.Attempts
	for n := range request.MaxEntries {
		facts = append(facts, attemptAt("a", names.Partition(fmt.Sprintf("%0249d", n), 0), run.Intended))
	}
	intent := record{header: header{Type: intentRecord, ID: "a", Group: testRun.Group, Trigger: testRun.TriggerOrNil()}}
	intent.setRun(run.Run{Attempts: facts}, nil)
	parts, err := intent.encode(defaultMaxMessageBytes)
	require.NoError(t, err)
	for _, part := range parts {
		require.Less(t, len(part), defaultMaxMessageBytes-100)
	}

	s, last := newStory(t), len(parts)-1
	require.Empty(t, s.addValues(parts[:last]...).addValues(parts[0]).attempts())
	require.Equal(t, "a intended", s.addValues(parts[last]).attempts())
}

func TestARefusalDoesNotHideAnotherRunsWrite(t *testing.T) {
	s := storyOfOthers(t)
	s.intend("a", 0, orders0).close("a", orders0, status.Unknown).intend("b", 2, orders0).close("b", orders0, status.Failed)

	writes := s.read().Others.To(run.Log{Cluster: "east", TopicID: "first"}, []names.Key{orders0, orders1})
	require.Len(t, writes, 1)
	require.Equal(t, "a unknown", fmt.Sprint(writes[0].ID, " ", writes[0].Outcome))
}

func TestARecordThatCompactionTookIsNoticed(t *testing.T) {
	j := Journal{shared: &shared{}}
	require.NoError(t, j.takePage(kafka.Page{Records: []kafka.Record{{Offset: 0}, {Offset: 2}}}, &j.next, ofResets(j.take)))
	require.Equal(t, &LostRecords{1}, j.lost)
}

func TestAnIntentIsVoidOnceItsRunIsUndone(t *testing.T) {
	s := newStory(t).intend("a", 0, orders0).add(header{Type: undoneRecord}).intend("b", 2, orders1)
	require.True(t, s.read().IsOpen("a"), "one that came before is waited for")
	require.False(t, s.read().IsOpen("b"))
	require.True(t, newStory(t).intend("a", 0, orders0).intend("b", 1, orders1).read().IsOpen("b"))
}
