package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

type findings = map[string][]string

// resetTo40 is the reset whose drift the tests watch.
func (s *story) resetTo40() {
	s.t.Helper()
	s.seed(s.orders, 100)
	s.reset(`topics = { ORDERS = { to_offset = 40 } }`).Apply().Exits(0)
}

func (s *story) expectDrift(key, finding string) {
	s.t.Helper()
	place := s.named(key)
	if key == "*" {
		place = s.group
	}
	s.Plan("-refresh-only").Exits(2).Warns("Drift in", place, finding)
	// A normal apply saves the finding, and has nothing to change.
	require.Contains(s.t, s.Apply().Exits(0).Messages, "Apply complete! Resources: 0 added, 0 changed, 0 destroyed.")
	require.Equal(s.t, keys(s, findings{key: {finding}}), s.results().Drift)
	s.expectWrites(counts{"ORDERS:0": 1})
}

func TestEachKindOfDriftIsFoundAlone(t *testing.T) {
	t.Parallel()
	for finding, c := range map[string]struct {
		key   string
		cause func(s *story)
	}{
		"below_log_start": {"ORDERS:0", func(s *story) { s.kafka.DeleteRecords(s.t, s.orders, 0, 41) }},
		"past_log_end":    {"ORDERS:0", func(s *story) { s.kafka.SetOffsets(s.t, s.group, s.orders, 101) }},
		"no_offset":       {"ORDERS:0", func(s *story) { s.kafka.DeleteOffsets(s.t, s.group, s.orders) }},
		"rewound":         {"ORDERS:0", func(s *story) { s.kafka.SetOffsets(s.t, s.group, s.orders, 39) }},
		"new_partition":   {"ORDERS:1", func(s *story) { s.kafka.GrowTopic(s.t, s.orders, 2) }},
		"topic_deleted":   {"ORDERS", func(s *story) { s.kafka.DeleteTopic(s.t, s.orders) }},
		"group_deleted":   {"*", func(s *story) { s.kafka.DeleteGroup(s.t, s.group) }},
		"topic_recreated": {"ORDERS", func(s *story) {
			s.kafka.DeleteTopic(s.t, s.orders)
			s.kafka.CreateTopic(s.t, s.orders, 1, 100)
		}},
		"cluster_changed": {"*", func(s *story) {
			s.WriteFile("provider.tf", clitest.ProviderBlock(kafkatest.New(s.t, kafkatest.Options{Version: kafkatest.VersionFromEnv()})))
		}},
	} {
		t.Run(finding, func(t *testing.T) {
			s := newStory(t).inexact() // Exact positions add reset_elsewhere to some.
			s.resetTo40()
			c.cause(s)
			s.expectDrift(c.key, finding)
		})
	}
}

func TestConsumptionAndItsRetentionAreNoDrift(t *testing.T) {
	s := newStory(t)
	s.resetTo40()
	s.kafka.Consume(t, s.group, s.orders, 60)
	s.kafka.DeleteRecords(t, s.orders, 0, 100)
	s.Plan("-refresh-only").Quiet()

	stop := s.kafka.KeepBusy(t, s.group, s.orders)
	s.Plan("-refresh-only").Quiet()
	s.Plan().Quiet()
	stop()
	s.expectWrites(counts{"ORDERS:0": 1})
}

func TestRunningAResetAgainClearsItsDrift(t *testing.T) {
	s := newStory(t)
	s.resetTo40()
	s.kafka.SetOffsets(t, s.group, s.orders, 10)
	s.reset("topics = { ORDERS = { shift_by = 30 } }\ntrigger = \"again\"").Apply().Exits(0)
	require.Empty(t, s.results().Drift)
	s.Plan("-refresh-only").Quiet()
}

func TestARefreshThatIsDeniedNamesTheACLAndKeepsTheFindings(t *testing.T) {
	s := newStory(t).inexact() // Exact positions add reset_elsewhere.
	s.resetTo40()
	s.kafka.SetOffsets(t, s.group, s.orders, 10)
	s.Apply("-refresh-only").Exits(0)

	grant := s.kafka.DenyGroup(t, kadm.OpDescribe, s.group)
	s.Plan("-refresh-only").Exits(2).Warns("was not checked", s.named(`DESCRIBE on group "GROUP"`)).Warns("rewound")
	grant()
	grant = s.kafka.DenyTopic(t, kadm.OpDescribe, s.orders)
	s.Apply("-refresh-only").Exits(0).Warns("was not checked", s.named(`DESCRIBE on topic "ORDERS"`)).Warns("rewound")
	require.Equal(t, keys(s, findings{"*": {"not_checked"}, "ORDERS:0": {"rewound"}}), s.results().Drift)

	grant()
	s.Apply("-refresh-only").Exits(0)
	require.NotContains(t, s.results().Drift, "*")
}

func TestAClusterInTroubleRaisesNoFalseAlarmAndBlocksNoDestroy(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{})
	s.resetTo40()

	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Describe, Topic: s.orders, Times: 1, Effect: kafkatest.Reject(kerr.CoordinatorNotAvailable)})
	s.Plan("-refresh-only").Exits(2).Warns(s.named("Drift in ORDERS:0"), "was not checked")

	s.kafka.Kill(t, 0)
	s.Plan("-refresh-only").Exits(2).Warns("was not checked", "last findings are kept")
	s.Apply("-destroy").Exits(0)
	require.Nil(t, s.Instance(resetAddress))
}

func TestManyResetsShareOneClientAndAreNotBatched(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{})
	s.kafka.CreateTopic(t, s.orders, 1, 100)
	const resets = 500
	s.WriteFile("main.tf", s.named(fmt.Sprintf(`
		resource "share_group_offset_reset" "test" {
		  count        = %d
		  group_id     = "GROUP-${count.index}"
		  create_group = true
		  topics       = { ORDERS = { to_offset = 40 } }
		}`, resets)))
	s.Plan().Exits(2)
	require.LessOrEqual(t, s.kafka.Connections().Total, 2, "one for prompt requests, and one for describes")

	s.WriteFile("main.tf", strings.Replace(s.ReadFile("main.tf"), fmt.Sprint("= ", resets), "= 30", 1))
	s.Apply().Exits(0)
	connections, describes := s.kafka.Connections().Total, len(s.kafka.Requests(kafkatest.Describe, ""))
	s.Plan().Quiet()
	require.Equal(t, connections+2, s.kafka.Connections().Total)
	require.Len(t, s.kafka.Requests(kafkatest.Describe, ""), describes+30)
}
