package provider_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/opaque"
)

// A redrive asks every group what it reads, so it would meet the faults that other stories set for their own groups.
var redriveCluster = startOnce(kafkatest.Options{ACLs: true, Managed: true})

func newRedriveStory(t *testing.T) *story {
	t.Helper()
	t.Parallel()
	return newRedriveStoryAlone(t)
}

// newRedriveStoryAlone runs beside no other, and so meets none of their groups' ACLs.
func newRedriveStoryAlone(t *testing.T) *story {
	t.Helper()
	cluster, err := redriveCluster()
	require.NoError(t, err)
	return storyOn(t, cluster)
}

// await fails where the apply has ended before it came to the barrier.
func (s *story) await(barrier *kafkatest.Barrier) {
	s.t.Helper()
	select {
	case <-barrier.Reached():
	case <-time.After(2 * time.Minute):
		s.t.Fatal("no request came to the barrier")
	}
}

// These stories write the letters themselves, and so run on any cluster.

const fromTheLetters = "dead_letter_topic = \"dlq.GROUP\"\n"

func (s *story) deadLetterTopic() string { return "dlq." + s.group }

// redrive makes the configuration one redrive for the story's group.
func (s *story) redrive(selection, arguments string) *story {
	s.t.Helper()
	s.WriteFile("main.tf", s.named(fmt.Sprintf(
		"data \"share_redrive_plan\" \"test\" {\n  group_id = \"GROUP\"\n%s\n}\nresource \"share_redrive\" \"test\" {\n  plan = data.share_redrive_plan.test.plan\n%s\n}\n", selection, arguments)))
	return s
}

// withFinished has the group at the end of a topic with 100 records in each partition, and an empty dead-letter topic.
func (s *story) withFinished(partitions int) *story {
	s.t.Helper()
	s.journaled().seed(s.orders, slices.Repeat([]int64{100}, partitions)...)
	s.kafka.CreateTopic(s.t, s.deadLetterTopic(), 1, 0)
	return s
}

func (s *story) letterAbout(partition int32, offset int64) *kgo.Record {
	return kafkatest.LetterAbout(s.deadLetterTopic(), s.group, s.orders, partition, offset)
}

func (s *story) withLetters(partition int32, offsets ...int64) *story {
	s.t.Helper()
	letters := make([]*kgo.Record, len(offsets))
	for i, offset := range offsets {
		letters[i] = s.letterAbout(partition, offset)
	}
	s.kafka.ProduceRecords(s.t, letters...)
	return s
}

type copyOrigin struct {
	Group, Trigger, Topic string
	Partition             int32
	Offset                int64
}

// originOf is nil unless a record's last header is that of a copy.
func originOf(record *kgo.Record) *copyOrigin {
	var origin copyOrigin
	if len(record.Headers) == 0 {
		return nil
	}
	if last := record.Headers[len(record.Headers)-1]; last.Key != "share.redrive" || json.Unmarshal(last.Value, &origin) != nil {
		return nil
	}
	return &origin
}

// copiesIn has the source offsets of a topic's copies, in the order in which each partition has them.
type copiesIn = map[int32][]int64

func (s *story) copiesIn(topic string) copiesIn {
	s.t.Helper()
	found := copiesIn{}
	for partition, records := range s.kafka.WholeRecords(s.t, topic) {
		for _, record := range records {
			if origin := originOf(record); origin != nil {
				found[partition] = append(found[partition], origin.Offset)
			}
		}
	}
	return found
}

func (s *story) expectCopies(want copiesIn) {
	s.t.Helper()
	require.Equal(s.t, want, s.copiesIn(s.orders), "copies in the topic")
}

type redriveState struct {
	Copied           int64
	Outcomes, Errors texts
	Complete         bool
}

func (s *story) redriveResults() redriveState {
	s.t.Helper()
	return clitest.Attributes[redriveState](s.Workspace, "share_redrive.test")
}

type shownRedrive struct {
	Records  int
	ByTopic  counts `json:"by_topic"`
	ByReason counts `json:"by_reason"`
	LeftOut  counts `json:"left_out"`
	Ranges   texts
	Markdown string
	Plan     struct{ Problems texts }
}

// viewRedrive reads a plan in a pipeline of its own.
func (s *story) viewRedrive(selection string) shownRedrive {
	s.t.Helper()
	viewer := s.otherPipeline()
	viewer.WriteFile("main.tf", s.named("data \"share_redrive_plan\" \"test\" {\n  group_id = \"GROUP\"\n"+selection+"\n}\noutput \"view\" { value = data.share_redrive_plan.test }\n"))
	viewer.Apply().Quiet()
	return clitest.Output[shownRedrive](viewer.Workspace, "view")
}

func (s *story) faultCopies(skip, times int, effect kafkatest.Effect) (remove func()) {
	return s.kafka.Inject(s.t, kafkatest.Fault{API: kafkatest.Produce, Topic: s.orders, Skip: skip, Times: times, Effect: effect})
}

// unpackedRedrive is all that the redrive's plan and private state hold, as JSON.
func (s *story) unpackedRedrive() string {
	s.t.Helper()
	var state struct {
		Resources []struct {
			Mode      string
			Instances []struct {
				Attributes struct{ Plan struct{ Snapshot string } }
				Private    []byte
			}
		}
	}
	require.NoError(s.t, json.Unmarshal([]byte(s.StateText()), &state))
	instance := state.Resources[len(state.Resources)-1].Instances[0]
	var private map[string][]byte
	require.NoError(s.t, json.Unmarshal(instance.Private, &private))
	var packed string
	require.NoError(s.t, json.Unmarshal(private["record"], &packed))
	var plan, record json.RawMessage
	require.NoError(s.t, opaque.Unpack(instance.Attributes.Plan.Snapshot, &plan))
	require.NoError(s.t, opaque.Unpack(packed, &record))
	return string(plan) + string(record)
}
