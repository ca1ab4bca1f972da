package shareoffsets

import (
	"context"
	"errors"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
)

// Client reads and changes one cluster's offsets. It is safe for concurrent use.
type Client struct{ cluster *kafka.Client }

// New returns a client that shares the cluster's connections.
func New(cluster *kafka.Client) *Client { return &Client{cluster} }

func mutate[K comparable](ctx context.Context, c *Client, timeout time.Duration, m kafka.Mutation[K]) (map[K]kafka.Result, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return kafka.Send(ctx, c.cluster, m), nil
}

func validateTimeout(timeout time.Duration) error {
	if timeout < 0 {
		return errors.New("the timeout must not be negative")
	}
	return nil
}
