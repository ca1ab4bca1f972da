//go:build bench

package bench

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
)

const directForm = `resource "share_group_offset_reset" "replay" {
  group_id = %q
  topics   = { %s }
  trigger  = %q
}`

const pinnedForm = `data "share_group_offset_plan" "replay" {
  group_id = %q
  topics   = { %s }
}
resource "share_group_offset_reset" "replay" {
  plan    = data.share_group_offset_plan.replay.plan
  trigger = %q
}`

// widestTopic keeps the creation of a topic within what the controller does at once.
const widestTopic = 1000

// reset moves one group to the earliest offset in all partitions of its topics.
type reset struct {
	t          *testing.T
	lab        *lab
	group      string
	topics     []string
	partitions int
	targets    string
	isPinned   bool

	plain, metered *clitest.Workspace
}

func (l *lab) newReset(t *testing.T, partitions int) *reset {
	r := &reset{t: t, lab: l, group: fmt.Sprintf("reset-%d", partitions), partitions: partitions}
	var targets strings.Builder
	width := min(partitions, widestTopic)
	for i := range partitions / width {
		topic := fmt.Sprintf("jobs-%d-%d", width, i)
		if !l.topics[topic] {
			l.kafka.CreateTopic(t, topic, int32(width), Records)
			l.topics[topic] = true
		}
		r.topics = append(r.topics, topic)
		fmt.Fprintf(&targets, "    %s = { to = \"earliest\" }\n", topic)
	}
	r.targets = targets.String()
	r.plain, r.metered = l.workspace(t, l.provider), l.workspace(t, l.metered)
	return r
}

func (r *reset) useProvider(arguments string) *reset {
	r.plain.WriteFile("provider.tf", r.lab.providerBlock(arguments))
	r.metered.WriteFile("provider.tf", r.lab.providerBlock(arguments))
	return r
}

// rewinds moves the group on, and checks on the broker that work brings it back.
func (r *reset) rewinds(work side) run {
	for _, topic := range r.topics {
		r.lab.kafka.SetOffsets(r.t, r.group, topic, slices.Repeat([]int64{StartOffset}, r.partitions/len(r.topics))...)
	}
	measured := work()
	partitionsAt := map[int64]int{}
	for _, offset := range r.lab.kafka.StartOffsets(r.t, r.group) {
		partitionsAt[offset]++
	}
	require.Equal(r.t, map[int64]int{0: r.partitions}, partitionsAt, "partitions by start offset")
	return measured
}

func (r *reset) applyIn(w *clitest.Workspace) run {
	config := directForm
	if r.isPinned {
		config = pinnedForm
	}
	w.Configure(config, r.group, r.targets, rand.Text())
	return r.rewinds(func() run { return applyAnew(r.t, w) })
}

// applyAnew is one apply from an empty state, with its plan.
func applyAnew(t *testing.T, w *clitest.Workspace) run {
	require.NoError(t, os.RemoveAll(filepath.Join(w.Dir, "terraform.tfstate")))
	return timedCommand(func() clitest.Result { return w.Run("apply", "-auto-approve").Exits(0) })
}

func (r *reset) apply() run { return r.applyIn(r.plain) }

func (r *reset) meteredApply() run {
	return metered(r.metered, func() run { return r.applyIn(r.metered) })
}

// meteredPlan follows meteredApply.
func (r *reset) meteredPlan() run {
	return metered(r.metered, func() run { return noOpPlan(r.metered) })
}

// noOpPlan must be empty, with no warning of unchecked drift.
func noOpPlan(w *clitest.Workspace) run {
	return timedCommand(func() clitest.Result { return w.Plan().Quiet() })
}

func (r *reset) tool() run {
	return r.rewinds(func() run {
		args := []string{"--reset-offsets", "--group", r.group, "--to-earliest", "--execute"}
		for _, topic := range r.topics {
			args = append(args, "--topic", topic)
		}
		measured, _ := r.lab.tool(r.t, args...)
		return measured
	})
}
