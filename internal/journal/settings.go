package journal

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
)

// requiredSettings keep every record, and have the broker date it.
var requiredSettings = map[string]string{
	"cleanup.policy":                 "delete",
	"retention.ms":                   "-1",
	"retention.bytes":                "-1",
	"message.timestamp.type":         "LogAppendTime",
	"unclean.leader.election.enable": "false",
}

// RequiredSettings lists the topic's, each as name=value.
func RequiredSettings() (settings []string) {
	for _, name := range slices.Sorted(maps.Keys(requiredSettings)) {
		settings = append(settings, name+"="+requiredSettings[name])
	}
	return settings
}

func checkTopic(topic kafka.Topic, settings map[string]string) error {
	// With an empty cleanup.policy, Kafka removes nothing whatever the retention is.
	keepsAll := settings["cleanup.policy"] == ""
	var wrong WrongSettings
	for _, name := range slices.Sorted(maps.Keys(requiredSettings)) {
		value, known := settings[name]
		aboutCleanup := name == "cleanup.policy" || strings.HasPrefix(name, "retention.")
		if known && value != requiredSettings[name] && (!keepsAll || !aboutCleanup) {
			wrong.Has, wrong.Needs = append(wrong.Has, name+"="+value), append(wrong.Needs, name+"="+requiredSettings[name])
		}
	}
	if wrong.Has != nil {
		return wrong
	}
	// Kafka asks for no more replicas than the partition has.
	needed, _ := strconv.Atoi(settings["min.insync.replicas"])
	if needed = min(needed, topic.Replicas); topic.InSync < needed {
		return FewReplicas{topic.InSync, needed}
	}
	return nil
}
