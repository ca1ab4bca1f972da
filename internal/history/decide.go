package history

import (
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// Discovered is what the cluster has said, so far, of the things to expand.
type Discovered struct {
	// AllTopics is nil until asked.
	AllTopics  []string
	Partitions map[string]int32
}

// Past is all that a decision rests on.
type Past struct {
	Log Log
	// Recorded is what a journal has of the configuration's run. It is zero without one.
	Recorded Recorded
	// Bounced has the IDs of attempts that the apply under way is waiting to make again.
	// That the group has moved since does not hold them.
	Bounced []string
}

// Decide says what must run to get from a log to spec, with no journal or cluster to ask.
func Decide(spec request.Spec, prior Log) Work { return Past{Log: prior}.Decide(spec, Discovered{}) }

// Decide says what must run to get to spec, once the journal's attempts are adopted.
func (p Past) Decide(spec request.Spec, found Discovered) Work {
	run, log := p.Log.runFor(spec)
	w := decideIn(run, spec, log, found)
	if !run.HasTrigger || len(p.Recorded.facts) == 0 {
		return w
	}
	log, adopted := log.adopt(run, spec, p.Recorded, found)
	w = decideIn(run, spec, log, found)
	w.Adopted, w.PutBack = adopted, slices.DeleteFunc(w.PutBack, func(key names.Key) bool { return adopted[key] })
	for key, step := range w.steps {
		if step.Earlier != nil && slices.Contains(p.Bounced, step.Earlier.ID) {
			step.Asked = true
			w.steps[key] = step
		}
	}
	return w
}

func decideIn(run Run, spec request.Spec, prior Log, found Discovered) Work {
	lastRun, last := prior.lastRequest()
	w := Work{
		Run: run, StartsOver: run != lastRun, UnexpandedTopics: map[string]request.Target{},
		spec: spec, prior: prior, view: prior.view(run), entries: map[names.Key]request.Target{}, steps: map[names.Key]Step{},
	}
	decisions := w.newDecisions(last)
	w.expand(found, decisions)
	for _, key := range names.SortedKeys(w.entries) {
		if w.decideEntry(key, decisions[key]) {
			delete(decisions, key)
		}
	}
	// Decisions that a new run finds in the configuration were about an earlier one.
	if w.view.request != nil && !w.UnexpandedAllTopics {
		w.IdleDecisions = slices.DeleteFunc(names.SortedKeys(decisions), func(key names.Key) bool {
			_, unexpanded := w.UnexpandedTopics[key.Topic]
			return unexpanded
		})
	}

	if standing, _ := prior.standingRun(); w.StartsOver && w.view.request != nil && lastRun != standing && !prior.Results().Complete() {
		w.Cancels = lastRun.Group
	}
	if i := prior.latest(func(e Event) bool { return e.Run == run && is[Ended](e) }); i >= 0 && spec.Trigger != nil && !w.view.wrote && w.Runs() {
		w.Reverts = new(prior.events[i].Fact.(Ended))
	}
	return w
}

// newDecisions spends the configuration's decisions, and returns those that can act.
func (w *Work) newDecisions(last Request) map[names.Key]request.Decision {
	decisions := map[names.Key]request.Decision{}
	for _, key := range names.SortedKeys(w.spec.Resolve) {
		decision := w.spec.Resolve[key]
		if w.view.hasSpent(key, decision) {
			continue
		}
		spent := Spent{key, decision}
		w.facts = append(w.facts, spent)
		w.view.add(len(w.prior.events), spent)
		if decision != last.Resolve[key] {
			decisions[key] = decision
		}
	}
	return decisions
}

// decideEntry reports whether the decision, which may be none, acted.
func (w *Work) decideEntry(key names.Key, decision request.Decision) (acted bool) {
	target := w.entries[key]
	_, named := w.spec.Topics[key.Topic]
	step := Step{
		Attempt: Attempt{Number: 1, Key: key, Target: target, ForAllTopics: !named, Decision: w.spec.Resolve[key], Offset: none},
		Earlier: w.Entry(key),
		Asked:   decision.Verb() == request.Retry,
	}
	switch entry := step.Earlier; {
	case entry == nil:
		w.steps[key] = step
		return false
	case entry.IsSettled():
		if last := w.view.request; last != nil && last.value.Entries[key] != target {
			w.PutBack = append(w.PutBack, key)
		}
		return false
	case decision.Verb() == request.Accept:
		w.facts = append(w.facts, Verdict{Key: key, Target: target, Accepted: true})
	case entry.IsHeld() && !step.Asked:
		w.Held = append(w.Held, *entry)
	default:
		step.Number = entry.Number + 1
		w.steps[key] = step
	}
	return decision != ""
}
