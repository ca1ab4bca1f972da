package monitor

import (
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

func TestAPartitionIsAttendedWhileOneOfItsMembersWorksElsewhere(t *testing.T) {
	a, b, c := names.Partition("orders", 0), names.Partition("orders", 1), names.Partition("orders", 2)
	for name, test := range map[string]struct {
		assignments [][]names.Key
		moved, want []names.Key
	}{
		"one hung member":          {[][]names.Key{{a, b, c}}, nil, []names.Key{a, b, c}},
		"one member, poll by poll": {[][]names.Key{{a, b, c}}, []names.Key{b}, []names.Key{}},
		"a hung member of two":     {[][]names.Key{{a, b}, {c}}, []names.Key{a}, []names.Key{c}},
		"a hung member with help":  {[][]names.Key{{a, b}, {b, c}}, []names.Key{a}, []names.Key{c}},
		"a partition of no member": {[][]names.Key{{a, b}}, []names.Key{a, b}, []names.Key{c}},
	} {
		group := watchedGroup{waiting: []names.Key{a, b, c}, moved: map[names.Key]bool{}}
		for _, p := range test.moved {
			group.moved[p] = true
		}
		for _, assignment := range test.assignments {
			group.members = append(group.members, kafka.Member{Assignment: assignment})
		}
		require.Equal(t, test.want, group.unattended(), name)
	}
}
