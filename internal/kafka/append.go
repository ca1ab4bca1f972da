package kafka

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Append stores the keys and values of some records, in their order and in batches of at most maxBytes, and returns
// once all replicas in sync have them. It sends a batch again after a lost reply, so readers must allow for copies.
//
// It returns the records as a fetch would. Their times are zero unless the broker has set them. A refusal is an [*status.Error].
func (p *Partition) Append(ctx context.Context, records []Record, maxBytes int) (stored []Record, err error) {
	for len(records) > 0 {
		batch := records[:fitInBatch(records, maxBytes)]
		records = records[len(batch):]
		row, err := p.appendBatch(ctx, batch)
		if err != nil {
			return nil, err
		}
		for i, r := range batch {
			r.Offset, r.ProducerID = row.BaseOffset+int64(i), place.None
			if r.IsRestamped = row.LogAppendTime != place.None; r.IsRestamped {
				r.Time = time.UnixMilli(row.LogAppendTime)
			}
			stored = append(stored, r)
		}
	}
	return stored, nil
}

// fitInBatch counts at least one record.
func fitInBatch(records []Record, maxBytes int) int {
	size := BatchOverhead
	for i, r := range records {
		size += r.Size()
		if size > maxBytes {
			return max(i, 1)
		}
	}
	return len(records)
}

func (p *Partition) appendBatch(ctx context.Context, records []Record) (row producedRow, err error) {
	noProducer := ProducerID{ID: place.None, Epoch: place.None}
	encoded := Batch{Producer: noProducer, Sequence: place.None, Records: records}.encode(time.Now())
	err = p.atLeader(ctx, func(leader *broker) *status.Error {
		var result Result
		row, result = p.produceAt(ctx, leader, encoded)
		return result.Err
	})
	return row, err
}

// ExpectAppend opens the connection for [Partition.Append] in the background, if the leader is known.
func (p *Partition) ExpectAppend() { p.expect(kmsg.NewPtrProduceRequest()) }
