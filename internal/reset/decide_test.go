package reset

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

var (
	earliest = WholeTopic(Target{Kind: ToEarliest})
	latest   = WholeTopic(Target{Kind: ToLatest})
	deleted  = WholeTopic(Target{Kind: Delete})
)

type topics = map[string]TopicTarget

// step is one apply, on topics a and b. All that runs gets its outcome.
type step struct {
	spec       Spec
	outcome    shareoffsets.Outcome
	partitions int32
	wantRun    string
}

func (s step) apply(t *testing.T, prior Record) Record {
	if s.spec.Group == "" {
		s.spec.Group = "workers"
	}
	partitions := max(s.partitions, 2)
	c := checked{work: decide(s.spec, prior, discovered{[]string{"a", "b"}, map[string]int32{"a": partitions, "b": 1}})}
	var ran []string
	for _, key := range c.work.keys() {
		m := &move{key: key, entry: entry{target: c.work.fresh[key], stood: []standing{{}}, outcome: shareoffsets.Succeeded}}
		if _, isRetry := c.work.retries[key]; isRetry {
			m.target = prior.entries[key].target
		}
		if s.outcome != "" {
			m.outcome, m.err = s.outcome, &shareoffsets.Error{Code: shareoffsets.UnknownServerError}
		}
		c.moves, ran = append(c.moves, m), append(ran, key.String())
	}
	assert.Equal(t, s.wantRun, strings.Join(ran, " "))

	stored, err := c.commit().Encode()
	require.NoError(t, err)
	next, err := DecodeRecord(stored)
	require.NoError(t, err)
	return next
}

func TestWhatRuns(t *testing.T) {
	const failed, unknown = shareoffsets.Failed, shareoffsets.Unknown
	b := func(target TopicTarget) Spec { return Spec{Topics: topics{"b": target}} }
	triggered := func(trigger string) Spec { return Spec{Topics: topics{"b": latest}, Trigger: &trigger} }
	decided := func(decision Decision) Spec {
		return Spec{Topics: topics{"b": latest}, Resolve: map[string]Decision{"b:0": decision}}
	}
	for name, steps := range map[string][]step{
		"only a new trigger or group": {
			{spec: triggered("1"), wantRun: "b:0"},
			{spec: b(latest)},
			{spec: triggered("1")},
			{spec: triggered(""), wantRun: "b:0"},
			{spec: triggered("1"), wantRun: "b:0"},
			{spec: Spec{Group: "others", Topics: topics{"b": latest}}, wantRun: "b:0"},
		},
		"growth waits for the target to run": {
			{spec: Spec{Topics: topics{"a": earliest}}, wantRun: "a:0 a:1"},
			{spec: Spec{Topics: topics{"a": earliest}}, partitions: 3},
			{spec: Spec{Topics: topics{"a": SomePartitions(earliest.target, 1)}}, partitions: 3},
			{spec: Spec{Topics: topics{"a": earliest}}, partitions: 3},
			{spec: Spec{Topics: topics{"a": latest}}, partitions: 3, wantRun: "a:0 a:1 a:2"},
		},
		"widening runs only the rest": {
			{spec: Spec{Topics: topics{"a": ExactOffsets(map[int32]int64{0: 7})}}, wantRun: "a:0"},
			{spec: Spec{Topics: topics{"a": WholeTopic(Target{Kind: ToOffset, Number: 7})}}, wantRun: "a:1"},
		},
		"a removed failure is cancelled, and new when put back": {
			{spec: b(latest), outcome: failed, wantRun: "b:0"},
			{spec: Spec{}},
			{spec: b(latest), wantRun: "b:0"},
		},
		"a removed unknown is still held when put back": {
			{spec: b(latest), outcome: unknown, wantRun: "b:0"},
			{spec: Spec{}},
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
			{spec: Spec{}},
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
			{spec: Spec{Group: "others", Topics: topics{"b": latest}}, outcome: failed, wantRun: "b:0"},
			{spec: b(latest)},
			{spec: triggered("2"), outcome: failed, wantRun: "b:0"},
			{spec: triggered("2"), wantRun: "b:0"},
			{spec: triggered("1"), wantRun: "b:0"},
		},
		"going back to all_topics undoes what ran in its absence": {
			{spec: Spec{AllTopics: &earliest}, wantRun: "a:0 a:1 b:0"},
			{spec: b(latest), wantRun: "b:0"},
			{spec: Spec{AllTopics: &earliest}, wantRun: "b:0"},
		},
		"a removed override does not fall through": {
			{spec: Spec{AllTopics: &earliest}, wantRun: "a:0 a:1 b:0"},
			{spec: Spec{AllTopics: &earliest, Topics: topics{"b": latest}}, wantRun: "b:0"},
			{spec: Spec{AllTopics: &earliest}},
			{spec: Spec{}},
			{spec: Spec{AllTopics: &earliest}},
			{spec: Spec{AllTopics: &deleted}, wantRun: "a b"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var record Record
			for _, s := range steps {
				record = s.apply(t, record)
			}
		})
	}
}

func TestARecordThatCannotBeTrustedIsRefused(t *testing.T) {
	const entry = `{"format":1,"group":"g","origins":[{}],"entries":{"a:0":{"target":{"kind":"latest"},"stood":[[0,0,0,0,0]],"outcome":"succeeded"}}}`
	_, err := DecodeRecord([]byte(entry))
	require.NoError(t, err)
	for text, want := range map[string]string{
		"":                                 "missing",
		"{}":                               "damaged",
		entry[:50]:                         "damaged",
		`{"format":2,"entries":["other"]}`: "newer release",
		strings.Replace(entry, "latest", "sideways", 1):  `entry "a:0"`,
		strings.Replace(entry, "succeeded", "failed", 1): `entry "a:0"`,
		strings.Replace(entry, "[{}]", "[]", 1):          `entry "a:0"`,
	} {
		_, err := DecodeRecord([]byte(text))
		assert.ErrorContains(t, err, want, text)
	}
}
