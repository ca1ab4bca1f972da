package reset

import (
	"context"
	"errors"

	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// syncHistory reads the history to its end, and adds what only the state has.
func (e *Engine) syncHistory(ctx context.Context, state run.State, id run.ID) (journal.Snapshot, error) {
	if _, err := e.history.ReadToEnd(ctx, id); err != nil {
		return journal.Snapshot{}, err
	}
	if err := e.history.Check(ctx); err != nil {
		return journal.Snapshot{}, err
	}
	if err := e.CopyToHistory(ctx, state); err != nil {
		return journal.Snapshot{}, err
	}
	return e.history.ReadRecent(ctx, id)
}

// CopyToHistory adds what a state has of its runs, and the history lacks.
func (e *Engine) CopyToHistory(ctx context.Context, state run.State) error {
	for id, own := range state.Runs() {
		read, err := e.history.ReadRecent(ctx, id)
		if err != nil {
			return err
		}
		asked := state.Request
		if id != state.ID {
			asked = own.Written()
		}
		if err := e.history.Copy(ctx, read, own, asked); err != nil {
			return err
		}
	}
	return nil
}

func (e *Engine) unusable(err error) UnusableJournal { return UnusableJournal{e.history.Topic(), err} }

// ErrNotJournaled is a run that [Engine.FindInJournal] does not find.
var ErrNotJournaled = errors.New("the journal does not have it")

// FindInJournal returns nil if a state whose run may have written these entries can be replaced.
// They may be nil if they are not known.
func (e *Engine) FindInJournal(ctx context.Context, id run.ID, written []names.Key) error {
	if !e.history.IsDurable() {
		return journal.ErrOff
	}
	read, err := e.history.ReadRecent(ctx, id)
	switch {
	case err != nil:
		return e.unusable(err)
	case !read.AccountsFor(written):
		return ErrNotJournaled
	}
	return nil
}
