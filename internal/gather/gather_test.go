package gather

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

// doubler answers each number with its double, after a second.
type doubler struct {
	mu    sync.Mutex
	waves [][]int
}

func (d *doubler) answer(ctx context.Context, numbers []int) (doubles []int, err error) {
	d.mu.Lock()
	d.waves = append(d.waves, slices.Clone(numbers))
	d.mu.Unlock()
	for _, number := range numbers {
		doubles = append(doubles, 2*number)
	}
	select {
	case <-time.After(time.Second):
		return doubles, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func TestAWaveClosesWhenItIsFullOrNobodyComes(t *testing.T) {
	const soon, late = lull / 2, 2 * lull
	for name, c := range map[string]struct {
		size int
		// gaps has the time before each question.
		gaps []time.Duration
		want [][]int
		took time.Duration
	}{
		"one at a time waits for nobody":          {1, []time.Duration{0, soon}, [][]int{{0}, {1}}, soon + time.Second},
		"a full wave goes at once":                {2, []time.Duration{0, soon}, [][]int{{0, 1}}, soon + time.Second},
		"each caller keeps the wave open":         {9, []time.Duration{0, soon, soon, soon}, [][]int{{0, 1, 2, 3}}, 3*soon + lull + time.Second},
		"the next wave has the rest":              {2, []time.Duration{0, soon, soon}, [][]int{{0, 1}, {2}}, 2*soon + lull + time.Second},
		"nobody gets an answer that is under way": {9, []time.Duration{0, late}, [][]int{{0}, {1}}, late + lull + time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			began, d := time.Now(), &doubler{}
			waves := New(c.size, d.answer)
			var asking sync.WaitGroup
			for number, gap := range c.gaps {
				time.Sleep(gap)
				asking.Go(func() {
					double, err := waves.Ask(t.Context(), number)
					assert.NoError(t, err, name)
					assert.Equal(t, 2*number, double, name)
				})
			}
			asking.Wait()
			assert.Equal(t, c.want, d.waves, name)
			assert.Equal(t, c.took, time.Since(began), name)
		})
	}
}

func TestAWaveEndsWithAnyOfItsCallers(t *testing.T) {
	for _, want := range []error{context.DeadlineExceeded, context.Canceled} {
		synctest.Test(t, func(t *testing.T) {
			waves := New(2, (&doubler{}).answer)
			var asking sync.WaitGroup
			asking.Go(func() {
				_, err := waves.Ask(t.Context(), 1)
				assert.ErrorIs(t, err, want)
			})
			synctest.Wait()

			hasty, cancel := context.WithTimeout(t.Context(), time.Second/2)
			defer cancel()
			if errors.Is(want, context.Canceled) {
				time.AfterFunc(time.Second/4, cancel)
			}
			_, err := waves.Ask(hasty, 2)
			assert.ErrorIs(t, err, want)
			asking.Wait()
		})
	}
}

func TestACallerThatHasEndedSpoilsNoWave(t *testing.T) {
	d := &doubler{}
	ended, end := context.WithCancel(t.Context())
	end()
	_, err := New(2, d.answer).Ask(ended, 1)
	assert.ErrorIs(t, err, context.Canceled)
	assert.Empty(t, d.waves)
}
