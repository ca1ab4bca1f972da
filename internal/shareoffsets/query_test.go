package shareoffsets_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

func TestEachGroupGetsItsOwnSelection(t *testing.T) {
	simulate(t, func(f fixture) {
		f.Kafka.SetOffsets(f, "narrow", "orders", 1, 2)
		results := f.query(map[string]shareoffsets.Selection{
			group:     {},
			"narrow":  shareoffsets.Only(orders1),
			"nothing": shareoffsets.Only(),
			"missing": shareoffsets.All(),
		})
		assert.Equal(f, seeded, rows(results[group]), "the zero selection is all")
		assert.Equal(f, shareoffsets.Offset{Start: 10, Lag: 90}, results[group].Partitions[orders0])
		assert.Equal(f, summary{"orders:1": "2"}, rows(results["narrow"]))
		assert.Empty(f, rows(results["nothing"]))
		assert.Empty(f, f.Kafka.Requests(kafkatest.FindCoordinator, "nothing"))
		assert.Empty(f, rows(results["missing"]), "a group without offsets is an empty success")
		assert.Empty(f, f.Kafka.Writes(group))

		one, err := f.offsets.QueryGroup(f.Context(), "narrow", shareoffsets.Only(orders0), budget)
		require.NoError(f, err)
		assert.Equal(f, summary{"orders:0": "1"}, rows(one))
	})
}

func TestAnEmptyQueryNeedsNoBrokerAndNoTime(t *testing.T) {
	simulate(t, func(f fixture) {
		for _, groups := range []map[string]shareoffsets.Selection{nil, only()} {
			results, err := f.offsets.Query(f.Context(), shareoffsets.Query{Groups: groups})
			require.NoError(f, err)
			assert.Len(f, results, len(groups))
		}

		cancelled, cancel := context.WithCancel(f.Context())
		cancel()
		_, err := f.offsets.Query(cancelled, shareoffsets.Query{})
		assert.ErrorIs(f, err, context.Canceled)

		_, err = f.offsets.Query(f.Context(), shareoffsets.Query{Groups: all(group)})
		assert.ErrorIs(f, err, context.DeadlineExceeded, "a zero budget has expired")
		f.expectNoTraffic()
	})
}

func TestABadQueryIsRefusedBeforeAnythingIsSent(t *testing.T) {
	simulate(t, func(f fixture) {
		for want, query := range map[string]shareoffsets.Query{
			"empty or blank":      {Groups: all("", group), Timeout: budget},
			`group " \t"`:         {Groups: all(" \t"), Timeout: budget},
			"not a topic name":    {Groups: only(names.Key{Topic: "a b"}), Timeout: budget},
			`".." is not`:         {Groups: only(names.Key{Topic: ".."}), Timeout: budget},
			"negative number":     {Groups: only(names.Partition("orders", -1)), Timeout: budget},
			"named twice":         {Groups: only(orders0, orders1, orders0), Timeout: budget},
			"timeout must not be": {Timeout: -1},
			"number of groups":    {GroupsPerRequest: -1},
		} {
			_, err := f.offsets.Query(f.Context(), query)
			assert.ErrorIs(f, err, kafka.ErrInvalid)
			assert.ErrorContains(f, err, want)
		}
		f.expectNoTraffic()
	})
}

func TestPartitionErrorsAreReturnedAndNotRetried(t *testing.T) {
	simulate(t, func(f fixture) {
		f.Inject(kafkatest.Fault{API: kafkatest.Describe, Topic: "orders", Partitions: []int32{1}, Times: 1, Effect: kafkatest.Reject(kerr.NotLeaderForPartition)})
		result := f.query(all(group))[group]
		assert.Equal(f, summary{"orders:0": "10", "orders:1": "NOT_LEADER_FOR_PARTITION", "payments:0": "30"}, rows(result))
		assert.Equal(f, kafkatest.FaultMessage, result.Partitions[orders1].Err.Message)
		assert.EqualValues(f, place.None, result.Partitions[orders1].Start, "Kafka's 0 beside an error is no offset")
		assert.EqualValues(f, place.None, result.TotalLag())
		assert.Len(f, f.Kafka.Requests(kafkatest.Describe, group), 1)

		followUp := f.query(map[string]shareoffsets.Selection{group: result.Failed()})
		assert.Equal(f, summary{"orders:1": "20"}, rows(followUp[group]))
	})
}

func TestAnErrorCodeFromTheFutureKeepsItsNumber(t *testing.T) {
	simulate(t, func(f fixture) {
		f.Inject(kafkatest.Fault{API: kafkatest.Describe, Group: group, Effect: kafkatest.Reject(&kerr.Error{Code: 999})})
		result := f.query(all(group))[group]
		assert.EqualError(f, result.Err, "ERROR_CODE_999: "+kafkatest.FaultMessage)
		assert.Nil(f, result.Partitions)
	})
}

func TestAMalformedDescribeIsNeverASuccess(t *testing.T) {
	const broken = "UNKNOWN_SERVER_ERROR"
	selected := only(orders0, payments0)
	for name, c := range map[string]struct {
		fault  kafkatest.Fault
		groups map[string]shareoffsets.Selection
		want   summary
	}{
		"group omitted":        {kafkatest.Fault{Group: group, Effect: kafkatest.Omit}, all(group), summary{"group": broken}},
		"group repeated":       {kafkatest.Fault{Group: group, Effect: kafkatest.Repeat}, all(group), summary{"group": broken}},
		"coordinator omitted":  {kafkatest.Fault{API: kafkatest.FindCoordinator, Group: group, Effect: kafkatest.Omit}, all(group), summary{"group": broken}},
		"partition omitted":    {kafkatest.Fault{Topic: "orders", Effect: kafkatest.Omit}, selected, summary{"orders:0": broken, "payments:0": "30"}},
		"partition repeated":   {kafkatest.Fault{Topic: "orders", Effect: kafkatest.Repeat}, selected, summary{"orders:0": broken, "payments:0": "30"}},
		"repeated among all":   {kafkatest.Fault{Topic: "payments", Effect: kafkatest.Repeat}, all(group), summary{"orders:0": "10", "orders:1": "20", "payments:0": broken}},
		"strangers are unseen": {kafkatest.Fault{Effect: kafkatest.AddStrangers}, selected, summary{"orders:0": "10", "payments:0": "30"}},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(f fixture) {
				if c.fault.API == 0 {
					c.fault.API = kafkatest.Describe
				}
				f.Inject(c.fault)
				assert.Equal(f, c.want, rows(f.query(c.groups)[group]))
			})
		})
	}
}

func TestCoordinatorsGetOneRequestEachInParallel(t *testing.T) {
	simulate(t, func(f fixture) {
		groups := f.fleet(30)
		f.Inject(kafkatest.Fault{API: kafkatest.Describe, Effect: kafkatest.DelayReply(time.Second)})
		start := time.Now()
		f.query(groups)
		assert.Equal(f, time.Second, time.Since(start))

		requests := f.Kafka.Requests(kafkatest.Describe, "")
		require.Len(f, requests, 3)
		for _, request := range requests {
			for _, id := range request.Groups {
				assert.Equal(f, f.Kafka.Coordinator(f, id), request.Node)
			}
		}
	})
}

func TestCappedRequestsShareOneConnectionToEachBroker(t *testing.T) {
	simulate(t, func(f fixture) {
		results, err := f.offsets.Query(f.Context(), shareoffsets.Query{Groups: f.fleet(120), Timeout: budget, GroupsPerRequest: 2})
		require.NoError(f, err)
		assert.Equal(f, summary{"orders:0": "17"}, rows(results["fleet-117"]))
		f.query(all(group))

		connections := map[int64]bool{}
		for _, request := range f.Kafka.Requests(kafkatest.Describe, "") {
			assert.LessOrEqual(f, len(request.Groups), 2)
			connections[request.Connection] = true
		}
		assert.Len(f, connections, 3)
	})
}

func TestCappedRequestsArePipelined(t *testing.T) {
	simulate(t, func(f fixture) {
		groups := f.fleet(30)
		barrier := kafkatest.NewBarrier(f)
		f.Inject(kafkatest.Fault{API: kafkatest.Describe, Effect: barrier.HoldAfter})

		// The client leaves before any reply, so the broker sees only what was sent ahead.
		_, err := f.offsets.Query(f.Context(), shareoffsets.Query{Groups: groups, Timeout: time.Second, GroupsPerRequest: 1})
		require.ErrorIs(f, err, context.DeadlineExceeded)
		assert.Equal(f, 30, f.Kafka.Arrived(kafkatest.Describe))
	})
}

func TestKafka41HasNoLag(t *testing.T) {
	simulateWith(t, kafkatest.Options{Imitate: "4.1"}, func(f fixture) {
		result := f.query(all(group))[group]
		assert.Equal(f, shareoffsets.Offset{Start: 10, Lag: place.None}, result.Partitions[orders0])
		assert.False(f, result.ReportsLag)
	})
}

func TestACoordinatorWithoutTheAPIFailsOnlyItsOwnGroups(t *testing.T) {
	simulate(t, func(f fixture) {
		other := f.Elsewhere()
		f.Kafka.HideAPI(f.Kafka.Coordinator(f, group), kafkatest.Describe)
		results := f.query(all(group, other))
		assert.Equal(f, summary{"group": "UNSUPPORTED_VERSION"}, rows(results[group]))
		assert.Equal(f, summary{"orders:0": "7"}, rows(results[other]))
	})
}

func TestOnlyUnsettledGroupsAreAskedAboutAgain(t *testing.T) {
	for name, effect := range map[string]kafkatest.Effect{
		"coordinator moved": kafkatest.Reject(kerr.NotCoordinator),
		"still loading":     kafkatest.Reject(kerr.CoordinatorLoadInProgress),
		"reply lost":        kafkatest.DropReply,
		"reply garbled":     kafkatest.GarbleReply,
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(f fixture) {
				other := f.Elsewhere()
				f.Inject(kafkatest.Fault{API: kafkatest.Describe, Group: group, Times: 2, Effect: effect})
				f.Inject(kafkatest.Fault{API: kafkatest.FindCoordinator, Group: "denied", Effect: kafkatest.Reject(kerr.GroupAuthorizationFailed)})

				results := f.query(all(group, other, "denied"))
				assert.Equal(f, seeded, rows(results[group]))
				assert.Equal(f, `DESCRIBE on group "denied"`, results["denied"].Err.ACL.String())
				assert.Len(f, f.Kafka.Requests(kafkatest.FindCoordinator, group), 3, "each retry finds the coordinator again")
				assert.Len(f, f.Kafka.Requests(kafkatest.Describe, other), 1)
				assert.Len(f, f.Kafka.Requests(kafkatest.FindCoordinator, "denied"), 1)
			})
		})
	}
}

func TestRetriesOutlastAFailoverAndThenEnd(t *testing.T) {
	simulate(t, func(f fixture) {
		other := f.Elsewhere()
		f.Inject(kafkatest.Fault{API: kafkatest.Describe, Group: group, Effect: kafkatest.Reject(kerr.CoordinatorNotAvailable)})
		start := time.Now()
		results := f.query(all(group, other))
		assert.Equal(f, summary{"group": "COORDINATOR_NOT_AVAILABLE"}, rows(results[group]))
		assert.Equal(f, summary{"orders:0": "7"}, rows(results[other]))
		assert.InDelta(f, 45, time.Since(start).Seconds(), 2)
		assert.Less(f, len(f.Kafka.Requests(kafkatest.Describe, group)), 60, "retries back off")
	})
}

// outages take the group's coordinator away. The others take over 30 s later.
var outages = map[string]func(f fixture, node int32){
	"killed": func(f fixture, node int32) { f.Kafka.Kill(f, node) },
	"frozen": func(f fixture, node int32) { f.Kafka.Freeze(f, node) },
}

func (f fixture) loseCoordinator(outage func(fixture, int32)) {
	node := f.Kafka.Coordinator(f, group)
	outage(f, node)
	failover := time.AfterFunc(30*time.Second, func() { f.Kafka.FailOver(f, node) })
	f.Cleanup(func() { failover.Stop() })
}

func TestAQuerySurvivesLosingItsCoordinator(t *testing.T) {
	for name, outage := range outages {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(f fixture) {
				f.query(all(group))
				f.loseCoordinator(outage)
				assert.Equal(f, seeded, rows(f.query(all(group))[group]))
			})
		})
	}
}

func TestOneSilentBrokerDoesNotHoldUpDiscovery(t *testing.T) {
	simulate(t, func(f fixture) {
		id := group
		if f.Kafka.Coordinator(f, id) == 0 {
			id = f.Elsewhere()
		}
		f.Kafka.Freeze(f, 0)
		start := time.Now()
		assert.Nil(f, f.query(all(id))[id].Err)
		assert.Less(f, time.Since(start), 3*time.Second)
	})
}

func TestASlowButLivingCoordinatorIsWaitedFor(t *testing.T) {
	simulate(t, func(f fixture) {
		f.Inject(kafkatest.Fault{API: kafkatest.Describe, Effect: kafkatest.DelayReply(100 * time.Second)})
		assert.Equal(f, seeded, rows(f.query(all(group))[group]))
		assert.Len(f, f.Kafka.Requests(kafkatest.Describe, group), 1)
	})
}

func TestOneDeadlineCoversEveryStepOfAQuery(t *testing.T) {
	for name, api := range map[string]kafkatest.API{"connecting": kafkatest.Metadata, "discovery": kafkatest.FindCoordinator, "sending": kafkatest.Describe} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(f fixture) {
				other := f.Elsewhere()
				fault := kafkatest.Fault{API: api, Effect: kafkatest.NewBarrier(f).HoldBefore}
				if api == kafkatest.Describe {
					fault.Group = group
				}
				f.Inject(fault)
				query := shareoffsets.Query{Groups: all(group, other), Timeout: 5 * time.Second}

				start := time.Now()
				results, err := f.offsets.Query(f.Context(), query)
				assert.Equal(f, query.Timeout, time.Since(start))
				assert.ErrorIs(f, err, context.DeadlineExceeded)
				assert.NotErrorIs(f, err, context.Canceled)
				assert.Nil(f, results)

				ctx, cancel := context.WithCancel(f.Context())
				time.AfterFunc(time.Second, cancel)
				results, err = f.offsets.Query(ctx, query)
				assert.ErrorIs(f, err, context.Canceled)
				assert.NotErrorIs(f, err, context.DeadlineExceeded)
				assert.Nil(f, results)
			})
		})
	}
}

func TestAnUnreachableClusterIsAQuickError(t *testing.T) {
	for name, outage := range outages {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(f fixture) {
				for node := range int32(3) {
					outage(f, node)
				}
				start := time.Now()
				for range 50 {
					results, err := f.offsets.Query(f.Context(), shareoffsets.Query{Groups: all(group), Timeout: budget})
					var unreachable *kafka.UnreachableError
					require.ErrorAs(f, err, &unreachable)
					assert.Len(f, unreachable.Reasons, 3)
					assert.NotErrorIs(f, err, context.DeadlineExceeded)
					assert.Nil(f, results)
				}
				assert.Less(f, time.Since(start), 15*time.Second, "for all fifty")
			})
		})
	}
}

func TestAQueryStopsAtItsLimit(t *testing.T) {
	simulate(t, func(f fixture) {
		query := shareoffsets.Query{Groups: only(orders0, orders1, payments0), Timeout: budget, MaxPartitions: 2}
		_, err := f.offsets.Query(f.Context(), query)
		assert.ErrorIs(f, err, shareoffsets.ErrTooManyPartitions)
		f.expectNoTraffic()

		query.Groups = all(group)
		_, err = f.offsets.Query(f.Context(), query)
		assert.ErrorIs(f, err, shareoffsets.ErrTooManyPartitions)

		query.MaxPartitions = 3
		_, err = f.offsets.Query(f.Context(), query)
		assert.NoError(f, err)
	})
}

func TestTotalLag(t *testing.T) {
	total := func(lags ...int64) int64 {
		offsets := shareoffsets.GroupOffsets{Partitions: map[names.Key]shareoffsets.Offset{}}
		for i, lag := range lags {
			offsets.Partitions[names.Key{Partition: int32(i)}] = shareoffsets.Offset{Lag: lag}
		}
		return offsets.TotalLag()
	}
	assert.EqualValues(t, 12, total(5, 0, 7))
	assert.EqualValues(t, 5, total(5, -900), "a partition past its log's end hides no other's lag")
	assert.EqualValues(t, place.None, total(5, place.None))
	assert.EqualValues(t, place.None, total())
}
