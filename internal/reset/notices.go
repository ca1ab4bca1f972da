package reset

import (
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
)

// Notice is something that a person should know, and that stops nothing.
//
//sumtype:decl
type Notice interface{ notice() }

type (
	// Caution is a concern about some entries.
	Caution struct {
		Concern Concern
		Keys    []names.Key
	}
	// Held is an entry that waits for a decision. Now is nil if it was not read.
	Held struct {
		Entry history.Entry
		Now   *position.Position
	}
	// Unsettled is an entry that this run sent, or meant to, without success.
	Unsettled Held
	// Cancelled is a pending run that the configuration has backed out of.
	Cancelled struct{ Group string }
	// Reverted is a trigger that runs again after its run has ended.
	Reverted history.Ended
	// Overwritten is an entry that another reset has written in the same apply.
	Overwritten struct{ Ours, Theirs history.Attempt }
	// IdleDecision is a new decision with no entry to act on.
	IdleDecision struct{ Key names.Key }
	// UncheckedDrift is an entry or topic that a refresh could not read.
	UncheckedDrift Unreadable
)

func (Caution) notice()        {}
func (Held) notice()           {}
func (Unsettled) notice()      {}
func (Cancelled) notice()      {}
func (Reverted) notice()       {}
func (Overwritten) notice()    {}
func (IdleDecision) notice()   {}
func (UncheckedDrift) notice() {}
func (NoTopics) notice()       {}

// Concern is a reason for a [Caution].
type Concern int

// The concerns.
const (
	NoLaterRecord Concern = iota
	OlderRecordsGone
	Clamped
	MayDropUnfinished
	NoRollback
	PutBack
	AlreadyAtTarget
)

// caution is empty without keys.
func caution(concern Concern, keys []names.Key) []Notice {
	if len(keys) == 0 {
		return nil
	}
	return []Notice{Caution{concern, keys}}
}

// NoticesOf warns of whatever is configured and will not be written, though a person
// might expect it to be. It needs no cluster; [Engine.Preview] says more.
func NoticesOf(work history.Work) []Notice { return noticesOf(work, nil) }

func noticesOf(work history.Work, readings map[names.Key]position.Reading) (notices []Notice) {
	for _, entry := range work.Held {
		held := Held{Entry: entry}
		if r, read := readings[entry.Key]; read && r.Err() == nil {
			held.Now = new(r.Position())
		}
		notices = append(notices, held)
	}
	if work.Cancels != "" {
		notices = append(notices, Cancelled{work.Cancels})
	}
	if work.Reverts != nil {
		notices = append(notices, Reverted(*work.Reverts))
	}
	notices = append(notices, caution(PutBack, work.PutBack)...)
	for _, key := range work.IdleDecisions {
		notices = append(notices, IdleDecision{key})
	}
	return notices
}

// Step is what a run is about to do.
//
//sumtype:decl
type Step interface{ step() }

type (
	// WaitingForMembers is repeated for as long as the wait lasts.
	WaitingForMembers struct {
		Group   string
		Members []kafka.Member
		Left    time.Duration
	}
	// Checking comes before [Engine.Prepare].
	Checking struct{}
	// Writing comes between the check and the write.
	Writing struct{ Moves []*Move }
)

func (WaitingForMembers) step() {}
func (Checking) step()          {}
func (Writing) step()           {}
