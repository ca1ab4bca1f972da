package campaign

import (
	"fmt"
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// config is a reset's configuration, in the model's own terms.
type config struct {
	group     string
	trigger   string
	topics    map[string]block
	allTopics block
	resolve   map[string]string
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
	return fmt.Sprintf("group=%s trigger=%q topics=%v all=%v resolve=%v", c.group, c.trigger, c.topics, c.allTopics, c.resolve)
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
	if c.trigger != "" {
		spec.Trigger = &c.trigger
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
func (r *run) randomBlock(mayBeEmpty bool) block {
	b := block{target: pick(r,
		request.Target{Kind: request.ToOffset, Number: 5}, request.Target{Kind: request.ToOffset, Number: 20},
		request.Target{Kind: request.ToEarliest}, request.Target{Kind: request.ToLatest},
		request.Target{Kind: request.ShiftBy, Number: -2}, request.Target{Kind: request.Delete})}
	if b.target.Kind != request.Delete && r.random.IntN(3) == 0 {
		b.narrowed, b.only = true, [2]bool{!mayBeEmpty || pick(r, true, false), pick(r, true, false)}
	}
	return b
}

func (r *run) edit() {
	c := &r.config
	c.topics, c.resolve = maps.Clone(c.topics), maps.Clone(c.resolve)
	topic := pick(r, topics...)
	switch r.random.IntN(14) {
	case 0:
		c.trigger = pick(r, "", "INC-1", "INC-2")
	case 1, 10, 11:
		c.trigger = fmt.Sprint("INC-", r.random.Int32())
	case 2:
		c.group = pick(r, groups...)
	case 3:
		c.allTopics = pick(r, block{}, block{target: request.Target{Kind: request.ToEarliest}}, r.randomBlock(false))
	case 4, 5:
		delete(c.topics, topic)
	case 6:
		// Put back, or narrow or widen, what the topic last had.
		if last, ok := r.model.lastNamed[topic]; ok {
			c.topics[topic] = last
			if last.target.Kind != request.Delete && pick(r, true, false) {
				c.topics[topic] = block{target: last.target, narrowed: !last.narrowed, only: [2]bool{!last.narrowed}}
			}
		}
	case 7, 8, 9:
		c.resolve = map[string]string{}
		for _, key := range slices.Sorted(maps.Keys(r.model.entries)) {
			if decision := pick(r, "", "retry", "retry:2", "accept"); decision != "" {
				c.resolve[key] = decision
			}
		}
	default:
		c.topics[topic] = r.randomBlock(true)
	}
}
