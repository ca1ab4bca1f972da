package provider_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// These stories apply the docs' examples. The guides show what they print.

var badDeploy = time.Date(2026, 12, 24, 13, 5, 0, 0, time.UTC)

// aroundTheDeploy creates a topic of two partitions. Each has 40 records from before a time, and 60 from after it.
func (s transcript) aroundTheDeploy(topic string, deploy time.Time) {
	s.t.Helper()
	times := make([]time.Time, 100)
	for i := range times {
		times[i] = deploy.Add(time.Duration(i-40) * time.Second)
		if i < 40 {
			times[i] = times[i].Add(-3 * time.Hour)
		}
	}
	s.kafka.CreateTopicWith(s.t, topic, 2, texts{"retention.ms": "-1"})
	s.kafka.ProduceAt(s.t, topic, 0, times...)
	s.kafka.ProduceAt(s.t, topic, 1, times...)
}

func TestGoldenReplayAndUndo(t *testing.T) {
	s := transcribe(newStory(t))
	s.aroundTheDeploy(s.orders, badDeploy)
	s.kafka.SetOffsets(t, s.group, s.orders, 100, 100)

	s.useExample("guides/replay/replay.tf")
	s.planAndApply("replay")
	s.expectStarts(offsets{"ORDERS:0": 40, "ORDERS:1": 40})

	withoutState := transcript{s.otherPipeline(), s.toDocs}
	withoutState.useExample("guides/replay/replay.tf")
	expectExcerpt(t, "already-done", warningsIn(withoutState.printed("plan")))

	s.useExample("guides/rollback/undo.tf")
	s.planAndApply("undo")
	s.expectStarts(offsets{"ORDERS:0": 100, "ORDERS:1": 100})

	// Only Kafka's state topic tells a move forward from consumption.
	if s.kafka.Version() != "" {
		s.Plan().Exits(0).Says(s.named(`Reset "INC-4312" of group "GROUP" has been undone by "INC-4312-undo"`))
	}
}

func TestGoldenSkip(t *testing.T) {
	s := transcribe(newStory(t))
	s.kafka.CreateTopic(t, s.orders, 2, 200)
	s.kafka.SetOffsets(t, s.group, s.orders, 100, 200)

	s.useExample("guides/poison/skip.tf")
	s.planAndApply("skip")
	others := append(kafkatest.Span(100, 136), kafkatest.Span(138, 199)...)
	require.Equal(t, others, s.kafka.Drain(t, s.group, s.orders, len(others))[s.orders+":0"])
}

func TestGoldenFleet(t *testing.T) {
	s := transcribe(newStory(t))
	s.aroundTheDeploy(s.orders, time.Now().Add(-time.Hour))
	groups := []string{s.group, s.group + "-eu", s.group + "-us"}
	for i, group := range groups {
		s.kafka.SetOffsets(t, group, s.orders, 100, int64(100-10*i))
	}

	s.useExample("resources/share_fleet_reset/resource.tf")
	s.planAndApply("fleet")
	for _, group := range groups {
		require.Equal(t, keys(s.story, offsets{"ORDERS:0": 40, "ORDERS:1": 40}), s.kafka.StartOffsets(t, group))
	}
}

func TestGoldenFailover(t *testing.T) {
	primary := transcribe(newStory(t))
	primary.aroundTheDeploy(primary.orders, badDeploy)
	primary.kafka.SetOffsets(t, primary.group, primary.orders, 70, 90)

	s := transcript{primary.backUp(), primary.toDocs}
	var err error
	s.kafka, err = sharedStandby()
	require.NoError(t, err)
	s.journaled()
	s.aroundTheDeploy("primary."+s.orders, badDeploy)
	s.kafka.CreateTopic(t, s.orders, 2, 0)

	s.useExample("guides/failover/failover.tf")
	s.planAndApply("failover")
	starts := s.kafka.StartOffsets(t, s.group)
	require.Len(t, starts, 4)
	require.LessOrEqual(t, starts["primary."+s.orders+":0"], int64(70))
	require.LessOrEqual(t, starts["primary."+s.orders+":1"], int64(90))
}

func TestGoldenRedrive(t *testing.T) {
	s := transcribe(newRedriveStoryAlone(t))
	s.withFinished(2).withLetters(0, 41, 42, 57).withLetters(1, 63)

	// Only Kafka 4.4 has the group's setting that names the topic.
	s.useExample("resources/share_redrive/resource.tf")
	s.WriteFile("resource.tf", strings.Replace(s.ReadFile("resource.tf"), "\n}\n\n", "\n"+s.named(fromTheLetters)+"}\n", 1))
	s.planAndApply("redrive")
	s.expectCopies(copiesIn{0: {41, 42, 57}, 1: {63}})
}
