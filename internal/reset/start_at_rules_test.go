package reset

import (
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/sharestate"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// startingPartition is how one partition of "orders" shows, whose log has offsets 10 to 99.
type startingPartition struct {
	isListed   bool
	start, lag int64
	err        *status.Error
	stored     sharestate.Result
}

func TestStartAtGivesAnOffsetOnlyWhereThereIsNone(t *testing.T) {
	denied := &status.Error{Code: status.TopicAuthorizationFailed}
	var (
		unknown   = startingPartition{start: none, stored: sharestate.Result{Err: denied}}
		consumed  = startingPartition{isListed: true, start: 40, lag: 5}
		forgotten = startingPartition{start: 40, lag: 60}
		orphaned  = startingPartition{start: 40, lag: 5}
		joined    = startingPartition{isListed: true, start: none, stored: sharestate.Result{HasNoOffset: true}}
		unproven  = startingPartition{isListed: true, start: none, stored: sharestate.Result{Err: denied}}
		hidden    = startingPartition{start: none, stored: sharestate.Result{State: &sharestate.State{Start: 40}}}
		failing   = startingPartition{err: denied}
	)
	type due = map[int32]int64
	type kinds = []ObstacleKind
	for name, c := range map[string]struct {
		partitions        [2]startingPartition
		startedIn         string
		members           int
		due               due
		problems, notices kinds
	}{
		"a new topic":                     {partitions: [2]startingPartition{unknown, unknown}, due: due{0: 100, 1: 100}},
		"a backlog":                       {partitions: [2]startingPartition{consumed, consumed}},
		"joined, and proven":              {partitions: [2]startingPartition{joined, joined}, due: due{0: 100, 1: 100}},
		"joined, and not proven":          {partitions: [2]startingPartition{unproven, unproven}, problems: kinds{Unproven, Unproven}},
		"an offset that Kafka hides":      {partitions: [2]startingPartition{consumed, hidden}, problems: kinds{OffsetHidden}},
		"a partition that cannot be read": {partitions: [2]startingPartition{unknown, failing}, problems: kinds{NotRead}},
		"a start that failed in part":     {partitions: [2]startingPartition{forgotten, unknown}, due: due{0: 40, 1: 10}},
		"unlisted, and consumed":          {partitions: [2]startingPartition{orphaned, consumed}},
		"a new topic, with members":       {partitions: [2]startingPartition{unknown, unknown}, members: 1, problems: kinds{JoinedFirst}},
		"a quiet partition, with members": {partitions: [2]startingPartition{consumed, joined}, members: 1, notices: kinds{AwaitsEmptyGroup}},
		"grown":                           {partitions: [2]startingPartition{consumed, unknown}, startedIn: "here", due: due{1: 10}},
		"grown, with members":             {partitions: [2]startingPartition{consumed, joined}, startedIn: "here", members: 1},
		"started, and not read":           {partitions: [2]startingPartition{consumed, failing}, startedIn: "here", notices: kinds{NotRead}},
		"vanished":                        {partitions: [2]startingPartition{unknown, unknown}, startedIn: "here", notices: kinds{OffsetsVanished}},
		"restored in part elsewhere":      {partitions: [2]startingPartition{consumed, unknown}, startedIn: "there", notices: kinds{StartedElsewhere}},
		"restored whole elsewhere":        {partitions: [2]startingPartition{consumed, consumed}, startedIn: "there"},
	} {
		asked := StartAt{Targets: map[string]request.Target{"orders": {Kind: request.ToLatest}}}
		if c.startedIn != "" {
			asked.StartedIn = map[string]string{"orders": c.startedIn}
		}
		first := asked.decide(startSurveyOf(c.partitions, c.members))

		var offsets due
		if len(first.Due) > 0 {
			offsets = due{}
		}
		for _, d := range first.Due {
			offsets[d.Key.Partition] = d.Offset
		}
		require.Equal(t, c.due, offsets, name)
		require.Equal(t, c.problems, kindsOfObstacles(first.Problems), name)
		require.Equal(t, c.notices, kindsOfObstacles(first.Notices), name)
	}
}

func TestStartAtDropsNoBacklogOfATopicThatTheGroupHasJoined(t *testing.T) {
	unlisted := startingPartition{start: none}
	joined := startingPartition{isListed: true, start: none, stored: sharestate.Result{HasNoOffset: true}}
	judge := func(target request.Kind, partitions ...startingPartition) FirstOffsets {
		s := startSurveyOf([2]startingPartition(partitions), 0)
		first := StartAt{Targets: map[string]request.Target{"orders": {Kind: target}}}.decide(s)
		s.judgePassed(s.passedBy(first.Due), &first)
		return first
	}
	require.Equal(t, []StartObstacle{{Key: names.Topic("orders"), Kind: DropsBacklog, Count: 180}}, judge(request.ToLatest, joined, unlisted).Problems)
	require.Empty(t, judge(request.ToEarliest, joined, joined).Problems)

	newTopic := judge(request.ToLatest, unlisted, unlisted)
	require.Empty(t, newTopic.Problems)
	require.Equal(t, map[string]int64{"orders": 180}, newTopic.Passed)
}

func startSurveyOf(partitions [2]startingPartition, members int) startSurvey {
	s := startSurvey{
		group:    kafka.Group{Members: make([]kafka.Member, members)},
		metadata: kafka.Metadata{ClusterID: "here", Topics: map[string]kafka.Topic{"orders": {Partitions: 2}}},
		listed:   listing{}, readings: map[names.Key]position.Reading{}, states: map[names.Key]sharestate.Result{},
	}
	for i, shown := range partitions {
		p, log := names.Partition("orders", int32(i)), kafka.Log{Start: 10, End: 100}
		offset := shareoffsets.Offset{Start: shown.start, Lag: shown.lag, Err: shown.err}
		if shown.isListed {
			s.listed[p] = offset
		}
		s.readings[p], s.states[p] = position.Reading{Offset: offset, Before: log, After: log}, shown.stored
	}
	return s
}

func kindsOfObstacles(obstacles []StartObstacle) (kinds []ObstacleKind) {
	for _, obstacle := range obstacles {
		kinds = append(kinds, obstacle.Kind)
	}
	return kinds
}
