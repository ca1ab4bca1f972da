package campaign

import (
	"maps"
	"reflect"
	"slices"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// judge fails the run if applies that ran together broke a rule.
func (r *trial) judge(all []applied) {
	for _, a := range all {
		r.noteWhereTheGroupWas(a, all)
		// A retry that this state has not seen may have lifted its holds.
		if isUnseen := !a.isAlone || !a.isSaved; isUnseen && slices.ContainsFunc(slices.Collect(maps.Values(a.config.resolve)), isRetry) {
			r.ledger.of(a.plan).hasBeenAnswered = true
		}
	}
	// An apply that wrote may have come second, so one that did not is judged first.
	for _, a := range slices.SortedStableFunc(slices.Values(all), func(a, b applied) int { return min(len(a.writes), 1) - min(len(b.writes), 1) }) {
		r.eachEntryIsWrittenAtMostOnce(a)
		r.aRunThatHasWrittenIsFixed(a)
		r.onlyWhatWasNotWrittenIsRetried(a)
		r.whatIsSentIsWhatWasAllowed(a)
		r.learn(a)
	}
	for _, a := range all {
		r.exitZeroMeansSettled(a)
		r.resultsAreTrue(a)
	}
}

// Rule 1.
func (r *trial) eachEntryIsWrittenAtMostOnce(a applied) {
	for key, offsets := range a.sent {
		require.NotZero(r, a.config.target(key), "%s is not in the configuration", key)
		require.Len(r, slices.Compact(slices.Clone(offsets)), 1, "%s was sent with different offsets", key)
	}
	for key, offsets := range a.writes {
		decision := a.config.resolve[key]
		for other, known := range r.ledger.of(a.plan).overlapping(a.before.entry(key)) {
			require.False(r, known.succeeded && len(known.written) > 0, "%s was written after %s had succeeded", key, other.key)
			if len(known.written) > 0 {
				isAsked := other.key == key && isRetry(decision) && !slices.Contains(known.decisions, decision)
				require.True(r, isAsked, "%s was written again, and nobody asked", key)
				r.seen.add("asked again")
			}
		}

		// Kafka can ask for a resend of a write that lands all the same, and can forget a first offset.
		allowed := 1 + a.trouble.turnsAway
		if a.trouble.mayForget {
			allowed++
		}
		require.LessOrEqual(r, len(offsets), allowed, "%s was written too often", key)
		if len(offsets) > 1 {
			r.seen.add("resent")
		}
	}
}

// Rule 2.
func (r *trial) aRunThatHasWrittenIsFixed(a applied) {
	known := r.ledger.of(a.plan)
	for key := range a.sent {
		for _, other := range known.overlapping(a.before.entry(key)) {
			require.True(r, other.sent == nil || other.sent.target == a.config.target(key), "%s was sent with another target", key)
		}
		if partitions, isFixed := known.partitions[a.before.entry(topicOf(key))]; isFixed {
			parsed, _ := names.ParseKey(key)
			require.Less(r, int(parsed.Partition), partitions, "%s was added by the topic's growth", key)
		}
		if a.isUnedited() {
			require.Contains(r, a.prior.outcomes, key, "it was added, and nobody asked")
		}
	}
}

// isUnedited reports whether the state was saved for the same entries and decisions.
func (a applied) isUnedited() bool {
	then, now := a.prior.config, a.config
	then.manner, then.trigger = now.manner, now.trigger
	return a.prior.record != nil && a.prior.trigger == a.trigger && reflect.DeepEqual(then, now)
}

// Rule 3.
func (r *trial) onlyWhatWasNotWrittenIsRetried(a applied) {
	known := r.ledger.of(a.plan)
	for key, offsets := range a.sent {
		isAsked := isRetry(a.config.resolve[key])
		if last := known.at(a.before.entry(key)).sent; last != nil {
			r.seen.add("retried")
			require.Equal(r, last.offset, offsets[0], "%s was retried at another offset", key)
			require.True(r, isAsked || !a.isAlone || r.hasNotMoved(key, last.before, a.before), "%s was retried after it had moved", key)
		}
		if a.isUnedited() && !known.hasBeenAnswered {
			require.Contains(r, []string{"failed", "not_attempted"}, a.prior.outcomes[key], "%s was not to be retried", key)
		}
	}

	isCalm := !a.trouble.injected && a.isAlone && a.refusal == "" && a.isSaved
	for key, outcome := range a.next.outcomes {
		require.False(r, isCalm && (outcome == "failed" || outcome == "not_attempted"), "%s was left unwritten on a calm cluster", key)
	}
}

func (r *trial) hasNotMoved(key string, then, now snapshot) bool {
	for partition, at := range now.of(key) {
		was, existed := then.places[partition]
		if existed && at.start >= 0 && (was.start != at.start || was.progress != at.progress) {
			return false
		}
	}
	return true
}

// Rule 4.
func (r *trial) exitZeroMeansSettled(a applied) {
	if !a.exitsZero {
		return
	}
	for topic, b := range a.config.topics {
		for _, key := range b.certainKeys(topic) {
			require.True(r, a.next.outcomes[key] != "" || a.next.outcomes[topic] != "", "%s has no outcome", key)
		}
	}
	allowed := []string{"succeeded", "accepted", "not_needed"}
	if a.config.continues {
		allowed = append(allowed, "lapsed", "held", "unknown")
	}
	for key, outcome := range a.next.outcomes {
		require.Contains(r, allowed, outcome, "the apply exits 0 with %s", key)
	}
}

// A success is on the broker, a write is never reported as a failure, and its rollback loses nothing.
func (r *trial) resultsAreTrue(a applied) {
	if !a.isSaved {
		require.True(r, len(a.writes) == 0 || a.refusal == "killed", "an apply wrote, and saved no state")
		return
	}
	known := r.ledger.of(a.plan)
	for key := range a.writes {
		require.Contains(r, []string{"succeeded", "unknown"}, a.next.outcomes[key], "%s was written", key)
		for partition := range a.before.of(key) {
			hadNoOffset := slices.ContainsFunc(known.at(a.before.entry(partition)).found, func(at place) bool { return at.start < 0 })
			_, hasRollback := a.next.rollback[partition]
			require.True(r, hasRollback || hadNoOffset, "%s has no rollback", partition)
		}
	}
	for key, outcome := range a.next.outcomes {
		r.seen.add(outcome)
		if outcome == "succeeded" {
			r.successIsOnTheBroker(a, key)
		}
	}
	for partition, offset := range a.next.rollback {
		isFrom := func(at place) bool { return at.start <= offset && offset <= at.progress }
		isFound := func(e *entryLedger) bool { return slices.ContainsFunc(e.found, isFrom) }
		require.True(r, slices.ContainsFunc(known.inAnyLog(partition), isFound), "the rollback of %s is from another time", partition)
		r.seen.add("rolled back")
	}
}

func (r *trial) successIsOnTheBroker(a applied, key string) {
	known, isNews := r.ledger.of(a.plan), a.prior.outcomes[key] != "succeeded" || a.prior.trigger != a.trigger
	hasOffset := func(e *entryLedger) bool { return slices.Contains(e.written, a.next.offsets[key]) }
	switch {
	case isDelete(key):
		require.False(r, a.isAlone && a.sent[key] != nil && a.after.hasOffset(key), "%s succeeded, and still has offsets", key)
	case a.sent[key] != nil && a.isAlone:
		require.Equal(r, a.next.offsets[key], a.after.places[key].start, "%s succeeded, and is not stored", key)
	case a.prior.record == nil && !a.isOld:
		require.True(r, hasOffset(known.at(a.before.entry(key))), "%s succeeded, and was not written to this log", key)
	default:
		require.True(r, slices.ContainsFunc(known.inAnyLog(key), hasOffset), "%s succeeded, and was never written", key)
	}
	if a.sent[key] != nil {
		known.at(a.before.entry(key)).succeeded = r.journal == "" || a.report.Journal.HasAll
		r.seen.add(string(a.config.target(key).Kind))
	} else if isNews {
		r.seen.add("adopted")
	}
}

// What is sent is within the consent, the guards and the direction, and is what a pinned plan showed.
func (r *trial) whatIsSentIsWhatWasAllowed(a applied) {
	var replayed, skipped int64
	for key, offsets := range a.sent {
		at, offset := a.before.places[key], offsets[0]
		replayed, skipped = replayed+max(0, at.progress-offset), skipped+max(0, offset-at.progress)
		if a.isAlone && at.start >= 0 {
			require.False(r, a.config.onlyDirection() == request.BackOnly && offset >= at.progress, "%s did not go back", key)
			require.False(r, a.config.onlyDirection() == request.ForwardOnly && offset <= at.start, "%s did not go forward", key)
		}
		if a.isAlone && at.start >= 0 && offset > at.progress {
			asksToSkip := a.config.target(key).Kind == request.ToLatest || a.config.onlyDirection() == request.ForwardOnly
			require.True(r, asksToSkip || a.config.maxSkip > 0, "%s skipped records without consent", key)
			r.seen.add("skipped")
		}
		if !a.config.pinned {
			continue
		}
		parsed, _ := names.ParseKey(key)
		require.Contains(r, a.willWrite, parsed, "it was sent, and not planned")
		require.True(r, isDelete(key) || offset == a.willWrite[parsed], "%s was sent with %d", key, offset)
		require.Equal(r, a.world.entry(key), a.before.entry(key), "it was planned for another log")
		r.seen.add("pinned")
		if a.isOld {
			r.seen.add("pinned earlier")
		}
	}
	for _, guard := range [][2]int64{{a.config.maxReplay, replayed}, {a.config.maxSkip, skipped}} {
		if limit, actual := guard[0], guard[1]; limit > 0 && a.isAlone && len(a.sent) > 0 {
			require.LessOrEqual(r, actual, limit, "a guard was passed")
			r.seen.add("guarded")
		}
	}
}

// noteWhereTheGroupWas notes each place up to a run's first write there, and later only one
// below what it wrote. In a race, the other run's write may have come first.
func (r *trial) noteWhereTheGroupWas(a applied, all []applied) {
	known := r.ledger.of(a.plan)
	for partition, at := range a.before.places {
		e := known.at(a.before.entry(partition))
		places := []place{at}
		for _, other := range all {
			if other.trigger == a.trigger {
				continue
			}
			for _, offset := range other.writes[partition] {
				places = append(places, place{start: offset, progress: offset})
			}
			if other.writes[topicOf(partition)] != nil {
				places = append(places, place{start: -1, progress: -1})
			}
		}
		for _, at := range places {
			isUnwritten := len(e.written) == 0 && !e.isDeleted
			isBelow := len(e.written) > 0 && at.start < e.written[0]
			if isUnwritten || isBelow {
				e.found = append(e.found, at)
			}
		}
	}
}

func (r *trial) learn(a applied) {
	known := r.ledger.of(a.plan)
	known.hasWritten = known.hasWritten || len(a.writes) > 0
	for key, offsets := range a.writes {
		e := known.at(a.before.entry(key))
		e.written = append(e.written, offsets[0])
		e.decisions = append(e.decisions, a.config.resolve[key])
		for partition := range a.before.of(key) {
			known.at(a.before.entry(partition)).isDeleted = isDelete(key)
		}
	}
	if !known.hasWritten {
		return
	}
	for key, offsets := range a.sent {
		known.at(a.before.entry(key)).sent = &send{a.config.target(key), offsets[0], a.before}
		topic := a.before.entry(topicOf(key))
		if _, isFixed := known.partitions[topic]; !isFixed && !isDelete(key) && a.config.target(topicOf(key)+":99") != (request.Target{}) {
			known.partitions[topic] = len(a.before.of(topicOf(key)))
		}
	}
}
