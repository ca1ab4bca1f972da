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
	// Compacted is a topic that refuses records without a key, as dead letters are.
	Compacted
)

// Verdict is what Kafka would make of one dead-letter topic.
type Verdict struct {
	Faults []Fault
	// Prefix is what the brokers want the name to start with.
	Prefix string
	// Unread is set if the verdict leaves something out, or rests on Kafka's defaults.
	Unread *status.Error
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
func JudgeTopics(ctx context.Context, cluster *kafka.Client, topics []string) (map[string]Verdict, error) {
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

	verdicts := make(map[string]Verdict, len(topics))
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
			v.Unread = topic.Err
		}
		verdicts[name] = v
	}
	return verdicts, nil
}
