package kafkatest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"
)

// mirrorVersion has a classpath of its own, as Maven Central may lack that of the brokers.
const mirrorVersion = "4.1.0"

// MirrorPrefix starts the name of each mirrored topic, but for the identity policy.
const MirrorPrefix = "primary."

// MirrorTo runs MirrorMaker 2 from one real cluster to another, until stop or the end of the test. Its
// settings call them primary and standby. A later one goes on where this has committed.
func (c *Cluster) MirrorTo(t TB, standby *Cluster, settings map[string]string) (stop func()) {
	t.Helper()
	jars, err := jarsOf("mirror-"+mirrorVersion, mirrorVersion, "connect-mirror", "connect-runtime", "connect-json")
	must(t, "fetching MirrorMaker", err)
	properties := map[string]string{
		"clusters":                  "primary, standby",
		"primary.bootstrap.servers": c.Bootstrap(),
		"standby.bootstrap.servers": standby.Bootstrap(),
		"primary->standby.enabled":  "true",
		"plugin.discovery":          "service_load",

		"emit.heartbeats.enabled":   "false",
		"emit.checkpoints.enabled":  "false",
		"sync.topic.acls.enabled":   "false",
		"offset.flush.interval.ms":  "500",
		"offset.storage.partitions": "1",
		"status.storage.partitions": "1",
		"replication.factor":        "1",
	}
	for _, topic := range []string{"checkpoints.topic", "heartbeats.topic", "offset-syncs.topic", "offset.storage", "status.storage", "config.storage"} {
		properties[topic+".replication.factor"] = "1"
	}
	maps.Copy(properties, settings)
	path := filepath.Join(standby.real.dir, "mirror.properties")
	must(t, "configuring MirrorMaker", writeProperties(path, properties))
	log, err := os.Create(filepath.Join(standby.real.dir, "mirror.log"))
	must(t, "creating MirrorMaker's log", err)
	defer log.Close()

	cmd := (&kafka{classpath: jars}).java(append([]string{quietTool}, quickJVM...), "org.apache.kafka.connect.mirror.MirrorMaker", path)
	cmd.Stdout, cmd.Stderr = log, log
	must(t, "starting MirrorMaker", cmd.Start())
	stop = sync.OnceFunc(func() {
		_ = cmd.Process.Signal(os.Interrupt) // It may have exited already.
		_ = cmd.Wait()
	})
	t.Cleanup(stop)
	return stop
}

// AwaitMirrored waits until a standby's topic has this many records in all.
func (c *Cluster) AwaitMirrored(t TB, topic string, records int64) {
	t.Helper()
	eventually(t, "mirroring "+topic, func(ctx context.Context) error {
		ends, err := c.admin.ListEndOffsets(ctx, topic)
		var found int64
		for _, end := range ends[topic] {
			found += end.Offset
		}
		if found != records {
			log, _ := os.ReadFile(filepath.Join(c.real.dir, "mirror.log"))
			err = errors.Join(err, fmt.Errorf("%d of %d records have come:\n%s", found, records, log))
		}
		return err
	})
}
