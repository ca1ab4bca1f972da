package fleet_test

import (
	"context"
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clienttest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/fleet"
	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

const (
	timeout = 2 * time.Minute
	// manyGroups are several times as many as are checked or written at once.
	manyGroups = 4*reset.WaveSize + 2
)

func newEngine(f clienttest.Fixture) *fleet.Engine {
	offsets, kept := shareoffsets.New(f.Client), journal.New(f.Client, journal.DefaultTopic, "ada")
	resets := reset.NewEngine(f.Client, offsets, position.NewReader(f.Client, offsets, position.Never), kept, wording.Cause, time.Now)
	return &fleet.Engine{Cluster: f.Client, Resets: resets, Journal: kept}
}

// planMany starts the groups at offset 50 of payments, and plans to give them a target.
func planMany(f clienttest.Fixture, target request.Target) fleet.Job {
	for i := range manyGroups {
		f.Kafka.SetOffsets(f, fmt.Sprintf("many-%03d", i), "payments", 50)
	}
	plan, _, err := newEngine(f).Read(f.Context(), fleet.Query{
		Selection: fleet.Selection{Pattern: regexp.MustCompile("^many-")},
		Spec:      request.Spec{AllTopics: new(request.WholeTopic(target))},
		Screen:    func([]string) kafka.Failures { return nil },
		Budget:    timeout,
	})
	require.NoError(f, err)
	return fleet.Job{Plan: plan, Trigger: "INC-1", Budget: timeout}
}

func timeApply(f clienttest.Fixture, job fleet.Job) (fleet.Report, time.Duration) {
	began := time.Now()
	report, err := newEngine(f).Apply(f.Context(), job)
	require.NoError(f, err)
	return report, time.Since(began)
}

func TestAFleetSpendsOneTimeoutOnWhatIsOutOfReach(t *testing.T) {
	for name, silenced := range map[string][]kafkatest.Fault{
		"the journal, from the start":   {{API: kafkatest.Fetch}, {API: kafkatest.Produce}},
		"the journal, for the plan":     {{API: kafkatest.Produce}},
		"the journal, in mid-fleet":     {{API: kafkatest.Produce, Skip: 3}},
		"the groups, in the check":      {{API: kafkatest.Describe}},
		"the groups, once it is passed": {{API: kafkatest.Describe, Skip: manyGroups + 10}},
		"the writes":                    {{API: kafkatest.Alter}},
	} {
		t.Run(name, func(t *testing.T) {
			clienttest.Simulate(t, kafkatest.Options{}, func(f clienttest.Fixture) {
				f.Kafka.CreateTopicWith(f, journal.DefaultTopic, 1, map[string]string{"retention.ms": "-1", "message.timestamp.type": "LogAppendTime"})
				job := planMany(f, request.Target{Kind: request.ToOffset, Number: 40})
				job.Arguments.Continue = true
				for _, fault := range silenced {
					fault.Effect = kafkatest.NewBarrier(f).HoldBefore
					f.Inject(fault)
				}

				report, took := timeApply(f, job)

				require.Less(f, took, timeout*3/2)
				require.Len(f, report.State.Groups, manyGroups)
				require.False(f, report.State.IsComplete())
				require.False(f, report.State.HasWorkLeft(), "what was not written must lapse")
			})
		})
	}
}

func TestAFleetsPreviewSpendsOneTimeoutOnGroupsThatDoNotAnswer(t *testing.T) {
	clienttest.Simulate(t, kafkatest.Options{}, func(f clienttest.Fixture) {
		job := planMany(f, request.Target{Kind: request.ToOffset, Number: 40})
		job.Budget = 20 * time.Second
		f.Inject(kafkatest.Fault{API: kafkatest.DescribeGroup, Effect: kafkatest.NewBarrier(f).HoldBefore})

		began := time.Now()
		_, err := newEngine(f).Preview(f.Context(), job)

		require.ErrorIs(f, err, context.DeadlineExceeded)
		require.Less(f, time.Since(began), job.Budget*3/2)
	})
}

func TestAFleetWatchesItsSourceOnce(t *testing.T) {
	clienttest.Simulate(t, kafkatest.Options{}, func(f clienttest.Fixture) {
		f.Kafka.Commit(f, "source", "payments", 40)
		report, took := timeApply(f, planMany(f, request.Target{Kind: request.FromGroup, Group: "source"}))

		require.True(f, len(report.State.Groups) == manyGroups && report.State.IsComplete())
		require.GreaterOrEqual(f, took, reset.CommitWatch)
		require.Less(f, took, 2*reset.CommitWatch)
	})
}

func TestALapseAdoptsNoSuccessThatItCouldNotCheck(t *testing.T) {
	clienttest.Simulate(t, kafkatest.Options{}, func(f clienttest.Fixture) {
		job := planMany(f, request.Target{Kind: request.ToOffset, Number: 40})
		first, _ := timeApply(f, job)
		require.True(f, first.State.IsComplete())

		// The state is lost, and nothing tells whether the groups still exist.
		f.Inject(kafkatest.Fault{API: kafkatest.Describe, Effect: kafkatest.NewBarrier(f).HoldBefore})
		job.Arguments.Continue = true
		report, _ := timeApply(f, job)

		require.True(f, report.Applied(job).IsError())
		for group, result := range report.State.Groups {
			require.False(f, result.IsSettled(), group)
		}
	})
}

func TestACheckThatHasWaitedForTheJournalIsMadeAgain(t *testing.T) {
	clienttest.Simulate(t, kafkatest.Options{}, func(f clienttest.Fixture) {
		f.Kafka.SetOffsets(f, "billing", "payments", 50)
		resets := newEngine(f).Resets
		back := new(request.WholeTopic(request.Target{Kind: request.ShiftBy, Number: -10}))
		job := reset.Job{Spec: request.Spec{Group: "billing", Trigger: new("INC-1"), AllTopics: back}, Budget: timeout}
		_, err := resets.Apply(f.Context(), job)
		require.NoError(f, err)

		job.Spec.Trigger, job.Spec.NotAfter = new("INC-2"), time.Now().Add(3*time.Second)
		_, err = resets.Preview(f.Context(), job)
		require.NoError(f, err)
		slowly := kafkatest.Before(func() { time.Sleep(4 * time.Second) })
		f.Inject(kafkatest.Fault{API: kafkatest.Fetch, Topic: journal.DefaultTopic, Times: 1, Effect: slowly})
		_, err = resets.Apply(f.Context(), job)

		require.NoError(f, err)
		require.Len(f, f.Kafka.WriteLog("billing"), 1)
	})
}
