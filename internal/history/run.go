package history

import (
	"cmp"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// runFor returns the run of a configuration, and the log to go on from. Without a trigger
// it is the group's latest that may have written, so that removing a trigger is not a new one.
func (l Log) runFor(spec request.Spec) (Run, Log) {
	run := RunOf(spec.Group, spec.Trigger)
	latest := l.latest(func(e Event) bool { return e.Run.Group == spec.Group })
	if run.HasTrigger || latest < 0 {
		return run, l
	}
	left := l.events[latest].Run
	if i := l.latest(func(e Event) bool { return e.Run.Group == spec.Group && (e.mayHaveWritten() || is[Ended](e)) }); i >= 0 {
		run = l.events[i].Run
	} else if i := l.latest(func(e Event) bool { return e.Run.Group == spec.Group && (!e.Run.HasTrigger || is[Untriggered](e)) }); i >= 0 {
		// With nothing written, it is the one that the reset was in when it last had no trigger.
		run = l.events[i].Run
	} else {
		return left, l.with(left, Untriggered{})
	}
	if run == left {
		return run, l
	}
	return run, l.with(run, l.handedOver(left, run)...)
}

// handedOver returns what a run has tried, and another would take for new or write. It goes
// along when a trigger is removed, which must not start what leaving it would not.
func (l Log) handedOver(from, to Run) (facts []Fact) {
	theirs, ours := l.view(from), l.view(to)
	var places []int
	for topic, expansions := range theirs.expansions {
		whole := names.Topic(cmp.Or(topic, names.AllTopics.Topic))
		for _, e := range expansions {
			if _, known := ours.expansion(topic, e.value.Target); !known && ours.thread(whole, e.value.Target) == nil {
				places = append(places, e.at)
			}
		}
	}
	for topic, partitions := range theirs.threads {
		for partition, threads := range partitions {
			for _, t := range threads {
				if own := ours.thread(names.Partition(topic, partition), t.target); own == nil || t.rests() && !own.rests() {
					places = append(places, t.essentials()...)
				}
			}
		}
	}
	slices.Sort(places)
	for _, at := range slices.Compact(places) {
		facts = append(facts, l.events[at].Fact)
	}
	return facts
}
