package history

import (
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// Recorded is what a journal has of one run, from every reset that shares it. Nothing
// in it displaces anything: there, one entry and target is written once, ever.
type Recorded struct {
	facts      []Fact
	threads    map[entryTarget]*thread
	expansions map[string][]Expansion
	outcomes   map[attemptID]kafka.Outcome
	verdicts   map[Verdict]bool
	spent      map[Spent]bool
	requests   []recordedRequest
}

type entryTarget struct {
	key    names.Key
	target request.Target
}

type attemptID struct {
	id string
	entryTarget
}

// recordedRequest is a request that made attempts, of which Stamp is the first's.
type recordedRequest struct {
	Stamp
	request Request
	threads map[names.Key]*thread
}

// NewRecorded indexes a run's facts, which are in the journal's order. An attempt that
// has not ended shows as unknown.
func NewRecorded(run Run, facts []Fact) Recorded {
	r := Recorded{
		facts: slices.Clone(facts), threads: map[entryTarget]*thread{}, expansions: map[string][]Expansion{},
		outcomes: map[attemptID]kafka.Outcome{}, verdicts: map[Verdict]bool{}, spent: map[Spent]bool{},
	}
	var since []Attempt
	for at, fact := range facts {
		switch f := fact.(type) {
		case Attempt:
			id := entryTarget{f.Key, f.Target}
			r.outcomes[attemptID{f.ID, id}] = f.Outcome
			f.GiveUp()
			r.facts[at] = f
			// Nothing protects a run without a trigger, so it can start over.
			if r.threads[id] == nil || !run.HasTrigger && f.Number == 1 {
				r.threads[id] = &thread{target: f.Target}
			}
			r.threads[id].add(at, f)
			since = append(since, f)
		case Verdict:
			r.verdicts[f] = true
			if t := r.threads[entryTarget{f.Key, f.Target}]; t != nil {
				t.verdict = &placed[Verdict]{at, f}
			}
		case Expansion:
			r.expansions[f.Topic] = append(r.expansions[f.Topic], f)
		case Spent:
			r.spent[f] = true
		case Request:
			r.addRequest(f, since)
			since = nil
		}
	}
	return r
}

func (r *Recorded) addRequest(asked Request, attempts []Attempt) {
	threads := map[names.Key]*thread{}
	for key, target := range asked.Entries {
		if t := r.threads[entryTarget{key, target}]; t != nil {
			threads[key] = t
		}
	}
	first := slices.IndexFunc(attempts, func(a Attempt) bool { return asked.Entries[a.Key] == a.Target })
	if i := slices.IndexFunc(r.requests, func(known recordedRequest) bool { return maps.Equal(known.threads, threads) }); i >= 0 {
		r.requests[i].request = asked
	} else if first >= 0 {
		r.requests = append(r.requests, recordedRequest{attempts[first].Stamp, asked, threads})
	}
}

// Audit is one request of a run. Stamp is that of its first attempt.
type Audit struct {
	Stamp
	Results
}

// Audits has the results that each request's reset would show, oldest first.
func (r Recorded) Audits(run Run) []Audit {
	audits := make([]Audit, len(r.requests))
	for i, asked := range r.requests {
		var facts []Fact
		for _, key := range names.SortedKeys(asked.threads) {
			facts = append(facts, r.essentials(asked.threads[key])...)
		}
		audits[i] = Audit{asked.Stamp, Log{}.with(run, append(facts, asked.request)...).Results()}
	}
	return audits
}

func (r Recorded) essentials(t *thread) (facts []Fact) {
	for _, at := range slices.Compact(slices.Sorted(slices.Values(t.essentials()))) {
		facts = append(facts, r.facts[at])
	}
	return facts
}

func (r Recorded) expansion(topic string, target request.Target) []Fact {
	for _, e := range slices.Backward(r.expansions[topic]) {
		if e.Target == target {
			return []Fact{e}
		}
	}
	return nil
}
