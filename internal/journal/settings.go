package journal

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
)

const retentionSetting = "retention.ms"

// requiredSettings keep every record for the retention, and have the broker date it.
func requiredSettings(retention time.Duration) map[string]string {
	settings := map[string]string{
		"cleanup.policy":                 "delete",
		retentionSetting:                 "-1",
		"retention.bytes":                "-1",
		"message.timestamp.type":         "LogAppendTime",
		"unclean.leader.election.enable": "false",
	}
	if retention != Forever {
		settings[retentionSetting] = strconv.FormatInt(retention.Milliseconds(), 10)
	}
	return settings
}

// RequiredSettings lists the topic's, each as name=value.
func RequiredSettings(retention time.Duration) (settings []string) {
	required := requiredSettings(retention)
	for _, name := range slices.Sorted(maps.Keys(required)) {
		settings = append(settings, name+"="+required[name])
	}
	return settings
}

// retentionOf reads a value of retention.ms. It takes one of centuries for [Forever].
func retentionOf(value string) time.Duration {
	millis, _ := strconv.ParseInt(value, 10, 64)
	if millis < 0 || millis > math.MaxInt64/int64(time.Millisecond) {
		return Forever
	}
	return time.Duration(max(millis, 1)) * time.Millisecond
}

func isLongEnough(kept, needed time.Duration) bool {
	return kept == Forever || (needed != Forever && kept >= needed)
}

func checkTopic(topic kafka.Topic, settings map[string]string, retention time.Duration) error {
	// With an empty cleanup.policy, Kafka removes nothing whatever the retention is.
	keepsAll := settings["cleanup.policy"] == ""
	required := requiredSettings(retention)
	var wrong WrongSettings
	for _, name := range slices.Sorted(maps.Keys(required)) {
		value, known := settings[name]
		aboutCleanup := name == "cleanup.policy" || strings.HasPrefix(name, "retention.")
		if !known || value == required[name] || (keepsAll && aboutCleanup) {
			continue
		}
		if name == retentionSetting {
			if isLongEnough(retentionOf(value), retention) {
				continue
			}
			wrong.Retention = retentionOf(value)
		}
		wrong.Has, wrong.Needs = append(wrong.Has, name+"="+value), append(wrong.Needs, name+"="+required[name])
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
