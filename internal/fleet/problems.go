package fleet

import (
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
)

// Problem stops a whole fleet, and is no single group's. Plans store it.
type Problem struct {
	Kind ProblemKind `json:"kind"`
	// Name is that of a group, a topic or a broker.
	Name string       `json:"name,omitempty"`
	Err  *kafka.Error `json:"error,omitempty"`
	// Want is a guard's limit, or a backup's number of partitions. Have is what was found.
	Want int64          `json:"want,omitempty"`
	Have position.Range `json:"have,omitzero"`
	// Groups are those that it concerns, and Exclude the topics without which the fleet would pass.
	Groups  Sample   `json:"groups,omitzero"`
	Exclude []string `json:"exclude,omitempty"`
}

// ProblemKind is a kind of [Problem]. Its values are stored.
type ProblemKind string

// The kinds.
const (
	NoMatch ProblemKind = "no_match"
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
	have := position.Range{Least: int64(found), Most: int64(found)}
	return Problem{Kind: OtherPartitions, Name: topic, Want: int64(saved), Have: have}
}

// offerToExclude makes each topic that cannot be read offer the one line that leaves them all out.
func offerToExclude(problems []Problem, excluded []string) []Problem {
	all := slices.Clone(excluded)
	for _, p := range problems {
		if p.Kind == UnreadableTopic {
			all = append(all, p.Name)
		}
	}
	for i, p := range problems {
		if p.Kind == UnreadableTopic {
			problems[i].Exclude = all
		}
	}
	return problems
}

// brokenGuards counts the worst case, as for one group.
func brokenGuards(job Job, total reset.Tally) (problems []Problem) {
	check := func(guard reset.Guard, limit *int64, actual position.Range) {
		if limit != nil && actual.Most > *limit {
			problems = append(problems, Problem{Kind: BrokenGuard, Name: string(guard), Want: *limit, Have: actual})
		}
	}
	check(reset.MaxReplay, job.Arguments.MaxReplay, total.Replayed)
	check(reset.MaxSkip, job.Arguments.MaxSkip, total.Skipped)
	return problems
}

// forTheFleet restates a group's problems. Its guards are judged in all, and it need not have
// had a part in the run to undo. It reports whether that is all that there is to say of the group.
func forTheFleet(problems []reset.Problem) (kept []reset.Problem, isIdle bool) {
	for _, problem := range problems {
		switch p := problem.(type) {
		case reset.BrokenGuard:
		case reset.NothingToUndo:
			if isIdle = p.Unread == "" && !p.HasWritten; !isIdle {
				kept = append(kept, p)
			}
		default:
			kept = append(kept, p)
		}
	}
	return kept, isIdle && kept == nil
}

// offerTotal makes a refusal to skip offer the max_skip that would let the whole fleet pass.
func offerTotal(problems []reset.Problem, total reset.Tally) {
	for i, problem := range problems {
		if skip, is := problem.(reset.UnaskedSkip); is {
			skip.MaxSkip = nil
			if total.Unmeasured == 0 {
				skip.MaxSkip = &total.Skipped.Most
			}
			problems[i] = skip
		}
	}
}
