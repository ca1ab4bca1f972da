package fleet_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clienttest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
)

var to40 = request.Target{Kind: request.ToOffset, Number: 40}

func TestGroupsShareAllButTheirOwnOffsetsAndWrites(t *testing.T) {
	const brokers, waves = 3, manyGroups/reset.WaveSize + 1
	clienttest.Simulate(t, kafkatest.Options{}, func(f clienttest.Fixture) {
		job := planMany(f, to40)
		// The apply surveys each wave twice: for the fleet's check, and for the write.
		most := map[kafkatest.API]int{
			kafkatest.Describe: 2 * manyGroups, kafkatest.Alter: manyGroups,
			kafkatest.DescribeGroup: 2 * waves * brokers, kafkatest.DescribeConfigs: 2*waves + 1, kafkatest.FindCoordinator: 2 * waves,
			kafkatest.Metadata: 6 * waves, kafkatest.ListOffsets: 10 * waves, kafkatest.Produce: 2*waves + 1, kafkatest.Fetch: 6 * waves,
		}
		before, connections := map[kafkatest.API]int{}, f.Kafka.Connections().Total
		for api := range most {
			before[api] = f.Kafka.Arrived(api)
		}

		report, _ := timeApply(f, job)

		require.True(f, len(report.State.Groups) == manyGroups && report.State.IsComplete())
		for api, limit := range most {
			assert.LessOrEqual(f, f.Kafka.Arrived(api)-before[api], limit, "API %d", api)
		}
		assert.Less(f, f.Kafka.Connections().Total-connections, 2*reset.WaveSize)
	})
}

func TestAGroupIsCheckedAgainIfAnotherHasHeldUpItsWave(t *testing.T) {
	clienttest.Simulate(t, kafkatest.Options{}, func(f clienttest.Fixture) {
		job := planMany(f, to40)
		job.Arguments.MaxReplay = new(int64(10 * manyGroups))
		slow, other := "many-000", ""
		for i := 1; other == ""; i++ {
			if id := fmt.Sprintf("many-%03d", i); f.Kafka.Coordinator(f, id) != f.Kafka.Coordinator(f, slow) {
				other = id
			}
		}
		// While the check for the write waits for one group, another's consumers finish 30 more records.
		f.Inject(kafkatest.Fault{API: kafkatest.Describe, Group: slow, Skip: 1, Times: 1, Effect: kafkatest.Before(func() { time.Sleep(8 * time.Second) })})
		f.Inject(kafkatest.Fault{API: kafkatest.Describe, Group: other, Skip: 1, Times: 1, Effect: kafkatest.Before(func() {
			time.AfterFunc(time.Second, func() { f.Kafka.SetOffsets(f, other, "payments", 80) })
		})})

		report, _ := timeApply(f, job)

		require.False(f, report.State.Groups[other].IsSettled())
		require.True(f, report.State.Groups[slow].IsSettled())
		for _, write := range f.Kafka.WriteLog(other) {
			require.NotEqual(f, to40.Number, write.Offset)
		}
	})
}
