//go:build kafka

package provider_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/deadletter"
	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// needsDeadLetters skips a release that has none.
func (s *story) needsDeadLetters() *story {
	s.t.Helper()
	if !s.kafka.HasDeadLetters() {
		s.t.Skipf("SKIPPED: Kafka %s has no dead letters", s.kafka.Version())
	}
	return s
}

// withDeadLetters turns them on in the shared cluster.
func (s *story) withDeadLetters() *story {
	s.t.Helper()
	s.needsDeadLetters()
	enableDeadLetters.Do(func() { s.kafka.EnableDeadLetters(s.t) })
	return s
}

func TestAGroupThatRejectsRecordsIsNotHealthy(t *testing.T) {
	s := newStory(t).withDeadLetters()
	letters, exhausting, sound := "dlq."+s.group, s.group+"-exhausting", s.group+"-sound"
	s.seed(s.orders, 90)
	s.kafka.CreateDeadLetterTopic(t, s.group, letters)
	for group, start := range (offsets{exhausting: 99, sound: 100}) {
		s.kafka.SetOffsets(t, group, s.orders, start)
		s.kafka.SetGroupConfig(t, group, deadletter.TopicSetting, letters)
	}
	s.kafka.SetGroupConfig(t, exhausting, "share.delivery.count.limit", "2")
	s.useReport()
	s.editExample("lag_thresholds", "# lag_thresholds")
	require.True(t, s.applyReport().Healthy)

	s.kafka.ConsumeWith(t, s.group, s.orders, 10, func(int64) kgo.AckStatus { return kgo.AckReject })
	s.kafka.ConsumeWith(t, exhausting, s.orders, 2, func(int64) kgo.AckStatus { return kgo.AckRelease })
	require.Eventually(t, func() bool {
		return s.kafka.Offsets(t, s.group)[s.orders+":0"].Lag+s.kafka.Offsets(t, exhausting)[s.orders+":0"].Lag == 0
	}, time.Minute, 50*time.Millisecond)
	s.expectLetters(letters, exhausting)

	report := s.applyReport()
	require.False(t, report.Healthy)
	require.Equal(t, strings.ReplaceAll(s.named(`| Status | Group | Lag | Behind | Dead letters | Details |
|---|---|--:|--:|--:|---|
| drift | 'GROUP' | 0 | 0 s | 10 | 'dead_letters' |
| drift | 'GROUP-exhausting' | 0 | 0 s | 1 | 'dead_letters' |
| ok | 'GROUP-sound' | 0 | 0 s | 0 |  |
`), "'", "`"), report.markdown)
	require.Contains(t, clitest.Output[string](s.Workspace, "prometheus"), s.named("share_group_dead_letters{group=\"GROUP\"} 10\n"))
	require.Equal(t, new(int64(10)), report.Groups[0].DeadLetters)

	grant := s.kafka.DenyTopic(t, kadm.OpRead, letters)
	report = s.applyReport()
	require.False(t, report.Healthy)
	require.Contains(t, report.markdown, "**Dead letters were not read for 3 of 3 groups.**")
	require.Contains(t, report.markdown, s.named("| unknown | `GROUP` | 0 | 0 s | not read |"))
	s.look(`dead_letters_within = "1h"`).applied.Warns("was not read", fmt.Sprintf("READ on topic %q", letters))

	grant()
	s.kafka.DenyGroup(t, kadm.OpDescribeConfigs, sound)
	s.editExample("# lag_thresholds", "max_dead_letters = 10\n#")
	report = s.applyReport()
	require.False(t, report.Healthy)
	require.Contains(t, report.markdown, "**Dead letters were not read for 1 of 3 groups.**")
	require.Contains(t, report.markdown, s.named("| ok | `GROUP` | 0 | 0 s | 10 |"))
}

// expectLetters holds the parser to what Kafka has written: offsets 90 to 99 rejected, and another group's 99 delivered twice.
func (s *story) expectLetters(topic, exhausting string) {
	s.t.Helper()
	source := names.Partition(s.orders, 0)
	want := []deadletter.Letter{{Group: exhausting, Source: source, Offset: 99, Deliveries: 2, Reason: deadletter.OutOfDeliveries}}
	for _, offset := range kafkatest.Span(90, 99) {
		want = append(want, deadletter.Letter{Group: s.group, Source: source, Offset: offset, Deliveries: 1, Reason: deadletter.Rejected})
	}
	var parsed []deadletter.Letter
	for _, headers := range s.kafka.Headers(s.t, topic) {
		letter, err := deadletter.Parse(kafka.Record{Headers: headers})
		require.NoError(s.t, err)
		parsed = append(parsed, letter)
	}
	require.ElementsMatch(s.t, want, parsed)
}

// Each poll takes 25 s and comes from one partition, so for most of a minute nothing moves in two of the three.
func TestASlowJavaConsumerIsNotStalledAndAHungOneIs(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 3, 0)
	for batch := range int32(30) {
		s.kafka.Produce(t, s.orders, batch%3, 100)
	}
	hung := s.group + "-hung"
	s.kafka.SetOffsets(t, s.group, s.orders, 0, 0, 0)
	s.kafka.SetOffsets(t, hung, s.orders, 0, 0, 0)
	s.kafka.WorkWithJava(t, hung, s.orders, time.Hour)
	s.kafka.WorkWithJava(t, s.group, s.orders, 50*time.Millisecond)

	results := s.look(`observe_for = "2s"`).Results
	require.Empty(t, results[s.group].Drift)
	require.Nil(t, results[s.group].FinishRate, "2 s are too short to tell")
	require.Nil(t, results[s.group].SecondsToCatchUp)
	require.Equal(t, keys(s, findings{"ORDERS:0": {"stalled"}, "ORDERS:1": {"stalled"}, "ORDERS:2": {"stalled"}}), results[hung].Drift)
}

func TestTheReportTellsWhenABacklogWillBeGone(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 0)
	for range 25 {
		s.kafka.Produce(t, s.orders, 0, 2000)
	}
	s.kafka.SetOffsets(t, s.group, s.orders, 0)
	s.useModuleExample("drift/time-report/main.tf")
	s.kafka.KeepPace(t, s.group, s.orders, 500, 1000)

	report := s.applyReport()

	group, lag := report.Groups[0], s.kafka.Offsets(t, s.group)[s.orders+":0"].Lag
	t.Logf("with a lag of %d afterwards:\n%s", lag, report.markdown)
	require.NotContains(t, report.markdown, "unknown")
	require.Empty(t, group.Drift)
	require.InEpsilon(t, 500, *group.ArrivalRate, 0.2)
	require.InEpsilon(t, 1000, *group.FinishRate, 0.2)
	require.InEpsilon(t, float64(lag)/500, *group.SecondsToCatchUp, 0.2)
	require.Contains(t, report.markdown, fmt.Sprintf("| %g | %g | in %d s |", *group.ArrivalRate, *group.FinishRate, *group.SecondsToCatchUp))
	gauges := clitest.Output[string](s.Workspace, "prometheus")
	for name, value := range map[string]float64{"arrival_rate": *group.ArrivalRate, "finish_rate": *group.FinishRate, "catch_up_seconds": float64(*group.SecondsToCatchUp)} {
		require.Contains(t, gauges, fmt.Sprintf("share_group_%s{group=%q} %g\n", name, s.group, value))
	}
}
