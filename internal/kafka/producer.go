package kafka

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Producer appends to a topic's partition 0. It is safe for concurrent use.
type Producer struct {
	owner  *Client
	client *kgo.Client
	topic  string
}

// NewProducer starts to connect. It is closed with the client.
func (c *Client) NewProducer(topic string, maxMessageBytes int) (*Producer, error) {
	// By name, as in a fetch, so that both mean the same topic if it is created again.
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.Produce.Int16(), 12)
	client, err := kgo.NewClient(slices.Concat([]kgo.Opt{
		kgo.SeedBrokers(c.knownAddresses()...),
		kgo.DisableClientMetrics(),
		kgo.MaxVersions(versions),
		kgo.DefaultProduceTopic(topic),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		// An idempotent producer would go on sending a record whose context has ended.
		kgo.DisableIdempotentWrite(),
		// The cluster has answered with these settings. kgo knows that only of its own requests, and would blame TLS.
		kgo.AlwaysRetryEOF(),
		kgo.ProducerLinger(0),
		kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.ProducerBatchMaxBytes(int32(maxMessageBytes)),
		kgo.MetadataMinAge(100 * time.Millisecond),
	}, c.config.Options)...)
	if err != nil {
		return nil, err
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		client.Close()
		return nil, kgo.ErrClientClosed
	}
	c.producers = append(c.producers, client)

	// kgo looks a topic up for its first record. It never sends one whose context has ended.
	ended, end := context.WithCancel(context.Background())
	end()
	client.Produce(ended, &kgo.Record{}, nil)
	if known, isRecent := c.topics.get(topic); isRecent {
		if leader, missing := known.leader(names.Partition(topic, 0)); missing == nil {
			go client.EnsureProduceConnectionIsOpen(client.Context(), leader.id) //nolint:errcheck // A record will meet any failure.
		}
	}
	return &Producer{c, client, topic}, nil
}

// Append returns a record's offset once all replicas in sync have it. It sends the record
// again after a lost reply, so readers must allow for copies. A refusal is an [*status.Error].
func (p *Producer) Append(ctx context.Context, key, value []byte) (offset int64, err error) {
	for ctx.Err() == nil {
		record, done := &kgo.Record{Key: key, Value: value}, make(chan error, 1)
		p.client.Produce(ctx, record, func(_ *kgo.Record, err error) { done <- err })
		// ProduceSync would wait for a frozen broker, whatever the context says.
		select {
		case err = <-done:
		case <-ctx.Done():
			return place.None, ctx.Err()
		}
		refusal, isRefused := errors.AsType[*kerr.Error](err)
		switch {
		case err == nil:
			return record.Offset, nil
		case isRefused:
			return place.None, status.BrokerError(refusal.Code, nil).OnTopic("WRITE", p.topic)
		// When one record's context ends, kgo fails all that wait behind it.
		case !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded):
			return place.None, p.owner.transportError("the leader of "+p.topic, err)
		}
	}
	return place.None, ctx.Err()
}
