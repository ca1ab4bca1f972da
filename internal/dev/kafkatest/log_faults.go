package kafkatest

import (
	"bytes"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// RejectLog answers a read of log offsets with an error for the fault's partitions.
func RejectLog(err *kerr.Error) Effect {
	return func(c call) (kmsg.Response, error) {
		return c.then(func(response kmsg.Response) {
			for _, topic := range response.(*kmsg.ListOffsetsResponse).Topics {
				for i := range topic.Partitions {
					if p := &topic.Partitions[i]; c.fault.covers(row{topic: topic.Topic, partition: p.Partition}) {
						p.ErrorCode, p.Offset = err.Code, -1
					}
				}
			}
		})
	}
}

// ShowNothingNew answers a fetch as if the log ended at the offset that was asked for. A new
// leader does so until its followers have confirmed what the last leader had.
func ShowNothingNew(c call) (kmsg.Response, error) {
	asked := c.request.(*kmsg.FetchRequest).Topics[0].Partitions[0].FetchOffset
	return c.then(func(response kmsg.Response) {
		p := &response.(*kmsg.FetchResponse).Topics[0].Partitions[0]
		p.RecordBatches, p.HighWatermark, p.LastStableOffset = nil, asked, asked
	})
}

// RefuseRecords answers a produce with an error, and appends nothing.
func RefuseRecords(err *kerr.Error) Effect {
	return func(c call) (kmsg.Response, error) {
		response := c.request.ResponseKind().(*kmsg.ProduceResponse)
		for _, topic := range c.request.(*kmsg.ProduceRequest).Topics {
			answer := kmsg.ProduceResponseTopic{Topic: topic.Topic, TopicID: topic.TopicID}
			for _, p := range topic.Partitions {
				row := kmsg.NewProduceResponseTopicPartition()
				row.Partition, row.ErrorCode = p.Partition, err.Code
				answer.Partitions = append(answer.Partitions, row)
			}
			response.Topics = append(response.Topics, answer)
		}
		return response, nil
	}
}

// FailAfterAppending answers as [RefuseRecords] does, though the records were appended.
func FailAfterAppending(err *kerr.Error) Effect {
	return func(c call) (kmsg.Response, error) {
		if _, failure := c.next(c.request); failure != nil {
			return nil, failure
		}
		return RefuseRecords(err)(c)
	}
}

// RefuseRecordsWith is [RefuseRecords] for a batch that has some bytes, which must be such as do not compress.
func RefuseRecordsWith(value []byte, err *kerr.Error) Effect {
	return func(c call) (kmsg.Response, error) {
		if bytes.Contains(c.request.AppendTo(nil), value) {
			return RefuseRecords(err)(c)
		}
		return c.next(c.request)
	}
}
