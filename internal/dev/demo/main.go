// Command demo is make demo and make sandbox: a throwaway cluster with a share
// group that has consumed some records, and the real CLI pointed at it. Run under
// the name sandbox, it is the sandbox's producer or consumer instead.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

const (
	group      = "billing-workers"
	topic      = "orders"
	partitions = 2
	records    = 100
)

func main() {
	version := flag.String("kafka", "", "run this release of real Kafka, not the simulated cluster")
	sandbox := flag.Bool("sandbox", false, "keep the cluster up until Ctrl-C")
	flag.Parse()
	log.SetFlags(0)

	// Ctrl-C must not end the process before the cluster is stopped.
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	d := &demo{}
	defer d.cleanUp()
	switch {
	case filepath.Base(os.Args[0]) == clientName:
		d.must(runClient(interrupted, flag.Args(), os.Stdout))
	case *sandbox:
		d.start(*version)
		d.openSandbox(interrupted)
		<-interrupted.Done()
	default:
		d.start(*version)
		d.showReset()
		d.showRedrive()
	}
}

// demo stands in for a test, for the sake of kafkatest's helpers.
type demo struct {
	cleanups []func()
	dir      string
	cli      *clitest.CLI
	cluster  *kafkatest.Cluster
}

func (d *demo) Helper()                {}
func (d *demo) Cleanup(cleanup func()) { d.cleanups = append(d.cleanups, cleanup) }

func (d *demo) Fatalf(format string, args ...any) {
	d.cleanUp()
	log.Fatalf(format, args...)
}

func (d *demo) cleanUp() {
	for _, cleanup := range slices.Backward(d.cleanups) {
		cleanup()
	}
}

func (d *demo) must(err error) {
	if err != nil {
		d.Fatalf("%v", err)
	}
}

func heading(format string, args ...any) { fmt.Printf("\n==> "+format+"\n", args...) }

func (d *demo) start(version string) {
	var err error
	d.dir, err = os.MkdirTemp("", "share-demo-")
	d.must(err)
	d.Cleanup(func() { os.RemoveAll(d.dir) })

	heading("Building the provider")
	d.cli, err = clitest.Build(d.dir)
	d.must(err)

	if version == "" {
		heading("Starting the simulated cluster")
	} else {
		heading("Starting Kafka %s", version)
	}
	d.cluster = kafkatest.New(d, kafkatest.Options{Version: version})
	d.createOrders()
	d.addFinishedGroup(group)
	heading("Group %s has consumed %d records from each partition of %s", group, records, topic)
	d.printOffsets()
	fmt.Println("    Kafka's start offset trails consumption: it is the lag that shows the group has finished.")
}

// createOrders dates the records so that each guide's example selects some of them.
func (d *demo) createOrders() {
	const beforeDeploy, soonAfterDeploy = 40, 30
	deploy := time.Date(2026, 12, 24, 13, 5, 0, 0, time.UTC)
	var all []*kgo.Record
	for offset := range records {
		at := deploy.Add(time.Duration(offset-beforeDeploy) * time.Second)
		if offset >= beforeDeploy+soonAfterDeploy {
			at = time.Now().Add(time.Duration(offset-records) * time.Second)
		}
		for partition := range int32(partitions) {
			all = append(all, newOrder(partition, at))
		}
	}
	d.cluster.CreateTopic(d, topic, partitions, 0)
	d.cluster.ProduceRecords(d, all...)
}

func (d *demo) addFinishedGroup(id string) {
	d.cluster.SetOffsets(d, id, topic, make([]int64, partitions)...)
	d.cluster.Consume(d, id, topic, partitions*records)
}

func (d *demo) printOffsets() {
	offsets := d.cluster.Offsets(d, group)
	for _, key := range slices.Sorted(maps.Keys(offsets)) {
		fmt.Printf("    %s  start offset %3d  lag %3d\n", key, offsets[key].Start, offsets[key].Lag)
	}
}

func (d *demo) showReset() {
	root, err := kafkatest.ProjectRoot()
	d.must(err)
	d.must(os.CopyFS(d.dir, os.DirFS(filepath.Join(root, "examples", "demo"))))

	heading("Planning examples/demo")
	d.run("plan", "-out=reset.tfplan")
	heading("Applying the plan")
	d.run("apply", "-compact-warnings", "reset.tfplan")
	heading("The group's offsets after the reset")
	d.printOffsets()
	heading("Planning again: a reset runs once")
	d.run("plan", "-compact-warnings", "-detailed-exitcode")

	heading("Deleting the state, and applying again: the journal remembers")
	d.must(os.Remove(filepath.Join(d.dir, "terraform.tfstate")))
	d.run("apply", "-auto-approve")
	heading("The writes that the broker applied, in all")
	writes := d.cluster.Writes(group)
	for _, key := range slices.Sorted(maps.Keys(writes)) {
		if fmt.Printf("    %s  %d\n", key, writes[key]); writes[key] != 1 {
			d.Fatalf("%s was not written exactly once", key)
		}
	}
}

func (d *demo) run(args ...string) {
	cmd := d.cli.Command(d.dir, args...)
	cmd.Env = append(cmd.Env, "KAFKA_BOOTSTRAP_SERVERS="+d.cluster.Bootstrap())
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	d.must(cmd.Run())
}
