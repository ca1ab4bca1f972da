package reset

import (
	"fmt"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Problem stops a run before anything is written.
//
//sumtype:decl
type Problem interface{ problem() }

type (
	// Retargeted is an entry for which a run that has written has another target.
	Retargeted run.Retarget
	// Reverted is a run that has written, and that neither the state nor the journal has any more.
	Reverted struct {
		Run   run.ID
		RanAt time.Time
	}
	// Repeated is a write that a new resource without a trigger could be repeating.
	Repeated run.Write
	// OtherLog is a retry whose offset was for another cluster or topic ID.
	OtherLog struct {
		Entry  run.Entry
		Change run.Reason
	}
	// EmptyTrigger names a run that undo could not tell from the one without a trigger.
	EmptyTrigger struct{}
	// Undone is a run that is not complete, and that another has begun to undo.
	Undone struct{ Run run.ID }
	// NothingToUndo is a run for which the journal has no rollback, or could not be read.
	NothingToUndo struct {
		Run        run.ID
		Unread     string
		HasWritten bool
	}
	// NoRollbackThere is an entry for which the run to undo has none, in this log.
	NoRollbackThere struct {
		Key names.Key
		Run run.ID
	}
	// StaleUndo is a run that has written since its undo was pinned.
	StaleUndo struct{ Run run.ID }
	// UnaskedSkip is entries that could skip unfinished records without consent.
	UnaskedSkip struct {
		Keys []names.Key
		// WithoutOffset are those among them that the group lists without an offset.
		WithoutOffset []names.Key
		// AtRisk counts the offsets that a session would leave one delivery.
		Most, AtRisk int64
		IsCertain    bool
		// These say what would let the reset pass. MaxSkip is nil if none would.
		BackOnlyPasses, ExactMayPass bool
		MaxSkip                      *int64
	}
	// FutureTime is a target more than [position.MaxClockLead] after the check.
	FutureTime struct {
		Key    names.Key
		Target request.Target
		Now    time.Time
	}
	// ReplayedSiblings is partitions outside the reset that it would start from 0. Pins store it.
	ReplayedSiblings struct {
		Keys []names.Key `json:"keys"`
		// Err is why the group's settings could not be read.
		Err *status.Error `json:"error,omitempty"`
	}
	// UnusableGroup cannot be described, is of another type, or is on a Kafka that cannot reset.
	UnusableGroup struct{ Group kafka.Group }
	// MissingGroup does not exist, and was not to be created.
	MissingGroup struct{}
	// ActiveGroup has members.
	ActiveGroup struct{ Members []kafka.Member }
	// ActiveSource is a group to copy from that has members.
	ActiveSource struct {
		Group   string
		Members []kafka.Member
	}
	// MovingSource is a group to copy from that commits, though it has no members.
	MovingSource struct {
		Group string
		Key   names.Key
	}
	// TooLate is a check, at this time, that is past not_after.
	TooLate struct{ At time.Time }
	// Unanswered is a check that the cluster did not let finish.
	Unanswered struct {
		Err    error
		Budget time.Duration
	}
	// UnlistedTopics is a group whose topics all_topics could not read.
	UnlistedTopics struct {
		Group string
		Err   *status.Error
	}
	// NoTopics is a group in which all_topics found nothing. It can also be a [Notice].
	NoTopics struct{ Group string }
	// TooManyEntries is a reset past [request.MaxEntries].
	TooManyEntries struct{ Entries int }
	// Unreadable is an entry whose topic, log or offset could not be read.
	Unreadable struct {
		Key names.Key
		Err *status.Error
	}
	// UnreadableSource is an entry whose source group could not be read.
	UnreadableSource struct {
		Key   names.Key
		Group string
		Err   *status.Error
	}
	// NothingToShift is a shift in a partition without an offset.
	NothingToShift struct{ Key names.Key }
	// Unskippable is offsets that a skip names, and cannot reject.
	Unskippable struct {
		Key     names.Key
		Offsets place.Spans
		Why     Obstacle
		// Log is set for OutsideTheLog, and the other two for BeyondTheWindow.
		Log    kafka.Log
		From   int64
		Window acknowledge.Window
	}
	// InexactShift is a shift_by whose exact base could not be read.
	InexactShift Unreadable
	// BlurredShift is a shift from a progress that producers kept blurring.
	BlurredShift struct {
		Key      names.Key
		Position place.Position
	}
	// ReversedShift is a shift that clamping would turn the other way.
	ReversedShift struct {
		Key      names.Key
		Progress int64
		Log      kafka.Log
	}
	// StalePlan is an entry whose pinned offset no longer means what was reviewed.
	StalePlan struct {
		Key    names.Key
		Reason Staleness
	}
	// Unplanned is an entry that the run asks for, and that a pin lacks.
	Unplanned struct{ Key names.Key }
	// NothingToCopy is a partition in which the source group has no offset.
	NothingToCopy struct {
		Key   names.Key
		Group string
	}
	// OutOfRange is a target outside the log.
	OutOfRange struct {
		Key     names.Key
		Offset  int64
		Log     kafka.Log
		IsRetry bool
	}
	// BrokenGuard is a run that goes further than a guard allows.
	BrokenGuard struct {
		Guard  Guard
		Limit  int64
		Actual place.Range
		// Written is the part of that which earlier applies of the run have written.
		Written int64
	}
	// Vanished is successes that a new resource would adopt, and of which the group no longer has the offsets.
	Vanished struct {
		Run  run.ID
		At   time.Time
		Keys []names.Key
	}
	// UnusableJournal could not be read or added to, or has a [journal.Flaw].
	UnusableJournal struct {
		Topic string
		Err   error
	}
	// BlindGuard is a guard that cannot measure some entries.
	BlindGuard struct {
		Guard Guard
		Keys  []names.Key
	}
)

// Staleness is a reason for a [StalePlan].
type Staleness int

// The reasons.
const (
	OtherCluster Staleness = iota
	TopicRecreated
	SourceMoved
	LeftTheLog
	SkipsMore
	TriedSince
	InsideAborted
)

// Obstacle is a reason for an [Unskippable].
type Obstacle int

// The obstacles.
const (
	NoOffset Obstacle = iota
	OutsideTheLog
	AlreadyFinished
	BeyondTheWindow
)

func (Retargeted) problem()       {}
func (Reverted) problem()         {}
func (Repeated) problem()         {}
func (EmptyTrigger) problem()     {}
func (Undone) problem()           {}
func (NothingToUndo) problem()    {}
func (NoRollbackThere) problem()  {}
func (StaleUndo) problem()        {}
func (UnaskedSkip) problem()      {}
func (FutureTime) problem()       {}
func (ReplayedSiblings) problem() {}
func (OtherLog) problem()         {}
func (MovingSource) problem()     {}
func (TooLate) problem()          {}
func (Unanswered) problem()       {}
func (Unskippable) problem()      {}
func (InexactShift) problem()     {}
func (BlurredShift) problem()     {}
func (ReversedShift) problem()    {}
func (StalePlan) problem()        {}
func (Unplanned) problem()        {}
func (UnusableGroup) problem()    {}
func (MissingGroup) problem()     {}
func (ActiveGroup) problem()      {}
func (ActiveSource) problem()     {}
func (UnlistedTopics) problem()   {}
func (NoTopics) problem()         {}
func (TooManyEntries) problem()   {}
func (Unreadable) problem()       {}
func (UnreadableSource) problem() {}
func (NothingToShift) problem()   {}
func (NothingToCopy) problem()    {}
func (OutOfRange) problem()       {}
func (BrokenGuard) problem()      {}
func (Vanished) problem()         {}
func (BlindGuard) problem()       {}
func (UnusableJournal) problem()  {}

func (p UnusableJournal) Error() string { return fmt.Sprintf("journal %q: %v", p.Topic, p.Err) }
func (p UnusableJournal) Unwrap() error { return p.Err }
