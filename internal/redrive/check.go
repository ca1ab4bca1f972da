package redrive

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Job is one redrive, to preview or to apply.
type Job struct {
	Plan           *Plan
	Trigger        string
	AlsoDeliversTo []string
	// MaxRecords is nil when not set, and the next two are zero.
	MaxRecords   *int64
	NotAfter     time.Time
	MaxPerSecond int64
	Resolve      map[names.Key]request.Decision

	Prior State
	// ReplacesOneThatCopied is true if it takes the place of a resource that may have, in this run.
	ReplacesOneThatCopied bool
	// Budget is for the check, and for each chunk.
	Budget time.Duration
}

// Preview is what applying a job would do.
type Preview struct {
	Selection Selection
	// HasBegun is true if the selection is that of an earlier plan, from the journal.
	HasBegun bool
	Standing Standing
	// Refusals follow from the plan, or from the rules of a run.
	Refusals []Problem
	// Lacking has the rights that the apply needs, and the principal does not have.
	Lacking []status.ACL
}

// Left has the records that are not settled.
func (p Preview) Left() Offsets { return p.Standing.Of(Progress.Left) }

// assess is pure. It leaves out what only the cluster can tell.
func assess(job Job, l *ledger) (*ledgerRun, Preview) {
	run, hasBegun := l.runFor(job.Trigger, job.Plan.Selection)
	preview := Preview{Selection: run.Selection, HasBegun: hasBegun, Standing: l.standingOf(run)}
	hasCopied := job.ReplacesOneThatCopied || slices.Contains(job.Prior.Written, RunID{run.Group, job.Trigger})
	hasLostARival := l.mayLackEarlier && job.hasSettledAnyOf(preview)
	switch {
	case hasCopied && len(run.chunks) == 0, run.isRemnant && !preview.Standing.IsComplete(), hasLostARival:
		preview.Refusals = []Problem{{Kind: Forgotten}}
	case !run.isOf(job.Plan.Selection):
		preview.Refusals = []Problem{{Kind: OtherArguments}}
	case !hasBegun:
		preview.Refusals = slices.Clone(job.Plan.Problems)
	}
	// A guard counts the whole run. What was given up in doubt may have been copied.
	records := run.Offsets.Count() - preview.Standing.ByOthers().Count()
	if job.MaxRecords != nil && records > *job.MaxRecords && !preview.Standing.IsComplete() {
		preview.Refusals = append(preview.Refusals, Problem{Kind: OverMaxRecords, Count: records})
	}
	return run, preview
}

// hasSettledAnyOf reports whether the state knows that another run has copied records which a preview takes to be left.
func (job Job) hasSettledAnyOf(preview Preview) bool {
	prior := job.Prior
	if !preview.HasBegun || prior.Trigger != job.Trigger || prior.Run.Arguments != preview.Selection.Arguments {
		return false
	}
	for p, left := range preview.Left() {
		if len(left.Without(prior.Run.Offsets[p])) > 0 {
			return true
		}
	}
	return false
}

// Preview writes nothing. It takes the destinations as the plan has just found them. Its error can be an [UnusableJournal].
func (e *Engine) Preview(ctx context.Context, job Job) (Preview, error) {
	h := e.historyOf(job.Plan.Group)
	if _, err := h.read(ctx); err != nil {
		return Preview{}, err
	}
	_, preview := assess(job, h.ledger)
	left := preview.Left()
	if len(left) == 0 || len(preview.Refusals) > 0 {
		return preview, nil
	}
	if !preview.HasBegun {
		preview.Refusals = withoutAllowedReaders(job.Plan.AtDestination, job.AlsoDeliversTo)
	}
	preview.Refusals = append(preview.Refusals, job.lateness()...)
	var err error
	preview.Lacking, err = e.lackingFor(ctx, preview.Selection, left)
	return preview, cmp.Or(h.unusable(e.Journal.Check(ctx)), err)
}

func (job Job) lateness() []Problem {
	if !job.NotAfter.IsZero() && time.Now().After(job.NotAfter) {
		return []Problem{{Kind: TooLate}}
	}
	return nil
}

func (e *Engine) lackingFor(ctx context.Context, s Selection, left Offsets) ([]status.ACL, error) {
	needed := []status.ACL{{Operation: "WRITE", Resource: "topic", Name: e.Journal.Topic()}}
	for _, topic := range left.Topics() {
		needed = append(needed, status.ACL{Operation: "READ", Resource: "topic", Name: topic})
		if write := (status.ACL{Operation: "WRITE", Resource: "topic", Name: s.DestinationOf(topic)}); !slices.Contains(needed, write) {
			needed = append(needed, write)
		}
	}
	return e.Cluster.Lacking(ctx, needed, kafka.Group{})
}

// checked is what the cluster says now of the records that are left.
type checked struct {
	destinations
	// unfinished are records that the group has been moved back over since the plan.
	unfinished Offsets
}

// check reads anew all that a copy rests on.
func (e *Engine) check(ctx context.Context, job Job, preview Preview) (c checked, err error) {
	left, s := preview.Left(), preview.Selection
	group, err := e.describeGroup(ctx, s.Group)
	if err != nil {
		return c, err
	}
	if group.err != nil {
		c.problems = []Problem{{Kind: UnreadableGroup, Err: group.err}}
		return c, nil //nolint:nilerr // It is a problem of the check.
	}
	checkDestinations := kafka.Async(func() (destinations, error) { return e.checkDestinations(ctx, s, left, group) })
	// What is in doubt may be copied already, and then needs no source.
	unsent := preview.Standing.Of(func(p Progress) place.Spans { return p.Untried })
	unfinished, atSource, err := e.checkSources(ctx, job, s, unsent)
	lacking, unanswered := e.lackingFor(ctx, s, left)
	found, unchecked := checkDestinations()

	c = checked{found, unfinished}
	c.problems = slices.Concat(job.lateness(), atSource, withoutAllowedReaders(found.problems, job.AlsoDeliversTo))
	for _, acl := range lacking {
		c.problems = append(c.problems, Problem{Kind: MissingRight, Name: acl.Name, Err: &status.Error{Code: status.TopicAuthorizationFailed, Message: "Kafka would refuse it.", ACL: acl}})
	}
	return c, cmp.Or(err, unanswered, unchecked)
}

func (e *Engine) checkSources(ctx context.Context, job Job, s Selection, unsent Offsets) (unfinished Offsets, problems []Problem, err error) {
	metadata, err := e.Cluster.Metadata(ctx, unsent.Topics())
	if err != nil {
		return nil, nil, err
	}
	for _, topic := range unsent.Topics() {
		if now := metadata.Topics[topic]; now.Err != nil {
			problems = append(problems, unreadable(topic, now.Err))
		} else if now.ID != s.TopicIDs[topic] || metadata.ClusterID != s.ClusterID {
			problems = append(problems, Problem{Kind: OtherLog, Name: topic})
		}
	}
	if problems != nil {
		return nil, problems, nil
	}

	readings, err := e.Positions.Read(ctx, s.Group, slices.Collect(maps.Keys(unsent)))
	unfinished, gone := Offsets{}, Offsets{}
	for _, p := range names.SortedKeys(readings) {
		r := readings[p]
		if r.Err() != nil {
			problems = append(problems, unreadable(p.String(), r.Err()))
			continue
		}
		gone.set(p, unsent[p].Without(place.Between(r.After.Start, r.After.End)))
		unfinished.set(p, unsent[p].Within(certainlyUnfinished(r)))
	}
	if len(gone) > 0 && !job.Plan.LeavesMissing {
		problems = append(problems, Problem{Kind: MissingRecords, Name: string(Gone), Offsets: gone})
	}
	return unfinished, problems, err
}
