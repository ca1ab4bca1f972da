package kafkatest

import (
	"bufio"
	"context"
	_ "embed"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

//go:embed ShareConsumer.java
var javaConsumer []byte

// DrainWithJava is [Cluster.Drain] by the KafkaShareConsumer of the cluster's own release.
// It needs real Kafka, and a JDK.
func (c *Cluster) DrainWithJava(t TB, group, topic string, records int) Received {
	t.Helper()
	const finished = 0
	return c.consumeWithJava(t, group, topic, records, noPoison, finished)
}

// CrashWithJava runs a Java consumer that accepts each poll until it meets an offset. There
// its process halts, with that whole poll unacknowledged. It returns what the consumer had
// seen, that offset included, once the group has timed the member out.
func (c *Cluster) CrashWithJava(t TB, group, topic string, poison int64) Received {
	t.Helper()
	const crashed = 3
	return c.consumeWithJava(t, group, topic, math.MaxInt32, poison, crashed)
}

// WorkWithJava runs a Java consumer that takes this long for each record, until the test ends. It returns once that has its first poll.
func (c *Cluster) WorkWithJava(t TB, group, topic string, perRecord time.Duration) {
	t.Helper()
	cmd := c.javaConsumer(t, group, topic, math.MaxInt32, noPoison, perRecord)
	stdout, err := cmd.StdoutPipe()
	must(t, "reading from the Java consumer", err)
	must(t, "starting the Java consumer", cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // It may have failed by itself.
		_ = cmd.Wait()
	})
	hasRecords := make(chan struct{})
	go func() {
		lines := bufio.NewScanner(stdout)
		if lines.Scan() {
			close(hasRecords)
		}
		for lines.Scan() { // A full pipe would stop the consumer.
		}
	}()
	do(t, "waiting for the Java consumer, which takes a JDK", func(ctx context.Context) error { return await(ctx, hasRecords) })
}

const noPoison = -1

func (c *Cluster) javaConsumer(t TB, group, topic string, records int, poison int64, perRecord time.Duration) *exec.Cmd {
	t.Helper()
	if c.real == nil {
		t.Fatalf("a Java consumer needs real Kafka")
	}
	dir, err := os.MkdirTemp(c.real.dir, "consumer-")
	must(t, "making a folder for the Java consumer", err)
	source := filepath.Join(dir, "ShareConsumer.java")
	must(t, "writing the Java consumer", os.WriteFile(source, javaConsumer, 0o644))
	return c.Java(quickJVM, source, c.Bootstrap(), adminClientID+"-java", group, topic, fmt.Sprint(records), fmt.Sprint(poison), fmt.Sprint(perRecord.Milliseconds()))
}

func (c *Cluster) consumeWithJava(t TB, group, topic string, records int, poison int64, exitCode int) Received {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd := c.javaConsumer(t, group, topic, records, poison, 0)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	must(t, "starting the Java consumer", cmd.Start())
	do(t, "consuming "+topic+" with Java, which takes a JDK", func(ctx context.Context) error {
		defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })() // It may have exited just now.
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != exitCode {
			return fmt.Errorf("it ended with %v, not exit status %d, after these records:\n%s%s", err, exitCode, &stdout, &stderr) //nolint:errorlint // err may be nil.
		}
		return nil
	})

	received := Received{}
	for line := range strings.Lines(stdout.String()) {
		record := &kgo.Record{Topic: topic}
		_, err := fmt.Sscan(line, &record.Partition, &record.Offset)
		must(t, "reading the Java consumer's line "+line, err)
		received.add(record)
	}
	c.AwaitMembers(t, group, 0)
	return received
}
