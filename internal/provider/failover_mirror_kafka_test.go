//go:build kafka

package provider_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/magiconair/properties"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/journal"
)

// mirrored is how far the primary's offsets are above the standby's.
const mirrored = 1000

func TestTheFailoverGuideLosesNoRecord(t *testing.T) {
	t.Parallel()
	t.Run("with MirrorMaker's names", func(t *testing.T) {
		m := newMirrored(t, kafkatest.MirrorPrefix)
		m.failOverByTheGuide()
	})
	t.Run("with the identity policy", func(t *testing.T) {
		m := newMirrored(t, "")
		m.settings["replication.policy.class"] = "org.apache.kafka.connect.mirror.IdentityReplicationPolicy"
		restorer := m.failOverByTheGuide()

		// Without the guide's set-up the journal is mirrored too. The standby has made one of that name by now.
		const other = "journal-of-another-team"
		m.primary.kafka.CreateTopicWith(t, other, 1, soundJournal())
		m.primary.kafka.MirrorTo(t, m.standby, m.settings)
		require.Eventually(t, func() bool { return slices.Contains(m.topics(), other) }, time.Minute, 100*time.Millisecond)
		restorer.withProviderArgument(fmt.Sprintf("journal_topic = %q", other)).loseState().Apply().Fails("the likely cause is a mirror")
	})
}

// mirroredStory has two clusters of its own, as the guide's mirror takes every topic.
type mirroredStory struct {
	t        *testing.T
	primary  *story
	standby  *kafkatest.Cluster
	settings texts
	prefix   string
}

func newMirrored(t *testing.T, prefix string) mirroredStory {
	options := kafkatest.Options{Version: kafkatest.VersionFromEnv()}
	primary := storyOn(t, kafkatest.New(t, options))
	primary.useExample("guides/failover/mm2.properties")
	settings := properties.MustLoadString(primary.ReadFile("mm2.properties")).Map()
	return mirroredStory{t, primary, kafkatest.New(t, options), settings, prefix}
}

func (m mirroredStory) topics() []string {
	topics, err := m.standby.Admin().ListTopics(m.t.Context())
	require.NoError(m.t, err)
	return topics.Names()
}

func (m mirroredStory) failOverByTheGuide() (restorer *story) {
	t, s, copied := m.t, m.primary, m.prefix+m.primary.orders
	random := rand.New(rand.NewPCG(1, 0))
	times := steady(300)
	for i := range times {
		times[i] = times[i].Add(time.Duration(random.IntN(30_000)) * time.Millisecond)
	}
	s.kafka.CreateTopicWith(t, journal.DefaultTopic, 1, soundJournal())
	s.kafka.CreateTopic(t, "dlq.orders", 1, 1)
	s.kafka.CreateTopic(t, s.payments, 1, 0)
	s.kafka.ProduceInTransaction(t, s.payments, 0, kgo.TryAbort, ago(0, 0)...)
	s.kafka.Produce(t, s.payments, 0, 3)
	s.kafka.CreateTopic(t, s.orders, 1, mirrored)
	s.kafka.DeleteRecords(t, s.orders, 0, mirrored)
	s.kafka.ProduceAt(t, s.orders, 0, times[:200]...)
	stop := s.kafka.MirrorTo(t, m.standby, m.settings)
	m.standby.AwaitMirrored(t, copied, 200)
	m.standby.AwaitMirrored(t, m.prefix+s.payments, 3) // With the aborted records it would have five.
	stop()
	require.NotContains(t, m.topics(), m.prefix+journal.DefaultTopic)
	require.NotContains(t, m.topics(), m.prefix+"dlq.orders")
	// The mirror is behind by these, which some groups have got to.
	s.kafka.ProduceAt(t, s.orders, 0, times[200:]...)
	unfinished := m.consume(random, 30, 120, 199, 260, 300, 300)

	restorer = s.backUp().movedTo(m.standby)
	if copied != s.orders {
		m.standby.CreateTopic(t, s.orders, 1, 3) // Some producers have moved early.
	}
	restorer.useExample("guides/failover/failover.tf")
	guide := strings.Replace(restorer.ReadFile("failover.tf"), kafkatest.MirrorPrefix, m.prefix, 1)
	restorer.WriteFile("failover.tf", strings.Replace(guide, `match_by      = "time"`, "", 1))
	restorer.Apply().Fails("is not the one that was backed up")
	restorer.WriteFile("failover.tf", guide)
	result := restorer.Apply().Exits(0).Warns("The offsets of 6 partitions are found by timestamp", "would be delivered again", "an earlier offset in")
	t.Log(result.Find("warning", "by timestamp"))

	stop = s.kafka.MirrorTo(t, m.standby, m.settings)
	m.standby.AwaitMirrored(t, copied, 300)
	stop()
	if copied != s.orders {
		require.Equal(t, kafkatest.Span(0, 2), m.standby.Consume(t, s.group+"-0", s.orders, 3)[s.orders+":0"])
	}
	repeats := 0
	for group, want := range unfinished {
		start := m.standby.StartOffsets(t, group)[copied+":0"]
		received := m.standby.Drain(t, group, copied, int(300-start))[copied+":0"]
		require.Subset(t, received, want, group)
		repeats += len(received) - len(want)
	}
	promised := restorer.promisedRepeats("share_fleet_reset.failover")
	t.Logf("%d records were repeated, and the plan said %d", repeats, promised)
	require.Positive(t, repeats)
	require.LessOrEqual(t, repeats, promised)
	require.Less(t, promised, 6*300*2/3, "the groups did not just start over")
	return restorer
}

// consume starts a group for each count. Every other one leaves holes. It returns what each has left, as the standby's offsets.
func (m mirroredStory) consume(random *rand.Rand, counts ...int) map[string][]int64 {
	s, unfinished := m.primary, map[string][]int64{}
	for i, consumed := range counts {
		group := fmt.Sprint(s.group, "-", i)
		unfinished[group] = kafkatest.Span(0, 299)
		s.kafka.SetOffsets(m.t, group, s.orders, mirrored)
		s.kafka.ConsumeWith(m.t, group, s.orders, consumed, func(offset int64) kgo.AckStatus {
			if i%2 == 0 && offset > mirrored+int64(consumed)/2 && random.IntN(10) == 0 {
				return kgo.AckRelease
			}
			unfinished[group] = slices.DeleteFunc(unfinished[group], func(other int64) bool { return other == offset-mirrored })
			return kgo.AckAccept
		})
	}
	return unfinished
}
