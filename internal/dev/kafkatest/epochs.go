package kafkatest

import (
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// alterEpochs is the state behind [Options.AltersRaiseEpoch].
type alterEpochs struct {
	mu sync.Mutex
	// byGroup has the broker's own epoch of a group at each alter that it took.
	byGroup map[string][]int32
}

// raising shows a group's epoch as one higher for each alter. An alter assigns nothing, so
// the epoch of the assignment catches up only when a member comes.
func (e *alterEpochs) raising(next exchange, clientID string) exchange {
	return func(request kmsg.Request) (kmsg.Response, error) {
		response, err := next(request)
		switch r := response.(type) {
		case *kmsg.AlterShareGroupOffsetsResponse:
			if err == nil && r.ErrorCode == 0 && clientID != consumptionClientID {
				err = e.noteAlter(next, groupsOf(request)[0])
			}
		case *kmsg.ShareGroupDescribeResponse:
			e.raise(r)
		case *kmsg.DeleteGroupsResponse:
			e.forget(r)
		}
		return response, err
	}
}

func (e *alterEpochs) noteAlter(next exchange, group string) error {
	response, err := next(&kmsg.ShareGroupDescribeRequest{Version: 1, GroupIDs: []string{group}})
	if err != nil {
		return err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.byGroup[group] = append(e.byGroup[group], response.(*kmsg.ShareGroupDescribeResponse).Groups[0].GroupEpoch)
	return nil
}

func (e *alterEpochs) raise(response *kmsg.ShareGroupDescribeResponse) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for i, own := range response.Groups {
		for _, alteredAt := range e.byGroup[own.GroupID] {
			response.Groups[i].GroupEpoch++
			if alteredAt < own.AssignmentEpoch {
				response.Groups[i].AssignmentEpoch++
			}
		}
	}
}

func (e *alterEpochs) forget(response *kmsg.DeleteGroupsResponse) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, deleted := range response.Groups {
		if deleted.ErrorCode == 0 {
			delete(e.byGroup, deleted.Group)
		}
	}
}

// describeFromEpochOne starts a group at epoch 1, as Kafka does from 4.3. kfake starts it at 0.
func describeFromEpochOne(next exchange, request *kmsg.ShareGroupDescribeRequest) (kmsg.Response, error) {
	response, err := next(request)
	if err != nil {
		return nil, err
	}
	groups := response.(*kmsg.ShareGroupDescribeResponse).Groups
	for i := range groups {
		groups[i].GroupEpoch++
		groups[i].AssignmentEpoch++
	}
	return response, nil
}
