package reset

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/sharestate"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

var (
	noon     = time.Date(2026, 12, 24, 12, 0, 0, 0, time.UTC)
	theLog   = kafka.Log{Start: 5, End: 100}
	denied   = &status.Error{Code: status.TopicAuthorizationFailed}
	earliest = request.Target{Kind: request.ToEarliest}
	copyOld  = request.Target{Kind: request.FromGroup, Group: "old"}
)

func toOffset(offset int64) request.Target {
	return request.Target{Kind: request.ToOffset, Number: offset}
}

// change edits a survey.
type change func(*survey)

// surveyWith has an empty group that has finished orders:0 up to 60, of a log from 5 to 99, but for some changes.
func surveyWith(changes ...change) *survey {
	s := &survey{
		at:       noon,
		group:    kafka.Group{Type: kafka.ShareGroup, CanAlter: true},
		metadata: kafka.Metadata{ClusterID: "c", Topics: map[string]kafka.Topic{"orders": {ID: "t", Partitions: 1}}},
		readings: map[names.Key]position.Reading{},
		lookups:  map[names.Key]lookup{},
	}
	standingAt(60)(s)
	for _, change := range changes {
		if change != nil {
			change(s)
		}
	}
	s.cluster = withMetadata(s.cluster, s.metadata)
	return s
}

// standingAt gives the group an exact state, with some spans finished above its start.
func standingAt(start int64, finished ...place.Span) change {
	return func(s *survey) {
		state := &sharestate.State{Start: start}
		for _, span := range finished {
			state.Ranges = append(state.Ranges, sharestate.Range{First: span.First, Last: span.Last, Delivery: sharestate.Acknowledged})
		}
		offset := shareoffsets.Offset{Start: start, Lag: theLog.End - start - place.Union(finished).Count()}
		s.readings[orders] = position.Reading{Offset: offset, Before: theLog, After: theLog, Exact: sharestate.Result{State: state}}
	}
}

func withoutOffset(s *survey) {
	s.readings[orders] = position.Reading{Offset: shareoffsets.Offset{Start: none, Lag: none}, Before: theLog, After: theLog}
}

func logStartingAt(start int64) change {
	return func(s *survey) {
		r := s.readings[orders]
		r.Before.Start, r.After.Start = start, start
		s.readings[orders] = r
	}
}

func finding(found lookup) change { return func(s *survey) { s.lookups[orders] = found } }

func abortedAround(target, border int64) change {
	return func(s *survey) { s.aborted = map[names.Key]abortedBatch{orders: {Target: target, Border: border}} }
}

func specOf(target request.Target) request.Spec {
	return request.Spec{Group: "workers", Topics: map[string]request.TopicTarget{"orders": request.WholeTopic(target)}}
}

func judged(spec request.Spec, s *survey) *verdict {
	return Judge{spec: spec, work: run.Decide(spec, run.Memory{}, s.cluster), survey: s}.decide()
}

// heldTo judges a survey against the pin of an earlier one, as that is stored.
func heldTo(t *testing.T, spec request.Spec, then, now *survey) *verdict {
	t.Helper()
	spec.Pinned = true
	encoded, err := (&Pin{request: spec, survey: then}).Encode()
	require.NoError(t, err)
	pin, err := DecodePin(encoded)
	require.NoError(t, err)
	reviewed := &review{pin.survey, pin.judge(spec, run.Memory{})}
	return Judge{spec, run.Decide(spec, run.Memory{}, pin.cluster()), now, reviewed}.decide()
}

func TestWhereATargetLeads(t *testing.T) {
	hourAgo := request.Target{Kind: request.ToTime, Number: noon.Add(-time.Hour).UnixMilli()}
	tomorrow := request.Target{Kind: request.ToTime, Number: noon.Add(24 * time.Hour).UnixMilli()}
	back := request.Target{Kind: request.ShiftBy, Number: -10}
	for name, c := range map[string]struct {
		target  request.Target
		missing request.Kind
		clamp   bool
		change  change

		offset     int64
		isEstimate bool
		concerns   []Concern
		problem    Problem
	}{
		"an offset":       {target: toOffset(40), offset: 40},
		"earliest":        {target: earliest, offset: 5, isEstimate: true},
		"latest":          {target: request.Target{Kind: request.ToLatest}, offset: 100, isEstimate: true},
		"a shift":         {target: back, offset: 50, isEstimate: true},
		"a skip":          {target: request.Skipping(70), offset: 60, isEstimate: true},
		"a time":          {target: hourAgo, change: finding(lookup{offset: 30}), offset: 30},
		"a duration":      {target: request.Target{Kind: request.ByDuration, Number: 1}, change: finding(lookup{offset: 30}), offset: 30, isEstimate: true},
		"another group's": {target: copyOld, change: finding(lookup{offset: 20}), offset: 20, isEstimate: true},

		"a time after every record":   {target: hourAgo, change: finding(lookup{offset: none}), offset: 100, isEstimate: true, concerns: []Concern{NoLaterRecord}},
		"a time that retention took":  {target: hourAgo, change: finding(lookup{offset: 5}), offset: 5, isEstimate: true, concerns: []Concern{OlderRecordsGone}},
		"a record since the reading":  {target: hourAgo, change: finding(lookup{offset: 101, logEnd: 101}), offset: 101},
		"no commit, and a fallback":   {target: copyOld, missing: request.ToEarliest, change: finding(lookup{offset: none}), offset: 5, isEstimate: true, concerns: []Concern{NoCommit}},
		"clamped":                     {target: toOffset(2), clamp: true, offset: 5, isEstimate: true, concerns: []Concern{Clamped}},
		"inside an aborted batch":     {target: toOffset(40), change: abortedAround(40, 35), offset: 35, concerns: []Concern{InAbortedBatch}},
		"out of range":                {target: toOffset(101), problem: OutOfRange{orders, 101, theLog, false}},
		"a time in the future":        {target: tomorrow, problem: FutureTime{orders, tomorrow, noon}},
		"a time that cannot be found": {target: hourAgo, change: finding(lookup{err: denied}), problem: Unreadable{orders, denied}},
		"no commit":                   {target: copyOld, change: finding(lookup{offset: none}), problem: NothingToCopy{orders, "old"}},
		"a source that is denied":     {target: copyOld, change: finding(lookup{err: denied}), problem: UnreadableSource{orders, "old", denied}},
		"a shift from nowhere":        {target: back, change: withoutOffset, problem: NothingToShift{orders}},
		"a shift that clamping turns": {target: back, clamp: true, change: func(s *survey) {
			s.readings[orders] = position.Reading{Offset: shareoffsets.Offset{Start: 2, Lag: 98}, Before: theLog, After: theLog}
		}, problem: ReversedShift{orders, 2, theLog}},
	} {
		t.Run(name, func(t *testing.T) {
			spec := specOf(c.target)
			spec.Topics["orders"] = request.TopicTarget{Target: c.target, Missing: c.missing}
			spec.Clamp, spec.MaxSkip = c.clamp, new(int64(100))

			v := judged(spec, surveyWith(c.change))

			if c.problem != nil {
				require.Equal(t, []Problem{c.problem}, v.problems)
				return
			}
			require.Empty(t, v.problems)
			assert.Equal(t, c.offset, v.moves[0].Offset)
			assert.Equal(t, c.isEstimate, v.moves[0].Estimate)
			assert.Equal(t, c.concerns, v.moves[0].concerns)
		})
	}
}

func TestAPinHoldsItsOffsetOrIsStale(t *testing.T) {
	source := func(at int64) change { return finding(lookup{offset: at, source: place.At(at)}) }
	inTopic := func(cluster, topic string) change {
		return func(s *survey) {
			s.metadata = kafka.Metadata{ClusterID: cluster, Topics: map[string]kafka.Topic{"orders": {ID: topic, Partitions: 1}}}
		}
	}
	stale := func(reason Staleness) Problem { return StalePlan{orders, reason} }
	for name, c := range map[string]struct {
		target request.Target
		then   change
		now    []change

		offset, replayed int64
		problem          Problem
	}{
		"nothing has changed":         {target: toOffset(40), offset: 40, replayed: 20},
		"the group has gone on":       {target: toOffset(40), now: []change{standingAt(90)}, offset: 40, replayed: 50},
		"a shift is not made again":   {target: request.Target{Kind: request.ShiftBy, Number: -10}, now: []change{standingAt(90)}, offset: 50, replayed: 40},
		"earliest follows retention":  {target: earliest, now: []change{logStartingAt(50)}, offset: 50, replayed: 10},
		"also into an aborted batch":  {target: earliest, now: []change{logStartingAt(50), abortedAround(50, 55)}, offset: 55, replayed: 5},
		"the source has stood still":  {target: copyOld, then: source(20), now: []change{source(20)}, offset: 20, replayed: 40},
		"retention passes an offset":  {target: toOffset(40), now: []change{logStartingAt(50)}, problem: stale(LeftTheLog)},
		"its batch has been aborted":  {target: toOffset(40), now: []change{abortedAround(40, 35)}, problem: stale(InsideAborted)},
		"the group was moved back":    {target: toOffset(40), now: []change{standingAt(10)}, problem: stale(SkipsMore)},
		"the group's offset has gone": {target: toOffset(40), now: []change{withoutOffset}, problem: stale(SkipsMore)},
		"the source has moved":        {target: copyOld, then: source(20), now: []change{source(21)}, problem: stale(SourceMoved)},
		"another cluster":             {target: toOffset(40), now: []change{inTopic("d", "t")}, problem: stale(OtherCluster)},
		"another topic of that name":  {target: toOffset(40), now: []change{inTopic("c", "u")}, problem: stale(TopicRecreated)},
		"the plan's refusal stands":   {target: toOffset(4), now: []change{logStartingAt(0)}, problem: OutOfRange{orders, 4, theLog, false}},
	} {
		t.Run(name, func(t *testing.T) {
			v := heldTo(t, specOf(c.target), surveyWith(c.then), surveyWith(c.now...))

			if c.problem != nil {
				require.Equal(t, []Problem{c.problem}, v.problems)
				return
			}
			require.Empty(t, v.problems)
			assert.Equal(t, c.offset, v.moves[0].Offset)
			assert.Equal(t, c.replayed, v.moves[0].Replayed)
			assert.False(t, v.moves[0].Estimate)
		})
	}
}

func TestAPinnedUndoIsStaleThoughItHasNothingToWrite(t *testing.T) {
	wrote := func(topics ...string) change {
		return func(s *survey) {
			found := undone{Writes: topics, Rollbacks: map[names.Key]run.Rollback{}}
			for _, topic := range topics {
				found.Rollbacks[names.Partition(topic, 0)] = run.Rollback{Offset: 10}
			}
			s.noteUndone(map[string]undone{"INC-1": found})
			s.cluster.AllTopics = append([]string{}, topics...)
		}
	}
	undo := request.Spec{Group: "workers", AllTopics: new(request.WholeTopic(request.Target{Kind: request.Undo, Trigger: "INC-1"}))}
	stale := []Problem{StaleUndo{undoneID("workers", "INC-1")}}

	assert.Equal(t, stale, heldTo(t, undo, surveyWith(wrote()), surveyWith(wrote("orders"))).problems)

	undo = undo.Without([]string{"payments"})
	assert.Empty(t, heldTo(t, undo, surveyWith(wrote("payments")), surveyWith(wrote("payments"))).problems)
	assert.Equal(t, stale, heldTo(t, undo, surveyWith(wrote("payments")), surveyWith(wrote("payments", "orders"))).problems)
}

func TestWhatASessionMayReachAndRisk(t *testing.T) {
	// The group has finished 62 to 89. So has the source of a copy, which leaves 60 and 61 too.
	finished := place.Span{First: 62, Last: 89}
	wide, narrow, strict := acknowledge.Window{Locks: 100}, acknowledge.Window{Locks: 10}, acknowledge.Window{Locks: 100, DeliveryLimit: 2}
	for name, c := range map[string]struct {
		target  request.Target
		window  acknowledge.Window
		reach   int64
		maxSkip *int64

		accept, outOfReach, atRisk, forgone string
		replayed, skipped                   int64
		problem                             Problem
	}{
		"a skip":                       {target: request.Skipping(61), window: wide, accept: "62 to 89", skipped: 1},
		"the window ends":              {target: request.Skipping(61), window: narrow, accept: "62 to 69", outOfReach: "70 to 89", replayed: 20, skipped: 1},
		"its last batch goes on":       {target: request.Skipping(61), window: narrow, reach: 25, accept: "62 to 84", outOfReach: "85 to 89", replayed: 5, skipped: 1},
		"a skip in that batch":         {target: request.Skipping(90), window: narrow, reach: 31, accept: "62 to 89", skipped: 1},
		"a skip that releases nothing": {target: request.Skipping(60), window: acknowledge.Window{Locks: 1, DeliveryLimit: 2}, outOfReach: "62 to 89", replayed: 28, skipped: 1},
		"a risky skip, with consent":   {target: request.Skipping(61), window: strict, maxSkip: new(int64(2)), accept: "62 to 89", atRisk: "60", skipped: 2},
		"a risky copy":                 {target: copyOld, window: strict, forgone: "62 to 89", replayed: 28},
		"with too small a max_skip":    {target: copyOld, window: strict, maxSkip: new(int64(1)), forgone: "62 to 89", replayed: 28},
		"with one that covers it":      {target: copyOld, window: strict, maxSkip: new(int64(2)), accept: "62 to 89", atRisk: "60 to 61", skipped: 2},

		"a skip past that batch": {target: request.Skipping(90), window: narrow, reach: 30,
			problem: Unskippable{Key: orders, Offsets: place.SpansOf(90), Why: BeyondTheWindow, From: 60, Window: acknowledge.Window{Locks: 30}}},
		"a risky skip": {target: request.Skipping(61), window: strict,
			problem: UnaskedSkip{Keys: []names.Key{orders}, Most: 2, AtRisk: 1, MaxSkip: new(int64(2))}},
		"a risky skip, past max_skip": {target: request.Skipping(61), window: strict, maxSkip: new(int64(1)),
			problem: BrokenGuard{Guard: MaxSkip, Limit: 1, Actual: place.Range{Least: 1, Most: 2}}},
	} {
		spec := specOf(c.target)
		spec.MaxSkip = c.maxSkip
		surveyed := func() *survey {
			return surveyWith(standingAt(60, finished), finding(lookup{offset: 60, finished: place.Spans{finished}}), func(s *survey) {
				s.window, s.reaches = c.window, reaches{orders: {60: c.reach}}
			})
		}
		for form, v := range map[string]*verdict{"direct": judged(spec, surveyed()), "pinned": heldTo(t, spec, surveyed(), surveyed())} {
			t.Run(name+", "+form, func(t *testing.T) {
				if c.problem != nil {
					require.Equal(t, []Problem{c.problem}, v.problems)
					return
				}
				require.Empty(t, v.problems)
				m := v.moves[0]
				assert.Equal(t, []string{c.accept, c.outOfReach, c.atRisk, c.forgone}, []string{m.Accept.String(), m.OutOfReach.String(), m.AtRisk.String(), m.Forgone.String()})
				assert.Equal(t, []int64{c.replayed, c.skipped}, []int64{m.Replayed, m.Skipped})
			})
		}
	}
}

func TestARiskThatThePlanDidNotShowIsNotTaken(t *testing.T) {
	atLimit := func(limit int64) *survey {
		return surveyWith(finding(lookup{offset: 20, finished: place.SpansOf(22)}), func(s *survey) { s.window = acknowledge.Window{Locks: 100, DeliveryLimit: limit} })
	}
	copied, skip := specOf(copyOld), specOf(request.Skipping(61))
	copied.MaxSkip, skip.MaxSkip = new(int64(100)), new(int64(100))

	v := heldTo(t, copied, atLimit(5), atLimit(2))
	require.Empty(t, v.problems)
	assert.Equal(t, place.SpansOf(22), v.moves[0].Forgone)
	assert.Equal(t, []Problem{StalePlan{orders, SkipsMore}}, heldTo(t, skip, atLimit(5), atLimit(2)).problems)
}

func TestWhoIsInTheGroupMattersOnlyIfThereIsSomethingToWrite(t *testing.T) {
	members := []kafka.Member{{ID: "m"}}
	busy := surveyWith(func(s *survey) { s.group.Members = members })
	spec := specOf(toOffset(70))
	spec.NotAfter = noon.Add(-time.Minute)

	spec.Direction = request.ForwardOnly
	assert.Equal(t, []Problem{TooLate{noon}, ActiveGroup{members}}, judged(spec, busy).problems)

	spec.Direction = request.BackOnly
	v := judged(spec, busy)
	assert.Empty(t, v.problems)
	assert.Len(t, v.unneeded, 1)
}
