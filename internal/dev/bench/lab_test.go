//go:build bench

package bench

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// lab is one broker, what has been seeded on it, and the programs to time.
type lab struct {
	kafka                   *kafkatest.Cluster
	provider, metered, stub *clitest.CLI

	// address is where the timed programs find the broker, which is also behind link.
	address string
	link    *link

	groups []string
	topics map[string]bool
}

// warmUpRequests lets the broker's JIT compiler finish with the describe path.
const warmUpRequests = 5000

func newLab(t *testing.T) *lab {
	l := &lab{topics: map[string]bool{}, link: newLink(t)}
	var err error
	l.provider, err = clitest.Build(t.TempDir())
	require.NoError(t, err)
	l.metered, err = l.provider.Metered(t.TempDir())
	require.NoError(t, err)
	l.stub, err = clitest.BuildFrom("./internal/dev/bench/stub", t.TempDir())
	require.NoError(t, err)

	l.kafka = kafkatest.New(t, kafkatest.Options{
		Version: cmp.Or(kafkatest.VersionFromEnv(), kafkatest.DefaultVersion), Benchmark: true,
		// Kafka's default. Each write of state costs the broker as much as its partition has keys.
		Properties: map[string]string{"share.coordinator.state.topic.num.partitions": "50"},
		Listeners:  []kafkatest.Listener{{Name: "FAR", Protocol: "PLAINTEXT", Advertised: l.link.Addr().String()}},
	})
	l.address = l.kafka.Bootstrap()
	go l.link.serve(l.kafka.ListenerAddress("FAR"))
	l.kafka.CreateTopic(t, Topic, Partitions, Records)
	l.kafka.DescribeRaw(t, slices.Repeat(l.fleet(t, 1), warmUpRequests), 1)
	return l
}

func (l *lab) describe() string {
	cli := "Terraform"
	if l.provider.IsOpenTofu() {
		cli = "OpenTofu"
	}
	return fmt.Sprintf("Kafka %s and %s %s on %s/%s with %s, %s.",
		l.kafka.Version(), cli, l.provider.Version, runtime.GOOS, runtime.GOARCH, count(runtime.NumCPU(), "core"), count(*rounds, "round"))
}

// fleet returns the first groups, having seeded and read any that are new.
func (l *lab) fleet(t *testing.T, groups int) []string {
	if seeded := len(l.groups); seeded < groups {
		for i := seeded; i < groups; i++ {
			l.groups = append(l.groups, fmt.Sprintf("fleet-%05d", i))
		}
		for batch := range slices.Chunk(l.groups[seeded:], 1000) {
			l.seed(t, batch)
			l.raw(t, read{fleet: batch, singly: true})()
		}
	}
	return l.groups[:groups]
}

func (l *lab) seed(t *testing.T, groups []string) {
	l.kafka.SeedFleet(t, groups, Topic, func(string) []int64 { return slices.Repeat([]int64{StartOffset}, Partitions) })
}

// far is the lab as seen through its link.
func (l *lab) far() *lab {
	far := *l
	far.address = l.link.Addr().String()
	return &far
}

func (l *lab) providerBlock(arguments string) string {
	return fmt.Sprintf("provider \"share\" {\nbootstrap_servers = [%q]\ntls_enabled = false\n%s\n}\n", l.address, arguments)
}

func (l *lab) workspace(t *testing.T, cli *clitest.CLI) *clitest.Workspace {
	return cli.NewWorkspace(t, l.providerBlock(""))
}

// toolJVM is what kafka-run-class.sh gives a tool, less the JMX agent, which only
// slows its start.
var toolJVM = []string{
	"-Xmx256M", "-server", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20", "-XX:InitiatingHeapOccupancyPercent=35",
	"-XX:+ExplicitGCInvokesConcurrent", "-XX:MaxInlineLevel=15", "-Djava.awt.headless=true",
}

// tool runs kafka-share-groups.sh, and returns what it printed.
func (l *lab) tool(t *testing.T, args ...string) (run, string) {
	var output strings.Builder
	cmd := l.kafka.Java(toolJVM, kafkatest.ShareGroupsTool, append([]string{"--bootstrap-server", l.address}, args...)...)
	cmd.Stdout, cmd.Stderr = &output, &output
	var err error
	r := timed(func() { err = cmd.Run() })
	require.NoError(t, err, output.String())
	return r, output.String()
}
