package fleet_test

import (
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clienttest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/fleet"
	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// expiring has the groups a and b, and a journal with a retention.
type expiring struct{ clienttest.Fixture }

var backTo40 = request.Target{Kind: request.ToOffset, Number: 40}

func simulateExpiring(t *testing.T, test func(expiring)) {
	clienttest.Simulate(t, kafkatest.Options{}, func(f clienttest.Fixture) {
		f.Kafka.CreateTopicWith(f, journal.DefaultTopic, 1, map[string]string{"retention.ms": "-1", "message.timestamp.type": "LogAppendTime"})
		f.Kafka.SetOffsets(f, "a", "payments", 50)
		f.Kafka.SetOffsets(f, "b", "payments", 50)
		test(expiring{f})
	})
}

func (f expiring) apply(prior fleet.State, trigger, pattern string, target request.Target) fleet.Report {
	engine := newEngine(f.Fixture)
	engine.Journal.WithRetention(journal.LeastRetention)
	plan, _, err := engine.Read(f.Context(), fleet.Query{
		Selection: fleet.Selection{Pattern: regexp.MustCompile(pattern)},
		Spec:      request.Spec{AllTopics: new(request.WholeTopic(target))},
		Screen:    func([]string) kafka.Failures { return nil },
		Budget:    timeout,
	})
	require.NoError(f, err)
	report, err := engine.Apply(f.Context(), fleet.Job{Plan: plan, Trigger: trigger, Prior: prior, Budget: timeout})
	require.NoError(f, err)
	return report
}

// expireBefore removes the journal's records below the first that is picked, or all.
func (f expiring) expireBefore(isKept func(kafkatest.Record) bool) {
	offsets, records := f.Kafka.RecordOffsets(f, journal.DefaultTopic), f.Kafka.Records(f, journal.DefaultTopic)
	start := offsets[len(offsets)-1] + 1
	if i := slices.IndexFunc(records, isKept); i >= 0 {
		start = offsets[i]
	}
	f.Kafka.DeleteRecords(f, journal.DefaultTopic, 0, start)
}

func (f expiring) expireAll() { f.expireBefore(func(kafkatest.Record) bool { return false }) }

func (f expiring) expectWrites(times int) {
	require.Len(f, f.Kafka.WriteLog("a"), times)
	require.Len(f, f.Kafka.WriteLog("b"), times)
}

func TestAGroupThatIsSelectedAgainAfterItsRunHasExpiredIsNotWrittenAgain(t *testing.T) {
	simulateExpiring(t, func(f expiring) {
		state := f.apply(fleet.State{}, "INC-1", "^[ab]$", backTo40).State
		state = f.apply(state, "INC-1", "^a$", backTo40).State
		f.expireAll()
		report := f.apply(state, "INC-1", "^[ab]$", backTo40)
		require.False(f, report.IsRefused)
		require.True(f, report.State.IsComplete())
		f.expectWrites(1)
	})
}

func TestAnEarlierTriggerIsRefusedWhereItsPlanHasOutlastedItsGroups(t *testing.T) {
	simulateExpiring(t, func(f expiring) {
		state := f.apply(fleet.State{}, "INC-1", "^[ab]$", backTo40).State
		f.expireAll()
		// This copies the first run back, with its plan last.
		state = f.apply(state, "INC-2", "^[ab]$", backTo40).State
		f.expireBefore(func(record kafkatest.Record) bool { return record.Key == "" })
		require.Equal(f, []fleet.Problem{{Kind: fleet.Forgotten}}, f.apply(state, "INC-1", "^[ab]$", backTo40).Problems)
		f.expectWrites(2)
	})
}

func TestAnUndoIsRefusedWhereOnlyAPartOfItsRunMayBeLeft(t *testing.T) {
	simulateExpiring(t, func(f expiring) {
		f.apply(fleet.State{}, "INC-1", "^a$", backTo40)
		f.apply(fleet.State{}, "INC-1", "^[ab]$", backTo40)
		time.Sleep(journal.LeastRetention + time.Minute)
		f.expireBefore(func(record kafkatest.Record) bool { return record.Key == "b" })
		require.True(f, f.apply(fleet.State{}, "undo", "^[ab]$", request.Target{Kind: request.Undo, Trigger: "INC-1"}).IsRefused)
		f.expectWrites(1)
	})
}

func TestAnUndoIsRefusedWhereOnlyALaterApplyOfItsRunIsLeft(t *testing.T) {
	for name, goOn := range map[string]func(expiring, fleet.State){
		"another group": func(f expiring, prior fleet.State) { f.apply(prior, "INC-1", "^[ab]$", backTo40) },
		"without state": func(f expiring, _ fleet.State) { f.apply(fleet.State{}, "INC-1", "^[ab]$", backTo40) },
	} {
		t.Run(name, func(t *testing.T) {
			simulateExpiring(t, func(f expiring) {
				state := f.apply(fleet.State{}, "INC-1", "^a$", backTo40).State
				firstApply := f.Kafka.RecordOffsets(f, journal.DefaultTopic)
				time.Sleep(journal.LeastRetention * 3 / 4)
				goOn(f, state)
				time.Sleep(journal.LeastRetention / 2)
				f.Kafka.DeleteRecords(f, journal.DefaultTopic, 0, slices.Max(firstApply)+1)
				require.True(f, f.apply(fleet.State{}, "undo", "^[ab]$", request.Target{Kind: request.Undo, Trigger: "INC-1"}).IsRefused)
				f.expectWrites(1)
			})
		})
	}
}
