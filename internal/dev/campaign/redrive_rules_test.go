package campaign

import (
	"maps"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	"github.com/zclconf/go-cty/cty"
)

// This file judges redrives, by the brokers' logs.

// askedFor is what has been applied under one trigger.
type askedFor struct {
	isFromLog  bool
	firstRound int
	// plans has those that were applied before it had a copy. It stands for one of them.
	plans []*redriveApply
	// decisions has those of resolve, by partition.
	decisions     map[string]map[string]bool
	leavesMissing bool
	// isForgotten is true once the user has left its journal, with no state that has it.
	isForgotten bool
}

func (r *redriving) noteAsked(a *redriveApply) {
	run := r.runs[a.asked.trigger]
	if run == nil {
		run = &askedFor{isFromLog: a.asked.isFromLog, firstRound: r.round, decisions: map[string]map[string]bool{}}
		r.runs[a.asked.trigger] = run
	}
	if len(r.copiedBy(a.asked.trigger)) == 0 {
		run.plans = append(run.plans, a)
	}
	for key, decision := range a.asked.resolve {
		if run.decisions[key] == nil {
			run.decisions[key] = map[string]bool{}
		}
		run.decisions[key][decision] = true
	}
	run.leavesMissing = run.leavesMissing || a.asked.leavesMissing
}

// decisionsOn counts those with a verb, of the runs that may have selected a record.
func (r *redriving) decisionsOn(source place, verb string) (count int) {
	for _, run := range r.runs {
		if !slices.ContainsFunc(run.plans, func(a *redriveApply) bool { return slices.Contains(a.selected, source) }) {
			continue
		}
		for decision := range run.decisions[source.key] {
			if strings.HasPrefix(decision, verb) {
				count++
			}
		}
	}
	return count
}

// copiedBy has the source records of a trigger's copies.
func (r *redriving) copiedBy(trigger string) map[place]bool {
	sources := map[place]bool{}
	for _, c := range r.copies {
		if c.trigger == trigger {
			sources[c.source] = true
		}
	}
	return sources
}

func (r *redriving) hasCopy(source place) bool {
	return slices.ContainsFunc(r.copies, func(c copied) bool { return c.source == source })
}

// judgeView holds a plan to account for each record that its arguments mean.
func (r *redriving) judgeView(c redriveConfig, view cty.Value) {
	if view.GetAttr("plan").GetAttr("problems").LengthInt() > 0 {
		return
	}
	meant := slices.Clone(r.letters)
	if c.isFromLog {
		meant = nil
		for key, records := range r.records {
			for _, record := range records {
				meant = append(meant, place{key, record.Offset})
			}
		}
	}
	meant = slices.DeleteFunc(meant, func(p place) bool { return !c.means(p) })
	shown := placesIn(view.GetAttr("ranges"))
	require.Subset(r, meant, shown, "the plan selects a record that its arguments do not mean")
	for reason, ranges := range view.GetAttr("left_out_ranges").AsValueMap() {
		for _, p := range placesIn(ranges) {
			shown = append(shown, p)
			isTrue := reason != "already_redriven" || r.hasCopy(p) || r.decisionsOn(p, "accept") > 0
			require.True(r, isTrue, "the plan calls %v redriven, and it has no copy", p)
		}
	}
	require.Subset(r, shown, meant, "the plan leaves out a record in silence")
}

func (r *redriving) judgeRound(round []*redriveApply, mayLandLate bool) {
	fresh := r.readLogs()
	for _, c := range fresh {
		r.judgeContents(c)
		r.judgeOnce(c)
		r.judgeSelected(c.trigger)
	}
	for _, a := range round {
		require.Empty(r, a.inconsistent, "Terraform would blame the provider for these attributes")
		if a.isSaved {
			r.judgeResults(a)
		}
	}
	if len(fresh) == 0 || mayLandLate {
		return
	}
	r.judgeGuard(round, fresh)
	mayHaveSent := func(a *redriveApply) bool { return a.hasRun && !mentions(a.errors, "Nothing was copied") }
	require.True(r, slices.ContainsFunc(round, mayHaveSent), "there are new copies, though nothing was said to be copied")
}

func (r *redriving) judgeContents(c copied) {
	record, source := r.recordAt(c.at), r.recordAt(c.source)
	require.Equal(r, [][]byte{source.Key, source.Value}, [][]byte{record.Key, record.Value}, "%v is no copy of %v", c.at, c.source)
	require.Len(r, record.Headers, len(source.Headers)+1, "the headers of %v", c.at)
	if topicOf(c.at.key) == topicOf(c.source.key) {
		require.Equal(r, c.source.key, c.at.key, "a copy is in another partition")
	}
	if r.runs[c.trigger].isFromLog {
		r.note("copied from the log")
	} else if r.note("copied from letters"); len(source.Headers) > 0 {
		r.note("copied a copy")
	}
}

// judgeOnce knows that a replay of the log asks for each record anew, a letter only once, and each retry once more.
func (r *redriving) judgeOnce(c copied) {
	run := r.runs[c.trigger]
	var same []place
	for _, other := range r.copies {
		its := r.runs[other.trigger]
		hasAnsweredTheLetter := !run.isFromLog && !run.isForgotten && !its.isForgotten && (!its.isFromLog || other.round < run.firstRound)
		if other.source == c.source && (its == run || hasAnsweredTheLetter) {
			same = append(same, other.at)
		}
	}
	require.LessOrEqual(r, len(same), 1+r.decisionsOn(c.source, "retry"), "%v was copied again unasked: %v", c.source, same)
}

// judgeSelected wants one plan that has all of a trigger's copies.
func (r *redriving) judgeSelected(trigger string) {
	hasAll := func(a *redriveApply) bool { return r.couldStandFor(trigger, a) }
	require.True(r, slices.ContainsFunc(r.runs[trigger].plans, hasAll), "%s has copies that no one plan of it has", trigger)
}

func (r *redriving) couldStandFor(trigger string, a *redriveApply) bool {
	return !slices.ContainsFunc(r.copies, func(c copied) bool {
		return c.trigger == trigger && (!slices.Contains(a.selected, c.source) || topicOf(c.at.key) != a.asked.destinationOf(c.source))
	})
}

// judgeResults wants each record of the run to be there, to have been given up by a person, or to be in a partition with an error.
func (r *redriving) judgeResults(a *redriveApply) {
	state, trigger := a.next.value, a.asked.trigger
	run, own := r.runs[trigger], r.copiedBy(trigger)
	errors, outcomes := texts(state.GetAttr("errors")), texts(state.GetAttr("outcomes"))
	count, _ := state.GetAttr("copied").AsBigFloat().Int64()
	require.LessOrEqual(r, int(count), len(own), "more are called copied than the logs have")
	require.Equal(r, a.exitsZero, state.GetAttr("complete").True(), "the exit code and complete disagree")
	require.Equal(r, a.exitsZero, len(errors) == 0, "the exit code and errors disagree")
	for outcome := range maps.Values(outcomes) {
		r.note(outcome)
	}

	isAccountedFor := func(p place) bool {
		isThere := own[p] || !run.isFromLog && r.hasCopy(p)
		isGivenUp := r.decisionsOn(p, "accept") > 0 || run.leavesMissing && r.isGone(p)
		return isThere || isGivenUp || errors[p.key] != "" && outcomes[p.key] != "succeeded"
	}
	var missing []place
	for _, first := range run.plans {
		if first.asked.choice == a.asked.choice {
			if missing = slices.DeleteFunc(slices.Clone(first.selected), isAccountedFor); len(missing) == 0 {
				return
			}
		}
	}
	r.Fatalf("%s has left out %v in silence, or shows the results of other arguments", trigger, missing)
}

// judgeGuard is for a round whose pipelines share a trigger: another run may finish a chunk that this one's guard once let pass.
func (r *redriving) judgeGuard(round []*redriveApply, fresh []copied) {
	trigger, loosest := round[0].asked.trigger, 0
	for _, a := range round {
		if a.asked.trigger != trigger || a.asked.maxRecords == 0 {
			return
		}
		loosest = max(loosest, a.asked.maxRecords)
	}
	if slices.ContainsFunc(fresh, func(c copied) bool { return c.trigger == trigger }) {
		r.note("guarded")
		require.LessOrEqual(r, len(r.copiedBy(trigger)), loosest, "the run has gone past max_records")
	}
}
