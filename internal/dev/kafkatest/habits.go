package kafkatest

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

type stateKey struct {
	group, topic string
	partition    int32
}

func (r row) stateKey() stateKey { return stateKey{r.group, r.topic, r.partition} }

type writtenOffset struct {
	topicID [16]byte
	offset  int64
}

// likeKafka corrects kfake where Kafka is known to behave otherwise.
func (s *simulation) likeKafka(next exchange, clientID string) exchange {
	return func(request kmsg.Request) (kmsg.Response, error) {
		switch r := request.(type) {
		case *kmsg.DescribeShareGroupOffsetsRequest:
			return s.describe(next, r)
		case *kmsg.ShareGroupDescribeRequest:
			return describeFromEpochOne(next, r)
		case *kmsg.AlterShareGroupOffsetsRequest:
			if clientID != consumptionClientID {
				return s.alter(next, r, isClusterClient(clientID))
			}
		case *kmsg.DeleteShareGroupOffsetsRequest:
			return s.delete(next, r)
		case *kmsg.IncrementalAlterConfigsRequest:
			return alterGroupConfigs(next, r)
		case *kmsg.DescribeConfigsRequest:
			return describeGroupConfigs(next, r)
		case *kmsg.CreateTopicsRequest:
			// kfake has no unclean elections, and refuses their setting.
			for i := range r.Topics {
				r.Topics[i].Configs = slices.DeleteFunc(r.Topics[i].Configs, func(c kmsg.CreateTopicsRequestTopicConfig) bool {
					return c.Name == "unclean.leader.election.enable"
				})
			}
		case *kmsg.DeleteGroupsRequest:
			return s.deleteGroups(next, r)
		case *kmsg.ProduceRequest:
			return s.tellAppendTime(next, r)
		}
		return next(request)
	}
}

// tellAppendTime answers as a topic with LogAppendTime does. kfake keeps the producer's time, so that is the one to tell.
func (s *simulation) tellAppendTime(next exchange, request *kmsg.ProduceRequest) (kmsg.Response, error) {
	response, err := next(request)
	if err != nil || len(request.Topics) != 1 || len(request.Topics[0].Partitions) != 1 {
		return response, err
	}
	var batch kmsg.RecordBatch
	topic := s.TopicInfo(request.Topics[0].Topic)
	if topic == nil || batch.ReadFrom(request.Topics[0].Partitions[0].Records) != nil {
		return response, nil //nolint:nilerr // kfake has answered for what is wrong with it.
	}
	if kind := topic.Configs["message.timestamp.type"]; kind != nil && *kind == "LogAppendTime" {
		response.(*kmsg.ProduceResponse).Topics[0].Partitions[0].LogAppendTime = batch.MaxTimestamp
	}
	return response, nil
}

// describe shows Kafka's worst case: a start offset that consumption never moves.
func (s *simulation) describe(next exchange, request *kmsg.DescribeShareGroupOffsetsRequest) (kmsg.Response, error) {
	response, err := next(request)
	if err != nil {
		return nil, err
	}
	asksForAll := map[string]bool{}
	for _, g := range request.Groups {
		asksForAll[g.GroupID] = g.Topics == nil
	}
	editRows(request, response, func(group string, rows []row) []row {
		s.mu.Lock()
		rows = slices.DeleteFunc(rows, func(r row) bool { return asksForAll[group] && s.forgotten[r.stateKey()] })
		for i, r := range rows {
			if written, ok := s.written[r.stateKey()]; ok && written.topicID == r.topicID && r.offset >= 0 {
				rows[i].offset = written.offset
			}
		}
		s.mu.Unlock()
		for i, r := range rows {
			// Lag is negative past the end of the log.
			if r.lag == 0 && r.offset > 0 {
				if log := s.PartitionInfo(r.topic, r.partition); log != nil {
					rows[i].lag = min(0, log.HighWatermark-r.offset)
				}
			}
		}
		return rows
	})
	return response, nil
}

func (s *simulation) alter(next exchange, request *kmsg.AlterShareGroupOffsetsRequest, seeding bool) (kmsg.Response, error) {
	if s.altersNothing && !seeding {
		return request.ResponseKind(), nil
	}
	response, err := next(request)
	if err != nil {
		return nil, err
	}
	offsets := map[stateKey]int64{}
	for _, r := range requestRows(request) {
		offsets[r.stateKey()] = r.offset
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range responseRows(request, response) {
		if r.code == 0 {
			s.written[r.stateKey()] = writtenOffset{r.topicID, offsets[r.stateKey()]}
			s.forgotten[r.stateKey()], s.doomed[r.stateKey()] = s.doomed[r.stateKey()], false
		}
	}
	return response, nil
}

// delete refuses a topic without offsets, and keeps a group that has none left.
func (s *simulation) delete(next exchange, request *kmsg.DeleteShareGroupOffsetsRequest) (kmsg.Response, error) {
	describe := &kmsg.DescribeShareGroupOffsetsRequest{Groups: []kmsg.DescribeShareGroupOffsetsRequestGroup{{GroupID: request.GroupID}}}
	before, err := next(describe)
	if err != nil {
		return nil, err
	}
	response, err := next(request)
	if err != nil || response.(*kmsg.DeleteShareGroupOffsetsResponse).ErrorCode != 0 {
		return response, err
	}

	had := responseRows(describe, before)
	editRows(request, response, func(_ string, rows []row) []row {
		s.mu.Lock()
		defer s.mu.Unlock()
		for i, deleted := range rows {
			if deleted.code != 0 {
				continue
			}
			rows[i].code = kerr.UnknownTopicOrPartition.Code
			for _, r := range had {
				if r.topic == deleted.topic {
					rows[i].code = 0
					delete(s.written, r.stateKey())
					delete(s.forgotten, r.stateKey())
				}
			}
		}
		return rows
	})
	// kfake has dropped the group if it is now empty. An alter of nothing creates it.
	_, err = next(&kmsg.AlterShareGroupOffsetsRequest{GroupID: request.GroupID})
	return response, err
}

func (s *simulation) remembers(r row) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, written := s.written[r.stateKey()]
	return written && !s.forgotten[r.stateKey()]
}

// setDoomed says whether the next write to these rows is to be forgotten.
func (s *simulation) setDoomed(rows []row, doomed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range rows {
		s.doomed[r.stateKey()] = doomed
	}
}
