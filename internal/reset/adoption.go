package reset

import (
	"context"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// checkAdoption lets a resource that is new to a run adopt a success only while that can still be true.
func (e *Engine) checkAdoption(ctx context.Context, work run.Work) ([]Problem, error) {
	successes := successesToConfirm(work)
	if len(successes) == 0 {
		return nil, nil
	}
	listed, err := e.positions.GroupOffsets(ctx, work.ID.Group, shareoffsets.All())
	if err != nil {
		return nil, err
	}
	return findVanished(work.ID, successes, listed), nil
}

// findVanished refuses the successes whose partitions the group does not list. A deleted group lists none.
func findVanished(id run.ID, successes run.Attempts, listed shareoffsets.GroupOffsets) []Problem {
	if listed.Err != nil {
		return []Problem{UnusableGroup{kafka.Group{Err: listed.Err}}}
	}
	gone := slices.DeleteFunc(successes, func(success run.Attempt) bool {
		_, isListed := listed.Partitions[success.Key]
		return isListed
	})
	if len(gone) == 0 {
		return nil
	}
	return []Problem{Vanished{id, gone[0].At, gone.Keys()}}
}

// successesToConfirm has the offsets that a new resource adopts, and that no later run has deleted.
func successesToConfirm(work run.Work) (successes run.Attempts) {
	if !work.IsNewToTheState() || len(work.Adopted) == 0 {
		return nil
	}
	others := work.OtherWrites()
	isDelete := func(write run.Write) bool { return write.Key.IsTopic() }
	for _, key := range names.SortedKeys(work.Adopted) {
		entry := work.Entry(key)
		hasSetAnOffset := entry.Outcome == status.Succeeded && !key.IsTopic()
		if hasSetAnOffset && !slices.ContainsFunc(others.Since(work.ID, entry.Attempt), isDelete) {
			successes = append(successes, entry.Attempt)
		}
	}
	return successes
}

// adoptions has one notice for each apply whose attempts have settled some of the work, and for each run that has written there since.
func adoptions(work run.Work) (notices []Notice) {
	if len(work.Adopted) == 0 {
		return nil
	}
	type history struct {
		apply string
		later run.ID
	}
	var histories []history
	adopted, others := map[history]Adopted{}, work.OtherWrites()
	for _, key := range names.SortedKeys(work.Adopted) {
		entry := work.Entry(key)
		if !entry.IsSettled() {
			continue // It has a notice of its own, or is tried again.
		}
		h, later := history{apply: entry.ID}, writeAfter(work.ID, entry.Attempt, others)
		if later != nil {
			h.later = later.Run
		}
		notice, isKnown := adopted[h]
		if !isKnown {
			histories = append(histories, h)
			notice = Adopted{Stamp: entry.Stamp, Later: later, IsUndone: later != nil && later.Undoes(work.ID)}
		}
		notice.Keys = append(notice.Keys, key)
		adopted[h] = notice
	}
	for _, h := range histories {
		notices = append(notices, adopted[h])
	}
	return notices
}

// writeAfter is nil unless another run has certainly come after an attempt. Within one second, only its undo has.
func writeAfter(id run.ID, attempt run.Attempt, others run.Writes) *run.Write {
	for _, write := range others.Since(id, attempt) {
		if write.Undoes(id) || write.At.After(attempt.At) {
			return &write
		}
	}
	return nil
}
