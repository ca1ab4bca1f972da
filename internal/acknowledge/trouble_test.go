//go:build kafka || faults

package acknowledge_test

import (
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/place"
)

// large takes three fetches for the acknowledgements named holes.
var large = slices.Concat(
	slices.Repeat([]kafkatest.Record{{Value: "job"}}, 10),
	slices.Repeat([]kafkatest.Record{{Value: strings.Repeat("x", 200_000)}}, 50),
	slices.Repeat([]kafkatest.Record{{Value: "job"}}, 10),
)

// step is a request of that session.
type step struct {
	name string
	api  kafkatest.API
	skip int
}

var steps = []step{
	{"the first fetch", kafkatest.ShareFetch, 0},
	{"a later fetch", kafkatest.ShareFetch, 1},
	{"the acknowledgement", kafkatest.ShareAcknowledge, 0},
	{"the close", kafkatest.ShareAcknowledge, 1},
}

// expectTruth has a consumer check that nothing is lost, and that the result says what repeats.
func (s *story) expectTruth(result acknowledge.Result) {
	s.Helper()
	require.Empty(s, result.AtRisk)
	require.Equal(s, result.Left.IsEmpty(), result.Err == nil, "%+v", result)
	require.Equal(s, holes.Accept, place.Union(result.Done.Accept, result.Left.Accept))
	require.Equal(s, holes.Reject, place.Union(result.Done.Reject, result.Left.Reject))
	records := kafkatest.Span(0, int64(len(large)-1))
	unfinished, repeating := without(records, holes), without(records, result.Done)
	if !result.IsUncertain {
		s.expectDelivered(repeating)
		return
	}
	// The acknowledgement may land yet, in full.
	delivered := s.kafka.Drain(s, s.group, s.topic, len(unfinished))[s.partition().String()]
	require.Contains(s, [][]int64{unfinished, repeating}, delivered)
}
