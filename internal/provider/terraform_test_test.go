package provider_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// needsMocks skips a CLI that has no mock_provider. The make targets leave out the tests with "WithAMock" in their name there.
func needsMocks(t *testing.T) {
	t.Helper()
	needsCLI(t, "1.8.0", true)
}

// withOnlyTestFiles leaves the provider block to the test files.
func (s *story) withOnlyTestFiles() *story {
	s.t.Helper()
	require.NoError(s.t, os.Remove(filepath.Join(s.Dir, "provider.tf")))
	s.Env = []string{"KAFKA_BOOTSTRAP_SERVERS=" + s.kafka.Bootstrap()}
	return s
}

func TestTheTestingGuideRunsWithAMockAndTwiceOnOneCluster(t *testing.T) {
	needsMocks(t)
	s := newStory(t).withOnlyTestFiles()
	s.afterTheDeploy(s.orders, 100)
	for _, file := range []string{"main.tf", "tests/mock.tftest.hcl", "tests/sandbox.tftest.hcl"} {
		s.useExample("guides/testing/" + file)
	}

	require.Contains(t, s.Run("test", "-no-color").Exits(0).Output, "4 passed, 0 failed")
	require.Contains(t, s.Run("test", "-no-color", "-filter=sandbox.tftest.hcl").Exits(0).Output, "2 passed, 0 failed")

	var written []int64
	for _, write := range s.kafka.WriteLog("test-of-" + s.group) {
		written = append(written, write.Offset)
	}
	require.Equal(t, []int64{100, 40, 100, 40}, written)
	s.expectWrites(counts{})
}

func TestEachFormRunsWithAMock(t *testing.T) {
	needsMocks(t)
	s := newSimulatedStory(t, kafkatest.Options{})
	s.seed(s.orders, 40)
	s = s.backUp().withOnlyTestFiles()
	s.Env = nil
	for i, example := range []string{
		"data-sources/share_group_offset_plan/data-source.tf", "resources/share_fleet_reset/resource.tf", "resources/share_redrive/resource.tf",
		"guides/backup/restore.tf", "resources/share_group/resource.tf",
	} {
		s.useExample(example)
		require.NoError(t, os.Rename(filepath.Join(s.Dir, filepath.Base(example)), filepath.Join(s.Dir, string(rune('a'+i))+".tf")))
	}
	if cliIsAtLeast("1.14.0") && !cli.IsOpenTofu() {
		s.WriteFile("action.tf", "action \"share_group_offset_reset\" \"a\" {\n config { plan = data.share_group_offset_plan.replay.plan }\n}")
	}
	s.WriteFile("all.tftest.hcl", "mock_provider \"share\" {}\nrun \"plan\" { command = plan }\nrun \"apply\" {}\n")

	require.Contains(t, s.Run("test", "-no-color").Exits(0).Output, "2 passed, 0 failed")
}

func TestARealApplyRefusesAMadeUpPlan(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{})
	s.WriteFile("main.tf", `
		locals { made_up = { group_id = "g", offsets = {}, deletes = [], groups = 0, entries = 0, records = 0, left_out = 0, problems = {}, snapshot = "x7k2p9qa" } }
		resource "share_group_offset_reset" "a" { plan = local.made_up }
		resource "share_fleet_reset" "b" {
		  plan    = local.made_up
		  trigger = "1"
		}
		resource "share_redrive" "c" {
		  plan    = local.made_up
		  trigger = "1"
		}`)
	s.Apply().Fails("Invalid plan", "share_group_offset_plan").Fails("Invalid plan", "share_fleet_plan").Fails("Invalid plan", "share_redrive_plan")
}
