package provider_test

import (
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
)

// inexact leaves a story the bounds alone.
func (s *story) inexact() *story { return s.withProviderArgument("exact_positions = false") }

// exact insists on exact positions, which only real Kafka has the topic for.
func (s *story) exact() *story {
	s.t.Helper()
	s.WriteFile("provider.tf", strings.Replace(s.ReadFile("provider.tf"), "exact_positions = false", "", 1))
	return s.withProviderArgument("exact_positions = true")
}

type shownPosition struct {
	Progress      *int64
	ResumeOffset  *int64     `json:"resume_offset"`
	ResumeTime    *time.Time `json:"resume_time"`
	LagSeconds    *int64     `json:"lag_seconds"`
	DeliveryCount *int64     `json:"delivery_count"`
	StateEpoch    *int64     `json:"state_epoch"`
}

type shownGroup struct {
	ErrorCode     *string `json:"error_code"`
	Drift         findings
	Positions     map[string]shownPosition
	MaxLagSeconds *int64            `json:"max_lag_seconds"`
	LagByTopic    map[string]*int64 `json:"lag_by_topic"`
	shownActivity
}

type shownActivity struct {
	DeadLetters      *int64   `json:"dead_letters"`
	DeadLetterTopic  *string  `json:"dead_letter_topic"`
	FinishRate       *float64 `json:"finish_rate"`
	ArrivalRate      *float64 `json:"arrival_rate"`
	SecondsToCatchUp *int64   `json:"seconds_to_catch_up"`
}

type shownFleet struct {
	Complete bool
	Results  map[string]shownGroup
	CSV      *string
	applied  clitest.Result
}

// look reads the groups whose IDs start with the story's, in a workspace of its own.
func (s *story) look(arguments string) shownFleet {
	s.t.Helper()
	other := s.otherPipeline()
	other.WriteFile("main.tf", s.named("data \"share_group_offsets\" \"test\" {\n  group_pattern = \"^GROUP\"\n"+arguments+"\n}"))
	applied := other.Apply().Exits(0)
	fleet := clitest.Attributes[shownFleet](other.Workspace, "share_group_offsets.test")
	fleet.applied = applied
	return fleet
}

// lookAtGroup is for a read that must go without a warning.
func (s *story) lookAtGroup(arguments string) shownGroup {
	s.t.Helper()
	fleet := s.look(arguments)
	fleet.applied.Quiet()
	return fleet.Results[s.group]
}

func (s *story) expectFindings(arguments string, want findings) {
	s.t.Helper()
	require.Equal(s.t, keys(s, want), s.lookAtGroup(arguments).Drift)
}

// ago lists the times that lie this long before now.
func ago(ages ...time.Duration) (times []time.Time) {
	for _, age := range ages {
		times = append(times, time.Now().Add(-age).Truncate(time.Millisecond))
	}
	return times
}

const day = 24 * time.Hour
