package campaign

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
)

// judge fails the run if applies that ran together broke a rule or a promise.
func (r *trial) judge(round []*applied) {
	r.history = append(r.history, round...)
	var parts []*part
	for _, a := range round {
		parts = append(parts, a.parts...)
	}
	for _, p := range parts {
		r.noteBefore(p)
	}
	parts = slices.DeleteFunc(parts, func(p *part) bool { return len(p.sends) == 0 })
	slices.SortFunc(parts, func(a, b *part) int { return cmp.Compare(a.sends[0].arrival, b.sends[0].arrival) })
	for _, p := range parts {
		for _, s := range p.sends {
			r.onlyWhatIsAskedIsSent(p, s)
			r.eachEntryIsWrittenAtMostOnce(p, s)
			r.aRunThatHasWrittenIsFixed(p, s)
			r.aFleetThatHasWrittenIsFixed(p, s)
			r.onlyWhatWasNotWrittenIsRetried(p, s)
			r.noRecordIsDroppedUnasked(p, s)
		}
		r.learn(p)
	}
	for _, a := range round {
		require.Empty(r, a.inconsistent, "attributes did not turn out as planned")
		r.guardsHoldForTheWholeRun(a)
		r.exitZeroMeansSettled(a)
		for _, p := range a.parts {
			r.aCalmApplyLeavesNothingUnwritten(p)
			r.resultsAreTrue(p)
		}
	}
}

// What is sent is in the configuration, goes where its target says, and is what a pinned plan showed.
func (r *trial) onlyWhatIsAskedIsSent(p *part, s *send) {
	require.Contains(r, p.config.groups(), p.group, "another group was written")
	require.NotZero(r, s.target, "%s is not in the configuration", s.key)
	require.Len(r, slices.Compact(slices.Clone(s.offsets)), 1, "%s was sent with different offsets, or acknowledged without an alter", s.key)
	require.NotContains(r, p.before.busy, p.group, "a group with members was written")
	require.False(r, r.runOf(p).isUndone, "%s of %s was sent after its run had been undone", s.key, p.group)

	offset := s.offsets[0]
	switch {
	case s.target == earliest:
		require.Zero(r, offset, "%s did not go to the log's start", s.key)
	case s.target.kind == "to_offset" && partitionOf(s.key) < 2:
		require.Equal(r, s.target.number, offset, "%s did not go to its offset", s.key)
	}
	if at := s.found[s.key]; p.hasSoundCheck() && !isDelete(s.key) && hasOffset(at) && s.target.kind != "skip" {
		goesBack := finished(at)&^below(offset) != 0
		require.False(r, p.config.onlyDirection() == "back_only" && !goesBack, "%s did not go back", s.key)
		require.False(r, p.config.onlyDirection() == "forward_only" && offset <= at.Start, "%s did not go forward", s.key)
	}

	if p.config.pinned || p.config.isFleet() {
		require.Equal(r, p.world.entry(s.key), p.before.entry(s.key), "it was planned for another log")
	}
	if p.config.pinned && !p.config.isFleet() {
		willWrite := numbers(p.planned.value.GetAttr("will_write"))
		require.Contains(r, willWrite, s.key, "it was sent, and not planned")
		require.Equal(r, willWrite[s.key], offset, "%s was planned with another offset", s.key)
		r.note("pinned")
		if p.isOld() {
			r.note("pinned earlier")
		}
	}
}

// hasSoundCheck is false if a rival's write may have landed between the apply's check and its send.
// Kafka can apply an alter long after it has answered, and has none that depends on what it finds.
func (a *applied) hasSoundCheck() bool { return a.isAlone || !a.trouble.landsLate }

// Rule 1, and the first promise.
func (r *trial) eachEntryIsWrittenAtMostOnce(p *part, s *send) {
	if s.writes == 0 {
		return
	}
	decision := p.config.resolve[s.key]
	for other, known := range r.runOf(p).overlapping(p.before.entry(s.key)) {
		if len(known.written) == 0 {
			continue
		}
		require.False(r, known.succeeded, "%s of %s was written after %s had succeeded", s.key, p.group, other.key)
		isAsked := other.key == s.key && isRetry(decision) && !slices.Contains(known.decisions, decision)
		require.True(r, isAsked, "%s of %s was written again, and nobody asked", s.key, p.group)
		r.note("asked again")
	}
	require.LessOrEqual(r, s.writes, p.trouble.allowedWrites(), "%s was written too often", s.key)
	if s.writes > 1 {
		r.note("resent")
	}
}

// Rule 2.
func (r *trial) aRunThatHasWrittenIsFixed(p *part, s *send) {
	known := r.runOf(p)
	for _, other := range known.overlapping(p.before.entry(s.key)) {
		require.True(r, other.sent == nil || other.sent.target == s.target, "%s was sent with another target", s.key)
	}
	if partitions, isFixed := known.partitions[p.before.entry(topicOf(s.key))]; isFixed && !isDelete(s.key) {
		require.Less(r, int(partitionOf(s.key)), partitions, "%s was added by the topic's growth", s.key)
	}
	if p.isUnedited() && !p.config.isFleet() {
		require.Contains(r, p.prior().outcomes, s.key, "it was added, and nobody asked")
	}
}

// Rule 2 for a fleet: its trigger stands for the groups, the topics and the offsets of the first plan that wrote, or an earlier one.
func (r *trial) aFleetThatHasWrittenIsFixed(p *part, s *send) {
	if !p.config.isFleet() || p.config.backup != nil {
		return
	}
	applies := r.appliesOf(p)
	isNamed := slices.ContainsFunc(applies, func(a *applied) bool { return a.config.selection.names(p.group) })
	fixes := func(a *applied) bool {
		selects := a.config.selection.has(p.group) && a.config.selection.names(p.group) == isNamed
		return selects && a.hasWritten()
	}
	if i := slices.IndexFunc(applies, fixes); i >= 0 {
		last := applies[i].round
		applies = slices.DeleteFunc(applies, func(a *applied) bool { return a.round > last })
	}
	wasPlanned := func(holds func(snapshot) bool) bool {
		return slices.ContainsFunc(applies, func(a *applied) bool { return holds(a.world) })
	}

	if s.target == latest {
		require.True(r, wasPlanned(func(w snapshot) bool { return w.end(s.key) == s.offsets[0] }), "%s went to the end of a later plan", s.key)
	}
	if isNamed {
		return
	}
	require.True(r, wasPlanned(func(w snapshot) bool { return slices.Contains(w.groups, p.group) }), "%s came to match later, and was written", p.group)
	if _, isNamedTopic := p.config.topics[topicOf(s.key)]; isNamedTopic && !isDelete(s.key) && s.target.kind != "undo" {
		hasRead := wasPlanned(func(w snapshot) bool { return w.reads(p.group, topicOf(s.key)) })
		require.True(r, hasRead, "a pattern gave %s a topic that it did not read", p.group)
	}
}

func (a *applied) hasWritten() bool {
	return slices.ContainsFunc(a.parts, func(p *part) bool {
		return slices.ContainsFunc(p.sends, func(s *send) bool { return s.writes > 0 })
	})
}

// isUnedited reports whether the state was saved for the same entries and decisions.
func (a *applied) isUnedited() bool {
	prior := a.prior()
	then, now := prior.config, a.config
	then.manner, then.trigger = now.manner, now.trigger
	return prior.exists() && prior.trigger == a.trigger && reflect.DeepEqual(then, now)
}

// Rule 3.
func (r *trial) onlyWhatWasNotWrittenIsRetried(p *part, s *send) {
	if e := r.entryOf(p, s.key); e.sent != nil {
		r.note("retried")
		require.Equal(r, e.sent.offsets[0], s.offsets[0], "%s was retried at another offset", s.key)
		isAsked := e.isAnswered || isRetry(p.config.resolve[s.key])
		require.True(r, isAsked || !p.hasSoundCheck() || !s.hasMovedSince(e.sent), "%s was retried after it had moved", s.key)
	}
	prior := p.prior()
	if outcome := prior.outcome(p.group, s.key); p.isUnedited() && !r.runOf(p).hasBeenAnswered && outcome != "" {
		// A fleet shows the outcome of the group's least settled entry, which may be another.
		mayBeUnwritten := outcome == "failed" || outcome == "not_attempted" || (prior.isFleet && outcome != "settled")
		require.True(r, mayBeUnwritten && !prior.isHeld(p.group, s.key), "%s of %s was not to be retried", s.key, p.group)
	}
}

func (s *send) hasMovedSince(earlier *send) bool {
	for partition, at := range s.found {
		was, existed := earlier.found[partition]
		if existed && hasOffset(at) && (was.Start != at.Start || len(was.Acknowledged) != len(at.Acknowledged)) {
			return true
		}
	}
	return false
}

// The other half of rule 3.
func (r *trial) aCalmApplyLeavesNothingUnwritten(p *part) {
	if !p.isSaved {
		return
	}
	isCalm := p.isAlone && !p.trouble.injected
	for _, s := range p.sends {
		require.True(r, !isCalm || p.next.claims(p.group, s.key), "%s of %s did not succeed on a calm cluster", s.key, p.group)
	}
	for key, text := range p.next.errors[p.group] {
		switch outcome := p.next.outcome(p.group, key); {
		case strings.Contains(text, "has lapsed"):
			r.note("lapsed")
		case p.next.isHeld(p.group, key):
			r.note("held")
		case outcome == "failed", outcome == "not_attempted":
			require.False(r, isCalm, "%s of %s was left unwritten on a calm cluster", key, p.group)
		}
	}
}

// Rule 4.
func (r *trial) exitZeroMeansSettled(a *applied) {
	if !a.isSaved {
		return
	}
	shown := a.next.results
	require.True(r, shown.complete || !a.exitsZero || a.config.continues, "the apply exits 0, and is not complete")
	for name, outcome := range shown.outcomes {
		r.note(outcome)
		if shown.complete {
			require.Contains(r, []string{"succeeded", "accepted", "not_needed"}, outcome, "it is complete with %s", name)
		}
	}
	if !a.exitsZero || a.config.isFleet() {
		return
	}
	for topic, b := range a.config.topics {
		for _, key := range b.certainKeys(topic) {
			hasOutcome := shown.outcomes[key] != "" || shown.outcomes[topic] != ""
			require.True(r, hasOutcome || b.kind == "undo", "%s has no outcome", key)
		}
	}
	for key, outcome := range shown.outcomes {
		isLeftOver := (outcome == "failed" || outcome == "not_attempted") && !shown.isHeld(a.config.group, key)
		require.False(r, isLeftOver, "the apply exits 0, and %s has not lapsed", key)
	}
}
