package fleet

import (
	"context"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// endUndoneFleets is for the groups that a fleet to undo has not got to. It must not write them afterwards.
func (a *applying) endUndoneFleets(ctx context.Context) error {
	for _, trigger := range a.job.Plan.Undoes {
		planned, err := a.plannedUnder(ctx, trigger)
		if err == nil {
			history := a.Journal.InWaves(min(len(planned), reset.WaveSize))
			err = a.each(ctx, "Ended the run of", planned, writesAtOnce, func(ctx context.Context, i int) error {
				ctx, cancel := context.WithTimeout(ctx, a.job.Budget)
				defer cancel()
				id := run.NewID(planned[i], &trigger)
				if read, err := history.ReadRecent(ctx, id); err != nil || read.IsUndone {
					return err
				}
				return history.MarkUndone(ctx, id)
			})
		}
		if err != nil {
			return a.unusable(err)
		}
	}
	return nil
}

// plannedUnder lists those of the due groups that a stored plan with some trigger has.
func (a *applying) plannedUnder(ctx context.Context, trigger string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, a.job.Budget)
	defer cancel()
	plans, _, err := a.storedPlans(ctx, trigger)
	if err != nil {
		return nil, err
	}
	claims, err := firstClaims(plans)
	return slices.DeleteFunc(slices.Clone(a.due), func(group string) bool { return claims[group].plan == nil }), err
}
