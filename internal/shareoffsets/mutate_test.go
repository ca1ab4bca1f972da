package shareoffsets_test

import (
	"context"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clienttest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// mutation lets one test cover alter and delete. Each changes both topics.
type mutation struct {
	api              kafkatest.API
	orders, payments string
	// turnedAway is the outcome of a top-level code that asks for another coordinator.
	turnedAway string
	run        func(ctx context.Context, f fixture, timeout time.Duration) (summary, error)
}

var alter = mutation{kafkatest.Alter, "orders:0", "payments:0", "failed", func(ctx context.Context, f fixture, timeout time.Duration) (summary, error) {
	results, err := f.offsets.Alter(ctx, group, map[names.Key]int64{orders0: 40, payments0: 50}, timeout, nil)
	return outcomes(results), err
}}

var deletion = mutation{kafkatest.Delete, "orders", "payments", "unknown", func(ctx context.Context, f fixture, timeout time.Duration) (summary, error) {
	results, err := f.offsets.Delete(ctx, group, []string{"orders", "payments"}, timeout, nil)
	return outcomes(results), err
}}

func forBoth(t *testing.T, test func(f fixture, m mutation)) {
	t.Helper()
	for name, m := range map[string]mutation{"alter": alter, "delete": deletion} {
		t.Run(name, func(t *testing.T) { simulate(t, func(f fixture) { test(f, m) }) })
	}
}

func (m mutation) expect(f fixture, orders, payments string) {
	f.Helper()
	results, err := m.run(f.Context(), f, budget)
	require.NoError(f, err)
	assert.Equal(f, summary{m.orders: orders, m.payments: payments}, results)
}

func (m mutation) expectWrites(f fixture, orders, payments int) {
	f.Helper()
	applied := f.Kafka.Writes(group)
	assert.Equal(f, []int{orders, payments}, []int{applied[m.orders], applied[m.payments]}, "writes applied")
}

func TestALostReplyNamesTheBrokerAndDoesNotBlameSASL(t *testing.T) {
	simulate(t, func(f fixture) {
		f.Kafka.Inject(f, kafkatest.Fault{API: kafkatest.Alter, Effect: kafkatest.DropReply})
		results, err := f.offsets.Alter(f.Context(), group, map[names.Key]int64{orders0: 40}, budget, nil)
		require.NoError(f, err)
		assert.Contains(f, results[orders0].Err.Message, f.Kafka.Addresses()[f.Kafka.Coordinator(f, group)])
		assert.NotContains(f, results[orders0].Err.Message, "SASL")
	})
}

func TestWhatEachFaultMakesOfAMutation(t *testing.T) {
	const ok = "succeeded"
	type fault = kafkatest.Fault
	once := func(effect kafkatest.Effect) fault { return fault{Topic: "orders", Times: 1, Effect: effect} }
	for name, c := range map[string]struct {
		faults           []fault
		orders, payments string

		requests int
		writes   [2]int
	}{
		"no fault":               {nil, ok, ok, 1, [2]int{1, 1}},
		"one entity refused":     {[]fault{once(kafkatest.Reject(kerr.TopicAuthorizationFailed))}, "failed TOPIC_AUTHORIZATION_FAILED", ok, 1, [2]int{0, 1}},
		"another retriable code": {[]fault{once(kafkatest.Reject(kerr.NotLeaderForPartition))}, "unknown NOT_LEADER_FOR_PARTITION", ok, 1, [2]int{0, 1}},
		"whole request refused":  {[]fault{{Effect: kafkatest.Reject(kerr.GroupAuthorizationFailed)}}, "failed GROUP_AUTHORIZATION_FAILED", "failed GROUP_AUTHORIZATION_FAILED", 1, [2]int{}},

		"coordinator moved":      {[]fault{{Times: 2, Effect: kafkatest.Reject(kerr.NotCoordinator)}}, ok, ok, 3, [2]int{1, 1}},
		"coordinator loading":    {[]fault{{Times: 1, Effect: kafkatest.Reject(kerr.CoordinatorLoadInProgress)}}, ok, ok, 2, [2]int{1, 1}},
		"one entity turned away": {[]fault{once(kafkatest.Reject(kerr.CoordinatorNotAvailable))}, ok, ok, 2, [2]int{1, 1}},
		"a final error stands": {
			[]fault{once(kafkatest.Reject(kerr.NotCoordinator)), {Topic: "payments", Times: 1, Effect: kafkatest.Reject(kerr.InvalidRequest)}},
			ok, "unknown INVALID_REQUEST", 2, [2]int{1, 0},
		},

		"entry omitted":  {[]fault{once(kafkatest.Omit)}, "unknown UNKNOWN_SERVER_ERROR", ok, 1, [2]int{1, 1}},
		"entry repeated": {[]fault{once(kafkatest.Repeat)}, "unknown UNKNOWN_SERVER_ERROR", ok, 1, [2]int{1, 1}},
		"entry added":    {[]fault{{Effect: kafkatest.AddStrangers}}, ok, ok, 1, [2]int{1, 1}},

		"reply lost":            {[]fault{once(kafkatest.DropReply)}, "unknown NETWORK_EXCEPTION", "unknown NETWORK_EXCEPTION", 1, [2]int{1, 1}},
		"request lost":          {[]fault{once(kafkatest.DropRequest)}, "unknown NETWORK_EXCEPTION", "unknown NETWORK_EXCEPTION", 1, [2]int{}},
		"reply garbled":         {[]fault{once(kafkatest.GarbleReply)}, "unknown NETWORK_EXCEPTION", "unknown NETWORK_EXCEPTION", 1, [2]int{1, 1}},
		"reply slower than kgo": {[]fault{once(kafkatest.DelayReply(100 * time.Second))}, ok, ok, 1, [2]int{1, 1}},

		"entity timed out":  {[]fault{once(kafkatest.FailAfterApplying(kerr.RequestTimedOut))}, "unknown REQUEST_TIMED_OUT", ok, 1, [2]int{1, 1}},
		"entity cut off":    {[]fault{once(kafkatest.FailAfterApplying(kerr.NetworkException))}, "unknown NETWORK_EXCEPTION", ok, 1, [2]int{1, 1}},
		"request timed out": {[]fault{{Effect: kafkatest.FailAfterApplying(kerr.RequestTimedOut)}}, "unknown REQUEST_TIMED_OUT", "unknown REQUEST_TIMED_OUT", 1, [2]int{1, 1}},
	} {
		t.Run(name, func(t *testing.T) {
			forBoth(t, func(f fixture, m mutation) {
				for _, fault := range c.faults {
					fault.API = m.api
					f.Inject(fault)
				}
				m.expect(f, c.orders, c.payments)
				m.expectWrites(f, c.writes[0], c.writes[1])
				assert.Len(f, f.Kafka.Requests(m.api, group), c.requests)
				assert.Len(f, f.Kafka.Requests(kafkatest.FindCoordinator, group), c.requests, "each try finds the coordinator again")
			})
		})
	}
}

func TestAnUnavailableCoordinatorIsACertainRefusalOnlyForAWholeAlter(t *testing.T) {
	unavailable := kafkatest.Reject(kerr.CoordinatorNotAvailable)
	t.Run("top level", func(t *testing.T) {
		forBoth(t, func(f fixture, m mutation) {
			f.Inject(kafkatest.Fault{API: m.api, Effect: unavailable})
			start := time.Now()
			m.expect(f, m.turnedAway+" COORDINATOR_NOT_AVAILABLE", m.turnedAway+" COORDINATOR_NOT_AVAILABLE")
			assert.InDelta(f, 45, time.Since(start).Seconds(), 2, "the retries are bounded")
		})
	})
	t.Run("one entity", func(t *testing.T) {
		forBoth(t, func(f fixture, m mutation) {
			f.Inject(kafkatest.Fault{API: m.api, Topic: "orders", Effect: unavailable})
			m.expect(f, "unknown COORDINATOR_NOT_AVAILABLE", "succeeded")
			m.expectWrites(f, 0, 1)
		})
	})
	t.Run("a later refusal does not clear the doubt", func(t *testing.T) {
		forBoth(t, func(f fixture, m mutation) {
			memberJoins := func() { f.Inject(kafkatest.Fault{API: m.api, Effect: kafkatest.Reject(kerr.NonEmptyGroup)}) }
			f.Inject(kafkatest.Fault{API: m.api, Times: 1, Effect: kafkatest.After(memberJoins)})
			f.Inject(kafkatest.Fault{API: m.api, Topic: "orders", Times: 1, Effect: unavailable})
			m.expect(f, "unknown COORDINATOR_NOT_AVAILABLE", "succeeded")
		})
	})
}

func TestATopLevelErrorIsCopiedWithItsMessageAndACL(t *testing.T) {
	simulate(t, func(f fixture) {
		f.Inject(kafkatest.Fault{API: kafkatest.Delete, Effect: kafkatest.Reject(kerr.GroupAuthorizationFailed)})
		results, err := f.offsets.Delete(f.Context(), group, []string{"orders", "payments"}, budget, nil)
		require.NoError(f, err)
		want := &status.Error{Code: status.GroupAuthorizationFailed, Message: kafkatest.FaultMessage, ACL: status.ACL{Operation: "DELETE", Resource: "group", Name: "workers"}}
		assert.Equal(f, want, results["orders"].Err)
		assert.Equal(f, want, results["payments"].Err)
	})
}

func TestABadOrEmptyMutationSendsNothing(t *testing.T) {
	simulate(t, func(f fixture) {
		type offsets = map[names.Key]int64
		alter := func(group string, offsets offsets, timeout time.Duration) error {
			_, err := f.offsets.Alter(f.Context(), group, offsets, timeout, nil)
			return err
		}
		remove := func(group string, timeout time.Duration, topics ...string) error {
			_, err := f.offsets.Delete(f.Context(), group, topics, timeout, nil)
			return err
		}
		for i, err := range []error{
			alter(" ", offsets{orders0: 1}, budget),
			alter(group, offsets{orders0: 1, orders1: -1}, budget),
			alter(group, offsets{{Topic: "orders", Partition: -1}: 1}, budget),
			alter(group, offsets{{Topic: "ord/ers"}: 1}, budget),
			alter(group, offsets{orders0: 1}, -1),
			remove("", budget, "orders"),
			remove(group, budget, "orders", ""),
			remove(group, budget, "orders", "payments", "orders"),
			remove(group, -1, "orders"),
		} {
			assert.ErrorIs(f, err, kafka.ErrInvalid, "case %d", i)
		}
		assert.NoError(f, alter(group, nil, budget))
		assert.NoError(f, remove(group, budget))
		f.expectNoTraffic()
	})
}

func TestAMutationSurvivesLosingItsCoordinatorBeforehand(t *testing.T) {
	for name, outage := range outages {
		t.Run(name, func(t *testing.T) {
			forBoth(t, func(f fixture, m mutation) {
				f.loseCoordinator(outage)
				m.expect(f, "succeeded", "succeeded")
				m.expectWrites(f, 1, 1)
			})
		})
	}
}

func TestAMutationThatCannotBeSentIsNotUnknown(t *testing.T) {
	t.Run("coordinator down", func(t *testing.T) {
		forBoth(t, func(f fixture, m mutation) {
			f.Kafka.Kill(f, f.Kafka.Coordinator(f, group))
			m.expect(f, "not_attempted NETWORK_EXCEPTION", "not_attempted NETWORK_EXCEPTION")
		})
	})
	t.Run("API missing", func(t *testing.T) {
		forBoth(t, func(f fixture, m mutation) {
			f.Kafka.HideAPI(f.Kafka.Coordinator(f, group), m.api)
			m.expect(f, "failed UNSUPPORTED_VERSION", "failed UNSUPPORTED_VERSION")
		})
	})
}

func TestKafka41sEmptySuccessIsNoSuccess(t *testing.T) {
	simulateWith(t, kafkatest.Options{Imitate: "4.1"}, func(f fixture) {
		alter.expect(f, "unknown UNKNOWN_SERVER_ERROR", "unknown UNKNOWN_SERVER_ERROR")
	})
}

func TestAMutationCutShortSaysHowFarItGot(t *testing.T) {
	const after = 20 * time.Second
	for name, c := range map[string]struct {
		fault func(m mutation, hold kafkatest.Effect) kafkatest.Fault
		// These get the code of the cancellation or the expiry.
		orders, payments func(code string) string
	}{
		"during discovery": {
			func(_ mutation, hold kafkatest.Effect) kafkatest.Fault {
				return kafkatest.Fault{API: kafkatest.FindCoordinator, Effect: hold}
			},
			func(code string) string { return "not_attempted " + code },
			func(code string) string { return "not_attempted " + code },
		},
		"after sending": {
			func(m mutation, hold kafkatest.Effect) kafkatest.Fault {
				return kafkatest.Fault{API: m.api, Effect: hold}
			},
			func(code string) string { return "unknown " + code },
			func(code string) string { return "unknown " + code },
		},
		"between retries": {
			func(m mutation, _ kafkatest.Effect) kafkatest.Fault {
				return kafkatest.Fault{API: m.api, Topic: "orders", Effect: kafkatest.Reject(kerr.NotCoordinator)}
			},
			func(string) string { return "unknown NOT_COORDINATOR" },
			func(string) string { return "succeeded" },
		},
	} {
		for _, code := range []string{"CANCELLED", "REQUEST_TIMED_OUT"} {
			t.Run(name+"/"+code, func(t *testing.T) {
				forBoth(t, func(f fixture, m mutation) {
					f.Inject(c.fault(m, kafkatest.NewBarrier(f).HoldAfter))
					ctx, cancel := context.WithCancel(f.Context())
					defer cancel()
					timeout := after
					if code == "CANCELLED" {
						timeout = budget
						time.AfterFunc(after, cancel)
					}

					start := time.Now()
					results, err := m.run(ctx, f, timeout)
					require.NoError(f, err)
					assert.Equal(f, after, time.Since(start))
					assert.Equal(f, summary{m.orders: c.orders(code), m.payments: c.payments(code)}, results)
					assert.LessOrEqual(f, f.Kafka.Writes(group)[m.payments], 1)
				})
			})
		}
	}
}

func TestAMutationWithNoTimeSendsNothing(t *testing.T) {
	forBoth(t, func(f fixture, m mutation) {
		results, err := m.run(f.Context(), f, 0)
		require.NoError(f, err)
		assert.Equal(f, summary{m.orders: "not_attempted REQUEST_TIMED_OUT", m.payments: "not_attempted REQUEST_TIMED_OUT"}, results)

		cancelled, cancel := context.WithCancel(f.Context())
		cancel()
		_, err = m.run(cancelled, f, budget)
		assert.ErrorIs(f, err, context.Canceled)
		f.expectNoTraffic()
	})
}

// Telling "never sent" from "maybe sent" leans on when kgo serializes a request. This
// races cancellation against real sockets, to notice if a new kgo changes that.
func TestWhatIsNotAttemptedNeverArrives(t *testing.T) {
	f := newFixture(clienttest.Seed(t, kafkatest.New(t, kafkatest.Options{})))
	random := rand.New(rand.NewPCG(1, 2))
	reported := map[int64]status.Outcome{}
	seen := map[status.Outcome]int{}

	// The delay homes in on the moment of sending, however fast the machine is.
	delay := time.Millisecond
	for offset := range int64(600) {
		ctx, cancel := context.WithCancel(t.Context())
		timer := time.AfterFunc(delay/2+time.Duration(random.Int64N(int64(delay))), cancel)
		results, err := f.offsets.Alter(ctx, group, map[names.Key]int64{orders0: offset}, budget, nil)
		timer.Stop()
		cancel()
		if reported[offset] = results[orders0].Outcome; err != nil {
			reported[offset] = status.NotAttempted
		}
		if seen[reported[offset]]++; reported[offset] == status.NotAttempted {
			delay += delay / 10
		} else {
			delay = max(delay-delay/10, time.Microsecond)
		}
	}
	f.Client.Close()
	require.Eventually(t, func() bool { return f.Kafka.Connections().Open == 0 }, time.Minute, time.Millisecond)

	arrived := map[int64]int{}
	for _, write := range f.Kafka.WriteLog(group) {
		arrived[write.Offset]++
	}
	for offset, outcome := range reported {
		allowed := map[status.Outcome][]int{status.NotAttempted: {0}, status.Unknown: {0, 1}, status.Succeeded: {1}}
		assert.Contains(t, allowed[outcome], arrived[offset], "arrivals of a request reported as %s", outcome)
	}
	assert.NotZero(t, seen[status.NotAttempted])
	assert.NotZero(t, seen[status.Unknown]+seen[status.Succeeded])
}

func TestARefusalKeepsItsCodeWhenTheRetryCannotBeSent(t *testing.T) {
	forBoth(t, func(f fixture, m mutation) {
		discoveryHangs := func() {
			f.Inject(kafkatest.Fault{API: kafkatest.FindCoordinator, Effect: kafkatest.NewBarrier(f).HoldBefore})
		}
		f.Inject(kafkatest.Fault{API: m.api, Effect: kafkatest.After(discoveryHangs)})
		f.Inject(kafkatest.Fault{API: m.api, Effect: kafkatest.Reject(kerr.NotCoordinator)})
		m.expect(f, m.turnedAway+" NOT_COORDINATOR", m.turnedAway+" NOT_COORDINATOR")
	})
}
