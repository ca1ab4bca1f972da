package provider_test

import (
	"cmp"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

const continuing = "on_failure = \"continue\"\n"

func TestALapsedResetWritesNothingUntilAPersonAsks(t *testing.T) {
	t.Parallel()
	causes := map[string]struct {
		cause func(s *story) (remove func())
		words string
	}{
		"a member": {func(s *story) func() { return s.kafka.Join(s.t, s.group, s.orders).Leave }, "it has 1 member"},
		"a denial": {func(s *story) func() { return s.kafka.DenyGroup(s.t, kadm.OpRead, s.group) }, "GROUP_AUTHORIZATION_FAILED"},
	}
	for _, c := range []struct{ cause, selection, arguments string }{
		{"a member", shiftBack, `resolve = { "ORDERS:0" = "retry" }`},
		{"a member", `topics = { ORDERS = { to_offset = 70 } }`, ""},
		{"a denial", shiftBack, `trigger = "INC-2"`},
		{"a denial", shiftBack, `resolve = { "ORDERS:0" = "retry" }`},
	} {
		t.Run(c.cause+" then "+cmp.Or(c.arguments, "a new target"), func(t *testing.T) {
			s := newStory(t)
			s.seed(s.orders, 100)
			remove := causes[c.cause].cause(s)
			s.pinned(shiftBack, continuing).Apply().Exits(0).Warns(causes[c.cause].words).Warns(s.named("Not written, and held: ORDERS:0"))
			require.False(t, s.results().Complete)
			require.Contains(t, s.results().Errors[s.orders+":0"], causes[c.cause].words)
			remove()

			s.Plan().Exits(0).Warns(s.named("Not written, and held: ORDERS:0"), s.named(`"ORDERS:0" = "retry"`))
			s.reset(shiftBack + continuing).Apply().Exits(0).Warns("went on without")
			s.reset(shiftBack).Apply().Fails("went on without")
			s.expectWrites(counts{})

			s.pinned(c.selection, continuing+c.arguments).Apply().Exits(0)
			require.True(t, s.results().Complete)
			s.Plan().Quiet()
			s.expectWrites(counts{"ORDERS:0": 1})
			s.expectStarts(offsets{"ORDERS:0": 70})
		})
	}
}

func TestAPendingRetryLapsesToo(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.seed(s.payments, 50)
	both := "all_topics = { to = \"latest\" }\n"
	s.withoutPayments(both).Exits(1)
	s.untaint()

	member := s.kafka.Join(t, s.group, s.orders)
	s.reset(both + continuing).Apply().Exits(0).Warns(s.named("Not written, and held: PAYMENTS:0"))
	member.Leave()
	s.Apply().Exits(0)
	s.expectWrites(counts{"ORDERS:0": 1})
	s.expectRollback("ORDERS,0,100\n")

	s.kafka.Produce(t, s.payments, 0, 5)
	s.reset(both + `resolve = { "PAYMENTS:0" = "retry" }`).Apply().Exits(0)
	s.expectStarts(offsets{"ORDERS:0": 100, "PAYMENTS:0": 100})
}

func TestWhatCouldNotBeExpandedLapsesWholeEvenIfTheStateIsLost(t *testing.T) {
	s := newStory(t).journaled()
	s.seed(s.orders, 100)
	s.seed(s.payments, 100)
	arguments := continuing + incident + "all_topics = { to_offset = 5 }\n"
	grant := s.kafka.DenyGroup(t, kadm.OpDescribe, s.group)
	s.reset(arguments).Apply().Exits(0).Warns("GROUP_AUTHORIZATION_FAILED")
	grant()

	for range 2 {
		s.Apply().Exits(0).Warns(s.named("Not written, and held: *, ORDERS"))
		s.expectOutcomes(texts{"*": "not_attempted", "ORDERS": "not_attempted"})
		s.loseState()
	}
	s.Apply().Exits(0)
	s.expectWrites(counts{})

	s.reset(arguments + `resolve = { "*" = "retry", "ORDERS" = "accept" }`).Apply().Exits(0)
	s.expectOutcomes(texts{"PAYMENTS:0": "succeeded", "ORDERS": "accepted"})
	s.Plan().Exits(0)
	s.expectWrites(counts{"PAYMENTS:0": 1})
}

func TestAResetContinuesPastAClusterThatDoesNotAnswer(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.pinned(shiftBack, continuing+`timeouts { create = "2s" }`).save()
	remove := s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Describe, Group: s.group, Effect: kafkatest.DelayReply(5 * time.Second)})
	s.applySaved().Exits(0).Warns("the check did not finish", "within 2s")
	remove()
	s.Apply().Exits(0).Warns("went on without")
	s.expectWrites(counts{})
}

func TestAnEmptyAllTopicsLapsesAndIsNotComplete(t *testing.T) {
	s := newStory(t)
	s.reset(continuing + `all_topics = { to = "earliest" }`).Apply().Exits(0).Warns("it does not exist")
	require.False(t, s.results().Complete)
	s.seed(s.orders, 100)
	s.Apply().Exits(0)
	s.expectWrites(counts{})
}

func TestALapseOutlastsTheRemovalOfItsTrigger(t *testing.T) {
	t.Parallel()
	for name, keeping := range map[string]func(*story) *story{"in state": (*story).withoutJournal, "with a journal": (*story).journaled} {
		t.Run(name, func(t *testing.T) {
			s := keeping(newStory(t))
			s.seed(s.orders, 100)
			s.seed(s.payments, 50)
			s.reset(shiftBack + "\ntrigger = \"INC-1\"").Apply().Exits(0)

			member := s.kafka.Join(t, s.group, s.orders)
			s.reset("topics = { ORDERS = { to_offset = 10 } }\ntrigger = \"INC-2\"\n" + continuing).Apply().Exits(0).Warns(s.named("Not written, and held: ORDERS:0"))
			member.Leave()

			s.reset(continuing + "topics = { ORDERS = { to_offset = 10 } }").Apply().Exits(0)
			s.reset(continuing + "topics = { ORDERS = { to_offset = 10 }, PAYMENTS = { to_offset = 20 } }").Apply().Exits(0)
			s.Plan().Exits(0).Warns(s.named("Not written, and held: ORDERS:0"))
			s.expectWrites(counts{"ORDERS:0": 1, "PAYMENTS:0": 1})
			s.expectStarts(offsets{"ORDERS:0": 70, "PAYMENTS:0": 20})
		})
	}
}
