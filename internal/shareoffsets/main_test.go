package shareoffsets_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clienttest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

const (
	group  = clienttest.Group
	budget = 2 * time.Minute
)

var (
	orders0, orders1, payments0 = clienttest.Orders0, clienttest.Orders1, clienttest.Payments0

	rows = clienttest.Rows
)

type fixture struct {
	clienttest.Fixture
	offsets *shareoffsets.Client
}

func newFixture(f clienttest.Fixture) fixture { return fixture{f, shareoffsets.New(f.Client)} }

func simulate(t *testing.T, test func(f fixture)) {
	t.Helper()
	simulateWith(t, kafkatest.Options{}, test)
}

func simulateWith(t *testing.T, options kafkatest.Options, test func(f fixture)) {
	t.Helper()
	clienttest.Simulate(t, options, func(f clienttest.Fixture) { test(newFixture(f)) })
}

// fleet adds groups, of which the nth starts at offset n%100 in orders:0.
func (f fixture) fleet(size int) map[string]shareoffsets.Selection {
	groups := map[string]shareoffsets.Selection{}
	for n := range size {
		id := fmt.Sprintf("fleet-%d", n)
		f.Kafka.SetOffsets(f, id, "orders", int64(n%100))
		groups[id] = shareoffsets.All()
	}
	return groups
}

func (f fixture) query(groups map[string]shareoffsets.Selection) map[string]shareoffsets.GroupOffsets {
	f.Helper()
	results, err := f.offsets.Query(f.Context(), shareoffsets.Query{Groups: groups, Timeout: budget})
	require.NoError(f, err)
	require.Len(f, results, len(groups))
	return results
}

func all(ids ...string) map[string]shareoffsets.Selection {
	groups := map[string]shareoffsets.Selection{}
	for _, id := range ids {
		groups[id] = shareoffsets.All()
	}
	return groups
}

func only(partitions ...names.Key) map[string]shareoffsets.Selection {
	return map[string]shareoffsets.Selection{group: shareoffsets.Only(partitions...)}
}

type summary = map[string]string

var seeded = summary{"orders:0": "10", "orders:1": "20", "payments:0": "30"}

// outcomes shows each entity's outcome and error code.
func outcomes[K comparable](results map[K]kafka.Result) summary {
	shown := summary{}
	for key, result := range results {
		shown[fmt.Sprint(key)] = string(result.Outcome)
		if result.Err != nil {
			shown[fmt.Sprint(key)] += " " + result.Err.Code.String()
		}
	}
	return shown
}

func (f fixture) expectNoTraffic() {
	f.Helper()
	require.Zero(f, f.Kafka.Connections().Total, "connections made")
}
