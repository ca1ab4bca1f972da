package reset

import (
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

const none = place.None

// Judge is the whole check of one group. It does no I/O and changes nothing that it is given, so
// a plan's frozen survey and an apply's live one go through the same rules.
//
// Each entry gets its offset from [Judge.aim], or with a pin from [Judge.hold], and then goes
// through [Judge.assess]. Guards and consent are judged on all moves together.
type Judge struct {
	spec   request.Spec
	work   run.Work
	survey *survey
	// reviewed is the plan that the work is held to, or nil.
	reviewed *review
}

// decide finds every problem that it can.
func (j Judge) decide() *verdict {
	v := j.decideWith(j.spec.MaxSkip != nil)
	// Where max_skip does not cover what its sessions put at risk, a run repeats records instead.
	if slices.ContainsFunc(v.moves, isRisky) && slices.ContainsFunc(v.problems, breaksMaxSkip) {
		return j.decideWith(false)
	}
	return v
}

// decideWith takes whether share sessions may leave records one delivery.
func (j Judge) decideWith(mayRisk bool) *verdict {
	v := newVerdict(j.spec, j.work, j.survey)
	if j.reviewed != nil {
		v.previewed = new(TallyOf(j.reviewed.verdict.moves))
	}
	if v.problems = j.runProblems(); v.problems != nil || !needsCheck(j.work) {
		return v
	}
	for _, key := range j.work.Keys() {
		v.add(key, j.judgeEntry(key, mayRisk))
	}
	topicProblems, topicWarnings := j.judgeTopics()
	found := slices.Concat(j.sourceProblems(), topicProblems, v.problems, guardProblems(j.spec, j.work, v.moves), j.consentProblems(v.moves))
	if len(v.moves) > 0 || len(found) > 0 || j.mayBeMistyped() {
		found = append(j.groupProblems(), found...)
	}
	v.problems = found
	v.warnings = slices.Concat(topicWarnings, cautions(v.byKey), j.inexactAmong(v.byKey), j.lateWrites(v.moves), j.limitsOfUndo(v.moves))
	return v
}

func needsCheck(work run.Work) bool { return work.MayWrite() || work.ExpandsAllTopics }

// runProblems has those that leave no entry worth a look. A stale pin comes before the question
// whether anything is left to write, as that is just what such a pin can be wrong about.
func (j Judge) runProblems() []Problem {
	stale := j.staleUndos()
	switch {
	case j.work.IsForbidden():
		return forbidden(j.work)
	case stale != nil:
		return stale
	case !needsCheck(j.work):
		return nil
	case !canBeReset(j.survey.group):
		return []Problem{UnusableGroup{j.survey.group}}
	case len(j.work.Request) > request.MaxEntries:
		return []Problem{TooManyEntries{len(j.work.Request)}}
	}
	return j.emptyUndos()
}

// forbidden has what the rules of a run refuse. No change in the cluster cures it.
func forbidden(work run.Work) (problems []Problem) {
	switch {
	case work.Reverts != nil:
		return []Problem{Reverted{work.Reverts.ID, work.Reverts.RanAt}}
	case work.Repeats != nil:
		return []Problem{Repeated(*work.Repeats)}
	}
	for _, retarget := range work.Retargeted {
		problems = append(problems, Retargeted(retarget))
	}
	return problems
}

// mayBeMistyped is true for a missing group, which must not pass because all_topics found nothing in it.
func (j Judge) mayBeMistyped() bool {
	return j.survey.group.Type == kafka.NoGroup && j.work.ExpandsAllTopics
}

// groupProblems stop a write. With nothing to write, it does not matter who is in the group, or how late it is.
func (j Judge) groupProblems() (problems []Problem) {
	s := j.survey
	if !j.spec.NotAfter.IsZero() && s.at.After(j.spec.NotAfter) {
		problems = append(problems, TooLate{s.at})
	}
	switch {
	case s.group.Type == kafka.NoGroup && !j.spec.CreateGroup:
		problems = append(problems, MissingGroup{})
	case len(s.group.Members) > 0:
		problems = append(problems, ActiveGroup{s.group.Members})
	}
	if j.work.ID.HasTrigger && j.work.ID.Trigger == "" && !j.work.HasWritten() {
		problems = append(problems, EmptyTrigger{})
	}
	if s.siblings != nil {
		problems = append(problems, *s.siblings)
	}
	return problems
}

func (j Judge) sourceProblems() (problems []Problem) {
	for _, id := range slices.Sorted(maps.Keys(j.survey.sources)) {
		members := j.survey.sources[id].group.Members
		if len(members) > 0 && !j.spec.AllowActiveSource {
			problems = append(problems, ActiveSource{id, members})
		}
	}
	return problems
}

// judgeTopics is for the targets that have come to no entries.
func (j Judge) judgeTopics() (problems []Problem, warnings []Notice) {
	if j.work.UnexpandedAllTopics {
		problems = append(problems, UnlistedTopics{holderOfAllTopics(j.spec), j.survey.unlisted})
	}
	if j.work.ExpandsAllTopics && len(j.survey.cluster.AllTopics) == 0 {
		noTopics := NoTopics{holderOfAllTopics(j.spec)}
		if makesSenseWithoutAllTopics(j.spec) {
			warnings = append(warnings, noTopics)
		} else {
			problems = append(problems, noTopics)
		}
	}
	for _, topic := range slices.Sorted(maps.Keys(j.work.UnexpandedTopics)) {
		problems = append(problems, j.whyUnexpanded(topic))
	}
	return problems, warnings
}

func makesSenseWithoutAllTopics(spec request.Spec) bool {
	kind := spec.AllTopics.Target.Kind
	hasOtherTopics := len(spec.Topics) > 0 && kind != request.FromGroup
	return kind == request.Delete || hasOtherTopics
}

func (j Judge) whyUnexpanded(topic string) Problem {
	key, target := names.Topic(topic), j.work.UnexpandedTopics[topic]
	switch err := j.survey.metadata.Topics[topic].Err; {
	case err != nil:
		return Unreadable{key, err}
	case target.Kind == request.Undo:
		return NoRollbackThere{key, undoneID(j.spec.Group, target.Trigger)}
	}
	return Unplanned{key}
}
