package provider_test

import (
	"encoding/json"
	"fmt"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

func planBlock(selection string) string {
	return "data \"share_group_offset_plan\" \"test\" {\n  group_id = \"GROUP\"\n" + selection + "\n}\n"
}

// pinned makes the configuration one reset of the story's group, in the pinned form.
func (s *story) pinned(selection, arguments string) *story {
	s.t.Helper()
	s.WriteFile("main.tf", s.named(planBlock(selection)+
		"resource \"share_group_offset_reset\" \"test\" {\n  plan = data.share_group_offset_plan.test.plan\n"+arguments+"\n}\n"))
	return s
}

type pinnedPlan struct {
	GroupID           string `json:"group_id"`
	Offsets           offsets
	Deletes           []string
	Replayed, Skipped *int64
	Problems          texts
}

// plannedReset is a reset as terraform show -json has it.
type plannedReset struct {
	Plan      pinnedPlan
	WillWrite map[string]*int64 `json:"will_write"`
}

const savedPlan = "tfplan"

// save saves a plan that has changes, and returns what a reviewer reads in it.
func (s *story) save() (planned plannedReset) {
	s.t.Helper()
	s.Plan("-out=" + savedPlan).Exits(2)
	shown := s.Shell(fmt.Sprintf(`terraform show -json %s | jq '.resource_changes[] | select(.address == %q).change.after'`, savedPlan, resetAddress))
	require.NoError(s.t, json.Unmarshal([]byte(shown.Exits(0).Output), &planned))
	return planned
}

// applySaved fails the test if Terraform finds fault with the provider.
func (s *story) applySaved() clitest.Result {
	s.t.Helper()
	result := s.Apply(savedPlan)
	require.NotRegexp(s.t, "inconsistent|bug in the provider", result.Output)
	return result
}

func (p plannedReset) offsetsToWrite() offsets {
	written := offsets{}
	for key, offset := range p.WillWrite {
		written[key] = *offset
	}
	return written
}

// release has the group accept all of a topic's partition 0 but for the offsets that
// leave marks, which it releases.
func (s *story) release(topic string, records int, leave func(offset int64) bool) {
	s.t.Helper()
	s.kafka.CreateTopic(s.t, topic, 1, records)
	s.kafka.SetOffsets(s.t, s.group, topic, 0)
	received := s.kafka.ConsumeWith(s.t, s.group, topic, records, func(offset int64) kgo.AckStatus {
		if leave(offset) {
			return kgo.AckRelease
		}
		return kgo.AckAccept
	})
	require.Equal(s.t, kafkatest.Span(0, int64(records-1)), received[topic+":0"], "each record was to be judged once")
}

func below(limit int64) func(int64) bool { return func(offset int64) bool { return offset < limit } }
