package journal

import (
	"context"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// FleetPlans returns the plans that have been stored under a trigger, oldest first, and the ID of the topic that has them.
// It reads to the end.
func (j *Journal) FleetPlans(ctx context.Context, trigger string) (plans []string, topicID string, err error) {
	read, err := j.ReadToEnd(ctx, run.NewID("", &trigger))
	for _, r := range read.records {
		plans = append(plans, r.Plan)
	}
	if len(read.records) > 0 {
		j.fleetsBegan.Store(trigger, beganAt(read.records))
	}
	return plans, read.TopicID, err
}

// StoreFleetPlan adds a plan.
func (j *Journal) StoreFleetPlan(ctx context.Context, trigger, plan string) error {
	r := j.newRecord(fleetRecord, run.NewID("", &trigger))
	r.Plan, r.BeganMS = plan, j.beganMS(Snapshot{ID: r.runID()})
	return j.append(ctx, r)
}

// Preload reads the records of many runs in one pass, for the calls that follow.
func (j *Journal) Preload(ctx context.Context, ids []run.ID) error {
	if err := j.acquire(ctx); err != nil {
		return err
	}
	defer j.release()
	return j.catchUp(ctx, ids, time.Time{})
}

// Forget frees what is kept of a group's runs. A later call reads it again.
func (j *Journal) Forget(ctx context.Context, group string) {
	if j.acquire(ctx) == nil {
		delete(j.ledgers, group)
		j.release()
	}
}
