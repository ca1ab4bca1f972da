package history

import (
	"cmp"
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// view is one run, as of the end of a log. It holds only what still counts, each
// with its place in the log, so that compaction can drop the rest.
type view struct {
	// threads is by topic, then by partition, with the latest used last.
	threads map[string]map[int32][]*thread
	// expansions is by topic, with "" for all_topics, and likewise in order.
	expansions map[string][]placed[Expansion]
	spent      map[names.Key][]placed[request.Decision]
	// rollback is by topic, then by partition.
	rollback    map[string]map[int32]rollbackPoint
	request     *placed[Request]
	untriggered *placed[Untriggered]
	// wrote is true if any attempt may have written.
	wrote bool
}

type placed[T any] struct {
	at    int
	value T
}

// rollbackPoint is where a partition stood before the last thread that wrote to it.
type rollbackPoint struct {
	at     int
	resume int64
	thread *thread
	origin Origin
}

// view leaves out what a run did before another one wrote: that has ended it.
func (l Log) view(run Run) *view {
	v := &view{
		threads: map[string]map[int32][]*thread{}, expansions: map[string][]placed[Expansion]{},
		spent: map[names.Key][]placed[request.Decision]{}, rollback: map[string]map[int32]rollbackPoint{},
	}
	ended := l.latest(func(e Event) bool { return e.Run != run && e.mayHaveWritten() })
	for at := ended + 1; at < len(l.events); at++ {
		if l.events[at].Run == run {
			v.add(at, l.events[at].Fact)
		}
	}
	return v
}

func (v *view) add(at int, fact Fact) {
	switch f := fact.(type) {
	case Request:
		v.request = &placed[Request]{at, f}
	case Expansion:
		others := slices.DeleteFunc(v.expansions[f.Topic], func(e placed[Expansion]) bool { return e.value.Target == f.Target })
		v.expansions[f.Topic] = append(others, placed[Expansion]{at, f})
	case Attempt:
		t := v.use(f.Key, f.Target)
		if t.add(at, f); f.MayHaveWritten() {
			v.wrote = true
			v.displace(f, t)
			v.noteRollback(at, f, t)
		}
	case Verdict:
		v.use(f.Key, f.Target).verdict = &placed[Verdict]{at, f}
	case Spent:
		v.spent[f.Key] = append(v.spent[f.Key], placed[request.Decision]{at, f.Decision})
	case Untriggered:
		v.untriggered = &placed[Untriggered]{at, f}
	case Ended:
	}
}

// thread returns nil for a target that has not been tried since the key was last written.
func (v *view) thread(key names.Key, target request.Target) *thread {
	for _, t := range v.threads[key.Topic][key.Partition] {
		if t.target == target {
			return t
		}
	}
	return nil
}

// use returns a target's thread, and makes it the key's latest.
func (v *view) use(key names.Key, target request.Target) *thread {
	t := cmp.Or(v.thread(key, target), &thread{target: target})
	if v.threads[key.Topic] == nil {
		v.threads[key.Topic] = map[int32][]*thread{}
	}
	others := slices.DeleteFunc(v.threads[key.Topic][key.Partition], func(other *thread) bool { return other == t })
	v.threads[key.Topic][key.Partition] = append(others, t)
	return t
}

// displace forgets what a write has overwritten. Asking for that again is then a new
// request, not one that has been served. A delete overwrites its topic's alters, and
// the reverse.
func (v *view) displace(written Attempt, t *thread) {
	topic, threads := written.Key.Topic, v.threads[written.Key.Topic]
	if written.Key.IsTopic() {
		clear(threads)
	}
	delete(threads, names.Topic(topic).Partition)
	threads[written.Key.Partition] = []*thread{t}

	v.expansions[topic] = slices.DeleteFunc(v.expansions[topic], func(e placed[Expansion]) bool {
		return e.value.Target != written.Target && written.Key.Partition < e.value.Partitions
	})
	if written.ForAllTopics {
		delete(v.threads, names.AllTopics.Topic)
		v.expansions[""] = slices.DeleteFunc(v.expansions[""], func(e placed[Expansion]) bool { return e.value.Target != written.Target })
	}
}

// noteRollback keeps a thread's first position: after a doubtful attempt, the group
// may already stand at the target.
func (v *view) noteRollback(at int, written Attempt, t *thread) {
	if v.rollback[written.Key.Topic] == nil {
		v.rollback[written.Key.Topic] = map[int32]rollbackPoint{}
	}
	points := v.rollback[written.Key.Topic]
	if written.Key.IsTopic() {
		maps.DeleteFunc(points, func(_ int32, p rollbackPoint) bool { return !p.origin.IsSameLog(written.Origin) })
	}
	for _, before := range written.Before {
		if p := points[before.Partition]; p.thread != t || !p.origin.IsSameLog(written.Origin) {
			points[before.Partition] = rollbackPoint{at, before.Resume, t, written.Origin}
		}
	}
}

func (v *view) expansion(topic string, target request.Target) (Expansion, bool) {
	for _, e := range v.expansions[topic] {
		if e.value.Target == target {
			return e.value, true
		}
	}
	return Expansion{}, false
}

func (v *view) hasSpent(key names.Key, decision request.Decision) bool {
	return slices.ContainsFunc(v.spent[key], func(s placed[request.Decision]) bool { return s.value == decision })
}

// entry returns nil as [view.thread] does.
func (v *view) entry(key names.Key, target request.Target, decision request.Decision) *Entry {
	t := v.thread(key, target)
	if t == nil || len(t.attempts) == 0 {
		return nil
	}
	entry := t.entry(decision)
	spent := make([]request.Decision, len(v.spent[key]))
	for i, s := range v.spent[key] {
		spent[i] = s.value
	}
	entry.NextRetry, entry.NextAccept = request.Retry.After(spent...), request.Accept.After(spent...)
	return &entry
}
