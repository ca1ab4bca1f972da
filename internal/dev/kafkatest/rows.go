package kafkatest

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// row is one partition of a describe or an alter, or one topic of a delete, in a
// request or a reply. Faults edit rows, so that each is written once for all three.
type row struct {
	group     string
	topic     string
	topicID   [16]byte
	partition int32 // wholeTopic in a delete
	offset    int64
	epoch     int32
	lag       int64
	code      int16
	message   *string
}

const wholeTopic = -1

func (r row) key() string {
	if r.partition == wholeTopic {
		return r.topic
	}
	return Key(r.topic, r.partition)
}

func (r row) failing(code int16) row {
	// Kafka can put start offset 0 beside an error.
	r.code, r.message, r.offset, r.lag = code, new(FaultMessage), 0, -1
	return r
}

// groupsOf lists the groups that a request is about.
func groupsOf(request kmsg.Request) (groups []string) {
	switch r := request.(type) {
	case *kmsg.DescribeShareGroupOffsetsRequest:
		for _, g := range r.Groups {
			groups = append(groups, g.GroupID)
		}
	case *kmsg.AlterShareGroupOffsetsRequest:
		groups = []string{r.GroupID}
	case *kmsg.DeleteShareGroupOffsetsRequest:
		groups = []string{r.GroupID}
	case *kmsg.FindCoordinatorRequest:
		groups = r.CoordinatorKeys
	case *kmsg.ShareGroupDescribeRequest:
		groups = r.GroupIDs
	case *kmsg.ShareFetchRequest:
		groups = []string{*r.GroupID}
	case *kmsg.ShareAcknowledgeRequest:
		groups = []string{*r.GroupID}
	case *kmsg.DeleteGroupsRequest:
		groups = r.Groups
	case *kmsg.DescribeConfigsRequest:
		for _, resource := range r.Resources {
			groups = append(groups, resource.ResourceName)
		}
	case *kmsg.IncrementalAlterConfigsRequest:
		for _, resource := range r.Resources {
			groups = append(groups, resource.ResourceName)
		}
	}
	return groups
}

func requestRows(request kmsg.Request) (rows []row) {
	switch r := request.(type) {
	case *kmsg.DescribeShareGroupOffsetsRequest:
		for _, g := range r.Groups {
			for _, t := range g.Topics {
				for _, p := range t.Partitions {
					rows = append(rows, row{group: g.GroupID, topic: t.Topic, partition: p})
				}
			}
		}
	case *kmsg.AlterShareGroupOffsetsRequest:
		for _, t := range r.Topics {
			for _, p := range t.Partitions {
				rows = append(rows, row{group: r.GroupID, topic: t.Topic, partition: p.Partition, offset: p.StartOffset})
			}
		}
	case *kmsg.DeleteShareGroupOffsetsRequest:
		for _, t := range r.Topics {
			rows = append(rows, row{group: r.GroupID, topic: t.Topic, partition: wholeTopic})
		}
	case *kmsg.ProduceRequest:
		for _, t := range r.Topics {
			rows = append(rows, row{topic: t.Topic})
		}
	case *kmsg.FetchRequest:
		for _, t := range r.Topics {
			for _, p := range t.Partitions {
				rows = append(rows, row{topic: t.Topic, partition: p.Partition, offset: p.FetchOffset})
			}
		}
	case *kmsg.ListOffsetsRequest:
		for _, t := range r.Topics {
			for _, p := range t.Partitions {
				rows = append(rows, row{topic: t.Topic, partition: p.Partition})
			}
		}
	}
	return rows
}

// narrowed returns a copy of a mutation with only these rows.
func narrowed(request kmsg.Request, rows []row) kmsg.Request {
	switch r := request.(type) {
	case *kmsg.AlterShareGroupOffsetsRequest:
		alter := &kmsg.AlterShareGroupOffsetsRequest{Version: r.Version, GroupID: r.GroupID}
		for _, rows := range splitByTopic(rows) {
			topic := kmsg.AlterShareGroupOffsetsRequestTopic{Topic: rows[0].topic}
			for _, r := range rows {
				topic.Partitions = append(topic.Partitions, kmsg.AlterShareGroupOffsetsRequestTopicPartition{Partition: r.partition, StartOffset: r.offset})
			}
			alter.Topics = append(alter.Topics, topic)
		}
		return alter
	case *kmsg.DeleteShareGroupOffsetsRequest:
		del := &kmsg.DeleteShareGroupOffsetsRequest{Version: r.Version, GroupID: r.GroupID}
		for _, r := range rows {
			del.Topics = append(del.Topics, kmsg.DeleteShareGroupOffsetsRequestTopic{Topic: r.topic})
		}
		return del
	}
	return request
}

func splitByTopic(rows []row) (topics [][]row) {
	index := map[string]int{}
	for _, r := range rows {
		if _, seen := index[r.topic]; !seen {
			index[r.topic] = len(topics)
			topics = append(topics, nil)
		}
		topics[index[r.topic]] = append(topics[index[r.topic]], r)
	}
	return topics
}

// editRows replaces the rows of each group that a reply did not reject whole.
func editRows(request kmsg.Request, response kmsg.Response, edit func(group string, rows []row) []row) {
	switch r := response.(type) {
	case *kmsg.DescribeShareGroupOffsetsResponse:
		for i := range r.Groups {
			if r.Groups[i].ErrorCode == 0 {
				editDescribed(&r.Groups[i], edit)
			}
		}
	case *kmsg.AlterShareGroupOffsetsResponse:
		if r.ErrorCode == 0 {
			editAltered(groupsOf(request)[0], r, edit)
		}
	case *kmsg.DeleteShareGroupOffsetsResponse:
		if r.ErrorCode == 0 {
			editDeleted(groupsOf(request)[0], r, edit)
		}
	}
}

func responseRows(request kmsg.Request, response kmsg.Response) (all []row) {
	editRows(request, response, func(_ string, rows []row) []row {
		all = append(all, rows...)
		return rows
	})
	return all
}

func editDescribed(g *kmsg.DescribeShareGroupOffsetsResponseGroup, edit func(string, []row) []row) {
	var rows []row
	for _, t := range g.Topics {
		for _, p := range t.Partitions {
			rows = append(rows, row{g.GroupID, t.Topic, t.TopicID, p.Partition, p.StartOffset, p.LeaderEpoch, p.Lag, p.ErrorCode, p.ErrorMessage})
		}
	}
	g.Topics = nil
	for _, rows := range splitByTopic(edit(g.GroupID, rows)) {
		topic := kmsg.DescribeShareGroupOffsetsResponseGroupTopic{Topic: rows[0].topic, TopicID: rows[0].topicID}
		for _, r := range rows {
			topic.Partitions = append(topic.Partitions, kmsg.DescribeShareGroupOffsetsResponseGroupTopicPartition{
				Partition: r.partition, StartOffset: r.offset, LeaderEpoch: r.epoch, Lag: r.lag, ErrorCode: r.code, ErrorMessage: r.message,
			})
		}
		g.Topics = append(g.Topics, topic)
	}
}

func editAltered(group string, response *kmsg.AlterShareGroupOffsetsResponse, edit func(string, []row) []row) {
	var rows []row
	for _, t := range response.Topics {
		for _, p := range t.Partitions {
			rows = append(rows, row{group: group, topic: t.Topic, topicID: t.TopicID, partition: p.Partition, code: p.ErrorCode, message: p.ErrorMessage})
		}
	}
	response.Topics = nil
	for _, rows := range splitByTopic(edit(group, rows)) {
		topic := kmsg.AlterShareGroupOffsetsResponseTopic{Topic: rows[0].topic, TopicID: rows[0].topicID}
		for _, r := range rows {
			topic.Partitions = append(topic.Partitions, kmsg.AlterShareGroupOffsetsResponseTopicPartition{Partition: r.partition, ErrorCode: r.code, ErrorMessage: r.message})
		}
		response.Topics = append(response.Topics, topic)
	}
}

func editDeleted(group string, response *kmsg.DeleteShareGroupOffsetsResponse, edit func(string, []row) []row) {
	var rows []row
	for _, t := range response.Topics {
		rows = append(rows, row{group: group, topic: t.Topic, topicID: t.TopicID, partition: wholeTopic, code: t.ErrorCode, message: t.ErrorMessage})
	}
	response.Topics = nil
	for _, r := range edit(group, rows) {
		response.Topics = append(response.Topics, kmsg.DeleteShareGroupOffsetsResponseTopic{Topic: r.topic, TopicID: r.topicID, ErrorCode: r.code, ErrorMessage: r.message})
	}
}

// failWhole puts an error where a reply has one for a whole group or request.
// An empty group means all of them.
func failWhole(response kmsg.Response, group string, code int16) {
	message := new(FaultMessage)
	hit := func(id string) bool { return group == "" || id == group }
	switch r := response.(type) {
	case *kmsg.AlterShareGroupOffsetsResponse:
		r.ErrorCode, r.ErrorMessage, r.Topics = code, message, nil
	case *kmsg.DeleteShareGroupOffsetsResponse:
		r.ErrorCode, r.ErrorMessage, r.Topics = code, message, nil
	case *kmsg.ListGroupsResponse:
		r.ErrorCode, r.Groups = code, nil
	case *kmsg.DescribeShareGroupOffsetsResponse:
		for i := range r.Groups {
			if g := &r.Groups[i]; hit(g.GroupID) {
				g.ErrorCode, g.ErrorMessage, g.Topics = code, message, nil
			}
		}
	case *kmsg.ShareGroupDescribeResponse:
		for i := range r.Groups {
			if g := &r.Groups[i]; hit(g.GroupID) {
				g.ErrorCode, g.ErrorMessage, g.Members = code, message, nil
			}
		}
	case *kmsg.FindCoordinatorResponse:
		for i := range r.Coordinators {
			if g := &r.Coordinators[i]; hit(g.Key) {
				g.ErrorCode, g.ErrorMessage, g.NodeID = code, message, -1
			}
		}
	}
}

// copyGroups leaves this many copies of a group's entry in a batched reply.
func copyGroups(response kmsg.Response, group string, copies int) {
	switch r := response.(type) {
	case *kmsg.DescribeShareGroupOffsetsResponse:
		r.Groups = copyWhere(r.Groups, copies, func(g kmsg.DescribeShareGroupOffsetsResponseGroup) bool { return g.GroupID == group })
	case *kmsg.FindCoordinatorResponse:
		r.Coordinators = copyWhere(r.Coordinators, copies, func(g kmsg.FindCoordinatorResponseCoordinator) bool { return g.Key == group })
	}
}

func copyWhere[T any](entries []T, copies int, match func(T) bool) (edited []T) {
	for _, entry := range entries {
		if match(entry) {
			edited = append(edited, slices.Repeat([]T{entry}, copies)...)
		} else {
			edited = append(edited, entry)
		}
	}
	return edited
}
