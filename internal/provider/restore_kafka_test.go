//go:build kafka

package provider_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

func TestARestoreOnTheSameClusterIsExact(t *testing.T) {
	s := newStory(t).oneBehind()
	restorer := s.backUp()
	s.kafka.SetOffsets(t, s.group, s.orders, 300)
	s.kafka.Produce(t, s.orders, 0, 1)
	restorer.fleet(theBackup+`match_by = "time"`, incident1).Apply().Exits(0).Warns("1 to replay, 0 to skip")
	s.expectUnfinished([]int64{137, 300})
}

// mirrored is how far the primary's offsets are above the standby's.
const mirrored = 1000

func TestTheFailoverGuideLosesNoRecord(t *testing.T) {
	t.Parallel()
	options := kafkatest.Options{Version: kafkatest.VersionFromEnv()}
	s, standby := storyOn(t, kafkatest.New(t, options)), kafkatest.New(t, options)
	random := rand.New(rand.NewPCG(1, 0))
	disordered := func(count int) (times []time.Time) {
		for i := range count {
			times = append(times, ago(time.Duration(count-i+random.IntN(30))*time.Minute)...)
		}
		return times
	}
	s.kafka.CreateTopic(t, s.orders, 1, mirrored)
	s.kafka.DeleteRecords(t, s.orders, 0, mirrored)
	s.kafka.ProduceAt(t, s.orders, 0, disordered(200)...)
	stop := s.kafka.MirrorTo(t, standby, s.orders)
	standby.AwaitMirrored(t, s.orders, 200)
	stop()
	// The mirror is behind by these, which some groups have got to.
	s.kafka.ProduceAt(t, s.orders, 0, disordered(100)...)

	unfinished := map[string][]int64{}
	for i, consumed := range []int{30, 120, 199, 260, 300, 300} {
		group := fmt.Sprint(s.group, "-", i)
		unfinished[group] = kafkatest.Span(0, 299)
		s.kafka.SetOffsets(t, group, s.orders, mirrored)
		s.kafka.ConsumeWith(t, group, s.orders, consumed, func(offset int64) kgo.AckStatus {
			if i%2 == 0 && offset > mirrored+int64(consumed)/2 && random.IntN(10) == 0 {
				return kgo.AckRelease
			}
			unfinished[group] = slices.DeleteFunc(unfinished[group], func(other int64) bool { return other == offset-mirrored })
			return kgo.AckAccept
		})
	}
	restorer := s.backUp()
	restorer.kafka = standby
	restorer.WriteFile("provider.tf", clitest.ProviderBlock(standby))
	restorer.useExample("guides/failover/failover.tf")
	guide := restorer.ReadFile("failover.tf")
	restorer.WriteFile("failover.tf", strings.Replace(guide, `match_by      = "time"`, "", 1))
	restorer.Apply().Fails("is not the log that was backed up")
	restorer.WriteFile("failover.tf", guide)
	restorer.Apply().Exits(0).Warns("It finds 6 partitions by time", "That repeats up to")

	s.kafka.MirrorTo(t, standby, s.orders)
	standby.AwaitMirrored(t, s.orders, 300)
	copied, repeats := kafkatest.MirrorPrefix+s.orders, 0
	for group, want := range unfinished {
		start := standby.StartOffsets(t, group)[copied+":0"]
		received := standby.Drain(t, group, copied, int(300-start))[copied+":0"]
		require.Subset(t, received, want, group)
		repeats += len(received) - len(want)
	}
	type plan struct {
		RepeatsByTime int `json:"repeats_by_time"`
	}
	promised := clitest.Attributes[struct{ Plan plan }](restorer.Workspace, "share_fleet_reset.failover").Plan.RepeatsByTime
	t.Logf("%d records were repeated, and the plan said %d", repeats, promised)
	require.Positive(t, repeats)
	require.LessOrEqual(t, repeats, promised)
	require.Less(t, promised, 6*300/2, "the groups did not just start over")
}
