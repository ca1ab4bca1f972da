package position

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

func TestDistance(t *testing.T) {
	for name, c := range map[string]struct {
		start, lag, logStart, endBefore, endAfter, target int64
		replayed, skipped                                 Range
	}{
		"all is finished":                 {0, 0, 0, 100, 100, 40, Range{60, 60}, Range{}},
		"nothing is finished":             {10, 90, 0, 100, 100, 15, Range{}, Range{5, 5}},
		"a target below the start offset": {50, 30, 0, 100, 100, 40, Range{30, 30}, Range{}},
		"the end of the log":              {0, 81, 0, 100, 100, 100, Range{}, Range{81, 81}},
		"holes can lie on either side":    {0, 100, 0, 300, 300, 150, Range{50, 150}, Range{0, 100}},
		"one past the progress":           {0, 50, 0, 100, 100, 51, Range{0, 49}, Range{1, 50}},
		"retention has taken everything":  {0, 172, 172, 172, 172, 172, Range{}, Range{}},
		"retention has taken some":        {0, 100, 30, 100, 100, 40, Range{}, Range{10, 10}},
		"producers blur the progress":     {0, 0, 0, 70, 75, 72, Range{0, 3}, Range{0, 2}},
		"the group is past the end":       {500, -400, 0, 100, 100, 40, Range{60, 60}, Range{}},
	} {
		r := Reading{Offset: shareoffsets.Offset{Start: c.start, Lag: c.lag}, Before: kafka.Log{Start: c.logStart, End: c.endBefore}, After: kafka.Log{Start: c.logStart, End: c.endAfter}}
		distance, measured := r.DistanceTo(c.target)
		assert.True(t, measured, name)
		assert.Equal(t, Distance{c.replayed, c.skipped}, distance, name)
	}
}

func TestAPositionWithoutAnOffsetOrLagIsNotMeasured(t *testing.T) {
	for _, offset := range []shareoffsets.Offset{{Start: none, Lag: none}, {Start: 10, Lag: none}} {
		_, measured := Reading{Offset: offset, After: kafka.Log{End: 100}}.DistanceTo(50)
		assert.False(t, measured)
	}
}

func TestTwoBlurredReadingsOfAnIdleGroupNarrowEachOther(t *testing.T) {
	r := Reading{Offset: shareoffsets.Offset{Start: 0, Lag: 10}, Before: kafka.Log{End: 407}, After: kafka.Log{End: 410}}
	assert.Equal(t, Position{0, 400, 400}, r.narrowedTo(Position{0, 400, 403}).Position())
	assert.Equal(t, r, r.narrowedTo(Position{0, 300, 303}), "it has moved after all")
}
