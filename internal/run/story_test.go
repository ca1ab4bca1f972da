package run_test

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/run/stored"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

const (
	succeeded = status.Succeeded
	failed    = status.Failed
	unknown   = status.Unknown
)

var orders0, orders1 = names.Partition("orders", 0), names.Partition("orders", 1)

func to(offset int64) request.Target { return request.Target{Kind: request.ToOffset, Number: offset} }

// story is one resource, a journal, and a cluster whose topic orders has two partitions.
type story struct {
	*testing.T
	spec    request.Spec
	state   run.State
	cluster run.Cluster
	// journal is nil while it is off.
	journal map[run.ID]run.Run
	applies int
}

func newStory(t *testing.T) *story {
	s := &story{T: t, spec: request.Spec{Group: "workers", Trigger: new("INC-1")}, journal: map[run.ID]run.Run{}}
	s.cluster = run.Cluster{ID: "east", Topics: map[string]run.Topic{"orders": {ID: "first", Partitions: 2}}, AllTopics: []string{"orders"}}
	return s.ask(to(40))
}

// ask resets these partitions of orders, or without any all of it.
func (s *story) ask(target request.Target, partitions ...int32) *story {
	s.spec.Topics = map[string]request.TopicTarget{"orders": request.WholeTopic(target)}
	if partitions != nil {
		s.spec.Topics["orders"] = request.SomePartitions(target, partitions...)
	}
	return s
}

// trigger takes "" for none.
func (s *story) trigger(trigger string) *story {
	s.spec.Trigger = nil
	if trigger != "" {
		s.spec.Trigger = &trigger
	}
	return s
}

func (s *story) answer(key names.Key, decision request.Decision) *story {
	s.spec.Resolve = map[names.Key]request.Decision{key: decision}
	return s
}

func (s *story) loseState() *story  { s.state = run.State{}; return s }
func (s *story) journalOff() *story { s.journal = nil; return s }
func (s *story) ordersIs(id string, partitions int32) *story {
	s.cluster.Topics = map[string]run.Topic{"orders": {ID: id, Partitions: partitions}}
	return s
}

func (s *story) decide() run.Work {
	id := s.state.RunFor(s.spec)
	memory := run.Memory{State: s.state, Shared: s.journal[id], Others: run.Writes{}}
	for other, copied := range s.journal {
		if other != id {
			memory.Others.Note(other, copied.Attempts)
		}
	}
	work := run.Decide(s.spec, memory, s.cluster)
	for _, key := range work.Keys() {
		isDelete := work.Step(key).Target.Kind == request.Delete
		require.Equal(s, isDelete, key.IsTopic(), "%s: only a delete is a step for a whole topic", key)
	}
	return work
}

func (s *story) stamp() run.Stamp {
	s.applies++
	return run.Stamp{ID: fmt.Sprint("apply-", s.applies), At: time.Unix(int64(s.applies), 0).UTC()}
}

// apply gives the steps these outcomes, in order. The last stands for the rest. Each
// attempt finds the group at 100 times the number of the apply.
func (s *story) apply(outcomes ...status.Outcome) *story {
	work, stamp := s.decide(), s.stamp()
	require.False(s, work.IsForbidden())
	var attempts run.Attempts
	for i, key := range work.Keys() {
		step, topic := work.Step(key), s.cluster.Topics[key.Topic]
		a, found := step.Attempt, int64(100*s.applies)
		a.Stamp, a.Outcome = stamp, outcomes[min(i, len(outcomes)-1)]
		a.Origin = run.Origin{Log: run.Log{Cluster: s.cluster.ID, TopicID: topic.ID}, Partitions: topic.Partitions}
		a.Before = []run.Before{{Partition: max(key.Partition, 0), Position: place.At(found), Rollback: found}}
		if !key.IsTopic() {
			a.Offset = a.Target.Number
		}
		if a.Outcome == failed || a.Outcome == unknown {
			a.Err = &status.Error{Code: status.UnknownServerError, Message: "No."}
		}
		if step.Earlier != nil && step.Earlier.Written != nil {
			a.KeepRollbackOf(*step.Earlier.Written)
		}
		attempts = append(attempts, a)
	}
	return s.save(work.Commit(attempts))
}

func (s *story) lapse() *story { return s.save(s.decide().Lapse(s.stamp(), "It has a member.")) }

// lapseUnanswered lapses without an answer from the cluster or the journal.
func (s *story) lapseUnanswered() *story {
	journal := maps.Clone(s.journal)
	s.save(run.Decide(s.spec, run.Memory{State: s.state}, run.Cluster{}).Lapse(s.stamp(), "No answer."))
	s.journal = journal
	return s
}

func (s *story) holdAsMoved(key names.Key) *story {
	work := s.decide()
	return s.save(work.Commit(run.Attempts{work.Hold(key, run.Hold{Reason: run.GroupMoved, At: s.stamp().At})}))
}

func (s *story) save(next run.State) *story {
	data, err := next.Encode()
	require.NoError(s, err)
	s.state, err = stored.State(data)
	require.NoError(s, err)
	if s.journal != nil {
		s.journal[next.ID] = run.Merge(next.Run.Beyond(s.journal[next.ID]), s.journal[next.ID])
	}
	return s
}

// describe says what the next apply does.
func (s *story) describe() string {
	work := s.decide()
	switch {
	case work.Reverts != nil:
		return "refuse a revert"
	case work.Repeats != nil:
		return "refuse a repeat of " + cmp.Or(work.Repeats.Run.Trigger, "no trigger")
	case work.Retargeted != nil:
		return "refuse another target"
	}
	var steps []string
	for _, key := range work.Keys() {
		verb := "write"
		if work.Step(key).Retries() != nil {
			verb = "retry"
		}
		steps = append(steps, verb+" "+key.String())
	}
	for _, held := range work.Held {
		steps = append(steps, "hold "+held.Key.String())
	}
	return cmp.Or(strings.Join(steps, ", "), "nothing")
}

type storyTable map[string]struct {
	before func(s *story)
	want   string
}

func (table storyTable) run(t *testing.T) {
	for name, c := range table {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			c.before(s)
			require.Equal(t, c.want, s.describe())
		})
	}
}
