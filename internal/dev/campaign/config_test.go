package campaign

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// config is one resource and the data source of its plan, in the campaign's own terms.
type config struct {
	// group is "" for a fleet, which has a selection.
	group     string
	selection selection
	trigger   string
	// isRedrive is all that is set for one, which has a redriveConfig.
	isRedrive bool

	topics    map[string]block
	allTopics block
	// backup takes the place of the targets in a restore.
	backup  *backup
	matchBy string

	// resolve is by key. A fleet gives the same to each group.
	resolve map[string]string
	manner
}

// manner is how a reset runs. None of it asks for a write.
type manner struct {
	// pinned is for one reset: a fleet always is.
	pinned, continues bool
	// direction counts only as far as [config.onlyDirection] says.
	direction string
	// maxReplay and maxSkip are 0 when not set.
	maxReplay, maxSkip int
}

// selection has a pattern or IDs, and maybe a pattern to exclude.
type selection struct {
	pattern, exclude *regexp.Regexp
	ids              []string
}

func (s selection) names(group string) bool { return s.has(group) && s.ids != nil }

func (s selection) has(group string) bool {
	switch {
	case s.exclude != nil && s.exclude.MatchString(group):
		return false
	case s.pattern != nil:
		return s.pattern.MatchString(group)
	}
	return slices.Contains(s.ids, group)
}

// backup is a file, and the truth when it was made.
type backup struct {
	text  string
	world snapshot
}

// block is a topic's target. The zero value is none.
type block struct {
	target
	// narrowed applies the target to the partitions that only marks.
	narrowed bool
	only     [2]bool
}

// target is an argument of a block, with its value.
type target struct {
	kind   string
	text   string
	number int64
}

var (
	earliest = target{kind: "to", text: "earliest"}
	latest   = target{kind: "to", text: "latest"}
	deletion = target{kind: "delete"}
)

func undoOf(trigger string) block { return block{target: target{kind: "undo", text: trigger}} }

// acknowledges reports whether a share session may follow the target's alter.
func (t target) acknowledges() bool {
	return t.kind == "skip" || t.kind == "undo" || t.kind == "restore"
}

func (c config) isFleet() bool { return c.group == "" }

// groups lists those that the configuration is about, whether or not they exist.
func (c config) groups() []string {
	if !c.isFleet() {
		return []string{c.group}
	}
	return slices.DeleteFunc(slices.Clone(groups), func(group string) bool { return !c.selection.has(group) })
}

func (c config) hasSameTargets(other config) bool {
	return maps.Equal(c.topics, other.topics) && c.allTopics == other.allTopics && c.backup == other.backup && c.matchBy == other.matchBy
}

func (c config) has(kind string) bool {
	blocks := append(slices.Collect(maps.Values(c.topics)), c.allTopics)
	return slices.ContainsFunc(blocks, func(b block) bool { return b.kind == kind })
}

func (c config) acknowledges() bool { return c.has("skip") || c.has("undo") || c.backup != nil }

// onlyDirection is none for a delete, which cannot have one, nor for what is to put every record back.
func (c config) onlyDirection() string {
	if c.has("delete") || c.has("undo") || c.backup != nil {
		return ""
	}
	return c.direction
}

func (c config) blockOf(topic string) block {
	if b, isNamed := c.topics[topic]; isNamed {
		return b
	}
	return c.allTopics
}

// target returns what the configuration says of a key, if anything.
func (c config) target(key string) target {
	if c.backup != nil && !isDelete(key) {
		return target{kind: "restore", number: int64(c.backup.world.events)}
	}
	b := c.blockOf(topicOf(key))
	isLeftOut := b.narrowed && !slices.Contains(b.certainKeys(topicOf(key)), key)
	if isDelete(key) != (b.target == deletion) || isLeftOut {
		return target{}
	}
	return b.target
}

// certainKeys lists the entries that a block has, whatever the topic has grown to.
func (b block) certainKeys(topic string) (keys []string) {
	if b.target == deletion {
		return []string{topic}
	}
	for partition, selected := range b.only {
		if selected || !b.narrowed {
			keys = append(keys, kafkatest.Key(topic, int32(partition)))
		}
	}
	return keys
}

// decides reports whether resolve has a verb for an entry, or for a lapse that stands for it.
func (c config) decides(verb, key string) bool {
	return slices.ContainsFunc([]string{key, topicOf(key), "*"}, func(k string) bool { return strings.HasPrefix(c.resolve[k], verb) })
}

func isRetry(decision string) bool { return strings.HasPrefix(decision, "retry") }

func (b block) String() string {
	text := fmt.Sprintf("%s=%s", b.kind, b.text)
	if b.number != 0 {
		text += fmt.Sprint(b.number)
	}
	if b.narrowed {
		text += fmt.Sprint(b.only)
	}
	return text
}

func (c config) String() string {
	who, what := c.group, fmt.Sprintf("topics=%v all=%v", c.topics, c.allTopics)
	if c.isFleet() {
		who = fmt.Sprintf("fleet(pattern=%v ids=%v exclude=%v)", c.selection.pattern, c.selection.ids, c.selection.exclude)
	}
	if c.backup != nil {
		what = fmt.Sprintf("backup=%d match_by=%q", c.backup.world.events, c.matchBy)
	}
	return fmt.Sprintf("%s trigger=%q %s resolve=%v %+v", who, c.trigger, what, c.resolve, c.manner)
}
