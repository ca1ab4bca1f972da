package provider_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

func TestASavedPlanWritesExactlyTheOffsetsThatItShowed(t *testing.T) {
	s := newStory(t)
	// Records come each 200 ms around the point two hours ago, so each moment has another answer.
	var times []time.Time
	for i := range 1000 {
		times = append(times, time.Now().Add(-2*time.Hour+time.Duration(i)*200*time.Millisecond))
	}
	s.kafka.CreateTopic(t, s.orders, 1, 0)
	s.kafka.ProduceAt(t, s.orders, 0, times...)
	s.kafka.SetOffsets(t, s.group, s.orders, 1000)
	s.seed(s.payments, 0)
	s.kafka.Consume(t, s.group, s.payments, 19)
	selection := "all_topics = { by_duration = \"2h\" }\ntopics = { PAYMENTS = { to = \"latest\" } }"

	planned := s.pinned(selection, "max_skip = 81").save()
	require.Equal(t, planned.Plan.Offsets, planned.offsetsToWrite())
	require.EqualValues(t, 81, *planned.Plan.Skipped)

	s.kafka.Produce(t, s.payments, 0, 3597)
	s.seed(s.orders+"-later", 50)
	s.kafka.GrowTopic(t, s.orders, 2)
	time.Sleep(time.Second)
	s.applySaved().Exits(0)

	s.expectWrites(counts{"ORDERS:0": 1, "PAYMENTS:0": 1})
	require.Equal(t, planned.offsetsToWrite(), s.results().StartOffsets)
	require.Subset(t, s.kafka.StartOffsets(t, s.group), planned.offsetsToWrite())
	require.EqualValues(t, 81, *s.results().Skipped)

	s.Plan().Exits(0)
	s.Apply().Exits(0)
	moved := clitest.Attributes[plannedReset](s.Workspace, "share_group_offset_plan.test").Plan
	require.Greater(t, moved.Offsets[s.orders+":0"], planned.Plan.Offsets[s.orders+":0"])
	require.Equal(t, planned, clitest.Attributes[plannedReset](s.Workspace, resetAddress))
	s.expectWrites(counts{"ORDERS:0": 1, "PAYMENTS:0": 1})
}

func TestAStalePlanIsRefused(t *testing.T) {
	t.Parallel()
	const toForty = "topics = { ORDERS = { to_offset = 40 } }"
	for name, c := range map[string]struct {
		selection, arguments string
		meanwhile            func(s *story)
		want                 string
	}{
		"the topic is created again": {toForty, "", func(s *story) {
			s.kafka.DeleteTopic(s.t, s.orders)
			s.seed(s.orders, 50)
		}, "stale, as the topic has been deleted and created again"},
		"the topic is deleted":          {toForty, "", func(s *story) { s.kafka.DeleteTopic(s.t, s.orders) }, "UNKNOWN_TOPIC_OR_PARTITION"},
		"retention passes the target":   {toForty + "\nout_of_range = \"clamp\"", "", func(s *story) { s.kafka.DeleteRecords(s.t, s.orders, 0, 45) }, "no longer in the log"},
		"the group is moved back":       {toForty, "", func(s *story) { s.kafka.SetOffsets(s.t, s.group, s.orders, 10) }, "could now skip more"},
		"the group loses its offset":    {toForty, "", func(s *story) { s.kafka.DeleteOffsets(s.t, s.group, s.orders) }, "could now skip more"},
		"the replay outgrows its guard": {toForty, "max_replay = 20", func(s *story) { s.kafka.Consume(s.t, s.group, s.orders, 50) }, "replay 60 offsets, and max_replay is 20"},
		"a member joins":                {toForty, "", func(s *story) { s.kafka.Join(s.t, s.group, s.orders) }, "it has 1 member"},
		"a consumer group commits": {`topics = { ORDERS = { from_group = "GROUP-old" } }`, "",
			func(s *story) { s.kafka.Commit(s.t, s.group+"-old", s.orders, 31) }, "the source group has moved"},
		"a share group consumes": {`topics = { ORDERS = { from_group = "GROUP-shared" } }`, "",
			func(s *story) { s.kafka.Consume(s.t, s.group+"-shared", s.orders, 5) }, "the source group has moved"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			s.seed(s.orders, 50)
			s.kafka.Commit(t, s.group+"-old", s.orders, 30)
			s.kafka.SetOffsets(t, s.group+"-shared", s.orders, 30)
			s.pinned(c.selection, c.arguments).save()
			c.meanwhile(s)
			s.applySaved().Fails(c.want, "Nothing was written")
			s.expectWrites(counts{})
		})
	}
}

func TestWithoutALagAPlanIsStaleOnceTheGroupFallsBelowItsTarget(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		meanwhile func(s *story)
		isStale   bool
	}{
		"below the target": {func(s *story) { s.kafka.SetOffsets(s.t, s.group, s.orders, 39) }, true},
		"to no offset":     {func(s *story) { s.kafka.DeleteOffsets(s.t, s.group, s.orders) }, true},
		"to the target":    {func(s *story) { s.kafka.SetOffsets(s.t, s.group, s.orders, 40) }, false},
		"not at all":       {func(*story) {}, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t).inexact()
			s.seed(s.orders, 50)
			s.inject(kafkatest.Describe, 0, kafkatest.NoLag)
			require.Nil(t, s.pinned("topics = { ORDERS = { to_offset = 40 } }", "").save().Plan.Skipped)
			c.meanwhile(s)
			if c.isStale {
				s.applySaved().Fails("could now skip more", "Nothing was written")
				s.expectWrites(counts{})
			} else {
				s.applySaved().Exits(0)
				s.expectWrites(counts{"ORDERS:0": 1})
			}
		})
	}
}

func TestAPlanFromAnotherClusterIsRefused(t *testing.T) {
	s := newStory(t)
	other := kafkatest.New(t, kafkatest.Options{})
	s.seed(s.orders, 50)
	other.CreateTopic(t, s.orders, 1, 100)
	other.SetOffsets(t, s.group, s.orders, 50)
	s.WriteFile("other.tf", strings.Replace(clitest.ProviderBlock(other), "{", "{\n  alias = \"other\"", 1))

	s.pinned("provider = share.other\ntopics = { ORDERS = { to_offset = 40 } }", "").save()
	s.applySaved().Fails("it was read from another cluster")
	s.expectWrites(counts{})
}

func TestEarliestFollowsTheStartOfTheLog(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 50)
	s.pinned(`topics = { ORDERS = { to = "earliest" } }`, "max_skip = 0").save()
	s.kafka.DeleteRecords(t, s.orders, 0, 70)
	s.applySaved().Exits(0)
	s.expectStarts(offsets{"ORDERS:0": 70})
}

func TestWhatIsFrozenInAPlanFailsItOnlyWithSomethingToWrite(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	const past = `not_after = "2020-01-01T00:00:00Z"`
	fails := func(selection, arguments, want string) {
		t.Helper()
		s.pinned(selection, arguments+"\non_failure = \"continue\"").Plan().Fails(want, "remove its block")
	}
	fails(`topics = { ORDERS = { to_offset = 900 } }`, "", "offset 900 is past the end of the log")
	fails(`topics = { PAYMENTS = { to = "latest" } }`, "", "UNKNOWN_TOPIC_OR_PARTITION")
	fails(shiftBack, "max_replay = 29", "it would replay 30 offsets")
	fails(shiftBack, past, "not_after has passed")
	s.reset(shiftBack + past).Plan().Exits(2).Warns("not_after has passed")
	s.Apply().Fails("not_after has passed", "Nothing was written")

	member := s.kafka.Join(t, s.group, s.orders)
	s.pinned(shiftBack, "").Plan().Exits(2).Warns("it has 1 member")
	member.Leave()
	s.Apply().Exits(0)

	s.kafka.DeleteTopic(t, s.orders)
	s.pinned(shiftBack, past+"\nmax_replay = 0").Apply().Exits(0)
	s.Plan().Exits(0)
	s.Apply("-destroy").Exits(0)
	s.expectWrites(counts{"ORDERS:0": 1})
}

func TestASavedPlanExpiresAtNotAfter(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.pinned(shiftBack, "").save() // The first command is the slow one.
	deadline := time.Now().Add(8 * time.Second)
	s.pinned(shiftBack, fmt.Sprintf("not_after = %q", deadline.Format(time.RFC3339Nano))).save()
	time.Sleep(time.Until(deadline))
	s.applySaved().Fails("not_after has passed", "Nothing was written")
	s.expectWrites(counts{})
}

func TestAfterAFailedFirstApplyWillWriteHasOnlyTheRest(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.seed(s.payments, 50)
	s.seed(s.orders+"-old", 50)
	selection := `topics = { ORDERS = { shift_by = -30 }, PAYMENTS = { to = "latest" }, ORDERS-old = { delete = true } }`

	first := s.pinned(selection, "").save()
	require.Equal(t, keys(s, map[string]*int64{"ORDERS:0": new(int64(70)), "PAYMENTS:0": new(int64(100)), "ORDERS-old": nil}), first.WillWrite)
	require.Equal(t, []string{s.orders + "-old"}, first.Plan.Deletes)
	require.Nil(t, first.Plan.Skipped, "a delete cannot be measured")
	grant := s.kafka.DenyTopic(t, kadm.OpRead, s.payments)
	s.applySaved().Exits(1)
	grant()

	// The retry keeps its first offset, and the guards count it beside the 30 that the run has replayed.
	s.kafka.Produce(t, s.payments, 0, 25)
	s.kafka.DeleteRecords(t, s.orders, 0, 60)
	s.pinned(selection, "max_replay = 29").Plan().Fails("it would replay 30 offsets")
	retry := s.pinned(selection, "max_skip = 50\nmax_replay = 30").save()
	require.Equal(t, keys(s, offsets{"PAYMENTS:0": 100}), retry.offsetsToWrite())
	require.Contains(t, retry.Plan.Problems, s.orders+":0")
	s.applySaved().Exits(0)

	idle := s.pinned(selection, "max_skip = 7").save()
	require.Equal(t, plannedReset{retry.Plan, map[string]*int64{}}, idle)
	s.applySaved().Exits(0)
	s.reset(selection).Apply().Exits(0)
	require.Nil(t, clitest.Attributes[plannedReset](s.Workspace, resetAddress).WillWrite)
	s.expectWrites(counts{"ORDERS:0": 1, "PAYMENTS:0": 1, "ORDERS-old": 1})
}

func TestAResetThatAnotherPipelineFinishedAfterThePlanIsAdopted(t *testing.T) {
	s := newStory(t).journaled()
	s.seed(s.orders, 100)
	const arguments = "trigger = \"INC-1\"\nmax_replay = 30\n"
	s.pinned(shiftBack, arguments).save()
	other := s.otherPipeline().pinned(shiftBack, arguments)
	other.Apply().Exits(0)

	s.applySaved().Exits(0).Warns("Not written again")
	require.Equal(t, other.results(), s.results())
	s.Plan().Exits(0)

	// What the journal has settled is nothing to write, so neither a guard nor the time refuses it.
	s.loseState().pinned(shiftBack, "trigger = \"INC-1\"\nmax_replay = 0\nnot_after = \"2020-01-01T00:00:00Z\"").Apply().Exits(0)
	s.expectWrites(counts{"ORDERS:0": 1})
}

func TestARetryThatThePlanDidNotKnowOfIsNotWrittenAtAnotherOffset(t *testing.T) {
	s := newStory(t).journaled()
	s.seed(s.orders, 50)
	const selection, trigger = `all_topics = { to = "latest" }`, "trigger = \"INC-1\"\n"
	s.inject(kafkatest.Alter, 1, kafkatest.Reject(kerr.UnknownServerError))
	s.pinned(selection, trigger).Apply().Exits(1)
	s.kafka.Produce(t, s.orders, 0, 5)

	grant := s.kafka.DenyTopic(t, kadm.OpRead, s.journal())
	s.loseState().pinned(selection, trigger+`resolve = { "ORDERS:0" = "retry" }`)
	require.Equal(t, keys(s, offsets{"ORDERS:0": 105}), s.save().offsetsToWrite())
	grant()
	s.applySaved().Fails("a write that the plan did not know of")
	s.expectWrites(counts{})

	require.Equal(t, keys(s, offsets{"ORDERS:0": 100}), s.save().offsetsToWrite())
	s.applySaved().Exits(0)
	s.expectStarts(offsets{"ORDERS:0": 100})
}

func TestAPlanWhoseJournalIsGoneIsOurErrorAndNotTerraforms(t *testing.T) {
	s := newStory(t).journaled()
	s.seed(s.orders, 50)
	s.refused(incident)
	s.pinned(shiftBack, `trigger = "INC-1"`).save()
	s.kafka.DeleteTopic(t, s.journal())
	s.applySaved().Fails("The offsets to write cannot be planned", "no longer has the records", "plan again")
	s.expectWrites(counts{})
}

func TestAReleasedResetMovesToThePinnedFormWithNoWrite(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"finished", "all-topics", "delete"} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t).openReleased("record-format-1/" + name)
			before, released := s.results(), s.ReadFile("main.tf")
			selection := regexp.MustCompile(`(?s)(all_)?topics\s*= \{([^{}]|\{[^{}]*\})*\}`).FindString(released)
			arguments := regexp.MustCompile(`(?m)^\s*trigger\s*=.*$`).FindString(released)

			require.Equal(t, map[string]*int64{}, s.pinned(selection, arguments).save().WillWrite)
			s.applySaved().Exits(0)
			s.Plan().Exits(0)
			require.NotEmpty(t, before.RollbackCSV)
			require.Equal(t, before, s.results())
			s.expectWrites(counts{})
		})
	}
}

func TestUnknownValuesBesideAPlanNeverConfuseTerraform(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	revision := 0
	late := func(selection, arguments string) *story {
		revision++
		s.WriteFile("late.tf", fmt.Sprintf(`resource "terraform_data" "late" {
		  triggers_replace = %d
		  input            = 50
		}`, revision))
		return s.pinned(shiftBack+selection, arguments)
	}
	const guard, deferred = "max_replay = terraform_data.late.output", "depends_on = [terraform_data.late]"

	require.Equal(t, keys(s, offsets{"ORDERS:0": 70}), late("", guard).save().offsetsToWrite())
	s.applySaved().Exits(0)
	late("", guard).save()
	s.applySaved().Exits(0)

	late(deferred, "max_replay = 50").Plan().Warns("plan is not known until apply")
	require.Nil(t, s.save().WillWrite)
	s.applySaved().Exits(0)
	s.Plan().Exits(0)

	late("", "trigger = terraform_data.late.output").Plan().Fails("trigger or resolve is unknown")
	s.expectWrites(counts{"ORDERS:0": 1})
}

func TestAPlanIsTakenWholeAndAlone(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.pinned(shiftBack, `group_id = "GROUP"`).Plan().Fails("Plan takes the place of group_id")
	s.Configure(`resource "share_group_offset_reset" "test" {}`).Validate().Fails("No group to reset")
	for change, want := range map[string]string{`offsets = { "ORDERS:0" = 1 }`: "has been changed", `skipped = -1`: "has been changed", `snapshot = "x"`: "not what the data source returned"} {
		s.pinned(shiftBack, "")
		s.WriteFile("main.tf", strings.Replace(s.ReadFile("main.tf"), "data.share_group_offset_plan.test.plan", s.named("merge(data.share_group_offset_plan.test.plan, { "+change+" })"), 1))
		s.Plan().Fails(want)
	}
}

func TestAnActionTakesAPlanOnTerraform114(t *testing.T) {
	needsCLI(t, "1.14.0", false)
	s := newStory(t)
	s.seed(s.orders, 19)
	configure := func(arguments string) *story {
		s.WriteFile("main.tf", s.named(planBlock(`topics = { ORDERS = { to = "latest" } }`))+`action "share_group_offset_reset" "replay" {
		  config {
		    plan = data.share_group_offset_plan.test.plan
		    `+arguments+`
		  }
		}`)
		return s
	}
	configure("max_skip = 80").Plan(invoke).Fails("it would skip 81 offsets")

	member := s.kafka.Join(t, s.group, s.orders)
	configure(`on_failure = "continue"`).Apply(invoke).Exits(0).Warns("it has 1 member")
	member.Leave()

	configure("max_skip = 81").Plan(invoke, "-out="+savedPlan).Warns("81 to skip")
	s.kafka.Produce(t, s.orders, 0, 50)
	s.applySaved().Exits(0)
	s.expectStarts(offsets{"ORDERS:0": 100})
}
