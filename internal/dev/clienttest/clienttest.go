// Package clienttest is the setting that the tests of the Kafka clients share.
package clienttest

import (
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// Group has offsets once [Seed] has run.
const Group = "workers"

// The partitions that [Seed] creates.
var (
	Orders0   = names.Partition("orders", 0)
	Orders1   = names.Partition("orders", 1)
	Payments0 = names.Partition("payments", 0)
)

// Fixture is a test, its cluster and a client of that.
type Fixture struct {
	*testing.T
	Kafka  *kafkatest.Cluster
	Client *kafka.Client
}

// Simulate runs a test on three seeded, simulated brokers and a fake clock. It fails
// if a goroutine is left at the end.
func Simulate(t *testing.T, options kafkatest.Options, test func(Fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		options.Brokers, options.InMemory = 3, true
		test(Seed(t, kafkatest.New(t, options)))
	})
}

// Seed makes logs of 100 records, in which [Group] starts at 10, 20 and 30.
func Seed(t *testing.T, cluster *kafkatest.Cluster) Fixture {
	t.Helper()
	cluster.CreateTopic(t, "orders", 2, 100)
	cluster.CreateTopic(t, "payments", 1, 100)
	cluster.SetOffsets(t, Group, "orders", 10, 20)
	cluster.SetOffsets(t, Group, "payments", 30)
	client, err := kafka.New(kafka.Config{Seeds: cluster.Addresses(), Options: cluster.ClientOptions()})
	require.NoError(t, err)
	t.Cleanup(client.Close)
	return Fixture{t, cluster, client}
}

// Inject installs a fault for the rest of the test.
func (f Fixture) Inject(fault kafkatest.Fault) { f.Kafka.Inject(f, fault) }

// Elsewhere returns a group with offsets, on another coordinator than [Group]'s.
func (f Fixture) Elsewhere() string {
	for n := 0; ; n++ {
		if id := fmt.Sprintf("other-%d", n); f.Kafka.Coordinator(f, id) != f.Kafka.Coordinator(f, Group) {
			f.Kafka.SetOffsets(f, id, "orders", 7)
			return id
		}
	}
}

// Rows shows each partition's start offset or error code.
func Rows(offsets shareoffsets.GroupOffsets) map[string]string {
	if offsets.Err != nil {
		return map[string]string{"group": offsets.Err.Code.String()}
	}
	shown := map[string]string{}
	for p, offset := range offsets.Partitions {
		shown[p.String()] = fmt.Sprint(offset.Start)
		if offset.Err != nil {
			shown[p.String()] = offset.Err.Code.String()
		}
	}
	return shown
}
