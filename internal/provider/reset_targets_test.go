package provider_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// hourly returns times from midnight UTC on 1 March 2026, an hour apart.
func hourly(first, count int) (times []time.Time) {
	for hour := first; hour < first+count; hour++ {
		times = append(times, time.Date(2026, 3, 1, hour, 0, 0, 0, time.UTC))
	}
	return times
}

func TestADatetimeNeverResolvesToMinusOne(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 4, 0)
	s.kafka.ProduceAt(t, s.orders, 0, hourly(0, 18)...)
	s.kafka.ProduceAt(t, s.orders, 1, hourly(0, 3)...)
	s.kafka.ProduceAt(t, s.orders, 3, hourly(0, 18)...)
	s.kafka.DeleteRecords(t, s.orders, 3, 10)
	trigger, needs := "INC-1", "create_group = true"
	at := func(datetime string) *story {
		return s.reset(fmt.Sprintf("%s\ntrigger = %q\ntopics = { ORDERS = { to_datetime = %q } }", needs, trigger, datetime))
	}

	at("2026-03-01T10:00:00+05:30").Apply().Exits(0).
		Warns(s.named("No record is that late in ORDERS:1, ORDERS:2")).
		Warns(s.named("Older records are gone from ORDERS:3"))
	s.expectStarts(offsets{"ORDERS:0": 5, "ORDERS:1": 3, "ORDERS:2": 0, "ORDERS:3": 10})

	at("2026-03-01T04:30:00.000Z").Apply().Quiet()
	s.expectWrites(counts{"ORDERS:0": 1, "ORDERS:1": 1, "ORDERS:2": 1, "ORDERS:3": 1})

	trigger, needs = "INC-2", `direction = "forward_only"`
	at("2026-03-02T00:00:00Z").Apply().Exits(0).Warns(s.named("No record is that late in ORDERS:0"))
	s.expectStarts(offsets{"ORDERS:0": 18, "ORDERS:1": 3, "ORDERS:2": 0, "ORDERS:3": 18})
}

func TestADurationCountsBackFromTheRun(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 0)
	now := time.Now()
	s.kafka.ProduceAt(t, s.orders, 0, now.Add(-3*time.Hour), now.Add(-2*time.Hour), now.Add(-time.Hour), now)

	s.reset("create_group = true\ntopics = { ORDERS = { by_duration = \"90m\" } }").Apply().Exits(0).Warns("(estimate)", "~2")
	s.reset("create_group = true\ntopics = { ORDERS = { by_duration = \"PT1H30M\" } }").Apply().Quiet()
	s.expectStarts(offsets{"ORDERS:0": 2})
	s.expectWrites(counts{"ORDERS:0": 1})
}

func TestAShiftStartsFromProgressAndNeverFromNothing(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 0)
	s.kafka.CreateTopic(t, s.payments, 1, 100)
	s.kafka.Consume(t, s.group, s.orders, 100)

	s.reset(`topics = { ORDERS = { shift_by = -10 }, PAYMENTS = { shift_by = 10 } }`).Apply().Fails(s.named("PAYMENTS:0 was not reset: the group has no offset to shift"))
	s.reset(`topics = { ORDERS = { shift_by = -10 } }`).Apply().Exits(0)
	s.expectStarts(offsets{"ORDERS:0": 90})

	s.reset("trigger = 2\nout_of_range = \"clamp\"\ntopics = { ORDERS = { shift_by = 9223372036854775807 } }").Apply().Exits(0).Warns("The target is clamped")
	s.expectStarts(offsets{"ORDERS:0": 100})
}

func TestAllTopicsIsExpandedOnceAndOverridesDoNotFallThrough(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 50, 50)
	s.seed(s.payments, 50)
	all := "all_topics = { to = \"earliest\" }\n"

	s.reset(all + `topics = { PAYMENTS = { to = "latest" } }`).Apply().Exits(0)
	s.expectStarts(offsets{"ORDERS:0": 0, "ORDERS:1": 0, "PAYMENTS:0": 100})

	s.seed(s.orders+"-later", 50)
	s.reset(all).Apply().Quiet()
	s.expectWrites(counts{"ORDERS:0": 1, "ORDERS:1": 1, "PAYMENTS:0": 1})
}

func TestFromGroupGuessesNothing(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 2, 100)
	s.reset("create_group = true\ntopics = { ORDERS = { from_group = \"old-GROUP\" } }")

	s.Apply().Fails(s.named("ORDERS:0 was not reset"), "GROUP_ID_NOT_FOUND").Fails(s.named("ORDERS:1 was not reset"))
	s.kafka.Commit(t, "old-"+s.group, s.orders, 30, -1)
	s.Apply().Fails(s.named(`ORDERS:1 was not reset: source group "old-GROUP" has no offset for it`))
	s.expectWrites(counts{})
}

func TestFromGroupReadsAtApplyAndCopiesAShareGroupsResumePoint(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 100)
	source := "old-" + s.group
	s.kafka.SetOffsets(t, source, s.orders, 0)
	s.reset("create_group = true\nall_topics = { from_group = \"old-GROUP\" }").Plan("-out=saved").Exits(2).Warns("~0")

	s.kafka.Consume(t, source, s.orders, 100)
	s.Apply("saved").Exits(0)
	s.expectStarts(offsets{"ORDERS:0": 100})
}

func TestThePreviewAndTheGuardsCountFromProgress(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 0)
	s.kafka.Consume(t, s.group, s.orders, 100)
	s.seed(s.payments, 10)
	topics := "topics = { ORDERS = { to_offset = 40 }, PAYMENTS = { to_offset = 15 } }\n"

	preview := s.reset(topics).Plan().Exits(2).Find("warning", "60 to replay, 5 to skip")
	require.NotNil(t, preview)
	require.Equal(t, strings.Fields(s.named(`
		The apply would reset the only partition of ORDERS, the only partition of PAYMENTS.

		PARTITION   NOW  TARGET  TO REPLAY TO SKIP
		ORDERS:0    100  40      60        0
		PAYMENTS:0  10   15      0         5
		total                    60        5`)), strings.Fields(preview.Detail))

	s.reset(topics + "max_replay = 59\nmax_skip = 4").Apply().Fails("replay 60 offsets, and max_replay is 59").Fails("skip 5 offsets, and max_skip is 4")
	s.reset("topics = { ORDERS = { delete = true } }\nmax_skip = 1000").Apply().Fails("max_skip cannot be checked for " + s.orders)
	s.expectWrites(counts{})

	s.reset(topics + "max_replay = 60\nmax_skip = 5").Apply().Exits(0)
	require.Equal(t, s.named("ORDERS,0,100\nPAYMENTS,0,10\n"), s.results().RollbackCSV)
}

func TestALargePreviewIsShort(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{})
	starts := make([]int64, 60)
	starts[59] = 77
	s.seed(s.orders, starts...)
	preview := s.reset(`topics = { ORDERS = { to_offset = 1 } }`).Plan().Warns("76 to replay, 59 to skip", s.named("ORDERS:59"), "20 largest of 60").Find("warning")
	require.Less(t, strings.Count(preview.Detail, "\n"), 27)
}

func TestALookupByTimeMayTakeAsLongAsTheTimeoutAllows(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.reset(`topics = { ORDERS = { by_duration = "2d" } }`).Plan("-out=" + savedPlan).Exits(2)
	const readsOfTheLogsBounds = 4
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.ListOffsets, Topic: s.orders, Skip: 2*readsOfTheLogsBounds + 1, Effect: kafkatest.DelayReply(11 * time.Second)})
	began := time.Now()
	s.applySaved().Exits(0)
	require.Greater(t, time.Since(began), 11*time.Second, "the lookup was not the slow request")
	s.expectStarts(offsets{"ORDERS:0": 0})
}

func TestATimeIsTakenAsConsolesPrintIt(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 0)
	s.kafka.ProduceAt(t, s.orders, 0, hourly(0, 10)...)
	for _, spelling := range []string{"2026-03-01 04:00:00 UTC", "2026-03-01 05:00:00 +0100"} {
		s.reset(fmt.Sprintf("create_group = true\ntopics = { ORDERS = { to_datetime = %q } }", spelling)).Apply().Exits(0)
	}
	s.expectStarts(offsets{"ORDERS:0": 4})
	s.expectWrites(counts{"ORDERS:0": 1})
}
