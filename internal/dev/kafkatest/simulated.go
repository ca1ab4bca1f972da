package kafkatest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"sync"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kversion"
)

// simulation is kfake, plus the state behind the Kafka habits that it lacks.
type simulation struct {
	*kfake.Cluster
	altersNothing bool

	mu sync.Mutex
	// written is the last offset altered, where the start offset then stays.
	written           map[stateKey]writtenOffset
	forgotten, doomed map[stateKey]bool
}

func (c *Cluster) startSimulated() error {
	options := []kfake.Opt{kfake.NumBrokers(c.options.Brokers), kfake.ClusterID(rand.Text()), kfake.ListenFn(c.listenBehindTap)}
	heartbeat, session := "200", "5000"
	if c.options.InMemory {
		c.network = &kfake.VirtualNetwork{}
		heartbeat, session = "5000", "45000" // Time is free there, and heartbeats are not.
	}
	if c.options.Fates {
		c.fates = &fates{cluster: c, standings: map[stateKey]Standing{}}
		session = "86400000" // For [Cluster.Enter].
	}
	options = append(options, kfake.BrokerConfigs(map[string]string{"group.share.heartbeat.interval.ms": heartbeat, "group.share.session.timeout.ms": session}))
	if c.options.ACLs {
		options = append(options, kfake.EnableSASL(), kfake.EnableACLs(),
			kfake.Superuser("PLAIN", superuser, password), kfake.User("PLAIN", tapUser, password))
	}
	if identity := c.options.Identity; identity != nil {
		if err := identity.save(); err != nil {
			return err
		}
		options = append(options, kfake.DataDir(identity.Folder))
	}
	switch c.options.Imitate {
	case "":
	case "4.1":
		options = append(options, kfake.MaxVersions(kversion.V4_1_0()))
	case "3.9":
		options = append(options, kfake.MaxVersions(kversion.V3_9_0()))
	default:
		return fmt.Errorf("the simulated cluster cannot imitate Kafka %q", c.options.Imitate)
	}

	simulated := &simulation{altersNothing: c.options.Imitate == "4.1", written: map[stateKey]writtenOffset{}, forgotten: map[stateKey]bool{}, doomed: map[stateKey]bool{}}
	c.simulated = simulated
	var err error
	if simulated.Cluster, err = kfake.NewCluster(options...); err != nil {
		c.simulated = nil
		return err
	}
	if err := c.connectAdmin(); err != nil {
		return err
	}
	return c.allowEverything(context.Background())
}

// listenBehindTap gives kfake a listener that only a new tap can dial, and that
// claims the tap's address, so that this is what kfake advertises.
func (c *Cluster) listenBehindTap(string, string) (net.Listener, error) {
	node, port := len(c.taps), 0
	if c.network != nil {
		port = 9092 + node
	}
	public, err := c.listen(loopback(port))
	if err != nil {
		return nil, err
	}
	private := &pipeListener{address: public.Addr(), conns: make(chan net.Conn), closed: make(chan struct{})}
	c.addTap(public, private.dial)
	return private, nil
}

func (c *Cluster) addTap(listener net.Listener, dial func(context.Context) (net.Conn, error)) {
	t := &tap{cluster: c, node: int32(len(c.taps)), dial: dial}
	c.taps, c.addresses = append(c.taps, t), append(c.addresses, listener.Addr().String())
	t.serve(listener)
}

type pipeListener struct {
	address net.Addr
	conns   chan net.Conn
	closed  chan struct{}
	closing sync.Once
}

func (l *pipeListener) dial(ctx context.Context) (net.Conn, error) {
	client, server := net.Pipe()
	select {
	case l.conns <- loopbackConn{server}:
		return client, nil
	case <-l.closed:
		return nil, net.ErrClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.closing.Do(func() { close(l.closed) })
	return nil
}

func (l *pipeListener) Addr() net.Addr { return l.address }

// loopbackConn gives a group's members a host, as a socket would.
type loopbackConn struct{ net.Conn }

func (loopbackConn) RemoteAddr() net.Addr { return &net.IPAddr{IP: net.IPv4(127, 0, 0, 1)} }
