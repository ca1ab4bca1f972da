// Package stored reads what releases have stored: state formats 1 to 3, and the events of
// journal format 1. It only translates. A released format never changes, and nor does
// what its reader makes of it.
package stored

import (
	"encoding/json"
	"errors"
	"fmt"

	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// State reads a resource's record. It refuses anything that is not whole: a state misread
// as empty would run the reset again.
func State(data []byte) (run.State, error) {
	if len(data) == 0 {
		return run.State{}, errors.New("it is missing")
	}
	var head struct{ Format int }
	err := json.Unmarshal(data, &head)

	var state run.State
	switch {
	case err != nil:
	case head.Format > run.StateFormat:
		return state, fmt.Errorf("it has format %d, which only a newer release of the provider can read", head.Format)
	case head.Format == run.StateFormat:
		err = json.Unmarshal(data, &state)
	case head.Format == 2:
		state, err = stateOfFormat2(data)
	case head.Format == 1:
		state, err = stateOfFormat1(data)
	}
	if err == nil {
		err = state.Check()
	}
	if err != nil {
		return run.State{}, fmt.Errorf("it is damaged: %w", err)
	}
	return state, nil
}

// State format 2 is a log of events, in stretches of one run.
type record2 struct {
	Runs []struct {
		Group   string  `json:"group"`
		Trigger *string `json:"trigger"`
		Events  Events  `json:"events"`
	} `json:"runs"`
}

func stateOfFormat2(data []byte) (run.State, error) {
	var record record2
	if err := json.Unmarshal(data, &record); err != nil {
		return run.State{}, err
	}
	var state run.State
	var lastToWrite run.ID
	histories := map[run.ID]*History{}
	for _, stretch := range record.Runs {
		id := run.NewID(stretch.Group, stretch.Trigger)
		if histories[id] == nil {
			histories[id] = &History{}
		}
		histories[id].Add(stretch.Events)
		for _, e := range stretch.Events {
			switch {
			case e.Request != nil:
				state.ID, state.Request, state.Resolve = id, e.Request.Entries, e.Request.Resolve
			case e.Ended != nil:
				state.Past = append(state.Past, run.Past{ID: id, RanAt: e.Ended.RanAt})
			case e.Attempts != nil && e.Attempts.list[0].MayHaveWritten():
				lastToWrite = id
			}
		}
	}
	if histories[state.ID] == nil {
		return state, nil
	}
	state.Run = histories[state.ID].Run()
	if earlier := histories[lastToWrite]; earlier != nil && lastToWrite != state.ID {
		state.Past = append(state.Past, earlier.asPast(lastToWrite))
	}
	return state, nil
}
