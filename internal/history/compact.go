package history

import (
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// What has written is kept for as long as it stands. These bound the rest, so that a
// log's size follows its entries and not the number of applies.
const (
	// keptRefusals is how many of the latest targets of a key, or runs, that wrote
	// nothing are kept beside the first. A forgotten one is new when it is asked for again.
	keptRefusals  = 2
	keptDecisions = 8
	keptEndedRuns = 50
)

// compact drops the events that no query needs.
func (l Log) compact() Log {
	keep := make([]bool, len(l.events))
	standing, hasStanding := l.standingRun()
	if hasStanding {
		l.view(standing).mark(keep)
	}
	var pending []Run
	for _, event := range l.events[l.latest(Event.mayHaveWritten)+1:] {
		if event.Run != standing {
			pending = append(slices.DeleteFunc(pending, func(run Run) bool { return run == event.Run }), event.Run)
		}
	}
	for _, run := range firstAndLatest(pending) {
		v := l.view(run)
		if run != pending[len(pending)-1] {
			v.request = nil
		}
		v.mark(keep)
	}

	events := l.endedRuns(standing)
	for at, event := range l.events {
		if keep[at] {
			events = append(events, event)
		}
	}
	return Log{events}
}

func firstAndLatest[T any](items []T) []T {
	if len(items) <= 1+keptRefusals {
		return items
	}
	return slices.Concat(items[:1], items[len(items)-keptRefusals:])
}

// endedRuns has one event for each run that wrote before the standing one, in order.
func (l Log) endedRuns(standing Run) (ended []Event) {
	for _, event := range l.events {
		if event.mayHaveWritten() {
			event.Fact = Ended{event.Fact.(Attempt).At}
		}
		if is[Ended](event) && event.Run != standing {
			ended = append(slices.DeleteFunc(ended, func(e Event) bool { return e.Run == event.Run }), event)
		}
	}
	return ended[max(0, len(ended)-keptEndedRuns):]
}

// mark notes the places of the events that the view rests on.
func (v *view) mark(keep []bool) {
	var asked Request
	if v.request != nil {
		asked, keep[v.request.at] = v.request.value, true
	}
	if v.untriggered != nil {
		keep[v.untriggered.at] = true
	}
	// live has the targets in use, by topic, and under "" those of all topics.
	live := map[string]map[request.Target]bool{"": {}}
	for topic, partitions := range v.threads {
		live[topic] = map[request.Target]bool{}
		for partition, threads := range partitions {
			for _, t := range worthKeeping(threads, asked.Entries[names.Partition(topic, partition)]) {
				live[topic][t.target], live[""][t.target] = true, true
				for _, at := range t.essentials() {
					keep[at] = true
				}
			}
		}
	}
	for topic, expansions := range v.expansions {
		for _, e := range expansions {
			keep[e.at] = live[topic][e.value.Target]
		}
		for _, e := range firstAndLatest(expansions) {
			keep[e.at] = true
		}
	}
	for _, points := range v.rollback {
		for _, point := range points {
			keep[point.at] = true
		}
	}
	for _, spent := range v.spent {
		for _, s := range spent[max(0, len(spent)-keptDecisions):] {
			keep[s.at] = true
		}
	}
}

// worthKeeping counts the lapsed and unneeded targets apart, so that refusals do not push them out.
func worthKeeping(threads []*thread, asked request.Target) (kept []*thread) {
	var resting, refused []*thread
	for _, t := range threads {
		if t.target == asked {
			kept = append(kept, t)
		}
		switch {
		case t.verdict != nil || t.entry("").MayHaveWritten():
			kept = append(kept, t)
		case t.rests():
			resting = append(resting, t)
		default:
			refused = append(refused, t)
		}
	}
	return slices.Concat(kept, firstAndLatest(resting), firstAndLatest(refused))
}
