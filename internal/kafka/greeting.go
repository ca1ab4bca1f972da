package kafka

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// greeting is the first request that a client gets onto a connection. The questions that wait for the first
// contact follow it down that connection, which saves each plan and apply a round trip.
type greeting struct {
	once sync.Once
	// sent is closed once seed is set. Its connection is open and authenticated by then.
	sent chan struct{}
	seed *broker
	// wasAnswered is true if that seed has described its cluster at the first try.
	wasAnswered atomic.Bool
}

// greet asks a seed about its cluster.
func (c *Client) greet(ctx context.Context, seed *broker) (*kmsg.MetadataResponse, error) {
	g := &c.greeting
	var isFirst atomic.Bool
	announce := func() {
		g.once.Do(func() {
			isFirst.Store(true)
			g.seed = seed
			close(g.sent)
			go seed.apiVersions(ctx) //nolint:errcheck // Whoever needs the versions asks again.
		})
	}
	metadata, err := c.askMetadata(ctx, announcer{seed, announce}, nil)
	if err == nil && isFirst.Load() {
		g.wasAnswered.Store(true)
	}
	return metadata, err
}

// connectAndAsk is [Client.connect], and has an answer too if the question could follow the greeting.
func connectAndAsk[T any](ctx context.Context, c *Client, ask func(context.Context, *broker) (T, error)) (answer T, isAnswered bool, err error) {
	if c.hasAnswered.Load() {
		return answer, false, ctx.Err()
	}
	g := &c.greeting
	asking, stop := context.WithCancel(ctx)
	defer stop()
	awaitAnswer := Async(func() (none T, _ error) {
		select {
		case <-g.sent:
			return ask(asking, g.seed)
		case <-asking.Done():
			return none, asking.Err()
		}
	})
	if err := c.connect(ctx); err != nil || !g.wasAnswered.Load() {
		return answer, false, err
	}
	// A seed that has fallen silent must not hold the question up: any other can be asked.
	defer time.AfterFunc(hedgeDelay, stop).Stop()
	answer, unanswered := awaitAnswer()
	return answer, unanswered == nil, nil
}

// announcer tells when kgo serializes a request, so that no later one can overtake it.
type announcer struct {
	*broker
	announce func()
}

func (a announcer) Request(ctx context.Context, request kmsg.Request) (kmsg.Response, error) {
	return a.broker.Request(ctx, announced{request, a.announce})
}

type announced struct {
	kmsg.Request
	announce func()
}

func (a announced) AppendTo(buffer []byte) []byte {
	a.announce()
	return a.Request.AppendTo(buffer)
}
