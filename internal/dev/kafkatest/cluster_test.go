package kafkatest_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// The same story on either cluster shows that the simulated one can be trusted.
func TestTheClusterBehavesLikeKafka(t *testing.T) {
	cluster := kafkatest.New(t, kafkatest.Options{Version: kafkatest.VersionFromEnv(), ACLs: true})
	cluster.CreateTopic(t, "orders", 1, 105)

	cluster.SetOffsets(t, "workers", "orders", 40)
	assert.Equal(t, map[string]int64{"orders:0": 40}, cluster.StartOffsets(t, "workers"))

	assert.Equal(t, kafkatest.Received{"orders:0": kafkatest.Span(40, 49)}, cluster.Consume(t, "workers", "orders", 10))
	assert.EqualValues(t, 55, cluster.Offsets(t, "workers")["orders:0"].Lag)

	assert.Equal(t, kafkatest.Received{"orders:0": kafkatest.Span(50, 104)}, cluster.Drain(t, "workers", "orders", 55))
	finished := cluster.Offsets(t, "workers")["orders:0"]
	assert.Zero(t, finished.Lag)
	assert.Less(t, finished.Start, int64(105), "the start offset trails")

	member := cluster.Join(t, "workers", "orders")
	cluster.AwaitMembers(t, "workers", 1)
	member.Leave()

	cluster.DeleteOffsets(t, "workers", "orders")
	assert.Empty(t, cluster.Offsets(t, "workers"))
	cluster.SetGroupConfig(t, "workers", "share.auto.offset.reset", "earliest")
	assert.Equal(t, kafkatest.Received{"orders:0": kafkatest.Span(0, 104)}, cluster.Drain(t, "workers", "orders", 105))

	assert.Empty(t, cluster.Writes("workers"), "the helpers' own writes are not counted")
}
