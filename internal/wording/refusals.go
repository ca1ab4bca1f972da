package wording

import (
	"fmt"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
)

// Problems words what stops a run, or in a plan what would.
func (v Voice) Problems(problems []reset.Problem) []Note {
	return each(causes(problems), func(problem reset.Problem) Note {
		note := v.problem(problem)
		switch {
		case v.Stage != Plan:
			note.Detail = joinSentences(note.Detail, "Nothing was written.")
		case !v.waitsOut(problem):
			note.Detail = joinSentences(note.Detail, "If this still holds at apply, nothing will be written.")
		}
		return note
	})
}

// causes leaves out the problems that only follow from a missing group. Their advice is wrong for a mistyped ID.
func causes(problems []reset.Problem) []reset.Problem {
	isMissingGroup := func(problem reset.Problem) bool {
		_, is := problem.(reset.MissingGroup)
		return is
	}
	if !slices.ContainsFunc(problems, isMissingGroup) {
		return problems
	}
	return slices.DeleteFunc(slices.Clone(problems), followsFromNoOffsets)
}

func followsFromNoOffsets(problem reset.Problem) bool {
	switch p := problem.(type) {
	case reset.NoTopics, reset.NothingToShift, reset.ReplayedSiblings, reset.BlindGuard:
		return true
	case reset.Unskippable:
		return p.Why == reset.NoOffset
	default:
		return false
	}
}

// blocksDestroy ends each error of a plan.
const blocksDestroy = "This error also stops terraform destroy. If the reset is no longer wanted, remove its block."

// Refusals words the problems that are frozen in a plan.
func (v Voice) Refusals(problems []reset.Problem) []Note {
	return each(causes(problems), func(problem reset.Problem) Note {
		note := v.problem(problem)
		note.Detail = joinSentences(note.Detail, blocksDestroy)
		return note
	})
}

// Cause sums up in a sentence why an apply was refused. It is a [reset.Explainer].
func Cause(spec request.Spec, problems []reset.Problem) string {
	problems = causes(problems)
	cause := Voice{Spec: spec, Stage: Apply}.problem(problems[0]).Summary
	if len(problems) > 1 {
		cause += fmt.Sprintf(" (and %s)", count(len(problems)-1, "other problem"))
	}
	return cause + "."
}

// not says that something was not done, or in a plan that it cannot be.
func (v Voice) not(done string) string {
	if v.Stage == Plan {
		return "cannot be " + done
	}
	return "was not " + done
}

// groupProblem is for a reason that is the same in every group, and so is its own kind.
func (v Voice) groupProblem(argument string, why Kind, detail string) Note {
	return v.groupProblemOf(why, argument, string(why), detail)
}

// groupProblemOf is for a reason with names or figures in it.
func (v Voice) groupProblemOf(kind Kind, argument, why, detail string) Note {
	summary := fmt.Sprintf("Group %q %s: %s", v.Spec.Group, v.not("reset"), why)
	return Note{Kind: kind, Argument: argument, NamesGroup: true, Summary: summary, Detail: detail}
}

func (v Voice) entryProblem(key names.Key, kind Kind, why, detail string) Note {
	return Note{Kind: kind, IsOneOfMany: true, Key: key, Summary: fmt.Sprintf("%s %s: %s", subjectOf(key), v.not("reset"), why), Detail: detail}
}

// waitsOut reports whether the apply will wait for a problem to go away.
func (v Voice) waitsOut(problem reset.Problem) bool {
	_, isActiveGroup := problem.(reset.ActiveGroup)
	_, isActiveSource := problem.(reset.ActiveSource)
	hasMembers := isActiveGroup || isActiveSource
	return hasMembers && v.Spec.WaitForEmpty > 0
}
