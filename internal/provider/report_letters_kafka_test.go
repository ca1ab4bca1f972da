//go:build kafka

package provider_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/deadletter"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// These tests write the letters themselves. Kafka's own are read in report_kafka_test.go.

func TestLettersAreCountedOnceWithinTheirWindow(t *testing.T) {
	s := newStory(t).needsDeadLetters()
	topic := "dlq." + s.group
	s.seed(s.orders, 100)
	s.kafka.CreateTopic(t, topic, 2, 0)
	other, unheard, without := s.group+"-other", s.group+"-unheard", s.group+"-without"
	s.kafka.SetOffsets(t, without, s.orders, 100)
	for group, topic := range (texts{s.group: topic, other: topic, unheard: topic + "-missing"}) {
		s.kafka.SetOffsets(t, group, s.orders, 100)
		s.kafka.SetGroupConfig(t, group, deadletter.TopicSetting, topic)
	}
	letter := func(group string, offset int64, age time.Duration) *kgo.Record {
		record := kafkatest.LetterAbout(topic, group, s.orders, 0, offset)
		record.Timestamp = time.Now().Add(-age)
		return record
	}
	elsewhere, damaged := letter(s.group, 70, 0), letter(s.group, -1, 0)
	elsewhere.Partition = 1
	s.kafka.ProduceRecords(t,
		letter(s.group, 1, 2*time.Hour), letter(s.group, 2, 0), letter(s.group, 3, 2*time.Hour), letter(s.group, 2, 0),
		letter(other, 2, 0), &kgo.Record{Topic: topic}, elsewhere, damaged)

	fleet := s.look("dead_letters_within = \"1h\"\nmax_dead_letters = 1")
	fleet.applied.Quiet()
	fetches := slices.DeleteFunc(s.kafka.Requests(kafkatest.Fetch, ""), func(r kafkatest.Request) bool {
		return !slices.Contains(r.Keys, topic+":0") && !slices.Contains(r.Keys, topic+":1")
	})
	require.Len(t, fetches, 1, "one fetch serves both partitions, and both groups")
	for group, count := range (offsets{s.group: 3, other: 1, unheard: 0, without: 0}) {
		require.Equal(t, &count, fleet.Results[group].DeadLetters, group)
		require.Equal(t, count > 1, len(fleet.Results[group].Drift) > 0, group)
	}
	require.Equal(t, findings{"*": {"dead_letters"}}, fleet.Results[s.group].Drift)
	require.Nil(t, fleet.Results[without].DeadLetterTopic)

	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.ListOffsets, Topic: topic, Partitions: []int32{1}, Effect: kafkatest.RejectLog(kerr.UnknownServerError)})
	fleet = s.look("dead_letters_within = \"1h\"\nmax_dead_letters = 1\nchecks_if_allowed = [\"dead_letters_within\"]")
	fleet.applied.Warns(s.named(`The count of dead letters of group "GROUP" was not read`))
	require.False(t, fleet.Complete)
	require.Nil(t, fleet.Results[s.group].DeadLetters, "a part is no count")
	require.Equal(t, findings{"*": {"dead_letters"}}, fleet.Results[s.group].Drift, "but it can be too many already")
}

func TestAWindowOfManyPagesIsCountedWhole(t *testing.T) {
	s := newStory(t).needsDeadLetters()
	topic := "dlq." + s.group
	s.seed(s.orders, 100)
	s.kafka.CreateTopic(t, topic, 1, 0)
	s.kafka.SetGroupConfig(t, s.group, deadletter.TopicSetting, topic)
	const letters = 20_000
	var records []*kgo.Record
	for offset := range int64(letters) {
		records = append(records, kafkatest.LetterAbout(topic, s.group, s.orders, 0, offset))
	}
	s.kafka.ProduceRecords(t, records...)
	require.Equal(t, new(int64(letters)), s.lookAtGroup(`dead_letters_within = "1h"`).DeadLetters)
}
