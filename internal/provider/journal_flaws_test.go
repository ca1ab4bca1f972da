package provider_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

func TestAFlawedJournalRefusesTheRun(t *testing.T) {
	t.Parallel()
	withSetting := func(setting string) func(*story) {
		return func(s *story) { s.kafka.CreateTopicWith(s.t, s.journal(), 1, soundJournal(setting)) }
	}
	holding := func(value string) func(*story) {
		return func(s *story) {
			s.kafka.CreateTopicWith(s.t, s.journal(), 1, soundJournal())
			s.kafka.Append(s.t, s.journal(), kafkatest.Record{Key: s.group, Value: s.named(value)})
		}
	}
	for want, c := range map[string]struct {
		spoil func(*story)
		fix   string
	}{
		"it has 2 partitions":               {func(s *story) { s.kafka.CreateTopicWith(s.t, s.journal(), 2, soundJournal()) }, "a new name"},
		"retention.ms=604800000":            {withSetting("retention.ms=604800000"), "--add-config retention.ms=-1"},
		"retention.bytes=1000000":           {withSetting("retention.bytes=1000000"), "--add-config retention.bytes=-1"},
		"cleanup.policy=compact":            {withSetting("cleanup.policy=compact"), "--add-config cleanup.policy=delete"},
		"message.timestamp.type=CreateTime": {withSetting("message.timestamp.type=CreateTime"), "message.timestamp.type=LogAppendTime"},
		"at offset 0 has format 3":          {holding(`{"journal":"terraform-provider-share","format":3,"group":["other"]}`), "Upgrade the provider"},
		"at offset 0 is damaged":            {holding(`{"journal":"terraform-provider-share","format":1,"group":"GROUP",`), "a new name"},
		"lost the record at offset 0": {func(s *story) {
			holding("hello")(s)
			s.kafka.DeleteRecords(s.t, s.journal(), 0, 1)
		}, "a new name"},
	} {
		t.Run(want, func(t *testing.T) {
			s := newStory(t).journaled()
			s.seed(s.orders, 100)
			c.spoil(s)
			s.reset(incident).Apply().Warns("cannot be reset", want).Fails("was not reset", want, c.fix, "Nothing was written")
			s.expectWrites(counts{})
			require.Empty(t, s.journalRequests(kafkatest.Produce))
		})
	}
}

func TestAJournalThatMayNotBeUsedNamesTheACL(t *testing.T) {
	s := newStory(t).journaled()
	s.seed(s.orders, 100)
	s.reset(incident)
	for denied, operation := range map[kadm.ACLOperation]string{
		kadm.OpRead: "READ", kadm.OpWrite: "WRITE", kadm.OpDescribeConfigs: "DESCRIBE_CONFIGS", kadm.OpAll: "READ",
	} {
		grant := s.kafka.DenyTopic(t, denied, s.journal())
		s.Apply().Fails(fmt.Sprintf("Grant the provider's principal %s on topic %q", operation, s.journal()), "kafka-acls.sh", "journal_enabled = false", "Nothing was written")
		grant()
	}
	s.expectWrites(counts{})

	s.Apply().Exits(0)
	s.kafka.DenyTopic(t, kadm.OpRead, s.journal())
	s.Plan().Quiet()
	s.Apply("-destroy").Exits(0)
}

func TestForeignRecordsArePassedOverAndALargeIntentIsSplit(t *testing.T) {
	s := newStory(t).journaled()
	s.kafka.CreateTopicWith(t, s.journal(), 1, soundJournal("max.message.bytes=1024"))
	s.kafka.Append(t, s.journal(), kafkatest.Record{Value: "hello"}, kafkatest.Record{Key: s.group, Value: `{"format":7}`}, kafkatest.Record{})
	s.seed(s.orders, slices.Repeat([]int64{100}, 20)...)
	s.reset(shiftBack + `trigger = "Störung „1“ <\\>"`).Apply().Exits(0)
	want := s.results()

	s.loseState().Apply().Exits(0).Warns("Not written again")
	require.Equal(t, want, s.results())
	require.Len(t, s.kafka.Requests(kafkatest.Alter, s.group), 1)
	require.Contains(t, s.kafka.Records(t, s.journal())[3].Value, `"type":"part"`)
}

func TestABadJournalTopicIsRefusedAtValidate(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{})
	s.WriteFile("provider.tf", `provider "share" { journal_topic = "the journal" }`)
	s.reset(incident).Validate().Fails("journal_topic", "not a topic name")
}
