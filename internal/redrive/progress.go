package redrive

import (
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Progress is what has become of a run's records in one partition. Each is in just one of the sets.
type Progress struct {
	// ByOthers were copied by another run, or may have been and were given up there.
	Copied, ByOthers, GivenUp place.Spans
	// InDoubt may have been copied. Failed and Untried have not.
	InDoubt, Failed, Untried place.Spans
}

// Left is what is not settled.
func (p Progress) Left() place.Spans { return place.Union(p.InDoubt, p.Failed, p.Untried) }

// Accepted is the outcome of a partition in which a person has given up some records.
const Accepted status.Outcome = "accepted"

// Outcome is that of the least settled record.
func (p Progress) Outcome() status.Outcome {
	switch {
	case len(p.InDoubt) > 0:
		return status.Unknown
	case len(p.Failed) > 0:
		return status.Failed
	case len(p.Untried) > 0:
		return status.NotAttempted
	case len(p.GivenUp) > 0:
		return Accepted
	}
	return status.Succeeded
}

// Standing has the progress of each of a run's partitions.
type Standing map[names.Key]Progress

// Of picks one set from each partition.
func (s Standing) Of(pick func(Progress) place.Spans) Offsets {
	offsets := Offsets{}
	for p, progress := range s {
		offsets.set(p, pick(progress))
	}
	return offsets
}

// Copied has what the run itself has.
func (s Standing) Copied() Offsets {
	return s.Of(func(p Progress) place.Spans { return p.Copied })
}

// ByOthers has what it leaves out as another run has come first.
func (s Standing) ByOthers() Offsets {
	return s.Of(func(p Progress) place.Spans { return p.ByOthers })
}

// GivenUp has what a person has let go.
func (s Standing) GivenUp() Offsets {
	return s.Of(func(p Progress) place.Spans { return p.GivenUp })
}

// Outside has those of some offsets that are not the run's.
func (s Standing) Outside(offsets Offsets) Offsets {
	outside := Offsets{}
	for p, spans := range offsets {
		progress := s[p]
		outside.set(p, spans.Without(place.Union(progress.Copied, progress.ByOthers, progress.GivenUp, progress.Left())))
	}
	return outside
}

// IsComplete reports whether every record is settled.
func (s Standing) IsComplete() bool {
	return !slices.ContainsFunc(slices.Collect(maps.Values(s)), func(p Progress) bool { return len(p.Left()) > 0 })
}

func (l *ledger) standingOf(run *ledgerRun) Standing {
	standing := make(Standing, len(run.Offsets))
	for p := range run.Offsets {
		standing[p] = l.progressOf(run, p)
	}
	return standing
}

func (l *ledger) progressOf(run *ledgerRun, p names.Key) (progress Progress) {
	var own, others, doubts []place.Span
	givenUp := slices.Clone(run.givenUp[p])
	for _, c := range l.inLog[run.logOf(p)] {
		switch {
		case c.run == run:
			own = append(own, c.done()...)
		case c.bearsOn(run) && c.isAccepted:
			others = append(others, c.Offsets...)
		case c.bearsOn(run):
			others = append(others, c.done()...)
		}
		if c.holdsUp(run) {
			doubts = append(doubts, c.rest()...)
		}
		if c.run == run && c.isAccepted {
			givenUp = append(givenUp, c.Offsets...)
		}
	}
	left := run.Offsets[p]
	take := func(spans []place.Span) place.Spans {
		taken := left.Within(place.Union(spans))
		left = left.Without(taken)
		return taken
	}
	progress.Copied = take(own)
	progress.GivenUp = take(givenUp)
	progress.ByOthers = take(others)
	progress.InDoubt = take(doubts)
	progress.Failed = take(run.failed[p])
	progress.Untried = left
	return progress
}

// doubtsOf lists the chunks in doubt that have some of a run's records in a partition, oldest first.
func (l *ledger) doubtsOf(run *ledgerRun, p names.Key) (doubts []chunk) {
	for _, c := range l.inLog[run.logOf(p)] {
		if c.holdsUp(run) && c.rest().Overlaps(run.Offsets[p]) {
			doubts = append(doubts, *c)
		}
	}
	return doubts
}

// redriven has a log's records that any run has copied, or has given up in doubt.
func (l *ledger) redriven(log logKey) place.Spans {
	var spans []place.Span
	for _, c := range l.inLog[log] {
		if spans = append(spans, c.done()...); c.isAccepted {
			spans = append(spans, c.Offsets...)
		}
	}
	return place.Union(spans)
}

// runFor returns the run that a trigger stands for, or else one that a selection would begin.
func (l *ledger) runFor(trigger string, s Selection) (run *ledgerRun, hasBegun bool) {
	if run := l.runs[trigger]; run != nil && (run.isOf(s) || run.mayHaveCopied()) {
		return run, true
	}
	return &ledgerRun{Selection: s, trigger: trigger}, false
}
