//go:build kafka

package provider_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

const (
	shapedRecords = 24
	// No record is dated near either limit, so the time that the test takes changes no finding.
	shapedMaxAge, shapedExpiry = 2*day + 30*time.Minute, 5*day + 30*time.Minute
	shapedChecks               = "max_age = \"2910m\"\nretention_margin = \"7170m\"\n"
)

// clocks turn a steady timestamp into what a producer might send.
var clocks = map[string]func(random *rand.Rand, steady time.Time) time.Time{
	"steady":  func(_ *rand.Rand, steady time.Time) time.Time { return steady },
	"missing": func(*rand.Rand, time.Time) time.Time { return time.UnixMilli(-1) },
	"patchy": func(random *rand.Rand, steady time.Time) time.Time {
		return []time.Time{steady, steady, time.UnixMilli(-1), time.UnixMilli(steady.Unix())}[random.IntN(4)]
	},
	"future": func(random *rand.Rand, steady time.Time) time.Time {
		return []time.Time{steady, steady, steady, steady.Add(30 * day)}[random.IntN(4)]
	},
	"disordered": func(random *rand.Rand, _ time.Time) time.Time {
		return ago(time.Duration(1+random.IntN(7*24)) * time.Hour)[0]
	},
}

// shapedLog is a topic of one partition, and what consumers find in it.
type shapedLog struct {
	topic, shape, clock string
	start, end          int64
	// records has the timestamps by offset, for groups that read only what is committed and for the others.
	records map[bool]map[int64]time.Time
}

func (s *story) shapeLog(random *rand.Rand, shape, clock string) *shapedLog {
	t, log := s.t, &shapedLog{topic: s.orders + "-" + shape + "-" + clock, shape: shape, clock: clock, end: shapedRecords}
	times := make([]time.Time, shapedRecords)
	for i := range times {
		times[i] = clocks[clock](random, ago(time.Duration(shapedRecords-i) * 7 * time.Hour)[0])
	}
	settings := texts{"retention.ms": fmt.Sprint((10 * day).Milliseconds()), "message.timestamp.after.max.ms": fmt.Sprint((100 * day).Milliseconds())}
	if shape == "compacted" {
		maps.Copy(settings, texts{"cleanup.policy": "compact", "min.cleanable.dirty.ratio": "0", "internal.segment.bytes": "1024"})
	} else if clock == "patchy" {
		settings["retention.ms"] = "-1" // Kafka would delete what is dated 1970.
	}
	s.kafka.CreateTopicWith(t, log.topic, 1, settings)

	switch shape {
	case "transactional":
		for batch := range slices.Chunk(times, 6) {
			s.kafka.ProduceInTransaction(t, log.topic, 0, kgo.TransactionEndTry(random.IntN(2) == 0), batch...)
			log.end++
		}
	case "compacted":
		s.kafka.ProduceKeyed(t, log.topic, func(i int) string { return fmt.Sprint(i * random.IntN(2)) }, times...)
	default:
		s.kafka.ProduceAt(t, log.topic, 0, times...)
	}
	switch shape {
	case "tiered":
		s.kafka.Tier(t, log.topic)
	case "compacted":
		require.Eventually(t, func() bool { return len(s.kafka.RecordOffsets(t, log.topic)) < shapedRecords-3 }, time.Minute, 100*time.Millisecond)
		// The log must hold still from here on.
		_, err := s.kafka.Admin().AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "cleanup.policy", Value: new("")}}, log.topic)
		require.NoError(t, err)
		s.kafka.AwaitMetadata(t)
	case "truncated":
		log.start = 1 + random.Int64N(shapedRecords-1)
	case "empty":
		log.start = log.end
	}
	s.kafka.DeleteRecords(t, log.topic, 0, log.start)
	return log
}

// first is the timestamp of the first record that a group would be given from an offset on.
func (l *shapedLog) first(from int64, readsCommitted bool) (offset int64, at time.Time) {
	for offset := from; offset < l.end; offset++ {
		if at, exists := l.records[readsCommitted][offset]; exists {
			return offset, at
		}
	}
	return -1, time.Time{}
}

func isBelievable(at time.Time) bool { return at.Year() > 1970 && at.Before(time.Now()) }

// findings are what the records give a group that stands at an offset.
func (l *shapedLog) findings(from int64, readsCommitted bool) (want []string) {
	offset, at := l.first(from, readsCommitted)
	if !isBelievable(at) {
		return nil
	}
	if time.Since(at) > shapedMaxAge {
		want = append(want, "overdue")
	}
	isExpiring := l.shape != "compacted" && l.clock != "patchy" && time.Since(at) > shapedExpiry
	for earlier, at := range l.records[false] {
		isExpiring = isExpiring && (earlier > offset || time.Since(at) > shapedExpiry)
	}
	// A marker has the time at which it was written, and keeps what follows it too.
	if isExpiring && (l.shape != "transactional" || offset < 6) {
		want = append(want, "expiring")
	}
	return want
}

func TestAgesAgreeWithTheRecordsInLogsOfEveryShape(t *testing.T) {
	t.Parallel()
	for seed, shape := range []string{"plain", "tiered", "compacted", "transactional", "truncated", "empty"} {
		t.Run(shape, func(t *testing.T) {
			s, random := newStory(t), rand.New(rand.NewPCG(uint64(seed), 0))
			var logs []*shapedLog
			for _, clock := range slices.Sorted(maps.Keys(clocks)) {
				logs = append(logs, s.shapeLog(random, shape, clock))
			}
			for _, log := range logs {
				log.records = map[bool]map[int64]time.Time{true: nil, false: nil}
				if log.start < log.end {
					log.records[true], log.records[false] = s.kafka.Timestamps(t, log.topic, kgo.ReadCommitted()), s.kafka.Timestamps(t, log.topic, kgo.ReadUncommitted())
				}
			}
			groups := s.scatter(random, logs)

			s.expectTrueAges(logs, groups)
			s.expectTrueTargetTimes(random, logs)
			for _, log := range logs {
				s.kafka.DenyTopic(t, kadm.OpRead, log.topic)
			}
			s.expectCautiousAges(logs, groups)
		})
	}
}

type scatteredGroup struct {
	id             string
	readsCommitted bool
	starts         map[*shapedLog]int64
}

// scatter puts groups anywhere in the logs, and the first two at their last offset and at their end.
func (s *story) scatter(random *rand.Rand, logs []*shapedLog) (groups []scatteredGroup) {
	for i := range int64(10) {
		group := scatteredGroup{fmt.Sprint(s.group, "-", i), i%2 == 1, map[*shapedLog]int64{}}
		if group.readsCommitted {
			s.kafka.SetGroupConfig(s.t, group.id, "share.isolation.level", "read_committed")
		}
		for _, log := range logs {
			group.starts[log] = random.Int64N(log.end)
			if i < 2 {
				group.starts[log] = log.end - 1 + i
			}
			s.kafka.SetOffsets(s.t, group.id, log.topic, group.starts[log])
		}
		groups = append(groups, group)
	}
	return groups
}

func (s *story) expectTrueAges(logs []*shapedLog, groups []scatteredGroup) {
	began := time.Now()
	fleet := s.look(withPositions + shapedChecks)
	for _, group := range groups {
		for _, log := range logs {
			key, from := log.topic+":0", group.starts[log]
			t, where := s.t, fmt.Sprintf("%s at %d of %s", group.id, from, key)
			shown := fleet.Results[group.id].Positions[key]
			assert.Equal(t, log.findings(from, group.readsCommitted), fleet.Results[group.id].Drift[key], where)

			switch offset, at := log.first(from, group.readsCommitted); {
			case offset < 0:
				assert.Equal(t, new(int64(0)), shown.LagSeconds, where)
				assert.Nil(t, shown.ResumeTime, where)
			case isBelievable(at):
				require.NotNil(t, shown.LagSeconds, where)
				assert.WithinRange(t, at.Add(time.Duration(*shown.LagSeconds)*time.Second), began.Add(-time.Second), time.Now(), where)
				assert.Equal(t, new(at.UTC()), shown.ResumeTime, where)
			default:
				assert.Nil(t, shown.LagSeconds, where)
				assert.Nil(t, shown.ResumeTime, where)
				assert.False(t, fleet.Complete, where)
				fleet.applied.Warns("The age of ", " is not known", key)
			}
		}
	}
}

func (s *story) expectTrueTargetTimes(random *rand.Rand, logs []*shapedLog) {
	for range 2 {
		var targets []string
		want := map[string]*time.Time{}
		for _, log := range logs {
			target := log.start + random.Int64N(log.end-log.start+1)
			targets = append(targets, fmt.Sprintf("%q = { to_offset = %d }", log.topic, target))
			want[log.topic+":0"] = nil
			if _, at := log.first(target, false); isBelievable(at) {
				want[log.topic+":0"] = new(at.UTC())
			}
		}
		s.WriteFile("main.tf", s.named(planBlock("topics = {\n"+strings.Join(targets, "\n")+"\n}")))
		s.Apply().Exits(0)
		type row struct {
			TargetTime *time.Time `json:"target_time"`
		}
		shown := map[string]*time.Time{}
		for key, row := range clitest.Attributes[struct{ Partitions map[string]row }](s.Workspace, "share_group_offset_plan.test").Partitions {
			shown[key] = row.TargetTime
		}
		assert.Equal(s.t, want, shown)
	}
}

// expectCautiousAges is for a principal without READ, which the positions guide says what to expect of.
func (s *story) expectCautiousAges(logs []*shapedLog, groups []scatteredGroup) {
	fleet := s.look(withPositions + shapedChecks)
	for _, group := range groups {
		for _, log := range logs {
			key, from := log.topic+":0", group.starts[log]
			t, where := s.t, fmt.Sprintf("%s at %d of %s, without READ", group.id, from, key)
			age, found := fleet.Results[group.id].Positions[key].LagSeconds, fleet.Results[group.id].Drift[key]
			offset, at := log.first(from, false)
			want := log.findings(from, false)
			switch {
			case age == nil:
				fleet.applied.Warns("The age of ", " is not known", key)
			case offset < 0:
				assert.Zero(t, *age, where)
			case isBelievable(at):
				assert.LessOrEqual(t, float64(*age), time.Since(at).Seconds(), where)
			}
			if isBelievable(at) || offset < 0 {
				assert.Subset(t, want, found, where)
			}
			if log.clock == "steady" && log.shape != "transactional" && age != nil && offset >= 0 {
				assert.InEpsilon(t, time.Since(at).Seconds(), *age, 0.05, where)
				assert.Equal(t, want, found, where)
			}
		}
	}
}

func TestRecordsWithoutTimestampsHaveNoAgeAndStillABackup(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 0)
	s.kafka.ProduceAt(t, s.orders, 0, slices.Repeat([]time.Time{time.UnixMilli(-1)}, 10)...)
	s.startWithLag(s.group, s.orders, 4)

	fleet := s.look(withPositions)
	fleet.applied.Warns(s.named("The age of ORDERS:0 is not known: no timestamp"), "LogAppendTime")
	require.Nil(t, fleet.Results[s.group].MaxLagSeconds)
	require.Equal(t, s.named("GROUP,ORDERS,0,4\n"), *fleet.CSV)
	require.Equal(t, kafkatest.Span(4, 9), s.kafka.Drain(t, s.group, s.orders, 6)[s.orders+":0"])
}

func TestATimeThatKafkaCannotFindIsNotTakenForTheEndOfTheLog(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopicWith(t, s.orders, 1, texts{"internal.segment.bytes": "1024"})
	times := append(slices.Repeat([]time.Time{time.UnixMilli(-1)}, 4), ago(3*time.Hour, time.Hour, time.Minute)...)
	s.kafka.ProduceKeyed(t, s.orders, func(int) string { return "key" }, times...)
	s.kafka.SetOffsets(t, s.group, s.orders, 7)

	s.reset(`topics = { ORDERS = { by_duration = "2h" } }`).Apply().Fails(s.named("ORDERS:0"), "the one at offset 6 is later")
	s.expectWrites(counts{})
}
