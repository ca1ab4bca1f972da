package provider_test

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// inThreeChunks takes a second or two, as each chunk has two records.
const inThreeChunks = "max_per_second = 2\n"

var sixLetters = []int64{1, 2, 30, 31, 32, 90}

func (s *story) withSixLetters() *story { return s.withFinished(1).withLetters(0, sixLetters...) }

// step is a request of a redrive, before or after the broker has served it.
type step struct {
	isOfJournal, isServed bool
	skip                  int
}

// The journal gets the selection, and then an intent and an outcome for each chunk.
var steps = map[string]step{
	"before the selection": {true, false, 0}, "after the selection": {true, true, 0},
	"before an intent": {true, false, 3}, "after an intent": {true, true, 3},
	"before the copies": {false, false, 1}, "after the copies": {false, true, 1},
	"before an outcome": {true, false, 4}, "after the last outcome": {true, true, 6},
}

func (s *story) startUntilStep(at step) (*clitest.Running, *kafkatest.Barrier) {
	barrier := kafkatest.NewBarrier(s.t)
	effect := barrier.HoldBefore
	if at.isServed {
		effect = barrier.HoldAfter
	}
	if at.isOfJournal {
		s.faultAppends(at.skip, 1, effect)
	} else {
		s.faultCopies(at.skip, 1, effect)
	}
	running := s.StartApply()
	s.await(barrier)
	return running, barrier
}

// What was held back lands only after the next apply has read the topic back, and has finished.
func TestARedriveThatIsKilledAtAnyStepCopiesEachRecordOnce(t *testing.T) {
	t.Parallel()
	for name, at := range steps {
		t.Run(name, func(t *testing.T) {
			s := newRedriveStory(t).withSixLetters().redrive(fromTheLetters, incident1+inThreeChunks)
			running, barrier := s.startUntilStep(at)
			running.SignalAll(syscall.SIGKILL)
			running.Wait()

			s.loseState().redrive(fromTheLetters, incident1).Apply().Exits(0)
			barrier.Release()
			if !at.isServed {
				<-barrier.Passed()
			}
			s.expectCopies(copiesIn{0: sixLetters})
			s.loseState().Apply().Exits(0)
			require.EqualValues(t, 6, s.redriveResults().Copied)
			s.expectCopies(copiesIn{0: sixLetters})
		})
	}
}

func TestAWriteThatLandsBetweenTheReadBackAndTheResendIsNotCopiedTwice(t *testing.T) {
	s := newRedriveStory(t).withSixLetters().redrive(fromTheLetters, incident1)
	running, late := s.startUntilStep(step{})
	running.SignalAll(syscall.SIGKILL)
	running.Wait()

	s.faultCopies(0, 1, kafkatest.Before(func() {
		late.Release()
		<-late.Passed()
	}))
	// Another trigger settles the chunk too.
	s.loseState().redrive(fromTheLetters, `trigger = "INC-2"`).Apply().Exits(0).Warns("another run has copied them: 6 records")
	s.expectCopies(copiesIn{0: sixLetters})
}

func TestSIGTERMEndsARedriveAfterTheChunkInHand(t *testing.T) {
	s := newRedriveStory(t).withSixLetters().redrive(fromTheLetters, incident1+inThreeChunks)
	running, barrier := s.startUntilStep(steps["before the copies"])
	running.SignalAll(syscall.SIGTERM)
	time.Sleep(time.Second)
	barrier.Release()
	running.Wait().Fails(s.named("ORDERS:0 was not redriven in full: 2 records left"), "interrupted", "Offsets not copied: 32, 90")
	require.Equal(t, keys(s, texts{"ORDERS:0": "not_attempted"}), s.redriveResults().Outcomes)
	s.expectCopies(copiesIn{0: sixLetters[:4]})

	s.Apply().Exits(0)
	s.expectCopies(copiesIn{0: sixLetters})
}

func TestALostReplyCopiesNothingTwice(t *testing.T) {
	s := newRedriveStory(t).withSixLetters()
	s.faultAppends(1, 2, kafkatest.DropReply)
	s.faultCopies(0, 2, kafkatest.DropReply)
	s.redrive(fromTheLetters, incident1).Apply().Exits(0)
	s.expectCopies(copiesIn{0: sixLetters})
}

// shortTimeout outlasts the 2 s and 4 s for which Kafka stalls when two stories look up lag at once.
const shortTimeout = `timeouts { create = "8s" }`

func TestCopiesThatAreNeverConfirmedAreNamedAndTheNextApplyReadsThemBack(t *testing.T) {
	s := newRedriveStory(t).withSixLetters().redrive(fromTheLetters, incident1+shortTimeout)
	remove := s.faultCopies(0, 0, kafkatest.DropReply)
	s.Apply().Fails(s.named("ORDERS:0 was not redriven in full"), "Offsets not confirmed: 1 to 2, 30 to 32, 90")
	results := s.redriveResults()
	require.Zero(t, results.Copied)
	require.Equal(t, keys(s, texts{"ORDERS:0": "unknown"}), results.Outcomes)
	remove()

	// Its replacement has nothing but the journal.
	block := s.ReadFile("provider.tf")
	s.WriteFile("provider.tf", strings.Replace(block, s.journal(), s.journal()+"-new", 1))
	s.Apply().Fails("has copied before, and the journal does not have it")
	s.WriteFile("provider.tf", block)
	sent := len(s.kafka.Requests(kafkatest.Produce, ""))
	s.Apply().Exits(0).Warns("Nothing was copied", "An earlier apply with this trigger copied 6 records")
	for _, request := range s.kafka.Requests(kafkatest.Produce, "")[sent:] {
		require.NotContains(t, fmt.Sprint(request.Keys), s.orders)
	}
	s.expectCopies(copiesIn{0: sixLetters})
}

func TestWhatCannotBeSettledIsHeldForAnAnswer(t *testing.T) {
	t.Parallel()
	for decision, want := range map[string]copiesIn{"retry": {0: sixLetters}, "accept": {}} {
		t.Run(decision, func(t *testing.T) {
			s := newRedriveStory(t).withSixLetters()
			s.seed(s.payments, 100)
			const toPayments = fromTheLetters + `to_topics = { ORDERS = "PAYMENTS" }`
			barrier := kafkatest.NewBarrier(t)
			s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Produce, Topic: s.payments, Times: 1, Effect: barrier.HoldAfter})
			// An answer that is there before the doubt does not count.
			running := s.redrive(toPayments, incident1+fmt.Sprintf(`resolve = { "ORDERS:0" = %q }`, decision)).StartApply()
			s.await(barrier)
			running.SignalAll(syscall.SIGKILL)
			running.Wait()
			s.kafka.DeleteRecords(t, s.payments, 0, 106)

			line := s.named(fmt.Sprintf(`resolve = { "ORDERS:0" = "%s:2" }`, decision))
			s.loseState().Apply().Fails("These offsets are held, as they may or may not have been copied: 1 to 2, 30 to 32, 90", line)
			require.Empty(t, s.copiesIn(s.payments))
			s.redrive(toPayments, incident1+line).Apply().Exits(0)
			require.Equal(t, want, s.copiesIn(s.payments))
		})
	}
}

// inDoubt leaves the run INC-1 with all six records sent, and none confirmed.
func (s *story) inDoubt(effect kafkatest.Effect) *story {
	s.t.Helper()
	defer s.faultCopies(0, 0, effect)()
	s.redrive(fromTheLetters, incident1+shortTimeout).Apply().Fails("Offsets not confirmed: 1 to 2, 30 to 32, 90")
	return s
}

func TestANewJournalIsToldOfAnUnfinishedRunsDoubts(t *testing.T) {
	s := newRedriveStory(t).withSixLetters().inDoubt(kafkatest.DropReply)
	s.Run("untaint", "share_redrive.test").Exits(0)
	s.WriteFile("provider.tf", strings.Replace(s.ReadFile("provider.tf"), s.journal(), s.journal()+"-new", 1))
	s.redrive(fromTheLetters, `trigger = "INC-2"`).Apply().Exits(0).Warns("another run has copied them: 6 records")
	s.expectCopies(copiesIn{0: sixLetters})
}

func TestAnAnswerCountsOnlyInItsOwnRun(t *testing.T) {
	s := newRedriveStory(t).withSixLetters().inDoubt(kafkatest.DropRequest)
	other := s.otherPipeline()
	answer := func(decision string) *story {
		arguments := fmt.Sprintf("trigger = \"INC-2\"\nresolve = { \"ORDERS:0\" = %q }\n%s", decision, shortTimeout)
		return other.redrive(fromTheLetters+"offsets = { ORDERS = { 0 = [30] } }", arguments)
	}
	// A run that has only just begun has asked nothing.
	answer("retry").Apply().Fails("These offsets are held, as they may or may not have been copied: 30.", `"retry:2"`)
	answer("accept").Apply().Exits(0).Warns("resolve has accepted that: 1 record")
	s.expectCopies(copiesIn{})

	s.Apply().Exits(0)
	s.expectCopies(copiesIn{0: sixLetters})
}

func TestTwoPipelinesAtOnceCopyEachRecordOnce(t *testing.T) {
	t.Parallel()
	for _, trigger := range []string{"INC-1", "INC-2"} {
		t.Run(trigger, func(t *testing.T) {
			s := newRedriveStory(t).withSixLetters().redrive(fromTheLetters, incident1+inThreeChunks)
			other := s.otherPipeline().redrive(fromTheLetters, fmt.Sprintf("trigger = %q\nmax_per_second = 3", trigger))
			other.Run("plan", "-out", savedPlan).Exits(0)
			first, barrier := s.startUntilStep(step{})
			rival := kafkatest.NewBarrier(t)
			s.faultCopies(0, 1, rival.HoldBefore)
			second := other.StartApply(savedPlan)
			s.await(rival)
			barrier.Release()
			rival.Release()
			first.Wait().Exits(0)
			second.Wait().Exits(0)
			s.expectCopies(copiesIn{0: sixLetters})
		})
	}
}

func TestAFinishedRedriveFillsANewJournal(t *testing.T) {
	t.Parallel()
	for name, arguments := range (texts{"by itself": incident1, "with its next run": `trigger = "INC-2"`}) {
		t.Run(name, func(t *testing.T) {
			s := newRedriveStory(t).withSixLetters()
			s.redrive(fromTheLetters, incident1).Apply().Exits(0)
			s.WriteFile("provider.tf", strings.Replace(s.ReadFile("provider.tf"), s.journal(), s.journal()+"-new", 1))
			s.redrive(fromTheLetters, arguments).Apply().Exits(0)
			s.Plan().Quiet()
			s.loseState().redrive(fromTheLetters, incident1).Apply().Exits(0)
			s.redrive(fromTheLetters, `trigger = "INC-3"`).Apply().Exits(0).Warns("6 records: redriven before")
			s.expectCopies(copiesIn{0: sixLetters})
		})
	}
}
