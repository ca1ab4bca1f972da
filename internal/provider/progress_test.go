package provider_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// applyAndLog applies with TF_LOG=INFO, and returns the log.
func (s *story) applyAndLog() string {
	s.t.Helper()
	path := filepath.Join(s.t.TempDir(), "terraform.log")
	s.Env = []string{"TF_LOG=INFO", "TF_LOG_PATH=" + path}
	s.Apply().Exits(0)
	log, err := os.ReadFile(path)
	require.NoError(s.t, err)
	return string(log)
}

func requireInOrder(t *testing.T, log string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		_, rest, found := strings.Cut(log, line)
		require.True(t, found, "no %q in the rest of the log:\n%s", line, log)
		log = rest
	}
}

func TestALargeReadLogsItsProgress(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{})
	s.Configure(`data "share_group_offsets" "fleet" {
	  groups             = { for pair in setproduct(range(25), range(100)) : join("-", pair) => {} }
	  groups_per_request = 100
	}`)
	requireInOrder(t, s.applyAndLog(),
		"Asking broker 0 for the offsets of 2500 groups", "Read the offsets of 1000 of 2500 groups", "Read the offsets of 2000 of 2500 groups")
}

func TestAStalledBatchIsLoggedWithTheSettingThatAvoidsIt(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{})
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Describe, Effect: kafkatest.DelayReply(2 * time.Second)})
	const read = `data "share_group_offsets" "fleet" {
	  groups = { a = {}, b = {} }
	  %s
	}`
	s.Configure(read, "")
	requireInOrder(t, s.applyAndLog(), "over one request for 2 groups", "set groups_per_request = 1")
	s.Configure(read, "groups_per_request = 1")
	require.NotContains(t, s.applyAndLog(), "over one request")
}

func TestALargeResetLogsItsProgress(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{})
	s.kafka.CreateTopic(t, s.orders, 1000, 2)
	s.kafka.SetOffsets(t, s.group, s.orders, slices.Repeat([]int64{2}, 1000)...)
	s.reset(`topics = { ORDERS = { to = "earliest" } }`)
	requireInOrder(t, s.applyAndLog(), "Checking group", "2000 to replay, 0 to skip", "has ended", "unsettled=0")
}
