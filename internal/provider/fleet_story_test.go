package provider_test

import (
	"fmt"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
)

const fleetAddress = "share_fleet_reset.test"

// fleet makes the configuration one fleet reset.
func (s *story) fleet(selection, arguments string) *story {
	s.t.Helper()
	s.WriteFile("main.tf", s.named(fmt.Sprintf(
		"data \"share_fleet_plan\" \"test\" {\n%s\n}\nresource \"share_fleet_reset\" \"test\" {\n  plan = data.share_fleet_plan.test.plan\n%s\n}\n", selection, arguments)))
	return s
}

const (
	ofTheStory = "group_pattern = \"^GROUP-\"\n"
	lastMinute = ofTheStory + "all_topics = { by_duration = \"60s\" }\ndirection = \"back_only\"\n"
	backTo40   = ofTheStory + "all_topics = { to_offset = 40 }\n"
	incident1  = "trigger = \"INC-1\"\n"
)

// seedFleet starts some groups at the end of a topic with a record for each of the last 200 half seconds. So
// a time that is resolved later leads to another offset.
func (s *story) seedFleet(count int) (groups []string) {
	s.t.Helper()
	times := make([]time.Time, 200)
	for i := range times {
		times[i] = time.Now().Add(time.Duration(i-len(times)) * time.Second / 2)
	}
	s.kafka.CreateTopic(s.t, s.orders, 1, 0)
	s.kafka.ProduceAt(s.t, s.orders, 0, times...)
	for i := range count {
		groups = append(groups, fmt.Sprintf("%s-%02d", s.group, i))
		s.kafka.SetOffsets(s.t, groups[i], s.orders, 200)
	}
	return groups
}

// expectFleetWrites checks how often each group was written, and returns the offsets that were.
func (s *story) expectFleetWrites(groups []string, times int) (written map[int64]int) {
	s.t.Helper()
	written = map[int64]int{}
	for _, group := range groups {
		writes := s.kafka.WriteLog(group)
		require.Len(s.t, writes, times, group)
		if times > 0 {
			written[writes[times-1].Offset]++
		}
	}
	return written
}

type fleetState struct {
	Outcomes          texts
	Errors            map[string]texts
	Complete          bool
	Replayed, Skipped *int64
}

func (s *story) fleetResults() fleetState {
	s.t.Helper()
	return clitest.Attributes[fleetState](s.Workspace, fleetAddress)
}
