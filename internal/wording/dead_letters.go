package wording

import (
	"fmt"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/deadletter"
)

// DeadLetters words a verdict with faults.
func DeadLetters(group, topic string, verdict deadletter.Verdict) Note {
	detail := fmt.Sprintf("Kafka accepts %s, but cannot write to that topic, and would drop the rejected records:\n%s", textLine(deadletter.TopicSetting, topic), listFaults(verdict))
	return Note{Summary: fmt.Sprintf("Dead letters of group %q would be dropped", group), Detail: detail}
}

// RefusedDeadLetters is [DeadLetters] for an apply that stops there.
func RefusedDeadLetters(group, topic string, verdict deadletter.Verdict) Note {
	return Note{
		Summary: fmt.Sprintf("Group %q was not changed: Kafka would drop its dead letters", group),
		Detail: fmt.Sprintf("Kafka would not write to topic %q:\n%s\n\nIf this configuration creates the topic, add that resource to the group's depends_on.",
			topic, strings.TrimRight(listFaults(verdict), "\n")),
	}
}

// listFaults starts a line for each.
func listFaults(verdict deadletter.Verdict) string {
	var list strings.Builder
	for _, fault := range verdict.Faults {
		list.WriteString("\n- " + map[deadletter.Fault]string{
			deadletter.FeatureOff:  "The cluster has dead letters turned off. On Kafka 4.4 or later, run:" + offer(upgradeFeatureCommand("share.version=2")),
			deadletter.WrongPrefix: fmt.Sprintf("The topic's name does not start with %q, which is the brokers' errors.deadletterqueue.topic.name.prefix.", verdict.Prefix),
			deadletter.NoSuchTopic: "The topic does not exist, and the brokers will not create it. Create it, with errors.deadletterqueue.group.enable=true.",
			deadletter.Compacted:   "The topic is compacted, so it refuses this group's dead letters, which have no key. Set cleanup.policy=delete.",
			deadletter.NotEnabled:  "The topic lacks the setting errors.deadletterqueue.group.enable=true.",
		}[fault])
	}
	if verdict.Unread != nil {
		list.WriteString("\n\nKafka's defaults are assumed for what could not be read: " + Explain(verdict.Unread))
	}
	return list.String()
}

const compactionAdvice = "A compacted topic keeps only the last dead letter for each key, and refuses a dead letter that has no key. " +
	"A redrive cannot find those records. Set cleanup.policy=delete on the topic."

// CompactedDeadLetters is for topics that take the dead letters of groups which copy their records.
func CompactedDeadLetters(topics ...string) Note {
	return Note{Summary: "Compaction will remove dead letters from " + List(topics), Detail: compactionAdvice}
}
