package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

func undoOf(trigger string) string { return fmt.Sprintf("all_topics = { undo = %q }\n", trigger) }

// undo adds a reset beside whatever the configuration has.
func (s *story) undo(trigger string) *story {
	s.t.Helper()
	block := resetBlock(fmt.Sprintf("%strigger = %q", undoOf(trigger), trigger+"-undo"))
	s.WriteFile("undo.tf", s.named(strings.Replace(block, `"test"`, `"undo"`, 1)))
	return s
}

const replayAll = "all_topics = { to_offset = 40 }\ntrigger = \"INC-1\"\n"

func TestAnUndoCoversJustWhatItsRunWroteAndNeedsNoState(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100, 80, 60)
	s.seed(s.payments, 90)
	s.reset("topics = { ORDERS = { to_offset = 40, partitions = [0, 2] } }\ntrigger = \"INC-1\"").Apply().Exits(0)

	other := s.otherPipeline().undo("INC-1")
	other.Apply().Exits(0).Warns("0 to replay, 80 to skip")
	s.expectStarts(offsets{"ORDERS:0": 100, "ORDERS:1": 80, "ORDERS:2": 60, "PAYMENTS:0": 90})
	other.Plan().Quiet()
	other.loseState().Apply().Exits(0)
	again := s.loseState().Apply().Exits(0).Warns("Not written again: this reset has been undone by", "no longer in effect")
	require.NotContains(t, again.Output, "already done")
	s.expectWrites(counts{"ORDERS:0": 2, "ORDERS:2": 2})
}

func TestAnUndoBesideAResetThatFailedInPartKeepsTheRestFromBeingWritten(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.seed(s.payments, 90)
	s.withoutPayments(replayAll).Fails(`undo = "INC-1"`)

	s.undo("INC-1").Apply().Fails("has already run and been undone", "Remove this block")
	s.otherPipeline().reset(replayAll + `resolve = { "PAYMENTS:0" = "retry" }`).Apply().Fails("has already run and been undone")
	s.expectWrites(counts{"ORDERS:0": 2})
	s.expectDelivery(s.payments, 90, 99)

	s.WriteFile("main.tf", "")
	s.Apply().Exits(0)
	require.EqualValues(t, 100, s.kafka.StartOffsets(t, s.group)[s.orders+":0"])
}

func TestAPinnedUndoIsRefusedIfItsRunHasWrittenSince(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.seed(s.payments, 90)
	s.withoutPayments(replayAll).Exits(1)
	undoer := s.otherPipeline().pinned(undoOf("INC-1"), `trigger = "undo"`)
	require.Equal(t, keys(s, offsets{"ORDERS:0": 100}), undoer.save().offsetsToWrite())
	s.Apply().Exits(0)

	undoer.applySaved().Fails("the run to undo has written since")
	require.Equal(t, keys(s, offsets{"ORDERS:0": 100, "PAYMENTS:0": 90}), undoer.save().offsetsToWrite())
	undoer.applySaved().Exits(0)
	s.expectStarts(offsets{"ORDERS:0": 100, "PAYMENTS:0": 90})
	undoer.Plan().Quiet()
}

func TestAnUndoPutsBackAnUnknownWriteADeleteAndARunWithoutATrigger(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.seed(s.payments, 90, 80)
	s.inject(kafkatest.Alter, 1, kafkatest.DropRequest)
	s.reset(`topics = { ORDERS = { to_offset = 40 }, PAYMENTS = { delete = true } }`).Apply().Fails("may or may not")

	s.otherPipeline().undo("").Apply().Exits(0)
	s.expectStarts(offsets{"ORDERS:0": 100, "PAYMENTS:0": 90, "PAYMENTS:1": 80})
	s.expectWrites(counts{"ORDERS:0": 1, "PAYMENTS": 1, "PAYMENTS:0": 1, "PAYMENTS:1": 1})
}

func TestAnUndoThatHasNoOffsetsToGoByIsRefused(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.seed(s.payments, 90)
	undoer := s.otherPipeline().undo("INC-1")
	undoer.Apply().Fails("there is nothing to undo", "Check the spelling")
	s.otherPipeline().withoutJournal().undo("INC-1").Apply().Fails("the journal is off", "rollback_csv")

	s.reset("topics = { ORDERS = { to_offset = 40 } }\ntrigger = \"INC-1\"").Apply().Exits(0)
	s.otherPipeline().reset("topics = { PAYMENTS = { undo = \"INC-1\" } }\ntrigger = 2").Apply().Fails(s.named(`Topic "PAYMENTS" was not reset: the run to undo has no earlier offset`))
	s.kafka.DeleteTopic(t, s.orders)
	s.kafka.CreateTopic(t, s.orders, 1, 200)
	undoer.Apply().Fails(s.named("ORDERS:0 was not reset: the run to undo has no earlier offset"))
	s.expectWrites(counts{"ORDERS:0": 1})
}

func TestAnUndoNamesAnEarlierSkipAndWhatItCannotPutBack(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 20)
	s.kafka.CreateTopic(t, s.payments, 1, 100)
	s.reset("topics = { ORDERS = { to = \"latest\" } }\ntrigger = \"drop\"").Apply().Exits(0)
	s.reset("topics = { ORDERS = { to = \"earliest\" }, PAYMENTS = { to = \"earliest\" } }\ntrigger = \"INC-1\"").Apply().Exits(0)

	s.undo("INC-1").Plan().Exits(2).Warns(s.named("stay skipped in ORDERS:0"), `Trigger "drop"`).Warns(s.named("Not undone: PAYMENTS:0"))
}

func TestAnEmptyTriggerIsRefusedAsNoUndoCouldNameIt(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.reset(shiftBack + `trigger = ""`).Apply().Fails("its trigger is empty")
	s.expectWrites(counts{})
}
