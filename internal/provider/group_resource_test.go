package provider_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/terraform"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// Every supported Kafka has these settings.
const (
	autoOffsetReset = "share.auto.offset.reset"
	lockDuration    = "share.record.lock.duration.ms"
	isolationLevel  = "share.isolation.level"
)

const (
	groupAddress = "share_group.billing"
	deletable    = "config = { \"share.auto.offset.reset\" = \"earliest\" }\ndelete_on_destroy = true"
)

// exampleSettings are those of examples/resources/share_group/resource.tf.
var exampleSettings = texts{autoOffsetReset: "earliest", lockDuration: "45000"}

func groupBlock(id, arguments string) string {
	return fmt.Sprintf("resource \"share_group\" \"billing\" {\n  group_id = %s\n%s\n}\n", id, arguments)
}

// manage makes the configuration one share_group for the story's group.
func (s *story) manage(arguments string) *story {
	s.t.Helper()
	s.WriteFile("main.tf", s.named(groupBlock(`"GROUP"`, arguments)))
	return s
}

func (s *story) expectSettings(want texts) {
	s.t.Helper()
	require.Equal(s.t, want, s.kafka.GroupConfigs(s.t, s.group), "the broker's settings")
}

func (s *story) setOutside(settings texts) {
	s.t.Helper()
	for name, value := range settings {
		s.kafka.SetGroupConfig(s.t, s.group, name, value)
	}
}

func (s *story) groupExists() bool {
	s.t.Helper()
	groups, err := s.kafka.Admin().ListGroups(s.t.Context())
	require.NoError(s.t, err)
	_, exists := groups[s.group]
	return exists
}

// Each step also fails unless the plan after it is empty.
func TestAGroupManagesItsOwnSettingsAndNoOthers(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 7)
	s.setOutside(texts{isolationLevel: "read_committed"})
	respelled := s.config(groupBlock(`"GROUP"`, `config = { "share.auto.offset.reset" = " earliest ", "share.record.lock.duration.ms" = "020000" }`))
	brokerHas := func(want texts) resource.TestCheckFunc {
		return func(*terraform.State) error {
			s.expectSettings(want)
			return nil
		}
	}
	updates := resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{plancheck.ExpectResourceAction(groupAddress, plancheck.ResourceActionUpdate)}}
	all := texts{autoOffsetReset: "earliest", lockDuration: "20000", isolationLevel: "read_committed"}

	resource.Test(t, resource.TestCase{
		ProtoV6ProviderFactories: inProcess,
		Steps: []resource.TestStep{
			{
				Config: respelled,
				Check:  brokerHas(all),
				ConfigStateChecks: []statecheck.StateCheck{statecheck.ExpectKnownValue(groupAddress, tfjsonpath.New("unmanaged_config"),
					knownvalue.MapExact(map[string]knownvalue.Check{isolationLevel: knownvalue.StringExact("read_committed")}))},
			},
			{
				PreConfig:        func() { s.setOutside(texts{lockDuration: "50000"}) },
				Config:           respelled,
				ConfigPlanChecks: updates,
				Check:            brokerHas(all),
			},
			{
				Config:           s.config(groupBlock(`"GROUP"`, `config = { "share.auto.offset.reset" = "by_duration:PT1H" }`)),
				ConfigPlanChecks: updates,
				Check:            brokerHas(texts{autoOffsetReset: "by_duration:PT1H", isolationLevel: "read_committed"}),
			},
		},
		CheckDestroy: brokerHas(texts{isolationLevel: "read_committed"}),
	})
	s.expectStarts(offsets{"ORDERS:0": 7})
}

func TestSettingsDecideWhereAGroupStartsOver(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.useExample("resources/share_group/resource.tf")
	s.useExample("resources/share_group/start-over.tf")

	s.Apply().Exits(0)

	require.Equal(t, kafkatest.Received{s.orders + ":0": kafkatest.Span(0, 99)}, s.kafka.Consume(t, s.group, s.orders, 100))
}

func TestKafkaValidatesSettingsAtPlanTime(t *testing.T) {
	s := newStory(t)
	s.WriteFile("main.tf", s.named(`
		resource "share_group" "range" {
		  group_id = "GROUP"
		  config = {
		    "share.auto.offset.reset"       = "earliest"
		    "share.record.lock.duration.ms" = "soon"
		  }
		}
		resource "share_group" "name" {
		  group_id = "GROUP-typo"
		  config   = { "share.auto.ofset.reset" = "earliest" }
		}
		resource "share_group" "valid" {
		  group_id = "GROUP"
		  config   = { "share.isolation.level" = "read_committed" }
		}`))

	plan := s.Plan().Fails(s.named(`Kafka refuses the settings of group "GROUP-typo": INVALID_CONFIG`)).Fails("soon", lockDuration)

	require.Contains(t, plan.Find("error", "soon").Snippet.Code, `"soon"`, "the error points at the setting")
	s.expectSettings(texts{})
}

func TestAValueUnknownAtPlanTimeIsValidatedBeforeItIsWritten(t *testing.T) {
	s := newStory(t)
	s.WriteFile("value.tf", `resource "terraform_data" "lock" { input = "1" }`)
	s.manage(`config = { "share.auto.offset.reset" = "earliest", "share.record.lock.duration.ms" = terraform_data.lock.output }`)

	s.Apply().Fails("Kafka refuses the settings", lockDuration)
	require.NotNil(t, s.Instance("terraform_data.lock"), "the plan passed")
	require.Nil(t, s.Instance(groupAddress))
	s.expectSettings(texts{})

	s.WriteFile("value.tf", `resource "terraform_data" "lock" { input = "45000" }`)
	s.Apply().Quiet()
	s.expectSettings(exampleSettings)
	require.False(t, s.groupExists(), "settings do not create a group")
}

func TestImportGivesAnEmptyPlanEvenBeforeTheGroupExists(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 1)
	s.kafka.Commit(t, s.group+"-classic", s.orders, 1)
	s.useExample("resources/share_group/resource.tf")
	s.useExample("resources/share_group/import-by-string-id.tf")
	s.WriteFile("other.tf", s.named(`
		resource "share_group" "other" { group_id = "GROUP-classic" }
		import {
		  to = share_group.other
		  id = "GROUP-classic"
		}`))
	s.Plan().Fails("cannot be imported", "No group has this ID").Fails("cannot be imported", "is a consumer group")

	s.WriteFile("other.tf", "")
	s.setOutside(exampleSettings)
	require.Contains(t, s.Apply().Quiet().String(), "1 imported, 0 added, 0 changed, 0 destroyed")
	s.Plan().Quiet()
	require.Empty(t, s.kafka.Requests(kafkatest.AlterConfigs, s.group))
}

func TestImportByIdentityOnTerraform114(t *testing.T) {
	needsCLI(t, "1.14.0", false)
	s := newStory(t)
	s.seed(s.orders, 0)
	s.manage("").useExample("resources/share_group/import-by-identity.tf")

	require.Contains(t, s.Apply().Quiet().String(), "1 imported, 0 added, 0 changed, 0 destroyed")
}

func TestAQueryWritesConfigurationThatImportsCleanlyOnTerraform114(t *testing.T) {
	needsCLI(t, "1.14.0", false)
	s := newStory(t)
	s.seed(s.orders, 0)
	s.setOutside(exampleSettings)
	s.kafka.SetOffsets(t, s.group+` "${odd}"`, s.orders, 0)
	s.kafka.Commit(t, s.group+"-classic", s.orders, 1)
	s.useExample("list-resources/share_group/list-resource.tfquery.hcl")

	s.Run("query", "-json", "-generate-config-out=groups.tf").Quiet()

	generated, err := os.ReadFile(filepath.Join(s.Dir, "groups.tf"))
	require.NoError(t, err)
	require.Contains(t, string(generated), lockDuration)
	require.Contains(t, s.Apply().Quiet().String(), "2 imported, 0 added, 0 changed, 0 destroyed")
}

func TestAQueryFailsRatherThanListSomeGroupsOnTerraform114(t *testing.T) {
	needsCLI(t, "1.14.0", false)
	s := newSimulatedStory(t, kafkatest.Options{Brokers: 2})
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.ListGroups, Nodes: []int32{1}, Effect: kafkatest.Reject(kerr.UnknownServerError)})
	s.useExample("list-resources/share_group/list-resource.tfquery.hcl")

	s.Run("query", "-json").Fails("The groups of broker 1 could not be listed")
}

func TestDeleteOnDestroyDeletesOnlyAnEmptyGroup(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 7)
	s.manage(deletable).Apply().Quiet()
	member := s.kafka.Join(t, s.group, s.orders)

	s.Apply("-destroy").Fails("was not deleted: NON_EMPTY_GROUP", "Stop its consumers")
	s.expectSettings(texts{autoOffsetReset: "earliest"})

	member.Leave()
	s.Apply("-destroy").Exits(0).Warns("will be deleted, with all its offsets")
	require.False(t, s.groupExists())
	s.expectStarts(offsets{})
	s.expectSettings(texts{})
}

func TestDeleteOnDestroySparesAConsumerGroup(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 1)
	s.kafka.Commit(t, s.group, s.orders, 1)

	s.manage(deletable).Apply().Exits(0).Warns("is a consumer group")
	s.Apply("-destroy").Exits(0).Warns("was not deleted", "not a share group")

	require.True(t, s.groupExists())
	require.Empty(t, s.kafka.Requests(kafkatest.DeleteGroups, s.group))
	s.expectSettings(texts{})
}

func TestOnlyAKnownNewIDReplacesAGroup(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 7)
	s.manage(deletable).Apply().Quiet()

	s.WriteFile("main.tf", s.named(`resource "terraform_data" "id" { input = "GROUP" }`+"\n"+groupBlock("terraform_data.id.output", deletable)))
	s.Apply().Fails("could be deleted by mistake")
	s.expectStarts(offsets{"ORDERS:0": 7})

	s.WriteFile("main.tf", s.named(groupBlock(`"GROUP-v2"`, deletable)))
	s.Apply().Exits(0).Warns(s.named(`Share group "GROUP" will be deleted`))
	require.False(t, s.groupExists())
	s.expectSettings(texts{})
	require.Equal(t, texts{autoOffsetReset: "earliest"}, s.kafka.GroupConfigs(t, s.group+"-v2"))
}

func TestALostReplyIsReadBackAndNeverSentAgain(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 7)
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.AlterConfigs, Group: s.group, Effect: kafkatest.ExceptValidation(kafkatest.DropReply)})
	s.manage(deletable).Apply().Quiet()
	s.expectSettings(texts{autoOffsetReset: "earliest"})

	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.DeleteGroups, Group: s.group, Times: 1, Effect: kafkatest.DropRequest})
	s.Apply("-destroy").Fails("may or may not have been deleted")
	require.Len(t, s.kafka.Requests(kafkatest.DeleteGroups, s.group), 1)
	require.True(t, s.groupExists())

	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.DeleteGroups, Group: s.group, Effect: kafkatest.DropReply})
	s.Apply("-destroy").Exits(0)
	require.Len(t, s.kafka.Requests(kafkatest.DeleteGroups, s.group), 2)
	require.False(t, s.groupExists())
}

func TestAnUnreachableClusterWarnsInAPlanAndFailsARefresh(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{})
	const quickly = "\ntimeouts { read = \"500ms\" }"
	s.manage(`config = { "share.auto.offset.reset" = "earliest" }` + quickly).Apply().Exits(0)
	s.kafka.Freeze(t, 0)

	s.Plan().Fails("could not be read", "-refresh=false")
	s.manage(`config = { "share.auto.offset.reset" = "latest" }` + quickly).Plan("-refresh=false").Exits(2).Warns("was not fully checked")

	type settings struct{ Config texts }
	require.Equal(t, texts{autoOffsetReset: "earliest"}, clitest.Attributes[settings](s.Workspace, groupAddress).Config)
}

func TestAGroupThatIsReplacedKeepsItsSettings(t *testing.T) {
	t.Parallel()
	for _, createsFirst := range []bool{false, true} {
		t.Run(fmt.Sprint("create_before_destroy=", createsFirst), func(t *testing.T) {
			s := newStory(t)
			lifecycle := fmt.Sprintf("\nlifecycle { create_before_destroy = %t }", createsFirst)
			s.manage(`config = { "share.auto.offset.reset" = "earliest", "share.isolation.level" = "read_committed" }` + lifecycle).Apply().Exits(0)
			s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.AlterConfigs, Group: s.group, Effect: kafkatest.After(func() {
				assert.Equal(t, "earliest", s.kafka.GroupConfigs(t, s.group)[autoOffsetReset], "not even for a moment")
			})})

			s.manage(`config = { "share.auto.offset.reset" = "earliest" }` + lifecycle).Apply("-replace=" + groupAddress).Exits(0)

			s.expectSettings(texts{autoOffsetReset: "earliest"})
		})
	}
}
