//go:build bench

package bench

import (
	"crypto/rand"
	"fmt"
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
	m.lab.seed(m.t, m.groups)
	r := metered(m.w, func() run { return applyAnew(m.t, m.w) })
	require.EqualValues(m.t, len(m.groups)*Partitions*Records, m.lab.kafka.DescribeRaw(m.t, m.groups, 1), "the lag of groups at the earliest offset")
	return r
}

func (m manyResets) plan() run { return metered(m.w, func() run { return noOpPlan(m.w) }) }

func requestsOfMany(t *testing.T, lab *lab, table *table) {
	many := lab.newManyResets(t, 100)
	many.apply()
	many.w.WriteFile("provider.tf", lab.far().providerBlock(""))
	counted := series{lab.link.count(many.plan)}
	table.atMost("Requests for each reset, in a no-op plan of 100", counted.requestsEach(100), 6)
}
