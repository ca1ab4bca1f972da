package fleet

import (
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Problem stops a whole fleet, and is no single group's. Plans store it.
type Problem struct {
	Kind ProblemKind `json:"kind"`
	// Name is that of a group, a topic or a broker.
	Name string        `json:"name,omitempty"`
	Err  *status.Error `json:"error,omitempty"`
	// Want is a guard's limit, or a backup's number of partitions. Have is what was found.
	Want int64       `json:"want,omitempty"`
	Have place.Range `json:"have,omitzero"`
	// Written is the part of a guard's count that earlier applies have written.
	Written int64 `json:"written,omitempty"`
	// Groups are those that it concerns, and Exclude the topics without which the fleet would pass.
	Groups  Sample   `json:"groups,omitzero"`
	Exclude []string `json:"exclude,omitempty"`
	// Copies are the topics that are named as a mirror's copy, and Renames is the rename_topics that would use one.
	Copies  []string          `json:"copies,omitempty"`
	Renames map[string]string `json:"renames,omitempty"`
}

// ProblemKind is a kind of [Problem]. Its values are stored.
type ProblemKind string

// The kinds.
const (
	// NoMatch and NoMatchInBackup have the pattern, if there is one, as their name.
	NoMatch         ProblemKind = "no_match"
	NoMatchInBackup ProblemKind = "no_match_in_backup"
	// NoReaders is a pattern of whose groups none reads any of the topics.
	NoReaders ProblemKind = "no_readers"
	// Unlisted is a broker whose groups may be missing.
	Unlisted ProblemKind = "unlisted"
	// BadID is a group that Terraform cannot name.
	BadID ProblemKind = "bad_id"
	// OwnSource is a group that the others would be copied from while it is reset.
	OwnSource ProblemKind = "own_source"
	// NothingToUndo is a run that has written to none of the groups.
	NothingToUndo ProblemKind = "nothing_to_undo"

	// These concern a backup's topic.
	UnreadableTopic ProblemKind = "unreadable_topic"
	OtherLog        ProblemKind = "other_log"
	OtherPartitions ProblemKind = "other_partitions"
	// SameName is a topic that two of a backup's would become.
	SameName ProblemKind = "same_name"
	// UnnamedMirror is a topic that has nothing of the backup's, beside one that is named as its copy.
	UnnamedMirror ProblemKind = "unnamed_mirror"
	// SettingsRefused is a new group that cannot get the settings that a backup has for it.
	SettingsRefused ProblemKind = "settings_refused"

	// BrokenGuard is a total that is past the guard in Name.
	BrokenGuard ProblemKind = "broken_guard"
	// OtherTargets is a group that the trigger stands for with other targets.
	OtherTargets ProblemKind = "other_targets"
	// OtherLogSince is a topic that is no longer the log that the trigger's offsets were read in.
	OtherLogSince ProblemKind = "other_log_since"
	// OnlyNewMatches is a selection of nothing but groups that have come to match since the run began.
	OnlyNewMatches ProblemKind = "only_new_matches"
	// Forgotten is a trigger that has written, and that the journal does not have.
	Forgotten ProblemKind = "forgotten"
)

func fewerPartitions(topic string, saved, found int32) Problem {
	have := place.Range{Least: int64(found), Most: int64(found)}
	return Problem{Kind: OtherPartitions, Name: topic, Want: int64(saved), Have: have}
}

// offerToExclude makes each topic that cannot be read offer the one line that leaves them all out.
func offerToExclude(problems []Problem, excluded []string) []Problem {
	all := slices.Clone(excluded)
	for _, p := range problems {
		all = append(all, p.Exclude...)
	}
	for i, p := range problems {
		if p.Kind == UnreadableTopic {
			problems[i].Exclude = all
		}
	}
	return problems
}

func (q Query) noMatch() Problem {
	problem := Problem{Kind: NoMatch}
	if q.Restore != nil {
		problem.Kind = NoMatchInBackup
	}
	if q.Selection.Pattern != nil {
		problem.Name = q.Selection.Pattern.String()
	}
	return problem
}
