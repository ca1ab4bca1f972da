package redrive

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
)

func fixture(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "format-1", name))
	require.NoError(t, err)
	return string(data)
}

func TestAFinishedRedriveOfFormat1OpensAndHasNothingLeft(t *testing.T) {
	copied := Offsets{names.Partition("orders", 0): place.SpansOf(1, 2, 30, 31, 32, 90)}
	plan, err := DecodePlan(fixture(t, "plan.txt"))
	require.NoError(t, err)
	require.Equal(t, copied, plan.Offsets)
	digest, err := Query{Group: "billing-workers", From: FromLetters, DeadLetterTopic: "dlq.billing-workers"}.digest()
	require.NoError(t, err)
	require.Equal(t, plan.Arguments, digest, "the same arguments must stay the same run")

	state, err := DecodeState(fixture(t, "state.txt"))
	require.NoError(t, err)
	require.True(t, state.IsComplete && state.MayHaveCopied())
	require.Equal(t, copied, state.Run.Copied)

	l := newLedger()
	for line := range strings.Lines(fixture(t, "run.jsonl")) {
		var record journal.RedriveRecord
		require.NoError(t, json.Unmarshal([]byte(line), &record))
		require.NoError(t, l.take(record))
	}
	_, preview := assess(Job{Plan: plan, Trigger: state.Trigger, Prior: state}, l)
	require.Empty(t, preview.Refusals)
	require.Empty(t, preview.Left())
	require.Equal(t, copied, preview.Standing.Copied())
}
