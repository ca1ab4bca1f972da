package run_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

const writeBoth = "write orders:0, write orders:1"

var remove = request.Target{Kind: request.Delete}

func TestARunWritesEachEntryAtMostOnce(t *testing.T) {
	storyTable{
		"at first": {
			func(s *story) {}, writeBoth},
		"after it succeeded": {
			func(s *story) { s.apply(succeeded) }, "nothing"},
		"without a journal": {
			func(s *story) { s.journalOff().apply(succeeded) }, "nothing"},
		"after lost state": {
			func(s *story) { s.apply(succeeded).loseState() }, "nothing"},
		"however its partitions are selected": {
			func(s *story) { s.ask(to(40), 0).apply(succeeded).loseState().ask(to(40)) }, "write orders:1"},
		"when an entry is put back": {
			func(s *story) { s.journalOff().apply(succeeded).ask(to(40), 0).apply().ask(to(40)) }, "nothing"},
		"when its trigger is removed": {
			func(s *story) { s.apply(succeeded).trigger("") }, "nothing"},
		"whatever resolve says": {
			func(s *story) { s.apply(succeeded).answer(orders0, "retry") }, "nothing"},
		"but a new trigger is a new run": {
			func(s *story) { s.apply(succeeded).trigger("INC-2") }, writeBoth},
		"and a new group too": {
			func(s *story) { s.apply(succeeded).spec.Group = "others" }, writeBoth},
	}.run(t)
}

func TestAnotherLogIsAnotherEntry(t *testing.T) {
	storyTable{
		"a new topic ID": {
			func(s *story) { s.apply(succeeded).loseState().ordersIs("second", 1) }, "write orders:0"},
		"another cluster": {
			func(s *story) { s.apply(succeeded).loseState().cluster.ID = "west" }, writeBoth},
		"with another target": {
			func(s *story) { s.apply(succeeded).loseState().ordersIs("second", 2).ask(to(80)) }, writeBoth},
		"a refusal there gives no offset": {
			func(s *story) { s.apply(failed).loseState().ordersIs("second", 2) }, writeBoth},
		"but a state gains no entry": {
			func(s *story) { s.apply(succeeded).ordersIs("second", 3) }, "nothing"},
		"nor by going back": {
			func(s *story) {
				s.apply(succeeded).trigger("INC-2").apply(succeeded).trigger("INC-1").ordersIs("second", 2)
			}, "refuse a revert"},
	}.run(t)
}

func TestOnlyADraftTakesANewTarget(t *testing.T) {
	storyTable{
		"after a refusal": {
			func(s *story) { s.apply(failed).ask(to(80)) }, writeBoth},
		"after a lapse": {
			func(s *story) { s.lapse().ask(to(80)) }, writeBoth},
		"when nothing was needed": {
			func(s *story) { s.apply(run.NotNeeded).ask(to(80)) }, writeBoth},
		"a target that comes back is new": {
			func(s *story) { s.apply(failed).ask(to(80)).apply(failed).ask(to(40)) }, writeBoth},
		"but not one that lapsed before it was expanded, which would be sent as a delete": {
			func(s *story) { s.lapseUnanswered().apply(failed).ask(to(80)).apply(failed).ask(to(40)) }, "hold orders"},
		"a draft without state expands anew": {
			func(s *story) { s.apply(failed).loseState().ordersIs("first", 3) }, "retry orders:0, retry orders:1, write orders:2"},
		"after a success": {
			func(s *story) { s.apply(succeeded).ask(to(80)) }, "refuse another target"},
		"after a doubt": {
			func(s *story) { s.apply(unknown).ask(to(80)) }, "refuse another target"},
		"without a journal": {
			func(s *story) { s.journalOff().apply(succeeded).ask(to(80)) }, "refuse another target"},
		"in another resource": {
			func(s *story) { s.apply(succeeded).loseState().ask(to(80)) }, "refuse another target"},
		"for an entry that was refused": {
			func(s *story) { s.apply(succeeded, failed).ask(to(80), 1) }, "refuse another target"},
		"back to the draft's first": {
			func(s *story) { s.apply(failed).ask(to(80)).apply(succeeded).ask(to(40)) }, "refuse another target"},
		"a delete of what was reset": {
			func(s *story) { s.ask(to(40), 1).apply(succeeded).ask(remove) }, "refuse another target"},
		"a reset of what was deleted": {
			func(s *story) { s.ask(remove).apply(succeeded).ask(to(40), 1) }, "refuse another target"},
		"an entry can be added": {
			func(s *story) { s.ask(to(40), 0).apply(succeeded).ask(to(80), 1) }, "write orders:1"},
		"a topic that grows adds none": {
			func(s *story) { s.apply(succeeded).ordersIs("first", 3) }, "nothing"},
		"not after lost state either": {
			func(s *story) { s.apply(succeeded).loseState().ordersIs("first", 3) }, "nothing"},
	}.run(t)
}

func TestWhatWasNotWrittenIsRetriedAndTheRestIsHeld(t *testing.T) {
	storyTable{
		"a refusal": {
			func(s *story) { s.apply(succeeded, failed) }, "retry orders:1"},
		"a refusal, after lost state": {
			func(s *story) { s.apply(succeeded, failed).loseState() }, "retry orders:1"},
		"a doubt": {
			func(s *story) { s.apply(succeeded, unknown) }, "hold orders:1"},
		"an intent without an outcome": {
			func(s *story) { s.apply(succeeded, run.Intended).loseState() }, "hold orders:1"},
		"a partition that moved": {
			func(s *story) { s.apply(succeeded, failed).holdAsMoved(orders1).loseState() }, "hold orders:1"},
		"a lapse": {
			func(s *story) { s.apply(succeeded, failed).lapse().loseState() }, "hold orders:1"},
		"a lapse of a whole topic": {
			func(s *story) { s.lapseUnanswered() }, "hold orders"},
		"a lapse does not hide a success": {
			func(s *story) { s.apply(succeeded).loseState().lapseUnanswered() }, "nothing"},
		"nor does it let a refusal through": {
			func(s *story) { s.apply(succeeded, failed).loseState().lapseUnanswered() }, "hold orders:1"},
		"not where partitions are named either": {
			func(s *story) { s.ask(to(40), 0, 1).apply(succeeded, failed).loseState().lapseUnanswered() }, "hold orders:1"},
	}.run(t)
}

func TestOnlyALaterDecisionAnswersAHold(t *testing.T) {
	storyTable{
		"a retry": {
			func(s *story) { s.apply(succeeded, unknown).answer(orders1, "retry") }, "retry orders:1"},
		"in a new resource": {
			func(s *story) { s.apply(succeeded, unknown).loseState().answer(orders1, "retry") }, "retry orders:1"},
		"an accept": {
			func(s *story) {
				s.apply(succeeded, unknown).answer(orders1, "accept").apply().loseState().answer(orders1, "")
			}, "nothing"},
		"a retry that was there before": {
			func(s *story) { s.answer(orders1, "retry").apply(succeeded, unknown).loseState() }, "hold orders:1"},
		"an accept that was there before": {
			func(s *story) { s.answer(orders1, "accept").apply(succeeded, unknown).loseState() }, "hold orders:1"},
		"a retry that has acted": {
			func(s *story) { s.apply(succeeded, unknown).answer(orders1, "retry").apply(unknown).loseState() }, "hold orders:1"},
		"a retry that was refused": {
			func(s *story) { s.apply(succeeded, unknown).answer(orders1, "retry").apply(failed) }, "hold orders:1"},
		"a retry that lapsed": {
			func(s *story) { s.apply(succeeded, unknown).answer(orders1, "retry").lapse().loseState() }, "hold orders:1"},
		"the next number": {
			func(s *story) { s.answer(orders1, "retry").apply(succeeded, unknown).answer(orders1, "retry:2") }, "retry orders:1"},
		"a lower number": {
			func(s *story) { s.answer(orders1, "retry:3").apply(succeeded, unknown).answer(orders1, "retry:2") }, "hold orders:1"},
		"a retry lifts a lapse for good": {
			func(s *story) { s.ask(to(40), 1).lapse().answer(orders1, "retry").apply(failed) }, "retry orders:1"},
		"a retry of a whole topic": {
			func(s *story) { s.lapseUnanswered().answer(names.Topic("orders"), "retry") }, writeBoth},
	}.run(t)
}

func TestOnlyAFirstResetNeedsNoTrigger(t *testing.T) {
	storyTable{
		"the first": {
			func(s *story) { s.trigger("") }, writeBoth},
		"of another partition": {
			func(s *story) { s.ask(to(40), 0).apply(succeeded).loseState().trigger("").ask(to(40), 1) }, "write orders:1"},
		"of another log": {
			func(s *story) { s.apply(succeeded).loseState().trigger("").ordersIs("second", 2) }, writeBoth},
		"after refusals": {
			func(s *story) { s.apply(failed).loseState().trigger("") }, writeBoth},
		"an unfinished one goes on": {
			func(s *story) { s.trigger("").apply(succeeded, failed).loseState() }, "retry orders:1"},
		"a finished one": {
			func(s *story) { s.trigger("").apply(succeeded).loseState() }, "refuse a repeat of no trigger"},
		"after another run": {
			func(s *story) { s.apply(unknown).loseState().trigger("") }, "refuse a repeat of INC-1"},
		"a delete after another run": {
			func(s *story) { s.ask(to(40), 1).apply(succeeded).loseState().trigger("").ask(remove) }, "refuse a repeat of INC-1"},
		"an action runs each time": {
			func(s *story) { s.apply(succeeded).loseState().trigger("").spec.Invocation = "a" }, writeBoth},
	}.run(t)
}

func TestGoingBackToARunIsAdoptedOrRefused(t *testing.T) {
	storyTable{
		"with a journal": {
			func(s *story) { s.apply(succeeded).trigger("INC-2").apply(succeeded).trigger("INC-1") }, "nothing"},
		"without": {
			func(s *story) { s.journalOff().apply(succeeded).trigger("INC-2").apply(succeeded).trigger("INC-1") }, "refuse a revert"},
		"from a draft": {
			func(s *story) { s.journalOff().apply(succeeded).trigger("INC-2").lapse().trigger("INC-1") }, "nothing"},
	}.run(t)
}

func TestAHeldEntryIsDueUnlessTheResetContinues(t *testing.T) {
	s := newStory(t).apply(succeeded, unknown)
	assert.False(t, s.state.Results().Complete())
	assert.True(t, s.decide().Standing().IsDue())
	s.spec.Continue = true
	assert.False(t, s.decide().Standing().IsDue())

	s.answer(orders1, "accept").apply().spec.Continue = false
	assert.True(t, s.state.Results().Complete())
	assert.False(t, s.decide().Standing().IsDue())
}

func TestTheRollbackIsFromBeforeTheFirstAttemptThatMayHaveWritten(t *testing.T) {
	s := newStory(t).apply(unknown, failed)
	assert.Equal(t, map[names.Key]int64{orders0: 100}, s.state.Results().Rollback)
	s.answer(orders0, "retry").apply(succeeded)
	assert.Equal(t, map[names.Key]int64{orders0: 100, orders1: 200}, s.state.Results().Rollback)
	assert.Empty(t, s.trigger("INC-2").lapse().state.Results().Rollback)
}

func TestARetryRollsBackToWhereSomeoneElseMovedTheGroup(t *testing.T) {
	written := run.Attempt{Offset: 40, Before: []run.Before{{Rollback: 100}}}
	for found, want := range map[int64]int64{39: 39, 40: 100, 70: 100, 120: 100, -1: 100} {
		retry := run.Attempt{Before: []run.Before{{Rollback: found}}}
		retry.KeepRollbackOf(written)
		assert.Equal(t, want, retry.Before[0].Rollback, "found at %d", found)
	}
}

func TestAStateDoesNotGrow(t *testing.T) {
	for name, step := range map[string]func(s *story, n int){
		"retries":        func(s *story, _ int) { s.apply(succeeded, failed) },
		"lapsed targets": func(s *story, n int) { s.ask(to(int64(n))).lapse() },
		"lapsed retries": func(s *story, n int) { s.answer(orders0, request.Decision(fmt.Sprint("retry:", n))).lapse() },
		"triggers":       func(s *story, n int) { s.trigger(fmt.Sprint(n)).apply(succeeded) },
	} {
		t.Run(name, func(t *testing.T) {
			s, sizes := newStory(t), map[int]int{}
			s.applies = 1000 // Numbers that gain a digit are no growth.
			for n := 100; n <= 300; n++ {
				step(s, n)
				data, err := s.state.Encode()
				require.NoError(t, err)
				sizes[n] = len(data)
			}
			require.Equal(t, sizes[220], sizes[300])
		})
	}
}

func TestCopiesMergeAlikeInAnyOrder(t *testing.T) {
	s := newStory(t).journalOff()
	var copies []run.Run
	for _, step := range []func(){
		func() { s.apply(unknown, failed) },
		func() { s.holdAsMoved(orders1) },
		func() { s.answer(orders1, "retry").apply(failed) },
		func() { s.lapse() },
		func() { s.answer(orders0, "retry").apply(succeeded) },
		func() { s.answer(orders1, "accept").apply() },
	} {
		step()
		copies = append(copies, s.state.Run)
	}
	random := rand.New(rand.NewPCG(1, 0))
	for range 200 {
		random.Shuffle(len(copies), func(i, j int) { copies[i], copies[j] = copies[j], copies[i] })
		var merged run.Run
		for _, copied := range copies {
			merged = run.Merge(merged, copied)
		}
		require.Equal(t, s.state.Results(), merged.Results(s.state.Request))
		require.True(t, s.state.Run.Beyond(merged).IsEmpty())
	}
}
