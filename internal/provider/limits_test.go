package provider_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

const memoryCap = 256 * clitest.MiB

var meteredCLI = sync.OnceValues(func() (*clitest.CLI, error) { return cli.Metered(filepath.Join(cli.ProviderDir, "meter")) })

func newMeteredStory(t *testing.T) *story {
	t.Helper()
	s := newSimulatedStory(t, kafkatest.Options{})
	metered, err := meteredCLI()
	require.NoError(t, err)
	s.Workspace = metered.NewWorkspace(t, clitest.ProviderBlock(s.kafka))
	return s
}

// underCap runs commands, in which no provider process may reach the memory cap.
func (s *story) underCap(commands func()) {
	s.t.Helper()
	peak := s.Meter(commands).PeakBytes
	s.t.Logf("the provider's peak memory was %d MiB", peak/clitest.MiB)
	require.Less(s.t, peak, int64(memoryCap))
}

func (s *story) expectNothingAsked() {
	s.t.Helper()
	require.Zero(s.t, s.kafka.Connections().Total, "connections to Kafka")
}

func (s *story) expectNothingWritten() {
	s.t.Helper()
	require.Empty(s.t, s.kafka.Requests(kafkatest.Alter, ""))
	require.Nil(s.t, s.Instance(resetAddress))
}

// partitionList is "[0, 1, ...]". Terraform's range function stops at 1,024.
func partitionList(partitions int) string {
	numbers := make([]string, partitions)
	for i := range numbers {
		numbers[i] = fmt.Sprint(i)
	}
	return "[" + strings.Join(numbers, ", ") + "]"
}

const tooManyEntries = "The reset has 10001 partitions, and the limit is 10000"

func TestTheEntryLimitRefusesListedOffsetsAtValidate(t *testing.T) {
	s := newMeteredStory(t)
	listing := func(partitions int) *story {
		return s.reset(`topics = { ORDERS = { offsets = { for p in ` + partitionList(partitions) + ` : p => 0 } } }`)
	}
	s.underCap(func() {
		listing(10_000).Validate().Quiet()
		listing(10_001).Validate().Fails(tooManyEntries, "Split the topics over several resets")
		s.Apply().Fails(tooManyEntries)
	})
	s.expectNothingAsked()
}

func TestTheEntryLimitRefusesWholeTopicsAtApply(t *testing.T) {
	s := newMeteredStory(t)
	s.kafka.CreateTopic(t, s.orders, 10_000, 0)
	s.seed(s.payments, 50)
	s.reset(`topics = { ORDERS = { to = "earliest" }, PAYMENTS = { to = "earliest" } }`)

	s.underCap(func() { s.Apply().Fails(tooManyEntries, "Nothing was written") })
	s.expectNothingWritten()
	s.expectStarts(offsets{"PAYMENTS:0": 50})
}

const tooManyRows = "more than 200000 partition rows, which is the limit"

func TestTheRowLimitRefusesASelectionAtValidate(t *testing.T) {
	s := newMeteredStory(t)
	s.Configure(`data "share_group_offsets" "fleet" {
	  groups = merge(
	    { for n in range(200) : "fleet-${n}" => { partitions = { orders = range(1000) } } },
	    { one-more = { partitions = { orders = range(1) } } },
	  )
	}`)
	s.underCap(func() { s.Validate().Fails(tooManyRows, "summary_only = true") })
}

func TestTheRowLimitRefusesWhatIsFoundUnlessOnlyASummaryIsKept(t *testing.T) {
	s := newMeteredStory(t)
	s.kafka.CreateTopic(t, s.orders, 1000, 1)
	for n := range 200 {
		s.kafka.SetOffsets(t, fmt.Sprint("fleet-", n), s.orders, make([]int64, 1000)...)
	}
	s.kafka.SetOffsets(t, "one-more", s.orders, 0)
	const config = `data "share_group_offsets" "fleet" {
	  group_pattern = "."
	  summary_only  = %t
	}
	output "lag" { value = sum([for result in data.share_group_offsets.fleet.results : result.total_lag]) }`

	s.underCap(func() {
		s.Configure(config, false).Plan().Fails(tooManyRows, "summary_only = true")
		s.Configure(config, true).Apply().Quiet()
	})
	require.Equal(t, 200_001, clitest.Output[int](s.Workspace, "lag"), "each row has lag 1")
}

func TestTheSizeLimitRefusesATextGivenToTheCSVFunction(t *testing.T) {
	needsCLI(t, "1.8.0", true)
	s := newMeteredStory(t)
	s.seed(s.orders, 50)
	row := s.orders + ",0,40"
	s.WriteFile("offsets.csv", row+strings.Repeat("\n", 8*clitest.MiB+1-len(row)))

	s.underCap(func() { s.reset(topicsFromFile).Apply().Fails("the limit is 8 MiB") })
	s.expectNothingWritten()
}

func TestTheSizeLimitRefusesASettingsFileWithoutReadingItAll(t *testing.T) {
	s := newMeteredStory(t)
	s.seed(s.orders, 50)
	s.WriteFile("provider.tf", `provider "share" { config_file = "client.properties" }`)
	s.WriteFile("client.properties", "bootstrap.servers="+s.kafka.Bootstrap()+"\n")
	require.NoError(t, os.Truncate(filepath.Join(s.Dir, "client.properties"), 2*memoryCap)) // sparse

	s.underCap(func() {
		s.reset(`topics = { ORDERS = { to = "earliest" } }`).Apply().Fails("config_file", "the limit of 8 MiB")
	})
	s.expectNothingAsked()
}
