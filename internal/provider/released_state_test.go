package provider_test

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// Each folder of testdata/record-format-1 has a state that release 965dd0d wrote on
// Kafka 4.4.0, its configuration, and the cluster as the release left it. Before the
// reset, the group stood at 100 and 80 in orders and at 50 in payments, in logs of 100.
const releasedStates = "testdata/record-format-1"

type releasedCluster struct {
	ID           string             `json:"cluster_id"`
	TopicIDs     map[string]string  `json:"topic_ids"`
	StartOffsets map[string][]int64 `json:"start_offsets"`
}

var privateState = regexp.MustCompile(`"private": ?"([^"]*)"`)

// openReleased builds a fixture's cluster, and opens its state under the story's
// names and that cluster's IDs.
func (s *story) openReleased(name string) *story {
	s.t.Helper()
	read := func(file string) string {
		text, err := os.ReadFile(filepath.Join(releasedStates, name, file))
		require.NoError(s.t, err)
		return string(text)
	}
	var then releasedCluster
	require.NoError(s.t, json.Unmarshal([]byte(read("cluster.json")), &then))

	topics := map[string]string{"orders": s.orders, "payments": s.payments}
	s.kafka.CreateTopic(s.t, s.orders, 2, 100)
	s.kafka.CreateTopic(s.t, s.payments, 1, 100)
	now, err := s.kafka.Admin().Metadata(s.t.Context(), s.orders, s.payments)
	require.NoError(s.t, err)
	renames := []string{"billing-workers", s.group, then.ID, now.Cluster}
	for old, topic := range topics {
		id := now.Topics[topic].ID
		renames = append(renames, old, topic, then.TopicIDs[old], base64.RawURLEncoding.EncodeToString(id[:]))
		if starts := then.StartOffsets[old]; starts != nil {
			s.kafka.SetOffsets(s.t, s.group, topic, starts...)
		}
	}
	rename := strings.NewReplacer(renames...).Replace

	s.WriteFile("main.tf", rename(read("main.tf.txt")))
	s.WriteFile("terraform.tfstate", rename(privateState.ReplaceAllStringFunc(read("terraform.tfstate.txt"), func(field string) string {
		outer, err := base64.StdEncoding.DecodeString(privateState.FindStringSubmatch(field)[1])
		require.NoError(s.t, err)
		var values map[string][]byte
		require.NoError(s.t, json.Unmarshal(outer, &values))
		for key, value := range values {
			values[key] = []byte(rename(string(value)))
		}
		outer, err = json.Marshal(values)
		require.NoError(s.t, err)
		return `"private": "` + base64.StdEncoding.EncodeToString(outer) + `"`
	})))
	return s
}

func TestReleasedStatesOpenWholeAndWriteOnlyTheirPendingRetries(t *testing.T) {
	t.Parallel()
	everything := counts{"ORDERS:0": 1, "ORDERS:1": 1, "PAYMENTS:0": 1}
	pending := map[string]counts{
		"finished": {}, "unknown": {}, "held": {}, "accepted": {}, "removed": {}, "delete": {}, "all-topics": {},
		"superseded-and-accepted": {},

		"partial":               {"PAYMENTS:0": 1},
		"refused":               {"PAYMENTS:0": 1},
		"superseded-target":     {"ORDERS:0": 1, "ORDERS:1": 1},
		"superseded-all-topics": everything,
		"superseded-trigger":    everything,
	}
	blankedRollbacks := map[string]struct {
		csv     string
		offsets offsets
	}{"superseded-and-accepted": {"PAYMENTS,0,50\n", offsets{"PAYMENTS:0": 50}}}

	for name, retries := range pending {
		t.Run(name, func(t *testing.T) {
			s := newStory(t).openReleased(name)
			want := s.results()

			if rollback, blanked := blankedRollbacks[name]; blanked {
				want.RollbackCSV, want.PreviousOffsets = s.named(rollback.csv), keys(s, rollback.offsets)
			} else if len(retries) == 0 {
				s.Plan().Exits(0)
			}
			s.Apply().Exits(0)
			s.expectWrites(retries)
			got := s.results()
			if len(retries) > 0 {
				require.True(t, got.Complete)
				require.Subset(t, got.StartOffsets, want.StartOffsets)
				require.Equal(t, want.PreviousOffsets, got.PreviousOffsets)
				require.NotNil(t, got.RanAt)
				want = got
			}
			require.Equal(t, want, got)

			// An update saves the record in today's format, which must say the same.
			s.WriteFile("main.tf", strings.Replace(s.ReadFile("main.tf"), "{\n", "{\n  wait_for_empty = \"1s\"\n", 1))
			s.Apply().Exits(0)
			s.Plan().Exits(0)
			require.Equal(t, want, s.results())
			s.expectWrites(retries)
		})
	}
}

func TestAnEditThatTheReleaseSawRefusedCanBeUndone(t *testing.T) {
	t.Parallel()
	const orders, both = "ORDERS,0,100\nORDERS,1,80\n", "ORDERS,0,100\nORDERS,1,80\nPAYMENTS,0,50\n"
	for name, undo := range map[string]struct{ from, to, rollback string }{
		"superseded-target":     {"to_offset = 10", "shift_by = -30", orders},
		"superseded-all-topics": {"latest", "earliest", both},
		"superseded-trigger":    {"INC-2", "INC-1", both},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t).openReleased(name)
			s.kafka.GrowTopic(t, s.orders, 3)
			s.seed(s.orders+"-later", 50)
			s.WriteFile("main.tf", strings.Replace(s.ReadFile("main.tf"), undo.from, undo.to, 1))

			s.Apply().Exits(0)
			s.expectWrites(counts{})
			require.True(t, s.results().Complete)
			require.Equal(t, s.named(undo.rollback), s.results().RollbackCSV)
			require.Nil(t, s.results().RanAt)
		})
	}
}

func TestAReleasedShareGroupOpensWithNoChange(t *testing.T) {
	s := newStory(t).openReleased("share-group")
	s.kafka.SetGroupConfig(t, s.group, "share.auto.offset.reset", "earliest")
	s.Plan().Quiet()
	s.Apply().Quiet()
	require.Empty(t, s.kafka.Requests(kafkatest.AlterConfigs, s.group))
}
