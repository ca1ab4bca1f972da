package fleet

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// HasLeftClusterOf reports whether the engine is known to talk to another cluster than a plan was read in.
func (e *Engine) HasLeftClusterOf(ctx context.Context, plan *Plan) bool {
	now, err := e.Cluster.RecentMetadata(ctx, []names.Key{names.Partition(e.Journal.Topic(), 0)})
	return err == nil && plan.ClusterID() != "" && plan.ClusterID() != now.ClusterID
}

// Refresh only reads. It notes whether the journal lacks the state's run, and passes over one that it cannot read.
func (e *Engine) Refresh(ctx context.Context, state State) (State, []reset.Notice) {
	if !state.CanRefill() {
		state, _ = e.archiveFromJournal(ctx, state)
		return state, nil
	}
	var notices []reset.Notice
	state.Journal, notices = e.Resets.RefreshMark(ctx, state.Journal, run.NewID("", &state.Trigger), false)
	return state, notices
}

// Refill is an update that writes no offset. The state that it returns is to be saved, also beside a failure.
func (e *Engine) Refill(ctx context.Context, state State, budget time.Duration) (State, *reset.UnusableJournal) {
	state, err := e.refill(ctx, state, budget)
	state.Journal = e.nextMark(ctx, state.Journal, state.Trigger, reset.Copied{HasAll: err == nil})
	if err == nil {
		return state, nil
	}
	return state, new(e.unusable(err))
}

// refill gives the journal what a state has of its run, unless the state's mark says that it has it all. The plans come
// last, as whoever finds them takes a group without a record to be unwritten.
func (e *Engine) refill(ctx context.Context, state State, budget time.Duration) (State, error) {
	if len(state.Groups) == 0 {
		return state, nil
	}
	limited, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	stored, topicID, err := e.storedPlans(limited, state.Trigger)
	if err == nil && !state.CanRefill() {
		state, err = e.archiveFromJournal(limited, state)
	}
	hasAll := state.Journal.HasAll && state.Journal.TopicID == topicID && !e.Journal.HasExpired()
	if err != nil || hasAll {
		return state, err
	}

	e.readRuns(limited, slices.Collect(maps.Keys(state.Groups)), state.Trigger)
	if err := e.copyRecords(ctx, state, budget); err != nil {
		return state, err
	}
	missing, err := state.plansBeyond(stored)
	for i := 0; err == nil && i < len(missing); i++ {
		err = e.storePlan(ctx, state.Trigger, missing[i].text, budget)
	}
	return state, err
}

func (e *Engine) copyRecords(ctx context.Context, state State, budget time.Duration) error {
	resets := e.Resets.ForGroups(slices.Collect(maps.Keys(state.Groups)))
	copying, ctx := errgroup.WithContext(ctx)
	copying.SetLimit(writesAtOnce)
	for record, damage := range state.records() {
		copying.Go(func() error {
			if err := errors.Join(damage, ctx.Err()); err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(ctx, budget)
			defer cancel()
			defer e.Journal.Forget(ctx, record.ID.Group)
			if err := resets.CopyToHistory(ctx, record); err != nil {
				return e.unusable(err)
			}
			return nil
		})
	}
	return copying.Wait()
}

// archiveFromJournal completes a state of release 5c0f78c, which left its plans and its settled groups to the journal
// alone. It returns the state as it is if the journal does not have them.
func (e *Engine) archiveFromJournal(ctx context.Context, state State) (State, error) {
	stored, topicID, err := e.storedPlans(ctx, state.Trigger)
	if err != nil {
		return state, err
	}
	claims, err := firstClaims(stored)
	groups := slices.Sorted(maps.Keys(state.Groups))
	isUnclaimed := func(group string) bool { return claims[group].plan == nil }
	if err != nil || slices.ContainsFunc(groups, isUnclaimed) {
		return state, err
	}

	e.readRuns(ctx, groups, state.Trigger)
	archiver, hasAll := newArchiver(), true
	for _, group := range groups {
		read, err := e.Journal.ReadRecent(ctx, run.NewID(group, &state.Trigger))
		if err != nil {
			return state, e.unusable(err)
		}
		e.Journal.Forget(ctx, group)
		if own := state.Groups[group].Record; own != nil {
			hasAll = hasAll && own.Run.Beyond(read.Run).IsEmpty()
		} else if !read.Run.IsEmpty() {
			archiver.add(run.State{ID: read.ID, Run: read.Run, Request: read.Run.Written()})
		}
	}
	state.Plans, state.Archive = textsOf(plansOf(stored, claims, groups)), archiver.archive()
	state.Journal = reset.JournalMark{Topic: e.Journal.Topic(), TopicID: topicID, HasAll: hasAll, IsDue: !hasAll}
	return state, nil
}
