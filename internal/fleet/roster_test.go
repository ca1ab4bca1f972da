package fleet

import (
	"encoding/json"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// planOf has its name in place of each pin.
func planOf(t *testing.T, name, targets string, selection Selection, groups ...string) *Plan {
	all := pins{}
	for _, group := range groups {
		all[group] = json.RawMessage(strconv.Quote(name))
	}
	plan, err := newPlan(Header{Format: planFormat, Request: Request{Selection: selection, Targets: targets}}, all)
	require.NoError(t, err)
	return plan
}

func TestAGroupKeepsItsFirstPinAndANewMatchGetsNone(t *testing.T) {
	matching := func(pattern string) Selection { return Selection{Pattern: regexp.MustCompile(pattern)} }
	a, withoutA2 := matching("^a"), Selection{Pattern: regexp.MustCompile("^a"), Exclude: regexp.MustCompile("2")}
	first := planOf(t, "first", "replay", a, "a1", "a2")
	for name, c := range map[string]struct {
		stored []*Plan
		own    *Plan
		prior  State
		want   map[string]string
	}{
		"a first run":                    {own: planOf(t, "own", "replay", a, "a1"), want: map[string]string{"a1": "own"}},
		"a new match":                    {[]*Plan{first}, planOf(t, "own", "replay", a, "a1", "a2", "a3"), State{}, map[string]string{"a1": "first", "a2": "first"}},
		"a deleted group":                {[]*Plan{first}, planOf(t, "own", "replay", a, "a1"), State{}, map[string]string{"a1": "first", "a2": "first"}},
		"a group taken out":              {[]*Plan{first}, planOf(t, "own", "replay", withoutA2, "a1", "a3"), State{}, map[string]string{"a1": "first"}},
		"groups added":                   {[]*Plan{first}, planOf(t, "own", "replay", matching("^[ab]"), "a1", "a3", "b1"), State{}, map[string]string{"a1": "first", "a2": "first", "b1": "own"}},
		"another fleet":                  {[]*Plan{first}, planOf(t, "own", "replay", matching("^b"), "b1"), State{}, map[string]string{"b1": "own"}},
		"a new match by name":            {[]*Plan{first}, planOf(t, "own", "replay", Selection{IDs: []string{"a1", "a3"}}, "a1", "a3"), State{}, map[string]string{"a1": "first", "a3": "own"}},
		"other targets for other groups": {[]*Plan{first}, planOf(t, "own", "skip", matching("^b"), "b1"), State{}, map[string]string{"b1": "own"}},
		"a race":                         {[]*Plan{first, planOf(t, "second", "replay", a, "a1", "a3")}, planOf(t, "own", "replay", a, "a1"), State{}, map[string]string{"a1": "first", "a2": "first"}},
		"a new match since a lapse that only the state has": {
			own: planOf(t, "own", "replay", a, "a1", "a3"), want: map[string]string{"a1": "own"},
			prior: State{Trigger: "INC-1", Targets: "replay", Selection: a, Groups: map[string]GroupResult{"a1": {Outcome: status.NotAttempted}}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, err := newRoster(Job{Plan: c.own, Trigger: "INC-1", Prior: c.prior}, c.stored)
			require.NoError(t, err)
			found := map[string]string{}
			for _, group := range r.due {
				found[group], _ = strconv.Unquote(string(r.pins[group]))
			}
			require.Equal(t, c.want, found)
			require.Empty(t, r.problems)
		})
	}
}

func TestWhatARunRefuses(t *testing.T) {
	a, b := Selection{Pattern: regexp.MustCompile("^a")}, Selection{Pattern: regexp.MustCompile("^b")}
	first, unrelated := planOf(t, "first", "replay", a, "a1"), planOf(t, "other", "replay", b, "b1")
	first.Logs = map[string]run.Log{"orders": {TopicID: "old"}}
	same, recreated := planOf(t, "own", "replay", a, "a1"), planOf(t, "own", "replay", a, "a1")
	recreated.Logs = map[string]run.Log{"orders": {TopicID: "new"}}
	troubled := func(selection Selection) *Plan {
		plan := planOf(t, "own", "replay", selection)
		plan.Problems = []Problem{{Kind: OtherLog}}
		return plan
	}
	finished := State{Trigger: "INC-1", Targets: "replay", Groups: map[string]GroupResult{"a1": {Outcome: status.Succeeded, RanAt: time.Now()}}}
	for name, c := range map[string]struct {
		job    Job
		stored []*Plan
		want   []ProblemKind
	}{
		"a replacement without its plan":        {Job{Plan: same, Replaced: map[string]status.Outcome{"a1": status.Succeeded}}, nil, []ProblemKind{Forgotten}},
		"a replacement beside another's plan":   {Job{Plan: same, Replaced: map[string]status.Outcome{"a1": status.Succeeded}}, []*Plan{unrelated}, []ProblemKind{Forgotten}},
		"a replacement with its plan":           {Job{Plan: same, Replaced: map[string]status.Outcome{"a1": status.Succeeded}}, []*Plan{unrelated, first}, nil},
		"an update without its plan":            {Job{Plan: same, Prior: finished}, []*Plan{unrelated}, []ProblemKind{Forgotten}},
		"a revert without its plan":             {Job{Plan: same, Prior: State{Trigger: "INC-2", Written: []string{"INC-1"}}}, nil, []ProblemKind{Forgotten}},
		"other targets":                         {Job{Plan: planOf(t, "own", "skip", a, "a1", "a2")}, []*Plan{first}, []ProblemKind{OtherTargets}},
		"another log":                           {Job{Plan: recreated}, []*Plan{first}, []ProblemKind{OtherLogSince}},
		"another log, with nothing left to do":  {Job{Plan: recreated, Prior: finished}, []*Plan{first}, nil},
		"nothing but a new match":               {Job{Plan: planOf(t, "own", "replay", Selection{Pattern: regexp.MustCompile("2")}, "a2")}, []*Plan{first}, []ProblemKind{OnlyNewMatches}},
		"a wider plan with a problem":           {Job{Plan: troubled(Selection{})}, []*Plan{first}, []ProblemKind{OtherLog}},
		"a problem in a plan that is not taken": {Job{Plan: troubled(a)}, []*Plan{first}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			c.job.Trigger = "INC-1"
			r, err := newRoster(c.job, c.stored)
			require.NoError(t, err)
			var kinds []ProblemKind
			for _, problem := range r.problems {
				kinds = append(kinds, problem.Kind)
			}
			require.Equal(t, c.want, kinds)
		})
	}
}

func TestAGuardCountsTheGroupsOfItsOwnRunAndNoOtherFleets(t *testing.T) {
	matching := func(pattern string) Selection { return Selection{Pattern: regexp.MustCompile(pattern)} }
	stored := func(selection Selection, targets string, groups ...string) *Plan {
		text, err := planOf(t, "stored", targets, selection, groups...).Encode()
		require.NoError(t, err)
		plan, err := DecodePlan(text)
		require.NoError(t, err)
		return plan
	}
	first := stored(matching("^a"), "skip", "a1", "a2")
	finished := State{Trigger: "INC-1", Targets: "skip", Plans: []string{first.text}, Groups: map[string]GroupResult{"a1": {Outcome: status.Succeeded}}}
	for name, c := range map[string]struct {
		stored []*Plan
		own    *Plan
		prior  State
		want   []string
	}{
		"a settled group":             {[]*Plan{first}, planOf(t, "own", "skip", matching("^a"), "a1", "a2"), finished, []string{"a1"}},
		"a group taken out":           {[]*Plan{first}, planOf(t, "own", "skip", matching("^a2"), "a2"), State{}, []string{"a1"}},
		"other groups in their place": {[]*Plan{first}, planOf(t, "own", "skip", matching("^b"), "b1"), finished, []string{"a1", "a2"}},
		"another fleet":               {[]*Plan{first}, planOf(t, "own", "skip", matching("^b"), "b1"), State{}, nil},
		"widened, and then narrowed":  {[]*Plan{first, stored(matching("^[ab]"), "skip", "b1")}, planOf(t, "own", "skip", matching("^b"), "b1"), State{}, []string{"a1", "a2"}},
	} {
		t.Run(name, func(t *testing.T) {
			r, err := newRoster(Job{Plan: c.own, Trigger: "INC-1", Prior: c.prior}, c.stored)
			require.NoError(t, err)
			require.Equal(t, c.want, r.others)
		})
	}
}

func TestAPlanIsReadBackAsTheSameRequest(t *testing.T) {
	plan := planOf(t, "own", "replay", Selection{IDs: []string{}, Pattern: regexp.MustCompile(""), Exclude: regexp.MustCompile("^a")})
	text, err := plan.Encode()
	require.NoError(t, err)
	read, err := DecodePlan(text)
	require.NoError(t, err)
	require.True(t, read.Equal(plan.Request))

	plan.Format++
	text, err = plan.Encode()
	require.NoError(t, err)
	_, err = DecodePlan(text)
	require.ErrorContains(t, err, "newer release")
}
