package kafkatest

import (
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
