package provider_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
)

func TestAPatternThatMatchesNothingIsPointedOut(t *testing.T) {
	s := newStory(t).journaled()
	groups := s.seedFleet(3)
	s.WriteFile("others.tf", s.named(`
		data "share_group_offsets" "backup" {
		  group_pattern  = "^GROUP-0[01]"
		  with_positions = true
		}
		data "share_fleet_plan" "restore" {
		  backup          = data.share_group_offsets.backup.backup
		  group_ids       = ["GROUP-00", "GROUP-02"]
		  exclude_pattern = "01$"
		}
		data "share_fleet_plan" "sound" {
		  group_pattern   = "^GROUP-"
		  exclude_pattern = "01$"
		  all_topics      = { to_offset = 40 }
		}
		data "share_groups" "test" { group_pattern = "GROUP-00,listed" }
		data "share_group_offsets" "test" { group_pattern = "GROUP-00,read" }
		data "share_group_resets" "test" {
		  group_pattern = "GROUP-00,audited"
		  depends_on    = [share_fleet_reset.test]
		}`))
	s.fleet(backTo40+`exclude_pattern = "GROUP-00,GROUP-01"`, incident1).Apply().Exits(0).
		Warns("exclude_pattern leaves no group out", groups[0]+","+groups[1], "not a list").
		Warns("No share group matches", "00,listed").Warns("No share group matches", "00,read").Warns("has no run", "00,audited")

	markdown := func(name string) string {
		return clitest.Attributes[struct{ Markdown string }](s.Workspace, "share_fleet_plan."+name).Markdown
	}
	require.Contains(t, markdown("test"), "leaves no group out")
	require.Contains(t, markdown("restore"), "leaves no group out")
	require.Regexp(t, "1 group that the backup lacks: .*02", markdown("restore"))
	require.NotContains(t, markdown("sound"), "leaves no group out")
}
