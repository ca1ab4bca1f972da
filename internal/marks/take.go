package marks

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Taken is what a backup keeps of one log.
type Taken struct {
	// Ladder has marks at growing distances below the log's end, the newest first. They are for a copy that is behind.
	Ladder []Mark `json:"ladder,omitempty"`
	// Places has the offsets that have any landmark.
	Places map[int64]Landmarks `json:"places,omitempty"`
	// LacksRungs is true if the records of some could not be read. It is not saved.
	LacksRungs bool `json:"-"`
}

// MaxRungs is the most marks in a ladder.
const MaxRungs = 8

// rungTimeout keeps one segment that does not come, as from tiered storage, from using up the time of the other rungs.
const rungTimeout = 5 * time.Second

// Take finds the landmarks of each partition's offsets, and its ladder. It uses no record that is dated after now.
// A ladder only spares repeats, so a rung that cannot be read is left out, and the places keep half of the time.
func Take(ctx context.Context, cluster Cluster, logs map[names.Key]kafka.Log, offsets map[names.Key][]int64, now time.Time) (map[names.Key]Taken, Failures, error) {
	forLadders, cancel := context.WithTimeout(ctx, kafka.Remaining(ctx)/2)
	defer cancel()
	searches, questions := map[names.Key][]*search{}, map[names.Key][]question{}
	for p, places := range offsets {
		searches[p] = searchesIn(logs[p], places, now)
		for _, s := range searches[p] {
			questions[p] = append(questions[p], s.question(forLadders))
		}
	}
	failures := Failures{}
	ask(ctx, cluster, logs, questions, failures)

	ofPlaces, ofRungs := marksOf(searches)
	locateRungs := kafka.Async(func() (map[names.Key]map[int64]int64, error) { return locate(forLadders, cluster, ofRungs, Failures{}) })
	firstFrom, err := locate(ctx, cluster, ofPlaces, failures)
	rungsFirstFrom, _ := locateRungs() // A rung that is not located counts as overtaken from the log's start.
	taken := make(map[names.Key]Taken, len(searches))
	for p, all := range searches {
		taken[p] = collect(all, logs[p], firstFrom[p], rungsFirstFrom[p])
	}
	return taken, failures, cmp.Or(err, ctx.Err())
}

func marksOf(searches map[names.Key][]*search) (ofPlaces, ofRungs map[names.Key][]Mark) {
	ofPlaces, ofRungs = map[names.Key][]Mark{}, map[names.Key][]Mark{}
	for p, all := range searches {
		for _, s := range all {
			switch {
			case s.Mark == Mark{}:
			case s.isRung:
				ofRungs[p] = append(ofRungs[p], s.Mark)
			default:
				ofPlaces[p] = append(ofPlaces[p], s.Mark)
			}
		}
	}
	return ofPlaces, ofRungs
}

// search is for the landmarks of one offset.
type search struct {
	offset            int64
	isRung, hasFailed bool
	// latest is the time of the backup.
	latest int64
	Landmarks
}

func searchesIn(log kafka.Log, places []int64, now time.Time) (searches []*search) {
	places = slices.Compact(slices.Sorted(slices.Values(places)))
	for _, offset := range places {
		searches = append(searches, &search{offset: offset, latest: now.UnixMilli()})
	}
	for _, offset := range rungsOf(log) {
		// A rung above all places would serve no group.
		if offset < places[len(places)-1] {
			searches = append(searches, &search{offset: offset, isRung: true, latest: now.UnixMilli()})
		}
	}
	return searches
}

// rungsOf spreads the rungs over the whole log. What a copy that is behind repeats is then at most
// the factor between two rungs times what it lacks.
func rungsOf(log kafka.Log) (offsets []int64) {
	const nearest, leastFactor = 16.0, 4
	length := float64(log.End - log.Start)
	factor := max(leastFactor, math.Pow(length/nearest, 1.0/MaxRungs))
	for distance := nearest; distance < length && len(offsets) < MaxRungs; distance *= factor {
		offsets = append(offsets, log.End-int64(distance))
	}
	return offsets
}

// question of a rung never fails. Rungs are read among the places, in order of offset, so that they share pages.
func (s *search) question(forLadders context.Context) question {
	if !s.isRung {
		return question{s.offset, s.answer}
	}
	return question{s.offset, func(_ context.Context, t *timeline) *status.Error {
		ctx, cancel := context.WithTimeout(forLadders, rungTimeout)
		defer cancel()
		s.hasFailed = s.answer(ctx, t) != nil
		return nil
	}}
}

func (s *search) answer(ctx context.Context, t *timeline) *status.Error {
	top := min(s.offset, t.log.End)
	for _, reach := range reaches {
		stamps, failure := t.between(ctx, top-reach, top+1)
		if failure != nil {
			return failure
		}
		if s.offset <= t.log.End {
			s.Below = s.recordBelow(stamps)
		}
		s.Mark = s.newestMark(stamps)
		if s.Mark != (Mark{}) || top-reach <= t.log.Start {
			break
		}
	}
	return nil
}

// isDated is false for a time that a record which is produced later, on a standby, could have too.
func (s *search) isDated(r stamp) bool {
	return kafka.FirstTimestamp.UnixMilli() <= r.Time && r.Time <= s.latest
}

func (s *search) recordBelow(stamps []stamp) Record {
	for _, r := range slices.Backward(stamps) {
		if r.Offset >= s.offset {
			continue
		}
		if s.isDated(r) {
			return r.Record
		}
		break
	}
	return Record{}
}

// newestMark takes only records with no aborted one between them, as some mirrors copy those and others do not.
func (s *search) newestMark(stamps []stamp) Mark {
	isUsable := func(r stamp) bool { return r.isCommitted && s.isDated(r) }
	for i := len(stamps) - 1; i > 0; i-- {
		before, at := stamps[i-1], stamps[i]
		if isUsable(before) && isUsable(at) && before.Time != at.Time {
			return Mark{Offset: at.Offset, Time: at.Time, TimeBefore: before.Time}
		}
	}
	return Mark{}
}

// collect takes the log's first offset from each time on.
func collect(searches []*search, log kafka.Log, firstFrom, rungsFirstFrom map[int64]int64) Taken {
	taken := Taken{Places: map[int64]Landmarks{}}
	for _, s := range searches {
		hasMark := s.Mark != Mark{}
		if hasMark {
			s.Mark.Overtaken = max(0, s.Mark.Offset-max(log.Start, firstFrom[s.Mark.Time], rungsFirstFrom[s.Mark.Time]))
		}
		switch {
		case s.hasFailed:
			taken.LacksRungs = true
		case s.isRung && hasMark:
			taken.Ladder = append(taken.Ladder, s.Mark)
		case !s.isRung && s.Landmarks != Landmarks{}:
			taken.Places[s.offset] = s.Landmarks
		}
	}
	taken.Ladder = slices.Compact(taken.Ladder)
	return taken
}

// Edge is an offset with the record below it, if that was saved.
func (t Taken) Edge(offset int64) Edge { return Edge{offset, t.Places[offset].Below} }

// MarksUpTo lists those that serve a group at an offset, the newest first.
func (t Taken) MarksUpTo(offset int64) (marks []Mark) {
	if own := t.Places[offset].Mark; own != (Mark{}) {
		marks = append(marks, own)
	}
	for _, rung := range t.Ladder {
		if rung.Offset <= offset {
			marks = append(marks, rung)
		}
	}
	return slices.Compact(marks)
}
