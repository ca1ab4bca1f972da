package wording_test

import (
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

func TestOnlyAResetThatCanDoWithoutTheJournalIsOfferedThat(t *testing.T) {
	advice := func(voice wording.Voice) string {
		return voice.Problems([]reset.Problem{reset.UnusableJournal{Topic: "journal", Err: io.EOF}})[0].Detail
	}
	undo := request.Spec{AllTopics: &request.TopicTarget{Target: request.Target{Kind: request.Undo, Trigger: "INC-1"}}}
	require.Contains(t, advice(wording.Voice{}), "journal_enabled = false")
	require.NotContains(t, advice(wording.FleetVoice{}.Of("billing")), "journal_enabled")
	require.NotContains(t, advice(wording.Voice{Spec: undo}), "journal_enabled")
}
