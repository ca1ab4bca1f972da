package kafkatest

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// kafka is the processes and files of a real cluster.
type kafka struct {
	dir       string
	classpath string
	jvmFlags  []string
	nodes     []*process
	listeners map[string]string
}

type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

// quickJVM starts fast and stays small, at the cost of peak speed.
var quickJVM = []string{"-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"}

// serverJVM is what Kafka's own start script sets.
var serverJVM = []string{"-Xms1g", "-Xmx1g", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20"}

func (c *Cluster) startReal() (err error) {
	k := &kafka{jvmFlags: quickJVM, nodes: make([]*process, c.options.Brokers), listeners: map[string]string{}}
	if c.options.Benchmark {
		k.jvmFlags = serverJVM
	}
	k.jvmFlags = slices.Concat(k.jvmFlags, c.options.JVMFlags)
	if k.classpath, err = classpath(c.options.Version); err != nil {
		return err
	}
	if k.dir, err = os.MkdirTemp("", "kafkatest-"); err != nil {
		return err
	}
	c.real = k

	if c.options.Managed {
		if err := k.compilePlugins(); err != nil {
			return err
		}
	}
	if err := c.configureNodes(); err != nil {
		return err
	}
	id := make([]byte, 16)
	rand.Read(id[1:]) // A leading zero keeps the ID from starting with a hyphen.
	for node := range k.nodes {
		if err := k.format(node, base64.RawURLEncoding.EncodeToString(id), c.options); err != nil {
			return err
		}
		if err := k.start(node); err != nil {
			return err
		}
	}
	if err := c.connectAdmin(); err != nil {
		return err
	}
	return c.awaitReady()
}

func (k *kafka) path(node int, name string) string {
	return filepath.Join(k.dir, fmt.Sprintf("%d-%s", node, name))
}

func (k *kafka) java(flags []string, class string, args ...string) *exec.Cmd {
	cmd := exec.Command("java", flags...)
	cmd.Args = append(append(cmd.Args, "-cp", k.classpath, class), args...)
	dieWithParent(cmd)
	return cmd
}

func (k *kafka) format(node int, clusterID string, options Options) error {
	args := []string{"format", "--cluster-id", clusterID, "--config", k.path(node, "server.properties")}
	if node == 0 {
		args = append(args, "--standalone")
	} else {
		args = append(args, "--no-initial-controllers")
	}
	if options.ShareGroupsOff {
		args = append(args, "--feature", "share.version=0")
	} else {
		args = append(args, "--feature", "share.version=1")
	}
	if out, err := k.java(quickJVM, "kafka.tools.StorageTool", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("formatting broker %d: %w\n%s", node, err, out)
	}
	return nil
}

func (k *kafka) start(node int) error {
	log, err := os.OpenFile(k.path(node, "server.log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	flags := append([]string{"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"}, k.jvmFlags...)
	p := &process{cmd: k.java(flags, "kafka.Kafka", k.path(node, "server.properties")), exited: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = log, log
	if err := p.cmd.Start(); err != nil {
		return err
	}
	go func() {
		_ = p.cmd.Wait() // It is killed on purpose.
		close(p.exited)
	}()
	k.nodes[node] = p
	return nil
}

func (k *kafka) close() {
	for _, p := range k.nodes {
		if p != nil {
			_ = p.cmd.Process.Kill() // It may have exited already.
			<-p.exited
		}
	}
	os.RemoveAll(k.dir)
}

func (k *kafka) logTail(node int) string {
	log, err := os.ReadFile(k.path(node, "server.log"))
	if err != nil {
		return err.Error()
	}
	return string(log[max(0, len(log)-4000):])
}

func (c *Cluster) awaitReady() error {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	defer time.AfterFunc(3*time.Minute, func() { cancel(fmt.Errorf("kafka did not start:\n%s", c.real.logTail(0))) }).Stop()
	for node, p := range c.real.nodes {
		go func() {
			if await(ctx, p.exited) == nil {
				cancel(fmt.Errorf("broker %d exited:\n%s", node, c.real.logTail(node)))
			}
		}()
	}

	// Internal topics are created on first use, and need all brokers for their replicas.
	for _, step := range []func(context.Context) error{c.allBrokersLive, c.allowEverything, c.coordinatorsExist} {
		if err := poll(ctx, step); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) allBrokersLive(ctx context.Context) error {
	for node := range c.options.Brokers {
		metadata, err := (&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}}).RequestWith(ctx, c.client.SeedBrokers()[node])
		if err != nil {
			return err
		}
		if len(metadata.Brokers) < c.options.Brokers {
			return fmt.Errorf("%d of %d brokers are live", len(metadata.Brokers), c.options.Brokers)
		}
	}
	return nil
}

func (c *Cluster) coordinatorsExist(ctx context.Context) error {
	keys := map[int8]string{groupCoordinator: "warm-up"}
	if !c.options.ShareGroupsOff {
		keys[shareCoordinator] = "warm-up:AAAAAAAAAAAAAAAAAAAAAA:0"
	}
	var errs []error
	for kind, key := range keys {
		response, err := (&kmsg.FindCoordinatorRequest{CoordinatorType: kind, CoordinatorKeys: []string{key}}).RequestWith(ctx, c.client.SeedBrokers()[0])
		if err == nil {
			err = kerr.ErrorForCode(response.Coordinators[0].ErrorCode)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func loopback(port int) string { return fmt.Sprintf("127.0.0.1:%d", port) }

// ShareGroupsTool is the class behind kafka-share-groups.sh.
const ShareGroupsTool = "org.apache.kafka.tools.consumer.group.ShareGroupCommand"

const quietTool = "-Dorg.slf4j.simpleLogger.defaultLogLevel=error"

// Java prepares to run one of real Kafka's classes, with these JVM flags.
func (c *Cluster) Java(flags []string, class string, args ...string) *exec.Cmd {
	return c.real.java(append([]string{quietTool}, flags...), class, args...)
}

// RunTool runs one of Kafka's command-line tools as the superuser, and returns
// what it printed.
func (c *Cluster) RunTool(t TB, class string, args ...string) string {
	t.Helper()
	if c.real == nil {
		t.Fatalf("%s needs real Kafka", class)
	}
	args = append([]string{"--bootstrap-server", c.Bootstrap(), "--command-config", filepath.Join(c.real.dir, toolConfig)}, args...)
	// The newest tools have the most options, and work with older brokers.
	jars, err := classpath(DefaultVersion)
	must(t, "fetching Kafka's tools", err)
	cmd := (&kafka{classpath: jars}).java(append([]string{quietTool}, quickJVM...), class, args...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s%s", class, args, err, out, &stderr)
	}
	return string(out)
}

func dialer(address string) func(context.Context) (net.Conn, error) {
	return func(ctx context.Context) (net.Conn, error) { return (&net.Dialer{}).DialContext(ctx, "tcp", address) }
}
