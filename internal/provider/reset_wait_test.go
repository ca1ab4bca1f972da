package provider_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kerr"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

func TestWaitForEmptyOutlastsAKilledMember(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.Env = []string{"TF_LOG_PROVIDER=INFO", "TF_LOG_PATH=provider.log"}
	s.reset("topics = { ORDERS = { to_offset = 40 } }\nwait_for_empty = \"2m\"")

	member := s.kafka.Join(t, s.group, s.orders)
	running := s.StartApply()
	require.Eventually(t, func() bool { return strings.Contains(s.ReadFile("provider.log"), "for 1 member to leave") }, time.Minute, 50*time.Millisecond)
	member.Kill()
	require.Nil(t, running.Wait().Exits(0).Warns("is waited for, as it has 1 member").Find("warning", "cannot be reset"))
	s.expectStarts(offsets{"ORDERS:0": 40})
}

func TestWaitForEmptyGivesUp(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.kafka.Join(t, s.group, s.orders)
	s.reset("topics = { ORDERS = { to_offset = 40 } }\nwait_for_empty = \"1s\"").Apply().Fails("it has 1 member", kafkatest.MemberClientID, "1s to leave")
}

func TestWaitForEmptyOutlastsAMemberThatKeepsComingBack(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	s.pinned(shiftBack, `wait_for_empty = "2m"`).save()
	// Once it is back for the check, and twice for the write.
	comeAndGo := kafkatest.Before(func() { time.AfterFunc(time.Second, s.kafka.Join(t, s.group, s.orders).Leave) })
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.DescribeGroup, Group: s.group, Skip: 1, Times: 1, Effect: comeAndGo})
	s.inject(kafkatest.Alter, 2, comeAndGo)

	s.applySaved().Exits(0)
	require.Len(t, s.kafka.Requests(kafkatest.Alter, s.group), 3)
	s.expectWrites(counts{"ORDERS:0": 1})
	s.expectStarts(offsets{"ORDERS:0": 70})
}

func TestASourceThatCommitsWithoutMembersIsNotCopied(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 100)
	s.kafka.Commit(t, s.group+"-old", s.orders, 30)
	s.Env = []string{"TF_LOG_PROVIDER=INFO", "TF_LOG_PATH=provider.log"}
	s.WriteFile("provider.log", "")

	running := s.reset("create_group = true\ntopics = { ORDERS = { from_group = \"GROUP-old\" } }").StartApply()
	require.Eventually(t, func() bool { return strings.Contains(s.ReadFile("provider.log"), "Watching the commits") }, time.Minute, 50*time.Millisecond)
	s.kafka.Commit(t, s.group+"-old", s.orders, 31)
	running.Wait().Fails("it is still committing", "assign()")
	s.expectWrites(counts{})
}

func TestAWriteThatAReturningMemberSpoilsIsWaitedForWithAJournalToo(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{}).journaled()
	s.seed(s.orders, 50)
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Alter, Group: s.group, Times: 1, Effect: kafkatest.Reject(kerr.NonEmptyGroup)})
	// The member consumes while the refusal is stored, and is gone by the next look.
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Produce, Topic: s.journal(), Skip: 1, Times: 1, Effect: kafkatest.Before(func() {
		s.kafka.SetOffsets(t, s.group, s.orders, 60)
	})})

	s.reset("trigger = \"INC-1\"\nwait_for_empty = \"40s\"\ntopics = { ORDERS = { to_offset = 10 } }").Apply().Exits(0)

	s.expectOutcomes(texts{"ORDERS:0": "succeeded"})
	s.expectWrites(counts{"ORDERS:0": 1})
	require.Equal(t, s.named("ORDERS,0,60\n"), s.results().RollbackCSV)
	s.Plan().Exits(0)
}
