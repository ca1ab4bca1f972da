//go:build faults

package provider_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// The fault suite takes one of three real brokers away, with the provider's default
// timeouts. An outage takes minutes, so several stories live through each one.

const (
	// controllerNode must stay up. victimNode is the one that fails.
	controllerNode, otherNode, victimNode = 0, 1, 2

	creating = "create_group = true"

	outagePartitions          = 6
	beforeOutage, resetTarget = 80, 40
)

func threeBrokers(t *testing.T, properties map[string]string) *kafkatest.Cluster {
	t.Helper()
	cluster := kafkatest.New(t, kafkatest.Options{
		Version: cmp.Or(kafkatest.VersionFromEnv(), kafkatest.DefaultVersion), Brokers: 3, Properties: properties,
	})
	cluster.AwaitRecovery(t)
	return cluster
}

// outageStory is one Terraform run that meets an outage.
type outageStory struct {
	*story
	running *clitest.Running
	result  clitest.Result
}

// newOutageStory has a topic, and a group ID that coordinator is in charge of.
func newOutageStory(t *testing.T, cluster *kafkatest.Cluster, coordinator int32) *outageStory {
	t.Helper()
	s := &outageStory{story: storyOn(t, cluster)}
	s.group = cluster.GroupOn(t, coordinator, s.group)
	// A consumer that starts at 0 then shows that Kafka has lost an offset.
	cluster.SetGroupConfig(t, s.group, "share.auto.offset.reset", "earliest")
	cluster.CreateTopic(t, s.orders, outagePartitions, 100)
	// The victim comes first, as it could in anyone's list.
	addresses := cluster.Addresses()
	s.WriteFile("provider.tf", fmt.Sprintf("provider \"share\" {\n  bootstrap_servers = [%q, %q]\n  tls_enabled = false\n}\n",
		addresses[victimNode], addresses[controllerNode]))
	return s
}

func (s *outageStory) withOffsets() *outageStory {
	s.t.Helper()
	starts := make([]int64, outagePartitions)
	for partition := range starts {
		starts[partition] = beforeOutage
	}
	s.kafka.SetOffsets(s.t, s.group, s.orders, starts...)
	return s
}

func (s *outageStory) resetting(arguments string) *outageStory {
	s.t.Helper()
	s.reset(fmt.Sprintf("topics = { ORDERS = { to_offset = %d } }\n%s", resetTarget, arguments))
	return s
}

func (s *outageStory) reading(selection string) *outageStory {
	s.t.Helper()
	s.WriteFile("main.tf", s.named(`data "share_group_offsets" "test" { groups = { GROUP = { `+selection+` } } }`))
	return s
}

func (s *outageStory) start() { s.running = s.StartApply() }

// moment is a place in a run: at a request of some kind, after skip others.
type moment struct {
	api  kafkatest.API
	skip int
	// served is true once the broker has answered, and the reply is on its way.
	served bool
}

// startUntil starts the run, and returns when it is being held at a moment.
func (s *outageStory) startUntil(at moment) (release func()) {
	s.t.Helper()
	barrier := kafkatest.NewBarrier(s.t)
	fault := kafkatest.Fault{API: at.api, Group: s.group, Skip: at.skip, Effect: barrier.HoldBefore}
	if at.api == kafkatest.Produce {
		fault.Group, fault.Topic = "", s.journal()
	}
	if at.served {
		fault.Effect = barrier.HoldAfter
	}
	s.kafka.Inject(s.t, fault)
	s.start()
	select {
	case <-barrier.Reached():
	case <-time.After(2 * time.Minute):
		s.running.Interrupt()
		s.t.Fatalf("the run never sent the request:\n%s", s.running.Wait())
	}
	return barrier.Release
}

func finish(stories ...*outageStory) {
	for _, s := range stories {
		s.result = s.running.Wait()
	}
}

func (s *outageStory) key(partition int32) string { return kafkatest.Key(s.orders, partition) }

type outageRead struct {
	Complete bool
	Results  map[string]struct {
		ErrorCode  *string `json:"error_code"`
		TotalLag   *int64  `json:"total_lag"`
		Partitions map[string]struct {
			StartOffset *int64  `json:"start_offset"`
			ErrorCode   *string `json:"error_code"`
		}
	}
}

// expectRead checks that exactly the lost partitions have errors, and that the
// others have their offsets.
func (s *outageStory) expectRead(t *testing.T, lost map[string]bool) {
	t.Helper()
	require.Zero(t, s.result.Code, "%s", s.result)
	read := clitest.Attributes[outageRead](s.Workspace, "share_group_offsets.test")
	group := read.Results[s.group]
	require.Nil(t, group.ErrorCode, "%s", s.result)
	require.Len(t, group.Partitions, outagePartitions)
	for key, row := range group.Partitions {
		if lost[key] {
			require.NotNil(t, row.ErrorCode, "%s must not pass for having no offset", key)
			require.Nil(t, row.StartOffset, key)
			require.NotNil(t, s.result.Find("warning", key, *row.ErrorCode), "%s", s.result)
		} else {
			require.Nil(t, row.ErrorCode, "%s", s.result)
			require.Equal(t, new(int64(beforeOutage)), row.StartOffset, key)
		}
	}
	require.Equal(t, len(lost) == 0, read.Complete)
	if len(lost) > 0 {
		require.Nil(t, group.TotalLag)
	}
}

// expectTruth checks a reset's report against a real consumer, once the cluster
// is whole again. It returns the keys that the reset left unknown.
func (s *outageStory) expectTruth(t *testing.T) (unknown []string) {
	t.Helper()
	require.NotNil(t, s.Instance(resetAddress), "the reset neither completed nor reported unknown:\n%s", s.result)
	state := s.results()
	t.Logf("%d requests, writes %v, outcomes %v, errors %q",
		s.alters(), s.kafka.Writes(s.group), state.Outcomes, slices.Compact(slices.Sorted(maps.Values(state.Errors))))
	require.Len(t, state.Outcomes, outagePartitions)

	first := s.kafka.FirstDelivered(t, s.group, s.orders, outagePartitions)
	for key, outcome := range state.Outcomes {
		if outcome == "succeeded" {
			require.EqualValues(t, resetTarget, first[key], "the first record of %s", key)
			continue
		}
		require.Equal(t, "unknown", outcome, "%s", s.result)
		require.NotNil(t, s.result.Find("error", key, "may or may not have been reset"), "%s", s.result)
		unknown = append(unknown, key)
	}
	require.Equal(t, len(unknown) == 0, state.Complete)
	require.Equal(t, state.Complete, s.result.Code == 0, "%s", s.result)
	return unknown
}

func (s *outageStory) alters() int { return len(s.kafka.Requests(kafkatest.Alter, s.group)) }

func (s *outageStory) expectWritesAtMost(t *testing.T, most int) {
	t.Helper()
	for key, writes := range s.kafka.Writes(s.group) {
		require.LessOrEqual(t, writes, most, "writes applied to %s", key)
	}
}

// expectOnlyAskedRetries applies again, which must send nothing, and then asks for
// the unknown entries to be retried, which must write those and no others.
func (s *outageStory) expectOnlyAskedRetries(t *testing.T, unknown []string, arguments string) {
	t.Helper()
	sent, writes := s.alters(), s.kafka.Writes(s.group)
	again := s.Apply()
	require.Equal(t, len(unknown) == 0, again.Code == 0, "%s", again)
	require.Equal(t, sent, s.alters(), "nobody asked for another write")
	if len(unknown) == 0 {
		return
	}

	var decisions strings.Builder
	for _, key := range unknown {
		fmt.Fprintf(&decisions, "%q = \"retry\"\n", key)
		writes[key]++
	}
	retried := s.resetting(fmt.Sprintf("%s\nresolve = {\n%s}", arguments, &decisions)).Apply()
	require.Zero(t, retried.Code, "%s", retried)
	require.Equal(t, writes, s.kafka.Writes(s.group))
	first := s.kafka.FirstDelivered(t, s.group, s.orders, len(unknown))
	for _, key := range unknown {
		require.EqualValues(t, resetTarget, first[key], "the first record of %s after the retry", key)
	}
}
