package stored

import (
	"encoding/json"
	"errors"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Events are what state format 2 and journal format 1 have of a run.
type Events []event

// event has exactly one field set.
type event struct {
	Request *struct {
		Entries run.Request                    `json:"entries"`
		Resolve map[names.Key]request.Decision `json:"resolve"`
	} `json:"request"`
	Expansion *run.Expansion `json:"expansion"`
	Attempts  *attempts      `json:"attempts"`
	Verdict   *verdict       `json:"verdict"`
	Spent     *struct {
		Key      names.Key        `json:"key"`
		Decision request.Decision `json:"decision"`
	} `json:"spent"`
	// Untriggered marks a run whose trigger was removed. The request's run says as much.
	Untriggered *struct{} `json:"untriggered"`
	// Ended stands for a run that wrote, once another has.
	Ended *struct {
		RanAt time.Time `json:"ran_at"`
	} `json:"ended"`
}

// verdict says that an entry is accepted, or else held.
type verdict struct {
	Key      names.Key      `json:"key"`
	Target   request.Target `json:"target"`
	Accepted bool           `json:"accepted"`
	Held     run.Reason     `json:"held"`
}

type attempts struct {
	list run.Attempts
	// decision is what resolve had for them.
	decision request.Decision
}

// UnmarshalJSON makes a hold of a lapse, which was stored as an outcome.
func (a *attempts) UnmarshalJSON(data []byte) (err error) {
	var stored struct {
		run.Batch
		Decision request.Decision `json:"decision"`
	}
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	if stored.Outcome == "lapsed" {
		stored.Outcome = status.NotAttempted
		stored.Hold = run.Hold{Reason: run.Lapsed, At: stored.At, Cause: stored.Err.Message}
	}
	a.decision = stored.Decision
	a.list, err = stored.Attempts()
	return err
}

// UnmarshalJSON implements [json.Unmarshaler].
func (events *Events) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, (*[]event)(events)); err != nil {
		return err
	}
	for _, e := range *events {
		if e == (event{}) {
			return errors.New("an event is of no known kind")
		}
	}
	return nil
}

// Attempts lists those among the events.
func (events Events) Attempts() (all run.Attempts) {
	for _, e := range events {
		if e.Attempts != nil {
			all = append(all, e.Attempts.list...)
		}
	}
	return all
}

// Request returns the last among the events, or nil.
func (events Events) Request() (last run.Request) {
	for _, e := range events {
		if e.Request != nil {
			last = e.Request.Entries
		}
	}
	return last
}
