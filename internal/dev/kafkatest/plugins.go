package kafkatest

import (
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed plugins/*.java
var pluginSources embed.FS

// compilePlugins puts them on the brokers' classpath.
func (k *kafka) compilePlugins() error {
	if err := os.CopyFS(k.dir, pluginSources); err != nil {
		return err
	}
	folder := filepath.Join(k.dir, "plugins")
	sources, err := filepath.Glob(filepath.Join(folder, "*.java"))
	if err != nil {
		return err
	}
	javac := exec.Command("javac", append([]string{"-proc:none", "-cp", k.classpath, "-d", folder}, sources...)...)
	if out, err := javac.CombinedOutput(); err != nil {
		return fmt.Errorf("compiling the brokers' plugins: %w\n%s", err, out)
	}
	k.classpath += string(os.PathListSeparator) + folder
	return os.Mkdir(k.store(), 0o755)
}

func (k *kafka) store() string { return filepath.Join(k.dir, "store") }

// managedProperties also make the brokers tier, clean and throttle within moments.
func (c *Cluster) managedProperties() map[string]string {
	const client = "rlmm.config.remote.log.metadata.common.client."
	properties := map[string]string{
		"create.topic.policy.class.name":                           "ManagedTopics",
		"remote.log.storage.system.enable":                         "true",
		"remote.log.storage.manager.class.name":                    "FolderStorage",
		"rsm.config.folder":                                        c.real.store(),
		"remote.log.metadata.manager.listener.name":                "INTERNAL",
		"rlmm.config.remote.log.metadata.topic.num.partitions":     "1",
		"rlmm.config.remote.log.metadata.topic.replication.factor": "1",
		"rlmm.config.remote.log.metadata.topic.min.isr":            "1",
		"remote.log.manager.task.interval.ms":                      "200",
		"log.initial.task.delay.ms":                                "0",
		"log.retention.check.interval.ms":                          "200",
		"log.cleaner.backoff.ms":                                   "200",
		"quota.window.num":                                         "2",
	}
	if c.options.ACLs {
		properties[client+"sasl.mechanism"] = "PLAIN"
		properties[client+"sasl.jaas.config"] = fmt.Sprintf(
			`org.apache.kafka.common.security.plain.PlainLoginModule required username=%q password=%q;`, superuser, password)
	}
	return properties
}
