package kafka

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
)

// ErrInvalid marks input that was refused before anything was sent.
var ErrInvalid = errors.New("invalid request")

// Invalid marks err with [ErrInvalid].
func Invalid(err error) error { return fmt.Errorf("%w: %w", ErrInvalid, err) }

// None is Kafka's value for an offset or lag that is absent or unavailable.
const None = -1

// Code is a Kafka error code. Codes newer than this package keep their number.
type Code int16

// The codes that this package or its callers act on.
const (
	UnknownServerError         Code = -1
	OffsetOutOfRange           Code = 1
	UnknownTopicOrPartition    Code = 3
	LeaderNotAvailable         Code = 5
	RequestTimedOut            Code = 7
	NetworkException           Code = 13
	CoordinatorLoadInProgress  Code = 14
	CoordinatorNotAvailable    Code = 15
	NotCoordinator             Code = 16
	InvalidGroupID             Code = 24
	TopicAuthorizationFailed   Code = 29
	GroupAuthorizationFailed   Code = 30
	ClusterAuthorizationFailed Code = 31
	UnsupportedVersion         Code = 35
	TopicAlreadyExists         Code = 36
	InvalidReplicationFactor   Code = 38
	InvalidConfig              Code = 40
	InvalidRequest             Code = 42
	PolicyViolation            Code = 44
	NonEmptyGroup              Code = 68
	GroupIDNotFound            Code = 69
	UnstableOffsetCommit       Code = 88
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

func (c Code) retriable() bool {
	known := c.known()
	return known != nil && known.Retriable
}

// Error is the failure of one group, topic or partition. It is stored with attempts.
type Error struct {
	Code Code `json:"code"`
	// Message is the broker's text, or ours where the broker gave none.
	Message string `json:"message"`
	// ACL is the permission whose absence caused the error, if one did.
	ACL ACL `json:"acl,omitzero"`
}

// ACL is a permission. Name is empty if Resource is a description of several.
type ACL struct {
	Operation string `json:"operation"`
	Resource  string `json:"resource"`
	Name      string `json:"name,omitempty"`
}

// String returns a text such as `READ on topic "orders"`.
func (a ACL) String() string {
	if a.Name == "" {
		return a.Operation + " on " + a.Resource
	}
	return fmt.Sprintf("%s on %s %q", a.Operation, a.Resource, a.Name)
}

func (e *Error) Error() string { return e.Code.String() + ": " + e.Message }

// HasCode reports whether e, which may be nil, has the code.
func (e *Error) HasCode(code Code) bool { return e != nil && e.Code == code }

// IsDenial reports whether e, which may be nil, is for want of an ACL.
func (e *Error) IsDenial() bool {
	return e.HasCode(TopicAuthorizationFailed) || e.HasCode(GroupAuthorizationFailed) || e.HasCode(ClusterAuthorizationFailed)
}

// BrokerError returns nil for code 0.
func BrokerError(code int16, message *string) *Error {
	if code == 0 {
		return nil
	}
	err := &Error{Code: Code(code), Message: "The broker gave no message."}
	if message != nil && *message != "" {
		err.Message = *message
	} else if known := err.Code.known(); known != nil {
		err.Message = known.Description
	}
	return err
}

// OnGroup names the ACL if e, which may be nil, denies an operation on group.
func (e *Error) OnGroup(operation, group string) *Error {
	if e.HasCode(GroupAuthorizationFailed) {
		e.ACL = ACL{operation, "group", group}
	}
	return e
}

// OnTopic names the ACL if e, which may be nil, denies an operation on topic.
func (e *Error) OnTopic(operation, topic string) *Error {
	if e.HasCode(TopicAuthorizationFailed) {
		e.ACL = ACL{operation, "topic", topic}
	}
	return e
}

func omitted() *Error {
	return &Error{Code: UnknownServerError, Message: "The broker's reply left this entry out."}
}

func repeated() *Error {
	return &Error{Code: UnknownServerError, Message: "The broker's reply has this entry more than once."}
}

// NeverSent is the error of an entity whose call ended with err before sending it.
func NeverSent(err error) *Error { return cutShort(err, "before anything was sent") }

func cutShort(err error, when string) *Error {
	switch {
	case errors.Is(err, context.Canceled):
		return &Error{Code: Cancelled, Message: "Interrupted " + when + "."}
	case errors.Is(err, context.DeadlineExceeded):
		return &Error{Code: RequestTimedOut, Message: "The timeout passed " + when + "."}
	}
	return &Error{Code: NetworkException, Message: fmt.Sprintf("Stopped %s: %v", when, err)}
}

// UnreachableError reports that no broker answered.
type UnreachableError struct {
	// Reasons has one sentence for each address tried.
	Reasons []string

	// transient is true if some attempt failed in a way that can pass by itself.
	transient bool
	// notReady is true if a broker answered, but could not describe the cluster or admit us yet.
	notReady bool
}

func (e *UnreachableError) Error() string {
	return "no Kafka broker could be reached:\n" + strings.Join(e.Reasons, "\n")
}
