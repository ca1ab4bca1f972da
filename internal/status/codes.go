package status

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
)

// Code is a Kafka error code. Codes newer than this package keep their number.
type Code int16

// The codes that the provider acts on.
const (
	UnknownServerError         Code = -1
	OffsetOutOfRange           Code = 1
	UnknownTopicOrPartition    Code = 3
	LeaderNotAvailable         Code = 5
	RequestTimedOut            Code = 7
	MessageTooLarge            Code = 10
	NetworkException           Code = 13
	CoordinatorLoadInProgress  Code = 14
	CoordinatorNotAvailable    Code = 15
	NotCoordinator             Code = 16
	RecordListTooLarge         Code = 18
	NotEnoughReplicas          Code = 19
	InvalidGroupID             Code = 24
	TopicAuthorizationFailed   Code = 29
	GroupAuthorizationFailed   Code = 30
	ClusterAuthorizationFailed Code = 31
	InvalidTimestamp           Code = 32
	UnsupportedVersion         Code = 35
	TopicAlreadyExists         Code = 36
	InvalidReplicationFactor   Code = 38
	InvalidConfig              Code = 40
	InvalidRequest             Code = 42
	PolicyViolation            Code = 44
	OutOfOrderSequence         Code = 45
	DuplicateSequence          Code = 46
	NonEmptyGroup              Code = 68
	GroupIDNotFound            Code = 69
	InvalidRecord              Code = 87
	UnstableOffsetCommit       Code = 88
	ThrottlingQuotaExceeded    Code = 89
	InvalidRecordState         Code = 121
	ShareSessionNotFound       Code = 122

	// Cancelled is not Kafka's: the caller gave up.
	Cancelled Code = -100
)

// String returns Kafka's name for the code, such as "NON_EMPTY_GROUP".
func (c Code) String() string {
	if c == Cancelled {
		return "CANCELLED"
	}
	if known := c.known(); known != nil {
		return known.Message
	}
	return fmt.Sprintf("ERROR_CODE_%d", int16(c))
}

func (c Code) known() *kerr.Error {
	if err := kerr.TypedErrorForCode(int16(c)); err != nil && err.Code == int16(c) {
		return err
	}
	return nil
}

// IsRetriable reports whether the same request may get another answer later.
func (c Code) IsRetriable() bool {
	known := c.known()
	return known != nil && known.Retriable
}
