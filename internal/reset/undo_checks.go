package reset

import (
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// staleUndos names the runs to undo that have written since the pin was read.
func (j Judge) staleUndos() (problems []Problem) {
	if j.reviewed == nil {
		return nil
	}
	for _, trigger := range slices.Sorted(maps.Keys(j.survey.undone)) {
		now := j.survey.undone[trigger]
		then, isPinned := j.reviewed.pinned.undone[trigger]
		isUnreviewed := func(write string) bool { return !slices.Contains(then.Writes, write) }
		canBeUndone := len(now.partitions(true)) > 0
		if isPinned && canBeUndone && slices.ContainsFunc(now.Writes, isUnreviewed) {
			problems = append(problems, StaleUndo{undoneID(j.spec.Group, trigger)})
		}
	}
	return problems
}

// emptyUndos names the runs to undo that have no rollback at all.
func (j Judge) emptyUndos() (problems []Problem) {
	for _, trigger := range j.work.Undoes() {
		if u := j.survey.undone[trigger]; len(u.partitions(true)) == 0 {
			problems = append(problems, NothingToUndo{Run: undoneID(j.spec.Group, trigger), Unread: u.Unread, HasWritten: len(u.Writes) > 0})
		}
	}
	return problems
}

// limitsOfUndo names what an undo cannot put back, and the records that it skips a second time.
func (j Judge) limitsOfUndo(moves []*Move) (notices []Notice) {
	for _, trigger := range j.work.Undoes() {
		u := j.survey.undone[trigger]
		target := request.Target{Kind: request.Undo, Trigger: trigger}
		isOther := func(key names.Key) bool { return j.spec.TargetOf(key.Topic).Target != target || !j.spec.Selects(key) }
		notices = append(notices, caution(NotUndone, slices.DeleteFunc(u.partitions(false), isOther))...)

		var runs []run.ID
		keys := map[run.ID][]names.Key{}
		for _, m := range moves {
			if id, hasSkipped := u.Skips[m.Key]; hasSkipped && m.Target == target && m.Offset > m.resume {
				if keys[id] == nil {
					runs = append(runs, id)
				}
				keys[id] = append(keys[id], m.Key)
			}
		}
		for _, id := range runs {
			notices = append(notices, EarlierSkip{id, keys[id]})
		}
	}
	return notices
}
