package wording

import (
	"fmt"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/position"
)

var subjects = map[position.Subject]string{
	position.LogBounds:          "The log of %s",
	position.Timestamps:         "The age of %s",
	position.Retention:          "The retention of %s",
	position.Members:            "The membership of group %q",
	position.SecondLook:         "The progress of group %q",
	position.DeadLetterSettings: "The dead-letter setup of group %q",
}

// Unread names what could not be read.
func Unread(unread position.Unread) string { return fmt.Sprintf(subjects[unread.What], unread.Name) }

// DeadLetters words a verdict with faults.
func DeadLetters(group, topic string, verdict position.DeadLetterVerdict) Note {
	var detail strings.Builder
	fmt.Fprintf(&detail, "Kafka accepts %s = %q, and then drops the records that it cannot write there:\n", position.DeadLetterTopicSetting, topic)
	for _, fault := range verdict.Faults {
		detail.WriteString("\n- " + map[position.DeadLetterFault]string{
			position.FeatureOff:  "The cluster has dead letters turned off. On Kafka 4.4 or later, run kafka-features.sh upgrade --feature share.version=2.",
			position.WrongPrefix: fmt.Sprintf("The name does not start with %q, the brokers' errors.deadletterqueue.topic.name.prefix.", verdict.Prefix),
			position.NoSuchTopic: "The topic does not exist, and the brokers will not create it. Create it, with errors.deadletterqueue.group.enable=true.",
			position.NotEnabled:  "The topic lacks the setting errors.deadletterqueue.group.enable=true.",
		}[fault])
	}
	if verdict.Unread != nil {
		detail.WriteString("\n\nKafka's defaults stand in for what could not be read: " + Explain(verdict.Unread))
	}
	return Note{Summary: fmt.Sprintf("Dead letters of group %q would be dropped", group), Detail: detail.String()}
}
