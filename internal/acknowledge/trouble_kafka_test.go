//go:build kafka

package acknowledge_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// trouble runs the acknowledgements named holes, with something going wrong at a step.
type trouble func(s *story, at step) acknowledge.Result

func faulting(effect kafkatest.Effect) trouble {
	return func(s *story, at step) acknowledge.Result {
		s.inject(at.api, at.skip, effect)
		return s.run(s.Context(), holes)
	}
}

func interrupt(s *story, at step) acknowledge.Result {
	ctx, cancel := context.WithCancel(s.Context())
	defer cancel()
	s.inject(at.api, at.skip, kafkatest.Before(cancel))
	result := s.run(ctx, holes)
	require.Error(s, ctx.Err())
	require.True(s, at.api != kafkatest.ShareFetch || result.Err.HasCode(status.Cancelled), "%v", result.Err)
	return result
}

// arriveLate has the broker get a request after its client has given up.
func arriveLate(s *story, at step) acknowledge.Result {
	ctx, cancel := context.WithCancel(s.Context())
	defer cancel()
	barrier := kafkatest.NewBarrier(s)
	s.inject(at.api, at.skip, kafkatest.Before(cancel))
	s.inject(at.api, at.skip, barrier.HoldBefore)
	result := s.run(ctx, holes)
	barrier.Release()
	<-barrier.Passed()
	// Nothing tells the client that this fetch has come before the first one's locks expired.
	if at == steps[1] {
		require.Contains(s, offsetsIn(result.AtRisk), holes.Start)
		result.AtRisk = nil
	}
	return result
}

func join(s *story, at step) acknowledge.Result {
	joined := make(chan kafkatest.Member, 1)
	s.inject(at.api, at.skip, kafkatest.Before(func() {
		joined <- s.kafka.Join(s, s.group, s.topic)
		time.Sleep(150 * time.Millisecond) // Until the last look at the group is old.
	}))
	result := s.run(s.Context(), holes)
	(<-joined).Leave()
	if at.api == kafkatest.ShareFetch {
		require.True(s, result.Err.HasCode(status.NonEmptyGroup), "%v", result.Err)
		require.Equal(s, at.skip+1, s.sent(kafkatest.ShareFetch))
	}
	return result
}

func largeStory(t *testing.T, exactness position.Exactness) *story {
	s := newStory(t, strict(t), exactness)
	s.kafka.CreateTopic(t, s.topic, 1, 0)
	s.kafka.Append(t, s.topic, large...)
	s.alter(holes.Start)
	return s
}

func TestTroubleAtAnyStepLosesNothingAtADeliveryLimitOfTwo(t *testing.T) {
	t.Parallel()
	cases := map[string]func(*testing.T){}
	for name, happen := range map[string]trouble{
		"a lost request": faulting(kafkatest.DropRequest), "a lost reply": faulting(kafkatest.DropReply),
		"an interrupt": interrupt, "a late request": arriveLate, "a member": join,
	} {
		for _, at := range steps {
			for _, exactness := range []position.Exactness{position.Always, position.Never} {
				// Exact states matter only to the read-back of an acknowledgement.
				if exactness == position.Always && at != steps[2] {
					continue
				}
				cases[fmt.Sprintf("%s at %s, exact %t", name, at.name, exactness == position.Always)] = func(t *testing.T) {
					s := largeStory(t, exactness)
					result := happen(s, at)
					require.Greater(t, s.sent(at.api), at.skip, "the step was not reached")
					s.expectTruth(result)
				}
			}
		}
	}
	together(t, cases)
}

func TestWhatAJoiningConsumerTakesIsNotTakenForAGap(t *testing.T) {
	t.Parallel()
	s := largeStory(t, position.Never)
	taken := make(chan []int64, 1)
	s.inject(kafkatest.ShareFetch, 0, kafkatest.Before(func() {
		taken <- s.kafka.Drain(t, s.group, s.topic, 60)[s.partition().String()]
		s.kafka.Produce(t, s.topic, 0, 1)
	}))
	result := s.run(t.Context(), holes)
	require.Equal(t, kafkatest.Span(10, 69), <-taken)
	s.expectNothingDone(result, holes, status.NonEmptyGroup)
	s.expectDelivered([]int64{70})
}

func TestARecordThatAConsumerReleasedJustBeforeIsReportedAtRisk(t *testing.T) {
	t.Parallel()
	s := newStory(t, usual(t), position.Never)
	s.kafka.CreateTopic(t, s.topic, 1, 100)
	s.alter(holes.Start)
	s.inject(kafkatest.ShareFetch, 0, kafkatest.Before(func() {
		s.kafka.ConsumeWith(t, s.group, s.topic, 1, func(int64) kgo.AckStatus { return kgo.AckRelease })
	}))
	result := s.run(t.Context(), holes)
	require.Equal(t, place.SpansOf(10), result.AtRisk)
	require.True(t, result.Err.HasCode(status.InvalidRecordState), "%v", result.Err)
}

func TestLocksAreRenewedThroughALongSession(t *testing.T) {
	t.Parallel()
	s := largeStory(t, position.Always)
	// The third fetch comes after the first one's locks, of 6 s, would have expired.
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.ShareFetch, Group: s.group, Times: 2, Effect: kafkatest.DelayReply(3500 * time.Millisecond)})
	result := s.run(t.Context(), holes)
	require.Nil(t, result.Err)
	s.expectTruth(result)
}

func TestNothingIsFetchedOnceLocksHaveExpired(t *testing.T) {
	t.Parallel()
	s := largeStory(t, position.Always)
	s.inject(kafkatest.ShareFetch, 0, kafkatest.DelayReply(8*time.Second))
	result := s.run(t.Context(), holes)
	s.expectNothingDone(result, holes, status.InvalidRecordState)
	require.EqualValues(t, 1, s.state(s.partition()).DeliveryCount(holes.Start))
	s.expectTruth(result)
}

func TestASlowSessionDoesWithoutRenewalsWhereTheGroupForbidsThem(t *testing.T) {
	t.Parallel()
	s := largeStory(t, position.Always)
	s.forbidRenewals()
	// A renewal is due after a third of the locks' 6 s.
	s.inject(kafkatest.ShareFetch, 0, kafkatest.DelayReply(2100*time.Millisecond))
	result := s.run(t.Context(), holes)
	require.Nil(t, result.Err)
	s.expectTruth(result)
}

func TestWhatALateFetchMayGiveUpIsNamed(t *testing.T) {
	t.Parallel()
	s := largeStory(t, position.Always)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	barrier := kafkatest.NewBarrier(t)
	s.inject(kafkatest.ShareFetch, 1, kafkatest.Before(cancel))
	s.inject(kafkatest.ShareFetch, 1, barrier.HoldBefore)
	result := s.run(ctx, holes)

	// The fetch lands once the first one's locks, of 6 s, have expired.
	require.Eventually(t, func() bool { return s.state(s.partition()).DeliveryCount(holes.Start) == 1 }, time.Minute, 100*time.Millisecond)
	barrier.Release()
	<-barrier.Passed()
	require.Eventually(t, func() bool { return s.state(s.partition()).NextUnfinished(0) > holes.Start }, 20*time.Second, 100*time.Millisecond)

	unfinished := place.SpansOf(without(kafkatest.Span(0, int64(len(large)-1)), holes)...)
	left := s.kafka.Offsets(t, s.group)[s.partition().String()].Lag
	delivered := place.SpansOf(s.kafka.Drain(t, s.group, s.topic, int(left))[s.partition().String()]...)
	givenUp := unfinished.Without(delivered)
	require.NotEmpty(t, givenUp)
	require.Equal(t, givenUp, result.AtRisk)
}

func TestNothingIsFetchedOnLocksThatAreAboutToExpireAndCannotBeRenewed(t *testing.T) {
	t.Parallel()
	s := largeStory(t, position.Always)
	s.forbidRenewals()
	s.inject(kafkatest.ShareFetch, 0, kafkatest.DelayReply(5*time.Second))
	result := s.run(t.Context(), holes)
	require.Equal(t, 1, s.sent(kafkatest.ShareFetch))
	require.NotNil(t, result.Err)
	s.expectTruth(result)
}

func (s *story) forbidRenewals() {
	if s.kafka.Version() < "4.3" {
		s.Skip("SKIPPED: a group can forbid renewals only from Kafka 4.3")
	}
	s.kafka.SetGroupConfig(s, s.group, kafka.RenewalSetting, "false")
}
