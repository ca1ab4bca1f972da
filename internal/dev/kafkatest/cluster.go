// Package kafkatest runs Kafka clusters for tests and demos: a simulated one in
// this process, or real Apache Kafka on loopback. It is never linked into the
// provider.
//
// Clients reach either kind through a tap, a proxy that speaks Kafka's protocol.
// The tap counts the writes that a broker applied and injects [Fault]s, so one
// test runs unchanged on both. The cluster's own helpers, such as
// [Cluster.SetOffsets], are neither counted nor faulted.
package kafkatest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// DefaultVersion is the Kafka release that tests use unless told otherwise.
const DefaultVersion = "4.4.0"

// VersionFromEnv returns the Kafka release that the make targets selected, or ""
// for the simulated cluster.
func VersionFromEnv() string { return os.Getenv("SHARE_TEST_KAFKA") }

// Options describe a cluster. The zero value is one simulated broker.
type Options struct {
	// Version is a Kafka release to run for real, such as "4.4.0".
	Version string
	// Brokers are numbered from 0. In real Kafka, 0 is also the controller.
	Brokers int
	// ACLs turns the authorizer on. Clients of the tap act as [Principal], who
	// may do anything until [Cluster.Deny] says otherwise.
	ACLs bool
	// AltersRaiseEpoch has each alter raise its group's epoch, as Kafka does after 4.4.0
	// (apache/kafka#23147). The tap does it, so real Kafka's state topic keeps its own epochs.
	AltersRaiseEpoch bool

	// Imitate makes the simulated cluster act as Kafka "4.1" or "3.9".
	Imitate string
	// InMemory keeps the simulated cluster off the network, for testing/synctest.
	// Clients need [Cluster.ClientOptions].
	InMemory bool
	// Identity gives the simulated cluster its IDs, which are otherwise random.
	Identity *Identity
	// Fates has the simulated cluster keep each record's fate, for [Cluster.Standings] and [Cluster.Events].
	// It follows ShareAcknowledge, and so neither kgo's consumers nor [Cluster.Advance].
	Fates bool

	// Properties are added to each real broker's configuration, and win.
	Properties map[string]string
	// JVMFlags are added to each real broker's command line.
	JVMFlags []string
	// Listeners are added to real broker 0, with no tap before them.
	Listeners []Listener
	// ShareGroupsOff leaves the share.version feature of real Kafka at 0.
	ShareGroupsOff bool
	// Managed gives real Kafka what a managed service has: tiered storage, a policy on new
	// topics, and a log cleaner and quotas that act at once.
	Managed bool
	// Benchmark runs real Kafka with no tap, and with a server's JVM settings.
	Benchmark bool
}

// TB is the part of testing.TB that the helpers need.
type TB interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// Cluster is a running cluster. It is safe for parallel tests that use their
// own topics and groups.
type Cluster struct {
	closing sync.Once

	options   Options
	addresses []string
	taps      []*tap
	network   *kfake.VirtualNetwork

	simulated *simulation
	real      *kafka

	faults faultSet
	ledger ledger
	epochs alterEpochs
	// fates is nil without [Options.Fates].
	fates *fates

	client *kgo.Client
	admin  *kadm.Client
}

// The tap knows the cluster's own clients by these IDs.
const (
	adminClientID = "kafkatest"
	// consumptionClientID makes the simulated cluster treat an alter as progress.
	consumptionClientID = "kafkatest-consumption"
)

// helperTimeout is generous, as a real broker may share its cores with much else.
const helperTimeout = 2 * time.Minute

// Start returns once the cluster serves share groups. The caller must Close it.
func Start(options Options) (*Cluster, error) {
	options.Brokers = max(options.Brokers, 1)
	c := &Cluster{options: options, epochs: alterEpochs{byGroup: map[string][]int32{}}}
	start := c.startReal
	if options.Version == "" {
		start = c.startSimulated
	}
	if err := start(); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// New starts a cluster that stops when the test ends.
func New(t TB, options Options) *Cluster {
	t.Helper()
	c, err := Start(options)
	must(t, "starting the cluster", err)
	t.Cleanup(c.Close)
	return c
}

// Close stops the cluster and removes its data.
func (c *Cluster) Close() { c.closing.Do(c.close) }

func (c *Cluster) close() {
	if c.client != nil {
		c.client.Close()
	}
	for _, t := range c.taps {
		t.close()
	}
	if c.simulated != nil {
		c.simulated.Close()
	}
	if c.real != nil {
		c.real.close()
	}
}

// Addresses lists each broker's host:port, by node ID.
func (c *Cluster) Addresses() []string { return slices.Clone(c.addresses) }

// Bootstrap is the addresses as Kafka's tools want them.
func (c *Cluster) Bootstrap() string { return strings.Join(c.addresses, ",") }

// Version is the real Kafka's release, or "" for the simulated cluster.
func (c *Cluster) Version() string { return c.options.Version }

// ClientOptions are what a kgo client needs beside the addresses.
func (c *Cluster) ClientOptions() []kgo.Opt {
	if c.network == nil {
		return nil
	}
	return []kgo.Opt{kgo.Dialer(c.network.DialContext)}
}

// Admin is a superuser's client, for what the helpers do not cover.
func (c *Cluster) Admin() *kadm.Client { return c.admin }

func (c *Cluster) newClient(options ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(slices.Concat(c.ClientOptions(), []kgo.Opt{
		kgo.SeedBrokers(c.addresses...),
		kgo.ClientID(adminClientID),
		kgo.DisableClientMetrics(),
		kgo.MetadataMinAge(10 * time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 50 * time.Millisecond }),
		kgo.RequestTimeoutOverhead(time.Minute),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerLinger(0),
	}, options)...)
}

func (c *Cluster) connectAdmin() (err error) {
	if c.client, err = c.newClient(); err == nil {
		c.admin = kadm.NewClient(c.client)
	}
	return err
}

func (c *Cluster) listen(address string) (net.Listener, error) {
	if c.network != nil {
		return c.network.Listen("tcp", address)
	}
	return net.Listen("tcp", address)
}

func must(t TB, doing string, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%s: %v", doing, err)
	}
}

// do runs one step of a helper.
func do(t TB, doing string, step func(context.Context) error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), helperTimeout)
	defer cancel()
	must(t, doing, step(ctx))
}

// eventually repeats a step until it works: brokers learn of changes a little late.
func eventually(t TB, doing string, step func(context.Context) error) {
	t.Helper()
	do(t, doing, func(ctx context.Context) error { return poll(ctx, step) })
}

func poll(ctx context.Context, step func(context.Context) error) error {
	for {
		err := step(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-time.After(25 * time.Millisecond):
		case <-ctx.Done():
			return errors.Join(err, context.Cause(ctx))
		}
	}
}

// Key returns a partition's key, such as "orders:0".
func Key(topic string, partition int32) string { return fmt.Sprintf("%s:%d", topic, partition) }
