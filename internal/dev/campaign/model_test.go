package campaign

import (
	"maps"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// model is the lifecycle as the manual states it, as of the last saved apply.
type model struct {
	group, trigger string
	resolve        map[string]string
	entries        map[string]promise

	// blocks is each topic's block then, and lastNamed the last that topics had.
	blocks, lastNamed map[string]block
	// covered is what a whole-topic target, and all_topics, stood for when it ran.
	covered    map[string]coverage
	allTarget  request.Target
	allCovered []string

	// earlier is the run before a new group or trigger, until the new one writes.
	earlier *model
}

type coverage struct {
	target     request.Target
	partitions int
}

// promise is what users have been told of an entry.
type promise struct {
	target  request.Target
	outcome string
	// standing is where the entry stood before its last attempt.
	standing       string
	held, inDoubt  bool
	firstTime      bool
	expectedOffset int64
	// earlier is the promise before a new target, until that is written.
	earlier *promise
}

// written returns the last promise about an entry that may have been written, or nil.
func (p promise) written() *promise {
	if p.outcome == "succeeded" || p.inDoubt {
		return &p
	}
	return p.earlier
}

func (p promise) isSettled() bool { return p.outcome == "succeeded" || p.outcome == "accepted" }

// applied is one apply that got past its check.
type applied struct {
	before, after snapshot
	trouble       *trouble
	writes        map[string][]int64
	results       shown
	// cancelled is true if the user was warned that a pending run is given up. When
	// a trigger is removed, the model allows that as well as going on with the run.
	cancelled bool
}

func (m model) mayBeRefused(c config, before snapshot) bool {
	shifts := slices.ContainsFunc(append(slices.Collect(maps.Values(c.topics)), c.allTopics), func(b block) bool { return b.target.Kind == request.ShiftBy })
	lacksAnOffset := slices.ContainsFunc(slices.Collect(maps.Values(before.places)), func(p place) bool { return p.start < 0 })
	// A topic that is created again can have fewer partitions than were recorded.
	shrunk := slices.ContainsFunc(topics, func(topic string) bool { return m.covered[topic].partitions > before.partitions[topic] })
	return before.members > 0 || (shifts && lacksAnOffset) || shrunk || (c.allTopics != block{} && len(before.listed) == 0)
}

func (m model) continues(c config) bool {
	return c.group == m.group && (c.trigger == "" || c.trigger == m.trigger)
}

// judge fails the run if an apply broke the promise, and returns the next model.
func (m model) judge(r *run, a applied) model {
	c := r.config
	switch {
	case m.earlier != nil && m.earlier.continues(c) && (!m.continues(c) || a.cancelled):
		r.seen.add("backed out")
		resolve := m.resolve
		m = *m.earlier
		m.resolve = resolve
	case !m.continues(c):
		earlier := m.earlier
		if slices.ContainsFunc(slices.Collect(maps.Values(m.entries)), func(p promise) bool { return p.written() != nil }) {
			earlier = new(m)
		}
		m = model{group: c.group, trigger: c.trigger, resolve: c.resolve, lastNamed: m.lastNamed, earlier: earlier}
	default:
		require.False(r, a.cancelled, "a pending run was cancelled, and nobody asked")
	}
	decisions := m.resolve
	m.resolve, m.entries, m.covered, m.lastNamed = c.resolve, copyOf(m.entries), copyOf(m.covered), copyOf(m.lastNamed)
	maps.Copy(m.lastNamed, c.topics)

	wanted := m.wanted(c, a)
	require.Equal(r, slices.Sorted(maps.Keys(wanted)), slices.Sorted(maps.Keys(a.results.Outcomes)), "the entries")
	for key := range a.writes {
		require.Contains(r, wanted, key, "written, and not in the configuration")
	}
	for key, p := range m.entries {
		if _, ok := wanted[key]; ok || p.isSettled() {
			continue
		}
		if delete(m.entries, key); p.written() != nil {
			m.entries[key] = *p.written()
		}
	}

	complete := true
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		p, known := m.entries[key]
		if p.earlier != nil && p.earlier.target == wanted[key] {
			p = *p.earlier
		}
		decision := ""
		if c.resolve[key] != decisions[key] {
			decision = c.resolve[key]
		}
		runs := false
		switch {
		case !known || p.target != wanted[key]:
			p, runs = promise{target: wanted[key], expectedOffset: expectedOffset(r, key, wanted[key], a.before), earlier: p.written()}, true
		case p.isSettled():
		case decision == "accept":
			p.outcome = "accepted"
		case strings.HasPrefix(decision, "retry"):
			r.seen.add("decided")
			runs = true
		case p.inDoubt || p.held:
		case p.standing != a.before.standing(key):
			r.seen.add("held")
			p.held = true
		default:
			r.seen.add("retried")
			runs = true
		}

		if runs {
			p = m.judgeAttempt(r, key, p, a)
		} else {
			require.Empty(r, a.writes[key], "%s was written, and nobody asked", key)
			require.Equal(r, p.outcome, a.results.Outcomes[key], "the outcome of %s, which did not run", key)
		}
		m.entries[key] = p
		complete = complete && p.isSettled()
	}
	require.Equal(r, complete, a.results.Complete)
	return m
}

func copyOf[V any](m map[string]V) map[string]V {
	copied := map[string]V{}
	maps.Copy(copied, m)
	return copied
}

// wanted returns the entries that the configuration stands for.
func (m *model) wanted(c config, a applied) map[string]request.Target {
	blocks := copyOf(c.topics)
	if c.allTopics != (block{}) && c.allTopics.target != m.allTarget {
		m.allTarget, m.allCovered = c.allTopics.target, nil
		for key := range a.before.listed {
			m.allCovered = append(m.allCovered, topicOf(key))
		}
	}
	if c.allTopics != (block{}) {
		m.allCovered = slices.DeleteFunc(slices.Clone(m.allCovered), func(topic string) bool { return c.topics[topic] != block{} })
		for _, topic := range m.allCovered {
			blocks[topic] = c.allTopics
		}
	}

	wanted := map[string]request.Target{}
	for topic, b := range blocks {
		switch {
		case b.target.Kind == request.Delete:
			wanted[topic] = b.target
		case b.narrowed:
			for partition, selected := range b.only {
				if selected {
					wanted[kafkatest.Key(topic, int32(partition))] = b.target
				}
			}
		default:
			// Growth adds nothing to a block that is left alone. After an edit that
			// comes back to an earlier target, either reading is allowed.
			now := a.before.partitions[topic]
			_, hasLast := a.results.Outcomes[kafkatest.Key(topic, int32(now-1))]
			_, hasMore := a.results.Outcomes[kafkatest.Key(topic, int32(now))]
			if m.covered[topic].target != b.target || (m.blocks[topic] != b && hasLast && !hasMore) {
				m.covered[topic] = coverage{b.target, now}
			}
			for partition := range m.covered[topic].partitions {
				wanted[kafkatest.Key(topic, int32(partition))] = b.target
			}
		}
	}
	m.blocks = blocks
	return wanted
}

func logEnd(r *run, key string) int64 {
	for partition, end := range r.ends[topicOf(key)] {
		if kafkatest.Key(topicOf(key), int32(partition)) == key {
			return end
		}
	}
	return 0
}

func expectedOffset(r *run, key string, target request.Target, before snapshot) int64 {
	switch target.Kind {
	case request.ToLatest:
		return logEnd(r, key)
	case request.ShiftBy:
		return max(0, before.places[key].progress+target.Number)
	default:
		return target.Number
	}
}

// judgeAttempt compares what was said of an entry that ran with what happened.
func (m *model) judgeAttempt(r *run, key string, p promise, a applied) promise {
	outcome, writes := a.results.Outcomes[key], a.writes[key]
	r.seen.add(outcome)
	p.firstTime = p.firstTime || !a.before.hasOffset(key)
	p.expectedOffset = min(p.expectedOffset, logEnd(r, key))

	allowed := 1 + a.trouble.mayResend
	if p.firstTime && a.trouble.mayForget {
		allowed++
	}
	require.LessOrEqual(r, len(writes), allowed, "%s was written too often", key)
	if len(writes) > 1 {
		r.seen.add("resent")
	}
	for _, offset := range writes {
		require.Equal(r, p.expectedOffset, offset, "the offset written to %s", key)
	}
	if !a.trouble.injected {
		require.Equal(r, "succeeded", outcome, "%s was asked for, on a calm cluster", key)
	}

	switch {
	case outcome == "succeeded" && isDelete(key):
		require.False(r, a.after.hasOffset(key), "%s succeeded, and still has offsets", key)
	case outcome == "succeeded":
		require.NotEmpty(r, writes, "%s succeeded, and was not written", key)
		require.Equal(r, p.expectedOffset, a.results.StartOffsets[key])
		require.Equal(r, p.expectedOffset, a.after.places[key].start, "%s succeeded, and is not stored", key)
		// If Kafka had forgotten a partition earlier, a run that is cut short cannot know.
		if _, listed := a.before.listed[key]; listed || !a.before.hasOffset(key) {
			require.Contains(r, a.after.listed, key, "it succeeded, and Kafka has forgotten it")
		}
	case outcome != "unknown":
		require.Empty(r, writes, "%s is %s, and was written", key, outcome)
		require.False(r, p.inDoubt, "%s is %s, though an earlier attempt may have written it", key, outcome)
	}

	p.outcome, p.standing, p.held, p.inDoubt = outcome, a.before.standing(key), false, outcome == "unknown"
	if outcome == "succeeded" || p.inDoubt {
		p.earlier, m.earlier = nil, nil
		// A delete and a reset of one topic undo each other.
		maps.DeleteFunc(m.entries, func(other string, _ promise) bool {
			return topicOf(other) == topicOf(key) && isDelete(other) != isDelete(key)
		})
	}
	return p
}
