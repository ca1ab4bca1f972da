//go:build kafka

package provider_test

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Each type of group has its own API for its members. The migration guide's test
// covers classic groups.
func TestFromGroupWaitsForEveryTypeOfSourceToBeEmpty(t *testing.T) {
	t.Parallel()
	for name, join := range map[string]func(s *story, source string) (leave func()){
		"consumer": func(s *story, source string) func() {
			_, leave := s.kafka.ConsumeAndCommit(s.t, source, s.orders, 37, kgo.ServerSideBalancer())
			return leave
		},
		"streams": func(s *story, source string) func() {
			s.kafka.Commit(s.t, source, s.orders, 37)
			return s.kafka.JoinStreams(s.t, source, s.orders)
		},
		"share": func(s *story, source string) func() {
			s.kafka.SetOffsets(s.t, source, s.orders, 37)
			return s.kafka.Join(s.t, source, s.orders).Leave
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			s.kafka.CreateTopic(t, s.orders, 1, 100)
			leave := join(s, s.group+"-old")
			s.reset("create_group = true\nall_topics = { from_group = \"GROUP-old\" }").Apply().Fails("it has 1 member", "127.0.0.1")
			leave()
			s.Apply().Exits(0)
			s.expectStarts(offsets{"ORDERS:0": 37})
		})
	}
}
