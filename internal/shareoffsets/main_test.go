package shareoffsets_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

const (
	group  = "workers"
	budget = 2 * time.Minute
)

var (
	orders0   = shareoffsets.Partition{Topic: "orders", Number: 0}
	orders1   = shareoffsets.Partition{Topic: "orders", Number: 1}
	payments0 = shareoffsets.Partition{Topic: "payments", Number: 0}
)

type fixture struct {
	*testing.T
	kafka  *kafkatest.Cluster
	client *shareoffsets.Client
}

// simulate runs a test on three simulated brokers and a fake clock. It fails if a
// goroutine is left at the end.
func simulate(t *testing.T, test func(f fixture)) {
	t.Helper()
	simulateWith(t, kafkatest.Options{}, test)
}

func simulateWith(t *testing.T, options kafkatest.Options, test func(f fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		options.Brokers, options.InMemory = 3, true
		f := connect(t, kafkatest.New(t, options))
		f.seed()
		test(f)
	})
}

func connect(t *testing.T, cluster *kafkatest.Cluster) fixture {
	client, err := shareoffsets.New(shareoffsets.Config{Seeds: cluster.Addresses(), Options: cluster.ClientOptions()})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return fixture{t, cluster, client}
}

// seed makes logs of 100 records, in which the group starts at 10, 20 and 30.
func (f fixture) seed() {
	f.kafka.CreateTopic(f, "orders", 2, 100)
	f.kafka.CreateTopic(f, "payments", 1, 100)
	f.kafka.SetOffsets(f, group, "orders", 10, 20)
	f.kafka.SetOffsets(f, group, "payments", 30)
}

// fleet adds groups, of which the nth starts at offset n%100 in orders:0.
func (f fixture) fleet(size int) map[string]shareoffsets.Selection {
	groups := map[string]shareoffsets.Selection{}
	for n := range size {
		id := fmt.Sprintf("fleet-%d", n)
		f.kafka.SetOffsets(f, id, "orders", int64(n%100))
		groups[id] = shareoffsets.All()
	}
	return groups
}

// elsewhere returns a group with offsets, on another coordinator than the main one's.
func (f fixture) elsewhere() string {
	for n := 0; ; n++ {
		if id := fmt.Sprintf("other-%d", n); f.kafka.Coordinator(f, id) != f.kafka.Coordinator(f, group) {
			f.kafka.SetOffsets(f, id, "orders", 7)
			return id
		}
	}
}

func (f fixture) inject(fault kafkatest.Fault) { f.kafka.Inject(f, fault) }

func (f fixture) query(groups map[string]shareoffsets.Selection) map[string]shareoffsets.GroupOffsets {
	f.Helper()
	results, err := f.client.Query(f.Context(), shareoffsets.Query{Groups: groups, Timeout: budget})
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

func only(partitions ...shareoffsets.Partition) map[string]shareoffsets.Selection {
	return map[string]shareoffsets.Selection{group: shareoffsets.Only(partitions...)}
}

type summary = map[string]string

// rows shows each partition's start offset or error code.
func rows(offsets shareoffsets.GroupOffsets) summary {
	if offsets.Err != nil {
		return summary{"group": offsets.Err.Code.String()}
	}
	shown := summary{}
	for p, offset := range offsets.Partitions {
		shown[p.String()] = fmt.Sprint(offset.Start)
		if offset.Err != nil {
			shown[p.String()] = offset.Err.Code.String()
		}
	}
	return shown
}

var seeded = summary{"orders:0": "10", "orders:1": "20", "payments:0": "30"}

// outcomes shows each entity's outcome and error code.
func outcomes[K comparable](results map[K]shareoffsets.Result) summary {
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
	require.Zero(f, f.kafka.Connections().Total, "connections made")
}
