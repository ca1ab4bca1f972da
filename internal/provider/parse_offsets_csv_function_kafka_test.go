//go:build kafka

package provider_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

func TestTheCSVFunctionReadsWhatTheConsumerGroupToolExports(t *testing.T) {
	needsCLI(t, "1.8.0", true)
	const tool = "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand"
	s := newStory(t)
	// The tool quotes a name that is long, or has a comma, a space or a quote.
	topic, plain, awkward := s.orders+".with-a-name-long-enough", s.group+"-old", s.group+`, "old" one`
	s.seed(topic, 100, 100)
	s.kafka.Commit(t, plain, topic, 10, 20)
	s.kafka.Commit(t, awkward, topic, 30, 40)
	export := []string{"--reset-offsets", "--to-current", "--topic", topic, "--dry-run", "--export", "--group", plain}
	s.WriteFile("one.csv", s.kafka.RunTool(t, tool, export...))
	s.WriteFile("both.csv", s.kafka.RunTool(t, tool, append(export, "--group", awkward)...))

	s.Configure(`
		output "one"  { value = provider::share::parse_offsets_csv(file("one.csv"), %[1]q) }
		output "both" { value = provider::share::parse_offsets_csv(file("both.csv"), %[1]q) }
		resource "share_group_offset_reset" "test" {
		  group_id = %[3]q
		  topics   = provider::share::parse_offsets_csv(file("both.csv"), %[2]q)
		}`, plain, awkward, s.group).Apply().Exits(0)

	for _, output := range []string{"one", "both"} {
		require.Equal(t, parsedTopics{topic: {offsets{"0": 10, "1": 20}}}, clitest.Output[parsedTopics](s.Workspace, output))
	}
	s.expectStarts(offsets{topic + ":0": 30, topic + ":1": 40})
}

func TestTheCSVFunctionReadsWhatTheShareGroupToolExports(t *testing.T) {
	needsCLI(t, "1.8.0", true)
	s := newStory(t)
	s.seed(s.orders, 100, 100)
	s.WriteFile("offsets.csv", s.kafka.RunTool(t, kafkatest.ShareGroupsTool,
		"--reset-offsets", "--group", s.group, "--topic", s.orders, "--to-offset", "42", "--dry-run", "--export"))
	s.expectStarts(offsets{"ORDERS:0": 100, "ORDERS:1": 100})

	s.reset(topicsFromFile).Apply().Exits(0)
	s.expectStarts(offsets{"ORDERS:0": 42, "ORDERS:1": 42})
}

func TestTheCSVFunctionReadsWhatKcatPrints(t *testing.T) {
	needsCLI(t, "1.8.0", true)
	s := newStory(t)
	s.seed(s.orders, 100, 100)
	s.kafka.DeleteRecords(t, s.orders, 1, 42)
	s.WriteFile("kcat.conf", "bootstrap.servers="+s.kafka.Bootstrap())
	s.WriteFile("offsets.csv", s.kcat("-F", "kcat.conf", "-Q", "-t", s.orders+":0:-2", "-t", s.orders+":1:-2"))

	s.reset(topicsFromFile).Apply().Exits(0)
	s.expectStarts(offsets{"ORDERS:0": 0, "ORDERS:1": 42})
}

func TestKafkasToolReadsABackupWithEscapedIDs(t *testing.T) {
	s := newStory(t)
	formula := "=" + s.group
	s.seed(s.orders, 40)
	s.kafka.SetOffsets(t, formula, s.orders, 30)
	s.Configure(backUpEverySpelling, s.group).Apply().Exits(0)
	backup := clitest.Output[string](s.Workspace, "backup")
	s.WriteFile("backup.csv", backup)
	s.WriteFile("edited.csv", strings.ReplaceAll(backup, "'=", "="))

	for group, file := range map[string]string{s.group: "backup.csv", formula: "edited.csv"} {
		s.kafka.SetOffsets(t, group, s.orders, 100)
		s.kafka.RunTool(t, kafkatest.ShareGroupsTool, "--reset-offsets", "--group", group, "--from-file", filepath.Join(s.Dir, file), "--execute")
	}
	s.expectStarts(offsets{"ORDERS:0": 40})
	require.Equal(t, keys(s, offsets{"ORDERS:0": 30}), s.kafka.StartOffsets(t, formula))
}
