package marks

import (
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/place"
)

// Evidence is what a log has shown of the places that were saved in one partition.
type Evidence struct {
	Log kafka.Log
	// Confirmed has the marks that the log has.
	Confirmed map[Mark]Sighting
	Edges     map[Edge]Verdict
	// IsRestamped is true if the log dates records by its own clock.
	IsRestamped bool
}

// HasSavedTimestamps reports whether anything shows the log to be the saved one, or a copy of it.
func (e Evidence) HasSavedTimestamps() bool {
	return len(e.Confirmed) > 0 || slices.Contains(slices.Collect(maps.Values(e.Edges)), Agrees)
}

// Sighting is a mark as a log has it.
type Sighting struct {
	// Place is where to start for the mark. By time it is the first record from the mark's time on,
	// since records that were produced on a standby can lie before the mark.
	Place int64
	// Offset is that of the mark's own record.
	Offset int64
}

// Verdict is what a log says of an [Edge].
type Verdict int

// The verdicts.
const (
	// Silent is an edge without a time, or whose record the log no longer has.
	Silent Verdict = iota
	Agrees
	Contradicts
)

// Choice is where a group goes.
type Choice struct {
	Offset int64
	// IsLogStart is true if Offset only stands for the log's start, wherever that is at the time of the write.
	IsLogStart bool
	// Finished has the offsets to finish again.
	Finished place.Spans
	// Repeats is the most that is delivered of what was finished, but for a mirror's own duplicates.
	Repeats int64
	// Fallback is empty if the place was found, or if nothing comes of missing it.
	Fallback Fallback
}

// Fallback is why a group does not get its saved place. Plans store its values.
type Fallback string

// The fallbacks.
const (
	// OlderMark is a log that confirms only a mark further down.
	OlderMark Fallback = "older_mark"
	// UnprovenFinished is a place that stands, without the finished offsets above it.
	UnprovenFinished Fallback = "unproven_finished"

	// The others go to the log's start.

	// AtLogStart is a place that was the start of its own log, and so has nothing below it to be recognised by.
	AtLogStart Fallback = "at_log_start"
	// NoMark is a backup without a mark at or below the place.
	NoMark Fallback = "no_mark"
	// Unconfirmed is a log that has none of the marks.
	Unconfirmed Fallback = "unconfirmed"
	// Restamped is a copy with timestamps of its own.
	Restamped Fallback = "restamped"
	// Gone is a copy that has removed the place.
	Gone Fallback = "gone"
)

// Choose passes no record that the evidence does not show to have been finished.
func Choose(how Matching, saved Saved, found Evidence) (choice Choice) {
	if how == ByTime {
		choice = byTime(saved, found)
	} else {
		choice = byOffset(how, saved, found)
	}
	if choice.Repeats == 0 && choice.Fallback != Gone {
		choice.Fallback = ""
	}
	return choice
}

func byTime(saved Saved, found Evidence) Choice {
	mark, sighting, isConfirmed := found.newest(saved.Marks)
	if !isConfirmed {
		// The copy can have older records than the source still had, and can lack newer ones.
		wholeCopy := found.Log.End - found.Log.Start
		return found.logStart(saved, wholeCopy+saved.finishedFrom(saved.LogStart))
	}
	// What the copy shows could be an earlier pair of records with the mark's times.
	inSource := saved.finishedFrom(mark.Offset - mark.Overtaken)
	choice := Choice{Offset: sighting.Place, Repeats: inSource + sighting.Offset - sighting.Place}
	if mark != saved.Marks[0] {
		choice.Fallback = OlderMark
	}
	return choice
}

func byOffset(how Matching, saved Saved, found Evidence) Choice {
	resumeStands, frontierStands := found.standing(how, saved)
	isGone := saved.Resume.Offset < found.Log.Start
	switch {
	case saved.HadNoOffset && saved.Resume.Offset <= found.Log.Start:
		return Choice{Offset: found.Log.Start, IsLogStart: true}
	case isGone && how == ByOffset && frontierStands:
		left := saved.Finished.Without(place.Between(0, found.Log.Start))
		return Choice{Offset: found.Log.Start, Finished: left, Repeats: saved.Hidden, Fallback: Gone}
	case isGone && how == ByOffset:
		return Choice{Offset: found.Log.Start, IsLogStart: true, Repeats: saved.finishedFrom(found.Log.Start), Fallback: Gone}
	case resumeStands && frontierStands:
		return Choice{Offset: saved.Resume.Offset, Finished: saved.Finished, Repeats: saved.Hidden}
	case resumeStands && len(saved.Finished) == 0:
		return Choice{Offset: saved.Resume.Offset, Repeats: saved.Hidden}
	case resumeStands:
		return Choice{Offset: saved.Resume.Offset, Repeats: saved.finishedFrom(saved.Resume.Offset), Fallback: UnprovenFinished}
	}
	if mark, _, isConfirmed := found.newest(saved.Marks); isConfirmed {
		return Choice{Offset: mark.Offset, Repeats: saved.finishedFrom(mark.Offset), Fallback: OlderMark}
	}
	return found.logStart(saved, saved.finishedFrom(found.Log.Start))
}

// standing says which of a place's two offsets mean here what they meant. The frontier stands only with the other.
func (e Evidence) standing(how Matching, saved Saved) (resume, frontier bool) {
	isPossible := func(edge Edge) bool { return edge.Offset <= e.Log.End && e.Edges[edge] != Contradicts }
	isShown := func(edge Edge) bool { return how == Trusted || e.Edges[edge] == Agrees }

	frontier = len(saved.Finished) > 0 && isPossible(saved.Resume) && isPossible(saved.Frontier) && isShown(saved.Frontier)
	// A copy that has got to the frontier has got past all below it.
	resume = frontier || isPossible(saved.Resume) && isShown(saved.Resume)
	return resume, frontier
}

func (e Evidence) newest(marks []Mark) (_ Mark, _ Sighting, isConfirmed bool) {
	for _, mark := range marks {
		if sighting, has := e.Confirmed[mark]; has {
			return mark, sighting, true
		}
	}
	return Mark{}, Sighting{}, false
}

func (e Evidence) logStart(saved Saved, repeats int64) Choice {
	choice := Choice{Offset: e.Log.Start, IsLogStart: true, Repeats: repeats, Fallback: Unconfirmed}
	switch {
	case saved.Resume.Offset <= saved.LogStart:
		choice.Fallback = AtLogStart
	case len(saved.Marks) == 0:
		choice.Fallback = NoMark
	case e.IsRestamped:
		choice.Fallback = Restamped
	}
	return choice
}
