package reset

import (
	"cmp"
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// cautions has one notice for each concern, with the entries that have it.
func cautions(moves map[names.Key]*Move) (notices []Notice) {
	concerned := map[Concern][]names.Key{}
	for _, key := range names.SortedKeys(moves) {
		for _, concern := range moves[key].concerns {
			concerned[concern] = append(concerned[concern], key)
		}
	}
	for _, concern := range slices.Sorted(maps.Keys(concerned)) {
		notices = append(notices, Caution{concern, concerned[concern]})
	}
	return notices
}

// inexactAmong names the partitions whose exact state, or whose source's, could not be used.
func (j Judge) inexactAmong(moves map[names.Key]*Move) []Notice {
	s := j.survey
	inexact := position.InexactAmong(s.partitionsOf(names.SortedKeys(moves)...), func(key names.Key) *status.Error {
		return cmp.Or(s.readings[key].Exact.Err, s.lookups[key].inexact)
	})
	if inexact == nil {
		return nil
	}
	return []Notice{Inexact(*inexact)}
}

// lateWrites names each earlier run whose write to a move's partitions is in doubt, and notes its offset
// in the move. Kafka can apply such a write long after it has answered, and so after this one.
func (j Judge) lateWrites(moves []*Move) (notices []Notice) {
	others := j.work.OtherWrites()
	var late []LateWrite
	for _, m := range moves {
		writes := others.To(m.Origin.Log, m.Partitions())
		i := slices.IndexFunc(writes, func(w run.Write) bool { return w.Run != j.work.ID && !w.HasLanded() })
		if i < 0 {
			continue
		}
		doubtful := writes[i]
		if !doubtful.Key.IsTopic() && doubtful.Offset != m.Offset {
			m.LateOffset = &doubtful.Offset
		}
		if len(late) == 0 || late[len(late)-1].First.ID != doubtful.ID {
			late = append(late, LateWrite{First: doubtful})
		}
		last := &late[len(late)-1]
		last.Keys = append(last.Keys, m.Key)
	}
	for _, notice := range late {
		notices = append(notices, notice)
	}
	return notices
}
