package journal

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// largestValue keeps a record within what a console consumer fetches by default.
const largestValue = 1 << 20

// open creates a missing topic, and returns how large a batch it takes, unless it has a flaw.
func (j *Journal) open(ctx context.Context) (maxBytes int, err error) {
	if err := j.acquire(ctx); err != nil {
		return 0, err
	}
	defer j.release()
	if j.topic.ID == "" {
		if err := j.create(ctx); err != nil {
			return 0, err
		}
	}
	if err := j.check(ctx); err != nil {
		return 0, err
	}
	maxBytes, _ = strconv.Atoi(j.settings["max.message.bytes"])
	return min(cmp.Or(maxBytes, largestValue), largestValue), nil
}

func (j *Journal) create(ctx context.Context) error {
	if err := j.askForTopic(ctx); err != nil {
		return NotCreated{err, j.retention}
	}
	// The next broker to be asked may not have heard of it yet.
	for range kafka.Poll(50 * time.Millisecond).Tries(ctx) {
		if err := j.describe(ctx); err != nil || j.topic.ID != "" {
			return err
		}
	}
	return ctx.Err()
}

// usualReplicas is Kafka's default for its own topics.
const usualReplicas = 3

// askForTopic wants as many replicas as Kafka's own topics have. Live brokers are no guide, as
// one may be down. Where those topics are hidden, it takes the most that Kafka grants, up to the usual.
func (j *Journal) askForTopic(ctx context.Context) error {
	metadata, err := j.cluster.Metadata(ctx, []string{kafka.OffsetsTopic})
	if err != nil {
		return err
	}
	own := metadata.Topics[kafka.OffsetsTopic].Replicas
	for replicas := cmp.Or(own, usualReplicas); ; replicas-- {
		err := j.askWithReplicas(ctx, replicas)
		refusal, _ := errors.AsType[*status.Error](err)
		if !refusal.HasCode(status.InvalidReplicationFactor) || own > 0 || replicas == 1 {
			return err
		}
	}
}

// askWithReplicas asks again for less if a policy objects: a service that forbids a setting
// has fixed it. What the topic then has is checked, as for any other.
func (j *Journal) askWithReplicas(ctx context.Context, replicas int) error {
	settings := requiredSettings(j.retention)
	settings["min.insync.replicas"] = strconv.Itoa(min(max(replicas-1, 1), 2))
	err := j.cluster.EnsureTopic(ctx, j.name, int16(replicas), settings)
	if refusal, _ := errors.AsType[*status.Error](err); !refusal.HasCode(status.PolicyViolation) && !refusal.HasCode(status.InvalidConfig) {
		return err
	}
	delete(settings, "min.insync.replicas")
	delete(settings, "unclean.leader.election.enable")
	return j.cluster.EnsureTopic(ctx, j.name, int16(replicas), settings)
}
