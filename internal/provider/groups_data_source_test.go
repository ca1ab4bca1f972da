package provider_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// groupListing is share_groups in the state file.
type groupListing struct {
	Complete bool `json:"complete"`
	Groups   map[string]struct {
		State       string `json:"state"`
		Coordinator *int32 `json:"coordinator"`
		Members     []struct {
			MemberID   string   `json:"member_id"`
			ClientID   string   `json:"client_id"`
			Host       string   `json:"host"`
			Assignment []string `json:"assignment"`
		} `json:"members"`
		ErrorCode string `json:"error_code"`
	} `json:"groups"`
}

func (s *story) listing(name string) groupListing {
	s.t.Helper()
	return clitest.Attributes[groupListing](s.Workspace, "share_groups."+name)
}

func (l groupListing) states() texts {
	states := texts{}
	for id, group := range l.Groups {
		states[id] = group.State
	}
	return states
}

func TestShareGroupsAreListedWithTheirMembers(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 0, 0)
	idle := s.group + "-idle"
	s.kafka.SetOffsets(t, idle, s.orders, 0)
	s.kafka.Commit(t, s.group+"-classic", s.orders, 5)
	s.kafka.Join(t, s.group, s.orders)
	s.kafka.AwaitAssignment(t, s.group, 2)
	s.useExample("data-sources/share_groups/data-source.tf")
	s.WriteFile("main.tf", s.named(`
		data "share_groups" "stable" {
		  group_pattern = "^GROUP"
		  states        = ["STABLE"]
		}
		data "share_groups" "none" { states = [] }`))

	s.Apply().Quiet()

	all := s.listing("billing")
	require.True(t, all.Complete)
	require.Equal(t, texts{s.group: "Stable", idle: "Empty"}, all.states())
	busy := all.Groups[s.group]
	require.Equal(t, new(s.kafka.Coordinator(t, s.group)), busy.Coordinator)
	require.Len(t, busy.Members, 1)
	require.NotEmpty(t, busy.Members[0].MemberID)
	require.Equal(t, "127.0.0.1", busy.Members[0].Host)
	require.Equal(t, []string{s.orders + ":0", s.orders + ":1"}, busy.Members[0].Assignment)
	require.Equal(t, []string{idle}, clitest.Output[[]string](s.Workspace, "idle_groups"))
	require.Equal(t, map[string][]string{s.group: {kafkatest.MemberClientID}, idle: {}}, clitest.Output[map[string][]string](s.Workspace, "clients"))
	require.Equal(t, texts{s.group: "Stable"}, s.listing("stable").states())
	require.Empty(t, s.listing("none").Groups)
}

func TestAListingNamesWhatItCouldNotRead(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{Brokers: 2})
	s.kafka.CreateTopic(t, s.orders, 1, 0)
	var listed []string
	for i := 0; len(listed) < 3; i++ {
		id := fmt.Sprintf("fleet-%d", i)
		s.kafka.SetOffsets(t, id, s.orders, 0)
		if s.kafka.Coordinator(t, id) == 0 {
			listed = append(listed, id)
		}
	}
	healthy, broken, deleted := listed[0], listed[1], listed[2]
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.ListGroups, Nodes: []int32{1}, Effect: kafkatest.Reject(kerr.UnknownServerError)})
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.DescribeGroup, Group: broken, Effect: kafkatest.Reject(kerr.GroupAuthorizationFailed)})
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.DescribeGroup, Group: deleted, Effect: kafkatest.Reject(kerr.GroupIDNotFound)})

	s.Configure(`data "share_groups" "all" {}`).Apply().Exits(0).
		Warns("The groups of broker 1 could not be listed").
		Warns(fmt.Sprintf("Group %q was not read", broken), "DESCRIBE on group")

	all := s.listing("all")
	require.False(t, all.Complete)
	require.Equal(t, texts{healthy: "Empty", broken: "Empty"}, all.states())
	require.Equal(t, "GROUP_AUTHORIZATION_FAILED", all.Groups[broken].ErrorCode)
	require.Nil(t, all.Groups[broken].Members, "unread members are not no members")
	require.Nil(t, all.Groups[broken].Coordinator)
	require.NotNil(t, all.Groups[healthy].Members)

	s.Configure(`data "share_groups" "all" { fail_on_error = true }`).Plan().Fails("broker 1").Fails(broken)
}

func TestBadGroupArgumentsAreRefusedByValidate(t *testing.T) {
	s := newStory(t)
	s.Configure(`
		data "share_groups" "pattern" { group_pattern = "billing-(" }
		data "share_groups" "state" { states = ["Idle"] }
		resource "share_group" "blank" { group_id = " " }
		resource "share_group" "settings" {
		  group_id = "g"
		  config   = { "share.isolation.level" = null, "share.auto.offset.reset " = "latest" }
		  timeouts { delete = "-1s" }
		}`).Validate().
		Fails("group_pattern", "missing closing )").
		Fails("Idle", "Stable").
		Fails("group_id", "blank").
		Fails("share.isolation.level", "Null is not allowed").
		Fails("share.auto.offset.reset ", "end with a space").
		Fails("timeouts.delete", "negative")
}

func TestGroupTypesPlanWhileTheProviderBlockIsUnknown(t *testing.T) {
	s := newStory(t)
	s.WriteFile("provider.tf", fmt.Sprintf(`
		resource "terraform_data" "broker" { input = %q }
		provider "share" {
		  bootstrap_servers = [terraform_data.broker.output]
		  tls_enabled       = false
		}`, s.kafka.Addresses()[0]))
	s.useExample("resources/share_group/resource.tf")
	s.Configure(`data "share_groups" "all" { fail_on_error = true }`).Apply().Fails("Kafka was not read", "depends_on")

	s.Configure(`data "share_groups" "all" {}`).Apply().Exits(0).Warns("Kafka was not read")
	require.False(t, s.listing("all").Complete)
	s.expectSettings(exampleSettings)

	// A refresh without a cluster keeps the settings, and so plans no write.
	s.Apply("-replace=terraform_data.broker").Exits(0)
	require.Len(t, s.kafka.Requests(kafkatest.AlterConfigs, s.group), 2, "one validation and one write, both in the first apply")
}
