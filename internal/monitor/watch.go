package monitor

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// watch follows the groups that have members through time, for their rates and their stalls.
// Each look has the query's timeout to itself.
type watch struct {
	Monitor
	report *Report
	query  Query
	began  time.Time
	// groups loses those that cannot be read, and at the end those that need no longer be watched.
	groups map[string]*watchedGroup
}

type watchedGroup struct {
	partitions []names.Key
	samples    []sample
	// waiting has the partitions that had a record to deliver in the report, and moved those that have changed since.
	waiting []names.Key
	moved   map[names.Key]bool
	members []kafka.Member
}

// watch adds the rates, and the findings that take time to see.
func (m Monitor) watch(ctx context.Context, r *Report, query Query) error {
	w := &watch{Monitor: m, report: r, query: query, began: time.Now()}
	defer func() { r.Watched = time.Since(w.began) }()
	if err := w.limited(ctx, w.pickGroups); err != nil || len(w.groups) == 0 {
		return err
	}

	m.Cluster.Progress(ctx, "Watching %d groups with members for %s", len(w.groups), query.ObserveFor)
	if err := w.takeSamples(ctx); err != nil {
		return err
	}
	samples := make(map[string][]sample, len(w.groups))
	isAtRest := make(map[string]bool, len(w.groups))
	for id, group := range w.groups {
		samples[id] = group.samples
		isAtRest[id] = len(group.waiting) == 0 && group.samples[0].ends == group.samples[len(group.samples)-1].ends
	}
	if err := w.findStalls(ctx); err != nil {
		return err
	}

	r.Rates = make(map[string]Rates, len(samples))
	for id := range samples {
		r.Rates[id] = ratesOf(samples[id], isAtRest[id] || r.Drift[id].Has(position.Stalled))
	}
	return nil
}

func (w *watch) limited(ctx context.Context, step func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, w.query.Timeout)
	defer cancel()
	return step(ctx)
}

func (w *watch) pickGroups(ctx context.Context) error {
	w.groups = map[string]*watchedGroup{}
	for id := range w.report.Drift {
		group := &watchedGroup{moved: map[names.Key]bool{}}
		for p := range w.report.Readings(id) {
			group.partitions = append(group.partitions, p)
		}
		if len(group.partitions) > 0 {
			w.groups[id] = group
		}
	}
	for at, s := range w.report.oldest {
		switch found := s.Found; {
		case found.Doubt == position.NotExact:
			w.report.noteDoubt(at.partition, found.Doubt)
		case found.Offset != place.None && found.Err == nil:
			w.groups[at.group].waiting = append(w.groups[at.group].waiting, at.partition)
		}
	}
	return w.keepThoseWithMembers(ctx)
}

func (w *watch) keepThoseWithMembers(ctx context.Context) error {
	members, err := w.membersOf(ctx, w.report, slices.Collect(maps.Keys(w.groups)))
	for id, group := range w.groups {
		if group.members = members[id]; len(group.members) == 0 {
			delete(w.groups, id)
		}
	}
	return err
}

// takeSamples looks at both ends of each interval. Where the looks are too slow for that, it still ends on time.
func (w *watch) takeSamples(ctx context.Context) error {
	start := time.Now()
	interval := w.query.ObserveFor / intervals
	for i := range intervals + 1 {
		if err := sleepUntil(ctx, start.Add(time.Duration(i)*interval)); err != nil {
			return err
		}
		isLast := time.Since(start) >= w.query.ObserveFor
		if err := w.limited(ctx, w.look); err != nil || isLast {
			return err
		}
	}
	return nil
}

// look reads the watched groups again, and notes how far each has got.
func (w *watch) look(ctx context.Context) error {
	query := Query{Groups: map[string]shareoffsets.Selection{}, GroupsPerRequest: w.query.GroupsPerRequest, areOurOwn: true}
	for id, group := range w.groups {
		query.Groups[id] = shareoffsets.Only(group.partitions...)
	}
	now, err := w.observeSelected(ctx, query)
	if err != nil {
		return err
	}
	for id, group := range w.groups {
		failure := now.Groups[id].Err
		for _, p := range group.partitions {
			reading := now.Reading(id, p)
			failure = cmp.Or(failure, reading.Err())
			group.moved[p] = group.moved[p] || reading.Position().Differs(w.report.Reading(id, p).Position())
		}
		group.samples = append(group.samples, now.sampleOf(id))
		if w.report.noteUnread(SecondLook, id, failure) {
			delete(w.groups, id)
		}
	}
	return nil
}

func sleepUntil(ctx context.Context, at time.Time) error {
	select {
	case <-time.After(time.Until(at)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
