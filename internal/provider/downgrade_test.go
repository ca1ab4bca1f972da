//go:build history

package provider_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
)

func TestRelease5c0f78cStillResetsAGroupWithAJournalThatHasRedrives(t *testing.T) {
	s := newRedriveStory(t).withSixLetters()
	// So small a journal takes the selection in parts.
	s.kafka.CreateTopicWith(t, s.journal(), 1, soundJournal("max.message.bytes=512"))
	s.redrive(fromTheLetters, incident1).Apply().Exits(0)
	require.Contains(t, fmt.Sprint(s.kafka.Records(t, s.journal())), `"type":"part"`)

	released, err := clitest.BuildRelease("5c0f78c", t.TempDir())
	require.NoError(t, err)
	earlier := *s
	earlier.Workspace = released.NewWorkspace(t, s.ReadFile("provider.tf"))
	earlier.reset("topics = { ORDERS = { to_offset = 40 } }\n" + incident1).Apply().Exits(0)
	earlier.loseState().Apply().Exits(0)
	s.expectWrites(counts{"ORDERS:0": 1})

	s.loseState().Apply().Exits(0)
	s.expectCopies(copiesIn{0: sixLetters})
}
