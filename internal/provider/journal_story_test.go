package provider_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

const tester = "ada"

func (s *story) journal() string { return "journal-of-" + s.group }

// journaled gives the provider block the story's own journal.
func (s *story) journaled() *story {
	s.t.Helper()
	block := strings.TrimSuffix(clitest.ProviderBlock(s.kafka), "}\n")
	s.WriteFile("provider.tf", fmt.Sprintf("%s  journal_topic = %q\n  journal_actor = %q\n}\n", block, s.journal(), tester))
	if s.clientID != "" {
		s.withProviderArgument(fmt.Sprintf("client_id = %q", s.clientID))
	}
	return s
}

func (s *story) withProviderArgument(argument string) *story {
	s.t.Helper()
	s.WriteFile("provider.tf", strings.Replace(s.ReadFile("provider.tf"), "{", "{\n  "+argument, 1))
	return s
}

// withoutJournal leaves only the state to remember.
func (s *story) withoutJournal() *story { return s.withProviderArgument("journal_enabled = false") }

func (s *story) untaint() *story {
	s.t.Helper()
	s.Run("untaint", resetAddress).Exits(0)
	return s
}

// otherPipeline has the same names and journal, and a state of its own.
func (s *story) otherPipeline() *story {
	other := *s
	other.Workspace = cli.NewWorkspace(s.t, s.ReadFile("provider.tf"))
	return &other
}

func (s *story) loseState() *story {
	s.t.Helper()
	require.NoError(s.t, os.RemoveAll(filepath.Join(s.Dir, "terraform.tfstate")))
	return s
}

// soundJournal is what the journal guide tells owners to set.
func soundJournal(changes ...string) map[string]string {
	settings := map[string]string{"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1", "message.timestamp.type": "LogAppendTime"}
	for _, change := range changes {
		name, value, _ := strings.Cut(change, "=")
		settings[name] = value
	}
	return settings
}

func (s *story) faultAppends(skip, times int, effect kafkatest.Effect) {
	s.kafka.Inject(s.t, kafkatest.Fault{API: kafkatest.Produce, Topic: s.journal(), Skip: skip, Times: times, Effect: effect})
}

// journalRequests lists the offset of each fetch, or a zero for each produce.
func (s *story) journalRequests(api kafkatest.API) (offsets []int64) {
	for _, request := range s.kafka.Requests(api, "") {
		if slices.Contains(request.Keys, s.journal()+":0") {
			offsets = append(offsets, request.Offsets...)
		}
	}
	return offsets
}

// race applies in each pipeline, and holds their intents until all have read the journal.
func race(pipelines ...*story) {
	s := pipelines[0]
	s.t.Helper()
	barrier := kafkatest.NewBarrier(s.t)
	s.faultAppends(0, len(pipelines), barrier.HoldBefore)
	var running []*clitest.Running
	for _, pipeline := range pipelines {
		running = append(running, pipeline.StartApply())
	}
	require.Eventually(s.t, func() bool { return len(s.journalRequests(kafkatest.Produce)) >= len(pipelines) }, time.Minute, 10*time.Millisecond)
	barrier.Release()
	for _, r := range running {
		r.Wait().Exits(0)
	}
}

type auditedRun struct {
	GroupID     string     `json:"group_id"`
	Trigger     *string    `json:"trigger"`
	Actor       *string    `json:"actor"`
	StartedAt   *time.Time `json:"started_at"`
	Complete    bool       `json:"complete"`
	Replayed    int64      `json:"replayed"`
	Skipped     int64      `json:"skipped"`
	Outcomes    texts      `json:"outcomes"`
	RollbackCSV string     `json:"rollback_csv"`
}

// audit reads the journal from another pipeline.
func (s *story) audit(arguments string) []auditedRun {
	s.t.Helper()
	auditor := s.otherPipeline()
	auditor.WriteFile("main.tf", s.named("data \"share_group_resets\" \"test\" {\n"+arguments+"\n}"))
	auditor.Apply().Quiet()
	return clitest.Attributes[struct{ Runs []auditedRun }](auditor.Workspace, "share_group_resets.test").Runs
}
