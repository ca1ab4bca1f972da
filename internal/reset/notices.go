package reset

import (
	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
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
		Entry run.Entry
		Now   *place.Position
	}
	// Unsettled is an entry that this run sent, or meant to, without success.
	Unsettled Held
	// Lapsed is entries that an apply left unwritten and went on from.
	Lapsed struct{ Entries []run.Entry }
	// Departed is former members whose sessions could not be ended.
	Departed struct {
		Members []kafka.Member
		Err     error
	}
	// MissingRights is ACLs that the apply needs, and the plan's principal lacks.
	MissingRights struct{ ACLs []status.ACL }
	// EarlierSkip is entries in which an undo passes over what another run had skipped.
	EarlierSkip struct {
		Run  run.ID
		Keys []names.Key
	}
	// SkippedTransaction is an entry that goes past records which may yet be committed.
	SkippedTransaction struct {
		Key names.Key
		kafka.OpenTransaction
	}
	// Overwritten is an entry that another reset has written in the same apply.
	Overwritten struct{ Ours, Theirs run.Attempt }
	// IdleDecision is a new decision with no entry to act on.
	IdleDecision struct{ Key names.Key }
	// LateWrite is entries at which an earlier run's write is in doubt.
	LateWrite struct {
		Keys  []names.Key
		First run.Write
	}
	// Inexact is partitions for which the bounds stand in.
	Inexact position.Inexact

	// Adopted is entries that another apply has made attempts at.
	Adopted struct {
		run.Stamp
		Keys []names.Key
		// Later is another run's write to them since, if there is one. IsUndone is true if that was this run's undo.
		Later    *run.Write
		IsUndone bool
	}
	// OpenIntent is another runner's, for which the apply will wait.
	OpenIntent journal.Intent
	// Unprotected is a reset that only its state will remember.
	Unprotected struct{}
	// ReplacedJournal is a topic that has been deleted since the state last saw it.
	ReplacedJournal struct{ Topic string }
	// Unjournaled is an apply whose results the journal did not get.
	Unjournaled UnusableJournal
)

func (Caution) notice()            {}
func (Held) notice()               {}
func (Unsettled) notice()          {}
func (Lapsed) notice()             {}
func (Departed) notice()           {}
func (MissingRights) notice()      {}
func (EarlierSkip) notice()        {}
func (SkippedTransaction) notice() {}
func (Overwritten) notice()        {}
func (IdleDecision) notice()       {}
func (LateWrite) notice()          {}
func (Inexact) notice()            {}
func (NoTopics) notice()           {}
func (Adopted) notice()            {}
func (OpenIntent) notice()         {}
func (Unprotected) notice()        {}
func (ReplacedJournal) notice()    {}
func (Unjournaled) notice()        {}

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
	NotUndone
	PutBack
	AlreadyAtTarget
	InAbortedBatch
	SavedTimeNotFound
)

// caution is empty without keys.
func caution(concern Concern, keys []names.Key) []Notice {
	if len(keys) == 0 {
		return nil
	}
	return []Notice{Caution{concern, keys}}
}

// heldNotices sums up the entries that have lapsed, which a whole reset can have.
func heldNotices(entries []Held) (notices []Notice) {
	var lapsed Lapsed
	for _, held := range entries {
		if held.Entry.HasLapsed() {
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

func editNotices(work run.Work) (notices []Notice) {
	notices = caution(PutBack, work.PutBack)
	for _, key := range work.IdleDecisions {
		notices = append(notices, IdleDecision{key})
	}
	return notices
}
