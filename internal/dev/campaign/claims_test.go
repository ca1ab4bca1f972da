package campaign

import (
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// The third promise: what the results claim is true of the brokers.
func (r *trial) resultsAreTrue(p *part) {
	for _, s := range p.sends {
		require.True(r, s.writes == 0 || p.isSaved || p.isKilled, "an apply wrote, and saved no state")
	}
	if !p.isSaved {
		return
	}
	for _, s := range p.sends {
		if s.writes > 0 {
			require.Contains(r, []string{"succeeded", "settled", "partial", "unknown"}, p.next.outcome(p.group, s.key), "%s of %s was written", s.key, p.group)
		}
		if p.next.claims(p.group, s.key) {
			r.successIsOnTheBroker(p, s)
		}
	}
	if !p.config.isFleet() {
		r.offsetsWereWritten(p)
		r.rollbackLosesNothing(p)
	}
	if p.next.complete {
		r.completeIsTrue(p)
		r.whatIsAdoptedCanStillBeTrue(p)
	}
}

// successIsOnTheBroker is for an entry that the apply has sent itself.
func (r *trial) successIsOnTheBroker(p *part, s *send) {
	r.entryOf(p, s.key).succeeded = !mentions(p.warnings, "not recorded")
	wasLeft := func(want offsets) bool {
		return slices.ContainsFunc(s.left, func(at kafkatest.Standing) bool { return finished(at) == want })
	}
	switch {
	case isDelete(s.key):
		require.False(r, p.isAlone && p.after.reads(p.group, s.key), "%s succeeded, and still has offsets", s.key)
	case s.writes == 0:
		// A read-back cannot tell whose write it finds: that of an earlier attempt, which has landed late, or a rival's.
		isAtTarget := func(at kafkatest.Standing) bool { return at.Start == s.offsets[0] }
		require.True(r, !p.isAlone && slices.ContainsFunc(p.met[s.key], isAtTarget), "%s of %s succeeded, and was not written", s.key, p.group)
	case s.target.kind == "skip":
		require.NotZero(r, s.leftFinished()&offsetsOf(s.target.number), "the skip succeeded, and %d of %s is unfinished", s.target.number, s.key)
	case r.hasLowLimit:
		// Kafka drops a record at its last delivery, so without consent what was finished repeats.
	case s.target.kind == "undo" && r.isExact && !r.undoneBy(p, s).hadTrouble:
		isRestored := func(then kafkatest.Standing) bool { return hasOffset(then) && wasLeft(finished(then)) }
		found := r.undoneBy(p, s).at(p.before.entry(s.key)).found
		require.True(r, slices.ContainsFunc(found, isRestored), "the undo succeeded, and %s is as in none of %v", s.key, found)
	case s.target.kind == "restore" && p.config.backup.world.entry(s.key) != p.before.entry(s.key):
		r.note("restored into a copy")
	case s.target.kind == "restore" && r.isExact && p.config.backup.world.lists(p.group, s.key):
		require.True(r, wasLeft(finished(p.config.backup.world.at(p.group, s.key))), "the restore succeeded, and %s of %s is not as it was", s.key, p.group)
	}
}

// knownOf lists what the ledger has of a key in the logs that the results can be about.
// Only a state, or a plan that was saved, knows of one that has gone.
func (r *trial) knownOf(p *part, key string) []*entryLedger {
	if !p.prior().exists() && !p.isOld() {
		return []*entryLedger{r.entryOf(p, key)}
	}
	return r.runOf(p).inAnyLog(key)
}

// setByHandInDoubt lists the offsets that an outsider has given a partition since a troubled apply of the run.
// Kafka does not say who set an offset, so the read-back of that apply's intent can take one for its own.
func (r *trial) setByHandInDoubt(p *part, partition string) (set []int64) {
	applies := r.appliesOf(p)
	troubled := slices.IndexFunc(applies, func(a *applied) bool { return a.trouble.injected && a.round < p.round })
	if troubled < 0 {
		return nil
	}
	for _, event := range r.kafka.Events()[applies[troubled].after.events:] {
		isByHand := event.Kind == kafkatest.Written && !strings.HasPrefix(event.Client, applyClient)
		if isByHand && event.Group == p.group && event.Key == partition {
			set = append(set, event.Standing.Start)
		}
	}
	return set
}

func (r *trial) offsetsWereWritten(p *part) {
	for key, offset := range p.next.offsets {
		if s := p.send(key); s != nil {
			require.Equal(r, s.offsets[0], offset, "%s was sent with another offset", key)
			continue
		}
		wrote := func(e *entryLedger) bool { return slices.Contains(e.written, offset) }
		isWritten := slices.ContainsFunc(r.knownOf(p, key), wrote) || slices.Contains(r.setByHandInDoubt(p, key), offset)
		require.True(r, isWritten, "%s succeeded, and was never written", key)
		if prior := p.prior(); prior.outcomes[key] != "succeeded" || prior.trigger != p.trigger {
			r.note("adopted")
		}
	}
}

func (r *trial) rollbackLosesNothing(p *part) {
	for _, s := range p.sends {
		for partition := range s.found {
			hadNoOffset := slices.ContainsFunc(r.entryOf(p, partition).found, func(at kafkatest.Standing) bool { return !hasOffset(at) })
			_, hasRollback := p.next.rollback[partition]
			require.True(r, s.writes == 0 || hasRollback || hadNoOffset, "%s has no rollback", partition)
		}
	}
	for partition, offset := range p.next.rollback {
		isFrom := func(at kafkatest.Standing) bool {
			return hasOffset(at) && at.Start <= offset && below(offset)&^finished(at) == 0
		}
		isFound := func(e *entryLedger) bool { return slices.ContainsFunc(e.found, isFrom) }
		require.True(r, slices.ContainsFunc(r.runOf(p).inAnyLog(partition), isFound), "the rollback of %s is from another time", partition)
		r.note("rolled back")
	}
}

// A run is complete only if it has written all that it certainly stands for, but for what a person or a direction left out.
func (r *trial) completeIsTrue(p *part) {
	applies := r.appliesOf(p)
	for _, topic := range topics {
		for _, key := range r.owed(p, topic, applies) {
			mayBeLeftOut := slices.ContainsFunc(applies, func(a *applied) bool {
				return a.config.decides("accept", key) || a.config.onlyDirection() != ""
			})
			isWritten := slices.ContainsFunc(r.knownOf(p, key), func(e *entryLedger) bool { return len(e.written) > 0 })
			isWritten = isWritten || r.setByHandInDoubt(p, key) != nil
			isDone := isWritten || p.send(key) != nil || (isDelete(key) && r.hasLackedOffsets(p.group, topic, applies[0].round))
			require.True(r, isDone || mayBeLeftOut, "it is complete, and %s of %s was never written", key, p.group)
		}
	}
}

// hasLackedOffsets reports whether a delete has had nothing to do at some time since a round.
func (r *trial) hasLackedOffsets(group, topic string, since int) bool {
	return slices.ContainsFunc(r.history[since:], func(a *applied) bool { return !a.before.reads(group, topic) || !a.after.reads(group, topic) })
}

// owed lists the entries of a topic that a run stands for, whichever of its plans came to count.
func (r *trial) owed(p *part, topic string, applies []*applied) []string {
	always := func(holds func(snapshot) bool) bool {
		return !slices.ContainsFunc(applies, func(a *applied) bool { return !holds(a.world) || !holds(a.before) })
	}
	if backup := p.config.backup; backup != nil {
		return slices.DeleteFunc(backup.world.partitionsOf(topic), func(key string) bool { return !backup.world.lists(p.group, key) })
	}
	b := p.config.blockOf(topic)
	_, isNamed := p.config.topics[topic]
	wasNamed := slices.ContainsFunc(applies, func(a *applied) bool { return a.config.topics[topic] != block{} })
	wasMatched := slices.ContainsFunc(applies, func(a *applied) bool { return a.config.selection.pattern != nil })
	switch {
	case b == block{}, !isNamed && wasNamed:
		return nil
	case wasMatched && !always(func(w snapshot) bool { return slices.Contains(w.groups, p.group) }):
		return nil
	case b.kind == "undo":
		return r.owedByUndo(p, topic, b.text)
	case (wasMatched || !isNamed) && !always(func(w snapshot) bool { return w.lists(p.group, topic) }):
		return nil
	}
	return b.certainKeys(topic)
}

// owedByUndo lists the partitions that a run has written, and in which it found an offset.
func (r *trial) owedByUndo(p *part, topic, trigger string) []string {
	if prior := p.prior(); prior.complete && prior.trigger == p.trigger {
		return nil // It was judged when it became complete.
	}
	return slices.DeleteFunc(p.before.partitionsOf(topic), func(partition string) bool {
		e := r.ledger.of(p.group, trigger).at(p.before.entry(partition))
		isWritten := len(e.written) > 0 || e.isDeleted
		return !isWritten || slices.ContainsFunc(e.found, func(at kafkatest.Standing) bool { return !hasOffset(at) })
	})
}

// A new resource does not adopt the success of a write whose offset has gone, unless a later run explains that.
func (r *trial) whatIsAdoptedCanStillBeTrue(p *part) {
	if p.prior().exists() {
		return
	}
	for partition, met := range p.met {
		e := r.entryOf(p, partition)
		isSuccess := p.next.outcomes[partition] == "succeeded" || p.next.outcomes[p.group] == "succeeded"
		isAdopted := isSuccess && len(e.written) > 0 && e.writtenIn < p.round && p.config.target(partition) != target{}
		if !isAdopted || slices.ContainsFunc(met, hasOffset) {
			continue
		}
		explains := func(a *applied) bool {
			return a.trigger != p.trigger && slices.Contains(a.config.groups(), p.group) && a.config.target(topicOf(partition)) == deletion
		}
		require.True(r, slices.ContainsFunc(r.history[e.writtenIn:], explains), "%s of %s was adopted as a success, and has no offset", partition, p.group)
	}
}
