package place

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Span is the offsets from First to Last.
type Span struct {
	First, Last int64
}

// Spans is a set of offsets: spans in order, which neither overlap nor touch.
type Spans []Span

// Union makes a set of any spans. It drops the empty ones.
func Union(lists ...[]Span) Spans {
	all := slices.Concat(lists...)
	slices.SortFunc(all, func(a, b Span) int { return cmp.Compare(a.First, b.First) })
	set := all[:0]
	for _, span := range all {
		last := len(set) - 1
		switch {
		case span.Last < span.First:
		case last >= 0 && span.First-1 <= set[last].Last:
			set[last].Last = max(set[last].Last, span.Last)
		default:
			set = append(set, span)
		}
	}
	if len(set) == 0 {
		return nil
	}
	// A set that has shrunk must not keep all that memory.
	if len(set) < len(all)/2 {
		return slices.Clone(set)
	}
	return set
}

// SpansOf makes a set of offsets.
func SpansOf(offsets ...int64) Spans {
	spans := make([]Span, len(offsets))
	for i, offset := range offsets {
		spans[i] = Span{offset, offset}
	}
	return Union(spans)
}

// Between is the offsets from one up to, and without, another.
func Between(from, to int64) Spans { return Union([]Span{{from, to - 1}}) }

// Without returns the offsets that others does not have.
func (s Spans) Without(others Spans) (rest Spans) {
	for i, span := range s {
		keep := func(first, last int64) {
			if first > last {
				return
			}
			if rest == nil {
				rest = make(Spans, 0, len(s)-i)
			}
			rest = append(rest, Span{first, last})
		}
		for len(others) > 0 && others[0].Last < span.First {
			others = others[1:]
		}
		for _, other := range others {
			if other.First > span.Last {
				break
			}
			keep(span.First, other.First-1)
			span.First = other.Last + 1
		}
		keep(span.First, span.Last)
	}
	return rest
}

// Within returns the offsets that others has too.
func (s Spans) Within(others Spans) Spans {
	if len(others) == 0 {
		return nil
	}
	return s.Without(s.Without(others))
}

// From returns the offsets from one on.
func (s Spans) From(offset int64) Spans {
	rest := s[s.indexFrom(offset):]
	if len(rest) > 0 && rest[0].First < offset {
		return slices.Concat(Spans{{offset, rest[0].Last}}, rest[1:])
	}
	return rest
}

// indexFrom is that of the first span that reaches an offset.
func (s Spans) indexFrom(offset int64) int {
	i, _ := slices.BinarySearchFunc(s, offset, func(span Span, offset int64) int { return cmp.Compare(span.Last, offset) })
	return i
}

// Next returns the first offset from one on, if there is any.
func (s Spans) Next(offset int64) (next int64, has bool) {
	if i := s.indexFrom(offset); i < len(s) {
		return max(offset, s[i].First), true
	}
	return 0, false
}

// Has reports whether an offset is among them.
func (s Spans) Has(offset int64) bool {
	next, has := s.Next(offset)
	return has && next == offset
}

// Overlaps reports whether others has any of them.
func (s Spans) Overlaps(others Spans) bool {
	if len(s) == 0 || len(others) == 0 || s.End() <= others[0].First || others.End() <= s[0].First {
		return false
	}
	return len(s.Within(others)) > 0
}

// FirstN returns the lowest offsets, as many as a count.
func (s Spans) FirstN(count int64) (first Spans) {
	for _, span := range s {
		if count <= 0 {
			break
		}
		span.Last = span.First + min(span.Last-span.First, count-1)
		first = append(first, span)
		count -= span.Last - span.First + 1
	}
	return first
}

// Appending adds an offset above all the others, as append would.
func (s Spans) Appending(offset int64) Spans {
	if len(s) > 0 && s.End() == offset {
		s[len(s)-1].Last = offset
		return s
	}
	return append(s, Span{offset, offset})
}

// Count counts the offsets.
func (s Spans) Count() (count int64) {
	for _, span := range s {
		count += span.Last - span.First + 1
	}
	return count
}

// End is the offset after the last, or 0 for an empty set.
func (s Spans) End() int64 {
	if len(s) == 0 {
		return 0
	}
	return s[len(s)-1].Last + 1
}

// String returns a text such as "137, 140 to 299". It counts what follows the tenth span.
func (s Spans) String() string {
	const mostShown = 10
	var shown []string
	for _, span := range s[:min(len(s), mostShown)] {
		if span.First == span.Last {
			shown = append(shown, fmt.Sprint(span.First))
		} else {
			shown = append(shown, fmt.Sprintf("%d to %d", span.First, span.Last))
		}
	}
	if len(s) > mostShown {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), s[mostShown:].Count())
	}
	return strings.Join(shown, ", ")
}

// MarshalText gives the stored form, such as "137,140-299".
func (s Spans) MarshalText() (text []byte, _ error) {
	for i, span := range s {
		if i > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendInt(text, span.First, 10)
		if span.Last > span.First {
			text = strconv.AppendInt(append(text, '-'), span.Last, 10)
		}
	}
	return text, nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Spans) UnmarshalText(text []byte) error {
	spans := make([]Span, 0, bytes.Count(text, []byte(","))+1)
	for field := range strings.SplitSeq(string(text), ",") {
		if field == "" {
			continue
		}
		from, to, _ := strings.Cut(field, "-")
		first, firstErr := strconv.ParseInt(from, 10, 64)
		last, lastErr := strconv.ParseInt(cmp.Or(to, from), 10, 64)
		if firstErr != nil || lastErr != nil || last < first {
			return fmt.Errorf("%q is not a span of offsets", field)
		}
		spans = append(spans, Span{first, last})
	}
	*s = Union(spans)
	return nil
}
