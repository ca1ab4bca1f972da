package request

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform.local/kafka/terraform-provider-share/internal/names"
)

var latest = Target{Kind: ToLatest}

func TestANamedTopicOverridesAllTopics(t *testing.T) {
	named := map[string]TopicTarget{"whole": WholeTopic(latest), "some": SomePartitions(latest, 1), "none": ExactOffsets(nil)}
	for _, c := range []struct {
		key                  names.Key
		alone, withAllTopics bool
	}{
		{names.Partition("whole", 7), true, true},
		{names.Partition("some", 1), true, true},
		{names.Partition("some", 0), false, false},
		{names.Topic("some"), true, true},
		{names.Partition("none", 0), false, false},
		{names.Topic("none"), false, false},
		{names.Partition("other", 0), false, true},
	} {
		assert.Equal(t, c.alone, Spec{Topics: named}.Selects(c.key), c.key)
		assert.Equal(t, c.withAllTopics, Spec{Topics: named, AllTopics: new(WholeTopic(latest))}.Selects(c.key), c.key)
	}
	assert.Equal(t, 2, Spec{Topics: named}.LeastEntries())
}

func TestASpecNamesWhatItsTargetsReferToOnceAndInOrder(t *testing.T) {
	spec := Spec{
		Topics: map[string]TopicTarget{
			"a": WholeTopic(Target{Kind: Undo, Trigger: "INC-2"}),
			"b": SomePartitions(Target{Kind: Undo, Trigger: "INC-1"}, 0),
			"c": WholeTopic(Target{Kind: FromGroup, Group: "old"}),
		},
		AllTopics: new(WholeTopic(Target{Kind: Undo, Trigger: "INC-2"})),
	}
	assert.Equal(t, []string{"INC-1", "INC-2"}, spec.Undoes())
	assert.Equal(t, []string{"old"}, spec.Sources())
	assert.False(t, spec.Deletes())
	spec.AllTopics = new(WholeTopic(Target{Kind: Delete}))
	assert.True(t, spec.Deletes())
}

func TestOnlyTheTwoVerbsAreDecisions(t *testing.T) {
	for text, verb := range map[string]Decision{"retry": Retry, "retry:2": Retry, "accept:10": Accept, "Retry": "", "retry:": "", "retry:-1": "", "retry 2": "", "": ""} {
		decision, err := ParseDecision(text)
		assert.Equal(t, verb == "", err != nil, text)
		assert.Equal(t, verb, decision.Verb(), text)
	}
}
