package provider_test

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
)

const invoke = "-invoke=action.share_group_offset_reset.replay"

func TestTheActionResetsOnceForATriggerAndEachTimeWithoutOnTerraform114(t *testing.T) {
	needsCLI(t, "1.14.0", false)
	s := newStory(t).journaled()
	s.seed(s.orders, 100)
	s.useExample("actions/share_group_offset_reset/action.tf")

	s.Apply().Quiet()
	s.Plan(invoke).Warns("60 to replay")
	s.expectWrites(counts{})

	s.Apply(invoke).Exits(0).Warns("is done: 60 replayed, 0 skipped", "undo")
	s.expectStarts(offsets{"ORDERS:0": 40})

	s.Apply(invoke).Exits(0)
	s.expectWrites(counts{"ORDERS:0": 1})

	s.WriteFile("action.tf", strings.Replace(s.ReadFile("action.tf"), "trigger ", "# ", 1))
	s.Apply(invoke).Exits(0).Warns("is done", s.named("ORDERS,0,40"))
	s.Apply(invoke).Exits(0)
	s.expectWrites(counts{"ORDERS:0": 3})
}

func TestTheActionFailsOnAPartialFailureOnTerraform114(t *testing.T) {
	needsCLI(t, "1.14.0", false)
	s := newStory(t)
	s.seed(s.orders, 100)
	s.seed(s.payments, 100)
	s.kafka.DenyTopic(t, kadm.OpRead, s.payments)
	configure := func(target string) {
		s.WriteFile("main.tf", s.named(`action "share_group_offset_reset" "replay" {
		  config {
		    group_id   = "GROUP"
		    all_topics = { `+target+` }
		  }
		}`))
	}

	configure(`to_datetime = "yesterday"`)
	s.Validate().Fails("not a date and time")
	configure(`to = "earliest"`)
	s.Apply(invoke).Fails(s.named("PAYMENTS:0 was not reset: TOPIC_AUTHORIZATION_FAILED"), "invoking it again writes every partition")
	s.expectWrites(counts{"ORDERS:0": 1})
}
