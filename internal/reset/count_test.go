package reset

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

func TestGuardsCountWhatARunHasWrittenAndWhatIsLeft(t *testing.T) {
	first, second := names.Partition("orders", 0), names.Partition("orders", 1)
	tried := func(key names.Key, outcome status.Outcome, skipped int64) run.Attempt {
		return run.Attempt{Key: key, Outcome: outcome, Skipped: skipped}
	}
	left := func(key names.Key, skipped int64) []*Move {
		return []*Move{{Attempt: tried(key, run.Intended, skipped), Distance: place.Exactly(0, skipped), Measured: true}}
	}
	broken := func(total, written int64) []BrokenGuard {
		return []BrokenGuard{{MaxSkip, 100, place.Range{Least: total, Most: total}, written}}
	}
	for name, c := range map[string]struct {
		earlier run.Attempts
		moves   []*Move
		want    []BrokenGuard
	}{
		"at the limit":                      {run.Attempts{tried(first, status.Succeeded, 60)}, left(second, 40), nil},
		"past it":                           {run.Attempts{tried(first, status.Succeeded, 60)}, left(second, 41), broken(101, 60)},
		"a write in doubt counts":           {run.Attempts{tried(first, status.Unknown, 60)}, left(second, 41), broken(101, 60)},
		"a refusal does not":                {run.Attempts{tried(first, status.Failed, 60)}, left(second, 41), nil},
		"a retry counts once":               {run.Attempts{tried(first, status.Unknown, 100)}, left(first, 100), nil},
		"a retry of what has landed":        {run.Attempts{tried(first, status.Unknown, 101)}, left(first, 1), broken(101, 100)},
		"two writes of an entry count once": {run.Attempts{tried(first, status.Unknown, 60), tried(first, status.Succeeded, 60)}, left(second, 40), nil},
		"nothing is left":                   {run.Attempts{tried(first, status.Succeeded, 500)}, nil, nil},
	} {
		count := countFrom(run.Run{Attempts: c.earlier}.Distances(), c.moves)
		assert.Equal(t, c.want, count.BrokenGuards(request.Spec{MaxSkip: new(int64(100))}), name)
	}
}

func TestACommitThatMovesStartsTheWatchOverForThoseWhoCopyIt(t *testing.T) {
	orders, payments, began := names.Partition("orders", 0), names.Partition("payments", 0), time.Now()
	at := func(inOrders, inPayments int64) map[names.Key]kafka.Commit {
		return map[names.Key]kafka.Commit{orders: {Offset: inOrders}, payments: {Offset: inPayments}}
	}
	only := func(copied names.Key) func(names.Key) bool { return func(key names.Key) bool { return key == copied } }
	watch := commitWatch{began: began, last: at(5, 5), movedAt: map[names.Key]time.Time{}}

	assert.Equal(t, 4*time.Second, watch.note(at(5, 6), only(orders), began.Add(4*time.Second)))
	assert.Equal(t, 3*time.Second, watch.note(at(5, 6), only(payments), began.Add(7*time.Second)))
	assert.Zero(t, watch.note(at(6, 6), only(orders), began.Add(time.Minute)))
}
