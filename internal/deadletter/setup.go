package deadletter

import (
	"context"
	"slices"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// TopicSetting is the group's setting that names its dead-letter topic. Kafka
// accepts any name, and drops the records that it then cannot write there.
const TopicSetting = "errors.deadletterqueue.topic.name"

// CopySetting is the group's setting that gives each dead letter its record's key and value.
const CopySetting = "errors.deadletterqueue.copy.record.enable"

// Setup is what a group's settings say of its dead letters.
type Setup struct {
	// Topic is empty if the group has none.
	Topic         string
	CopiesRecords bool
}

// SetupOf takes a function that gives the value of a group's setting. Kafka ignores the spaces around one, and a boolean's case.
func SetupOf(setting func(name string) string) Setup {
	return Setup{
		Topic:         strings.TrimSpace(setting(TopicSetting)),
		CopiesRecords: strings.EqualFold(strings.TrimSpace(setting(CopySetting)), "true"),
	}
}

// SetupIn reads the settings that the cluster has for a group.
func SetupIn(group kafka.GroupSettings) Setup {
	return SetupOf(func(name string) string { return group.Settings[name].Value })
}

// Fault is one reason why Kafka would not write to a dead-letter topic.
type Fault int

// The faults.
const (
	// FeatureOff is a cluster whose share.version is below 2.
	FeatureOff Fault = iota
	WrongPrefix
	// NoSuchTopic is a missing topic that the brokers may not create.
	NoSuchTopic
	// NotEnabled is a topic that has not been marked as one for dead letters.
	NotEnabled
	// Compacted is a topic that refuses records without a key, as dead letters are unless the group copies its records.
	Compacted
)

// Verdict is what Kafka would make of one dead-letter topic.
type Verdict struct {
	Faults []Fault
	// Prefix is what the brokers want the name to start with.
	Prefix string
	// Unread is set if the verdict leaves something out, or rests on Kafka's defaults.
	Unread *status.Error
	// IsTopicUnread is true if what it leaves out is the topic's own settings, which by default refuse dead letters.
	IsTopicUnread bool
	// CompactsLetters is true if the topic takes the dead letters that have a key, and keeps only the last for each key.
	CompactsLetters bool
}

// Verdicts are by topic.
type Verdicts map[string]Verdict

// For gives the verdict on one group's dead letters.
func (all Verdicts) For(setup Setup) Verdict {
	v := all[setup.Topic]
	if setup.CopiesRecords && slices.Contains(v.Faults, Compacted) {
		v.Faults = slices.DeleteFunc(slices.Clone(v.Faults), func(fault Fault) bool { return fault == Compacted })
		v.CompactsLetters = len(v.Faults) == 0
	}
	return v
}

// IsCertainToDrop is false if its faults all rest on Kafka's defaults, which the brokers may not have.
func (v Verdict) IsCertainToDrop() bool {
	isCertain := func(fault Fault) bool { return v.Unread == nil || (fault != WrongPrefix && fault != NoSuchTopic) }
	return slices.ContainsFunc(v.Faults, isCertain)
}

// AreOff reports whether the cluster writes no dead letters at all. To ask needs no ACL.
func AreOff(ctx context.Context, cluster *kafka.Client) (bool, error) {
	level, err := cluster.FeatureLevel(ctx, "share.version")
	return level < 2, err
}

// JudgeTopics has a verdict for each topic, by the rules of Kafka 4.4.
func JudgeTopics(ctx context.Context, cluster *kafka.Client, topics []string) (Verdicts, error) {
	if len(topics) == 0 {
		return nil, nil
	}
	areOff, err := AreOff(ctx, cluster)
	if err != nil {
		return nil, err
	}
	broker, err := cluster.BrokerSettings(ctx)
	if err != nil {
		return nil, err
	}
	settings, err := cluster.TopicSettings(ctx, topics...)
	if err != nil {
		return nil, err
	}
	prefix, hasPrefix := broker.Values["errors.deadletterqueue.topic.name.prefix"]
	if !hasPrefix {
		prefix = "dlq."
	}

	verdicts := make(Verdicts, len(topics))
	for name, topic := range settings {
		v := Verdict{Prefix: prefix, Unread: broker.Err}
		note := func(fault Fault, isFound bool) {
			if isFound {
				v.Faults = append(v.Faults, fault)
			}
		}
		note(FeatureOff, areOff)
		note(WrongPrefix, !strings.HasPrefix(name, prefix))
		switch {
		case topic.Err == nil:
			note(NotEnabled, topic.Values["errors.deadletterqueue.group.enable"] != "true")
			note(Compacted, strings.Contains(topic.Values["cleanup.policy"], "compact"))
		case names.ValidateTopic(name) != nil:
			note(NoSuchTopic, true)
		case topic.Err.HasCode(status.UnknownTopicOrPartition):
			note(NoSuchTopic, broker.Values["errors.deadletterqueue.auto.create.topics.enable"] != "true")
		default:
			v.Unread, v.IsTopicUnread = topic.Err, true
		}
		verdicts[name] = v
	}
	return verdicts, nil
}
