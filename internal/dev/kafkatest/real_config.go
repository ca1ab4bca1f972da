package kafkatest

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
)

// Listener is an extra listener of real Kafka. Its own settings go in
// [Options.Properties], under "listener.name.<name in lower case>.".
type Listener struct {
	Name string
	// Protocol is PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL.
	Protocol string
	// Advertised replaces the host:port that the broker gives out. Optional.
	Advertised string
}

// ListenerAddress returns the host:port on which an extra listener listens.
func (c *Cluster) ListenerAddress(name string) string { return c.real.listeners[name] }

const toolConfig = "tool.properties"

// portPicker keeps its ports busy until all are picked, so that they differ.
type portPicker struct {
	held []net.Listener
	err  error
}

// Ports come from below the system's own range. One from within it could go to any
// connection in the seconds before a broker binds it.
const firstPort, portCount = 10_000, 22_000

var portsTried, portShift = atomic.Int64{}, rand.Int64N(portCount)

func (p *portPicker) pick() string {
	var err error
	for range 100 {
		var listener net.Listener
		if listener, err = net.Listen("tcp", loopback(firstPort+int((portShift+portsTried.Add(1))%portCount))); err == nil {
			p.held = append(p.held, listener)
			return listener.Addr().String()
		}
	}
	p.err = err
	return ""
}

func (p *portPicker) release() {
	for _, listener := range p.held {
		listener.Close()
	}
}

// configureNodes picks the ports, starts the taps and writes the properties files.
func (c *Cluster) configureNodes() error {
	var ports portPicker
	defer ports.release()
	controller := ports.pick()

	for node := range c.options.Brokers {
		client := ports.pick()
		if c.options.Benchmark {
			c.addresses = append(c.addresses, client)
		} else {
			public, err := c.listen(loopback(0))
			if err != nil {
				return err
			}
			c.addTap(public, dialer(client))
		}

		listeners := []boundListener{
			{Listener{"CLIENT", c.ownProtocol(), c.addresses[node]}, client},
			{Listener{Name: "INTERNAL", Protocol: c.ownProtocol()}, ports.pick()},
		}
		if node == 0 {
			listeners = append(listeners, boundListener{Listener{Name: "CONTROLLER", Protocol: c.ownProtocol()}, controller})
			for _, extra := range c.options.Listeners {
				c.real.listeners[extra.Name] = ports.pick()
				listeners = append(listeners, boundListener{extra, c.real.listeners[extra.Name]})
			}
		}
		if err := writeProperties(c.real.path(node, "server.properties"), c.serverProperties(node, controller, listeners)); err != nil {
			return err
		}
	}
	return cmp.Or(ports.err, writeProperties(filepath.Join(c.real.dir, toolConfig), map[string]string{"client.id": adminClientID + "-tool"}))
}

type boundListener struct {
	Listener
	address string
}

func (c *Cluster) ownProtocol() string {
	if c.options.ACLs {
		return "SASL_PLAINTEXT"
	}
	return "PLAINTEXT"
}

func (c *Cluster) serverProperties(node int, controller string, listeners []boundListener) map[string]string {
	var bound, advertised []string
	protocols := []string{"CONTROLLER:" + c.ownProtocol()}
	for _, l := range listeners {
		bound = append(bound, l.Name+"://"+l.address)
		advertised = append(advertised, l.Name+"://"+cmp.Or(l.Advertised, l.address))
		if l.Name != "CONTROLLER" {
			protocols = append(protocols, l.Name+":"+l.Protocol)
		}
	}
	roles := "broker"
	if node == 0 {
		roles = "broker,controller"
	}
	replicas := strconv.Itoa(min(c.options.Brokers, 3))

	properties := map[string]string{
		"node.id":                             strconv.Itoa(node),
		"process.roles":                       roles,
		"log.dirs":                            c.real.path(node, "data"),
		"controller.quorum.bootstrap.servers": controller,
		"controller.listener.names":           "CONTROLLER",
		"inter.broker.listener.name":          "INTERNAL",
		"listeners":                           strings.Join(bound, ","),
		"advertised.listeners":                strings.Join(advertised, ","),
		"listener.security.protocol.map":      strings.Join(protocols, ","),

		"default.replication.factor":                       replicas,
		"offsets.topic.replication.factor":                 replicas,
		"transaction.state.log.replication.factor":         replicas,
		"share.coordinator.state.topic.replication.factor": replicas,
		"transaction.state.log.min.isr":                    "1",
		"share.coordinator.state.topic.min.isr":            "1",
		"offsets.topic.num.partitions":                     "6",
		"share.coordinator.state.topic.num.partitions":     "6",
		"transaction.state.log.num.partitions":             "1",

		// Members join at once, and a killed one is gone in seconds.
		"group.initial.rebalance.delay.ms":      "0",
		"group.share.heartbeat.interval.ms":     "500",
		"group.share.min.heartbeat.interval.ms": "500",
		"group.share.session.timeout.ms":        "8000",
		"group.share.min.session.timeout.ms":    "8000",
		// Tests date their records as they please.
		"log.retention.ms": "-1",
	}
	if c.options.ACLs {
		maps.Copy(properties, authorizerProperties())
	}
	if c.options.Managed {
		maps.Copy(properties, c.managedProperties())
	}
	maps.Copy(properties, c.options.Properties)
	return properties
}

func authorizerProperties() map[string]string {
	properties := map[string]string{
		"authorizer.class.name":                "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
		"super.users":                          "User:" + superuser,
		"sasl.mechanism.inter.broker.protocol": "PLAIN",
		"sasl.mechanism.controller.protocol":   "PLAIN",
	}
	for _, listener := range []string{"client", "internal", "controller"} {
		properties["listener.name."+listener+".sasl.enabled.mechanisms"] = "PLAIN"
		properties["listener.name."+listener+".plain.sasl.jaas.config"] = fmt.Sprintf(
			`org.apache.kafka.common.security.plain.PlainLoginModule required username=%[1]q password=%[3]q user_%[1]s=%[3]q user_%[2]s=%[3]q;`,
			superuser, tapUser, password)
	}
	return properties
}

func writeProperties(path string, properties map[string]string) error {
	escape := strings.NewReplacer(`\`, `\\`, "\n", `\n`)
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		fmt.Fprintf(&text, "%s=%s\n", key, escape.Replace(properties[key]))
	}
	return os.WriteFile(path, []byte(text.String()), 0o600)
}
