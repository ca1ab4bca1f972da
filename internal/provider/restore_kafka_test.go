//go:build kafka

package provider_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/backup"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/marks"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

func TestARestoreOnTheSameClusterIsExact(t *testing.T) {
	s := newStory(t).oneBehind()
	restorer := s.backUp()
	s.kafka.SetOffsets(t, s.group, s.orders, 300)
	s.kafka.Produce(t, s.orders, 0, 1)
	restorer.fleet(theBackup+`match_by = "time"`, incident1).Apply().Exits(0).Warns("1 to replay, 0 to skip")
	s.expectUnfinished([]int64{137, 300})
}

const withoutBackupACLs = "checks_if_allowed = [\"backup_settings\", \"backup_timestamps\"]\n"

func TestABackupsMarksAreOnlyEverOfCommittedRecordsThatAreNotDatedAhead(t *testing.T) {
	s := newStory(t).readingCommitted()
	at := ago(3*day, 2*day, day, time.Hour, -time.Minute, -2*time.Minute)
	s.kafka.ProduceInTransaction(t, s.orders, 0, kgo.TryCommit, at[:2]...)
	s.kafka.ProduceInTransaction(t, s.orders, 0, kgo.TryAbort, at[2:4]...)
	s.kafka.ProduceAt(t, s.orders, 0, at[4:]...)
	s.kafka.SetOffsets(t, s.group, s.orders, 8)
	saved := func() marks.Saved {
		document, err := backup.Decode(s.backUp().ReadFile("backup.json"))
		require.NoError(t, err)
		return document.Saved(s.group, names.Partition(s.orders, 0))
	}
	require.Equal(t, marks.Saved{Resume: marks.Edge{Offset: 8}, Marks: []marks.Mark{{Offset: 1, Time: at[1].UnixMilli(), TimeBefore: at[0].UnixMilli()}}}, saved())

	s.kafka.DenyTopic(t, kadm.OpRead, s.orders)
	s.kafka.DenyGroup(t, kadm.OpDescribeConfigs, s.group)
	s.Plan().Fails("would have no timestamps for 1 topic", "Grant READ").Fails("would have no settings for 1 group", "DESCRIBE_CONFIGS")
	whole := s.ReadFile("backup.json")
	s.Shell(s.ReadFile("backup.sh")).Exits(1)
	require.Equal(t, whole, s.ReadFile("backup.json"))

	document, err := backup.Decode(s.backUp(withoutBackupACLs).ReadFile("backup.json"))
	require.NoError(t, err)
	require.Equal(t, marks.Saved{Resume: marks.Edge{Offset: 8}}, document.Saved(s.group, names.Partition(s.orders, 0)))
}

// listWithoutOffset leaves a group as its first consumer does that is given nothing.
func (s *story) listWithoutOffset(group, topic string, partitions int) (leave func()) {
	s.t.Helper()
	member := s.kafka.Join(s.t, group, topic)
	s.kafka.AwaitAssignment(s.t, group, partitions)
	return member.Leave
}

// withOneQuietPartition has the group at 5 in partition 0, and without an offset in partition 1.
func (s *story) withOneQuietPartition(times []time.Time) *story {
	s.t.Helper()
	s.holding(nil, times).kafka.GrowTopic(s.t, s.orders, 2)
	leave := s.listWithoutOffset(s.group, s.orders, 2)
	leave()
	s.kafka.SetOffsets(s.t, s.group, s.orders, 5)
	s.expectStarts(offsets{"ORDERS:0": 5, "ORDERS:1": -1})
	return s
}

func TestADeletedGroupWithAPartitionWithoutAnOffsetIsRestored(t *testing.T) {
	s := newStory(t)
	restorer := s.withOneQuietPartition(steady(10)).backUp()
	s.kafka.DeleteGroup(t, s.group)
	s.kafka.Produce(t, s.orders, 1, 3)

	restorer.fleet(theBackup, incident1+createGroup).Apply().Exits(0)
	s.expectReceived(kafkatest.Received{"ORDERS:0": kafkatest.Span(5, 9), "ORDERS:1": kafkatest.Span(0, 2)})
}

func TestAnEmptyGroupWithoutAnOffsetIsSavedWhereKafkaWouldStartIt(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 0)
	s.kafka.ProduceAt(t, s.orders, 0, ago(3*time.Hour, 2*time.Hour, time.Minute)...)
	starts := map[string]int64{"latest": 3, "earliest": 0, "by_duration:PT1H": 2, "unreadable": 0, "busy": 0}
	for rule := range starts {
		group := s.group + "-" + rule
		leave := s.listWithoutOffset(group, s.orders, 1)
		switch rule {
		case "busy":
			continue
		case "unreadable":
			s.kafka.DenyGroup(t, kadm.OpDescribeConfigs, group)
		case "earliest", "by_duration:PT1H":
			s.kafka.SetGroupConfig(t, group, "share.auto.offset.reset", rule)
		}
		leave()
	}
	restorer := s.backUp(withoutBackupACLs)
	document, err := backup.Decode(restorer.ReadFile("backup.json"))
	require.NoError(t, err)
	for rule, want := range starts {
		require.Equal(t, backup.Partition{Offset: &want, HadNoOffset: true}, document.Groups[s.group+"-"+rule].Partitions[names.Partition(s.orders, 0)], rule)
	}

	s.kafka.Produce(t, s.orders, 0, 2)
	restorer.fleet(theBackup+`group_ids = ["GROUP-latest"]`, incident1).Apply().Exits(0)
	s.group += "-latest"
	s.expectUnfinished([]int64{3, 4})
}

func TestAPartitionThatWasAddedSinceIsNamedAndLeftInTheGroupsOwnLog(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 20)
	restorer := s.backUp()
	s.kafka.GrowTopic(t, s.orders, 2)
	s.kafka.Produce(t, s.orders, 1, 10)
	s.kafka.SetOffsets(t, s.group, s.orders, 50, 7)
	restorer.fleet(theBackup, incident1).Apply().Exits(0).Warns(s.named(`The backup has no offset for 1 partition: ORDERS:1 of "GROUP". The group stays`))
	s.expectStarts(offsets{"ORDERS:0": 20, "ORDERS:1": 7})
}

// format1 is a backup of the story's group in one partition, as release 5c0f78c wrote them.
func (s *story) format1(place string) string {
	s.t.Helper()
	now, err := backup.Decode(s.backUp().ReadFile("backup.json"))
	require.NoError(s.t, err)
	return s.named(fmt.Sprintf(`{"backup": "terraform-provider-share", "format": 1, "cluster_id": %q,
		"topics": {"ORDERS": {"id": %q, "partitions": 1}}, "groups": {"GROUP": {"ORDERS:0": %s}}}`, now.ClusterID, now.Topics[s.orders].ID, place))
}

func TestABackupOfFormat1IsExactInItsOwnLogAndLosesNothingInACopy(t *testing.T) {
	t.Parallel()
	times := steady(100)
	withTime := fmt.Sprintf(`{"offset": 40, "unfinished": "40", "frontier": 90, "time": %q, "repeats_by_time": 49}`, times[40].UTC().Format(time.RFC3339Nano))
	withoutTime := `{"offset": 40, "unfinished": "40", "frontier": 90}`
	exact := append([]int64{40}, kafkatest.Span(90, 99)...)
	for name, c := range map[string]struct {
		place, matching, warning string
		settings                 texts
		want                     []int64
	}{
		"by time":                 {withTime, byTime, "Up to 49 records", nil, kafkatest.Span(40, 99)},
		"by time, restamped":      {withTime, byTime, "LogAppendTime", restamping, kafkatest.Span(0, 99)},
		"by offset":               {withTime, byOffset, "an earlier offset", nil, kafkatest.Span(40, 99)},
		"by offset, with no time": {withoutTime, byOffset, "trust_offsets = true", nil, kafkatest.Span(0, 99)},
		"by offset, trusted":      {withoutTime, byOffset + "trust_offsets = true", "The backup has no settings", nil, exact},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t).standingAt(100, times)
			standby := s.onTheStandby().holding(c.settings, times)
			standby.WriteFile("backup.json", s.format1(c.place))
			standby.failOver(c.matching).Exits(0).Warns(c.warning)
			standby.expectUnfinished(c.want)
		})
	}
	t.Run("in its own log", func(t *testing.T) {
		s := newStory(t).standingAt(100, times)
		restorer := s.otherPipeline()
		restorer.WriteFile("backup.json", s.format1(withTime))
		restorer.fleet(theBackup, incident1).Apply().Exits(0)
		s.expectUnfinished(exact)
	})
}
