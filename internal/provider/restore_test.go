package provider_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// backUp runs the backup guide, and returns a pipeline that has the file.
func (s *story) backUp() *story {
	s.t.Helper()
	s.useExample("guides/backup/backup.tf")
	s.useExample("guides/backup/backup.sh")
	s.Shell(s.ReadFile("backup.sh")).Exits(0)
	restorer := s.otherPipeline()
	restorer.WriteFile("backup.json", s.ReadFile("backup.json"))
	return restorer
}

const theBackup = "backup = file(\"backup.json\")\n"

func TestABackupIsRestoredWhateverItsGroupsAreCalled(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 20, 100)
	odd := s.group + "-a\r\nb, \"c\" ${d} é"
	s.kafka.SetOffsets(t, odd, s.orders, 70, 0)
	restorer := s.backUp()
	s.kafka.SetOffsets(t, s.group, s.orders, 0, 0)
	s.kafka.SetOffsets(t, odd, s.orders, 100, 100)

	restorer.fleet(theBackup+`group_pattern = "^GROUP$"`, `trigger = "one"`).Apply().Exits(0).Warns("Reset of 1 group: 0 to replay, 120 to skip")
	require.Empty(t, s.kafka.Writes(odd))
	restorer.WriteFile("main.tf", "")
	restorer.useExample("guides/backup/restore.tf")
	restorer.Apply().Exits(0)
	restorer.Plan().Quiet()
	s.expectStarts(offsets{"ORDERS:0": 20, "ORDERS:1": 100})
	require.Equal(t, keys(s, offsets{"ORDERS:0": 70, "ORDERS:1": 0}), s.kafka.StartOffsets(t, odd))
}

func TestABackupOfAnotherLogIsRefusedUnlessItIsSaidHowToMatchIt(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 20)
	restorer := s.backUp()
	whole := restorer.ReadFile("backup.json")
	for text, want := range (texts{whole[:len(whole)-3]: "cut short", strings.Replace(whole, `"format":2`, `"format":3`, 1): "upgrade the provider"}) {
		restorer.WriteFile("backup.json", text)
		restorer.fleet(theBackup, incident1).Apply().Fails(want)
	}
	restorer.WriteFile("backup.json", whole)

	s.kafka.DeleteTopic(t, s.orders)
	restorer.Apply().Fails("UNKNOWN_TOPIC_OR_PARTITION", "rename_topics")
	s.kafka.CreateTopic(t, s.orders, 1, 50)
	restorer.Apply().Fails("is not the log that was backed up", `match_by = "time"`)
	const byOffset = theBackup + "match_by = \"offset\"\n"
	restorer.fleet(byOffset+`rename_topics = { "typo" = "PAYMENTS" }`, incident1).Apply().Fails(`has no topic "typo"`)
	s.expectWrites(counts{})

	restorer.fleet(byOffset, incident1).Apply().Exits(0).Warns("falls back to the log's start")
	require.Equal(t, kafkatest.Span(0, 49), s.kafka.Drain(t, s.group, s.orders, 50)[s.orders+":0"])
}
