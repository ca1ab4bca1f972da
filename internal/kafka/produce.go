package kafka

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// ProducerID makes a partition take each sequence number only once, whoever sends it and however late.
// kgo's producer keeps its own to itself, so no later process could go on with it. Journals store it.
type ProducerID struct {
	ID    int64 `json:"id"`
	Epoch int16 `json:"epoch"`
}

// NewProducerID asks for one that has never been used. A refusal is an [*status.Error].
func (c *Client) NewProducerID(ctx context.Context) (ProducerID, error) {
	var failure *status.Error
	for range c.throughFailover(ctx) {
		response, err := askAny(ctx, c, func(ctx context.Context, b *broker) (*kmsg.InitProducerIDResponse, error) {
			request := kmsg.NewPtrInitProducerIDRequest()
			request.TransactionTimeoutMillis = math.MaxInt32
			return request.RequestWith(ctx, b)
		})
		if err != nil {
			return ProducerID{}, err
		}
		failure = status.BrokerError(response.ErrorCode, nil)
		if failure == nil {
			return ProducerID{response.ProducerID, response.ProducerEpoch}, nil
		}
		if !failure.Code.IsRetriable() {
			break
		}
	}
	return ProducerID{}, cmp.Or(ctx.Err(), error(failure))
}

// Batch is records that a partition takes together or not at all. Only their keys, values and headers count.
type Batch struct {
	Producer ProducerID
	// Sequence is that of the first record.
	Sequence int32
	Records  []Record
	// MaxBytes is what the topic takes. A batch that is larger is compressed harder. Without it, none is compressed.
	MaxBytes int
}

// produceRefusals are the further codes that a leader gives only before it appends.
var produceRefusals = append([]status.Code{status.UnknownTopicOrPartition, status.NotEnoughReplicas, status.PolicyViolation, status.OutOfOrderSequence, status.DuplicateSequence}, status.RecordFaults...)

// Produce appends a batch once all replicas in sync have it. It sends it again through a change of leader, which
// the sequence makes harmless. The error is that of the last try, and no refusal clears an earlier try's doubt.
func (p *Partition) Produce(ctx context.Context, batch Batch) Result {
	encoded, outcome := batch.encode(time.Now()), status.NotAttempted
	err := p.atLeader(ctx, func(leader *broker) *status.Error {
		_, latest := p.produceAt(ctx, leader, encoded)
		outcome = Result{Outcome: outcome}.then(latest).Outcome
		return latest.Err
	})
	if err == nil {
		return Result{Outcome: status.Succeeded}
	}
	failure, isKafkas := errors.AsType[*status.Error](err)
	switch {
	case !isKafkas && outcome == status.Unknown:
		failure = cutShort(err, "after the records were sent and before the broker confirmed them")
	case !isKafkas:
		failure = NeverSent(err)
	}
	return Result{Outcome: outcome, Err: failure}
}

type producedRow = kmsg.ProduceResponseTopicPartition

func (p *Partition) produceAt(ctx context.Context, leader *broker, batch []byte) (row producedRow, _ Result) {
	const allReplicas, replicationTimeout = -1, 30 * time.Second
	produce := kmsg.NewPtrProduceRequest()
	produce.Acks, produce.TimeoutMillis = allReplicas, int32(replicationTimeout.Milliseconds())
	produce.Topics = []kmsg.ProduceRequestTopic{{Topic: p.key.Topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: p.key.Partition, Records: batch}}}}
	request := &tracked{untimed: untimed{produceByName{produce}}}
	reply, err := leader.SlowRequest(ctx, request)
	switch {
	case err != nil && request.serialized.Load():
		return row, Result{Outcome: status.Unknown, Err: lostReply(leader.address, err)}
	case err != nil:
		return row, Result{Outcome: status.NotAttempted, Err: p.client.transportError(leader.address, err)}
	}

	response := reply.(*kmsg.ProduceResponse)
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return row, Result{Outcome: status.Unknown, Err: omitted()}
	}
	row = response.Topics[0].Partitions[0]
	// The broker's own message can quote a record.
	failure := status.BrokerError(row.ErrorCode, nil).OnTopic("WRITE", p.key.Topic)
	if failure == nil {
		return row, Result{Outcome: status.Succeeded}
	}
	return row, Result{Outcome: outcomeOf(failure.Code, produceRefusals), Err: failure}
}

// produceByName stops short of version 13, which has only topic IDs.
type produceByName struct{ *kmsg.ProduceRequest }

func (produceByName) MaxVersion() int16 { return 12 }

// BatchOverhead is the size of a batch without records.
const BatchOverhead = 61

// Size is at least what a record takes in a batch that is not compressed.
func (r Record) Size() int {
	const recordOverhead, headerOverhead = 28, 10
	size := recordOverhead + len(r.Key) + len(r.Value)
	for _, header := range r.Headers {
		size += headerOverhead + len(header.Key) + len(header.Value)
	}
	return size
}

var (
	quickCompressor, _ = kgo.DefaultCompressor(kgo.SnappyCompression())
	tightCompressor, _ = kgo.DefaultCompressor(kgo.ZstdCompression())
	castagnoli         = crc32.MakeTable(crc32.Castagnoli)
)

func (b Batch) encode(now time.Time) []byte {
	encoded := b.encodeAfterHeader()
	records, codec := b.compress(encoded[BatchOverhead:])
	count := int32(len(b.Records))
	// The length leaves out the first offset and itself. The checksum is of all that follows it.
	const lengthEnd, checksumStart, checksumEnd = 12, 17, 21
	batch := kmsg.RecordBatch{
		Length: int32(BatchOverhead - lengthEnd + len(records)), PartitionLeaderEpoch: place.None, Magic: 2, Attributes: int16(codec),
		LastOffsetDelta: count - 1, FirstTimestamp: now.UnixMilli(), MaxTimestamp: now.UnixMilli(),
		ProducerID: b.Producer.ID, ProducerEpoch: b.Producer.Epoch, FirstSequence: b.Sequence, NumRecords: count, Records: records,
	}
	encoded = batch.AppendTo(encoded[:0]) // Records that are not compressed are in their place already.
	binary.BigEndian.PutUint32(encoded[checksumStart:], crc32.Checksum(encoded[checksumEnd:], castagnoli))
	return encoded
}

// encodeAfterHeader leaves room for the batch's header, and encodes the records behind it.
func (b Batch) encodeAfterHeader() []byte {
	size := BatchOverhead
	for _, r := range b.Records {
		size += r.Size()
	}
	encoded := make([]byte, BatchOverhead, size)
	var one []byte
	var headers []kmsg.Header
	for i, r := range b.Records {
		headers = headers[:0]
		for _, header := range r.Headers {
			headers = append(headers, kmsg.Header{Key: header.Key, Value: header.Value})
		}
		// A record starts with its length, which takes one byte while it is 0.
		one = (&kmsg.Record{OffsetDelta: int32(i), Key: r.Key, Value: r.Value, Headers: headers}).AppendTo(one[:0])
		encoded = binary.AppendVarint(encoded, int64(len(one)-1))
		encoded = append(encoded, one[1:]...)
	}
	return encoded
}

func (b Batch) compress(plain []byte) ([]byte, kgo.CompressionCodecType) {
	if b.MaxBytes == 0 {
		return plain, kgo.CodecNone
	}
	compressor := quickCompressor
	if BatchOverhead+len(plain) > b.MaxBytes {
		compressor = tightCompressor
	} else if !shrinks(plain) {
		return plain, kgo.CodecNone
	}
	compressed, codec := compressor.Compress(&bytes.Buffer{}, plain)
	if compressed == nil || len(compressed) >= len(plain) {
		return plain, kgo.CodecNone
	}
	return compressed, codec
}

// shrinks tries the start of a batch. Values that are compressed or encrypted already would cost both
// sides much work, as the broker unpacks each batch to check it, and save less than a fifth.
func shrinks(plain []byte) bool {
	const sampleBytes = 32 << 10
	sample := plain[:min(len(plain), sampleBytes)]
	compressed, _ := quickCompressor.Compress(&bytes.Buffer{}, sample)
	return len(compressed) < len(sample)*4/5
}
