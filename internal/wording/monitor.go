package wording

import (
	"fmt"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/monitor"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
)

//exhaustive:enforce
var subjects = map[monitor.Subject]string{
	monitor.LogBounds:          "The log of %s",
	monitor.Timestamps:         "The age of %s",
	monitor.Retention:          "The retention of %s",
	monitor.Members:            "The membership of group %q",
	monitor.SecondLook:         "The progress of group %q",
	monitor.DeadLetterSettings: "The dead-letter setup of group %q",
	monitor.DeadLetterCount:    "The count of dead letters of group %q",
	monitor.GroupSettings:      "The configuration of group %q",
}

// Unread names what could not be read.
func Unread(unread monitor.Unread) string { return fmt.Sprintf(subjects[unread.What], unread.Name) }

var doubts = map[position.Doubt]Note{
	position.Undated: {Kind: "no timestamp", Detail: "The oldest unfinished record has no timestamp, or one in 1970. " +
		"Fix its producer, or set message.timestamp.type=LogAppendTime on the topic."},
	position.DatedAhead: {Kind: "a timestamp in the future", Detail: "The oldest unfinished record has a timestamp in the future. If the principal lacks READ on the topic, the timestamp may be that of an earlier record. " +
		"Check the clocks of the producer and of this machine, or set message.timestamp.type=LogAppendTime on the topic."},
	position.NotReadable: {Kind: "the offset may have no record", Detail: "Without reading the log, the provider cannot tell whether the oldest unfinished offset is a record, " +
		"a transaction's marker or a gap that compaction left. Grant the provider's principal READ on the topic."},
	position.NotExact: {Kind: "no exact position", Detail: "The lag may be real records, or only offsets without records, such as the markers of transactions. " +
		"To tell which, grant READ on topic __share_group_state."},
}

// UnknownAge says why a partition has none.
func UnknownAge(partition string, doubt position.Doubt) Note {
	note := doubts[doubt]
	note.IsOneOfMany = true
	note.Summary = fmt.Sprintf("The age of %s is not known: %s", partition, note.Kind)
	return note
}

// HeldBack names the transaction behind the finding open_transaction.
func HeldBack(p names.Key, transaction kafka.OpenTransaction) Note {
	return Note{
		Kind:        "open transaction",
		IsOneOfMany: true,
		Summary:     fmt.Sprintf("An open transaction holds back %s", p),
		Detail: fmt.Sprintf("Groups with read_committed get nothing from offset %d on, because of %s. "+
			"Check that transaction's producer. If the transaction hangs, kafka-transactions.sh can find and abort it.", transaction.FirstOffset, transaction.Name),
	}
}
