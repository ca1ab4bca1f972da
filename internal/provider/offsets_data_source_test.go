package provider_test

import (
	"slices"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

type offsetsState struct {
	Complete bool `json:"complete"`
	Results  map[string]struct {
		ErrorCode  *string  `json:"error_code"`
		TotalLag   *int64   `json:"total_lag"`
		Drift      findings `json:"drift"`
		Partitions map[string]struct {
			StartOffset *int64  `json:"start_offset"`
			Lag         *int64  `json:"lag"`
			ErrorCode   *string `json:"error_code"`
		} `json:"partitions"`
	} `json:"results"`
	Logs map[string]offsets `json:"logs"`
}

// query makes the configuration one data source.
func (s *story) query(arguments string) *story {
	s.WriteFile("main.tf", s.named("data \"share_group_offsets\" \"test\" {\n"+arguments+"\n}\n"))
	return s
}

func (s *story) offsetsRead() offsetsState {
	s.t.Helper()
	return clitest.Attributes[offsetsState](s.Workspace, "share_group_offsets.test")
}

func TestEachGroupIsReadWithItsSelection(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 0, 40)
	s.kafka.Consume(t, s.group, s.orders, 160)
	s.kafka.Produce(t, s.orders, 1, 5)
	s.kafka.SetOffsets(t, s.group+"-some", s.orders, 7, 8)
	expect := func(want knownvalue.Check, group string, steps ...string) statecheck.StateCheck {
		at := tfjsonpath.New("results").AtMapKey(s.named(group))
		for _, step := range steps {
			at = at.AtMapKey(s.named(step))
		}
		return statecheck.ExpectKnownValue("data.share_group_offsets.test", at, want)
	}

	resource.Test(t, resource.TestCase{
		ProtoV6ProviderFactories: inProcess,
		Steps: []resource.TestStep{{
			Config: s.config(`data "share_group_offsets" "test" {
			  groups = {
			    GROUP      = {}
			    GROUP-some = { partitions = { ORDERS = [1] } }
			    GROUP-none = { partitions = {} }
			    GROUP-typo = {}
			    GROUP-new  = { partitions = { ORDERS = [0] } }
			  }
			}`),
			ConfigStateChecks: []statecheck.StateCheck{
				statecheck.ExpectKnownValue("data.share_group_offsets.test", tfjsonpath.New("complete"), knownvalue.Bool(true)),
				statecheck.ExpectKnownValue("data.share_group_offsets.test", tfjsonpath.New("logs"), knownvalue.Null()),
				expect(knownvalue.Int64Exact(5), "GROUP", "total_lag"),
				expect(knownvalue.MapSizeExact(1), "GROUP-some", "partitions"),
				expect(knownvalue.ObjectPartial(map[string]knownvalue.Check{
					"topic": knownvalue.StringExact(s.orders), "partition": knownvalue.Int64Exact(1),
					"start_offset": knownvalue.Int64Exact(8), "error_code": knownvalue.Null(),
				}), "GROUP-some", "partitions", "ORDERS:1"),
				expect(knownvalue.MapSizeExact(0), "GROUP-none", "partitions"),
				expect(knownvalue.Null(), "GROUP-typo", "total_lag"),
				expect(knownvalue.Null(), "GROUP-new", "partitions", "ORDERS:0", "start_offset"),
				expect(knownvalue.Null(), "GROUP-new", "partitions", "ORDERS:0", "lag"),
				expect(knownvalue.Null(), "GROUP-new", "total_lag"),
			},
		}},
	})
	require.Empty(t, s.kafka.Requests(kafkatest.FindCoordinator, s.group+"-none"))
}

func TestOneFailureHidesNoOtherResult(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 40)
	s.kafka.DenyGroup(t, kadm.OpDescribe, s.group+"-denied")
	groups := "groups = { GROUP = { partitions = { ORDERS = [0, 9] } }, GROUP-denied = {} }\n"

	s.query(groups).Apply().Exits(0).
		Warns(s.named(`Group "GROUP-denied" was not read: GROUP_AUTHORIZATION_FAILED`), "DESCRIBE on group").
		Warns(s.named(`ORDERS:9 of group "GROUP" was not read: UNKNOWN_TOPIC_OR_PARTITION`))
	read := s.offsetsRead()
	require.False(t, read.Complete)
	require.Equal(t, new("GROUP_AUTHORIZATION_FAILED"), read.Results[s.group+"-denied"].ErrorCode)
	require.Equal(t, new(int64(40)), read.Results[s.group].Partitions[s.orders+":0"].StartOffset)
	require.Equal(t, new("UNKNOWN_TOPIC_OR_PARTITION"), read.Results[s.group].Partitions[s.orders+":9"].ErrorCode)
	require.Nil(t, read.Results[s.group].TotalLag)
	require.Equal(t, []string{s.orders + ":0"}, s.kafka.Requests(kafkatest.Describe, s.group)[0].Keys, "the missing partition would stall the reply")

	s.query(groups + "fail_on_error = true").Plan().Fails("GROUP_AUTHORIZATION_FAILED").Fails(s.named("ORDERS:9"))
}

func TestAPatternFindsAFleetAndItsDrift(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 2, 100)
	s.kafka.SetOffsets(t, s.group+"-fine", s.orders, 0, 100)
	s.kafka.Consume(t, s.group+"-fine", s.orders, 100)
	s.kafka.SetOffsets(t, s.group+"-losing", s.orders, 10, 100)
	s.kafka.SetOffsets(t, s.group+"-lost", s.orders, 500)
	s.kafka.SetOffsets(t, "not-"+s.group+"-", s.orders, 0)
	s.kafka.Commit(t, s.group+"-consumers", s.orders, 0)
	s.kafka.DeleteRecords(t, s.orders, 0, 30)

	s.query("group_pattern = \"^GROUP-\"\ncheck_drift = true\nsummary_only = true").Plan("-out=saved").Quiet()
	s.Apply("saved").Quiet()
	read := s.offsetsRead()
	drift := map[string]findings{}
	for id, result := range read.Results {
		drift[id] = result.Drift
		require.Nil(t, result.Partitions)
	}
	require.Equal(t, keys(s, map[string]findings{
		"GROUP-fine":   {},
		"GROUP-losing": keys(s, findings{"ORDERS:0": {"below_log_start"}}),
		"GROUP-lost":   keys(s, findings{"ORDERS:0": {"past_log_end"}, "ORDERS:1": {"no_offset"}}),
	}), drift)
	require.Equal(t, offsets{"start_offset": 30, "end_offset": 100}, read.Logs[s.orders+":0"])

	lookups := 0
	for _, request := range s.kafka.Requests(kafkatest.ListOffsets, "") {
		if slices.Contains(request.Keys, s.orders+":0") {
			lookups++
		}
	}
	require.Equal(t, 4, lookups, "each end of the log, before the offsets and after, for all three groups")
	require.Len(t, s.kafka.Requests(kafkatest.Describe, s.group+"-fine")[0].Groups, 1)
}

func TestABrokerThatCannotBeListedMakesAPatternIncomplete(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{Brokers: 3})
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.ListGroups, Nodes: []int32{2}, Effect: kafkatest.Reject(kerr.UnknownServerError)})
	s.query(`group_pattern = ""`).Apply().Exits(0).Warns("broker 2 could not be listed")
	require.False(t, s.offsetsRead().Complete)
}

func TestAnExpiredReadIsAnErrorWithNoResults(t *testing.T) {
	s := newStory(t)
	s.inject(kafkatest.Describe, 0, kafkatest.NewBarrier(t).HoldBefore)
	s.query("groups = { GROUP = {} }\ntimeouts { read = \"300ms\" }").Plan().Fails("did not answer within 300ms")
}

func TestOffsetsAbove2To53StayExact(t *testing.T) {
	s := newStory(t)
	const huge = 1<<53 + 1
	s.seed(s.orders, huge)
	s.query(`groups = { GROUP = {} }`).Apply().Exits(0)
	require.Equal(t, new(int64(huge)), s.offsetsRead().Results[s.group].Partitions[s.orders+":0"].StartOffset)

	s.reset(`topics = { ORDERS = { offsets = { 0 = 9007199254740995 } } }`).Apply().Fails("offset 9007199254740995 is past the end")
	s.reset(`topics = { ORDERS = { to = "latest" } }`).Apply().Exits(0)
	s.Plan().Quiet()
	require.Equal(t, keys(s, offsets{"ORDERS:0": huge}), s.results().PreviousOffsets)
	require.Equal(t, s.named("ORDERS,0,9007199254740993\n"), s.results().RollbackCSV)
}

func TestWithoutLagThereIsNoTotalAndNoFalseAlarm(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{Imitate: "4.1"})
	s.seed(s.orders, 0)
	s.kafka.Advance(t, s.group, s.orders, 0, 100)
	s.kafka.DeleteRecords(t, s.orders, 0, 100)

	s.query("groups = { GROUP = {} }\ncheck_drift = true").Apply().Quiet()
	result := s.offsetsRead().Results[s.group]
	require.Nil(t, result.Partitions[s.orders+":0"].Lag)
	require.Nil(t, result.TotalLag)
	require.Empty(t, result.Drift)
}

func TestAPatternAsksForOneGroupARequestAndNamedGroupsTravelTogether(t *testing.T) {
	s := newStory(t)
	groups := s.seedFleet(3)
	describesOf := func(selection string) int {
		before := len(s.kafka.Requests(kafkatest.Describe, ""))
		s.query(selection).Plan().Quiet()
		return len(slices.DeleteFunc(s.kafka.Requests(kafkatest.Describe, "")[before:], func(r kafkatest.Request) bool {
			return !slices.ContainsFunc(r.Groups, func(group string) bool { return slices.Contains(groups, group) })
		}))
	}
	require.Equal(t, 3, describesOf(`group_pattern = "^GROUP-"`))
	require.Equal(t, 1, describesOf("group_pattern = \"^GROUP-\"\ngroups_per_request = 3"))
	require.Equal(t, 1, describesOf(`groups = { GROUP-00 = {}, GROUP-01 = {}, GROUP-02 = {} }`))
}
