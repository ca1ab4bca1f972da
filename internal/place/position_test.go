package place

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestABlurIsNotAMove(t *testing.T) {
	assert.False(t, Position{0, 70, 75}.Differs(Position{0, 75, 80}))
	assert.True(t, Position{0, 70, 75}.Differs(Position{0, 76, 80}))
	assert.True(t, Position{0, 70, 70}.Differs(Position{70, 70, 70}))
}
