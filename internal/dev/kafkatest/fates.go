package kafkatest

import (
	"maps"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Standing says which of a partition's records a group has finished.
type Standing struct {
	// Start is the offset last written. Every record below it is finished.
	Start int64
	// Acknowledged has the offsets that were accepted or rejected since, in order.
	Acknowledged []int64
	// IsUnlisted is true while "all partitions" omits this one: see [LoseShareCoordinator].
	IsUnlisted bool
}

// IsFinished reports whether the group will not be given a record.
func (s Standing) IsFinished(offset int64) bool {
	return offset < s.Start || slices.Contains(s.Acknowledged, offset)
}

// Event is a mutation that reached a broker, or a change to a group's offsets.
type Event struct {
	Kind          EventKind
	Client, Group string
	// Key is a partition's, or the topic's for a delete.
	Key string
	// Standing is what an alter asks for, or what an alter or an acknowledgement has left.
	Standing Standing
}

// EventKind is a kind of [Event].
type EventKind int

// The kinds.
const (
	// Sent is an alter or a delete as it arrives, before any fault.
	Sent EventKind = iota
	// Written is one that a broker has applied, whatever the client was told.
	Written
	// Acknowledged is records that were accepted or rejected.
	Acknowledged
)

// fates follows the share state that kfake keeps to itself. [Cluster.Unfinished] is the check on it.
type fates struct {
	cluster *Cluster

	// mu makes a change, its event and its record in the state topic one step.
	mu        sync.Mutex
	standings map[stateKey]Standing
	events    []Event
	// isPublished is true once the state topic exists.
	isPublished bool
}

// Standings has those of a group's partitions that have an offset, by key. It takes [Options.Fates].
func (c *Cluster) Standings(group string) map[string]Standing {
	c.fates.mu.Lock()
	defer c.fates.mu.Unlock()
	standings := map[string]Standing{}
	for key, standing := range c.fates.standings {
		if key.group == group {
			standings[Key(key.topic, key.partition)] = standing
		}
	}
	return standings
}

// Events lists all so far, in order. It takes [Options.Fates].
func (c *Cluster) Events() []Event {
	c.fates.mu.Lock()
	defer c.fates.mu.Unlock()
	return slices.Clip(c.fates.events)
}

// arrived takes any request. Like the other methods that the tap calls, it allows a nil receiver.
func (f *fates) arrived(client string, request kmsg.Request) {
	if api := API(request.Key()); f == nil || (api != Alter && api != Delete) {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, r := range requestRows(request) {
		f.events = append(f.events, Event{Sent, client, r.group, r.key(), Standing{Start: r.offset}})
	}
}

// follow notes what a broker's answers say that it has changed.
func (f *fates) follow(next exchange, client string) exchange {
	if f == nil {
		return next
	}
	return func(request kmsg.Request) (kmsg.Response, error) {
		// A describe changes nothing, and must not come between a change and its record.
		if !slices.Contains([]API{Describe, Alter, Delete, DeleteGroups, ShareAcknowledge}, API(request.Key())) {
			return next(request)
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		response, err := next(request)
		if err != nil {
			return nil, err
		}
		switch r := request.(type) {
		case *kmsg.AlterShareGroupOffsetsRequest:
			err = f.altered(client, r, response)
		case *kmsg.DeleteShareGroupOffsetsRequest:
			err = f.deleted(client, r, response)
		case *kmsg.DeleteGroupsRequest:
			err = f.deletedGroups(response.(*kmsg.DeleteGroupsResponse))
		case *kmsg.ShareAcknowledgeRequest:
			err = f.acknowledged(client, r, response.(*kmsg.ShareAcknowledgeResponse))
		}
		return response, err
	}
}

// betweenChanges keeps a broker that goes down from cutting off the answer to a change that it has made.
func (f *fates) betweenChanges(hangUp func()) {
	if f != nil {
		f.mu.Lock()
		defer f.mu.Unlock()
	}
	hangUp()
}

func (f *fates) altered(client string, request kmsg.Request, response kmsg.Response) error {
	offsets := map[stateKey]int64{}
	for _, r := range requestRows(request) {
		offsets[r.stateKey()] = r.offset
	}
	for _, r := range responseRows(request, response) {
		if r.code != 0 {
			continue
		}
		standing := Standing{Start: offsets[r.stateKey()], IsUnlisted: !f.cluster.simulated.remembers(r)}
		if err := f.set(Written, client, r.stateKey(), standing); err != nil {
			return err
		}
	}
	return nil
}

func (f *fates) deleted(client string, request kmsg.Request, response kmsg.Response) error {
	for _, r := range responseRows(request, response) {
		if r.code != 0 {
			continue
		}
		f.events = append(f.events, Event{Kind: Written, Client: client, Group: r.group, Key: r.topic})
		if err := f.remove(func(key stateKey) bool { return key.group == r.group && key.topic == r.topic }); err != nil {
			return err
		}
	}
	return nil
}

func (f *fates) deletedGroups(response *kmsg.DeleteGroupsResponse) error {
	return f.remove(func(key stateKey) bool {
		return slices.ContainsFunc(response.Groups, func(g kmsg.DeleteGroupsResponseGroup) bool { return g.Group == key.group && g.ErrorCode == 0 })
	})
}

// deletedTopic leaves the state topic alone, whose keys have the ID that has gone.
func (f *fates) deletedTopic(topic string) {
	if f == nil {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.DeleteFunc(f.standings, func(key stateKey, _ Standing) bool { return key.topic == topic })
}

func (f *fates) acknowledged(client string, request *kmsg.ShareAcknowledgeRequest, response *kmsg.ShareAcknowledgeResponse) error {
	for _, topic := range request.Topics {
		for _, partition := range topic.Partitions {
			finished := finishedBy(partition.AcknowledgementBatches)
			if len(finished) == 0 || !wasTaken(response, topic.TopicID, partition.Partition) {
				continue
			}
			key := stateKey{*request.GroupID, f.cluster.simulated.TopicIDInfo(topic.TopicID).Topic, partition.Partition}
			standing := f.standings[key]
			finished = slices.DeleteFunc(finished, standing.IsFinished)
			standing.Acknowledged = slices.Sorted(slices.Values(slices.Concat(standing.Acknowledged, finished)))
			if err := f.set(Acknowledged, client, key, standing); err != nil {
				return err
			}
		}
	}
	return nil
}

// The types of an acknowledgement.
const (
	ackAccept  = 1
	ackRelease = 2
	ackRenew   = 4
)

func finishedBy(batches []kmsg.ShareAcknowledgeRequestTopicPartitionAcknowledgementBatch) (offsets []int64) {
	for _, batch := range batches {
		for i, offset := range Span(batch.FirstOffset, batch.LastOffset) {
			// A batch has one type for all of its offsets, or one for each.
			if kind := batch.AcknowledgeTypes[i%len(batch.AcknowledgeTypes)]; kind != ackRelease && kind != ackRenew {
				offsets = append(offsets, offset)
			}
		}
	}
	return offsets
}

func wasTaken(response *kmsg.ShareAcknowledgeResponse, topicID [16]byte, partition int32) bool {
	for _, topic := range response.Topics {
		for _, p := range topic.Partitions {
			if topic.TopicID == topicID && p.Partition == partition {
				return p.ErrorCode == 0
			}
		}
	}
	return false
}

func (f *fates) set(kind EventKind, client string, key stateKey, standing Standing) error {
	f.standings[key] = standing
	f.events = append(f.events, Event{kind, client, key.group, Key(key.topic, key.partition), standing})
	return f.publish(key, snapshotOf(standing))
}

func (f *fates) remove(isGone func(stateKey) bool) error {
	for key := range f.standings {
		if !isGone(key) {
			continue
		}
		delete(f.standings, key)
		if err := f.publish(key, nil); err != nil {
			return err
		}
	}
	return nil
}
