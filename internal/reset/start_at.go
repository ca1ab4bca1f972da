package reset

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// StartAt asks for a group's first offsets in some topics. It is no run, and needs no history:
// it never moves an offset, so the cluster itself shows what is left to do.
type StartAt struct {
	Group string
	// Targets are by topic. Each is earliest, latest or a time.
	Targets map[string]request.Target
	// StartedIn has the topics that an earlier apply has seen with offsets, each with the ID of that cluster.
	StartedIn map[string]string
}

// FirstOffsets is what a [StartAt] comes to in the cluster as it is.
type FirstOffsets struct {
	// Due is in order of partition. None is sent if there is a problem.
	Due []FirstOffset
	// Problems fail an apply. Notices are about topics that have their start already, and do not.
	Problems, Notices []StartObstacle
	// Passed counts, by topic, the offsets below the start that the group's own setting could have given it.
	Passed map[string]int64
	// StartedIn is for the next [StartAt], once all that is due has succeeded.
	StartedIn map[string]string
}

// FirstOffset is one partition's.
type FirstOffset struct {
	Key    names.Key
	Basis  StartBasis
	Offset int64
	// Backlog counts the offsets from there to the log's end.
	Backlog int64
	// Outcome is empty until it has been sent.
	Outcome status.Outcome
	Err     *status.Error
}

// StartBasis is where a first offset comes from.
type StartBasis int

// The bases.
const (
	// AtTarget is for a topic in which the group has no offset at all.
	AtTarget StartBasis = iota
	// AtLogStart is for a partition whose siblings have offsets. It was added later, or its start has
	// failed. The target would skip what has been produced since.
	AtLogStart
	// AsStored is an offset that Kafka has and does not list, so that the next consumer would discard it. It is written again.
	AsStored
)

// PreviewStart only reads.
func (e *Engine) PreviewStart(ctx context.Context, asked StartAt) (FirstOffsets, error) {
	first, _, err := e.checkStart(ctx, asked)
	return first, err
}

// Start takes the group's turn, and sends what is due once. Its error says that nothing was sent.
func (e *Engine) Start(ctx context.Context, asked StartAt, budget time.Duration) (FirstOffsets, error) {
	turn := e.turnOf(asked.Group)
	if err := turn.take(ctx); err != nil {
		return FirstOffsets{}, err
	}
	defer turn.release()
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()

	first, group, err := e.checkStart(ctx, asked)
	if err != nil || len(first.Problems) > 0 || len(first.Due) == 0 {
		return first, err
	}
	// A consumer that has come and gone during the check may have left offsets that it did not see.
	hasStayedEmpty := func(ctx context.Context) bool { return e.hasHadNoMember(ctx, asked.Group, &group) }
	if !hasStayedEmpty(ctx) {
		return first, cmp.Or(ctx.Err(), errNotSeenEmpty)
	}

	moves := make([]*Move, len(first.Due))
	for i, due := range first.Due {
		before := run.Before{Partition: due.Key.Partition, Position: place.Nowhere, Rollback: none}
		moves[i] = &Move{Attempt: run.Attempt{Key: due.Key, Offset: due.Offset, Before: []run.Before{before}}}
	}
	writer{e, asked.Group, hasStayedEmpty}.write(ctx, moves)
	for i, m := range moves {
		first.Due[i].Outcome, first.Due[i].Err = m.Outcome, m.Err
	}
	return first, nil
}

var (
	errNotSeenEmpty = errors.New("a consumer has joined the group during the check, or Kafka no longer describes it. Stop its consumers, and apply again")
	errCannotAlter  = errors.New("the group's coordinator is older than Kafka 4.2, which is the first that can set a share group's offsets")
)

// checkStart also returns the group, as it was before its offsets were read.
func (e *Engine) checkStart(ctx context.Context, asked StartAt) (FirstOffsets, kafka.Group, error) {
	s, err := e.surveyStart(ctx, asked)
	if err != nil {
		return FirstOffsets{}, kafka.Group{}, err
	}
	first := asked.decide(s)
	if len(first.Due) > 0 && !s.group.CanAlter {
		return FirstOffsets{}, kafka.Group{}, errCannotAlter
	}
	if err := e.findTimes(ctx, asked, &first); err != nil {
		return FirstOffsets{}, kafka.Group{}, err
	}
	e.leaveAbortedBatches(ctx, s, &first)
	if err := e.weighPassedRecords(ctx, asked, s, &first); err != nil {
		return FirstOffsets{}, kafka.Group{}, err
	}
	for i, due := range first.Due {
		first.Due[i].Backlog = max(0, s.readings[due.Key].After.End-due.Offset)
	}
	return first, s.group, ctx.Err()
}

// findTimes moves the offsets whose target is a time back from the log's end, if a record is that late.
func (e *Engine) findTimes(ctx context.Context, asked StartAt, first *FirstOffsets) error {
	times := map[names.Key]time.Time{}
	for _, due := range first.Due {
		if target := asked.Targets[due.Key.Topic]; due.Basis == AtTarget && target.Kind == request.ToTime {
			times[due.Key] = time.UnixMilli(target.Number)
		}
	}
	located, err := e.cluster.Locate(ctx, times)
	first.moveTo(located)
	return err
}

// leaveAbortedBatches is as for any target: a group that reads only what is committed loses records if it starts inside one.
func (e *Engine) leaveAbortedBatches(ctx context.Context, s startSurvey, first *FirstOffsets) {
	inLog := map[names.Key]int64{}
	for _, due := range first.Due {
		if due.Basis != AsStored && 0 < due.Offset && due.Offset < s.readings[due.Key].After.End {
			inLog[due.Key] = due.Offset
		}
	}
	borders := e.cluster.BatchBorders(ctx, s.metadata, inLog)
	// A plan needs no READ, and without it Kafka refuses the write.
	maps.DeleteFunc(borders, func(_ names.Key, border kafka.Located) bool { return border.Err.IsDenial() })
	first.moveTo(borders)
}

// weighPassedRecords is for a group that exists, and would by its own setting start before the target.
func (e *Engine) weighPassedRecords(ctx context.Context, asked StartAt, s startSurvey, first *FirstOffsets) error {
	passed := s.passedBy(first.Due)
	if s.group.Type != kafka.ShareGroup || len(passed) == 0 {
		return nil
	}
	settings, err := e.cluster.SettingsOf(ctx, asked.Group)
	if err == nil && cmp.Or(settings[kafka.StartSetting].Value, "latest") != "latest" {
		s.judgePassed(passed, first)
	}
	return err
}

func (f *FirstOffsets) moveTo(found map[names.Key]kafka.Located) {
	for i, due := range f.Due {
		switch at, isAsked := found[due.Key]; {
		case at.Err != nil:
			f.Problems = append(f.Problems, StartObstacle{Key: due.Key, Kind: NotRead, Err: at.Err})
		case isAsked && at.Offset != none:
			f.Due[i].Offset = at.Offset
		}
	}
}
