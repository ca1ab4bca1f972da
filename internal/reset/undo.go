package reset

import (
	"context"
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// undone is a run that an undo names, as the journal had it. Pins store it.
type undone struct {
	// Unread is why the journal could not be read.
	Unread string `json:"unread,omitempty"`
	// Writes has the IDs of the attempts that may have written.
	Writes    []string                   `json:"writes,omitempty"`
	Rollbacks map[names.Key]run.Rollback `json:"rollbacks,omitempty"`
	// Skips has another run that skipped records below a rollback, where one did.
	Skips map[names.Key]run.ID `json:"skips,omitempty"`
}

func undoneID(group, trigger string) run.ID {
	return run.ID{Group: group, Trigger: trigger, HasTrigger: trigger != ""}
}

// partitions lists those that can be put back, or those that had no offset to go back to.
func (u undone) partitions(hadOffset bool) []names.Key {
	return slices.DeleteFunc(names.SortedKeys(u.Rollbacks), func(key names.Key) bool { return (u.Rollbacks[key].Offset != none) != hadOffset })
}

// AnnounceUndo is for a reset that has just been planned. Terraform applies resources side
// by side, and a run that is about to be undone must not get its retry in first.
func (e *Engine) AnnounceUndo(spec request.Spec) {
	if !e.history.IsDurable() {
		return // The check refuses an undo.
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, trigger := range spec.Undoes() {
		e.toUndo[undoneID(spec.Group, trigger)] = true
	}
}

func (e *Engine) isUndoAnnounced(id run.ID) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.toUndo[id]
}

// endUndoneRuns sees to it that the runs which a job undoes write no more.
func (e *Engine) endUndoneRuns(ctx context.Context, job Job, triggers []string) error {
	for _, trigger := range triggers {
		read, err := e.markUndone(ctx, job, undoneID(job.Spec.Group, trigger))
		for _, intent := range read.Open {
			if err == nil && intent.Run == read.ID {
				err = e.awaitClosed(ctx, job, intent)
			}
		}
		if err != nil {
			return e.unusable(err)
		}
	}
	return nil
}

func (e *Engine) markUndone(ctx context.Context, job Job, id run.ID) (journal.Snapshot, error) {
	ctx, cancel := context.WithTimeout(ctx, job.Budget)
	defer cancel()
	read, err := e.syncHistory(ctx, job.Prior, id)
	// A mistyped trigger must not end a run that is yet to come.
	if err != nil || read.IsUndone || read.Run.IsEmpty() {
		return read, err
	}
	if err := e.history.MarkUndone(ctx, id); err != nil {
		return read, err
	}
	return e.history.ReadRecent(ctx, id)
}

// readAllUndone has the runs that the work takes offsets from. With a pin it has all that the spec
// names, as one that the pin found nothing of may have written since.
func (e *Engine) readAllUndone(ctx context.Context, q question) map[string]undone {
	triggers := q.work.Undoes()
	if q.isPinned && (len(triggers) > 0 || q.work.ExpandsAllTopics) {
		triggers = q.spec.Undoes()
	}
	all := map[string]undone{}
	for _, trigger := range triggers {
		all[trigger] = e.readUndone(ctx, undoneID(q.spec.Group, trigger), q.memory.State)
	}
	return all
}

func (e *Engine) readUndone(ctx context.Context, id run.ID, prior run.State) undone {
	if !e.history.IsDurable() {
		return undone{Unread: journal.ErrOff.Error()}
	}
	read, err := e.history.ReadRecent(ctx, id)
	if err != nil {
		return undone{Unread: e.unusable(err).Error()}
	}
	own := prior.Runs()[id]
	if read.MayBePartial && !own.HasWritten() {
		return undone{Unread: journal.ErrMayBePartial.Error()}
	}
	whole := run.Merge(read.Run, own) // A plan comes before the state is copied.
	found := undone{Rollbacks: whole.Rollbacks(), Skips: map[names.Key]run.ID{}}
	for _, attempt := range whole.Attempts {
		if attempt.MayHaveWritten() && !slices.Contains(found.Writes, attempt.ID) {
			found.Writes = append(found.Writes, attempt.ID)
		}
	}
	for key, rollback := range found.Rollbacks {
		for _, skip := range read.Skips.To(rollback.Log, []names.Key{key}) {
			if skip.Before[0].Rollback < rollback.Offset {
				found.Skips[key] = skip.Run
			}
		}
	}
	return found
}

// noteUndone lets the survey's cluster expand an undo.
func (s *survey) noteUndone(undone map[string]undone) {
	s.undone, s.cluster.Undone = undone, map[string]map[string][]int32{}
	for trigger, u := range undone {
		s.cluster.Undone[trigger] = maps.Collect(names.ByTopic(u.partitions(true)))
	}
}

// rollbackOf has offset -1 unless the run has one in the log that the partition now has.
func (s *survey) rollbackOf(trigger string, key names.Key) lookup {
	rollback, has := s.undone[trigger].Rollbacks[key]
	if !has || rollback.Log != s.logOf(key.Topic) {
		return lookup{offset: none}
	}
	return lookup{offset: rollback.Offset, finished: rollback.Finished}
}
