package wording

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/fleet"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

var (
	orders3   = names.Partition("orders", 3)
	someKeys  = []names.Key{orders3}
	incident  = run.NewID("billing", new("INC-1"))
	denied    = &status.Error{Code: status.TopicAuthorizationFailed, ACL: status.ACL{Operation: "DESCRIBE", Resource: "topic", Name: "orders"}}
	oneMember = []kafka.Member{{ClientID: "worker", Host: "/192.0.2.1"}}
	pastEnd   = reset.OutOfRange{Key: orders3, Offset: 900, Log: kafka.Log{Start: 120, End: 740}}
	doubtful  = run.Entry{Attempt: run.Attempt{
		Key: orders3, Offset: 40, Outcome: status.Unknown, Err: &status.Error{Code: status.RequestTimedOut}, Before: []run.Before{{Position: place.At(100)}},
	}}
)

func voiceAt(stage Stage) Voice {
	return Voice{Spec: request.Spec{Group: "billing", Trigger: new("INC-1")}, Stage: stage, HasJournal: true}
}

// wanted is what a note must say: part of its summary, and the way out in its detail.
type wanted struct {
	kind         Kind
	summary, fix string
}

func (w wanted) check(t *testing.T, note Note) {
	t.Helper()
	assert.Equal(t, w.kind, note.Kind)
	assert.Contains(t, note.Summary, w.summary)
	assert.Contains(t, note.Detail, w.fix)
	assert.NotContains(t, note.Summary+note.Detail, "%!", "a format lacks a value")
}

func TestAProblemNamesItsCauseAndItsFix(t *testing.T) {
	for _, c := range []struct {
		problem reset.Problem
		wanted
	}{
		{pastEnd, wanted{"out of range", "orders:3 was not reset: offset 900 is past the end of the log", `offsets 120 to 740. Choose an offset in that range, or set out_of_range = "clamp"`}},
		{reset.OutOfRange{Key: orders3, Offset: 7, Log: pastEnd.Log, IsRetry: true}, wanted{"out of range", "before the start", `resolve = { "orders:3" = "accept" }`}},
		{reset.Unreadable{Key: orders3, Err: denied}, wanted{"TOPIC_AUTHORIZATION_FAILED", "orders:3", `The write needs READ on topic "orders"`}},
		{reset.UnreadableSource{Key: orders3, Group: "old", Err: denied}, wanted{"TOPIC_AUTHORIZATION_FAILED", `source group "old"`, "Check from_group"}},
		{reset.NothingToShift{Key: orders3}, wanted{"no offset to shift", "no offset to shift", "another target"}},
		{reset.NothingToCopy{Key: orders3, Group: "old"}, wanted{"no offset to copy", `source group "old"`, `missing = "earliest"`}},
		{reset.Retargeted{Key: orders3, Fixed: run.Attempt{Target: request.Target{Kind: request.ShiftBy, Number: -30}}}, wanted{"another target", "orders:3", "shift_by = -30"}},
		{reset.StalePlan{Key: orders3, Reason: reset.SourceMoved}, wanted{"the source group has moved", "the plan is stale", "Plan again"}},
		{reset.Unskippable{Key: orders3, Offsets: request.Skipping(18, 19).Spans(), Why: reset.AlreadyFinished}, wanted{"already finished", "offsets 18 to 19 are", "Take it out of skip"}},

		{reset.MissingGroup{}, wanted{"it does not exist", `Group "billing" was not reset`, "create_group = true"}},
		{reset.ActiveGroup{Members: oneMember}, wanted{"members", "it has 1 member", `client "worker" at 192.0.2.1`}},
		{reset.ActiveSource{Group: "old", Members: oneMember}, wanted{"members of the source group", `Source group "old" was not copied`, "wait_for_empty"}},
		{reset.MovingSource{Group: "old", Key: orders3}, wanted{"a source group that is still committing", `"old"`, "assign()"}},
		{reset.UnusableGroup{Group: kafka.Group{Type: kafka.ShareGroup}}, wanted{"a reset needs Kafka 4.2 or later", "4.2", "Upgrade the cluster"}},
		{reset.UnlistedTopics{Group: "old", Err: denied}, wanted{"TOPIC_AUTHORIZATION_FAILED", `Group "old" was not read`, "Grant"}},
		{reset.NoTopics{Group: "billing"}, wanted{"all_topics selects nothing", "has no offsets", "name the topics"}},
		{reset.TooManyEntries{Entries: 10_001}, wanted{"too many partitions", "10001 partitions", "Split"}},
		{reset.Undone{Run: incident}, wanted{"a run that has been undone", `trigger "INC-1" has already run and been undone`, "Remove this block"}},
		{reset.NothingToUndo{Run: incident}, wanted{"there is nothing to undo", "nothing to undo", "share_group_resets"}},
		{reset.Vanished{Run: incident, Keys: someKeys}, wanted{"offsets that have been deleted since", "orders:3", "change trigger"}},
		{reset.ReplayedSiblings{Keys: someKeys}, wanted{"other partitions would be delivered from the start", "orders:3", "Give every partition a target"}},
		{reset.UnaskedSkip{Keys: someKeys, Most: 15, IsCertain: true, MaxSkip: new(int64(15))}, wanted{"a skip that is not allowed", "would skip 15 unfinished offsets", "max_skip = 15"}},
		{reset.BrokenGuard{Guard: reset.MaxReplay, Limit: 50, Actual: place.Range{Least: 40, Most: 60}}, wanted{"max_replay is exceeded", "up to 60 offsets, and max_replay is 50", "40 to 60"}},
		{reset.BlindGuard{Guard: reset.MaxSkip, Keys: someKeys}, wanted{"max_skip cannot be checked", "orders:3", "remove max_skip"}},
		{reset.UnusableJournal{Topic: "runs", Err: denied}, wanted{"an unusable journal", `the journal "runs" cannot be used`, "kafka-acls.sh"}},
		{reset.Unanswered{Err: context.DeadlineExceeded, Budget: time.Minute}, wanted{"the check did not finish", "did not finish", "within 1m0s"}},
	} {
		t.Run(string(c.kind), func(t *testing.T) { c.check(t, voiceAt(Apply).problem(c.problem)) })
	}
}

func TestANoticeSaysWhatToDo(t *testing.T) {
	for _, c := range []struct {
		notice reset.Notice
		wanted
	}{
		{reset.Caution{Concern: reset.PutBack, Keys: someKeys}, wanted{"not reset again", "Not reset again: orders:3", "change trigger"}},
		{reset.Held{Entry: doubtful}, wanted{"held", "orders:3 is held: it may or may not have been reset", `resolve = { "orders:3" = "retry" }`}},
		{reset.Unsettled{Entry: doubtful}, wanted{"REQUEST_TIMED_OUT", "may or may not have been reset", "before  position 100 (start offset 100)\n  target  40\n  now     not read"}},
		{reset.Lapsed{Entries: []run.Entry{doubtful}}, wanted{"not written, and held", "Not written, and held: orders:3", "change trigger"}},
		{reset.Departed{Members: oneMember, Err: errors.New("no leader")}, wanted{"sessions that were not ended", "have exited", "No leader."}},
		{reset.MissingRights{ACLs: []status.ACL{denied.ACL}}, wanted{"missing rights", "may not apply", `DESCRIBE on topic "orders"`}},
		{reset.EarlierSkip{Run: incident, Keys: someKeys}, wanted{"an earlier skip", "stay skipped in orders:3", `Trigger "INC-1"`}},
		{reset.IdleDecision{Key: orders3}, wanted{"a decision that does nothing", "orders:3", "change trigger"}},
		{reset.LateWrite{Keys: someKeys, First: run.Write{Run: incident, Attempt: doubtful.Attempt}}, wanted{"an earlier write that Kafka has not confirmed", "orders:3", "-refresh-only"}},
		{reset.Inexact{Keys: someKeys, Err: denied}, wanted{"no exact position", "orders:3", "Grant"}},
		{reset.Adopted{Keys: someKeys, Later: &run.Write{Run: incident}}, wanted{`already done, and then "INC-1"`, "Not written again", `Trigger "INC-1" has reset the group since`}},
		{reset.Adopted{Keys: someKeys, Later: &run.Write{Run: incident}, IsUndone: true}, wanted{`already undone, and then "INC-1"`, `has been undone by "INC-1"`, "no longer in effect"}},
		{reset.Adopted{Stamp: run.Stamp{Actor: "ada"}, Keys: someKeys}, wanted{"already done", "Not written again", "ada ran this"}},
		{reset.Unprotected{}, wanted{"the journal is off", "only the state", "remove journal_enabled = false"}},
		{reset.Unjournaled{Topic: "runs", Err: context.DeadlineExceeded}, wanted{"results that were not recorded", "did not answer in time", "Keep the state"}},
	} {
		t.Run(string(c.kind), func(t *testing.T) { c.check(t, voiceAt(Apply).notice(c.notice)) })
	}
}

func TestAProblemClaimsOnlyWhatIsTrueAtItsStage(t *testing.T) {
	busy := reset.ActiveGroup{Members: oneMember}
	for name, c := range map[string]struct {
		stage           Stage
		wait            time.Duration
		problem         reset.Problem
		summary, ending string
	}{
		"a plan":                    {Plan, 0, pastEnd, "cannot be reset", "If this still holds at apply, nothing will be written."},
		"an apply":                  {Apply, 0, pastEnd, "was not reset", "Nothing was written."},
		"a plan that does not wait": {Plan, 0, busy, "cannot be reset", "nothing will be written."},
		"a plan that waits":         {Plan, time.Minute, busy, "is waited for", "gives them 1m0s to leave."},
		"a wait that cannot help":   {Plan, time.Minute, pastEnd, "cannot be reset", "nothing will be written."},
		"an apply that has waited":  {Apply, time.Minute, busy, "was not reset", "Nothing was written."},
	} {
		voice := voiceAt(c.stage)
		voice.Spec.WaitForEmpty = c.wait
		note := voice.Problems([]reset.Problem{c.problem})[0]
		assert.Contains(t, note.Summary, c.summary, name)
		assert.True(t, strings.HasSuffix(note.Detail, c.ending), "%s: %s", name, note.Detail)
	}
}

func TestTheLineToPasteFitsTheFormAndTheAnswersSoFar(t *testing.T) {
	answered, untriggered := voiceAt(Apply), voiceAt(Action)
	answered.Spec.Resolve = map[names.Key]request.Decision{orders3: request.Retry}
	untriggered.Spec.Trigger = nil
	for want, voice := range map[string]Voice{
		`resolve = { "orders:3" = "retry" }`:                 voiceAt(Apply),
		`resolve = { "orders:3" = "retry:2" }`:               answered,
		`resolve = { "billing" = { "orders:3" = "retry" } }`: FleetVoice{Stage: Apply}.Of("billing"),
		"Read the group's offsets":                           untriggered,
	} {
		assert.Contains(t, voice.howToResolve(doubtful), want)
	}
}

func TestAFleetsNotesAreSummedUpByKindWhateverTheirGroupsAreCalled(t *testing.T) {
	for _, group := range []string{"billing", "billing-7", `a "b" c`} {
		voice := FleetVoice{Stage: Apply}.Of(group)
		skip := reset.UnaskedSkip{Keys: someKeys, Most: int64(len(group))}
		notes := inGroup(group, each([]reset.Problem{reset.MissingGroup{}, skip, pastEnd}, voice.problem))
		for i, want := range []string{"it does not exist", "a skip that is not allowed", "out of range"} {
			assert.Equal(t, want, notes[i].SummedUpAs())
			assert.Equal(t, 1, strings.Count(notes[i].Summary, fmt.Sprintf("%q", group)), notes[i].Summary)
		}
	}
	assert.Empty(t, voiceAt(Apply).problem(reset.MissingGroup{}).SummedUpAs(), "that of one reset is always shown")
}

func TestWarningsOfOneCauseBecomeOneAndFailedWritesDoNot(t *testing.T) {
	var all []Note
	warn := func(group string, problems ...reset.Problem) {
		all = append(all, inGroup(group, each(problems, FleetVoice{}.Of(group).problem))...)
	}
	unreadable := reset.Unreadable{Key: orders3, Err: denied}
	warn("a", unreadable)
	warn("b", unreadable, unreadable)
	warn("c", reset.Unreadable{Key: orders3, Err: &status.Error{Code: status.LeaderNotAvailable}})

	merged := Merge(all)
	require.Len(t, merged, 2)
	assert.Regexp(t, `^Group "a": orders:3 .*TOPIC_AUTHORIZATION_FAILED \(and 1 similar warning\)$`, merged[0].Summary)
	assert.Regexp(t, `applies to "b" orders:3\.$`, merged[0].Detail)
	assert.Regexp(t, `^Group "c": orders:3 .*LEADER_NOT_AVAILABLE$`, merged[1].Summary)

	for _, failed := range []reset.Notice{reset.Held{Entry: doubtful}, reset.Unsettled{Entry: doubtful}} {
		assert.Len(t, Merge(voiceAt(Apply).Notices([]reset.Notice{failed, failed})), 2)
	}
}

func TestAMergedWarningNeverNamesItsOwnGroupAsAnother(t *testing.T) {
	skips := func(group string) []Note {
		other := run.ID{Trigger: "INC-2", HasTrigger: true}
		notices := []reset.Notice{reset.EarlierSkip{Run: incident, Keys: someKeys}, reset.EarlierSkip{Run: other, Keys: someKeys}}
		return inGroup(group, FleetVoice{}.Of(group).Notices(notices))
	}
	assert.Equal(t, skips("a"), Merge(append(skips("a"), skips("a")...)))

	merged := Merge(append(skips("a"), skips("b")...))
	require.Len(t, merged, 2)
	assert.Regexp(t, `(?s)"INC-1".*applies to "b"\.$`, merged[0].Detail)
	assert.Contains(t, merged[1].Detail, `"INC-2"`)
}

func TestAMissingGroupHidesOnlyTheProblemsThatFollowFromIt(t *testing.T) {
	following := []reset.Problem{reset.NoTopics{Group: "billing"}, reset.NothingToShift{Key: orders3}, reset.Unskippable{Key: orders3, Why: reset.NoOffset}}
	own := []reset.Problem{reset.MissingGroup{}, pastEnd}
	assert.Equal(t, following, causes(following))
	assert.Equal(t, own, causes(append(following, own...)))
}

func TestAJoinedTextHasItsErrorCodeOnce(t *testing.T) {
	assert.Equal(t, "orders:3 cannot be reset. NOT_FOUND: It is gone.", inOneText("orders:3 cannot be reset: NOT_FOUND", "NOT_FOUND: It is gone."))
	assert.Equal(t, "orders:3 cannot be reset: it is gone. Check: this.", inOneText("orders:3 cannot be reset: it is gone", "Check: this."))
}

func TestATopicIsExcludedUnderItsNameInTheBackup(t *testing.T) {
	plan := &fleet.Plan{Header: fleet.Header{Excluded: []string{"audit"}, Renames: map[string]string{"orders": "primary.orders", "a": "b", "b": "a"}}}
	detail := func(topic string) string {
		return FleetVoice{Plan: plan}.Of("billing").problem(reset.Unreadable{Key: names.Partition(topic, 0), Err: denied}).Detail
	}
	assert.Contains(t, detail("primary.orders"), `exclude_topics = ["audit", "orders"]`)
	assert.Contains(t, detail("b"), `exclude_topics = ["audit", "a"]`)
	assert.Contains(t, detail("payments"), `exclude_topics = ["audit", "payments"]`)
	assert.NotContains(t, detail("orders"), "exclude_topics", "that would leave out primary.orders too")
}

func TestAPreviewSaysIfItReleasesRecordsWithoutKnowingTheDeliveryLimit(t *testing.T) {
	says := func(rejected int64, isUnread bool) bool {
		skip := &reset.Move{Attempt: run.Attempt{Key: orders3, Offset: 10, Reject: place.SpansOf(rejected)}, IsLimitUnread: isUnread}
		return strings.Contains(strings.Join(acknowledgements([]*reset.Move{skip}, code), " "), "delivery limit could not be read")
	}
	assert.True(t, says(15, true))
	assert.False(t, says(15, false))
	assert.False(t, says(10, true), "it releases none")
}
