//go:build kafka

package provider_test

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// These tests compare the provider with kafka-share-groups.sh.

func (s *story) shareGroupsTool(args ...string) string {
	s.t.Helper()
	return s.kafka.RunTool(s.t, kafkatest.ShareGroupsTool, append([]string{"--timeout", "60000"}, args...)...)
}

// describedByTool reads one column of the tool's description of the group, by key.
func (s *story) describedByTool(column string) offsets {
	s.t.Helper()
	lines := strings.Split(strings.TrimSpace(s.shareGroupsTool("--describe", "--group", s.group)), "\n")
	header, values := strings.Fields(lines[0]), offsets{}
	for _, line := range lines[1:] {
		row := texts{}
		for i, field := range strings.Fields(line) {
			row[header[i]] = field
		}
		value, err := strconv.ParseInt(row[column], 10, 64)
		require.NoError(s.t, err, line)
		values[row["TOPIC"]+":"+row["PARTITION"]] = value
	}
	return values
}

func TestKafkasToolAgreesWithAResetAndItsRewindIsDrift(t *testing.T) {
	s := newStory(t).inexact()
	s.seed(s.orders, 0)
	s.kafka.Consume(t, s.group, s.orders, 100)
	s.reset(`topics = { ORDERS = { offsets = { 0 = 40 } } }`).Apply().Exits(0)
	require.Equal(t, keys(s, offsets{"ORDERS:0": 40}), s.describedByTool("START-OFFSET"))
	require.Equal(t, kafkatest.Received{s.orders + ":0": kafkatest.Span(40, 99)}, s.kafka.Drain(t, s.group, s.orders, 60))

	s.shareGroupsTool("--reset-offsets", "--execute", "--group", s.group, "--topic", s.orders, "--to-earliest")
	s.expectDrift("ORDERS:0", "rewound")
}

func TestEachTargetLandsWhereKafkasToolDoes(t *testing.T) {
	s := newStory(t)
	// Partition 0 has lost records, 1 has transactions and their markers, and 2 is empty.
	s.kafka.CreateTopic(t, s.orders, 3, 0)
	s.kafka.ProduceAt(t, s.orders, 0, hourly(0, 20)...)
	s.kafka.DeleteRecords(t, s.orders, 0, 6)
	s.kafka.ProduceInTransaction(t, s.orders, 1, kgo.TryCommit, hourly(0, 4)...)
	s.kafka.ProduceInTransaction(t, s.orders, 1, kgo.TryAbort, hourly(4, 4)...)
	s.kafka.ProduceInTransaction(t, s.orders, 1, kgo.TryCommit, hourly(8, 4)...)
	s.WriteFile("offsets.csv", s.named("ORDERS,0,2\nORDERS,1,4\nORDERS,2,9\n"))

	targets := [][]string{
		{`to = "earliest"`, "--to-earliest"},
		{`to = "latest"`, "--to-latest"},
		{`to_datetime = "2026-03-01T03:00:00.000+01:00"`, "--to-datetime", "2026-03-01T03:00:00.000+01:00"},
		{`to_datetime = "2026-03-01T15:30:00.000Z"`, "--to-datetime", "2026-03-01T15:30:00.000Z"},
		{`to_offset = 17`, "--to-offset", "17"},
		{`offsets = { 0 = 2, 1 = 4, 2 = 9 }`, "--from-file", filepath.Join(s.Dir, "offsets.csv")},
	}
	theirs := s.group + "-tool"
	s.kafka.SetOffsets(t, theirs, s.orders, 7, 1, 0)
	for i, target := range targets {
		args := append([]string{"--reset-offsets", "--execute", "--group", theirs}, target[1:]...)
		if target[1] != "--from-file" {
			args = append(args, "--topic", s.orders)
		}
		s.shareGroupsTool(args...)
		if i > 0 {
			s.kafka.SetOffsets(t, s.group, s.orders, 20, 15, 0) // So that no target skips.
		}
		s.reset(fmt.Sprintf("trigger = %d\ncreate_group = true\nout_of_range = \"clamp\"\ntopics = { ORDERS = { %s } }", i, target[0])).Apply().Exits(0)
		require.Equal(t, s.kafka.StartOffsets(t, theirs), s.kafka.StartOffsets(t, s.group), target[0])
	}

	s.shareGroupsTool("--reset-offsets", "--execute", "--group", theirs, "--all-topics", "--to-latest")
	s.reset("trigger = \"last\"\nall_topics = { to = \"latest\" }").Apply().Exits(0)
	require.Equal(t, s.kafka.StartOffsets(t, theirs), s.kafka.StartOffsets(t, s.group))
	s.expectStarts(offsets{"ORDERS:0": 20, "ORDERS:1": 15, "ORDERS:2": 0})
}

func TestKafkasToolReadsTheRollback(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 0)
	s.kafka.Consume(t, s.group, s.orders, 100)
	s.reset(`topics = { ORDERS = { to_offset = 40 } }`).Apply().Exits(0)

	s.WriteFile("rollback.csv", s.results().RollbackCSV)
	s.shareGroupsTool("--reset-offsets", "--execute", "--group", s.group, "--from-file", filepath.Join(s.Dir, "rollback.csv"))
	s.expectStarts(offsets{"ORDERS:0": 100})
}

func TestLagEqualsThatOfKafkasTool(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 0)
	s.seed(s.payments, 0)
	s.kafka.Consume(t, s.group, s.payments, 30)
	s.kafka.ConsumeWith(t, s.group, s.orders, 60, func(offset int64) kgo.AckStatus {
		return []kgo.AckStatus{kgo.AckAccept, kgo.AckRelease, kgo.AckReject}[offset%3]
	})

	// Kafka saves acknowledgements a moment after taking them.
	time.Sleep(time.Second)
	s.query(`groups = { GROUP = {} }`).Apply().Quiet()
	lags := offsets{}
	for key, row := range s.offsetsRead().Results[s.group].Partitions {
		lags[key] = *row.Lag
	}
	require.Equal(t, s.describedByTool("LAG"), lags)
	require.Equal(t, keys(s, offsets{"ORDERS:0": 60, "PAYMENTS:0": 70}), lags, "released records count, and rejected ones do not")
}

func TestKafka41IsReadWithoutLagAndRefusesAReset(t *testing.T) {
	t.Parallel()
	s := storyOn(t, kafkatest.New(t, kafkatest.Options{Version: "4.1.2"}))
	s.kafka.CreateTopic(t, s.orders, 1, 100)
	s.kafka.SetGroupConfig(t, s.group, "share.auto.offset.reset", "earliest")
	s.kafka.Consume(t, s.group, s.orders, 100)

	s.query("group_pattern = \"^GROUP\"\ncheck_drift = true").Apply().Quiet()
	row := s.offsetsRead().Results[s.group].Partitions[s.orders+":0"]
	require.NotNil(t, row.StartOffset)
	require.Nil(t, row.Lag)

	s.reset(`topics = { ORDERS = { to_offset = 40 } }`).Apply().Fails("a reset needs Kafka 4.2 or later")
	require.Empty(t, s.kafka.Requests(kafkatest.Alter, ""))
}

func TestWithShareGroupsOffAResetSaysHowToTurnThemOn(t *testing.T) {
	t.Parallel()
	s := storyOn(t, kafkatest.New(t, kafkatest.Options{Version: kafkatest.VersionFromEnv(), ShareGroupsOff: true}))
	s.kafka.CreateTopic(t, s.orders, 1, 1)
	s.reset("create_group = true\ntopics = { ORDERS = { to = \"latest\" } }").Apply().Fails("share groups turned on", "Kafka 4.2 or later", "share.version=1")
	require.Empty(t, s.kafka.Requests(kafkatest.Alter, ""))
}
