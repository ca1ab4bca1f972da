package provider_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/terraform"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"
	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

func TestAResetReplaysExactlyOnce(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 0)
	s.kafka.Consume(t, s.group, s.orders, 100)
	key := s.orders + ":0"
	config := s.config(resetBlock(`topics = { ORDERS = { offsets = { 0 = 40 } } }`))

	resource.Test(t, resource.TestCase{
		ProtoV6ProviderFactories: inProcess,
		Steps: []resource.TestStep{
			{
				Config: config,
				ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{
					plancheck.ExpectUnknownValue(resetAddress, tfjsonpath.New("outcomes")),
				}},
				ConfigStateChecks: []statecheck.StateCheck{
					statecheck.ExpectKnownValue(resetAddress, tfjsonpath.New("complete"), knownvalue.Bool(true)),
					statecheck.ExpectKnownValue(resetAddress, tfjsonpath.New("outcomes").AtMapKey(key), knownvalue.StringExact("succeeded")),
					statecheck.ExpectKnownValue(resetAddress, tfjsonpath.New("start_offsets").AtMapKey(key), knownvalue.Int64Exact(40)),
					statecheck.ExpectKnownValue(resetAddress, tfjsonpath.New("previous_offsets").AtMapKey(key), knownvalue.Int64Exact(100)),
				},
			},
			{
				PreConfig: func() {
					require.Equal(t, kafkatest.Received{key: kafkatest.Span(40, 99)}, s.kafka.Drain(t, s.group, s.orders, 60))
				},
				Config:           config,
				ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{plancheck.ExpectEmptyPlan()}},
			},
		},
		CheckDestroy: func(*terraform.State) error {
			s.expectWrites(counts{"ORDERS:0": 1})
			return nil
		},
	})
}

func TestOnlyANewTriggerWritesAgain(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100, 100)
	s.seed(s.payments, 0)
	s.reset(`
		topics  = { ORDERS = { to_offset = 40, partitions = [0, 1] }, PAYMENTS = { to = "latest" } }
		trigger = "INC-1"`).Apply().Exits(0)
	once := counts{"ORDERS:0": 1, "ORDERS:1": 1, "PAYMENTS:0": 1}
	s.expectWrites(once)

	// Consumption, growth, a member, another spelling, guards and a removed trigger.
	s.kafka.Consume(t, s.group, s.orders, 120)
	s.kafka.GrowTopic(t, s.payments, 2)
	member := s.kafka.Join(t, s.group, s.orders)
	s.reset(`
		topics     = { PAYMENTS = { to = "latest" }, ORDERS = { offsets = { 1 = 40, 0 = 40 } } }
		max_replay = 0
		timeouts { update = "1m" }`).Apply().Exits(0)
	s.expectWrites(once)

	// A removed topic is remembered.
	s.reset(`topics = { ORDERS = { to_offset = 40 } }`).Apply().Exits(0)
	s.expectOutcomes(texts{"ORDERS:0": "succeeded", "ORDERS:1": "succeeded"})
	s.reset(`
		topics  = { ORDERS = { to_offset = 40 }, PAYMENTS = { to = "latest" } }
		trigger = "INC-1"`).Apply().Exits(0).Warns(s.named("Not reset again: PAYMENTS:0"), "change trigger")
	s.expectWrites(once)

	member.Leave()
	changed := `topics = { ORDERS = { offsets = { 0 = 40, 1 = 39 } }, PAYMENTS = { to = "latest" } }`
	s.reset(changed).Apply().Fails(s.named("ORDERS:1 cannot be reset"), "to_offset = 40", "set trigger")
	s.expectWrites(once)

	s.reset(changed + "\n" + `trigger = "INC-2"`).Apply().Exits(0)
	s.expectWrites(counts{"ORDERS:0": 2, "ORDERS:1": 2, "PAYMENTS:0": 2, "PAYMENTS:1": 1})
	s.Plan().Quiet()
}

func TestResetConsumeResetConsume(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	for _, offset := range []int64{70, 20} {
		s.reset(fmt.Sprintf("topics = { ORDERS = { to_offset = %d } }\ntrigger = %[1]d", offset)).Apply().Exits(0)
		require.Equal(t, kafkatest.Received{s.orders + ":0": kafkatest.Span(offset, 99)}, s.kafka.Drain(t, s.group, s.orders, int(100-offset)))
	}
}

func TestAfterADeleteTheGroupStartsWhereItsSettingSays(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.kafka.CreateTopic(t, s.payments, 1, 0)
	s.kafka.SetGroupConfig(t, s.group, "share.auto.offset.reset", "earliest")

	s.reset(`topics = { ORDERS = { delete = true }, PAYMENTS = { delete = true } }`).Apply().Exits(0)
	s.expectOutcomes(texts{"ORDERS": "succeeded", "PAYMENTS": "succeeded"})
	require.Equal(t, s.named("ORDERS,0,100\n"), s.results().RollbackCSV)
	require.Equal(t, kafkatest.Received{s.orders + ":0": kafkatest.Span(0, 99)}, s.kafka.Drain(t, s.group, s.orders, 100))
	s.Plan("-refresh-only").Quiet()
	s.expectWrites(counts{"ORDERS": 1})
}

func TestTheCheckReportsEveryProblemAndWritesNothing(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 0, 0)
	s.kafka.DeleteRecords(t, s.orders, 1, 20)
	s.kafka.Join(t, s.group, s.orders)
	s.reset(`topics = {
		ORDERS   = { offsets = { 0 = 900, 1 = 19, 7 = 0 } }
		PAYMENTS = { to = "earliest" }
	}`)

	s.Plan().Exits(2).Warns("cannot be reset: it has 1 member").Warns(s.named(`Topic "PAYMENTS" cannot be reset`))
	result := s.Apply().
		Fails(s.named("ORDERS:0 was not reset: offset 900 is past the end of the log"), "offsets 0 to 100", `out_of_range = "clamp"`, "Nothing was written").
		Fails(s.named("ORDERS:1 was not reset: offset 19 is before the start of the log"), "offsets 20 to 100").
		Fails(s.named("ORDERS:7 was not reset: UNKNOWN_TOPIC_OR_PARTITION"), "partitions 0 to 1").
		Fails(s.named(`Topic "PAYMENTS" was not reset`), "does not exist").
		Fails("it has 1 member", kafkatest.MemberClientID, "127.0.0.1")
	require.Contains(t, result.Find("error", s.payments).Snippet.Code, s.payments, "the error points at its topic")
	require.Nil(t, s.Instance(resetAddress))
	s.expectWrites(counts{})
}

func TestAGroupIsCreatedOnlyWhenAsked(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 100)
	topics := `topics = { ORDERS = { offsets = { 0 = 100 } } }`

	s.reset(topics).Apply().Fails("does not exist", "create_group = true")
	s.reset(`all_topics = { delete = true }`).Apply().Fails("does not exist")
	mistyped := s.reset(`all_topics = { to = "earliest" }`).Apply().Fails("does not exist")
	require.NotContains(t, mistyped.Output, "selects nothing")
	s.expectStarts(offsets{})

	s.reset(topics + "\ncreate_group = true").Apply().Exits(0).Warns(s.named("There is no undo for ORDERS:0"))
	require.EqualValues(t, 100, s.kafka.StartOffsets(t, s.group)[s.orders+":0"])
	require.Empty(t, s.results().PreviousOffsets)
}

func TestAConsumerGroupIsNotReset(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 10)
	s.kafka.Commit(t, s.group, s.orders, 5)
	s.reset("topics = { ORDERS = { to = \"earliest\" } }\ncreate_group = true").Apply().Fails("it is a consumer group", "from_group")
}

func TestAnEmptySelectionResetsNothing(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 10)
	s.reset(`
		topics     = { ORDERS = { to = "earliest", partitions = [] }, PAYMENTS = { offsets = {} } }
		all_topics = { to = "earliest", partitions = [] }`).Apply().Quiet()
	s.reset(`topics = {}`).Apply().Quiet()
	require.True(t, s.results().Complete)
	require.Empty(t, s.kafka.Requests(kafkatest.FindCoordinator, s.group))
}

func TestUnknownValuesPlanAndDoNotWriteAgain(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100, 0)
	s.seed(s.payments, 0)
	configure := func(revision int) {
		s.WriteFile("main.tf", s.named(fmt.Sprintf(`
			resource "terraform_data" "late" {
			  triggers_replace = %d
			  input = { group = "GROUP", offset = 40, trigger = "INC-1", to = "latest", topics = { PAYMENTS = { to = "latest" } }, partitions = [0] }
			}
			locals { late = terraform_data.late.output }

			resource "share_group_offset_reset" "test" {
			  group_id   = local.late.group
			  topics     = { ORDERS = { offsets = { 0 = local.late.offset } } }
			  trigger    = local.late.trigger
			  max_replay = local.late.offset + 20
			}
			resource "share_group_offset_reset" "whole_map" {
			  group_id = "GROUP"
			  topics   = local.late.topics
			}
			resource "share_group_offset_reset" "nested" {
			  group_id = "GROUP"
			  topics   = { ORDERS = { to = local.late.to, partitions = [local.late.partitions[0] + 1] } }
			}
			data "share_group_offsets" "test" {
			  groups = { GROUP = { partitions = { ORDERS = local.late.partitions } } }
			}`, revision)))
	}
	for revision := range 2 {
		configure(revision)
		s.Apply().Exits(0).Warns("No preview", "not known until apply")
		s.expectWrites(counts{"ORDERS:0": 1, "ORDERS:1": 1, "PAYMENTS:0": 1})
	}
	s.Plan().Quiet()
}

func TestAnUnknownProviderBlockPlansWithoutDialling(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{})
	s.seed(s.orders, 100)
	s.WriteFile("provider.tf", fmt.Sprintf(`
		resource "terraform_data" "cluster" { input = %q }
		provider "share" {
		  bootstrap_servers = [terraform_data.cluster.output]
		  tls_enabled       = false
		}`, s.kafka.Bootstrap()))
	s.WriteFile("data.tf", s.named(`data "share_group_offsets" "test" { groups = { GROUP = {} } }`))

	s.reset(`topics = { ORDERS = { to_offset = 40 } }`).Plan().Exits(2).Warns("No preview").Warns("Kafka was not read", "depends_on")
	require.Zero(t, s.kafka.Connections().Total)
	s.Apply().Exits(0)
	s.expectStarts(offsets{"ORDERS:0": 40})
}

func TestAnotherBootstrapListIsTheSameCluster(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{Brokers: 3})
	s.seed(s.orders, 100)
	s.reset(`topics = { ORDERS = { to_offset = 40 } }`).Apply().Exits(0)

	s.WriteFile("provider.tf", `provider "share" { tls_enabled = false }`)
	s.Env = []string{"KAFKA_BOOTSTRAP_SERVERS=" + s.kafka.Addresses()[2]}
	s.Plan().Quiet()
	s.Plan("-refresh-only").Quiet()
}

func TestResetsOfOneGroupTakeTurns(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 50)
	s.WriteFile("main.tf", s.named(resetBlock("count = 4\ntrigger = count.index\ntopics = { ORDERS = { shift_by = -10 } }")))
	s.Apply().Exits(0)
	s.expectStarts(offsets{"ORDERS:0": 10})
}

func TestStateFromTheFirstReleaseOpensAndWritesNothing(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{})
	for _, name := range []string{"main.tf", "terraform.tfstate"} {
		text, err := os.ReadFile(filepath.Join("testdata", "state-v1", name+".txt"))
		require.NoError(t, err)
		s.WriteFile(name, string(text))
	}
	before := s.results()

	s.Plan("-refresh=false").Exits(2).Warns("payments:0 is held")
	s.Apply().Fails("payments:0 is held").Warns("cluster_changed")
	after := s.results()
	after.Drift = before.Drift
	require.Equal(t, before, after)
	require.Empty(t, s.kafka.Requests(kafkatest.Alter, ""))
}

func TestALostRecordNeverCausesAWrite(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.reset(`topics = { ORDERS = { to_offset = 40 } }`).Apply().Exits(0)
	s.WriteFile("terraform.tfstate", regexp.MustCompile(`"private": ?"[^"]*"`).ReplaceAllString(s.StateText(), `"private": null`))

	s.Plan().Exits(0).Warns("record cannot be read")
	s.reset("topics = { ORDERS = { to_offset = 40 } }\nmax_skip = 1000").Apply().Fails("record cannot be read", "terraform state rm")
	s.expectWrites(counts{"ORDERS:0": 1})

	s.Run("state", "rm", resetAddress).Exits(0)
	s.Apply().Fails("has been reset before", "remove the block")
	s.expectWrites(counts{"ORDERS:0": 1})
}

func TestTheTypesOfTargetsNeverConfuseTerraform(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	configure := func(revision int, partitions, more string) *story {
		s.WriteFile("late.tf", fmt.Sprintf("resource \"terraform_data\" \"late\" {\n triggers_replace = %d\n input = 40\n}", revision))
		return s.reset(fmt.Sprintf("topics = { ORDERS = { to_offset = terraform_data.late.output, partitions = %s } }\n%s", partitions, more))
	}
	configure(1, "[0]", "").Apply().Exits(0)
	configure(1, "toset([0])", "").Apply().Quiet()
	s.Plan().Quiet()
	configure(2, "toset([0])", "").Apply().Exits(0)

	configure(2, "[0]", `all_topics = false ? { to = "earliest" } : null`).Apply().Exits(0)
	s.Plan().Quiet()
	configure(2, "toset([0])", "").Apply().Exits(0)
	s.Plan().Quiet()
	s.expectWrites(counts{"ORDERS:0": 1})
}

func TestATopicWithAnUnknownTargetCanJoinARunThatHasWritten(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.seed(s.payments, 100)
	s.reset("topics = { ORDERS = { to_offset = 40 } }\n" + incident1).Apply().Exits(0)

	s.WriteFile("late.tf", `resource "terraform_data" "late" { input = 30 }`)
	s.reset("topics = { ORDERS = { to_offset = 40 }, PAYMENTS = { to_offset = terraform_data.late.output, partitions = [0] } }\n" + incident1)
	s.Apply().Exits(0)
	s.expectWrites(counts{"ORDERS:0": 1, "PAYMENTS:0": 1})
	s.expectStarts(offsets{"ORDERS:0": 40, "PAYMENTS:0": 30})
}

func TestAnAcceptedDoubtIsNotWrittenAgainByAReplacementWithoutARefresh(t *testing.T) {
	s := newStory(t).withoutJournal()
	s.seed(s.orders, 100)
	s.inject(kafkatest.Alter, 1, kafkatest.DropRequest)
	s.reset(replayAll).Apply().Fails("may or may not")
	s.untaint().reset(replayAll + `resolve = { "ORDERS:0" = "accept" }`).Apply().Exits(0)

	s.Apply("-refresh=false", "-replace="+resetAddress).Fails("cannot be replaced")
	s.expectWrites(counts{})
}

func TestAReplacementAdoptsWhatTheJournalHasAsAccepted(t *testing.T) {
	s := newStory(t).journaled()
	s.seed(s.orders, 100)
	s.seed(s.payments, 100)
	s.withoutPayments(replayAll).Exits(1)
	s.untaint().reset(replayAll + `resolve = { "PAYMENTS:0" = "accept" }`).Apply().Exits(0)

	s.Apply("-refresh=false", "-replace="+resetAddress).Exits(0)
	s.expectOutcomes(texts{"ORDERS:0": "succeeded", "PAYMENTS:0": "accepted"})
	s.expectWrites(counts{"ORDERS:0": 1})
}
