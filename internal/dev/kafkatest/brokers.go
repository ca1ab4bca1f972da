package kafkatest

import (
	"context"
	"sync"
	"syscall"
)

// Kill takes a broker down without warning. Its address refuses connections.
func (c *Cluster) Kill(t TB, node int32) {
	t.Helper()
	c.takeDown(t, node, syscall.SIGKILL)
}

// Stop takes a broker down gracefully: real Kafka hands its partitions over first.
func (c *Cluster) Stop(t TB, node int32) {
	t.Helper()
	c.takeDown(t, node, syscall.SIGTERM)
}

func (c *Cluster) takeDown(t TB, node int32, signal syscall.Signal) {
	t.Helper()
	if c.real != nil {
		c.signal(t, node, signal)
		do(t, "waiting for the broker to exit", func(ctx context.Context) error { return await(ctx, c.real.nodes[node].exited) })
	}
	c.taps[node].close()
}

// Restart brings back a broker that was killed or stopped.
func (c *Cluster) Restart(t TB, node int32) {
	t.Helper()
	listener, err := c.listen(c.addresses[node])
	must(t, "listening again", err)
	c.taps[node].serve(listener)
	if c.real != nil {
		must(t, "starting the broker", c.real.start(int(node)))
		eventually(t, "waiting for the broker", c.allBrokersLive)
	}
}

// Freeze makes a broker accept connections and answer nothing, until thaw.
func (c *Cluster) Freeze(t TB, node int32) (thaw func()) {
	t.Helper()
	if c.real != nil {
		c.signal(t, node, syscall.SIGSTOP)
		return func() { c.signal(t, node, syscall.SIGCONT) }
	}
	c.taps[node].setFrozen(true)
	return func() { c.taps[node].setFrozen(false) }
}

func (c *Cluster) signal(t TB, node int32, signal syscall.Signal) {
	t.Helper()
	must(t, "signalling the broker", c.real.nodes[node].cmd.Process.Signal(signal))
}

// FailOver hands a simulated broker's groups and partitions to the others, for
// good. Real Kafka does so by itself, seconds after losing a broker.
func (c *Cluster) FailOver(t TB, node int32) {
	t.Helper()
	must(t, "removing the broker", c.simulated.RemoveNode(node))
}

// MoveCoordinators deals the simulated cluster's groups out afresh.
func (c *Cluster) MoveCoordinators() { c.simulated.RehashCoordinators() }

// Coordinator returns the node that coordinates a group.
func (c *Cluster) Coordinator(t TB, group string) (node int32) {
	t.Helper()
	eventually(t, "finding the coordinator", func(ctx context.Context) error {
		found := c.admin.FindGroupCoordinators(ctx, group)[group]
		node = found.NodeID
		return found.Err
	})
	return node
}

// HangUp has each broker's address drop its connections, and close each new one unanswered, until resume. A proxy
// does so while the broker behind it restarts.
func (c *Cluster) HangUp(t TB) (resume func()) {
	t.Helper()
	resumes := make([]func(), len(c.taps))
	for node := range c.taps {
		resumes[node] = c.hangUp(t, node)
	}
	return func() {
		for _, resume := range resumes {
			resume()
		}
	}
}

func (c *Cluster) hangUp(t TB, node int) (resume func()) {
	t.Helper()
	c.taps[node].close()
	closing, err := c.listen(c.addresses[node])
	must(t, "listening as a proxy", err)
	var hangingUp sync.WaitGroup
	hangingUp.Go(func() {
		for client, err := closing.Accept(); err == nil; client, err = closing.Accept() {
			hangingUp.Go(func() {
				_, _ = readRequest(client) // Unread bytes would turn the close into a reset.
				client.Close()
			})
		}
	})
	return func() {
		closing.Close()
		listener, err := c.listen(c.addresses[node])
		must(t, "listening again", err)
		c.taps[node].serve(listener)
		hangingUp.Wait()
	}
}
