package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

const (
	mirroredTopic = kafkatest.MirrorPrefix + topic

	primaryVariable = "KAFKA_BOOTSTRAP_SERVERS"
	standbyVariable = "SANDBOX_STANDBY"
)

// openSandbox adds what the guides need beyond the demo's one group. docs/guides/sandbox.md describes it.
func (d *demo) openSandbox(ctx context.Context) {
	heading("Adding the groups %[1]s-eu and %[1]s-us, and a standby cluster", group)
	d.addFinishedGroup(group + "-eu")
	d.addFinishedGroup(group + "-us")
	standby := kafkatest.New(d, kafkatest.Options{Version: d.cluster.Version()})
	standby.CreateTopic(d, topic, partitions, 0)
	standby.CreateTopic(d, mirroredTopic, partitions, 0)
	if d.cluster.HasDeadLetters() {
		d.cluster.EnableDeadLetters(d)
		d.cluster.CreateDeadLetterTopic(d, group, deadLetterTopic)
		standby.EnableDeadLetters(d)
		standby.CreateTopicWith(d, deadLetterTopic, 1, map[string]string{"errors.deadletterqueue.group.enable": "true"})
	}
	d.mirrorTo(ctx, standby)

	d.writeFolder("work", d.cluster)
	d.writeFolder("backup", d.cluster)
	d.writeFolder("standby", standby)
	heading("The sandbox is up until Ctrl-C. In another terminal:")
	fmt.Printf(`
    source %s
    cd "$SANDBOX/work"

Then follow docs/guides/sandbox.md.
`, d.writeEnvironment(standby))
}

// mirrorTo stands in for MirrorMaker: it copies each record with its partition and timestamp.
func (d *demo) mirrorTo(ctx context.Context, standby *kafkatest.Cluster) {
	from, err := connect(d.cluster.Bootstrap(), kgo.ConsumeTopics(topic))
	d.must(err)
	d.Cleanup(from.Close)
	to, err := connect(standby.Bootstrap())
	d.must(err)
	d.Cleanup(to.Close)

	go func() {
		for ctx.Err() == nil {
			var copies []*kgo.Record
			for _, r := range from.PollFetches(ctx).Records() {
				copies = append(copies, &kgo.Record{
					Topic: mirroredTopic, Partition: r.Partition, Timestamp: r.Timestamp,
					Key: r.Key, Value: r.Value, Headers: r.Headers,
				})
			}
			err := to.ProduceSync(ctx, copies...).FirstErr()
			if err != nil && ctx.Err() == nil {
				log.Printf("The mirror has stopped: %v", err)
				return
			}
		}
	}()
}

// writeFolder makes a folder that needs only a guide's example.
func (d *demo) writeFolder(name string, cluster *kafkatest.Cluster) {
	folder := filepath.Join(d.dir, name)
	d.must(os.Mkdir(folder, 0o755))
	config := clitest.RequiredProviders + "\n" + clitest.ProviderBlock(cluster)
	d.must(os.WriteFile(filepath.Join(folder, "provider.tf"), []byte(config), 0o644))
}

// writeEnvironment returns the path of a script that points a shell at the sandbox.
func (d *demo) writeEnvironment(standby *kafkatest.Cluster) string {
	self, err := os.Executable()
	d.must(err)
	cli, err := filepath.Abs(d.cli.Path)
	d.must(err)
	bin := filepath.Join(d.dir, "bin")
	d.must(os.Mkdir(bin, 0o755))
	d.must(os.Symlink(self, filepath.Join(bin, clientName)))
	d.must(os.Symlink(cli, filepath.Join(bin, filepath.Base(cli))))

	var script strings.Builder
	export := func(name, value string) {
		fmt.Fprintf(&script, "export %s='%s'\n", name, strings.ReplaceAll(value, "'", `'\''`))
	}
	export("SANDBOX", d.dir)
	export("TF_CLI_CONFIG_FILE", d.cli.ConfigFile())
	export(primaryVariable, d.cluster.Bootstrap())
	export(standbyVariable, standby.Bootstrap())
	script.WriteString(`export PATH="$SANDBOX/bin:$PATH"` + "\n")

	path := filepath.Join(d.dir, "env")
	d.must(os.WriteFile(path, []byte(script.String()), 0o644))
	return path
}
