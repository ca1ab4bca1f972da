package provider_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/provider"
)

// reviewed is a plan as the review guide's scripts see it.
type reviewed struct {
	*story
	// shown stands in for terraform show, which is slow.
	shown string
}

// review saves a plan.
func (s *story) review(arguments ...string) reviewed {
	s.t.Helper()
	planned := s.Plan(append(arguments, "-out="+savedPlan)...)
	require.NotEqual(s.t, 1, planned.Code, planned)
	return s.reviewOf(s.Shell("terraform show -json " + savedPlan).Exits(0).Output)
}

func (s *story) reviewOf(shown string) reviewed {
	for _, file := range []string{"comment.sh", "check.sh", "policy.jq"} {
		s.useExample("guides/review/" + file)
	}
	return reviewed{s, shown}
}

func (r reviewed) run(script string) clitest.Result {
	r.t.Helper()
	r.WriteFile("shown.json", r.shown)
	return r.Shell("terraform() { cat shown.json; }\n" + script)
}

// check runs the policy with some more arguments.
func (r reviewed) check(arguments ...string) clitest.Result {
	r.t.Helper()
	return r.run(strings.Replace(r.ReadFile("check.sh"), " -f ", " "+strings.Join(arguments, " ")+" -f ", 1))
}

func (r reviewed) passes() reviewed {
	r.t.Helper()
	require.Empty(r.t, r.check().Exits(0).Output)
	return r
}

func (r reviewed) isRefused(address, why string, arguments ...string) reviewed {
	r.t.Helper()
	require.Equal(r.t, address+": "+why+"\n", r.check(arguments...).Exits(1).Output)
	return r
}

func (r reviewed) comment() string {
	r.t.Helper()
	r.run(r.ReadFile("comment.sh")).Exits(0)
	return r.ReadFile("comment.md")
}

func (r reviewed) says(texts ...string) reviewed {
	r.t.Helper()
	comment := r.comment()
	for _, text := range texts {
		require.Contains(r.t, comment, r.named(text))
	}
	return r
}

func TestTheReviewGuide(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 50)
	s.kafka.CreateTopic(t, s.payments, 101, 0)

	s.reset(shiftBack).review().isRefused(resetAddress, "its offsets are not pinned").says("not pinned")
	s.pinned(`topics = { ORDERS = { to = "latest" } }`, "").review().isRefused(resetAddress, "it skips up to 50 offsets")
	s.pinned(`topics = { ORDERS = { delete = true } }`, "").review().isRefused(resetAddress, "what it skips cannot be measured")
	s.pinned(`topics = { PAYMENTS = { to = "latest" } }`, "").review().isRefused(resetAddress, "it writes 101 partitions")
	s.WriteFile("late.tf", `resource "terraform_data" "late" {}`)
	s.pinned(shiftBack+"depends_on = [terraform_data.late]", "").review().isRefused(resetAddress, "its offsets are not pinned").says("not pinned")

	s.pinned(shiftBack, "").review().passes().says("| `ORDERS:0` | 50 | 20 |").isRefused(resetAddress, "it replays up to 30 offsets", "--argjson max_replay 29")
	s.applySaved().Exits(0)

	s.kafka.Consume(t, s.group, s.orders, 80)
	for _, arguments := range []string{"", "max_skip = 5"} {
		require.Empty(t, s.pinned(shiftBack, arguments).review().passes().comment(), "a finished reset has nothing to review")
	}
}

func TestTheReviewOfARetryIsOfWhatIsLeftToWrite(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.seed(s.payments, 50)
	s.pinned(`topics = { ORDERS = { to_offset = 90 }, PAYMENTS = { to = "latest" } }`, "")
	require.NotContains(t, s.review().comment(), "has run before")
	s.kafka.DenyTopic(t, kadm.OpRead, s.payments)
	s.applySaved().Exits(1)
	s.kafka.Produce(t, s.payments, 0, 25)

	s.review().says("It will now write only `"+`{"PAYMENTS:0":100}`).isRefused(resetAddress, "it skips up to 50 offsets")
}

func TestTheReviewOfAFleetAndARestore(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 2200)
	groups := []string{s.group + "-a", s.group + "-b"}
	for _, group := range groups {
		s.kafka.SetOffsets(t, group, s.orders, 100)
	}
	restorer := s.backUp()
	s = s.otherPipeline()
	drop := s.fleet(ofTheStory+`all_topics = { to = "latest" }`, incident1).review()
	drop.isRefused(fleetAddress, "it skips up to 4200 offsets").says(fleetAddress, "`GROUP-a`", "4200")
	drop.check(fmt.Sprintf(`--argjson approved '[%q]'`, fleetAddress)).Exits(0)

	s.fleet(backTo40, incident1).review().passes().says("`GROUP-b`")
	s.kafka.Consume(t, groups[0], s.orders, 10)
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Alter, Group: groups[1], Times: 1, Effect: kafkatest.Reject(kerr.GroupAuthorizationFailed)})
	s.applySaved().Exits(1)
	s.review().passes().says("has run before")
	s.applySaved().Exits(0)
	require.Empty(t, s.fleet(backTo40, incident1+"max_skip = 9").review().passes().comment(), "a finished fleet has nothing to review")

	restorer.fleet(theBackup, `trigger = "INC-2"`).review().isRefused(fleetAddress, "it skips up to 120 offsets").says("`GROUP-a`")
	s.expectFleetWrites(groups, 1)
}

// The run keeps its first offsets, so a new plan that skips nothing must not speak for it.
func TestTheReviewOfAFleetsRetryDoesNotTrustItsNewPlan(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 90)
	groups := []string{s.group + "-a", s.group + "-b"}
	for _, group := range groups {
		s.kafka.SetOffsets(t, group, s.orders, 50)
	}
	const copied = ofTheStory + "all_topics = { from_group = \"GROUP\" }\ndirection = \"forward_only\"\n"
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Alter, Group: groups[1], Times: 1, Effect: kafkatest.Reject(kerr.GroupAuthorizationFailed)})
	s.fleet(copied+"allow_active_source = true", incident1).Apply().Exits(1)
	s.kafka.SetOffsets(t, s.group, s.orders, 50)

	const uncounted = "what it writes cannot be measured"
	s.review().says("has run before").isRefused(fleetAddress, uncounted)
	s.fleet(ofTheStory+"all_topics = { from_group = \"GROUP\" }\nallow_active_source = true", incident1+"max_skip = 80").review().isRefused(fleetAddress, "it skips up to 80 offsets")
	s.fleet(copied+"allow_active_source = true", incident1).Shell("rm terraform.tfstate").Exits(0)
	s.review().says("has run before").isRefused(fleetAddress, uncounted)
	s.applySaved().Exits(0)
	require.Equal(t, map[int64]int{90: 2}, s.expectFleetWrites(groups, 1))
}

func TestTheReviewOfARedriveAndAGroup(t *testing.T) {
	const redriveAddress = "share_redrive.test"
	s := newRedriveStory(t).withFinished(1).withLetters(0, 7, 8)
	s.kafka.CreateTopic(t, s.payments, 1, 10)
	s.WriteFile("group.tf", s.named(groupBlock(`"GROUP-new"`, `start_at = { PAYMENTS = "latest" }`+"\ndelete_on_destroy = true")))
	s.redrive(fromTheLetters, incident1).review().passes().
		says("| 2 | 7 to 8 |", `"GROUP-new"`, `{"PAYMENTS":"latest"}`).
		isRefused(redriveAddress, "it replays up to 2 offsets", "--argjson max_replay 1")
	s.applySaved().Exits(0)

	replaced := s.review("-replace="+groupAddress).isRefused(groupAddress, "it deletes the group, with its unfinished records").says("It deletes group")
	require.NotContains(t, replaced.comment(), redriveAddress)
}

func TestTheReviewOfAnActionOnTerraform114(t *testing.T) {
	needsCLI(t, "1.14.0", false)
	s := newStory(t)
	s.seed(s.orders, 50)
	const address = "action.share_group_offset_reset.replay"
	review := func(selection, arguments string) reviewed {
		s.WriteFile("main.tf", s.named(planBlock(selection)+
			"action \"share_group_offset_reset\" \"replay\" {\n config {\n plan = data.share_group_offset_plan.test.plan\n"+arguments+"\n}\n}"))
		return s.review(invoke)
	}
	review(`topics = { ORDERS = { to = "latest" } }`, "").isRefused(address, "it skips up to 50 offsets").says("| `ORDERS:0` | 50 | 100 |")
	review(shiftBack, incident1).isRefused(address, "what it skips cannot be measured")
	review(shiftBack, incident1+"max_skip = 0").passes()
}

// A resource or an action that is added to the provider fails here until the scripts know it.
func TestTheReviewKnowsEachTypeThatWritesAndNoOther(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{})
	schemas, err := provider.NewServer("test").GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	require.NoError(t, err)
	const (
		unknown  = `"change": {"actions": ["create"], "after": {}, "after_unknown": {"complete": true, "start_at": true, "start_offsets": true}}`
		resource = `{"planned_values": {}, "resource_changes": [{"address": "a", "mode": "managed", "type": %q, ` + unknown + `}]}`
		action   = `{"planned_values": {}, "action_invocations": [{"address": "a", "type": %q, "config_values": {}}]}`
		notKnown = "this policy does not know its type"
	)
	for shown, types := range map[string][]string{resource: slices.Collect(maps.Keys(schemas.ResourceSchemas)), action: slices.Collect(maps.Keys(schemas.ActionSchemas))} {
		for _, name := range types {
			refusal := s.reviewOf(fmt.Sprintf(shown, name)).says("` a `").check().Exits(1).Output
			assert.NotContains(t, refusal, notKnown, name)
		}
		s.reviewOf(fmt.Sprintf(shown, "share_future")).isRefused("a", notKnown).says("` a `")
		require.Empty(t, s.reviewOf(fmt.Sprintf(shown, "other_thing")).passes().comment())
	}

	s.reviewOf(`{"planned_values": {}, "deferred_changes": [{"resource_change": {"address": "a", "type": "share_redrive"}}]}`).isRefused("a", "it is deferred")
	for _, shown := range []string{"", `{"values": {}}`, `{"planned_values": {}, "errored": true}`} {
		s.reviewOf(shown).check().Exits(1)
	}
	s.Shell(s.ReadFile("check.sh")).Exits(1) // There is no saved plan.
}
