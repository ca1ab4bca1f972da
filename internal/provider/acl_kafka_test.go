//go:build kafka

package provider_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"terraform.local/kafka/terraform-provider-share/internal/deadletter"
	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// An acl is an operation on GROUP, ORDERS, GROUP-source or the journal.
type acl struct{ operation, kind, name string }

func (a acl) String() string { return fmt.Sprintf("%s on %s %q", a.operation, a.kind, a.name) }

// documentedACLs reads the guide's table, so that the two can't drift apart.
func documentedACLs(t *testing.T) map[string][]acl {
	t.Helper()
	guide, err := os.ReadFile(filepath.Join("..", "..", "templates", "guides", "acls.md.tmpl"))
	require.NoError(t, err)
	_, table, found := strings.Cut(string(guide), "| Operation | Group | Each topic | Source group | Journal topic | `__share_group_state` |\n|---|---|---|---|---|---|\n")
	require.True(t, found, "the guide's table has other columns")
	table, _, _ = strings.Cut(table, "\n\n")

	documented := map[string][]acl{}
	for row := range strings.Lines(table) {
		cells := strings.Split(row, "|")
		label := strings.TrimSpace(cells[1])
		for i, column := range []acl{{kind: "group", name: "GROUP"}, {kind: "topic", name: "ORDERS"}, {kind: "group", name: "GROUP-source"}, {kind: "topic", name: "journal-of-GROUP"}, {kind: "topic", name: "__share_group_state"}} {
			for _, column.operation = range strings.Fields(strings.ReplaceAll(cells[i+2], ",", " ")) {
				documented[label] = append(documented[label], column)
			}
		}
	}
	return documented
}

// permitOnly makes these the user's only ACLs.
func (s *story) permitOnly(user string, acls []acl) {
	s.t.Helper()
	principal := "User:" + user
	_, err := s.kafka.Admin().DeleteACLs(s.t.Context(),
		kadm.NewACLs().Allow(principal).AllowHosts().AnyResource().Operations().ResourcePatternType(kadm.ACLPatternAny))
	require.NoError(s.t, err)
	for _, a := range acls {
		var operation kadm.ACLOperation
		require.NoError(s.t, operation.UnmarshalText([]byte(a.operation)))
		grant := kadm.NewACLs().Allow(principal).AllowHosts("*").Operations(operation).ResourcePatternType(kadm.ACLPatternLiteral)
		if a.kind == "topic" {
			grant.Topics(s.named(a.name))
		} else {
			grant.Groups(s.named(a.name))
		}
		created, err := s.kafka.Admin().CreateACLs(s.t.Context(), grant)
		require.NoError(s.t, err)
		require.NoError(s.t, created[0].Err)
	}
	s.kafka.AwaitMetadata(s.t)
}

// restrictedStory logs in as a new user, who is named after the group and has no ACLs.
func (b *securedBroker) restrictedStory(t *testing.T) *story {
	t.Helper()
	s := b.story(t, "")
	b.addUser(t, s.group, canary, kadm.ScramSha256)
	s.WriteFile("provider.tf", providerWith(b.ListenerAddress(listenerScram), `tls_enabled = false`,
		fmt.Sprintf("journal_topic = %q", s.journal()), loginAs("scram-sha256", s.group, canary)))
	s.kafka.CreateTopicWith(t, s.journal(), 1, soundJournal())
	s.seed(s.orders, 50)
	return s
}

const readOrders = "Read offsets, with or without `check_drift`"

const (
	createJournal  = "Reset offsets, and create the journal"
	withoutJournal = "Reset offsets with `journal_enabled = false`"
	takeABackup    = "Take a backup, besides the ACLs to read offsets"
	startAGroup    = "Start a group with `start_at`"
	withoutCounts  = "Read `share_group_records`, without delivery counts"
)

const failsOnProblems = `lifecycle {
  postcondition {
    condition     = length(self.plan.problems) == 0
    error_message = join(" ", values(self.plan.problems))
  }
}
`

func (b *securedBroker) testACLs(t *testing.T) {
	groupWith := func(arguments string) string {
		return "resource \"share_group\" \"test\" {\n  group_id = \"GROUP\"\n" + arguments + "\n}\n"
	}
	readWith := func(arguments string) string {
		return "data \"share_group_offsets\" \"test\" {\n  groups = { GROUP = { partitions = { ORDERS = [0] } } }\n  fail_on_error = true\n" + arguments + "\n}"
	}
	redrivePlanWith := func(arguments string) string {
		return "data \"share_redrive_plan\" \"test\" {\n  group_id = \"GROUP\"\n" + arguments + "\n}\n"
	}
	operations := map[string]struct {
		// given is applied first, with every permission.
		given, config string
		// after is where the group stands once the operation has worked. It starts at 50.
		after offsets
	}{
		readOrders: {"", readWith("check_drift = true"), offsets{"ORDERS:0": 50}},
		"Read with `with_positions`, `max_age` or `observe_for`": {"", readWith(withPositions + withoutBackupACLs + "max_age = \"1ms\"\nobserve_for = \"1s\""), offsets{"ORDERS:0": 50}},
		"Read with `retention_margin`":                           {"", readWith(`retention_margin = "6h"`), offsets{"ORDERS:0": 50}},
		"Read with `check_dead_letters`": {"", `data "share_group_offsets" "test" {
		  groups             = { GROUP = {} }
		  check_dead_letters = true
		  fail_on_error      = true
		}`, offsets{"ORDERS:0": 50}},
		"Read with `dead_letters_within`": {"", `data "share_group_offsets" "test" {
		  groups              = { GROUP = {} }
		  dead_letters_within = "1h"
		  fail_on_error       = true
		}`, offsets{"ORDERS:0": 50}},
		"Read with `exact_positions = true`":          {"", readWith(withPositions + withoutBackupACLs), offsets{"ORDERS:0": 50}},
		takeABackup:                                   {"", readWith(withPositions), offsets{"ORDERS:0": 50}},
		"Reset offsets with `exact_positions = true`": {"", resetBlock(shiftBack), offsets{"ORDERS:0": 20}},
		"Read a `share_group_offset_plan`": {"", `data "share_group_offset_plan" "test" {
		  group_id = "GROUP"
		  topics   = { "ORDERS" = { to_datetime = "2001-01-01T00:00:00Z" } }
		` + failsOnProblems + "}", offsets{"ORDERS:0": 50}},
		"Reset offsets":                   {"", resetBlock(`topics = { "ORDERS" = { to_datetime = "2001-01-01T00:00:00Z" } }`), offsets{"ORDERS:0": 0}},
		"Reset offsets with `from_group`": {"", resetBlock(`topics = { "ORDERS" = { from_group = "GROUP-source" } }`), offsets{"ORDERS:0": 20}},
		"Reset offsets with `skip`":       {"", resetBlock(`topics = { "ORDERS" = { skip = { 0 = [60] } } }`), offsets{"ORDERS:0": 50}},
		"Delete a topic's offsets":        {"", resetBlock(`topics = { "ORDERS" = { delete = true } }`), offsets{}},

		withoutCounts: {"", recordsBlock(""), offsets{"ORDERS:0": 50}},
		"Read `share_group_records` with `exact_positions = true`": {"", recordsBlock(""), offsets{"ORDERS:0": 50}},

		createJournal:  {"", resetBlock(incident), offsets{"ORDERS:0": 20}},
		withoutJournal: {"", resetBlock(incident), offsets{"ORDERS:0": 20}},
		"Read the journal with `share_group_resets`": {"", `data "share_group_resets" "test" {}`, offsets{"ORDERS:0": 50}},

		"Read a `share_redrive_plan`":       {"", redrivePlanWith(failsOnProblems), offsets{"ORDERS:0": 50}},
		"Copy records with `share_redrive`": {"", redrivePlanWith("") + "resource \"share_redrive\" \"test\" {\n  plan = data.share_redrive_plan.test.plan\n" + incident1 + "\n}", offsets{"ORDERS:0": 50}},

		"Import a `share_group`": {"", groupWith(``) + "import {\n to = share_group.test\n id = \"GROUP\"\n}", offsets{"ORDERS:0": 50}},
		"Set or remove a `share_group`'s settings": {
			"", groupWith(`config = { "share.auto.offset.reset" = "earliest" }`), offsets{"ORDERS:0": 50}},
		startAGroup: {groupWith(``), groupWith(`start_at = { ORDERS = "latest" }`), offsets{"ORDERS:0": 50, "ORDERS:1": 0}},
		"Delete a group with `delete_on_destroy`": {groupWith(`delete_on_destroy = true`), "", offsets{}},
	}
	documented := documentedACLs(t)
	require.ElementsMatch(t, slices.Collect(maps.Keys(operations)), slices.Collect(maps.Keys(documented)))

	for label, operation := range operations {
		t.Run(label, func(t *testing.T) {
			s, needed := b.restrictedStory(t), documented[label]
			s.kafka.Commit(t, s.named("GROUP-source"), s.orders, 20)
			if strings.Contains(label, "exact_positions") {
				s.exact()
			}
			if strings.HasPrefix(label, "Read with `with_positions`") {
				s.withProviderArgument("exact_positions = false")
			}
			if strings.Contains(label, "dead_letters_within") || strings.Contains(label, "share_redrive") {
				s.needsDeadLetters().kafka.EnableDeadLetters(t)
				s.kafka.SetGroupConfig(t, s.group, deadletter.TopicSetting, s.orders)
			}
			if strings.Contains(label, "share_redrive") {
				s.kafka.ProduceRecords(t, kafkatest.LetterAbout(s.orders, s.group, s.orders, 0, 10))
			}
			if label == startAGroup {
				s.kafka.GrowTopic(t, s.orders, 2)
			}
			if label == withoutJournal {
				s.WriteFile("provider.tf", strings.Replace(s.ReadFile("provider.tf"), fmt.Sprintf("journal_topic = %q", s.journal()), "journal_enabled = false", 1))
			}
			if label == createJournal {
				_, err := s.kafka.Admin().DeleteTopic(t.Context(), s.journal())
				require.NoError(t, err)
			}
			if operation.given != "" {
				s.permitOnly(s.group, []acl{{"ALL", "group", "GROUP"}})
				s.WriteFile("main.tf", s.named(operation.given))
				s.Apply().Exits(0)
			}
			s.WriteFile("main.tf", s.named(operation.config))

			var besides []acl
			if label == takeABackup {
				besides = documented[readOrders]
			}
			for i, missing := range needed {
				s.permitOnly(s.group, slices.Concat(besides, needed[:i], needed[i+1:]))
				s.Apply().Fails(s.named(missing.String()))
				s.expectStarts(offsets{"ORDERS:0": 50})
				if label == createJournal {
					_, _ = s.kafka.Admin().DeleteTopic(t.Context(), s.journal()) // If this try made it.
				}
			}

			s.permitOnly(s.group, slices.Concat(besides, needed))
			s.Apply().Exits(0)
			s.expectStarts(operation.after)
			if strings.HasPrefix(label, "Copy records") {
				s.expectCopies(copiesIn{0: {10}})
			}
			if label == withoutCounts {
				s.Plan().Exits(0).Warns("are not known", `READ on topic "__share_group_state"`)
			} else {
				s.Plan().Quiet()
			}
		})
	}

	t.Run("without the state topic a partition that is listed with no offset is not started", b.testAStartWithoutProof)

	t.Run("a listing hides a group without DESCRIBE and fails on a hidden topic", func(t *testing.T) {
		s := b.restrictedStory(t)
		s.kafka.Join(t, s.group, s.orders)
		s.WriteFile("main.tf", `data "share_groups" "test" { fail_on_error = true }
		  output "members" { value = { for id, group in data.share_groups.test.groups : id => length(group.members) } }`)

		s.Apply().Exits(0)
		require.Empty(t, clitest.Output[counts](s.Workspace, "members"))

		s.permitOnly(s.group, []acl{{"DESCRIBE", "group", "GROUP"}})
		s.Apply().Fails("DESCRIBE on every topic")

		s.permitOnly(s.group, documented[readOrders])
		s.Apply().Quiet()
		require.Equal(t, counts{s.group: 1}, clitest.Output[counts](s.Workspace, "members"))
	})

	t.Run("a plan needs only to read, and a write needs more", func(t *testing.T) {
		s := b.restrictedStory(t).reset(`topics = { "ORDERS" = { to_offset = 10 } }`)
		toPlan := append(documented[readOrders], acl{"READ", "topic", s.journal()}, acl{"DESCRIBE_CONFIGS", "topic", s.journal()})
		s.permitOnly(s.group, toPlan)
		planned := s.Plan().Exits(2).Warns(s.named("ORDERS:0")).Warns(s.named(`READ on group "GROUP", READ on topic "ORDERS", WRITE on topic`))
		require.NotContains(t, planned.Output, "AUTHORIZATION")
		s.permitOnly(s.group, append(toPlan, acl{"WRITE", "topic", s.journal()}))
		s.Apply().Fails(s.named(`READ on group "GROUP"`))
		s.expectStarts(offsets{"ORDERS:0": 50})
	})

	t.Run("without the state topic an idle group is replayed and undone with no word of exactness", func(t *testing.T) {
		s := b.restrictedStory(t).reset("topics = { ORDERS = { to_offset = 70 } }\ntrigger = \"INC-1\"")
		s.kafka.Consume(t, s.group, s.orders, 50)
		s.permitOnly(s.group, documented["Reset offsets"])
		require.NotRegexp(t, "(?i)exact|share_group_state|up to", s.Apply().Exits(0).Warns("30 to replay, 0 to skip").Output)
		s.undo("INC-1").Apply().Exits(0)
		s.expectStarts(offsets{"ORDERS:0": 100})
	})

	t.Run("a refresh that is denied the exact states warns, and judges the rest", func(t *testing.T) {
		s := b.restrictedStory(t).reset(`topics = { "ORDERS" = { to_offset = 10 } }`)
		s.permitOnly(s.group, documented["Reset offsets"])
		s.Apply().Exits(0)
		s.kafka.SetOffsets(t, s.group, s.orders, 5)
		s.exact().Plan().Exits(0).Warns(`READ on topic "__share_group_state"`).Warns("rewound")
	})

	t.Run("a denied refresh warns, and changes nothing but to say so", func(t *testing.T) {
		s := b.restrictedStory(t).reset(`topics = { "ORDERS" = { to_offset = 10 } }`)
		s.permitOnly(s.group, documented["Reset offsets"])
		s.Apply().Exits(0)
		before := s.results()

		s.permitOnly(s.group, nil)
		s.Plan().Exits(0).Warns(s.named(`DESCRIBE on `))
		s.Apply("-refresh-only").Exits(0)
		before.Drift = findings{"*": {"not_checked"}}
		require.Equal(t, before, s.results())
	})
}
