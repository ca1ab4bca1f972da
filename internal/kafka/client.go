package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Config says how to reach a cluster.
type Config struct {
	// Seeds are the bootstrap addresses, as host:port.
	Seeds []string
	// Options set up dialling, TLS, SASL and logging. They are used for many
	// kgo clients: one for each address, and one for each mutation that is under way.
	Options []kgo.Opt
	// Explain words a failure to talk to an address. advertised is true when
	// the address came from the cluster and not from Seeds. Optional.
	Explain func(address string, advertised bool, err error) string
	// FetchCredentials is called before the first contact, outside its time limit. Optional.
	FetchCredentials func(context.Context) error
	// Progress hears of retries and of long work. Optional.
	Progress func(ctx context.Context, message string)
}

// Client talks to one cluster. It is safe for concurrent use.
type Client struct {
	config Config

	// contacting admits one first contact at a time, and guards contact.
	contacting chan struct{}
	contact    contactResult
	// hasAnswered is true once the first contact has shown the settings to be right.
	hasAnswered atomic.Bool
	greeting    greeting

	mu         sync.Mutex
	brokers    map[string]*broker
	spareLines map[string][]*line
	advertised []string // in the order to try them
	closed     bool

	coordinators memory[string, node]
	topics       memory[string, Metadata]
	logs         memory[logID, Log]
}

type contactResult struct {
	at  time.Time
	err error
}

// New returns a client. It does not dial.
func New(config Config) (*Client, error) {
	if len(config.Seeds) == 0 {
		return nil, Invalid(errors.New("at least one bootstrap server is needed"))
	}
	if config.Explain == nil {
		config.Explain = func(address string, _ bool, err error) string { return fmt.Sprintf("%s: %v", address, err) }
	}
	if config.FetchCredentials == nil {
		config.FetchCredentials = func(context.Context) error { return nil }
	}
	if config.Progress == nil {
		config.Progress = func(context.Context, string) {}
	}
	return &Client{
		config:     config,
		contacting: make(chan struct{}, 1),
		greeting:   greeting{sent: make(chan struct{})},
		brokers:    map[string]*broker{},
		spareLines: map[string][]*line{},
	}, nil
}

// Close closes the client's connections.
func (c *Client) Close() {
	c.mu.Lock()
	brokers, spareLines := c.brokers, c.spareLines
	c.brokers, c.spareLines, c.closed = nil, nil, true
	c.mu.Unlock()
	for _, b := range brokers {
		b.client.Close()
	}
	for _, lines := range spareLines {
		for _, l := range lines {
			l.broker.client.Close()
		}
	}
}

// broker returns the connections to address that all reads share.
func (c *Client) broker(address string) (*broker, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, kgo.ErrClientClosed
	}
	if b, ok := c.brokers[address]; ok {
		return b, nil
	}
	b, err := newBroker(address, c.config.Options)
	if err == nil {
		c.brokers[address] = b
	}
	return b, err
}

func (c *Client) explain(address string, err error) string {
	switch {
	case errors.Is(err, errNotReady):
		return fmt.Sprintf("%s: %v.", address, err)
	case isThrottled(err):
		return address + ` kept answering "Too many connects": MSK limits new IAM connections each second. Try again, or lower -parallelism.`
	case c.hasAnswered.Load() && isHangUp(err):
		return address + " closed the connection. The cluster has answered with these settings before, so that broker may be restarting."
	}
	return c.config.Explain(address, !slices.Contains(c.config.Seeds, address), err)
}

func (c *Client) transportError(address string, err error) *status.Error {
	return &status.Error{Code: transportCode(err), Message: c.explain(address, err)}
}

// Progress reports a retry or a step of long work.
func (c *Client) Progress(ctx context.Context, format string, args ...any) {
	c.config.Progress(ctx, fmt.Sprintf(format, args...))
}
