package position

import (
	"context"
	"maps"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// TimesAt returns the timestamp of the record at each offset, which must be in its log.
// Where timestamps fall, it is the latest one up to that record. A partition that cannot
// be searched is left out.
//
// It searches with ListOffsets, so it needs only DESCRIBE and reads nobody's records.
func (r *Reader) TimesAt(ctx context.Context, offsets map[names.Key]int64) (map[names.Key]time.Time, error) {
	newest, err := r.cluster.LocateNewest(ctx, names.SortedKeys(offsets))
	if err != nil {
		return nil, err
	}
	times, searches := map[names.Key]time.Time{}, map[names.Key]*search{}
	for p, found := range newest {
		if found.Err == nil && found.Offset != none {
			searches[p] = &search{offset: offsets[p], below: beforeTheLog, above: found, ceiling: found.Time}
		}
	}
	for round := 0; ; round++ {
		maps.DeleteFunc(searches, func(p names.Key, s *search) bool {
			at, done := s.result()
			if done {
				times[p] = at
			}
			return done
		})
		if len(searches) == 0 {
			return times, nil
		}
		probes := make(map[names.Key]time.Time, len(searches))
		for p, s := range searches {
			probes[p] = s.next(round%2 == 0)
		}
		located, err := r.cluster.Locate(ctx, probes)
		if err != nil {
			return nil, err
		}
		for p, found := range located {
			if found.Err != nil || found.Offset == none || found.Time.Before(probes[p]) {
				delete(searches, p)
			} else {
				searches[p].take(probes[p], found)
			}
		}
	}
}

var beforeTheLog = kafka.Located{Offset: none, Time: time.UnixMilli(-1)}

// search closes in on an offset from two known records.
type search struct {
	offset       int64
	below, above kafka.Located
	// ceiling is the earliest time that is known to lead to above.
	ceiling time.Time
}

func (s *search) result() (at time.Time, done bool) {
	if s.above.Offset <= s.offset {
		return s.above.Time, true
	}
	noTimeBetween := s.ceiling.Sub(s.below.Time) <= time.Millisecond
	if s.below == beforeTheLog {
		return s.above.Time, noTimeBetween
	}
	return s.below.Time, noTimeBetween
}

// next starts at the oldest record. It then takes turns at halving, which bounds the
// rounds, and at assuming a steady rate, which usually ends them.
func (s *search) next(halve bool) time.Time {
	from, to := s.below.Time.UnixMilli(), s.ceiling.UnixMilli()
	if s.below == beforeTheLog {
		return time.UnixMilli(0)
	}
	guess := from + (to-from)/2
	if !halve {
		share := (float64(s.offset-s.below.Offset) - 0.5) / float64(s.above.Offset-s.below.Offset)
		guess = from + int64(share*float64(s.above.Time.UnixMilli()-from))
	}
	return time.UnixMilli(min(max(guess, from+1), to-1))
}

func (s *search) take(probe time.Time, found kafka.Located) {
	if found.Offset < s.offset {
		s.below = found
	} else {
		s.above, s.ceiling = found, probe
	}
}
