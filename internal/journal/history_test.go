package journal

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

func TestWhenAJournalAccountsForAStateThatIsReplaced(t *testing.T) {
	id, key, other := run.ID{Group: "workers"}, names.Partition("orders", 0), names.Partition("orders", 1)
	having := func(attempt run.Attempt, open ...Intent) Snapshot {
		attempt.Key = key
		return Snapshot{ID: id, Run: run.Run{Attempts: run.Attempts{attempt}}, Open: open}
	}
	succeeded, own := run.Attempt{Outcome: status.Succeeded}, []names.Key{key}
	for name, c := range map[string]struct {
		read    Snapshot
		written []names.Key
		want    bool
	}{
		"it has the write":             {having(succeeded), own, true},
		"it has the acceptance":        {having(run.Attempt{Outcome: status.Failed, Accepted: true}), own, true},
		"it has only a refusal":        {having(run.Attempt{Outcome: status.Failed}), own, false},
		"it lacks one entry":           {having(succeeded), []names.Key{key, other}, false},
		"it lacks the outcome":         {having(run.Attempt{Outcome: run.Intended}, Intent{Run: id, Keys: own}), own, false},
		"another run's intent is open": {having(succeeded, Intent{Run: run.NewID("workers", new("INC-2")), Keys: own}), own, true},
		"the entries are not known":    {having(succeeded), nil, true},
		"it has nothing of the run":    {Snapshot{ID: id}, nil, false},
	} {
		assert.Equal(t, c.want, c.read.AccountsFor(c.written), name)
	}
}

func TestAMemoryShowsARunOnceItsIntentIsClosed(t *testing.T) {
	ctx, memory, id := t.Context(), NewMemory(), run.ID{Group: "workers"}
	attempt := run.Attempt{Stamp: run.Stamp{ID: "intent"}, Key: names.Partition("orders", 0), Before: []run.Before{{}}, Outcome: run.Intended}
	require.NoError(t, memory.Begin(ctx, Snapshot{}, attempt.ID, run.State{ID: id, Run: run.Run{Attempts: run.Attempts{attempt}}}))
	read, _ := memory.Cached(ctx, id)
	require.True(t, read.Run.IsEmpty())
	require.True(t, memory.IsOpen(ctx, id, attempt.ID))

	attempt.Outcome = status.Succeeded
	require.NoError(t, memory.Close(ctx, id, attempt.ID, run.Attempts{attempt}))
	read, _ = memory.Cached(ctx, id)
	require.Equal(t, run.Attempts{attempt}, read.Run.Attempts)
	require.Len(t, read.Others.To(run.Log{}, []names.Key{attempt.Key}), 1)
	require.False(t, memory.IsOpen(ctx, id, attempt.ID))
}
