package kafka

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A line is a connection that one caller has to itself, so that giving up on it cuts nobody else's request.
// A mutation takes one, and leaves it for the next if the broker has answered.
type line struct {
	broker *broker
	// answeredAt is zero for a line that has not connected, or whose last request has failed.
	answeredAt time.Time
}

// straightAfter is how long a reply vouches for its connection. The peer may have closed one that has
// idled, and the outcome of a mutation on that would be unknown.
const straightAfter = 250 * time.Millisecond

// send takes only [untimed] requests, as kgo would give the others a second connection.
func (l *line) send(ctx context.Context, request kmsg.Request) (kmsg.Response, error) {
	l.answeredAt = time.Time{}
	response, err := l.broker.client.SeedBrokers()[0].Request(ctx, request)
	if err == nil {
		l.answeredAt = time.Now()
	}
	return response, err
}

// Request sends a read that should be answered promptly. It makes a line a [kmsg.Requestor].
func (l *line) Request(ctx context.Context, request kmsg.Request) (kmsg.Response, error) {
	return promptly(ctx, func(ctx context.Context) (kmsg.Response, error) { return l.send(ctx, untimed{request}) })
}

// isAlive has the broker answer once more, unless it just has.
func (l *line) isAlive(ctx context.Context) bool {
	if time.Since(l.answeredAt) <= straightAfter {
		return true
	}
	_, err := l.Request(ctx, versionsRequest())
	return err == nil
}

// takeLine returns a line on which the broker has just answered, or else one that has yet to connect.
func (c *Client) takeLine(ctx context.Context, address string) (*line, error) {
	spare, err := c.takeSpareLine(address)
	if err != nil {
		return nil, err
	}
	if spare != nil && spare.isAlive(ctx) {
		return spare, nil
	}
	if spare != nil {
		spare.broker.client.Close()
	}
	b, err := newBroker(address, c.config.Options)
	return &line{broker: b}, err
}

// takeSpareLine returns the one that was left last, or nil.
func (c *Client) takeSpareLine(address string) (*line, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	spares := c.spareLines[address]
	switch {
	case c.closed:
		return nil, kgo.ErrClientClosed
	case len(spares) == 0:
		return nil, nil
	}
	last := len(spares) - 1
	c.spareLines[address] = spares[:last]
	return spares[last], nil
}

// leaveLine keeps a line for the next caller, or closes it.
func (c *Client) leaveLine(l *line) {
	c.mu.Lock()
	isKept := !c.closed && !l.answeredAt.IsZero()
	if isKept {
		c.spareLines[l.broker.address] = append(c.spareLines[l.broker.address], l)
	}
	c.mu.Unlock()
	if !isKept {
		l.broker.client.Close()
	}
}

// ExpectMutation readies a connection to a group's coordinator, if that is known, for a mutation that is
// about to follow. Whatever goes wrong here, the mutation will meet and report.
func (c *Client) ExpectMutation(ctx context.Context, group string) {
	coordinator, isKnown := c.coordinators.get(group)
	if !isKnown {
		return
	}
	l, err := c.takeLine(ctx, coordinator.address)
	if err != nil {
		return
	}
	defer c.leaveLine(l)
	if l.answeredAt.IsZero() {
		l.connect(ctx)
	}
}

// connect has the broker answer kgo's first request on a connection, and sends none of its own.
// If the dial fails, the line's next request dials again.
func (l *line) connect(ctx context.Context) {
	began := time.Now()
	_, _ = l.Request(ctx, unsendable{versionsRequest()}) // It always fails.
	if ctx.Err() == nil && time.Since(began) < promptTimeout {
		l.answeredAt = time.Now()
	}
}
