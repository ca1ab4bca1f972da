package history

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

var (
	earliest = request.WholeTopic(request.Target{Kind: request.ToEarliest})
	latest   = request.WholeTopic(request.Target{Kind: request.ToLatest})
	deleted  = request.WholeTopic(request.Target{Kind: request.Delete})
)

type topics = map[string]request.TopicTarget

// step is one apply, on topics a and b. All that runs gets its outcome.
type step struct {
	spec       request.Spec
	outcome    kafka.Outcome
	partitions int32
	wantRun    string
}

func (s step) apply(t *testing.T, prior Log) Log {
	if s.spec.Group == "" {
		s.spec.Group = "workers"
	}
	partitions := max(s.partitions, 2)
	work := Past{Log: prior}.Decide(s.spec, Discovered{[]string{"a", "b"}, map[string]int32{"a": partitions, "b": 1}})
	var ran []string
	var attempts []Attempt
	for _, key := range work.Keys() {
		attempt := work.Step(key).Attempt
		attempt.ID = rand.Text()
		attempt.Before, attempt.Outcome = []Standing{{Partition: max(key.Partition, 0)}}, kafka.Succeeded
		if s.outcome != "" {
			attempt.Outcome, attempt.Err = s.outcome, &kafka.Error{Code: kafka.UnknownServerError}
		}
		attempts, ran = append(attempts, attempt), append(ran, key.String())
	}
	assert.Equal(t, s.wantRun, strings.Join(ran, " "))

	stored, err := work.Commit(attempts, nil).Encode()
	require.NoError(t, err)
	next, err := Decode(stored)
	require.NoError(t, err)
	return next
}

func TestWhatRuns(t *testing.T) {
	const failed, unknown = kafka.Failed, kafka.Unknown
	b := func(target request.TopicTarget) request.Spec { return request.Spec{Topics: topics{"b": target}} }
	triggered := func(trigger string) request.Spec { return request.Spec{Topics: topics{"b": latest}, Trigger: &trigger} }
	decided := func(decision request.Decision) request.Spec {
		return request.Spec{Topics: topics{"b": latest}, Resolve: map[names.Key]request.Decision{names.Partition("b", 0): decision}}
	}
	for name, steps := range map[string][]step{
		"only a new trigger or group": {
			{spec: triggered("1"), wantRun: "b:0"},
			{spec: b(latest)},
			{spec: triggered("1")},
			{spec: triggered(""), wantRun: "b:0"},
			{spec: triggered("1"), wantRun: "b:0"},
			{spec: request.Spec{Group: "others", Topics: topics{"b": latest}}, wantRun: "b:0"},
		},
		"growth waits for the target to run": {
			{spec: request.Spec{Topics: topics{"a": earliest}}, wantRun: "a:0 a:1"},
			{spec: request.Spec{Topics: topics{"a": earliest}}, partitions: 3},
			{spec: request.Spec{Topics: topics{"a": request.SomePartitions(earliest.Target, 1)}}, partitions: 3},
			{spec: request.Spec{Topics: topics{"a": earliest}}, partitions: 3},
			{spec: request.Spec{Topics: topics{"a": latest}}, partitions: 3, wantRun: "a:0 a:1 a:2"},
		},
		"widening runs only the rest": {
			{spec: request.Spec{Topics: topics{"a": request.ExactOffsets(map[int32]int64{0: 7})}}, wantRun: "a:0"},
			{spec: request.Spec{Topics: topics{"a": request.WholeTopic(request.Target{Kind: request.ToOffset, Number: 7})}}, wantRun: "a:1"},
		},
		"a removed failure is not retried until it is put back": {
			{spec: b(latest), outcome: failed, wantRun: "b:0"},
			{spec: request.Spec{}},
			{spec: b(latest), wantRun: "b:0"},
		},
		"a removed unknown is still held when put back": {
			{spec: b(latest), outcome: unknown, wantRun: "b:0"},
			{spec: request.Spec{}},
			{spec: b(latest)},
		},
		"a decision acts when it changes": {
			{spec: decided("retry"), outcome: unknown, wantRun: "b:0"},
			{spec: decided("retry")},
			{spec: decided("retry:2"), outcome: unknown, wantRun: "b:0"},
			{spec: decided("retry:2")},
			{spec: decided("accept")},
			{spec: decided("retry")},
		},
		"a delete and a reset undo each other": {
			{spec: b(latest), wantRun: "b:0"},
			{spec: b(deleted), wantRun: "b"},
			{spec: b(latest), wantRun: "b:0"},
			{spec: b(deleted), outcome: failed, wantRun: "b"},
			{spec: b(latest)},
		},
		"backing out a refused target repeats nothing": {
			{spec: b(latest), wantRun: "b:0"},
			{spec: b(earliest), outcome: failed, wantRun: "b:0"},
			{spec: b(earliest), outcome: failed, wantRun: "b:0"},
			{spec: b(latest)},
			{spec: b(earliest), outcome: failed, wantRun: "b:0"},
			{spec: request.Spec{}},
			{spec: b(latest)},
			{spec: b(earliest), outcome: unknown, wantRun: "b:0"},
			{spec: b(latest), wantRun: "b:0"},
		},
		"backing out a refused trigger or group repeats nothing": {
			{spec: triggered("1"), wantRun: "b:0"},
			{spec: triggered("2"), outcome: failed, wantRun: "b:0"},
			{spec: triggered("3"), outcome: failed, wantRun: "b:0"},
			{spec: triggered("1")},
			{spec: triggered("2"), outcome: failed, wantRun: "b:0"},
			{spec: b(latest)},
			{spec: request.Spec{Group: "others", Topics: topics{"b": latest}}, outcome: failed, wantRun: "b:0"},
			{spec: b(latest)},
			{spec: triggered("2"), outcome: failed, wantRun: "b:0"},
			{spec: triggered("2"), wantRun: "b:0"},
			{spec: triggered("1"), wantRun: "b:0"},
		},
		"going back to all_topics undoes what ran in its absence": {
			{spec: request.Spec{AllTopics: &earliest}, wantRun: "a:0 a:1 b:0"},
			{spec: b(latest), wantRun: "b:0"},
			{spec: request.Spec{AllTopics: &earliest}, wantRun: "b:0"},
		},
		"a decision that is removed and put back does not act again": {
			{spec: b(latest), outcome: unknown, wantRun: "b:0"},
			{spec: decided("retry"), outcome: unknown, wantRun: "b:0"},
			{spec: b(latest)},
			{spec: decided("retry")},
		},
		"removing a trigger whose entries were accepted starts nothing": {
			{spec: request.Spec{Topics: topics{"b": earliest}}, wantRun: "b:0"},
			{spec: triggered("2"), outcome: failed, wantRun: "b:0"},
			{spec: request.Spec{Topics: topics{"b": latest}, Trigger: new("2"), Resolve: decided("accept").Resolve}},
			{spec: b(latest)},
		},
		"after a trigger that needed nothing is removed, only an edited entry runs": {
			{spec: request.Spec{Topics: topics{"a": earliest, "b": earliest}}, wantRun: "a:0 a:1 b:0"},
			{spec: request.Spec{Topics: topics{"a": latest, "b": latest}, Trigger: new("2")}, outcome: NotNeeded, wantRun: "a:0 a:1 b:0"},
			{spec: request.Spec{Topics: topics{"a": latest, "b": latest}}, partitions: 3},
			{spec: request.Spec{Topics: topics{"a": latest, "b": deleted}}, partitions: 3, outcome: failed, wantRun: "b"},
			{spec: request.Spec{Topics: topics{"a": earliest, "b": earliest}}},
			{spec: request.Spec{Topics: topics{"a": latest, "b": latest}, Trigger: new("2")}},
		},
		"a lapse outlasts the removal of its trigger": {
			{spec: request.Spec{Topics: topics{"a": earliest}}, wantRun: "a:0 a:1"},
			{spec: request.Spec{Topics: topics{"a": latest}, Trigger: new("2")}, outcome: Lapsed, wantRun: "a:0 a:1"},
			{spec: request.Spec{Topics: topics{"a": latest, "b": latest}}, wantRun: "b:0"},
			{spec: request.Spec{Topics: topics{"a": latest, "b": earliest}}, wantRun: "b:0"},
		},
		"a reset that dropped its first trigger goes back to that run": {
			{spec: request.Spec{Topics: topics{"a": latest, "b": latest}, Trigger: new("1")}, outcome: Lapsed, wantRun: "a:0 a:1 b:0"},
			{spec: request.Spec{Topics: topics{"a": latest, "b": latest}}},
			{spec: triggered("2"), outcome: Lapsed, wantRun: "b:0"},
			{spec: request.Spec{Topics: topics{"a": latest, "b": latest}}},
		},
		"a first trigger that is dropped and put back writes once": {
			{spec: triggered("1"), outcome: failed, wantRun: "b:0"},
			{spec: b(latest), wantRun: "b:0"},
			{spec: triggered("1")},
		},
		"undoing a refused override keeps the topic's retry": {
			{spec: request.Spec{AllTopics: &earliest}, outcome: failed, wantRun: "a:0 a:1 b:0"},
			{spec: request.Spec{AllTopics: &earliest, Topics: topics{"b": latest}}, outcome: failed, wantRun: "a:0 a:1 b:0"},
			{spec: request.Spec{AllTopics: &earliest}, wantRun: "a:0 a:1 b:0"},
		},
		"an override that ran before it was one does not fall through": {
			{spec: request.Spec{AllTopics: &earliest}, wantRun: "a:0 a:1 b:0"},
			{spec: b(latest), wantRun: "b:0"},
			{spec: request.Spec{AllTopics: &earliest, Topics: topics{"b": latest}}},
			{spec: request.Spec{AllTopics: &earliest}},
		},
		"a removed override does not fall through": {
			{spec: request.Spec{AllTopics: &earliest}, wantRun: "a:0 a:1 b:0"},
			{spec: request.Spec{AllTopics: &earliest, Topics: topics{"b": latest}}, wantRun: "b:0"},
			{spec: request.Spec{AllTopics: &earliest}},
			{spec: request.Spec{}},
			{spec: request.Spec{AllTopics: &earliest}},
			{spec: request.Spec{AllTopics: &deleted}, wantRun: "a b"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var record Log
			for _, s := range steps {
				record = s.apply(t, record)
			}
		})
	}
}

func TestARecordThatCannotBeTrustedIsRefused(t *testing.T) {
	const entry = `{"format":1,"group":"g","origins":[{}],"entries":{"a:0":{"target":{"kind":"latest"},"stood":[[0,0,0,0,0]],"outcome":"succeeded"}}}`
	_, err := Decode([]byte(entry))
	require.NoError(t, err)
	for text, want := range map[string]string{
		"":                                 "missing",
		"{}":                               "damaged",
		entry[:50]:                         "damaged",
		`{"format":3,"entries":["other"]}`: "newer release",
		strings.Replace(entry, "latest", "sideways", 1):  `entry "a:0"`,
		strings.Replace(entry, "succeeded", "failed", 1): `entry "a:0"`,
		strings.Replace(entry, "[{}]", "[]", 1):          `entry "a:0"`,
	} {
		_, err := Decode([]byte(text))
		assert.ErrorContains(t, err, want, text)
	}
}
