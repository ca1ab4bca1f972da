package reset

import (
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/history"
	"terraform.local/kafka/terraform-provider-share/internal/journal"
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
	// Lapsed is entries that an apply left unwritten and went on from.
	Lapsed struct{ Entries []history.Entry }
	// Departed is members that left while the apply waited for them.
	Departed struct{ Members []kafka.Member }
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
	// Inexact is partitions whose exact state could not be used, and why not for the first.
	Inexact struct {
		Keys []names.Key
		Err  *kafka.Error
	}

	// Adopted is entries that another apply has made attempts at.
	Adopted struct {
		history.Stamp
		Keys []names.Key
	}
	// OpenIntent is another runner's, for which the apply will wait.
	OpenIntent journal.Intent
	// Unprotected is a reset that the journal records, but that has no trigger.
	Unprotected struct{}
	// MissingJournal is a topic that the apply will create.
	MissingJournal struct{ Topic string }
	// ReplacedJournal is a topic that has been deleted since the state last saw it.
	ReplacedJournal struct{ Topic string }
	// UncopiedHistory is a state that has more than its journal.
	UncopiedHistory struct{ Topic string }
	// Unjournaled is an apply whose results the journal did not get.
	Unjournaled UnusableJournal
	// UncheckedJournal is a journal that a refresh could not read.
	UncheckedJournal UnusableJournal
)

func (Caution) notice()          {}
func (Held) notice()             {}
func (Unsettled) notice()        {}
func (Lapsed) notice()           {}
func (Departed) notice()         {}
func (Cancelled) notice()        {}
func (Reverted) notice()         {}
func (Overwritten) notice()      {}
func (IdleDecision) notice()     {}
func (UncheckedDrift) notice()   {}
func (Inexact) notice()          {}
func (NoTopics) notice()         {}
func (Adopted) notice()          {}
func (OpenIntent) notice()       {}
func (Unprotected) notice()      {}
func (MissingJournal) notice()   {}
func (ReplacedJournal) notice()  {}
func (UncopiedHistory) notice()  {}
func (Unjournaled) notice()      {}
func (UncheckedJournal) notice() {}

// Concern is a reason for a [Caution].
type Concern int

// The concerns.
const (
	NoLaterRecord Concern = iota
	OlderRecordsGone
	Clamped
	NoCommit
	MayDropUnfinished
	MayHideFinished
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

// inexact is empty if no key has a failure.
func inexact(keys []names.Key, failure func(names.Key) *kafka.Error) []Notice {
	if keys = slices.DeleteFunc(slices.Clone(keys), func(key names.Key) bool { return failure(key) == nil }); len(keys) == 0 {
		return nil
	}
	return []Notice{Inexact{keys, failure(keys[0])}}
}

// heldNotices sums up the entries that have lapsed, which a whole reset can have.
func heldNotices(entries []Held) (notices []Notice) {
	var lapsed Lapsed
	for _, held := range entries {
		if held.Entry.Lapse != nil {
			lapsed.Entries = append(lapsed.Entries, held.Entry)
		} else {
			notices = append(notices, held)
		}
	}
	if lapsed.Entries != nil {
		notices = append(notices, lapsed)
	}
	return notices
}

func editNotices(work history.Work) (notices []Notice) {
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
	// WaitingForRunner is repeated for as long as another runner's intent is open.
	WaitingForRunner struct {
		Intent journal.Intent
		Left   time.Duration
	}
	// WatchingCommits comes before a consumer group is copied.
	WatchingCommits struct{ Groups []string }
	// Checking comes before [Engine.Prepare].
	Checking struct{}
	// Writing comes between the check and the write.
	Writing struct{ Moves []*Move }
)

func (WaitingForMembers) step() {}
func (WaitingForRunner) step()  {}
func (WatchingCommits) step()   {}
func (Checking) step()          {}
func (Writing) step()           {}
