package kafka

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// withAdmin makes one try of a kadm call, starting from a broker that is known to
// answer. The client is new and does not retry, as an older one would keep a dead
// coordinator, or wait on a frozen broker, where the caller's next try finds another.
func withAdmin[T any](ctx context.Context, c *Client, address string, call func(context.Context, *kadm.Client) (T, error)) (T, error) {
	b, err := newBroker(address, append([]kgo.Opt{kgo.RequestRetries(0)}, c.config.Options...))
	if err != nil {
		var nothing T
		return nothing, err
	}
	defer b.client.Close()
	return promptly(ctx, func(ctx context.Context) (T, error) { return call(ctx, kadm.NewClient(b.client)) })
}

// adminError tells a broker's refusal of a kadm call from a failure to reach it.
func (c *Client) adminError(address string, err error) *status.Error {
	if err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*kerr.Error](err); ok {
		return status.BrokerError(refusal.Code, nil)
	}
	return c.transportError(address, err)
}
