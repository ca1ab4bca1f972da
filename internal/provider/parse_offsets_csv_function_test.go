package provider_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

const topicsFromFile = `topics = provider::share::parse_offsets_csv(file("offsets.csv"), "GROUP")`

type parsedTopics = map[string]struct{ Offsets offsets }

func TestTheCSVFunctionFeedsASavedFileToAReset(t *testing.T) {
	needsCLI(t, "1.8.0", true)
	s := newStory(t)
	s.seed(s.orders, 100, 100, 100)
	s.useExample("functions/parse_offsets_csv/function.tf")
	s.WriteFile("offsets.csv", s.named("\ufeffReplay plan;;;\r\nGroup;Topic;Offset;Partition\r\nGROUP;ORDERS;90;0\r\naudit;ORDERS;5;2\r\nGROUP;ORDERS;95.0;1\r\n;;;\r\n"))
	s.Apply().Exits(0)
	s.expectStarts(offsets{"ORDERS:0": 90, "ORDERS:1": 95, "ORDERS:2": 100})
	require.Equal(t, keys(s, kafkatest.Received{"ORDERS:0": kafkatest.Span(90, 99), "ORDERS:1": kafkatest.Span(95, 99)}),
		map[string][]int64(s.kafka.Drain(t, s.group, s.orders, 15)))

	// The same offsets in another spelling are no new request.
	s.WriteFile("offsets.csv", s.named("ORDERS 1 95\nORDERS 0 90\n"))
	s.Plan().Exits(0)
	s.expectWrites(counts{"ORDERS:0": 1, "ORDERS:1": 1})
}

func TestTheCSVFunctionStopsAResetOnABadRow(t *testing.T) {
	needsCLI(t, "1.8.0", true)
	s := newStory(t)
	s.seed(s.orders, 100, 100)
	s.WriteFile("offsets.csv", s.named("ORDERS,0,40\nORDERS,1,\n"))
	s.reset(topicsFromFile).Apply().Fails("line 2: the offset is blank")

	s.reset(`topics = provider::share::parse_offsets_csv("ORDERS,0,40", " ")`).Apply().Fails("group_id", "must not be empty or blank")
	s.expectWrites(counts{})
}

func TestTheCSVFunctionRefusesWhatAFailedExportLeaves(t *testing.T) {
	needsCLI(t, "1.8.0", true)
	s := newStory(t)
	s.seed(s.orders, 100)
	s.WriteFile("offsets.csv", "")
	s.reset(topicsFromFile).Apply().Fails("the text has no offsets")
	s.expectWrites(counts{})
}

func TestTheCSVFunctionKeepsLargeOffsetsExact(t *testing.T) {
	needsCLI(t, "1.8.0", true)
	s := newStory(t)
	s.Configure(`output "topics" { value = provider::share::parse_offsets_csv("orders,0,9007199254740993\norders,1,9223372036854775807", "any") }`).Apply().Quiet()
	require.Equal(t, parsedTopics{"orders": {offsets{"0": 1<<53 + 1, "1": 1<<63 - 1}}}, clitest.Output[parsedTopics](s.Workspace, "topics"))
}

func TestTheCSVFunctionFeedsJSONToAReset(t *testing.T) {
	needsCLI(t, "1.8.0", true)
	for name, text := range map[string]string{
		"kcl":           `[{"topic":"ORDERS","partition":1,"offset":42}]`,
		"Kafka Connect": `{"offsets":[{"partition":{"kafka_partition":1,"kafka_topic":"ORDERS"},"offset":{"kafka_offset":42}}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			s.seed(s.orders, 100, 100)
			s.WriteFile("offsets.csv", s.named(text))
			s.reset(topicsFromFile).Apply().Exits(0)
			s.expectStarts(offsets{"ORDERS:0": 100, "ORDERS:1": 42})
		})
	}
}

const backUpEverySpelling = `
	data "share_group_offsets" "fleet" {
	  group_pattern  = "%s$"
	  with_positions = true
	}
	output "backup" { value = data.share_group_offsets.fleet.csv }`

func TestTheCSVFunctionRestoresGroupsWhoseIDsLookLikeFormulas(t *testing.T) {
	needsCLI(t, "1.8.0", true)
	s := newStory(t)
	s.seed(s.orders, 10)
	starts := map[string]int64{"=" + s.group: 20, "+" + s.group: 30, "-" + s.group: 40, "@" + s.group: 50, "'" + s.group: 60}
	for group, start := range starts {
		s.kafka.SetOffsets(t, group, s.orders, start)
	}
	s.Configure(backUpEverySpelling, s.group).Apply().Exits(0)
	backup := clitest.Output[string](s.Workspace, "backup")
	require.NotRegexp(t, `(?m)^"?[-=+@]`, backup)
	for group := range starts {
		s.kafka.SetOffsets(t, group, s.orders, 100)
	}

	restorer := s.otherPipeline()
	restorer.WriteFile("backup.csv", backup)
	restorer.useExample("guides/backup/restore-csv.tf")
	restorer.Apply().Exits(0)

	for group, start := range starts {
		require.Equal(t, keys(s, offsets{"ORDERS:0": start}), s.kafka.StartOffsets(t, group), group)
	}
}
