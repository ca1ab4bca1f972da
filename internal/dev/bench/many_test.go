//go:build bench

package bench

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
)

// manyResets is one configuration, with a reset for each of some groups on one topic.
type manyResets struct {
	t      *testing.T
	lab    *lab
	w      *clitest.Workspace
	groups []string
}

func (l *lab) newManyResets(t *testing.T, count int) manyResets {
	m := manyResets{t: t, lab: l, w: l.workspace(t, l.metered)}
	for i := range count {
		m.groups = append(m.groups, fmt.Sprintf("many-%d", i))
	}
	return m
}

func (m manyResets) apply() run {
	m.w.Configure(`resource "share_group_offset_reset" "many" {
	  count    = %d
	  group_id = "many-${count.index}"
	  topics   = { %s = { to = "earliest" } }
	  trigger  = %q
	}`, len(m.groups), Topic, rand.Text())
	require.NoError(m.t, os.RemoveAll(filepath.Join(m.w.Dir, "terraform.tfstate")))
	m.lab.seed(m.t, m.groups)
	r := metered(m.w, func() run { return timed(func() { m.w.Run("apply", "-auto-approve").Exits(0) }) })
	require.EqualValues(m.t, len(m.groups)*Partitions*Records, m.lab.kafka.DescribeRaw(m.t, m.groups, 1), "the lag of groups at the earliest offset")
	return r
}

func (m manyResets) plan() run { return metered(m.w, func() run { return noOpPlan(m.w) }) }

// withoutAProvider applies as many of Terraform's own resources, with a state as large as apply left.
func (m manyResets) withoutAProvider() run {
	w := m.lab.provider.NewWorkspace(m.t, "")
	w.Configure(`resource "terraform_data" "many" {
	  count            = %d
	  triggers_replace = %q
	}`, len(m.groups), strings.Repeat("x", len(m.w.StateText())/len(m.groups)))
	return timed(func() { w.Run("apply", "-auto-approve").Exits(0) })
}

// scaleResets has one round, as Terraform takes minutes over the larger apply.
func scaleResets(t *testing.T, lab *lab, table *table) {
	large, small := lab.newManyResets(t, 1000), lab.newManyResets(t, 100)
	runs := interleave(t, 1, large.apply, large.plan, small.apply, small.plan, large.withoutAProvider, small.withoutAProvider)
	table.scales("Apply of 1,000 resets in one configuration", runs[0], "100", runs[2])
	table.within("The same, the provider's CPU", runs[0].providerCPU(), "100", runs[2].providerCPU(), 12)
	table.compares("Terraform alone: apply of 1,000 `terraform_data`, with a state as large", runs[4].times(), "100", runs[5].times())
	table.scales("No-op plan of those resets", runs[1], "100", runs[3])

	small.w.WriteFile("provider.tf", lab.far().providerBlock(""))
	counted := series{lab.link.count(small.plan)}
	table.atMost("Requests for each reset, in a no-op plan of 100", counted.figures("%.1f", func(r run) float64 { return float64(r.requests) / 100 }), 5)
}
