package provider_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/go-version"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/provider"
)

// The acceptance suite runs the real CLI against the cluster that SHARE_TEST_KAFKA
// selects: a Kafka release, or the simulated cluster if it is empty. Files with the
// build tag "kafka" hold the tests that only real Kafka can run.

var cli *clitest.CLI

// These have ACLs on, and start when the first test needs them.
var sharedCluster, sharedStandby = startOnce(kafkatest.Options{ACLs: true, Managed: true}), startOnce(kafkatest.Options{ACLs: true})

var started struct {
	sync.Mutex
	clusters []*kafkatest.Cluster
}

func startOnce(options kafkatest.Options) func() (*kafkatest.Cluster, error) {
	return sync.OnceValues(func() (*kafkatest.Cluster, error) {
		options.Version = kafkatest.VersionFromEnv()
		cluster, err := kafkatest.Start(options)
		if err == nil {
			started.Lock()
			defer started.Unlock()
			started.clusters = append(started.clusters, cluster)
		}
		return cluster, err
	})
}

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "share-provider-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if cli, err = clitest.Build(dir); err != nil {
		log.Panic(err)
	}
	// A run starts the provider several times, and spends much of its time on their certificates and on garbage.
	cli.Env = []string{"TF_DISABLE_PLUGIN_TLS=1", "GOGC=400"}

	address := strings.Split(provider.Address, "/")
	for name, value := range map[string]string{
		"CHECKPOINT_DISABLE":        "1",
		"AWS_EC2_METADATA_DISABLED": "true",
		"TF_ACC":                    "1",
		"TF_ACC_TERRAFORM_PATH":     cli.Path,
		"TF_ACC_PROVIDER_HOST":      address[0],
		"TF_ACC_PROVIDER_NAMESPACE": address[1],
		"TF_CLI_CONFIG_FILE":        os.DevNull,
	} {
		os.Setenv(name, value)
	}

	m.Run()
	for _, cluster := range started.clusters {
		cluster.Close()
	}
}

// inProcess serves the provider to terraform-plugin-testing, under the race detector.
var inProcess = map[string]func() (tfprotov6.ProviderServer, error){
	"share": func() (tfprotov6.ProviderServer, error) { //nolint:unparam // The library sets the signature.
		return provider.NewServer("test"), nil
	},
}

// story is one parallel test's workspace, and its own names on a cluster.
type story struct {
	*clitest.Workspace
	t     *testing.T
	kafka *kafkatest.Cluster
	// group and the topics do not exist until the test creates them.
	group, orders, payments string
	// clientID is empty unless the story has quotas.
	clientID string
}

var stories atomic.Int32

// newStory uses the shared cluster.
func newStory(t *testing.T) *story {
	t.Helper()
	t.Parallel()
	cluster, err := sharedCluster()
	require.NoError(t, err)
	return storyOn(t, cluster).withHardship()
}

// withHardship is for make testhardship, which runs stories with a journal that is tiered and slow, or under quotas.
func (s *story) withHardship() *story {
	switch hardship := os.Getenv("SHARE_TEST_HARDSHIP"); hardship {
	case "":
	case "tiered":
		s.journaled().kafka.KeepTiering(s.t, s.journal())
		s.kafka.SlowStore(s.t, s.journal(), 700*time.Millisecond, time.Second)
	case "quotas":
		s.clientID = s.group
		s.journaled().kafka.Quota(s.t, s.clientID, kafkatest.Produce, 500)
		s.kafka.Quota(s.t, s.clientID, kafkatest.Fetch, 5000)
	default:
		s.t.Fatalf("SHARE_TEST_HARDSHIP is %q, and not tiered or quotas", hardship)
	}
	return s
}

// newSimulatedStory has a simulated cluster to itself, for faults that a real broker
// cannot be made to show, or that would disturb other tests.
func newSimulatedStory(t *testing.T, options kafkatest.Options) *story {
	t.Helper()
	t.Parallel()
	return storyOn(t, kafkatest.New(t, options))
}

func storyOn(t *testing.T, cluster *kafkatest.Cluster) *story {
	n := stories.Add(1)
	return &story{
		Workspace: cli.NewWorkspace(t, clitest.ProviderBlock(cluster)),
		t:         t,
		kafka:     cluster,
		group:     fmt.Sprintf("workers-%03d", n),
		orders:    fmt.Sprintf("orders-%03d", n),
		payments:  fmt.Sprintf("payments-%03d", n),
	}
}

// named puts the story's names in place of GROUP, ORDERS and PAYMENTS.
func (s *story) named(text string) string {
	return strings.NewReplacer("GROUP_", "GROUP_", "_GROUP", "_GROUP", "GROUP", s.group, "ORDERS", s.orders, "PAYMENTS", s.payments).Replace(text)
}

// config is a whole configuration, for terraform-plugin-testing.
func (s *story) config(body string) string {
	return clitest.RequiredProviders + clitest.ProviderBlock(s.kafka) + s.named(body)
}

// seed creates a topic with 100 records in each partition, and starts the story's
// group at these offsets.
func (s *story) seed(topic string, offsets ...int64) {
	s.t.Helper()
	s.kafka.CreateTopic(s.t, topic, int32(len(offsets)), 100)
	s.kafka.SetOffsets(s.t, s.group, topic, offsets...)
}

const resetAddress = "share_group_offset_reset.test"

func resetBlock(arguments string) string {
	return "resource \"share_group_offset_reset\" \"test\" {\n  group_id = \"GROUP\"\n" + arguments + "\n}\n"
}

// reset makes the configuration one reset of the story's group.
func (s *story) reset(arguments string) *story {
	s.t.Helper()
	s.WriteFile("main.tf", s.named(resetBlock(arguments)))
	return s
}

// resetState is a reset's results in the state file.
type resetState struct {
	Outcomes        map[string]string   `json:"outcomes"`
	Errors          map[string]string   `json:"errors"`
	StartOffsets    map[string]int64    `json:"start_offsets"`
	PreviousOffsets map[string]int64    `json:"previous_offsets"`
	RollbackCSV     string              `json:"rollback_csv"`
	Drift           map[string][]string `json:"drift"`
	Complete        bool                `json:"complete"`
	RanAt           *time.Time          `json:"ran_at"`
	Replayed        *int64              `json:"replayed"`
	Skipped         *int64              `json:"skipped"`
}

func (s *story) results() resetState {
	s.t.Helper()
	return clitest.Attributes[resetState](s.Workspace, resetAddress)
}

// keys puts the story's names into the keys of an expected map.
func keys[V any](s *story, generic map[string]V) map[string]V {
	named := map[string]V{}
	for key, value := range generic {
		named[s.named(key)] = value
	}
	return named
}

type (
	counts  = map[string]int
	offsets = map[string]int64
	texts   = map[string]string
)

// expectWrites checks how often the broker has applied a write to each key.
func (s *story) expectWrites(want counts) {
	s.t.Helper()
	require.Equal(s.t, keys(s, want), s.kafka.Writes(s.group), "writes applied")
}

// expectStarts checks the start offsets that the broker holds.
func (s *story) expectStarts(want offsets) {
	s.t.Helper()
	require.Equal(s.t, keys(s, want), s.kafka.StartOffsets(s.t, s.group), "start offsets")
}

func (s *story) expectOutcomes(want texts) {
	s.t.Helper()
	require.Equal(s.t, keys(s, want), s.results().Outcomes, "outcomes in state")
}

// useExample copies a file of examples/ into the workspace, with the story's names
// in place of those that the docs use.
func (s *story) useExample(path string) {
	s.t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "..", "examples", path))
	require.NoError(s.t, err)
	names := strings.NewReplacer("billing-workers", s.group, "orders", s.orders, "payments", s.payments)
	s.WriteFile(filepath.Base(path), names.Replace(string(text)))
}

// needsCLI skips a test of a feature that this CLI lacks. The make targets leave such
// tests out by name: those that need Terraform 1.14 end in "OnTerraform114", and those
// that need provider functions (1.8) have "Function" in their name.
func needsCLI(t *testing.T, terraform string, openTofuHasIt bool) {
	t.Helper()
	if !cliIsAtLeast(terraform) || (cli.IsOpenTofu() && !openTofuHasIt) {
		t.Skipf("SKIPPED: needs Terraform %s, and %s is %s", terraform, cli.Path, cli.Version)
	}
}

func cliIsAtLeast(release string) bool {
	return version.Must(version.NewVersion(cli.Version)).GreaterThanOrEqual(version.Must(version.NewVersion(release)))
}
