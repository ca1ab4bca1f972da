// Package deadletter reads what Kafka writes when a share group gives a record up, and
// tells whether a topic would take it.
//
// A letter is a pointer: its headers name the group and the record's place in its own topic.
// It has no topic ID. Groups and topics can share one dead-letter topic, anybody with WRITE
// can add other records to it, and the broker's retries can write a letter twice.
package deadletter

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// The headers of a letter. All are text, and the last two are optional.
const (
	headerPrefix     = "__dlq.errors."
	groupHeader      = headerPrefix + "group"
	topicHeader      = headerPrefix + "topic"
	partitionHeader  = headerPrefix + "partition"
	offsetHeader     = headerPrefix + "offset"
	deliveriesHeader = headerPrefix + "delivery.count"
	messageHeader    = headerPrefix + "message"
)

// Letter says that a group has given up one record.
type Letter struct {
	Group string
	// Source and Offset are the record's place in its own topic.
	Source names.Key
	Offset int64
	// Deliveries is 0 if the letter does not tell.
	Deliveries int
	Reason     Reason
	// Time is when the group gave the record up.
	Time time.Time
}

// Reason is why a group gave a record up.
type Reason string

// The reasons.
const (
	Rejected        Reason = "rejected"
	OutOfDeliveries Reason = "out_of_deliveries"
	// UnknownReason stands for a message that is missing or new. Its text could be anybody's, so it is not kept.
	UnknownReason Reason = "unknown"
)

// ErrNoLetter is the error of a record that does not claim to be a letter, or was aborted.
var ErrNoLetter = errors.New("the record is no dead letter")

// Damaged is the error of a record that claims to be a letter, and does not say which record it means.
type Damaged struct {
	// Group is empty if that is the header at fault.
	Group  string
	Header string
}

func (d Damaged) Error() string {
	return fmt.Sprintf("the dead letter's header %s is missing or invalid", d.Header)
}

// Parse reads a record of a dead-letter topic. Its error is [ErrNoLetter] or a [Damaged].
func Parse(record kafka.Record) (Letter, error) {
	isOfLetter := func(h kgo.RecordHeader) bool { return strings.HasPrefix(h.Key, headerPrefix) }
	if record.IsMarker || record.IsAborted || !slices.ContainsFunc(record.Headers, isOfLetter) {
		return Letter{}, ErrNoLetter
	}

	group := header(record, groupHeader)
	if group == "" {
		return Letter{}, Damaged{Header: groupHeader}
	}
	topic := header(record, topicHeader)
	if names.ValidateTopic(topic) != nil {
		return Letter{}, Damaged{Group: group, Header: topicHeader}
	}
	partition, err := strconv.ParseUint(header(record, partitionHeader), 10, 31)
	if err != nil {
		return Letter{}, Damaged{Group: group, Header: partitionHeader}
	}
	offset, err := strconv.ParseUint(header(record, offsetHeader), 10, 63)
	if err != nil {
		return Letter{}, Damaged{Group: group, Header: offsetHeader}
	}

	return Letter{
		Group:      group,
		Source:     names.Partition(topic, int32(partition)),
		Offset:     int64(offset),
		Deliveries: deliveriesOf(record),
		Reason:     reasonOf(record),
		Time:       record.Time,
	}, nil
}

func deliveriesOf(record kafka.Record) int {
	count, err := strconv.ParseUint(header(record, deliveriesHeader), 10, 15)
	if err != nil {
		return 0
	}
	return int(count)
}

// reasonOf knows the two messages of Kafka's ShareGroupDLQManager.
func reasonOf(record kafka.Record) Reason {
	switch header(record, messageHeader) {
	case "Offset rejected by client.":
		return Rejected
	case "Offset delivery count exceeded the threshold.":
		return OutOfDeliveries
	}
	return UnknownReason
}

// header has the last value of a key, as Kafka's clients do.
func header(record kafka.Record, key string) string {
	for _, h := range slices.Backward(record.Headers) {
		if h.Key == key {
			return string(h.Value)
		}
	}
	return ""
}
