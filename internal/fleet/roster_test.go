package fleet

import (
	"encoding/json"
	"regexp"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
)

// planOf has its name in place of each pin.
func planOf(t *testing.T, name, targets string, selection Selection, groups ...string) *Plan {
	all := pins{}
	for _, group := range groups {
		all[group] = json.RawMessage(strconv.Quote(name))
	}
	packed, err := reset.Pack(all)
	require.NoError(t, err)
	return &Plan{Heading{Format: planFormat, Wish: Wish{Selection: selection, Targets: targets}}, packed}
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
		"a first run":       {own: planOf(t, "own", "replay", a, "a1"), want: map[string]string{"a1": "own"}},
		"a new match":       {[]*Plan{first}, planOf(t, "own", "replay", a, "a1", "a2", "a3"), State{}, map[string]string{"a1": "first", "a2": "first"}},
		"a deleted group":   {[]*Plan{first}, planOf(t, "own", "replay", a, "a1"), State{}, map[string]string{"a1": "first", "a2": "first"}},
		"a group taken out": {[]*Plan{first}, planOf(t, "own", "replay", withoutA2, "a1", "a3"), State{}, map[string]string{"a1": "first"}},
		"groups added":      {[]*Plan{first}, planOf(t, "own", "replay", matching("^[ab]"), "a1", "a3", "b1"), State{}, map[string]string{"a1": "first", "a2": "first", "b1": "own"}},
		"another fleet":     {[]*Plan{first}, planOf(t, "own", "replay", matching("^b"), "b1"), State{}, map[string]string{"b1": "own"}},
		"other targets":     {[]*Plan{first}, planOf(t, "own", "skip", a, "a1"), State{}, map[string]string{"a1": "own"}},
		"a race":            {[]*Plan{first, planOf(t, "second", "replay", a, "a1", "a3")}, planOf(t, "own", "replay", a, "a1"), State{}, map[string]string{"a1": "first", "a2": "first"}},
		"a new match since a lapse that only the state has": {
			own: planOf(t, "own", "replay", a, "a1", "a3"), want: map[string]string{"a1": "own"},
			prior: State{Trigger: "INC-1", Targets: "replay", Selection: a, Groups: map[string]Line{"a1": {Outcome: kafka.NotAttempted}}},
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
		})
	}
}

func TestARunThatHasWrittenNeedsItsPlanInTheJournal(t *testing.T) {
	own := planOf(t, "own", "replay", Selection{}, "a1")
	for _, job := range []Job{{Plan: own, Trigger: "INC-1", IsReplacement: true}, {Plan: own, Trigger: "INC-1", Prior: State{Written: []string{"INC-1"}}}} {
		r, err := newRoster(job, nil)
		require.NoError(t, err)
		require.Equal(t, []Problem{{Kind: Forgotten}}, r.problems)
		require.Empty(t, r.due)
	}
}

func TestAPlanIsReadBackAsTheSameWish(t *testing.T) {
	plan := planOf(t, "own", "replay", Selection{IDs: []string{}, Pattern: regexp.MustCompile(""), Exclude: regexp.MustCompile("^a")})
	text, err := plan.Encode()
	require.NoError(t, err)
	read, err := DecodePlan(text)
	require.NoError(t, err)
	require.True(t, read.Equal(plan.Wish))

	plan.Format++
	text, err = plan.Encode()
	require.NoError(t, err)
	_, err = DecodePlan(text)
	require.ErrorContains(t, err, "newer release")
}
