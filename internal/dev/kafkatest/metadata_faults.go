package kafkatest

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// NoLeader makes metadata say that the fault's partitions have no leader.
func NoLeader(c call) (kmsg.Response, error) {
	return c.then(func(response kmsg.Response) {
		for _, topic := range response.(*kmsg.MetadataResponse).Topics {
			for i := range topic.Partitions {
				if p := &topic.Partitions[i]; c.fault.covers(row{topic: *topic.Topic, partition: p.Partition}) {
					p.ErrorCode, p.Leader = kerr.LeaderNotAvailable.Code, -1
				}
			}
		}
	})
}

// AskForNewBootstrap answers a request for metadata with REBOOTSTRAP_REQUIRED.
func AskForNewBootstrap(c call) (kmsg.Response, error) {
	return &kmsg.MetadataResponse{Version: c.request.GetVersion(), ControllerID: -1, ErrorCode: kerr.RebootstrapRequired.Code}, nil
}

// NoBrokers answers a request for metadata as a broker does while it starts.
func NoBrokers(c call) (kmsg.Response, error) {
	return &kmsg.MetadataResponse{Version: c.request.GetVersion(), ControllerID: -1}, nil
}
