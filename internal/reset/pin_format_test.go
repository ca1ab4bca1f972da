package reset

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

func TestAStoredPinOfFormat1ReadsAsItWasWritten(t *testing.T) {
	stored, err := os.ReadFile("testdata/pin-format-1.txt")
	require.NoError(t, err)
	pin, err := DecodePin(string(stored))
	require.NoError(t, err)

	target := request.Target{Kind: request.ToOffset, Number: 40}
	require.Equal(t, request.Spec{
		Group: "billing-workers", Direction: request.BackOnly, Pinned: true, AllTopics: new(request.WholeTopic(target)),
		Topics: map[string]request.TopicTarget{"orders": request.SomePartitions(target, 0, 1, 2, 3)},
	}, pin.Request())
	run := pin.DryRun()
	require.Equal(t, "[orders:0 orders:2 orders:3 payments:0] [orders:1]", fmt.Sprint(keysOf(run.Moves), keysOf(run.Unneeded)))
	total, _ := Measure(run.Moves)
	require.Equal(t, place.Distance{Replayed: place.Range{Least: 170, Most: 170}}, total)
}
