package marks

import (
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/place"
)

func TestWhereAGroupGoes(t *testing.T) {
	own, rung := Mark{Offset: 995, Time: 9, TimeBefore: 8}, Mark{Offset: 936, Time: 5, TimeBefore: 4}
	resume, frontier := Edge{1000, Record{999, 9}}, Edge{1030, Record{1029, 11}}
	finished := place.Between(1010, 1030)
	plain := Saved{Resume: resume, Marks: []Mark{own, rung}, LogStart: 500}
	holed := Saved{Resume: resume, Frontier: frontier, Finished: finished, Marks: plain.Marks, LogStart: 500}
	undated := Saved{Resume: Edge{Offset: 1000}, LogStart: 500}
	overtaken := Mark{Offset: 995, Time: 9, TimeBefore: 8, Overtaken: 7}

	whole, short, cut := kafka.Log{Start: 100, End: 1100}, kafka.Log{Start: 100, End: 950}, kafka.Log{Start: 1005, End: 1100}
	type sightings = map[Mark]Sighting
	type verdicts = map[Edge]Verdict
	for name, c := range map[string]struct {
		how   Matching
		saved Saved
		found Evidence
		want  Choice
	}{
		"by time, at its own mark": {ByTime, plain, Evidence{Log: whole, Confirmed: sightings{own: {400, 400}, rung: {341, 341}}},
			Choice{Offset: 400, Repeats: 5}},
		"by time, what was finished above it repeats": {ByTime, holed, Evidence{Log: whole, Confirmed: sightings{own: {400, 400}}},
			Choice{Offset: 400, Repeats: 25}},
		"by time, so does what Kafka did not name": {ByTime, Saved{Resume: resume, Marks: plain.Marks, Hidden: 70}, Evidence{Log: whole, Confirmed: sightings{own: {400, 400}}},
			Choice{Offset: 400, Repeats: 75}},
		"by time, before the standby's own records": {ByTime, plain, Evidence{Log: whole, Confirmed: sightings{own: {300, 400}}},
			Choice{Offset: 300, Repeats: 105}},
		"by time, a mark that the source had overtaken": {ByTime, Saved{Resume: resume, Marks: []Mark{overtaken}}, Evidence{Log: whole, Confirmed: sightings{overtaken: {400, 400}}},
			Choice{Offset: 400, Repeats: 12}},
		"by time, a mirror that is behind": {ByTime, plain, Evidence{Log: short, Confirmed: sightings{rung: {341, 341}}},
			Choice{Offset: 341, Repeats: 64, Fallback: OlderMark}},
		"by time, nothing confirmed": {ByTime, plain, Evidence{Log: whole},
			Choice{Offset: 100, IsLogStart: true, Repeats: 1500, Fallback: Unconfirmed}},
		"by time, a copy with its own timestamps": {ByTime, plain, Evidence{Log: whole, IsRestamped: true},
			Choice{Offset: 100, IsLogStart: true, Repeats: 1500, Fallback: Restamped}},
		"by time, no mark": {ByTime, undated, Evidence{Log: whole},
			Choice{Offset: 100, IsLogStart: true, Repeats: 1500, Fallback: NoMark}},
		"by time, a group that stood at the log's start": {ByTime, Saved{Resume: Edge{Offset: 500}, LogStart: 500}, Evidence{Log: whole},
			Choice{Offset: 100, IsLogStart: true, Repeats: 1000, Fallback: AtLogStart}},
		"by time, a group without an offset": {ByTime, Saved{HadNoOffset: true}, Evidence{Log: whole},
			Choice{Offset: 100, IsLogStart: true, Repeats: 1000, Fallback: AtLogStart}},
		"by time, two empty logs": {ByTime, Saved{HadNoOffset: true}, Evidence{},
			Choice{IsLogStart: true}},

		"by offset, the record below agrees": {ByOffset, plain, Evidence{Log: whole, Edges: verdicts{resume: Agrees}},
			Choice{Offset: 1000}},
		"by offset, another record is there": {ByOffset, plain, Evidence{Log: whole, Edges: verdicts{resume: Contradicts}, Confirmed: sightings{rung: {936, 936}}},
			Choice{Offset: 936, Repeats: 64, Fallback: OlderMark}},
		"by offset, no record is there": {ByOffset, plain, Evidence{Log: whole},
			Choice{Offset: 100, IsLogStart: true, Repeats: 900, Fallback: Unconfirmed}},
		"by offset, no times": {ByOffset, undated, Evidence{Log: whole},
			Choice{Offset: 100, IsLogStart: true, Repeats: 900, Fallback: NoMark}},
		"by offset, the frontier agrees": {ByOffset, holed, Evidence{Log: whole, Edges: verdicts{frontier: Agrees}},
			Choice{Offset: 1000, Finished: finished}},
		"by offset, only the place does": {ByOffset, holed, Evidence{Log: whole, Edges: verdicts{resume: Agrees}},
			Choice{Offset: 1000, Repeats: 20, Fallback: UnprovenFinished}},
		"by offset, the copy has removed the place": {ByOffset, plain, Evidence{Log: cut},
			Choice{Offset: 1005, IsLogStart: true, Fallback: Gone}},
		"by offset, and still has the frontier": {ByOffset, holed, Evidence{Log: cut, Edges: verdicts{frontier: Agrees}},
			Choice{Offset: 1005, Finished: finished, Fallback: Gone}},

		"trusted, with nothing against it": {Trusted, holed, Evidence{Log: whole},
			Choice{Offset: 1000, Finished: finished}},
		"trusted, and contradicted": {Trusted, holed, Evidence{Log: whole, Edges: verdicts{resume: Contradicts, frontier: Agrees}, Confirmed: sightings{own: {995, 995}}},
			Choice{Offset: 995, Repeats: 25, Fallback: OlderMark}},
		"trusted, its frontier contradicted": {Trusted, holed, Evidence{Log: whole, Edges: verdicts{frontier: Contradicts}},
			Choice{Offset: 1000, Repeats: 20, Fallback: UnprovenFinished}},
		"trusted, the log ends before its frontier": {Trusted, holed, Evidence{Log: kafka.Log{End: 1020}},
			Choice{Offset: 1000, Repeats: 20, Fallback: UnprovenFinished}},
		"trusted, the log ends before it": {Trusted, undated, Evidence{Log: short},
			Choice{Offset: 100, IsLogStart: true, Repeats: 900, Fallback: NoMark}},
		"trusted, retention has passed it, which the reset refuses": {Trusted, plain, Evidence{Log: cut},
			Choice{Offset: 1000}},
		"trusted, but it was only the log's start": {Trusted, Saved{Resume: Edge{Offset: 500}, HadNoOffset: true}, Evidence{Log: cut},
			Choice{Offset: 1005, IsLogStart: true}},
	} {
		t.Run(name, func(t *testing.T) { require.Equal(t, c.want, Choose(c.how, c.saved, c.found)) })
	}
}
