//go:build kafka

package provider_test

import (
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

const (
	byTime      = "match_by = \"time\"\n"
	byOffset    = "match_by = \"offset\"\n"
	createGroup = "create_group = true\n"
)

var restamping = texts{"message.timestamp.type": "LogAppendTime"}

// steady has a time for each second, up to a minute ago.
func steady(count int) []time.Time {
	times := make([]time.Time, count)
	first := ago(time.Minute + time.Duration(count)*time.Second)[0]
	for i := range times {
		times[i] = first.Add(time.Duration(i) * time.Second)
	}
	return times
}

// holding creates the story's topic, with a record for each time.
func (s *story) holding(settings texts, times []time.Time) *story {
	s.t.Helper()
	s.kafka.CreateTopicWith(s.t, s.orders, 1, settings)
	s.kafka.ProduceAt(s.t, s.orders, 0, times...)
	return s
}

func (s *story) standingAt(offset int64, times []time.Time) *story {
	s.t.Helper()
	s.holding(nil, times).kafka.SetOffsets(s.t, s.group, s.orders, offset)
	return s
}

// onTheStandby is a pipeline with the story's names, on the other shared cluster.
func (s *story) onTheStandby() *story {
	s.t.Helper()
	standby, err := sharedStandby()
	require.NoError(s.t, err)
	return s.otherPipeline().movedTo(standby)
}

func (s *story) movedTo(cluster *kafkatest.Cluster) *story {
	s.kafka = cluster
	s.WriteFile("provider.tf", clitest.ProviderBlock(cluster))
	return s
}

// backUpFor gives a standby's pipeline the file.
func (s *story) backUpFor(standby *story) {
	s.t.Helper()
	standby.WriteFile("backup.json", s.backUp().ReadFile("backup.json"))
}

func (s *story) failOver(arguments string) clitest.Result {
	s.t.Helper()
	return s.fleet(theBackup+arguments, "trigger = \"GROUP\"\n"+createGroup).Apply()
}

// promisedRepeats is what the plan of a restore by time said.
func (s *story) promisedRepeats(address string) int {
	s.t.Helper()
	type plan struct {
		RepeatsByTime int `json:"repeats_by_time"`
	}
	return clitest.Attributes[struct{ Plan plan }](s.Workspace, address).Plan.RepeatsByTime
}

// expectReceived drains the story's group.
func (s *story) expectReceived(want kafkatest.Received) {
	s.t.Helper()
	records := 0
	for _, offsets := range want {
		records += len(offsets)
	}
	require.EqualValues(s.t, keys(s, want), s.kafka.Drain(s.t, s.group, s.orders, records))
}
