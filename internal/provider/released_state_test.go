package provider_test

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// Each folder of testdata/record-format-1 has a state that release 965dd0d wrote on
// Kafka 4.4.0, its configuration, and the cluster as the release left it. Those of
// record-format-2 are f096eb6's, and also have its journal and audit trail. Before the
// reset, the group stood at 100 and 80 in orders and at 50 in payments, in logs of 100.

type releasedCluster struct {
	ID           string             `json:"cluster_id"`
	TopicIDs     map[string]string  `json:"topic_ids"`
	StartOffsets map[string][]int64 `json:"start_offsets"`
}

// release reads a fixture's files under a story's names, and its cluster's IDs.
type release struct {
	*story
	folder string
	rename func(string) string
}

func (r release) read(file string) string {
	text, err := os.ReadFile(filepath.Join("testdata", r.folder, file))
	require.NoError(r.t, err)
	return string(text)
}

// openReleased builds a fixture's cluster, and opens its configuration and state.
func (s *story) openReleased(folder string) release {
	s.t.Helper()
	r := release{story: s, folder: folder}
	var then releasedCluster
	require.NoError(s.t, json.Unmarshal([]byte(r.read("cluster.json")), &then))

	s.kafka.CreateTopic(s.t, s.orders, 2, 100)
	s.kafka.CreateTopic(s.t, s.payments, 1, 100)
	now, err := s.kafka.Admin().Metadata(s.t.Context(), s.orders, s.payments)
	require.NoError(s.t, err)
	renames := []string{"billing-workers", s.group, then.ID, now.Cluster}
	for old, topic := range map[string]string{"orders": s.orders, "payments": s.payments} {
		id := now.Topics[topic].ID
		renames = append(renames, old, topic, then.TopicIDs[old], base64.RawURLEncoding.EncodeToString(id[:]))
		if starts := then.StartOffsets[old]; starts != nil {
			s.kafka.SetOffsets(s.t, s.group, topic, starts...)
		}
	}
	r.rename = strings.NewReplacer(renames...).Replace

	state := privateState.ReplaceAllStringFunc(r.read("terraform.tfstate.txt"), r.renamePrivate)
	s.WriteFile("terraform.tfstate", r.rename(pinSnapshot.ReplaceAllStringFunc(state, r.renamePin)))
	s.WriteFile("main.tf", r.rename(r.read("main.tf.txt")))
	return r
}

var (
	privateState = regexp.MustCompile(`"private": ?"([^"]*)"`)
	pinSnapshot  = regexp.MustCompile(`"snapshot": ?"([^"]*)"`)
)

func (r release) renamePrivate(field string) string {
	outer, err := base64.StdEncoding.DecodeString(privateState.FindStringSubmatch(field)[1])
	require.NoError(r.t, err)
	var values map[string][]byte
	require.NoError(r.t, json.Unmarshal(outer, &values))
	for key, value := range values {
		values[key] = []byte(r.rename(string(value)))
	}
	outer, err = json.Marshal(values)
	require.NoError(r.t, err)
	return `"private": "` + base64.StdEncoding.EncodeToString(outer) + `"`
}

func (r release) renamePin(field string) string {
	unpacker, err := zlib.NewReader(base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(pinSnapshot.FindStringSubmatch(field)[1])))
	require.NoError(r.t, err)
	pin, err := io.ReadAll(unpacker)
	require.NoError(r.t, err)
	var packed bytes.Buffer
	packer := zlib.NewWriter(&packed)
	_, err = io.WriteString(packer, r.rename(string(pin)))
	require.NoError(r.t, errors.Join(err, packer.Close()))
	return `"snapshot": "` + base64.RawURLEncoding.EncodeToString(packed.Bytes()) + `"`
}

// withItsJournal gives the story a journal with the release's records.
func (r release) withItsJournal() release {
	r.journaled().kafka.CreateTopicWith(r.t, r.journal(), 1, soundJournal())
	for line := range strings.Lines(r.rename(r.read("journal.jsonl"))) {
		r.kafka.Append(r.t, r.journal(), kafkatest.Record{Key: r.group, Value: strings.TrimSpace(line)})
	}
	return r
}

// upgrade is what the first apply after an upgrade does. The zero value is nothing, with exit 0.
type upgrade struct {
	retries counts
	fails   string
}

func (r release) expectUpgrade(want upgrade) {
	r.t.Helper()
	before := r.results()
	if want.fails != "" {
		r.Apply().Fails(want.fails)
	} else {
		r.Apply().Exits(0)
		r.Plan().Exits(0)
	}
	require.Equal(r.t, keys(r.story, want.retries), r.kafka.Writes(r.group))
	after := r.results()
	after.Drift = before.Drift
	if want.retries == nil {
		require.Equal(r.t, before, after)
		return
	}
	require.True(r.t, after.Complete)
	require.Subset(r.t, after.StartOffsets, before.StartOffsets)
}

func TestTheStatesOf965dd0dOpenWholeAndWriteOnlyTheirPendingRetries(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]upgrade{
		"finished": {}, "accepted": {}, "removed": {}, "delete": {}, "all-topics": {}, "superseded-and-accepted": {},

		"unknown":               {fails: "is held"},
		"held":                  {fails: "is held"},
		"partial":               {retries: counts{"PAYMENTS:0": 1}},
		"refused":               {retries: counts{"PAYMENTS:0": 1}},
		"superseded-trigger":    {retries: counts{"ORDERS:0": 1, "ORDERS:1": 1, "PAYMENTS:0": 1}},
		"superseded-target":     {fails: "already used with another target"},
		"superseded-all-topics": {fails: "already used with another target"},
	} {
		t.Run(name, func(t *testing.T) { newStory(t).openReleased("record-format-1/" + name).expectUpgrade(want) })
	}
}

func TestTheStatesAndJournalsOfF096eb6OpenWholeAndWriteOnlyTheirPendingRetries(t *testing.T) {
	t.Parallel()
	upgrades := map[string]upgrade{
		"unknown":         {fails: "is held"},
		"held":            {fails: "is held"},
		"partial":         {retries: counts{"PAYMENTS:0": 1}},
		"refused-trigger": {retries: counts{"ORDERS:0": 1, "ORDERS:1": 1}},
	}
	folders, err := os.ReadDir("testdata/record-format-2")
	require.NoError(t, err)
	require.Len(t, folders, 30)
	for _, folder := range folders {
		form, name, _ := strings.Cut(folder.Name(), "-")
		t.Run(folder.Name(), func(t *testing.T) {
			r := newStory(t).openReleased("record-format-2/" + folder.Name()).withItsJournal()
			var rows []auditedRun
			require.NoError(t, json.Unmarshal([]byte(r.rename(r.read("audit.json"))), &rows))
			require.Equal(t, rows, r.audit(""))
			r.expectUpgrade(upgrades[name])
			if form == "pinned" {
				return
			}
			writes := r.kafka.Writes(r.group)
			r.loseState().Apply()
			require.Equal(t, writes, r.kafka.Writes(r.group), "writes after lost state")
		})
	}
}

func TestReleasedArgumentsShowNoDiffUnderTheDynamicSchema(t *testing.T) {
	t.Parallel()
	for _, folder := range []string{
		"record-format-1/finished", "record-format-1/delete", "record-format-1/all-topics", "record-format-1/accepted",
		"record-format-2/direct-finished", "record-format-2/direct-all-topics", "record-format-2/pinned-finished",
	} {
		t.Run(folder, func(t *testing.T) {
			s := newStory(t).withoutJournal().openReleased(folder)
			s.Plan().Exits(0)
			// A typed variable gives the same targets another type, which an update stores.
			before := s.results()
			s.WriteFile("main.tf", regexp.MustCompile(`(?m)^(\s*all_topics\s*=\s*)(\{.*\})`).ReplaceAllString(s.ReadFile("main.tf"), "${1}tomap($2)"))
			s.Apply().Exits(0)
			s.Plan().Exits(0)
			s.expectWrites(counts{})
			after := s.results()
			after.Drift = before.Drift
			require.Equal(t, before, after)
		})
	}
}

func TestAFinishedResetWhosePrincipalMayNotUseTheJournalAppliesAndHasAnEmptyPlan(t *testing.T) {
	t.Parallel()
	for _, operation := range []kadm.ACLOperation{kadm.OpAll, kadm.OpWrite} {
		t.Run(operation.String(), func(t *testing.T) {
			r := newStory(t).journaled().openReleased("record-format-1/finished")
			r.kafka.DenyTopic(t, operation, r.journal())
			r.expectUpgrade(upgrade{})
			r.Plan().Quiet()
		})
	}
}

func TestAnEditThatTheReleaseSawRefusedCanBeUndone(t *testing.T) {
	t.Parallel()
	const orders, both = "ORDERS,0,100\nORDERS,1,80\n", "ORDERS,0,100\nORDERS,1,80\nPAYMENTS,0,50\n"
	for name, undo := range map[string]struct{ from, to, rollback string }{
		"record-format-1/superseded-target":      {"to_offset = 10", "shift_by = -30", orders},
		"record-format-1/superseded-all-topics":  {"latest", "earliest", both},
		"record-format-1/superseded-trigger":     {"INC-2", "INC-1", both},
		"record-format-2/direct-refused-trigger": {"INC-2", "INC-1", orders},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t).withoutJournal().openReleased(name)
			s.kafka.GrowTopic(t, s.orders, 3)
			s.seed(s.orders+"-later", 50)
			s.WriteFile("main.tf", strings.Replace(s.ReadFile("main.tf"), undo.from, undo.to, 1))

			s.Apply().Exits(0)
			s.expectWrites(counts{})
			require.True(t, s.results().Complete)
			s.expectRollback(undo.rollback)
		})
	}
}

func TestAReleasedShareGroupOpensWithNoChange(t *testing.T) {
	s := newStory(t).openReleased("record-format-1/share-group")
	s.kafka.SetGroupConfig(t, s.group, "share.auto.offset.reset", "earliest")
	s.Plan().Quiet()
	s.Apply().Quiet()
	require.Empty(t, s.kafka.Requests(kafkatest.AlterConfigs, s.group))
}
