//go:build kafka

package provider_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// kafkaConfigs runs kafka-configs.sh on the story's group.
func (s *story) kafkaConfigs(args ...string) {
	s.t.Helper()
	s.kafka.RunTool(s.t, kafkatest.ConfigsTool, append([]string{"--entity-type", "groups", "--entity-name", s.group}, args...)...)
	s.kafka.AwaitMetadata(s.t)
}

func TestAChangeByKafkasOwnToolShowsInThePlanAndIsPutRight(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 0)
	s.kafkaConfigs("--alter", "--add-config", autoOffsetReset+"=earliest,"+lockDuration+"=45000")
	s.useExample("resources/share_group/resource.tf")
	s.Run("import", groupAddress, s.group).Exits(0)
	s.Plan().Quiet()

	s.kafkaConfigs("--alter", "--add-config", lockDuration+"=20000", "--delete-config", autoOffsetReset)
	plan := s.Run("plan", "-no-color", "-detailed-exitcode", "-out=plan").Exits(2).Output
	require.Regexp(t, `~ "share.record.lock.duration.ms" += "20000" -> "45000"`, plan)
	require.Regexp(t, `\+ "share.auto.offset.reset" += "earliest"`, plan)

	s.Apply("plan").Quiet()
	s.expectSettings(exampleSettings)
	s.Plan().Quiet()
}

func TestAGroupsErrorsNameTheMissingACL(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 0)
	s.manage(deletable)
	acl := func(operation string) string { return fmt.Sprintf("principal %s on group %q", operation, s.group) }

	grant := s.kafka.DenyGroup(t, kadm.OpAlterConfigs, s.group)
	s.Apply().Warns("was not fully checked", acl("ALTER_CONFIGS")).Fails("were not changed", acl("ALTER_CONFIGS"))
	require.Nil(t, s.Instance(groupAddress))
	grant()

	grant = s.kafka.DenyGroup(t, kadm.OpDescribeConfigs, s.group)
	s.Apply().Exits(0).Warns("were not read back", acl("DESCRIBE_CONFIGS"))
	s.Plan().Fails("could not be read", acl("DESCRIBE_CONFIGS"))
	grant()

	s.kafka.DenyGroup(t, kadm.OpDelete, s.group)
	s.Apply("-destroy").Fails("was not deleted", acl("DELETE"))
	require.True(t, s.groupExists())
	s.expectSettings(texts{autoOffsetReset: "earliest"})
}
