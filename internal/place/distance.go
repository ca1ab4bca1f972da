package place

// Range bounds a count of offsets that Kafka does not tell exactly.
type Range struct {
	Least int64 `json:"least"`
	Most  int64 `json:"most"`
}

// IsExact reports whether the range has one value.
func (r Range) IsExact() bool { return r.Least == r.Most }

// Plus adds two ranges.
func (r Range) Plus(other Range) Range { return Range{r.Least + other.Least, r.Most + other.Most} }

// Distance is what a reset does to a group: how many finished offsets it replays, and
// how many unfinished ones it skips.
type Distance struct {
	Replayed Range `json:"replayed"`
	Skipped  Range `json:"skipped"`
}

// Exactly is a distance whose counts are known.
func Exactly(replayed, skipped int64) Distance {
	return Distance{Range{replayed, replayed}, Range{skipped, skipped}}
}

// Plus adds two distances.
func (d Distance) Plus(other Distance) Distance {
	return Distance{d.Replayed.Plus(other.Replayed), d.Skipped.Plus(other.Skipped)}
}

// Minus takes out a distance that was added.
func (d Distance) Minus(part Distance) Distance {
	negated := func(r Range) Range { return Range{-r.Least, -r.Most} }
	return d.Plus(Distance{negated(part.Replayed), negated(part.Skipped)})
}
