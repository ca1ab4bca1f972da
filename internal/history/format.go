package history

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
)

// recordFormat changes whenever a stored log's meaning does. [Decode] must go on
// reading every format that has been released.
const recordFormat = 2

type storedLog struct {
	Format int         `json:"format"`
	Runs   []storedRun `json:"runs"`
}

// storedRun is consecutive events of one run.
type storedRun struct {
	Group   string  `json:"group"`
	Trigger *string `json:"trigger,omitempty"`
	Events  Facts   `json:"events"`
}

// RunOf returns the run of a group, and of a trigger that may be nil.
func RunOf(group string, trigger *string) Run {
	if trigger == nil {
		return Run{Group: group}
	}
	return Run{group, *trigger, true}
}

// TriggerOrNil is the reverse of [RunOf].
func (r Run) TriggerOrNil() *string {
	if !r.HasTrigger {
		return nil
	}
	return &r.Trigger
}

// Encode returns the log as JSON.
func (l Log) Encode() ([]byte, error) {
	stored := storedLog{Format: recordFormat}
	for i, event := range l.events {
		if i == 0 || event.Run != l.events[i-1].Run {
			stored.Runs = append(stored.Runs, storedRun{Group: event.Run.Group, Trigger: event.Run.TriggerOrNil()})
		}
		last := &stored.Runs[len(stored.Runs)-1]
		last.Events = append(last.Events, event.Fact)
	}
	return json.Marshal(stored)
}

// Decode reads what [Log.Encode] wrote, in this release or an earlier one. It
// refuses anything else: a log misread as empty would run the reset again.
func Decode(data []byte) (Log, error) {
	if len(data) == 0 {
		return Log{}, errors.New("it is missing")
	}
	var stored storedLog
	err := json.Unmarshal(data, &stored)
	var log Log
	switch {
	case stored.Format > recordFormat:
		return Log{}, fmt.Errorf("it has format %d, which only a newer release of the provider can read", stored.Format)
	case err != nil:
	case stored.Format == 1:
		log, err = upgradeFormat1(data)
	case stored.Format == recordFormat:
		for _, run := range stored.Runs {
			log = log.with(RunOf(run.Group, run.Trigger), run.Events...)
		}
	}
	if err == nil {
		err = log.check()
	}
	if err != nil {
		return Log{}, fmt.Errorf("it is damaged: %w", err)
	}
	return log, nil
}

// check makes sure that the log accounts for all of its last request.
func (l Log) check() error {
	run, last := l.lastRequest()
	if run.Group == "" {
		return errors.New("it lacks its format, group or entries")
	}
	if slices.ContainsFunc(l.events, func(e Event) bool { return is[Attempt](e) && e.Fact.(Attempt).Outcome == Intended }) {
		return errors.New("an attempt lacks its outcome")
	}
	v := l.view(run)
	for key, target := range last.Entries {
		if t := v.thread(key, target); t == nil || len(t.attempts) == 0 {
			return fmt.Errorf("entry %q has no attempt", key)
		}
	}
	return nil
}

func (a Attempt) check() error {
	unsuccessful := []kafka.Outcome{kafka.Failed, kafka.Unknown, kafka.NotAttempted, Lapsed}
	hasOutcome := a.Outcome == kafka.Succeeded || a.Outcome == Intended || a.Outcome == NotNeeded || slices.Contains(unsuccessful, a.Outcome) && a.Err != nil
	if !hasOutcome || !a.Target.Kind.IsKnown() || len(a.Before) == 0 {
		return fmt.Errorf("entry %q lacks its outcome, target or position", a.Key)
	}
	return nil
}
