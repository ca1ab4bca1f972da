package provider_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

func TestASkipTakesConsentAndTheErrorOffersLinesThatPass(t *testing.T) {
	t.Parallel()
	const replay = "all_topics = { to_datetime = \"2026-12-24T14:05:00+01:00\" }\n"
	for line, firstPayment := range map[string]int64{`direction = "back_only"`: 10, "max_skip = 30": 40} {
		t.Run(line, func(t *testing.T) {
			s := newStory(t)
			s.afterTheDeploy(s.orders, 100)
			s.afterTheDeploy(s.payments, 0)
			s.kafka.SetOffsets(t, s.group, s.payments, 10)
			s.pinned(replay, "").Plan().Fails(s.named("would skip 30 unfinished offsets in PAYMENTS:0"), line)
			refused := s.reset(replay).Apply().Fails(s.named("would skip 30 unfinished offsets in PAYMENTS:0"), line, "Nothing was written")
			require.NotRegexp(t, `\d (replayed|skipped)`, refused.Output, "a figure passes for something done")
			s.expectWrites(counts{})

			s.reset(replay + line).Apply().Exits(0)
			s.expectDelivery(s.orders, 40, 99)
			s.expectDelivery(s.payments, firstPayment, 99)
		})
	}
}

func TestAnActionSkipsNothingUnaskedOnTerraform114(t *testing.T) {
	needsCLI(t, "1.14.0", false)
	s := newStory(t)
	s.seed(s.orders, 10)
	s.WriteFile("main.tf", s.named("action \"share_group_offset_reset\" \"replay\" {\n config {\n group_id = \"GROUP\"\n topics = { ORDERS = { to_offset = 40 } }\n }\n}"))
	s.Apply("-invoke=action.share_group_offset_reset.replay").Fails("would skip 30 unfinished offsets")
	s.expectWrites(counts{})
}

func TestATimeInTheFutureIsRefusedWhateverTheConsent(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 10)
	in := func(ahead time.Duration) string {
		return fmt.Sprintf("topics = { ORDERS = { to_datetime = %d } }\ndirection = \"forward_only\"", time.Now().Add(ahead).UnixMilli())
	}
	s.reset(in(day)).Apply().Fails("its time is in the future", `to = "latest"`)
	s.pinned(in(7*time.Minute), "").Plan().Fails("its time is in the future")
	s.expectDelivery(s.orders, 10, 99)
	s.reset(in(time.Minute)).Apply().Exits(0)
}

func TestAPartitionThatIsListedWithoutAnOffsetIsNotTakenForNew(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{})
	s.seed(s.orders, 10)
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Describe, Group: s.group, Effect: kafkatest.NoOffsetAfter(0)})
	refused := s.reset(`topics = { ORDERS = { to_offset = 40 } }`).Apply().Fails("could skip up to 40", "Kafka gives no offset there", "forward_only")
	require.NotRegexp(t, "max_skip =|back_only", refused.Output, "neither would pass")
	s.expectWrites(counts{})
}

func TestAResetDoesNotStartItsTopicsOtherPartitionsFromZero(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 3, 0)
	s.kafka.Produce(t, s.orders, 0, 10)
	s.kafka.Produce(t, s.orders, 1, 10)
	const first = "topics = { ORDERS = { to = \"latest\", partitions = [0] } }\n"
	s.reset(first + "create_group = true").Apply().Fails(s.named(": ORDERS:1 would be delivered from the start"))
	s.pinned(first, "create_group = true").Plan().Fails("would be delivered from the start")
	s.expectWrites(counts{})

	s.kafka.SetGroupConfig(t, s.group, autoOffsetReset, "earliest")
	s.Apply().Exits(0)
	require.Equal(t, kafkatest.Received{s.orders + ":1": kafkatest.Span(0, 9)}, s.kafka.Drain(t, s.group, s.orders, 10))
}

func TestAPlanWarnsOfMissingRightsAndOfMembers(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	require.Nil(t, s.reset(shiftBack).Plan().Exits(2).Find("warning", "may not apply"))

	s.kafka.Join(t, s.group, s.orders)
	s.kafka.DenyTopic(t, kadm.OpRead, s.orders)
	s.Plan().Exits(2).Warns("may not apply", s.named(`READ on topic "ORDERS"`)).Warns("it has 1 member")
	s.pinned(shiftBack, "").Plan().Exits(2).Warns("may not apply", s.named(`READ on topic "ORDERS"`)).Warns("it has 1 member")
}

func TestAPreviewNamesJustTheTopicsThatAllTopicsFound(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.seed(s.payments, 100)
	s.kafka.DenyTopic(t, kadm.OpAll, s.payments)
	s.reset(`all_topics = { to = "earliest" }`).Plan().Warns(s.named("would reset the only partition of ORDERS."))
}

func TestAPreviewHasNoTotalOfWhatItCannotMeasure(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	preview := s.reset(`topics = { ORDERS = { delete = true } }`).Plan().Warns("the records cannot be counted").Find("warning", "total")
	require.Regexp(t, `total +\? +\?`, preview.Detail)
}

func TestAReviewedDiffShowsTheOffsetsAndHidesTheSnapshot(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	diff := s.pinned(shiftBack, "").Run("plan", "-no-color").Exits(0).Output
	require.Regexp(t, s.named(`"ORDERS:0" += 70`), diff)
	require.Regexp(t, `snapshot += \(sensitive value\)`, diff)
}

func TestTheDirectFormTakesMissingAndAnActiveSource(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 2, 100)
	s.kafka.Commit(t, s.group+"-old", s.orders, 30)
	s.reset(`
		topics              = { ORDERS = { from_group = "GROUP-old", missing = "latest" } }
		allow_active_source = true
		create_group        = true`).Apply().Exits(0)
	s.expectStarts(offsets{"ORDERS:0": 30, "ORDERS:1": 100})
}

func TestARetryKeepsTheConsentOfMissingLatest(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.seed(s.payments, 10)
	s.kafka.Commit(t, s.group+"-old", s.orders, 30)
	const target = `{ from_group = "GROUP-old", missing = "latest" }`
	s.withoutPayments(fmt.Sprintf("topics = { ORDERS = %s, PAYMENTS = %[1]s }\nallow_active_source = true", target)).Fails("TOPIC_AUTHORIZATION_FAILED")
	s.Apply().Exits(0)
	s.expectStarts(offsets{"ORDERS:0": 30, "PAYMENTS:0": 100})
}
