package monitor

import (
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/deadletter"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

func TestNoLettersInATopicThatMayNotWorkAreNotHealthy(t *testing.T) {
	denied := &status.Error{Code: status.ClusterAuthorizationFailed}
	for name, c := range map[string]struct {
		faults               []deadletter.Fault
		letters              int64
		isDropped, isCounted bool
	}{
		"sound by the defaults":     {nil, 0, false, true},
		"not enabled":               {[]deadletter.Fault{deadletter.NotEnabled}, 0, true, false},
		"missing":                   {[]deadletter.Fault{deadletter.NoSuchTopic}, 0, false, false},
		"a prefix that Kafka takes": {[]deadletter.Fault{deadletter.WrongPrefix}, 3, false, true},
	} {
		reading := deadLetterReading{
			settings: map[string]kafka.GroupSettings{"g": {Settings: map[string]kafka.Setting{deadletter.TopicSetting: {Value: "letters"}}}},
			verdicts: map[string]deadletter.Verdict{"letters": {Faults: c.faults, Unread: denied}},
			tallies:  map[string]deadletter.Tally{"letters": {Records: map[string]int64{"g": c.letters}}},
		}
		report := Report{Drift: map[string]position.Drift{"g": {}}}

		report.checkDeadLetterSetup(reading)
		report.countDeadLetters(reading, 10)

		require.Equal(t, c.isDropped, len(report.Drift["g"]) > 0, name)
		require.Equal(t, c.isCounted, len(report.DeadLetters) > 0, name)
	}
}

func TestNoLettersInATopicWhoseSettingsWereNotReadAreNoCount(t *testing.T) {
	denied := &status.Error{Code: status.TopicAuthorizationFailed}
	settings := kafka.GroupSettings{Settings: map[string]kafka.Setting{deadletter.TopicSetting: {Value: "dlq.both"}}}
	report := Report{Drift: map[string]position.Drift{"silent": {}, "heard": {}}}

	report.countDeadLetters(deadLetterReading{
		settings: map[string]kafka.GroupSettings{"silent": settings, "heard": settings},
		verdicts: deadletter.Verdicts{"dlq.both": {Unread: denied, IsTopicUnread: true}},
		tallies:  map[string]deadletter.Tally{"dlq.both": {Records: map[string]int64{"heard": 3}}},
	}, 10)

	require.Equal(t, map[string]DeadLetters{"heard": {Topic: "dlq.both", Count: 3}}, report.DeadLetters)
	require.Equal(t, []Unread{{What: DeadLetterCount, Name: "silent", Err: denied}}, report.Unread)
}
