package campaign

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// config is a reset's configuration, in the campaign's own terms.
type config struct {
	group     string
	trigger   string
	topics    map[string]block
	allTopics block
	resolve   map[string]string
	manner
}

// manner is how a reset runs. None of it asks for a write.
type manner struct {
	pinned, continues bool
	// direction counts only without a delete.
	direction request.Direction
	// maxReplay and maxSkip are 0 when not set.
	maxReplay, maxSkip int64
}

func (r *trial) randomManner() manner {
	return manner{pick(r, true, false), pick(r, true, false, false, false), pick(r, "", "", request.BackOnly, request.ForwardOnly), pick[int64](r, 0, 0, 0, 0, 0, 12), pick[int64](r, 0, 0, 0, 30, 1000)}
}

func (c config) blocks() []block { return append(slices.Collect(maps.Values(c.topics)), c.allTopics) }

func (c config) has(kind request.Kind) bool {
	return slices.ContainsFunc(c.blocks(), func(b block) bool { return b.target.Kind == kind })
}

func (c config) onlyDirection() request.Direction {
	if c.has(request.Delete) {
		return ""
	}
	return c.direction
}

// block is a topic's target. The zero value is none.
type block struct {
	target request.Target
	// narrowed applies the target to the partitions that only marks.
	narrowed bool
	only     [2]bool
}

func (b block) String() string {
	if b.narrowed {
		return fmt.Sprint(b.target, b.only)
	}
	return fmt.Sprint(b.target)
}

func (c config) String() string {
	return fmt.Sprintf("group=%s trigger=%q topics=%v all=%v resolve=%v %+v", c.group, c.trigger, c.topics, c.allTopics, c.resolve, c.manner)
}

func (b block) topicTarget() request.TopicTarget {
	if !b.narrowed {
		return request.WholeTopic(b.target)
	}
	var numbers []int32
	for partition, selected := range b.only {
		if selected {
			numbers = append(numbers, int32(partition))
		}
	}
	return request.SomePartitions(b.target, numbers...)
}

func (c config) spec() request.Spec {
	spec := request.Spec{Group: c.group, CreateGroup: true, Clamp: true, Topics: map[string]request.TopicTarget{}, Resolve: map[names.Key]request.Decision{}}
	spec.Pinned, spec.Continue, spec.Direction = c.pinned, c.continues, c.onlyDirection()
	if c.trigger != "" {
		spec.Trigger = &c.trigger
	}
	if c.maxReplay > 0 {
		spec.MaxReplay = &c.maxReplay
	}
	if c.maxSkip > 0 {
		spec.MaxSkip = &c.maxSkip
	}
	for topic, b := range c.topics {
		spec.Topics[topic] = b.topicTarget()
	}
	if c.allTopics != (block{}) {
		spec.AllTopics = new(c.allTopics.topicTarget())
	}
	for key, decision := range c.resolve {
		entry, _ := names.ParseKey(key)
		spec.Resolve[entry] = request.Decision(decision)
	}
	return spec
}

// randomBlock draws from few targets, so that edits often return to an earlier one.
func (r *trial) randomBlock(mayBeEmpty bool) block {
	b := block{target: pick(r,
		request.Target{Kind: request.ToOffset, Number: 5}, request.Target{Kind: request.ToOffset, Number: 20},
		request.Target{Kind: request.ToEarliest}, request.Target{Kind: request.ToLatest},
		request.Target{Kind: request.ShiftBy, Number: -2}, request.Target{Kind: request.Delete},
		request.Target{Kind: request.ToTime, Number: r.began.Add(-10 * time.Minute).UnixMilli()},
		request.Target{Kind: request.ByDuration, Number: (20 * time.Minute).Milliseconds()},
		request.Target{Kind: request.FromGroup, Group: sourceGroup})}
	if b.target.Kind != request.Delete && r.random.IntN(3) == 0 {
		b.narrowed, b.only = true, [2]bool{!mayBeEmpty || pick(r, true, false), pick(r, true, false)}
	}
	return b
}

func (r *trial) firstConfig() config {
	c := config{group: groups[0], trigger: pick(r, "", "INC-1"), topics: map[string]block{"orders": r.randomBlock(true)}, manner: r.randomManner()}
	if pick(r, true, false, false) {
		return config{group: c.group, trigger: c.trigger, allTopics: r.randomBlock(false), manner: c.manner}
	}
	c.topics["payments"] = block{target: request.Target{Kind: request.ToEarliest}}
	return c
}

// edited makes one edit of any kind.
func (r *trial) edited(c config) config {
	c.topics = maps.Collect(maps.All(c.topics))
	topic, earlier := pick(r, topics...), pick(r, append(r.configs, c)...)
	switch r.random.IntN(18) {
	case 0, 1:
		c.trigger = pick(r, "", "INC-1", "INC-2")
	case 2, 3, 14, 15:
		c.trigger = fmt.Sprint("INC-", r.random.Int32())
	case 4:
		c.group = pick(r, groups...)
	case 5, 6:
		c.allTopics = pick(r, block{}, block{target: request.Target{Kind: request.ToEarliest}}, r.randomBlock(false))
	case 7:
		delete(c.topics, topic)
	case 8:
		// Put back, or narrow or widen, what the topic once had.
		if b, ok := earlier.topics[topic]; ok {
			if b.target.Kind != request.Delete && pick(r, true, false) {
				b = block{target: b.target, narrowed: !b.narrowed, only: [2]bool{!b.narrowed}}
			}
			c.topics[topic] = b
		}
	case 9, 10:
		earlier.resolve, earlier.manner = c.resolve, c.manner
		return earlier
	case 11, 12, 13:
		c.resolve = map[string]string{}
		for _, key := range []string{"*", "orders", "orders:0", "orders:1", "payments", "payments:0", "payments:1"} {
			if decision := pick(r, "", "retry", "retry", "retry:2", "retry:3", "accept", "accept:2"); decision != "" {
				c.resolve[key] = decision
			}
		}
	default:
		c.topics[topic] = r.randomBlock(true)
	}
	return c
}

// target returns what the configuration says of a key, if anything.
func (c config) target(key string) request.Target {
	b, named := c.topics[topicOf(key)]
	if !named {
		b = c.allTopics
	}
	if isDelete(key) != (b.target.Kind == request.Delete) || (b.narrowed && !slices.Contains(b.certainKeys(topicOf(key)), key)) {
		return request.Target{}
	}
	return b.target
}

// certainKeys lists the entries that a block has, whatever the topic has grown to.
func (b block) certainKeys(topic string) (keys []string) {
	if b.target.Kind == request.Delete {
		return []string{topic}
	}
	for partition, selected := range b.only {
		if selected || !b.narrowed {
			keys = append(keys, kafkatest.Key(topic, int32(partition)))
		}
	}
	return keys
}
