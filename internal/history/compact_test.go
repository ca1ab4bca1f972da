package history

import (
	"crypto/rand"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// play applies a spec to a topic of 50 partitions. Each attempt resolves to offset.
func play(t *testing.T, prior Log, spec request.Spec, outcome kafka.Outcome, offset int64) (next Log, size int) {
	t.Helper()
	spec.Group = "workers"
	work := Past{Log: prior}.Decide(spec, Discovered{[]string{"a"}, map[string]int32{"a": 50}})
	var attempts []Attempt
	stamp := Stamp{ID: rand.Text(), At: time.Unix(offset, 0).UTC()}
	for _, key := range work.Keys() {
		step := work.Step(key)
		step.Stamp, step.Outcome, step.Offset = stamp, outcome, offset
		step.Before = []Standing{{key.Partition, position.At(70), 70}}
		if outcome != kafka.Succeeded {
			step.Err = &kafka.Error{Code: kafka.GroupAuthorizationFailed, Message: "Denied."}
		}
		if step.Earlier != nil {
			step.Offset = step.Earlier.Offset
		}
		attempts = append(attempts, step.Attempt)
	}
	committed := work.Commit(attempts, nil)
	stored, err := committed.Encode()
	require.NoError(t, err)
	next, err = Decode(stored)
	require.NoError(t, err)
	require.Equal(t, committed.Results(), next.Results(), "a log reads back the same")
	return next, len(stored)
}

func TestALogsSizeDoesNotFollowItsRefusedApplies(t *testing.T) {
	shifted := func(n int) request.TopicTarget {
		return request.WholeTopic(request.Target{Kind: request.ShiftBy, Number: int64(n)})
	}
	for name, edit := range map[string]func(n int) request.Spec{
		"the same target": func(int) request.Spec { return request.Spec{Topics: topics{"a": latest}} },
		"new targets":     func(n int) request.Spec { return request.Spec{Topics: topics{"a": shifted(n)}} },
		"new all_topics":  func(n int) request.Spec { return request.Spec{AllTopics: new(shifted(n))} },
		"new triggers": func(n int) request.Spec {
			return request.Spec{Topics: topics{"a": latest}, Trigger: new(fmt.Sprint(n))}
		},
		"new decisions": func(n int) request.Spec {
			return request.Spec{Topics: topics{"a": latest}, Resolve: map[names.Key]request.Decision{names.Partition("a", 0): request.Decision(fmt.Sprint("retry:", n))}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			original := request.Spec{Topics: topics{"a": earliest}}
			log, _ := play(t, Log{}, original, kafka.Succeeded, 0)
			sizes := map[int]int{}
			for n := 1; n <= 200; n++ {
				log, sizes[n] = play(t, log, edit(n), kafka.Failed, int64(n))
			}
			assert.InEpsilon(t, sizes[12], sizes[200], 0.02, "only its numbers get longer")

			assert.Len(t, log.Results().Rollback, 50)
			original.Group = "workers"
			assert.False(t, Decide(original, log).Runs(), "undoing them all writes nothing")
			first := edit(1)
			first.Group = "workers"
			assert.EqualValues(t, 1, Decide(first, log).Step(names.Partition("a", 7)).Earlier.Offset, "the first keeps what it resolved to")
		})
	}
}

func TestALogsSizeDoesNotFollowItsLapsedOrUnneededTargets(t *testing.T) {
	shifted := func(n int) request.Spec {
		return request.Spec{Group: "workers", Topics: topics{"a": request.WholeTopic(request.Target{Kind: request.ShiftBy, Number: int64(n)})}}
	}
	for _, outcome := range []kafka.Outcome{Lapsed, NotNeeded} {
		var log Log
		sizes := map[int]int{}
		for n := 1; n <= 200; n++ {
			log, sizes[n] = play(t, log, shifted(n), outcome, 1)
		}
		assert.InEpsilon(t, sizes[4], sizes[200], 0.02, outcome)

		for n := 201; n <= 210; n++ {
			log, _ = play(t, log, shifted(n), kafka.Failed, 1)
		}
		for _, n := range []int{1, 199, 200} {
			assert.False(t, Decide(shifted(n), log).Runs(), "target %d is still %s", n, outcome)
		}
	}
}

func TestALogsSizeDoesNotFollowItsRuns(t *testing.T) {
	var log Log
	sizes := make([]int, 200)
	for n := range sizes {
		log, sizes[n] = play(t, log, request.Spec{Topics: topics{"a": latest}, Trigger: new(fmt.Sprint(1000 + n))}, kafka.Succeeded, 1)
	}
	assert.Equal(t, sizes[keptEndedRuns], sizes[199])
}

func TestAClampedOffsetKeepsItsTargetWhenStored(t *testing.T) {
	spec := request.Spec{Group: "workers", Topics: topics{"a": request.ExactOffsets(map[int32]int64{0: 900, 1: 100})}}
	log, _ := play(t, Log{}, spec, kafka.Succeeded, 100)
	assert.False(t, Decide(spec, log).Runs())
}
