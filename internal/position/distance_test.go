package position

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

func TestDistance(t *testing.T) {
	for name, c := range map[string]struct {
		start, lag, logStart, endBefore, endAfter, target int64
		replayed, skipped                                 place.Range
	}{
		"all is finished":                 {0, 0, 0, 100, 100, 40, place.Range{Least: 60, Most: 60}, place.Range{}},
		"nothing is finished":             {10, 90, 0, 100, 100, 15, place.Range{}, place.Range{Least: 5, Most: 5}},
		"a target below the start offset": {50, 30, 0, 100, 100, 40, place.Range{Least: 30, Most: 30}, place.Range{}},
		"the end of the log":              {0, 81, 0, 100, 100, 100, place.Range{}, place.Range{Least: 81, Most: 81}},
		"holes can lie on either side":    {0, 100, 0, 300, 300, 150, place.Range{Least: 50, Most: 150}, place.Range{Least: 0, Most: 100}},
		"one past the progress":           {0, 50, 0, 100, 100, 51, place.Range{Least: 0, Most: 49}, place.Range{Least: 1, Most: 50}},
		"retention has taken everything":  {0, 172, 172, 172, 172, 172, place.Range{}, place.Range{}},
		"retention has taken some":        {0, 100, 30, 100, 100, 40, place.Range{}, place.Range{Least: 10, Most: 10}},
		"producers blur the progress":     {0, 0, 0, 70, 75, 72, place.Range{Least: 0, Most: 3}, place.Range{Least: 0, Most: 2}},
		"the group is past the end":       {500, -400, 0, 100, 100, 40, place.Range{Least: 60, Most: 60}, place.Range{}},
	} {
		r := Reading{Offset: shareoffsets.Offset{Start: c.start, Lag: c.lag}, Before: kafka.Log{Start: c.logStart, End: c.endBefore}, After: kafka.Log{Start: c.logStart, End: c.endAfter}}
		distance, measured := r.DistanceTo(c.target)
		assert.True(t, measured, name)
		assert.Equal(t, place.Distance{Replayed: c.replayed, Skipped: c.skipped}, distance, name)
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
	assert.Equal(t, place.Position{Start: 0, Low: 400, High: 400}, r.narrowedTo(place.Position{Start: 0, Low: 400, High: 403}).Position())
	assert.Equal(t, r, r.narrowedTo(place.Position{Start: 0, Low: 300, High: 303}), "it has moved after all")
}
