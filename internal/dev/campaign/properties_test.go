package campaign

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// told is what the user has been told was, or may have been, written.
type told struct {
	// group and trigger are those of the last such write.
	group, trigger string
	// written has each group's last trigger that wrote. unwritten has its last since then,
	// or "" for good if it began without one.
	written, unwritten map[string]string
	// claims is by partition. A delete makes one for each of its topic's.
	claims map[string]claim
	// tried has each "group trigger key target" that has reached a broker or a result.
	tried map[string]bool
	// decisions has each "key value" that resolve has had since the group or trigger changed.
	decisions map[string]bool
	// rollback is the last that was shown for that group and trigger.
	rollback map[string]int64
	// sawAnotherTrigger is true if one has been applied since, and wrote nothing.
	sawAnotherTrigger bool
	// isNews is true if the last apply added a claim.
	isNews bool
}

type claim struct {
	key    string
	target request.Target
	// before is where the group stood when the target was first written.
	before place
}

// untold is the generation of a position that nothing visible pins down: a retry that
// did not land may or may not have been in doubt.
const untold = -1

func newTold() told {
	return told{written: map[string]string{}, unwritten: map[string]string{}, claims: map[string]claim{}, tried: map[string]bool{}, decisions: map[string]bool{}}
}

func (t told) startsAnew(c config) bool {
	return c.group != t.group || (c.trigger != "" && c.trigger != t.trigger)
}

// hasWritten reports whether the configuration asks for a key just as it was last written.
func (t told) hasWritten(c config, key string) bool {
	same := false
	for partition, claim := range t.claims {
		if partition == key || topicOf(partition) == key {
			if same = claim.key == key && claim.target == c.target(key); !same {
				break
			}
		}
	}
	return same && !t.startsAnew(c)
}

// judge fails the run if an apply broke the promise.
func (r *run) judge(a applied) {
	r.told.isNews = false
	if !a.saved {
		r.seen.add("refused")
		require.Empty(r, a.writes, "an apply wrote, and saved no state")
	}
	require.True(r, a.saved && !a.stopped || a.trouble.injected || a.mayBeRefused(), "an apply was refused for no reason")
	if !a.saved {
		return
	}
	r.nothingIsWrittenUnasked(a)
	r.resultsAreTrue(a)
	r.whatIsNewIsWritten(a)
	r.told.learn(a)
	r.theRollbackLosesNothing(a)
}

func (a applied) mayBeRefused() bool {
	shifts := a.config.has(request.ShiftBy)
	lacksAnOffset := slices.ContainsFunc(slices.Collect(maps.Values(a.before.places)), func(p place) bool { return p.start < 0 })
	return a.stopped && (a.plan != nil && a.mayBeStale() || a.before.members > 0 || (shifts && (lacksAnOffset || !a.isAlone)) || a.before.hasShrunk || (a.config.allTopics != block{} && len(a.before.listed) == 0))
}

// mayBeStale allows for a rival that got in first, and for a topic that has left all_topics:
// a new plan does not read it, so it has no offset for a retry but that of the first attempt.
func (a applied) mayBeStale() bool {
	hasLeft := func(p place) bool { return p.start < 0 }
	return a.plan.isOld || !a.isAlone || a.config.allTopics != block{} && slices.ContainsFunc(slices.Collect(maps.Values(a.before.places)), hasLeft)
}

// No entry is sent twice without a new target, trigger or retry, but for the two
// resends inside one attempt.
func (r *run) nothingIsWrittenUnasked(a applied) {
	for key, offsets := range a.sent {
		require.NotZero(r, a.config.target(key), "%s is not in the configuration", key)
		require.Len(r, slices.Compact(slices.Clone(offsets)), 1, "%s was sent with different offsets", key)
		if r.told.hasWritten(a.config, key) {
			decision := a.config.resolve[key]
			require.True(r, strings.HasPrefix(decision, "retry") && !r.told.decisions[key+" "+decision], "%s was sent again, and nobody asked", key)
			r.seen.add("asked again")
		}
	}
	for key, offsets := range a.writes {
		allowed := 1 + a.trouble.turnsAway
		if a.trouble.mayForget && (!a.before.hasOffset(key) || r.told.claims[key].before.start < 0) {
			allowed++
		}
		require.LessOrEqual(r, len(offsets), allowed, "%s was written too often", key)
		if len(offsets) > 1 {
			r.seen.add("resent")
		}
	}
}

// A success is on the broker, and a write is never reported as a failure.
func (r *run) resultsAreTrue(a applied) {
	for key := range a.writes {
		if isDelete(key) && a.trouble.hidesRows && a.trouble.landsLate {
			continue // The reply says that the request is over, and no read can show otherwise.
		}
		require.Contains(r, []string{"succeeded", "unknown"}, a.outcomes[key], "%s was written", key)
	}
	for key, outcome := range a.outcomes {
		r.seen.add(outcome)
		wasWritten := r.told.hasWritten(a.config, key)
		switch {
		case outcome == "failed" || outcome == "not_attempted" || outcome == "lapsed":
			// Without a trigger, the results can be those of a later one that is held.
			require.False(r, wasWritten && (a.config.trigger != "" || !r.told.sawAnotherTrigger), "%s is %s, though an earlier attempt may have written it", key, outcome)
		case outcome != "succeeded", wasWritten && a.sent[key] == nil:
		case isDelete(key):
			require.False(r, a.after.hasOffset(key), "%s succeeded, and still has offsets", key)
		default:
			require.NotEmpty(r, a.writes[key], "%s succeeded, and was not written", key)
			require.Equal(r, a.offsets[key], a.after.places[key].start, "%s succeeded, and is not stored", key)
			// If Kafka had forgotten a partition earlier, a run that is cut short cannot know.
			if _, listed := a.before.listed[key]; listed || !a.before.hasOffset(key) {
				require.Contains(r, a.after.listed, key, "it succeeded, and Kafka has forgotten it")
			}
		}
	}
}

// On a calm cluster, a target that has never been tried is written as it says.
func (r *run) whatIsNewIsWritten(a applied) {
	c := a.config
	for topic, b := range c.topics {
		for _, key := range b.certainKeys(topic) {
			require.True(r, a.outcomes[key] != "" || a.outcomes[topic] == "lapsed" || a.outcomes[topic] == "accepted", "%s has no outcome", key)
		}
	}
	for key, outcome := range a.outcomes {
		target := c.target(key)
		anyTrigger, thisTrigger := fmt.Sprint(c.group, "", key, target), fmt.Sprint(c.group, c.trigger, key, target)
		isNew := !r.told.tried[thisTrigger] && (r.told.startsAnew(c) && !r.told.tried[c.group+c.trigger] || !r.told.tried[anyTrigger])
		r.told.tried[anyTrigger], r.told.tried[thisTrigger] = true, true
		if !isNew || a.trouble.injected || a.stopped {
			continue
		}
		at := a.before.places[key]
		aims := map[request.Kind]int64{request.ToOffset: target.Number, request.ToLatest: at.end, request.ShiftBy: at.progress + target.Number}
		want, resume := min(max(aims[target.Kind], 0), at.end), at.start
		if at.progress == at.end {
			resume = at.end
		}
		if d := c.onlyDirection(); at.start >= 0 && (d == request.BackOnly && at.progress <= want || d == request.ForwardOnly && resume >= want) {
			require.Equal(r, "not_needed", outcome, "%s goes the wrong way", key)
			continue
		}
		require.Equal(r, "succeeded", outcome, "%s was asked for, on a calm cluster", key)
		if !isDelete(key) {
			require.Equal(r, []int64{want}, a.writes[key], "the writes of %s", key)
		}
	}
	r.told.tried[c.group+c.trigger] = true
}

func (t *told) learn(a applied) {
	c := a.config
	var news []string
	for key, outcome := range a.outcomes {
		if (outcome == "succeeded" || outcome == "unknown") && (!t.hasWritten(c, key) || a.sent[key] != nil) {
			news = append(news, key)
		}
	}
	if earlier, known := t.unwritten[c.group]; !known || earlier != "" && c.trigger != "" {
		t.unwritten[c.group] = c.trigger
	}
	if t.isNews = len(news) > 0; t.isNews {
		if t.startsAnew(c) {
			// Without a trigger, a group goes on with the one that it last had.
			trigger, hasWritten := t.written[c.group]
			if !hasWritten {
				trigger = t.unwritten[c.group]
			}
			t.group, t.trigger, t.claims, t.decisions = c.group, cmp.Or(c.trigger, trigger), map[string]claim{}, map[string]bool{}
		}
		t.written[t.group], t.unwritten = t.trigger, map[string]string{}
	}
	t.sawAnotherTrigger = !t.isNews && (t.sawAnotherTrigger || t.startsAnew(c))
	for _, key := range news {
		isRetry := t.hasWritten(c, key)
		for partition, at := range a.before.places {
			if partition != key && topicOf(partition) != key {
				continue
			}
			// A retry keeps the first position, unless that was in another log.
			if earlier, known := t.claims[partition]; isRetry && known && earlier.before.generation == at.generation {
				continue
			} else if isRetry && (a.writes[key] == nil || earlier.before.generation == untold) {
				at.generation = untold
			}
			t.claims[partition] = claim{key, c.target(key), at}
		}
	}
	if !t.startsAnew(c) {
		for key, decision := range c.resolve {
			t.decisions[key+" "+decision] = true
		}
	}
}

// The rollback of whatever may have been written leads to where the group stood,
// whatever has been refused since. It moves nothing else.
func (r *run) theRollbackLosesNothing(a applied) {
	for partition := range a.rollback {
		require.Contains(r, r.told.claims, partition, "the rollback moves a partition that was not written")
		require.Equal(r, r.told.group, a.config.group, "the rollback is another group's")
	}
	if a.config.group != r.told.group {
		return
	}
	if r.told.startsAnew(a.config) {
		require.Subset(r, a.rollback, r.told.rollback, "a trigger that wrote nothing hides the rollback")
		for partition := range a.rollback {
			_, wasShown := r.told.rollback[partition]
			require.True(r, wasShown || cmp.Or(a.outcomes[partition], a.outcomes[topicOf(partition)], a.outcomes["*"]) != "", "a trigger that wrote nothing adds %s to the rollback", partition)
		}
	} else {
		r.told.rollback = a.rollback
	}
	for partition, claim := range r.told.claims {
		offset, shown := a.rollback[partition]
		if shown && claim.before.generation == a.after.places[partition].generation {
			require.GreaterOrEqual(r, offset, claim.before.start, "the rollback of %s is from another time", partition)
			require.LessOrEqual(r, offset, claim.before.progress, "the rollback of %s loses records", partition)
			r.seen.add("rolled back")
		}
		// An entry that leaves the configuration leaves the rollback.
		_, configured := a.outcomes[partition]
		if _, deleted := a.outcomes[topicOf(partition)]; (configured || deleted) && claim.before.start >= 0 {
			require.True(r, shown || claim.before.generation != a.after.places[partition].generation, "%s has no rollback", partition)
		}
	}
}
