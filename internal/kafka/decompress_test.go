package kafka_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clienttest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

func TestALimitedPageEndsWithTheBatchThatFillsItAndTheNextGoesOn(t *testing.T) {
	// Not on the fake clock: zstd closes a pooled decoder in a finalizer, outside of its bubble.
	f := clienttest.Seed(t, kafkatest.New(t, kafkatest.Options{}))
	const batches, batchBytes = 7, 100 << 10
	f.Kafka.CreateTopic(f.T, "packed", 1, 0)
	for range batches {
		record := &kgo.Record{Topic: "packed", Value: make([]byte, batchBytes)}
		f.Kafka.ProduceWith(f.T, []*kgo.Record{record}, kgo.TryCommit, kgo.ProducerBatchCompression(kgo.ZstdCompression()))
	}
	for limit, want := range map[int][][]int64{
		0:              {{0, 1, 2, 3, 4, 5, 6}},
		3 * batchBytes: {{0, 1, 2}, {3, 4, 5}, {6}},
		1:              {{0}, {1}, {2}, {3}, {4}, {5}, {6}},
	} {
		partition := f.Client.OpenPartition(names.Partition("packed", 0))
		partition.DecompressedBytes = limit
		pager := kafka.Pager{Log: partition, PageBytes: 1 << 20}
		var pages [][]int64
		for page, err := range pager.Pages(f.Context(), 0, batches) {
			require.NoError(f.T, err)
			var offsets []int64
			for _, record := range page.Records {
				offsets = append(offsets, record.Offset)
			}
			pages = append(pages, offsets)
		}
		require.Equal(f.T, want, pages, "with a limit of %d", limit)
	}
}
