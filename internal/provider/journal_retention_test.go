package provider_test

import (
	"testing"
	"time"
)

const forOneDay = `journal_retention = "1d"`

// expireJournal removes all of the journal's records, as its retention would.
func (s *story) expireJournal() {
	s.t.Helper()
	held := s.kafka.RecordOffsets(s.t, s.journal())
	s.kafka.DeleteRecords(s.t, s.journal(), 0, held[len(held)-1]+1)
}

func TestAResetThatHasExpiredFromTheJournalIsLeftToItsState(t *testing.T) {
	s := newStory(t).journaled()
	s.seed(s.orders, 100)
	s.kafka.CreateTopicWith(t, s.journal(), 1, soundJournal("retention.ms=86400000"))
	s.pinned("all_topics = { to_offset = 40 }", incident1).Apply().Fails("retention.ms=86400000", forOneDay)
	s.withProviderArgument(forOneDay).Apply().Exits(0).Warns("remembers runs for 1 day")

	s.expireJournal()
	s.Plan("-detailed-exitcode").Quiet()
	s.Plan("-replace=" + resetAddress).Fails("cannot be replaced")
	s.expectWrites(counts{"ORDERS:0": 1})

	s.undo("INC-1").Apply().Fails("nothing to undo", "journal_retention")
	s.WriteFile("undo.tf", "")
	s.pinned("all_topics = { to_offset = 30 }", `trigger = "INC-2"`).Apply().Exits(0)
	s.loseState().Apply().Exits(0)
	s.expectWrites(counts{"ORDERS:0": 2})
}

func TestARedriveLeavesOutTheDeadLettersThatAnExpiredRunMayHaveCopied(t *testing.T) {
	s := newRedriveStory(t).withFinished(1).withProviderArgument(forOneDay)
	old := s.letterAbout(0, 7)
	old.Timestamp = time.Now().Add(-48 * time.Hour)
	s.kafka.ProduceRecords(t, old)
	s.redrive(fromTheLetters+"offsets = { ORDERS = { 0 = [7] } }", incident1).Apply().Exits(0).Warns("remembers runs for 1 day")

	s.expireJournal()
	s.withLetters(0, 8).loseState().redrive(fromTheLetters, `trigger = "INC-2"`).Apply().Exits(0).Warns("older than journal_retention")
	s.expectCopies(copiesIn{0: {7, 8}})
}

func TestAJournalRetentionThatIsTooShortIsRefusedAtValidate(t *testing.T) {
	s := newStory(t).withProviderArgument(`journal_retention = "30m"`)
	s.reset(incident).Validate().Fails("journal_retention", "at least one day")
}
