package journal

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
)

const month = 30 * 24 * time.Hour

func TestATopicMustKeepItsRecordsForTheRetention(t *testing.T) {
	for _, c := range []struct {
		retention time.Duration
		value     string
		want      error
	}{
		{Forever, "-1", nil},
		{Forever, "9223372036854775807", nil},
		{Forever, "2592000000", WrongSettings{[]string{"retention.ms=2592000000"}, []string{"retention.ms=-1"}, month}},
		{Forever, "0", WrongSettings{[]string{"retention.ms=0"}, []string{"retention.ms=-1"}, time.Millisecond}},
		{month, "-1", nil},
		{month, "2592000000", nil},
		{month, "2592000001", nil},
		{month, "86400000", WrongSettings{[]string{"retention.ms=86400000"}, []string{"retention.ms=2592000000"}, 24 * time.Hour}},
	} {
		require.Equal(t, c.want, checkTopic(kafka.Topic{}, map[string]string{"cleanup.policy": "delete", "retention.ms": c.value}, c.retention), c.value)
	}
	require.Error(t, checkTopic(kafka.Topic{}, map[string]string{"cleanup.policy": "delete", "retention.bytes": "1000"}, month), "a size says nothing of a time")
}

func TestOnlyTheOldestRecordsMayExpire(t *testing.T) {
	j := (&Journal{shared: &shared{}}).WithRetention(month)
	require.Zero(t, j.Horizon())
	require.NoError(t, j.takePage(kafka.Page{Start: 5, Records: []kafka.Record{{Offset: 5}}}, &j.next, ofResets(j.take)))
	require.Nil(t, j.lost)
	require.WithinDuration(t, time.Now().Add(-month), j.Horizon(), time.Minute)
	require.NoError(t, j.takePage(kafka.Page{Start: 5, Records: []kafka.Record{{Offset: 7}}}, &j.next, ofResets(j.take)))
	require.Equal(t, &LostRecords{6}, j.lost)
}

func TestAnIntentCountsThoughWhatItsOwnerHadReadHasExpired(t *testing.T) {
	for retention, counts := range map[time.Duration]bool{Forever: false, month: true} {
		s := newStory(t)
		s.ledger = (&Journal{shared: &shared{}}).WithRetention(retention).newLedger(s.ledger.isWanted)
		s.ids[7] = "expired"
		s.next = 7
		require.Equal(t, counts, s.intend("a", 7, orders0).read().IsOpen("a"))
		require.False(t, s.intend("b", 7, orders0).read().IsOpen("b"), "one that came second")
	}
}

func TestARetryRemembersWhenItsRunBegan(t *testing.T) {
	first := &appended{at: time.UnixMilli(1000)}
	read := Snapshot{records: []*appended{first}}
	require.Zero(t, (&Journal{shared: &shared{}}).beganMS(read), "a journal that keeps all has the first record")

	j := (&Journal{shared: &shared{}}).WithRetention(month)
	require.Zero(t, j.beganMS(Snapshot{}), "the first record has its own time")
	retry := &appended{at: time.UnixMilli(5000)}
	retry.BeganMS = j.beganMS(read)
	require.Equal(t, first.at, beganAt([]*appended{retry}))
}
