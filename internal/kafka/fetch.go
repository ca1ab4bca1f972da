package kafka

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Record is what a partition has at one offset.
type Record struct {
	Offset     int64
	Time       time.Time
	Key, Value []byte
	Headers    []kgo.RecordHeader
	// IsMarker is true for the end of a transaction, which no consumer is given.
	IsMarker bool
	// IsAborted is true for a record of an aborted transaction. From the first open
	// transaction on Kafka does not tell, and each transaction's records are undecided.
	IsAborted, IsUndecided bool
	// IsRestamped is true if Time is the broker's, and not the producer's.
	IsRestamped bool
	// ProducerID is [place.None] unless its producer was idempotent.
	ProducerID int64
}

// FirstTimestamp is later than those that mean "none": -1, 0, and seconds taken for milliseconds.
var FirstTimestamp = time.Date(1971, 1, 1, 0, 0, 0, 0, time.UTC)

// Page is some records, and the bounds of the log that they came from.
type Page struct {
	Records    []Record
	Start, End int64
	// Next is the offset to fetch next.
	Next int64
	// BatchStart is the first offset of the first record's batch.
	BatchStart int64
}

// Starved is the error of a fetch that was still being answered with nothing when its time ran out.
type Starved struct {
	Partition   names.Key
	IsThrottled bool
	cause       error
}

func (e Starved) Error() string {
	if e.IsThrottled {
		return fmt.Sprintf("a quota held back the records of %s until the time ran out: raise the timeout, or this client's consumer_byte_rate", e.Partition)
	}
	return fmt.Sprintf("the leader of %s gave none of the records that it has until the time ran out, "+
		"as it does while tiered storage takes longer than the broker's remote.fetch.max.wait.ms", e.Partition)
}

func (e Starved) Unwrap() error { return e.cause }

// Fetch returns the records from an offset on. Its page gets no further only at the log's
// end. It exceeds pageBytes only to return a whole batch.
//
// kgo decodes the batches, but its consumer would not do. It reads ahead of what is asked,
// and is silent alike at the log's end, under a quota and without a leader.
func (p *Partition) Fetch(ctx context.Context, offset int64, pageBytes int32) (Page, error) {
	var starved *Starved
	for range Backoff(Forever).Tries(ctx) {
		var row *fetchedRow
		err := p.atLeader(ctx, func(leader *broker) (failure *status.Error) {
			row, failure = p.fetchFrom(ctx, leader, offset, pageBytes, readCommitted)
			if row != nil && row.LastStableOffset <= offset && offset < row.HighWatermark {
				row, failure = p.fetchFrom(ctx, leader, offset, pageBytes, readUncommitted)
			}
			return failure
		})
		if err != nil && ctx.Err() == nil {
			return Page{}, err
		}
		if err != nil {
			break
		}
		if row != nil {
			page, err := pageOf(p.key, row, offset, p.DecompressedBytes)
			if err != nil || page.Next > offset || offset >= page.End {
				return page, err
			}
		}
		starved = &Starved{Partition: p.key, IsThrottled: row == nil}
	}
	if starved == nil || errors.Is(ctx.Err(), context.Canceled) {
		return Page{}, ctx.Err()
	}
	starved.cause = ctx.Err()
	return Page{}, *starved
}

// FetchFailure is an error of [Partition.Fetch] as that partition's own.
func FetchFailure(err error) *status.Error {
	if refusal, isRefused := errors.AsType[*status.Error](err); isRefused {
		return refusal
	}
	return &status.Error{Code: status.RequestTimedOut, Message: "A record did not come: " + err.Error()}
}

type fetchedRow = kmsg.FetchResponseTopicPartition

// The isolation levels. Only a committed read lists the aborted transactions, and it stops at an open one.
const readUncommitted, readCommitted int8 = 0, 1

// fetchFrom returns neither a row nor an error if it is throttled.
func (p *Partition) fetchFrom(ctx context.Context, leader *broker, offset int64, pageBytes int32, isolation int8) (*fetchedRow, *status.Error) {
	response, err := leader.fetch(ctx, map[names.Key]int64{p.key: offset}, pageBytes, isolation)
	if err != nil {
		return nil, p.client.transportError(leader.address, err)
	}
	if len(response.Topics) == 0 && response.ErrorCode == 0 && response.ThrottleMillis > 0 {
		return nil, nil
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return nil, cmp.Or(status.BrokerError(response.ErrorCode, nil), omitted())
	}
	row := &response.Topics[0].Partitions[0]
	if row.ErrorCode != 0 {
		return nil, status.BrokerError(row.ErrorCode, nil).OnTopic("READ", p.key.Topic)
	}
	return row, nil
}

func (b *broker) fetch(ctx context.Context, offsets map[names.Key]int64, pageBytes int32, isolation int8) (*kmsg.FetchResponse, error) {
	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel = isolation
	for topic, numbers := range names.ByTopic(names.SortedKeys(offsets)) {
		asked := kmsg.FetchRequestTopic{Topic: topic}
		for _, number := range numbers {
			row := kmsg.NewFetchRequestTopicPartition()
			row.Partition, row.FetchOffset, row.PartitionMaxBytes = number, offsets[names.Partition(topic, number)], pageBytes
			asked.Partitions = append(asked.Partitions, row)
		}
		request.Topics = append(request.Topics, asked)
	}
	// kgo holds a request back for as long as the last reply's throttle says.
	reply, err := b.SlowRequest(ctx, fetchByName{request})
	response, _ := reply.(*kmsg.FetchResponse)
	return response, err
}

// FetchOnce asks each leader once for a page of each of its partitions, which must have no
// transactions. It leaves out those that it does not get, for [Partition.Fetch] to see to.
func (c *Client) FetchOnce(ctx context.Context, metadata Metadata, offsets map[names.Key]int64, pageBytes int32) map[names.Key]Page {
	led := map[node]map[names.Key]int64{}
	for p, offset := range offsets {
		if leader, missing := metadata.leader(p); missing == nil {
			if led[leader] == nil {
				led[leader] = map[names.Key]int64{}
			}
			led[leader][p] = offset
		}
	}
	var replies []func() (*kmsg.FetchResponse, error)
	for leader, asked := range led {
		if b, err := c.broker(leader.address); err == nil {
			replies = append(replies, Async(func() (*kmsg.FetchResponse, error) { return b.fetch(ctx, asked, pageBytes, readUncommitted) }))
		}
	}
	pages := map[names.Key]Page{}
	for _, await := range replies {
		if response, err := await(); err == nil {
			maps.Copy(pages, pagesIn(response, offsets))
		}
	}
	return pages
}

// pagesIn decodes a reply's partitions side by side, and keeps those that got past their offsets.
func pagesIn(response *kmsg.FetchResponse, offsets map[names.Key]int64) map[names.Key]Page {
	decoded := map[names.Key]func() (Page, error){}
	for _, topic := range response.Topics {
		for _, row := range topic.Partitions {
			if p := names.Partition(topic.Topic, row.Partition); row.ErrorCode == 0 {
				decoded[p] = Async(func() (Page, error) { return pageOf(p, &row, offsets[p], 0) })
			}
		}
	}
	pages := make(map[names.Key]Page, len(decoded))
	for p, await := range decoded {
		if page, err := await(); err == nil && page.Next > offsets[p] {
			pages[p] = page
		}
	}
	return pages
}

func pageOf(p names.Key, row *fetchedRow, offset int64, limit int) (Page, error) {
	options := kgo.ProcessFetchPartitionOpts{Offset: offset, KeepControlRecords: true}
	all, next := kgo.ProcessFetchPartition(options, row, &pageDecompressor{limit: limit}, nil)
	if all.Err != nil && !errors.Is(all.Err, errPageFull) {
		return Page{}, &status.Error{Code: status.UnknownServerError, Message: fmt.Sprintf("The records of %s cannot be read: %v.", p, all.Err)}
	}
	committed := all
	if len(row.AbortedTransactions) > 0 {
		options.IsolationLevel = kgo.ReadCommitted()
		committed, _ = kgo.ProcessFetchPartition(options, row, &pageDecompressor{limit: limit}, nil)
	}

	page := Page{Start: row.LogStartOffset, End: row.HighWatermark, Next: next, Records: make([]Record, len(all.Records))}
	if len(all.Records) > 0 {
		page.BatchStart = int64(binary.BigEndian.Uint64(row.RecordBatches))
	}
	for i, r := range all.Records {
		isCommitted := len(committed.Records) > 0 && committed.Records[0].Offset == r.Offset
		if isCommitted {
			committed.Records = committed.Records[1:]
		}
		page.Records[i] = Record{
			Offset: r.Offset, Time: r.Timestamp, Key: r.Key, Value: r.Value, Headers: r.Headers,
			IsMarker: r.Attrs.IsControl(), IsAborted: !isCommitted && !r.Attrs.IsControl(),
			IsUndecided: r.Attrs.IsTransactional() && !r.Attrs.IsControl() && r.Offset >= row.LastStableOffset,
			IsRestamped: r.Attrs.TimestampType() == logAppendTime, ProducerID: r.ProducerID,
		}
	}
	return page, nil
}

const logAppendTime = 1

// fetchByName stops short of version 13, which has only topic IDs.
type fetchByName struct{ *kmsg.FetchRequest }

func (fetchByName) MaxVersion() int16 { return 12 }
