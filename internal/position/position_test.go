package position

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/sharestate"
)

// readingOf is a group's start offset and lag, in a log that starts at logStart and
// grows from 100 to endAfter while it is read.
func readingOf(start, lag, logStart, endAfter int64) Reading {
	return Reading{
		Offset:     shareoffsets.Offset{Start: start, Lag: lag},
		Before:     kafka.Log{Start: logStart, End: 100},
		After:      kafka.Log{Start: logStart, End: endAfter},
		ReportsLag: true,
	}
}

func TestWhereAGroupStands(t *testing.T) {
	for name, c := range map[string]struct {
		reading  Reading
		position place.Position
		resume   int64
		findings []Finding
	}{
		"finished, with a trailing start": {readingOf(0, 0, 0, 100), place.Position{Start: 0, Low: 100, High: 100}, 100, nil},
		"finished, and all retained away": {readingOf(0, 0, 100, 100), place.Position{Start: 0, Low: 100, High: 100}, 100, nil},
		"behind":                          {readingOf(10, 30, 0, 100), place.Position{Start: 10, Low: 70, High: 70}, 10, nil},
		"start is retained away":          {readingOf(10, 30, 70, 100), place.Position{Start: 10, Low: 70, High: 70}, 70, nil},
		"unread records are gone":         {readingOf(10, 30, 71, 100), place.Position{Start: 10, Low: 70, High: 70}, 71, []Finding{BelowLogStart}},
		"blurred by a producer":           {readingOf(10, 30, 71, 105), place.Position{Start: 10, Low: 70, High: 75}, 71, nil},
		"blurred, never below the start":  {readingOf(10, 94, 0, 105), place.Position{Start: 10, Low: 10, High: 11}, 10, nil},
		"caught up with a producer":       {readingOf(10, 0, 0, 105), place.Position{Start: 10, Low: 100, High: 105}, 100, nil},
		"no lag":                          {readingOf(40, none, 0, 100), place.Position{Start: 40, Low: 40, High: 40}, 40, nil},
		"past the end":                    {readingOf(150, -50, 0, 100), place.Position{Start: 150, Low: 150, High: 150}, 150, []Finding{PastLogEnd}},
		"no offset":                       {readingOf(none, none, 0, 100), place.Position{Start: none, Low: none, High: none}, none, []Finding{NoOffset}},
	} {
		assert.Equal(t, c.position, c.reading.Position(), name)
		assert.Equal(t, c.resume, c.reading.ResumePoint(), name)
		assert.Equal(t, c.findings, c.reading.Findings(), name)
	}
}

func TestALaterStateDoesNotPutAGroupPastTheLogsEnd(t *testing.T) {
	keepingUp := readingOf(99, 0, 0, 100)
	keepingUp.Exact.State = &sharestate.State{Start: 102}
	assert.Empty(t, keepingUp.Findings())

	ahead := readingOf(150, -50, 0, 100)
	ahead.Exact.State = &sharestate.State{Start: 150}
	assert.Equal(t, []Finding{PastLogEnd}, ahead.Findings())
}

func TestAStateIsNeededUnlessTheLagCountsEveryOffsetFromTheStart(t *testing.T) {
	for name, c := range map[string]struct {
		reading  Reading
		isNeeded bool
	}{
		"nothing finished above the start": {readingOf(10, 90, 0, 100), false},
		"caught up":                        {readingOf(100, 0, 0, 100), false},
		"no offset":                        {readingOf(none, none, 0, 100), false},
		"one finished above the start":     {readingOf(10, 89, 0, 100), true},
		"a record came before the lag":     {readingOf(10, 91, 0, 101), true},
		"a record came after the lag":      {readingOf(10, 90, 0, 101), true},
		"start is retained away":           {readingOf(10, 90, 11, 100), true},
		"no lag":                           {readingOf(101, none, 0, 100), true},
		"past the end":                     {readingOf(150, -50, 0, 100), true},
	} {
		assert.Equal(t, c.isNeeded, c.reading.NeedsState(), name)
	}
}

func TestAStateThatIsNotNeededChangesNoFigure(t *testing.T) {
	for _, logStart := range []int64{0, 97, 100} {
		for start := logStart; start <= 100; start++ {
			bounds := readingOf(start, 100-start, logStart, 100)
			exact := bounds
			exact.Exact.State = &sharestate.State{Start: start}

			assert.False(t, bounds.NeedsState())
			assert.Equal(t, exact.Position(), bounds.Position())
			assert.Equal(t, exact.ResumePoint(), bounds.ResumePoint())
			assert.Equal(t, exact.Frontier(), bounds.Frontier())
			assert.Equal(t, exact.ShiftBase(), bounds.ShiftBase())
			for target := logStart; target <= 100; target++ {
				want, _ := exact.DistanceTo(target)
				got, isMeasured := bounds.DistanceTo(target)
				assert.True(t, isMeasured)
				assert.Equal(t, want, got, "from %d to %d", start, target)
			}
		}
	}
}
