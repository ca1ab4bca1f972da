package reset

import "fmt"

// distance is how far a move, or a run, takes a group. Where progress is blurred,
// each figure is the worse one.
type distance struct{ replayed, skipped int64 }

// distance reports false for a delete and for a partition without an offset.
func (m *move) distance() (distance, bool) {
	from := m.stood[0].before
	if m.key.isTopic() || !from.hasOffset() {
		return distance{}, false
	}
	return distance{replayed: max(0, from.High-m.offset), skipped: max(0, m.offset-from.Low)}, true
}

func measure(moves []*move) (total distance, unmeasured []Key) {
	for _, m := range moves {
		d, ok := m.distance()
		if !ok {
			unmeasured = append(unmeasured, m.key)
		}
		total = distance{saturatingSum(total.replayed, d.replayed), saturatingSum(total.skipped, d.skipped)}
	}
	return total, unmeasured
}

func guardNotes(spec Spec, moves []*move) (notes []Note) {
	total, unmeasured := measure(moves)
	guards := []struct {
		argument, verb string
		limit          *int64
		actual         int64
	}{
		{"max_replay", "replay", spec.MaxReplay, total.replayed},
		{"max_skip", "skip", spec.MaxSkip, total.skipped},
	}
	for _, guard := range guards {
		if guard.limit == nil {
			continue
		}
		if guard.actual > *guard.limit {
			notes = append(notes, Note{
				Argument: guard.argument,
				Summary:  fmt.Sprintf("Group %q was not reset: it would %s %s, and %s is %d", spec.Group, guard.verb, count(guard.actual, "offset"), guard.argument, *guard.limit),
				Detail:   fmt.Sprintf("Check the target. If it is right, raise %s.", guard.argument),
			})
		}
		if len(unmeasured) > 0 {
			notes = append(notes, Note{
				Argument: guard.argument,
				Summary:  fmt.Sprintf("Group %q was not reset: %s cannot be checked for %s", spec.Group, guard.argument, listKeys(unmeasured)),
				Detail: fmt.Sprintf("A delete, or a partition in which the group has no offset yet, could %s any number of records. "+
					"Move such entries to a reset of their own, or remove %s.", guard.verb, guard.argument),
			})
		}
	}
	return notes
}
