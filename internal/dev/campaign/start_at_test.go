package campaign

import (
	"cmp"
	"slices"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/zclconf/go-cty/cty"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// This file has a pipeline of its own that applies a share_group with start_at, between the applies of
// the main one. To the resets it is one more outsider. Its own judge is here.

const startClient = "start"

// started is a share_group's state, with the topics of its start_at.
type started struct {
	instance
	targets map[string]target
}

// perhapsStartAGroup has draws of its own, so that a change to them leaves the resets of most seeds as they are.
func (r *trial) perhapsStartAGroup() {
	ofResets := r.random
	r.random = r.startRandom
	defer func() { r.random = ofResets }()
	if r.oneIn(5) {
		for range 2 {
			r.startSomeGroup()
		}
	}
}

// makeRoomToStart mostly leaves the group with partitions that have no offset.
func (r *trial) makeRoomToStart(group string) {
	topic, now := pick(r, topics...), r.observe()
	if !r.oneIn(5) {
		r.leave(group)
	}
	switch choice := r.random.IntN(6); {
	case choice == 0:
		r.changeWorld()
	case choice == 1:
		r.grow(topic)
	case choice < 4 && now.reads(group, topic):
		r.leave(group)
		r.tell("%s loses %s", group, topic)
		r.kafka.DeleteOffsets(r, group, topic)
	}
}

// startSomeGroup keeps or loses that state, draws its start_at, and applies it through faults.
func (r *trial) startSomeGroup() {
	group := pick(r, r.config.groups()...)
	prior := r.shareGroups[group]
	if r.oneIn(4) {
		prior = started{}
	}
	targets := map[string]target{}
	for _, topic := range pick(r, topics, topics, topics[:1], topics[1:]) {
		targets[topic] = pick(r, earliest, latest, latest, target{kind: "time", number: r.began.Add(-10 * time.Minute).UnixMilli()})
	}
	r.makeRoomToStart(group)
	r.tell("%s is to start at %v, and its state has %v", group, targets, prior.targets)

	before, provider := r.observe(), r.start(startClient)
	t := &trouble{trial: r, groups: []string{group}, victim: provider, config: config{group: group, allTopics: block{target: latest}}}
	pick(r, calm, calm, (*trouble).inject, (*trouble).inject, (*trouble).leaveInDoubt, (*trouble).refuse, (*trouble).hideOffsets)(t)
	next := applyStart(provider, group, targets, prior.instance)
	provider.end()
	t.end()
	r.changes++
	r.tell("    errors %q, warnings %q, leaving %v", provider.errors, provider.warnings, r.kafka.Standings(group))

	r.judgeStart(t, before, prior, targets)
	if provider.errors != nil {
		r.note("a start failed")
		require.True(r, t.injected || t.hidesOffsets || slices.Contains(before.busy, group), "a start of an empty group failed on a calm cluster")
		require.Equal(r, prior.exists(), next.exists(), "a create that failed has saved a state")
		return
	}
	r.judgeStartClaims(group, before, prior, started{next, targets})
	r.shareGroups[group] = started{next, targets}
}

// hideOffsets has Kafka answer "no offset" at once, as it does when its brokers cannot reach each other.
func (t *trouble) hideOffsets() {
	topic := t.someTopic()
	t.tell("  fault: no offset of %s can be read", topic)
	t.install(kafkatest.Describe, kafkatest.Fault{Topic: topic, Partitions: pick(t.trial, nil, []int32{0}), Effect: kafkatest.NoOffsetAfter(0)})
	t.hidesOffsets = true
}

// applyStart returns the next state.
func applyStart(provider *process, group string, targets map[string]target, prior instance) instance {
	startAt := map[string]cty.Value{}
	for topic, to := range targets {
		startAt[topic] = cty.StringVal(cmp.Or(to.text, time.UnixMilli(to.number).Format(time.RFC3339Nano)))
	}
	s := schemas()["share_group"]
	given := s.object(arguments{"group_id": cty.StringVal(group), "start_at": cty.MapVal(startAt)})
	planned, isPlanned := provider.plan(s, given, prior)
	if !isPlanned || (prior.exists() && planned.value.RawEquals(prior.value)) {
		return prior
	}
	return provider.apply(s, given, prior, planned)
}

// judgeStart holds each write to this: it moves no offset, goes where the manual says, and is sent once.
func (r *trial) judgeStart(t *trouble, before snapshot, prior started, targets map[string]target) {
	group, writes := t.groups[0], map[string]int{}
	for _, event := range r.kafka.Events()[before.events:] {
		if event.Client != startClient {
			continue
		}
		key, topic, sent := event.Key, topicOf(event.Key), event.Standing.Start
		require.Contains(r, targets, topic, "a start wrote to another topic")
		if event.Kind == kafkatest.Written {
			writes[key]++
			r.note("wrote start_at")
		}

		found := before.at(group, key)
		_, wasStarted := prior.targets[topic]
		// Nothing shows an offset that Kafka neither lists nor reads, unless there is a state topic. A consumer would discard it.
		mayBeUnseen := t.hidesOffsets && !r.isExact && hasUnlisted(before, group, topic)
		switch {
		case mayBeUnseen && (found.IsUnlisted || !hasOffset(found)):
		case hasOffset(found):
			isOnlyListed := found.IsUnlisted && found.Start == sent && len(found.Acknowledged) == 0
			require.True(r, isOnlyListed, "a start has moved %s from %v to %d", key, found, sent)
		case before.reads(group, topic):
			require.Zero(r, sent, "%s was not started at the log's start, though its siblings had offsets", key)
			r.note("started a sibling")
		default:
			require.False(r, wasStarted, "%s was started twice", topic)
			require.Equal(r, firstOffset(targets[topic], before.logs[key]), sent, "the start of %s", key)
		}
	}
	for key, count := range writes {
		require.LessOrEqual(r, count, t.allowedWrites(), "%s was started too often", key)
	}
}

func hasUnlisted(s snapshot, group, topic string) bool {
	return slices.ContainsFunc(s.partitionsOf(topic), func(key string) bool { return s.at(group, key).IsUnlisted })
}

func firstOffset(to target, records log) int64 {
	if to == earliest {
		return 0
	}
	isLate := func(at time.Time) bool { return to != latest && at.UnixMilli() >= to.number }
	if first := slices.IndexFunc(records, isLate); first >= 0 {
		return int64(first)
	}
	return int64(len(records))
}

// judgeStartClaims is for an apply that exits 0: a topic that was new to the group has its offsets, and start_offsets is true.
func (r *trial) judgeStartClaims(group string, before snapshot, prior, next started) {
	after := r.observe()
	for topic := range next.targets {
		if _, wasStarted := prior.targets[topic]; wasStarted || before.reads(group, topic) {
			continue
		}
		for _, key := range after.partitionsOf(topic) {
			require.True(r, after.lists(group, key), "a start has succeeded, and Kafka does not list %s", key)
			claimed := next.value.GetAttr("start_offsets").AsValueMap()[key]
			require.True(r, claimed.RawEquals(cty.NumberIntVal(after.at(group, key).Start)), "start_offsets has %#v for %s", claimed, key)
		}
	}
}
