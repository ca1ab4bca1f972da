package campaign

import (
	"fmt"
	"maps"
	"regexp"
	"time"
)

// This file draws configurations, from few values, so that edits often return to an earlier one.

var (
	justOne  = regexp.MustCompile(`^pay-a$`)
	payGroup = regexp.MustCompile(`^pay-`)
	anyGroup = regexp.MustCompile(`-`)
	groupB   = regexp.MustCompile(`-b$`)
)

func (r *trial) randomSelection() selection {
	return pick(r,
		selection{pattern: payGroup}, selection{pattern: payGroup}, selection{pattern: anyGroup}, selection{pattern: anyGroup, exclude: groupB},
		selection{pattern: justOne}, selection{ids: []string{"pay-a", "pay-b"}}, selection{ids: []string{"ops-a", "pay-c"}})
}

func (r *trial) randomManner() manner {
	return manner{
		pinned:    r.oneIn(2),
		continues: r.oneIn(4),
		direction: pick(r, "", "", "", "back_only", "forward_only"),
		maxReplay: pick(r, 0, 0, 0, 0, 0, 0, 12, 55),
		maxSkip:   pick(r, 0, 0, 0, 0, 12, 30, 1000),
	}
}

func (r *trial) randomBlock(isOneTopic bool) block {
	if isOneTopic && r.oneIn(5) {
		return block{target: target{kind: "skip", number: pick[int64](r, 27, 29)}, narrowed: true, only: [2]bool{true, r.oneIn(2)}}
	}
	b := block{target: pick(r,
		earliest, earliest, latest, latest, deletion,
		target{kind: "to_offset", number: 5}, target{kind: "to_offset", number: 20},
		target{kind: "shift_by", number: pick[int64](r, -2, -2, 2)},
		target{kind: "to_datetime", text: r.began.Add(-10 * time.Minute).Format(time.RFC3339)},
		target{kind: "by_duration", text: "20m"},
		target{kind: "from_group", text: sourceGroup})}
	if b.target != deletion && r.oneIn(3) {
		b.narrowed, b.only = true, [2]bool{!isOneTopic || r.oneIn(2), r.oneIn(2)}
	}
	return b
}

// usualTrigger is one of a few. Each journal has its own: none protects the runs of another.
func (r *trial) usualTrigger(c config) string {
	mayBeNone := !c.isFleet() && r.era == 0
	if mayBeNone && r.oneIn(3) {
		return ""
	}
	return fmt.Sprintf("INC-%d%d", r.era, 1+r.random.IntN(2))
}

func (r *trial) newTrigger() string { return fmt.Sprint("INC-", 1000+r.random.IntN(1_000_000)) }

// firstConfig is a fleet's if the group is "".
func (r *trial) firstConfig(group string) config {
	c := config{group: group, manner: r.randomManner()}
	c.trigger = r.usualTrigger(c)
	if c.isFleet() {
		c.selection = r.randomSelection()
	}
	if r.oneIn(3) {
		c.allTopics = r.randomBlock(false)
		return c
	}
	c.topics = map[string]block{"orders": r.randomBlock(true)}
	if r.oneIn(2) {
		c.topics["payments"] = block{target: earliest}
	}
	return c
}

func (r *trial) firstRestore() config {
	c := r.firstConfig("")
	c.topics, c.allTopics = nil, block{}
	c.backup, c.matchBy = r.backUp(), r.randomMatch()
	return c
}

func (r *trial) randomMatch() string { return pick(r, "", "time", "time", "offset", "offset") }

// edited makes one edit of any kind.
func (r *trial) edited(c config) config {
	if c.isFleet() && r.oneIn(3) {
		c.selection = r.randomSelection()
		return c
	}
	earlier := pick(r, append(r.configs, c)...)
	switch r.random.IntN(18) {
	case 0, 1:
		c.trigger = r.usualTrigger(c)
	case 2, 3, 4, 5:
		c.trigger = r.newTrigger()
	case 6:
		if !c.isFleet() {
			c.group = pick(r, groups[:2]...)
		}
	case 7, 8:
		earlier.resolve, earlier.manner = c.resolve, c.manner
		return earlier
	case 9, 10:
		c.resolve = r.randomDecisions()
	default:
		return r.retargeted(c, earlier)
	}
	return c
}

// extended gives a run more to write, often under a guard that leaves it little room.
func (r *trial) extended(c config) config {
	switch {
	case c.isFleet():
		c.selection = selection{pattern: anyGroup}
	case c.allTopics == block{}:
		c.allTopics = block{target: pick(r, earliest, latest)}
	default:
		c = r.retargeted(c, c)
	}
	return r.tightlyGuarded(c)
}

// tightlyGuarded may set a guard a little above what the run has done so far.
func (r *trial) tightlyGuarded(c config) config {
	dropped, replayed := r.tollOfRun(c.groups(), c.trigger, nil)
	switch room := pick(r, 1, 10, 50); {
	case dropped > 0 && !r.oneIn(3):
		c.maxSkip = dropped + room
	case replayed > 0 && r.oneIn(2):
		c.maxReplay = replayed + room
	}
	return c
}

func (r *trial) randomDecisions() map[string]string {
	decisions := map[string]string{}
	for _, key := range []string{"*", "orders", "orders:0", "orders:1", "payments", "payments:0", "payments:1"} {
		if decision := pick(r, "", "retry", "retry", "retry:2", "retry:3", "accept", "accept:2"); decision != "" {
			decisions[key] = decision
		}
	}
	return decisions
}

func (r *trial) retargeted(c, earlier config) config {
	if c.backup != nil {
		c.matchBy, c.trigger = r.randomMatch(), pick(r, c.trigger, r.newTrigger())
		if r.oneIn(3) {
			c.backup = r.backUp()
		}
		return c
	}
	topic := pick(r, topics...)
	c.topics = maps.Collect(maps.All(c.topics))
	switch r.random.IntN(8) {
	case 0, 1:
		c.allTopics = pick(r, block{}, block{target: earliest}, r.randomBlock(false))
	case 2:
		delete(c.topics, topic)
	case 3:
		// Put back, or narrow or widen, what the topic once had.
		if b, had := earlier.topics[topic]; had {
			if b.target != deletion && b.kind != "skip" && r.oneIn(2) {
				b = block{target: b.target, narrowed: !b.narrowed, only: [2]bool{!b.narrowed}}
			}
			c.topics[topic] = b
		}
	default:
		c.topics[topic] = r.randomBlock(true)
	}
	return c
}

// undoing returns an undo of an apply's run, mostly in the same form.
func (r *trial) undoing(a *applied) config {
	c := config{group: a.config.group, selection: a.config.selection, trigger: r.newTrigger(), allTopics: undoOf(a.trigger)}
	c.pinned = r.oneIn(2)
	if r.oneIn(4) {
		c.manner = r.randomManner()
	}
	switch choice := r.random.IntN(8); {
	case choice == 0:
		c.topics, c.allTopics = map[string]block{"orders": c.allTopics}, block{}
	case choice == 1 && c.isFleet():
		c.selection = r.randomSelection()
	case choice == 2 && c.isFleet():
		c.group, c.selection = groups[0], selection{}
	}
	return c
}
