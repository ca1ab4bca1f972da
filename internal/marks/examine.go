package marks

import (
	"cmp"
	"context"
	"sync"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Sought is one log, and the places to find in it.
type Sought struct {
	How    Matching
	Log    kafka.Log
	Places []Saved
}

// Examine gathers the evidence that [Choose] needs. It looks at older marks only for the places that it misses.
func Examine(ctx context.Context, cluster Cluster, sought map[names.Key]Sought) (map[names.Key]Evidence, Failures, error) {
	x := &examination{cluster: cluster, sought: sought, logs: map[names.Key]kafka.Log{}, found: map[names.Key]*Evidence{}, failures: Failures{}}
	for p, s := range sought {
		x.logs[p] = s.Log
		x.found[p] = &Evidence{Log: s.Log, Confirmed: map[Mark]Sighting{}, Edges: map[Edge]Verdict{}}
	}
	x.checkEdges(ctx)
	if err := x.confirm(ctx, x.unproven(func(marks []Mark) []Mark { return marks[:1] })); err != nil {
		return nil, nil, err
	}
	err := x.confirm(ctx, x.unproven(func(marks []Mark) []Mark { return marks[1:] }))

	evidence := make(map[names.Key]Evidence, len(sought))
	for p, found := range x.found {
		evidence[p] = *found
	}
	return evidence, x.failures, cmp.Or(err, ctx.Err())
}

type examination struct {
	cluster  Cluster
	sought   map[names.Key]Sought
	logs     map[names.Key]kafka.Log
	failures Failures

	// mu guards what found points to, while questions are answered.
	mu    sync.Mutex
	found map[names.Key]*Evidence
}

func (x *examination) checkEdges(ctx context.Context) {
	questions := map[names.Key][]question{}
	for p, s := range x.sought {
		isAsked := map[Edge]bool{}
		for _, saved := range s.Places {
			for _, edge := range []Edge{saved.Resume, saved.Frontier} {
				if s.How != ByTime && edge.Below != (Record{}) && !isAsked[edge] {
					isAsked[edge] = true
					questions[p] = append(questions[p], x.aboutEdge(edge))
				}
			}
		}
	}
	ask(ctx, x.cluster, x.logs, questions, x.failures)
}

func (x *examination) aboutEdge(edge Edge) question {
	return question{edge.Below.Offset, func(ctx context.Context, t *timeline) *status.Error {
		stamps, failure := t.between(ctx, edge.Below.Offset, min(edge.Offset, edge.Below.Offset+furthest))
		verdict := Silent
		switch {
		case len(stamps) == 1 && stamps[0].Record == edge.Below:
			verdict = Agrees
		case len(stamps) > 0:
			verdict = Contradicts
		}
		x.mu.Lock()
		defer x.mu.Unlock()
		x.found[t.partition].Edges[edge] = verdict
		return failure
	}}
}

// unproven picks among the marks of each place for which there is no evidence yet.
func (x *examination) unproven(pick func([]Mark) []Mark) map[names.Key][]Mark {
	marks := map[names.Key][]Mark{}
	for p, s := range x.sought {
		isPicked := map[Mark]bool{}
		for _, saved := range s.Places {
			if x.failures[p] != nil || len(saved.Marks) == 0 || x.found[p].proves(s.How, saved) {
				continue
			}
			for _, mark := range pick(saved.Marks) {
				if !isPicked[mark] {
					isPicked[mark] = true
					marks[p] = append(marks[p], mark)
				}
			}
		}
	}
	return marks
}

func (e Evidence) proves(how Matching, saved Saved) bool {
	_, hasOwnMark := e.Confirmed[saved.Marks[0]]
	if how == ByTime {
		return hasOwnMark
	}
	stands, _ := e.standing(how, saved)
	return stands || hasOwnMark
}

func (x *examination) confirm(ctx context.Context, marks map[names.Key][]Mark) error {
	byTime, questions := map[names.Key][]Mark{}, map[names.Key][]question{}
	for p, all := range marks {
		if x.sought[p].How == ByTime {
			byTime[p] = all
			continue
		}
		for _, mark := range all {
			questions[p] = append(questions[p], x.aboutMarkAtItsOffset(mark))
		}
	}
	firstFrom, err := locate(ctx, x.cluster, byTime, x.failures)
	if err != nil {
		return err
	}
	for p, all := range byTime {
		for _, mark := range all {
			if place, isFound := firstFrom[p][mark.Time]; isFound {
				questions[p] = append(questions[p], x.aboutMarkFrom(place, mark))
			}
		}
	}
	ask(ctx, x.cluster, x.logs, questions, x.failures)
	return nil
}

// lookBehind is enough offsets to have the record before one, whatever markers lie between.
const lookBehind = 8

func (x *examination) aboutMarkAtItsOffset(mark Mark) question {
	return question{mark.Offset, func(ctx context.Context, t *timeline) *status.Error {
		stamps, failure := t.between(ctx, mark.Offset-lookBehind, mark.Offset+1)
		last := len(stamps) - 1
		if last >= 0 && stamps[last].Offset == mark.Offset && mark.isLastOf(stamps) {
			x.noteSighting(t.partition, mark, Sighting{mark.Offset, mark.Offset})
		}
		return failure
	}}
}

// aboutMarkFrom looks for a mark from a copy's first record that is as late.
func (x *examination) aboutMarkFrom(place int64, mark Mark) question {
	return question{place, func(ctx context.Context, t *timeline) *status.Error {
		for _, reach := range reaches {
			stamps, failure := t.between(ctx, place-lookBehind, place+reach)
			if failure != nil {
				return failure
			}
			for i, r := range stamps {
				switch {
				case r.Offset < place:
				case r.isRestamped:
					x.noteRestamped(t.partition)
					return nil
				case mark.isLastOf(stamps[:i+1]):
					x.noteSighting(t.partition, mark, Sighting{place, r.Offset})
					return nil
				}
			}
		}
		return nil
	}}
}

// isLastOf reports whether some records end in the mark's times.
func (m Mark) isLastOf(stamps []stamp) bool {
	last := len(stamps) - 1
	if stamps[last].Time != m.Time {
		return false
	}
	hasOneTime := m.TimeBefore == 0
	return hasOneTime || last > 0 && stamps[last-1].Time == m.TimeBefore
}

func (x *examination) noteSighting(p names.Key, mark Mark, sighting Sighting) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.found[p].Confirmed[mark] = sighting
}

func (x *examination) noteRestamped(p names.Key) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.found[p].IsRestamped = true
}
