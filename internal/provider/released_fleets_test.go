package provider_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// Each folder of testdata/5c0f78c has what that release stored on Kafka 4.4.0: a state, a journal,
// its audit trail, and for a restore the backup. The folder's name is a form and an ending.
//
// A fleet has two groups, of which the trouble hit the second. One reset has two topics, of which
// a refusal hit the second. Logs have 50 records, and the group stood at 40 in orders and 30 in payments.

// releasedForm is a kind of run, and where it leads.
type releasedForm struct {
	// offsets are the ones that the release worked out.
	offsets offsets
	// unfinished is what the release's logs then still deliver, where the run also finishes offsets.
	unfinished map[string][]int64
}

var (
	undone  = releasedForm{offsets: offsets{"ORDERS:0": 40, "PAYMENTS:0": 30}}
	skipped = releasedForm{undone.offsets, map[string][]int64{"ORDERS": except(40, 49, 42), "PAYMENTS": except(30, 49, 37)}}
	// backedUp is what the groups had not finished when they were backed up for a restore by offset.
	backedUp = []int64{17, 45, 46, 47, 48, 49}

	releasedForms = map[string]releasedForm{
		"fleet": {offsets: offsets{"ORDERS:0": 20, "PAYMENTS:0": 50}},
		"undo":  undone, "pinned-undo": undone, "fleet-undo": undone,
		"skip": skipped, "pinned-skip": skipped, "fleet-skip": skipped,

		"restore-same-log":  {offsets{"ORDERS:0": 17}, map[string][]int64{"ORDERS": backedUp}},
		"restore-by-offset": {offsets{"PAYMENTS:0": 17}, map[string][]int64{"PAYMENTS": backedUp}},
		// The backup has the time of record 30 of orders, and payments is the copy.
		"restore-by-time": {offsets: offsets{
			"PAYMENTS:0": 20, // It has the record, at another offset.
			"PAYMENTS:1": 25, // The mirror is behind, and this was the log's end.
			"PAYMENTS:2": 3,  // It lacks the record, and this is the log's start.
			"PAYMENTS:3": 28, // A later record comes first, and the saved one follows.
			"PAYMENTS:4": 5,  // The backup has no time, and this is the log's start.
		}},
	}
)

// recordedCluster is a cluster as the release left it.
type recordedCluster struct {
	ID                      string `json:"cluster_id"`
	Group, Orders, Payments string
	JournalID               string    `json:"journal_id"`
	FirstTime               time.Time `json:"first_time"`
	Topics                  map[string]struct {
		ID   string
		Logs []recordedLog
	}
	// StartOffsets are by group, and then by topic.
	StartOffsets map[string]map[string][]int64 `json:"start_offsets"`
}

type recordedLog struct {
	Start int64
	// Seconds has each record's time, counted from the cluster's first.
	Seconds []int
}

// releasedRun is a fixture, opened byte for byte on a cluster that has the IDs of the release's.
type releasedRun struct {
	*story
	releasedForm
	folder, ending string
	isFleet        bool
}

// laterRecords are added to each log, so that a target which is worked out again leads elsewhere.
const laterRecords = 5

func forEachReleasedRun(t *testing.T, test func(releasedRun)) {
	t.Parallel()
	folders, err := filepath.Glob("testdata/5c0f78c/*")
	require.NoError(t, err)
	require.Len(t, folders, 40)
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			t.Parallel()
			test(openReleasedRun(t, folder))
		})
	}
}

func openReleasedRun(t *testing.T, folder string) releasedRun {
	name := filepath.Base(folder)
	dash := strings.LastIndex(name, "-")
	require.Contains(t, releasedForms, name[:dash])
	r := releasedRun{story: &story{t: t}, releasedForm: releasedForms[name[:dash]], folder: folder, ending: name[dash+1:]}

	var then recordedCluster
	require.NoError(t, json.Unmarshal([]byte(r.read("cluster.json")), &then))
	r.group, r.orders, r.payments = then.Group, then.Orders, then.Payments
	r.startCluster(then)
	r.fillCluster(then)

	r.Workspace = cli.NewWorkspace(t, "")
	r.journaled()
	for _, file := range []string{"main.tf.txt", "terraform.tfstate.txt", "backup.json"} {
		r.WriteFile(strings.TrimSuffix(file, ".txt"), r.read(file))
	}
	if !cliIsAtLeast("1.6.0") {
		r.dropSensitivePaths()
	}
	r.isFleet = strings.Contains(r.ReadFile("main.tf"), "share_fleet_reset")
	return r
}

// dropSensitivePaths makes the state one that Terraform 1.5 could have written. The fixtures' CLI lists
// the attributes that the schema calls sensitive, and 1.5 would plan an update just to take them off that list.
func (r releasedRun) dropSensitivePaths() {
	if r.read("terraform.tfstate.txt") != "" {
		r.WriteFile("terraform.tfstate", r.Shell(`jq 'del(.resources[].instances[].sensitive_attributes)' terraform.tfstate`).Exits(0).Output)
	}
}

// read returns "" for a file that the fixture lacks.
func (r releasedRun) read(file string) string {
	text, err := os.ReadFile(filepath.Join(r.folder, file))
	if !errors.Is(err, fs.ErrNotExist) {
		require.NoError(r.t, err)
	}
	return string(text)
}

func (r releasedRun) startCluster(then recordedCluster) {
	topics := []kafkatest.KnownTopic{{Name: r.journal(), ID: then.JournalID, Partitions: 1, Settings: soundJournal()}}
	for name, topic := range then.Topics {
		topics = append(topics, kafkatest.KnownTopic{Name: name, ID: topic.ID, Partitions: len(topic.Logs), Settings: texts{"retention.ms": "-1"}})
	}
	r.kafka = kafkatest.New(r.t, kafkatest.Options{Identity: &kafkatest.Identity{ClusterID: then.ID, Topics: topics, Folder: r.t.TempDir()}})
}

func (r releasedRun) fillCluster(then recordedCluster) {
	for name, topic := range then.Topics {
		for partition, log := range topic.Logs {
			var times []time.Time
			for _, seconds := range log.Seconds {
				times = append(times, then.FirstTime.Add(time.Duration(seconds)*time.Second))
			}
			later := slices.Repeat([]time.Time{then.FirstTime.Add(time.Hour)}, laterRecords)
			r.kafka.ProduceAt(r.t, name, int32(partition), append(times, later...)...)
			r.kafka.DeleteRecords(r.t, name, int32(partition), log.Start)
		}
	}
	for group, topics := range then.StartOffsets {
		for topic, starts := range topics {
			r.kafka.SetOffsets(r.t, group, topic, starts...)
		}
	}
	var records []kafkatest.Record
	for line := range strings.Lines(r.read("journal.jsonl")) {
		var header struct{ Group string }
		require.NoError(r.t, json.Unmarshal([]byte(line), &header))
		records = append(records, kafkatest.Record{Key: header.Group, Value: strings.TrimSpace(line)})
	}
	r.kafka.Append(r.t, r.journal(), records...)
}

func (r releasedRun) address() string {
	if r.isFleet {
		return fleetAddress
	}
	return resetAddress
}

func (r releasedRun) groups() []string {
	if r.isFleet {
		return []string{r.group + "-a", r.group + "-b"}
	}
	return []string{r.group}
}

// remainder has the offsets that the release had yet to write, by group.
func (r releasedRun) remainder() map[string]offsets {
	groups, all := r.groups(), keys(r.story, r.offsets)
	switch {
	case r.ending == "finished":
		return nil
	case r.ending == "partial" && !r.isFleet:
		delete(all, r.orders+":0")
	case r.ending == "partial", r.ending == "held":
		groups = groups[len(groups)-1:]
	}
	remainder := map[string]offsets{}
	for _, group := range groups {
		remainder[group] = all
	}
	return remainder
}

// expectWritten checks that the broker has applied just these writes, each once.
func (r releasedRun) expectWritten(want map[string]offsets) {
	r.t.Helper()
	for _, group := range r.groups() {
		written := offsets{}
		for _, write := range r.kafka.WriteLog(group) {
			require.NotContains(r.t, written, write.Key, "a second write to %s", group)
			written[write.Key] = write.Offset
		}
		require.True(r.t, maps.Equal(want[group], written), "writes to %s: want %v, got %v", group, want[group], written)
	}
}

// expectFinished checks that the remainder is written, with the offsets that it leaves finished.
func (r releasedRun) expectFinished() {
	r.t.Helper()
	r.expectWritten(r.remainder())
	require.JSONEq(r.t, "true", string(r.shown()["complete"]))
	for group, written := range r.remainder() {
		for topic, unfinished := range keys(r.story, r.unfinished) {
			if _, isWritten := written[topic+":0"]; isWritten {
				want := slices.Concat(unfinished, kafkatest.Span(50, 50+laterRecords-1))
				require.Equal(r.t, want, r.kafka.Consume(r.t, group, topic, len(want))[topic+":0"], group)
			}
		}
	}
}

// shown has the results in the state.
func (r releasedRun) shown() map[string]json.RawMessage {
	attributes := clitest.Attributes[map[string]json.RawMessage](r.Workspace, r.address())
	results := map[string]json.RawMessage{}
	for _, name := range []string{"outcomes", "errors", "complete", "ran_at", "replayed", "skipped", "start_offsets", "previous_offsets", "rollback_csv"} {
		if value, isThere := attributes[name]; isThere {
			results[name] = value
		}
	}
	return results
}

// expectUpgrade applies for the first time since the upgrade, and compares the results with the release's.
func (r releasedRun) expectUpgrade(beforeApply func()) {
	r.t.Helper()
	if r.ending == "partial" || r.ending == "unbegun" {
		beforeApply()
		r.Apply().Exits(0)
		r.expectFinished()
		return
	}
	want := asJSON(r.t, r.shown())
	beforeApply()
	switch applied := r.Apply(); r.ending {
	case "held":
		applied.Fails("is held")
	case "lapsed":
		applied.Exits(0).Warns("until you decide")
	default:
		applied.Exits(0)
	}
	r.expectWritten(nil)
	require.JSONEq(r.t, want, asJSON(r.t, r.shown()))
}

// answerRetry asks for the remainder.
func (r releasedRun) answerRetry() {
	answers := map[string]texts{}
	for group, pending := range r.remainder() {
		answers[group] = texts{}
		for key := range pending {
			answers[group][key] = "retry"
		}
	}
	resolve := asJSON(r.t, answers)
	if !r.isFleet {
		resolve = asJSON(r.t, answers[r.group])
	}
	resourceType, _, _ := strings.Cut(r.address(), ".")
	r.WriteFile("override.tf", fmt.Sprintf("resource %q \"test\" {\n  resolve = %s\n}\n", resourceType, resolve))
}

func asJSON[T any](t *testing.T, value T) string {
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return string(text)
}

func TestTheRunsOf5c0f78cOpenWholeAndWriteOnlyWhatWasPendingAtItsFirstOffset(t *testing.T) {
	forEachReleasedRun(t, func(r releasedRun) {
		r.expectUpgrade(func() {
			if r.ending == "finished" {
				r.Plan().Exits(0)
			}
		})
		if r.ending == "held" || r.ending == "lapsed" {
			r.answerRetry()
			r.Apply().Exits(0)
			r.expectFinished()
		}
	})
}

func TestTheJournalsOf5c0f78cHaveTheSameAuditTrailAndStandInForALostState(t *testing.T) {
	forEachReleasedRun(t, func(r releasedRun) {
		// It is read as the apply plans, and so before any write.
		r.WriteFile("audit.tf", `data "share_group_resets" "test" {}`)
		r.expectUpgrade(func() { r.loseState() })

		var want []auditedRun
		require.NoError(r.t, json.Unmarshal([]byte(r.read("audit.json")), &want))
		require.Equal(r.t, want, clitest.Attributes[struct{ Runs []auditedRun }](r.Workspace, "share_group_resets.test").Runs)
	})
}

func TestAPendingRestoreByTimeOf5c0f78cKeepsItsWarnings(t *testing.T) {
	t.Parallel()
	r := openReleasedRun(t, "testdata/5c0f78c/restore-by-time-unbegun")
	r.Plan().Warns(r.named("No record is that late in PAYMENTS:1")).Warns(r.named("Restored to the log's start: PAYMENTS:2"))
}

func TestAFinishedFleetOf5c0f78cFillsANewJournalOnceItHasBeenApplied(t *testing.T) {
	t.Parallel()
	r := openReleasedRun(t, "testdata/5c0f78c/fleet-finished")
	want := asJSON(t, r.shown())
	r.Apply().Exits(0)

	r.kafka.DeleteTopic(t, r.journal())
	r.Apply().Exits(0).Warns("is copied to the journal")
	r.loseState().Apply().Exits(0).Warns("Not written again")
	r.expectWritten(nil)
	require.JSONEq(t, want, asJSON(t, r.shown()))
}
