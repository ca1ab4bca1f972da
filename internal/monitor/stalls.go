package monitor

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
)

const (
	// longestLock stands in for a lock's duration that may not be read. Brokers allow no more by default.
	longestLock = time.Minute
	// lockGrace is for the acknowledgement of a poll that was held until its locks ended.
	lockGrace = 2 * time.Second
	// suspectInterval is the pause between two looks at the suspects.
	suspectInterval = 2 * time.Second
)

// findStalls goes on watching the groups that show no progress, until each has shown some or has had
// longer than a consumer may hold a record. One that acknowledges once a poll is silent for that long.
func (w *watch) findStalls(ctx context.Context) error {
	var locks map[string]time.Duration
	err := w.limited(ctx, func(ctx context.Context) (err error) {
		if err := w.findSuspects(ctx); err != nil {
			return err
		}
		locks, err = w.Cluster.LockDurations(ctx, slices.Collect(maps.Keys(w.groups)))
		return err
	})
	if err != nil || len(w.groups) == 0 {
		return err
	}

	w.Cluster.Progress(ctx, "%d groups show no progress: watching them for as long as a consumer may hold a record", len(w.groups))
	for {
		for id, group := range w.groups {
			silence := group.samples[len(group.samples)-1].at.Sub(w.began)
			if silence > cmp.Or(locks[id], longestLock)+lockGrace {
				w.noteStall(id)
			}
		}
		if len(w.groups) == 0 {
			return nil
		}
		if err := sleepUntil(ctx, time.Now().Add(suspectInterval)); err != nil {
			return err
		}
		if err := w.limited(ctx, w.lookAtSuspects); err != nil {
			return err
		}
	}
}

// findSuspects leaves out the partitions in which an open transaction explains the silence.
func (w *watch) findSuspects(ctx context.Context) error {
	maps.DeleteFunc(w.groups, func(_ string, group *watchedGroup) bool { return len(group.unmoved()) == 0 })
	if err := w.keepThoseWithMembers(ctx); err != nil {
		return err
	}
	var unmoved []groupPartition
	for id, group := range w.groups {
		for _, p := range group.unmoved() {
			unmoved = append(unmoved, groupPartition{id, p})
		}
	}
	explained, err := w.blameTransactions(ctx, w.report, unmoved)
	for _, at := range explained {
		group := w.groups[at.group]
		group.waiting = slices.DeleteFunc(group.waiting, func(p names.Key) bool { return p == at.partition })
	}
	w.dropThoseAtWork()
	return err
}

func (w *watch) lookAtSuspects(ctx context.Context) error {
	if err := w.look(ctx); err != nil {
		return err
	}
	err := w.keepThoseWithMembers(ctx)
	w.dropThoseAtWork()
	return err
}

func (w *watch) dropThoseAtWork() {
	maps.DeleteFunc(w.groups, func(_ string, group *watchedGroup) bool { return len(group.unattended()) == 0 })
}

func (w *watch) noteStall(id string) {
	for _, p := range w.groups[id].unattended() {
		w.report.Drift[id].Add(p.String(), position.Stalled)
	}
	delete(w.groups, id)
}

// unmoved has the partitions that had a record to deliver, and have shown no progress since.
func (g *watchedGroup) unmoved() []names.Key {
	return slices.DeleteFunc(slices.Clone(g.waiting), func(p names.Key) bool { return g.moved[p] })
}

// unattended is unmoved, without the partitions of a member that has made progress in another.
// A poll can come from one partition alone, so the others of a busy consumer wait for their turn.
func (g *watchedGroup) unattended() []names.Key {
	isAttended := map[names.Key]bool{}
	for _, member := range g.members {
		if slices.ContainsFunc(member.Assignment, func(p names.Key) bool { return g.moved[p] }) {
			for _, p := range member.Assignment {
				isAttended[p] = true
			}
		}
	}
	return slices.DeleteFunc(g.unmoved(), func(p names.Key) bool { return isAttended[p] })
}
