package kafka

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// The epochs of releases up to 4.4.0 are as real brokers gave them.
func TestAMemberThatCameAndWentIsToldFromAlters(t *testing.T) {
	for name, c := range map[string]struct {
		emptyAt, first, epoch, assignment int32
		want                              bool
	}{
		"4.2, an alter":                       {emptyAt: 2, epoch: 2, assignment: 1},
		"4.2, a member":                       {emptyAt: 2, epoch: 4, assignment: 3, want: true},
		"4.2, a new group":                    {},
		"4.2, a member of a new group":        {epoch: 2, assignment: 1, want: true},
		"4.4, an alter":                       {emptyAt: 3, first: 1, epoch: 3, assignment: 3},
		"4.4, a member":                       {emptyAt: 3, first: 1, epoch: 5, assignment: 5, want: true},
		"4.4, a new group":                    {first: 1, epoch: 1, assignment: 1},
		"4.4, a member of a new group":        {first: 1, epoch: 3, assignment: 3, want: true},
		"later, three alters":                 {emptyAt: 3, first: 1, epoch: 6, assignment: 3},
		"later, an alter and a member":        {emptyAt: 3, first: 1, epoch: 6, assignment: 6, want: true},
		"later, a new group":                  {first: 1, epoch: 2, assignment: 1},
		"an alter that raises both epochs":    {emptyAt: 3, first: 1, epoch: 4, assignment: 4},
		"a new group whose alter raises both": {first: 1, epoch: 2, assignment: 2},
	} {
		group := Group{FirstEpoch: c.first, Epoch: c.epoch, AssignmentEpoch: c.assignment}
		assert.Equal(t, c.want, group.HasAssignedSince(c.emptyAt), name)
	}
}
