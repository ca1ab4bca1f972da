//go:build bench

package bench

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// programs are what is timed. The last two are built on first use.
type programs struct {
	provider, metered *clitest.CLI
	stub, released    func() *clitest.CLI
}

func build(t *testing.T) programs {
	must := func(cli *clitest.CLI, err error) *clitest.CLI {
		require.NoError(t, err)
		return cli
	}
	provider := must(clitest.Build(t.TempDir()))
	return programs{
		provider: provider,
		metered:  must(provider.Metered(t.TempDir())),
		stub:     sync.OnceValue(func() *clitest.CLI { return must(clitest.BuildFrom("./internal/dev/bench/stub", t.TempDir())) }),
		released: sync.OnceValue(func() *clitest.CLI { return must(clitest.BuildRelease(Release, t.TempDir())) }),
	}
}

// lab is one broker, what has been seeded on it, and the programs to time.
type lab struct {
	programs
	kafka *kafkatest.Cluster

	// address is where the timed programs find the broker, which is also behind link.
	address string
	link    *link

	groups []string
	topics map[string]bool
}

// warmUpRequests lets the broker's JIT compiler finish with the describe path.
const warmUpRequests = 5000

func (p programs) newLab(t *testing.T) *lab {
	l := &lab{programs: p, topics: map[string]bool{}, link: newLink(t)}
	l.kafka = kafkatest.New(t, kafkatest.Options{
		Version: kafkaVersion(), Benchmark: true,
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

// sharedLab is for several parts. Its broker is not started unless one of them runs.
func (p programs) sharedLab(t *testing.T) (get func() *lab, stop func()) {
	var shared *lab
	get = func() *lab {
		if shared == nil {
			shared = p.newLab(t)
		}
		return shared
	}
	stop = func() {
		if shared != nil {
			shared.kafka.Close()
		}
	}
	return get, stop
}

func kafkaVersion() string { return cmp.Or(kafkatest.VersionFromEnv(), kafkatest.DefaultVersion) }

func (p programs) describe() string {
	cli := "Terraform"
	if p.provider.IsOpenTofu() {
		cli = "OpenTofu"
	}
	return fmt.Sprintf("Kafka %s and %s %s on %s/%s with %s, %s.",
		kafkaVersion(), cli, p.provider.Version, runtime.GOOS, runtime.GOARCH, count(runtime.NumCPU(), "core"), count(*rounds, "round"))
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

// releasedWorkspace has a journal of its own, so that neither build reads the other's runs.
func (l *lab) releasedWorkspace(t *testing.T) *clitest.Workspace {
	return l.released().NewWorkspace(t, l.providerBlock(ownJournal()))
}

// ownJournal is a provider's argument for a journal that nothing else has written to.
func ownJournal() string { return fmt.Sprintf("journal_topic = %q", "journal."+rand.Text()) }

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
