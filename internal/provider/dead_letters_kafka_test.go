//go:build kafka

package provider_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

func (s *story) planSkipOf(offset int64) clitest.Result {
	s.t.Helper()
	return s.otherPipeline().reset(fmt.Sprintf("topics = { ORDERS = { skip = { 0 = [%d] } } }", offset)).Plan().Exits(2)
}

// It has a cluster of its own, on which it turns dead letters on, and makes a blank group.
func TestDeadLettersAreFoundDroppedExactlyWhereKafkaDropsThem(t *testing.T) {
	t.Parallel()
	cluster := kafkatest.New(t, kafkatest.Options{Version: kafkatest.DefaultVersion})
	enabled := texts{"errors.deadletterqueue.group.enable": "true"}
	check := func(name string, settings texts, warning string) {
		t.Run(name, func(t *testing.T) {
			s := storyOn(t, cluster)
			if s.seed(s.orders, 99); settings != nil {
				cluster.CreateTopicWith(t, name, 1, settings)
			}
			s.Configure("resource \"share_group\" \"test\" {\n  group_id = %q\n  config = { \"errors.deadletterqueue.topic.name\" = %q }\n}", s.group, name)
			if warning != "" {
				s.Apply().Fails("was not changed: Kafka would drop its dead letters", warning)
				require.Empty(t, cluster.GroupConfigs(t, s.group))
				// A group that has the setting already can still be managed.
				cluster.SetGroupConfig(t, s.group, "errors.deadletterqueue.topic.name", name)
				s.WriteFile("import.tf", fmt.Sprintf("import {\n  to = share_group.test\n  id = %q\n}", s.group))
			}
			s.Apply().Exits(0)
			s.WriteFile("import.tf", "")
			if skip := s.planSkipOf(99); warning == "" {
				skip.Warns("would get dead letters", name, "without their contents")
			} else {
				skip.Warns("The skipped records would be dropped", name, warning)
			}
			cluster.ConsumeWith(t, s.group, s.orders, 1, func(int64) kgo.AckStatus { return kgo.AckReject })
			require.Eventually(t, func() bool { return cluster.Offsets(t, s.group)[s.orders+":0"].Lag == 0 }, time.Minute, 50*time.Millisecond)

			if warning == "" {
				s.Plan().Quiet()
				s.expectFindings("check_dead_letters = true", findings{})
				require.Len(t, cluster.Records(t, name), 1)
				require.Empty(t, cluster.Records(t, name)[0].Value)
				return
			}
			s.Plan().Exits(0).Warns("would be dropped", warning)
			s.expectFindings("check_dead_letters = true", findings{"*": {"dead_letters_dropped"}})
			require.True(t, settings == nil || len(cluster.Records(t, name)) == 0, "the record was not dropped")
		})
	}

	check("dlq.early", enabled, "share.version=2")
	cluster.RunTool(t, "org.apache.kafka.tools.FeatureCommand", "upgrade", "--feature", "share.version=2")
	cluster.AwaitMetadata(t)
	check("dlq.sound", enabled, "")
	check("dlq.missing", nil, "does not exist")
	check("dlq.plain", texts{}, "errors.deadletterqueue.group.enable=true")
	check("dlq.compacted", texts{"errors.deadletterqueue.group.enable": "true", "cleanup.policy": "compact"}, "is compacted")
	check("failures", enabled, `does not start with "dlq."`)

	t.Run("a compacted topic takes the copy of a record with a key", func(t *testing.T) {
		const topic = "dlq.keyed"
		s := storyOn(t, cluster)
		s.seed(s.orders, 100)
		cluster.ProduceRecords(t, &kgo.Record{Topic: s.orders, Key: []byte("a key"), Value: []byte("a value")})
		cluster.CreateTopicWith(t, topic, 1, texts{"errors.deadletterqueue.group.enable": "true", "cleanup.policy": "compact"})
		s.Configure(`resource "share_group" "test" {
		  group_id = %q
		  config   = { "errors.deadletterqueue.topic.name" = %q, "errors.deadletterqueue.copy.record.enable" = "true" }
		}`, s.group, topic)
		applied := s.Apply().Exits(0).Warns("Compaction will remove dead letters from " + topic)
		require.Nil(t, applied.Find("warning", "would be dropped"))
		s.planSkipOf(100).Warns("with their keys and values", "keeps only the last dead letter")
		cluster.ConsumeWith(t, s.group, s.orders, 1, func(int64) kgo.AckStatus { return kgo.AckReject })
		require.Eventually(t, func() bool { return len(cluster.Records(t, topic)) == 1 }, time.Minute, 50*time.Millisecond)
		require.Equal(t, "a value", cluster.Records(t, topic)[0].Value)
		report := s.look("check_dead_letters = true")
		report.applied.Warns("Compaction will remove dead letters from " + topic)
		require.Empty(t, report.Results[s.group].Drift)
	})

	t.Run("a blank ID spoils only its own result", func(t *testing.T) {
		s := storyOn(t, cluster)
		s.seed(s.orders, 50)
		cluster.SetOffsets(t, "\u3000", s.orders, 10)
		s.Configure(`data "share_group_offsets" "test" { group_pattern = "" }`).Apply().Exits(0).Warns("INVALID_GROUP_ID", "blank")
		results := clitest.Attributes[shownFleet](s.Workspace, "share_group_offsets.test").Results
		require.NotNil(t, results["\u3000"].ErrorCode)
		require.Contains(t, results, s.group)
		require.Nil(t, results[s.group].ErrorCode)
	})
}
