package provider_test

import (
	"bytes"
	"fmt"
	"html"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

type planRow struct {
	Now, Target, Replayed, Skipped *int64
	TargetTime                     *time.Time `json:"target_time"`
	RollbackRepeats                *int64     `json:"rollback_repeats"`
}

type dryRun struct {
	Plan       pinnedPlan
	Partitions map[string]planRow
	Markdown   string
	CSV        *string
}

// dryRun reads the data source alone, which never warns.
func (s *story) dryRun(selection string) dryRun {
	s.t.Helper()
	s.WriteFile("main.tf", s.named(planBlock(selection)))
	s.Apply().Quiet()
	return clitest.Attributes[dryRun](s.Workspace, "share_group_offset_plan.test")
}

func figure(n int64) *int64 { return &n }

func TestADryRunShowsEachPartitionAndWritesNothing(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 0)
	s.kafka.ProduceAt(t, s.orders, 0, hourly(0, 100)...)
	s.kafka.SetOffsets(t, s.group, s.orders, 0)
	s.kafka.Consume(t, s.group, s.orders, 70)
	repeats := 70 - s.kafka.StartOffsets(t, s.group)[s.orders+":0"]
	if s.kafka.Version() != "" {
		repeats = 0 // With exact positions, a rollback goes to the first unfinished offset.
	}
	s.seed(s.payments, 10)
	s.kafka.Join(t, s.group, s.orders)

	run := s.dryRun(`topics = { ORDERS = { to_offset = 0 }, PAYMENTS = { to = "latest" } }`)
	require.Equal(t, pinnedPlan{s.group, keys(s, offsets{"ORDERS:0": 0, "PAYMENTS:0": 100}), []string{}, figure(70), figure(90), texts{}}, run.Plan)
	require.Equal(t, keys(s, map[string]planRow{
		"ORDERS:0":   {figure(70), figure(0), figure(70), figure(0), &hourly(0, 1)[0], figure(repeats)},
		"PAYMENTS:0": {figure(10), figure(100), figure(0), figure(90), nil, figure(0)},
	}), run.Partitions)
	require.Equal(t, s.named("ORDERS,0,0\nPAYMENTS,0,100\n"), *run.CSV)
	require.Contains(t, run.Markdown, s.named("| `ORDERS:0` | 70 | 0 | 2026-03-01T00:00:00Z | 70 | 0 |\n"))

	run = s.dryRun(`topics = { ORDERS = { shift_by = -33 }, PAYMENTS = { to_offset = 900 }, ORDERS-typo = { to = "latest" } }`)
	require.Equal(t, hourly(37, 1)[0], *run.Partitions[s.orders+":0"].TargetTime)
	require.Len(t, run.Plan.Problems, 2)
	require.Contains(t, run.Plan.Problems[s.payments+":0"], "offset 900 is past the end of the log")
	require.Contains(t, run.Plan.Problems[s.orders+"-typo"], "UNKNOWN_TOPIC_OR_PARTITION")
	require.Nil(t, run.CSV)

	s.kafka.DenyGroup(t, kadm.OpDescribe, s.group)
	require.Contains(t, s.dryRun(`all_topics = { to = "latest" }`).Plan.Problems["*"], "GROUP_AUTHORIZATION_FAILED")
	s.expectWrites(counts{})
}

func TestAPlansTargetsAreReadHoweverTerraformTypesThem(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 50, 50)
	s.WriteFile("variables.tf", s.named(`variable "topics" {
	  type    = map(object({ to = optional(string), to_offset = optional(number), partitions = optional(set(number)), note = optional(string) }))
	  default = { ORDERS = { to_offset = 7, partitions = [1] } }
	}`))
	for _, selection := range []string{
		`topics = var.topics`,
		`topics = tomap({ ORDERS = { offsets = tomap({ 1 = "7" }) }, PAYMENTS = null })`,
		"all_topics = { to_offset = \"7\", partitions = [\"1\"], delete = \"false\", to = null }\ntopics = null",
	} {
		require.Equal(t, keys(s, offsets{"ORDERS:1": 7}), s.dryRun(selection).Plan.Offsets, selection)
	}
}

func TestAPlanRefusesBadArgumentsAtValidate(t *testing.T) {
	s := newStory(t)
	cases := map[string][]string{
		`topics = { orders = { to = "latest", partition = [0] } }`:     {`topics["orders"]`, `"partition" is not a key`, `nearest one is "partitions"`},
		`topics = { orders = { to_timestamp = "x", todatetime = 1 } }`: {`"todatetime"`, `nearest one is "to_datetime"`},
		`topics = { 7 = { to = "latest", max_skip = 0 } }`:             {`"max_skip"`, "top level of the reset"},
		`all_topics = { to = "latest", direction = "back_only" }`:      {`"direction"`, "beside group_id"},
		`all_topics = { to = "latest", offsets = { 0 = 1 } }`:          {`"offsets"`, "put them in topics"},
		`all_topics = "earliest"`:                                      {"must be a target"},
		`topics = ["orders"]`:                                          {"must be a map"},
		`topics = { orders = { to = "latest", partitions = 0 } }`:      {"partitions", "must be a list"},
		`topics = { orders = { to_offset = 1.5 } }`:                    {"to_offset", "whole number"},
		`topics = { orders = { offsets = { 0 = null } } }`:             {`offsets["0"]`, "Null is not allowed"},
		`topics = { orders = { to = ["latest"] } }`:                    {"must be a single value"},
		`topics = { orders = { delete = "yes" } }`:                     {"true or false"},
		`topics = { orders = { to = "latest", to_offset = 1 } }`:       {"exactly one target"},
		`topics = { orders = { to = "latest", missing = "latest" } }`:  {"Missing is for"},
		`topics = { orders = { from_group = "a", missing = "skip" } }`: {`"skip" is not a choice`},
		"all_topics = { delete = true }\ndirection = \"back_only\"":    {"either way"},
		``: {"Nothing to reset"},
	}
	var config strings.Builder
	for selection := range cases {
		config.WriteString(strings.Replace(planBlock(selection), `"test"`, fmt.Sprintf(`"at%d"`, config.Len()), 1))
	}
	s.WriteFile("main.tf", config.String())
	result := s.Validate()
	for _, want := range cases {
		result.Fails(want...)
	}
}

func TestNamesStayTextInAPlansMarkdown(t *testing.T) {
	s := newStory(t)
	s.orders = "_" + s.orders + "_"
	s.kafka.CreateTopic(t, s.orders, 1, 100)
	for id, shown := range map[string]string{
		"[a](http://b) <img src=c> @d **e** | `f`": "[a](http://b) <img src=c> @d **e** | `f`",
		"a\n\n# b": `"a\n\n# b"`,
	} {
		s.WriteFile("main.tf", strings.Replace(s.named(planBlock(`topics = { ORDERS = { offsets = { 0 = 5, 9 = 5 } }, PAYMENTS = { from_group = "<b>x</b>" } }`)), strconv.Quote(s.group), strconv.Quote(id), 1))
		s.Apply().Quiet()

		var page bytes.Buffer
		markdown := clitest.Attributes[dryRun](s.Workspace, "share_group_offset_plan.test").Markdown
		require.NoError(t, goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(markdown), &page))
		require.NotRegexp(t, `<(a|em|img|h1|b|!--)\b`, page.String())
		require.Contains(t, html.UnescapeString(page.String()), "<code>"+shown+"</code>")
		require.Contains(t, page.String(), "<td><code>"+s.orders+":0</code></td>")
	}
}

func TestDirectionLeavesWhatWouldMoveTheOtherWay(t *testing.T) {
	t.Parallel()
	for direction, c := range map[string]struct {
		written, left string
		csv           string
	}{"back_only": {"ORDERS:0", "ORDERS:2", "ORDERS,0,40\n"}, "forward_only": {"ORDERS:2", "ORDERS:0", "ORDERS,2,40\n"}} {
		t.Run(direction, func(t *testing.T) {
			s := newStory(t)
			s.seed(s.orders, 70, 40, 10)
			const target = "topics = { ORDERS = { to_offset = 40 } }\n"
			selection := target + fmt.Sprintf("direction = %q", direction)
			run := s.dryRun(selection)
			require.Equal(t, s.named(c.csv), *run.CSV)
			require.EqualValues(t, 30, *run.Plan.Replayed+*run.Plan.Skipped)

			s.pinned(selection, "").Apply().Exits(0).Warns("Not needed", s.named(c.left))
			s.expectOutcomes(texts{c.written: "succeeded", "ORDERS:1": "not_needed", c.left: "not_needed"})
			require.True(t, s.results().Complete)
			s.pinned(target, "").Apply().Exits(0)
			s.expectWrites(counts{c.written: 1})
		})
	}
}

func TestDirectionIsJudgedAgainAtApply(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 10)
	s.pinned("topics = { ORDERS = { to_offset = 40 } }\ndirection = \"back_only\"", "max_skip = 0").save()
	s.kafka.Consume(t, s.group, s.orders, 90)
	s.applySaved().Exits(0)
	s.expectStarts(offsets{"ORDERS:0": 40})

	// New records hide that the group is past the target, and the plan remembers it.
	s.seed(s.payments, 0)
	s.kafka.Consume(t, s.group, s.payments, 100)
	s.pinned("topics = { PAYMENTS = { to_offset = 80 } }\ndirection = \"forward_only\"", "").save()
	s.kafka.Produce(t, s.payments, 0, 5)
	s.applySaved().Exits(0)
	s.expectOutcomes(texts{"PAYMENTS:0": "not_needed"})
}

func TestBackOnlySaysWhereHolesCouldHideFinishedRecords(t *testing.T) {
	s := newStory(t).inexact()
	s.release(s.orders, 100, below(50))
	s.pinned("topics = { ORDERS = { to_offset = 60 } }\ndirection = \"back_only\"", "").Plan().Warns(s.named("Finished records may not be replayed in ORDERS:0"))
}

func TestAPlanCopiesARunningGroupWithGapsOnlyIfAsked(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 100)
	s.kafka.ConsumeAndCommit(t, s.group+"-old", s.orders, 30)
	s.kafka.GrowTopic(t, s.orders, 2)
	s.kafka.Produce(t, s.orders, 1, 8)
	copied := func(missing, more string) *story {
		return s.pinned(fmt.Sprintf("all_topics = { from_group = \"GROUP-old\", missing = %q }\n%s", missing, more), "create_group = true")
	}
	copied("error", "").Plan().Fails(s.named(`ORDERS:1 cannot be reset: source group "GROUP-old" has no offset for it`))
	copied("latest", "").Apply().Fails("was not copied: it has 1 member")
	copied("latest", "allow_active_source = true").Apply().Exits(0).Warns(s.named("The source group has no offset in ORDERS:1"))
	s.expectStarts(offsets{"ORDERS:0": 30, "ORDERS:1": 8})
	copied("earliest", "").Apply().Exits(0)
	s.expectWrites(counts{"ORDERS:0": 1, "ORDERS:1": 1})
}

func TestASourceThatKeepsUpWithItsLogCanBeCopied(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{})
	s.seed(s.orders, 50)
	s.kafka.Commit(t, s.group+"-old", s.orders, 100)
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.ListOffsets, Skip: 3, Times: 1, Effect: kafkatest.After(func() {
		s.kafka.Produce(t, s.orders, 0, 5)
		s.kafka.Commit(t, s.group+"-old", s.orders, 105)
	})})

	s.pinned("topics = { ORDERS = { from_group = \"GROUP-old\" } }\nallow_active_source = true", "max_skip = 55").Apply().Exits(0)

	s.expectStarts(offsets{"ORDERS:0": 105})
}
