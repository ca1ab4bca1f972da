package status

import (
	"fmt"
	"slices"
	"strings"
)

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

// ForbidsRenewal reports whether Kafka has refused a renewal for the group's setting, and left the locks
// as they were. Only the message tells this from locks that are lost.
func (e *Error) ForbidsRenewal() bool {
	return e.HasCode(InvalidRecordState) && strings.Contains(e.Message, "not enabled")
}

// RefusesSettings reports whether e, which may be nil, finds fault with the
// settings themselves, so that sending the same ones again cannot help.
func (e *Error) RefusesSettings() bool {
	return slices.ContainsFunc(SettingFaults, e.HasCode)
}

// SettingFaults find fault with settings.
var SettingFaults = []Code{InvalidConfig, InvalidRequest, PolicyViolation}

// BlamesRecords reports whether e, which may be nil, would be given to the same records again.
func (e *Error) BlamesRecords() bool { return slices.ContainsFunc(RecordFaults, e.HasCode) }

// RecordFaults find fault with a batch's own records.
var RecordFaults = []Code{MessageTooLarge, RecordListTooLarge, InvalidTimestamp, InvalidRecord}
