package redrive

import "terraform.local/kafka/terraform-provider-share/internal/status"

// Problem stops a redrive before it copies anything. Plans store it.
type Problem struct {
	Kind ProblemKind `json:"kind"`
	// Name is that of a topic, a partition or a broker, and Names lists what else it is about.
	Name  string        `json:"name,omitempty"`
	Names []string      `json:"names,omitempty"`
	Err   *status.Error `json:"error,omitempty"`
	// Offsets are the records that it is about.
	Offsets Offsets `json:"offsets,omitempty"`
	Count   int64   `json:"count,omitempty"`
}

// ProblemKind is a kind of [Problem]. Its values are stored, and are the keys of a plan's problems.
type ProblemKind string

// With any of these, it is not known which records are meant.
const (
	UnreadableGroup   ProblemKind = "unreadable_group"
	NoDeadLetterTopic ProblemKind = "no_dead_letter_topic"
	UnreadableTopic   ProblemKind = "unreadable_topic"
	UnreadableJournal ProblemKind = "unreadable_journal"
	// NotItsTopic is a topic in the arguments that the group does not read.
	NotItsTopic ProblemKind = "not_its_topic"
	TooMany     ProblemKind = "too_many"
	// MissingRecords are gone, or are not what their letters mean.
	MissingRecords ProblemKind = "missing_records"
)

// These concern the destination.
const (
	OtherReaders ProblemKind = "other_readers"
	// UnknownReaders is a broker or a group whose topics could not be read.
	UnknownReaders     ProblemKind = "unknown_readers"
	Compacted          ProblemKind = "compacted"
	UnreadableSettings ProblemKind = "unreadable_settings"
	// MayMissCopies has the partitions in which the group could start after a copy.
	MayMissCopies ProblemKind = "may_miss_copies"
	MissingRight  ProblemKind = "missing_right"
)

// These concern a run.
const (
	OverMaxRecords ProblemKind = "max_records"
	TooLate        ProblemKind = "not_after"
	// OtherArguments is a trigger that stands for other records.
	OtherArguments ProblemKind = "other_arguments"
	// OtherLog is a topic that is no longer the one that the offsets are of.
	OtherLog ProblemKind = "other_log"
	// Forgotten is a trigger that has copied, and that the journal does not have.
	Forgotten ProblemKind = "forgotten"
)

func unreadable(name string, err *status.Error) Problem {
	// Kafka first misses DESCRIBE, which READ includes.
	if err.ACL.Resource == "topic" && err.ACL.Operation == "DESCRIBE" {
		denial := *err
		denial.ACL.Operation = "READ"
		err = &denial
	}
	return Problem{Kind: UnreadableTopic, Name: name, Err: err}
}
