//go:build kafka

package provider_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

func TestAnUndoOfAGroupThatWasOneBehindRepeatsNothingOrItsReplaySaidSo(t *testing.T) {
	s := newStory(t)
	s.release(s.orders, 300, func(offset int64) bool { return offset == 299 })
	const replay = "topics = { ORDERS = { to = \"earliest\" } }\ntrigger = \"INC-1\""
	s.otherPipeline().inexact().reset(replay).Plan().Warns("An undo would deliver 299")

	require.Nil(t, s.reset(replay).Apply().Exits(0).Find("warning", "An undo would deliver"))
	s.undo("INC-1").Apply().Exits(0)
	s.expectDelivery(s.orders, 299, 299)
}

func TestAReplayReachesNewConsumersThoughAnOldOneHangs(t *testing.T) {
	t.Parallel()
	for _, seenBy := range []string{"the wait", "the pin", "the pin, with records in hand"} {
		t.Run(seenBy, func(t *testing.T) {
			s := newStory(t)
			s.seed(s.orders, 0)
			member := s.kafka.Join(t, s.group, s.orders)
			s.kafka.AwaitAssignment(t, s.group, 1)
			accepted, target := 100, int64(40)
			if strings.Contains(seenBy, "in hand") {
				accepted = 90
			}
			s.kafka.Hang(t, s.group, s.orders, member, 100, accepted)
			topics := fmt.Sprintf("topics = { ORDERS = { to_offset = %d } }\n", target)

			if seenBy == "the wait" {
				s.reset(topics + `wait_for_empty = "2m"`).Plan("-out=" + savedPlan).Exits(2)
				time.AfterFunc(time.Second, member.Kill)
			} else {
				s.pinned(topics, "").save()
				member.Leave()
			}
			require.Nil(t, s.applySaved().Exits(0).Find("warning", "have exited"))
			s.expectDelivery(s.orders, target, 99)
		})
	}
}

func TestATopicThatIsHiddenFromAFleetReadIsAnErrorOfItsGroup(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.seed(s.payments, 10)
	s.kafka.Join(t, s.group, s.payments)
	s.kafka.AwaitAssignment(t, s.group, 1)
	s.kafka.DenyTopic(t, kadm.OpAll, s.payments)

	for _, arguments := range []string{"", withPositions} {
		fleet := s.look(arguments)
		fleet.applied.Warns("TOPIC_AUTHORIZATION_FAILED", "DESCRIBE on every topic")
		require.False(t, fleet.Complete)
		require.Nil(t, fleet.CSV)
	}
	s.useReport()
	require.Equal(t, "error", s.applyReport().Groups[0].Status)
}

var consentSeeds = flag.Uint64("consent-seeds", 12, "how many seeds the property test of consent runs")

// queue is a partition of which the test knows each unfinished record.
type queue struct {
	*story
	random     *rand.Rand
	end        int64
	unfinished []int64
}

// consume judges each of the next records, and releases some.
func (q *queue) consume() {
	if len(q.unfinished) == 0 {
		return
	}
	releaseOneIn := []int{3, 10, math.MaxInt}[q.random.IntN(3)]
	records := []int{len(q.unfinished), 1 + q.random.IntN(len(q.unfinished))}[q.random.IntN(2)]
	seen := map[int64]bool{}
	q.kafka.ConsumeWith(q.t, q.group, q.orders, records, func(offset int64) kgo.AckStatus {
		isFirstSight := !seen[offset]
		seen[offset] = true
		if isFirstSight && q.random.IntN(releaseOneIn) == 0 {
			return kgo.AckRelease
		}
		q.unfinished = slices.DeleteFunc(q.unfinished, func(other int64) bool { return other == offset })
		return kgo.AckAccept
	})
}

func (q *queue) resetFromOutside(offset int64) {
	q.kafka.SetOffsets(q.t, q.group, q.orders, offset)
	q.unfinished = kafkatest.Span(offset, q.end-1)
}

func (q *queue) produce(records int) {
	q.kafka.Produce(q.t, q.orders, 0, records)
	q.unfinished = append(q.unfinished, kafkatest.Span(q.end, q.end+int64(records)-1)...)
	q.end += int64(records)
}

// dropped lists the unfinished records that a consumer does not get after a write.
func (q *queue) dropped() []int64 {
	stored := q.kafka.Offsets(q.t, q.group)[q.orders+":0"]
	if stored.Lag < 0 {
		stored.Lag = q.end - stored.Start
	}
	received := q.kafka.Drain(q.t, q.group, q.orders, int(stored.Lag))[q.orders+":0"]
	return slices.DeleteFunc(slices.Clone(q.unfinished), func(offset int64) bool { return slices.Contains(received, offset) })
}

func (q *queue) configure() (consent int) {
	shift, limit := 1+q.random.IntN(10), q.random.IntN(15)
	toOffset := fmt.Sprintf("topics = { ORDERS = { to_offset = %d } }\n", q.random.Int64N(q.end*2/3))
	choices := []struct {
		selection, arguments string
		consent              int
	}{
		{toOffset, "", 0},
		{toOffset + `direction = "back_only"`, "", 0},
		{toOffset, fmt.Sprint("max_skip = ", limit), limit},
		{fmt.Sprintf("topics = { ORDERS = { shift_by = %d } }", -shift), "", 0},
		{fmt.Sprintf("topics = { ORDERS = { shift_by = %d } }", shift), "", shift},
		{`topics = { ORDERS = { to = "earliest" } }`, "", 0},
		{`topics = { ORDERS = { to = "latest" } }`, "", math.MaxInt},
	}
	c := choices[q.random.IntN(len(choices))]
	c.selection, c.arguments = c.selection+"\nout_of_range = \"clamp\"\n", c.arguments+"\ntrigger = \"INC-1\""
	if q.random.IntN(3) == 0 {
		q.reset(c.selection + c.arguments)
	} else {
		q.pinned(c.selection, c.arguments)
	}
	return c.consent
}

// play reports whether the reset was written.
func (q *queue) play() bool {
	q.kafka.CreateTopic(q.t, q.orders, 1, 0)
	q.resetFromOutside(0)
	q.produce(60)
	q.consume()
	consent := q.configure()
	if q.Plan("-out="+savedPlan).Code == 1 {
		return false
	}
	q.produce(q.random.IntN(2) * 5)
	if q.random.IntN(2) == 0 {
		q.resetFromOutside([]int64{0, q.random.Int64N(q.end)}[q.random.IntN(2)])
	}
	if q.random.IntN(2) == 0 {
		q.consume()
	}

	before := len(q.kafka.WriteLog(q.group))
	applied := q.applySaved()
	if len(q.kafka.WriteLog(q.group)) == before {
		return false
	}
	applied.Exits(0)
	require.LessOrEqual(q.t, len(q.dropped()), consent, "records were dropped without consent:\n%s", q.ReadFile("main.tf"))
	q.undo("INC-1").Apply().Exits(0)
	require.Empty(q.t, q.dropped(), "the undo lost records")
	return true
}

func TestNoRunDropsMoreThanItHasConsentForAndAnUndoLosesNone(t *testing.T) {
	t.Parallel()
	written := make([]bool, *consentSeeds)
	t.Cleanup(func() {
		require.Contains(t, written, true, "no seed wrote")
		require.Contains(t, written, false, "no seed was refused")
	})
	for seed := range *consentSeeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			q := &queue{story: newStory(t), random: rand.New(rand.NewPCG(seed, 0))}
			if seed%2 == 0 {
				q.inexact()
			}
			written[seed] = q.play()
		})
	}
}
