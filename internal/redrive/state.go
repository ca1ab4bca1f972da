package redrive

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/opaque"
)

// stateFormat changes whenever a stored state's meaning does.
const stateFormat = 1

// State is all that one resource remembers. The zero value has never been applied.
type State struct {
	Format  int    `json:"format"`
	Trigger string `json:"trigger"`
	// Run is enough to put the run back into a journal that lacks it.
	Run        selectionEvent `json:"run"`
	IsComplete bool           `json:"complete"`
	// Written has the last runs that may have copied, oldest first.
	Written []RunID `json:"written,omitempty"`
	// JournalID is that of the topic which has the run. IsJournalDue is true if the last refresh found another.
	JournalID    string `json:"journal_id"`
	IsJournalDue bool   `json:"journal_due,omitempty"`
}

// RunID names a run.
type RunID struct {
	Group   string `json:"group"`
	Trigger string `json:"trigger"`
}

const maxWritten = 50

// Encode returns the state as [opaque.PackOffsets] does.
func (s State) Encode() (string, error) { return opaque.PackOffsets(s) }

// DecodeState reads what [State.Encode] wrote.
func DecodeState(text string) (s State, err error) {
	err = opaque.Unpack(text, &s)
	return s, opaque.CheckFormat(s.Format, stateFormat, err)
}

func (s State) id() RunID { return RunID{s.Run.Group, s.Trigger} }

// isOfAnotherJournalThan takes an empty ID for a topic that does not exist. The state's is empty if its last read failed.
func (s State) isOfAnotherJournalThan(topicID string) bool {
	return topicID == "" || topicID != s.JournalID
}

// MayHaveCopied is false for a draft.
func (s State) MayHaveCopied() bool { return slices.Contains(s.Written, s.id()) }

func (s State) next(run *ledgerRun, standing Standing, journalID string) State {
	next := State{
		Format: stateFormat, Trigger: run.trigger, IsComplete: standing.IsComplete(), JournalID: journalID, Written: s.Written,
		Run: selectionEvent{run.Selection, standing.Copied(), standing.GivenUp(), run.doubts(), !standing.IsComplete()},
	}
	// What another run has copied is settled for this one too, though a new journal may never hear of that run.
	for p, spans := range standing.ByOthers() {
		next.Run.Offsets = next.Run.Offsets.without(p, spans)
	}
	if run.mayHaveCopied() && !next.MayHaveCopied() {
		next.Written = append(slices.Clone(s.Written[max(0, len(s.Written)+1-maxWritten):]), next.id())
	}
	return next
}

// Refresh notes whether the journal lacks a finished run, and reports whether the provider now reaches
// another cluster. It only reads, and passes over what it cannot.
func (e *Engine) Refresh(ctx context.Context, s State) (_ State, hasLeftCluster bool) {
	s.IsJournalDue = false
	metadata, err := e.Cluster.Metadata(ctx, []string{e.Journal.Topic()})
	if err != nil || metadata.ClusterID != s.Run.ClusterID {
		return s, err == nil
	}
	topicID, err := e.Journal.TopicID(ctx)
	s.IsJournalDue = err == nil && s.IsComplete && s.isOfAnotherJournalThan(topicID)
	return s, false
}

// Refill puts a run back into a journal that lacks it, so that no later run copies its letters again.
func (e *Engine) Refill(ctx context.Context, s State, budget time.Duration) (State, error) {
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	h := e.historyOf(s.Run.Group)
	if _, err := h.read(ctx); err != nil {
		return s, err
	}
	if run := h.ledger.runs[s.Trigger]; run == nil || !run.mayHaveCopied() {
		if err := h.append(ctx, rand.Text(), s.Trigger, event{Selection: &s.Run}); err != nil {
			return s, err
		}
	}
	journalID, err := h.read(ctx)
	if err == nil {
		s.JournalID, s.IsJournalDue = journalID, false
	}
	return s, err
}
