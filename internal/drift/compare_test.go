package drift

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

var (
	orders0 = names.Partition("orders", 0)
	denied  = &status.Error{Code: status.TopicAuthorizationFailed}
)

// resetTo40 is the write that each test compares with. The topic then had two partitions.
func resetTo40() run.Attempt {
	origin := run.Origin{Log: run.Log{Cluster: "east", TopicID: "first"}, Partitions: 2}
	return run.Attempt{Stamp: run.Stamp{ID: "attempt"}, Key: orders0, Offset: 40, Origin: origin, Outcome: status.Succeeded}
}

func TestATopicIsComparedWithTheLogThatWasReset(t *testing.T) {
	last := position.Drift{"orders:0": {position.Rewound}, "payments:0": {position.NoOffset}}
	for name, c := range map[string]struct {
		now      kafka.Topic
		want     position.Drift
		isTheLog bool
	}{
		"unchanged":     {kafka.Topic{ID: "first", Partitions: 2}, position.Drift{}, true},
		"grown":         {kafka.Topic{ID: "first", Partitions: 4}, position.Drift{"orders:2": {position.NewPartition}, "orders:3": {position.NewPartition}}, true},
		"created again": {kafka.Topic{ID: "second", Partitions: 4}, position.Drift{"orders": {position.TopicRecreated}}, false},
		"deleted":       {kafka.Topic{Err: &status.Error{Code: status.UnknownTopicOrPartition}}, position.Drift{"orders": {position.TopicDeleted}}, false},
		"denied, which keeps its own last findings": {kafka.Topic{Err: denied}, position.Drift{"orders:0": {position.Rewound}}, false},
	} {
		d := newComparison([]run.Entry{{Attempt: resetTo40()}}, last)
		sameTopic := d.compareTopics(kafka.Metadata{Topics: map[string]kafka.Topic{"orders": c.now}})
		assert.Equal(t, c.want, d.Findings, name)
		assert.Equal(t, c.isTheLog, len(sameTopic) == 1, name)
		assert.Equal(t, c.now.Err == denied, d.Unchecked[names.Topic("orders")] == denied, name)
	}
}

// standing is a group with a start offset and a progress, in a log that ends at 100.
func standing(start, progress, logStart int64) position.Reading {
	log := kafka.Log{Start: logStart, End: 100}
	return position.Reading{Offset: shareoffsets.Offset{Start: start, Lag: log.End - progress}, Before: log, After: log, ReportsLag: true}
}

func TestAPartitionIsComparedWithTheOffsetThatWasWritten(t *testing.T) {
	type findings = []position.Finding
	for name, c := range map[string]struct {
		now        position.Reading
		lateOffset *int64
		last, want findings
		lost       int64
	}{
		"untouched":                            {now: standing(40, 40, 0)},
		"consumed":                             {now: standing(60, 90, 0)},
		"retention of what was finished":       {now: standing(40, 90, 70)},
		"retention of what was not":            {now: standing(40, 50, 70), want: findings{position.BelowLogStart}, lost: 20},
		"moved back":                           {now: standing(39, 39, 0), want: findings{position.Rewound}},
		"moved past the log's end":             {now: standing(120, 120, 0), want: findings{position.PastLogEnd}},
		"without an offset":                    {now: standing(place.None, 101, 0), want: findings{position.NoOffset}},
		"mended since the last refresh":        {now: standing(40, 40, 0), last: findings{position.Rewound}},
		"unreadable":                           {now: position.Reading{After: kafka.Log{Err: denied}}, last: findings{position.Rewound}, want: findings{position.Rewound}},
		"at a write that was in doubt":         {now: standing(70, 70, 0), lateOffset: new(int64(70)), want: findings{position.ResetElsewhere}},
		"consumed up to that write":            {now: standing(60, 70, 0), lateOffset: new(int64(70))},
		"consumed on from a write that landed": {now: standing(80, 90, 0), lateOffset: new(int64(70)), last: findings{position.ResetElsewhere}, want: findings{position.ResetElsewhere}},
	} {
		written := resetTo40()
		written.LateOffset = c.lateOffset
		d := newComparison([]run.Entry{{Attempt: written}}, position.Drift{"orders:0": c.last})
		d.comparePartition(orders0, c.now)
		assert.Equal(t, c.want, d.Findings["orders:0"], name)
		assert.Equal(t, c.lost, d.Lost[orders0], name)
	}
}

func TestOnlyAWriteThatHadAnEffectIsWatched(t *testing.T) {
	had := func(at place.Position) []run.Before { return []run.Before{{Position: at}} }
	for name, c := range map[string]struct {
		run.Attempt
		want bool
	}{
		"a reset":             {run.Attempt{Key: orders0, Outcome: status.Succeeded, Before: had(place.Nowhere)}, true},
		"a reset in doubt":    {run.Attempt{Key: orders0, Outcome: status.Unknown}, false},
		"a delete":            {run.Attempt{Key: names.Topic("orders"), Outcome: status.Succeeded, Before: had(place.At(7))}, true},
		"a delete of nothing": {run.Attempt{Key: names.Topic("orders"), Outcome: status.Succeeded, Before: had(place.Nowhere)}, false},
	} {
		assert.Equal(t, c.want, hadAnEffect(run.Entry{Attempt: c.Attempt}), name)
	}
}
