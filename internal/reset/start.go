package reset

import (
	"context"
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// start is what a check starts from: all that is remembered of a reset, and the work
// as far as that tells.
type start struct {
	read    journal.Snapshot
	memory  run.Memory
	cluster run.Cluster
	work    run.Work
	// surveyed, if set, waits for a survey that serves this start.
	surveyed func() (*survey, error)
}

// startFrom asks the cluster which logs its topics are, if the read has attempts that
// may or may not be of those.
func (e *Engine) startFrom(ctx context.Context, job Job, read journal.Snapshot) (start, error) {
	s := start{read: read, cluster: job.Pin.cluster()}
	s.memory = run.Memory{State: job.Prior, Shared: read.Run, Others: read.Others, TurnedAway: job.turnedAway}
	s.work = run.Decide(job.Spec, s.memory, s.cluster)

	mayRepeat := !s.work.ID.HasTrigger && len(read.Others) > 0
	if read.Run.IsEmpty() && !mayRepeat {
		return s, nil
	}
	topics := slices.DeleteFunc(slices.Concat(read.Run.Topics(), s.work.Topics()), job.Pin.describes)
	if len(topics) == 0 {
		return s, nil
	}
	slices.Sort(topics)
	metadata, err := e.cluster.Metadata(ctx, slices.Compact(topics))
	if err != nil {
		return s, err
	}
	if job.Pin == nil || metadata.ClusterID == s.cluster.ID {
		s.cluster = withMetadata(s.cluster, metadata)
		s.work = run.Decide(job.Spec, s.memory, s.cluster)
	}
	return s, nil
}

func withMetadata(cluster run.Cluster, metadata kafka.Metadata) run.Cluster {
	topics := map[string]run.Topic{}
	maps.Copy(topics, cluster.Topics)
	for name, topic := range metadata.Topics {
		topics[name] = run.Topic{ID: topic.ID, Partitions: topic.Partitions}
		if topic.Err.HasCode(kafka.UnknownTopicOrPartition) {
			delete(topics, name)
		}
	}
	cluster.ID, cluster.Topics = metadata.ClusterID, topics
	return cluster
}

// isUndone reports whether the work is what is left of a run that has been undone.
func (s start) isUndone() bool { return s.read.IsUndone && !s.work.IsSettled() }

// blocker returns an open intent that the work cannot go past, if there is one.
func (s start) blocker() (journal.Intent, bool) {
	for _, intent := range s.read.Open {
		// Its attempts pass for unknown, so whatever they touch is unsettled.
		if s.work.Concerns(intent.Keys) {
			return intent, true
		}
	}
	return journal.Intent{}, false
}

// catchUp reads the journal to its end, adds what only the state has, and adopts. It
// returns once no open intent is in the way.
func (e *Engine) catchUp(ctx context.Context, job Job) (start, error) {
	for {
		s, err := e.readStart(ctx, job)
		if err != nil {
			return start{}, err
		}
		intent, isBlocked := s.blocker()
		if !isBlocked {
			return s, nil
		}
		if err := e.awaitClosed(ctx, job, intent); err != nil {
			return start{}, e.unusable(err)
		}
	}
}

func (e *Engine) readStart(ctx context.Context, job Job) (start, error) {
	ctx, cancel := context.WithTimeout(ctx, job.Budget)
	defer cancel()
	id := job.Prior.RunFor(job.Spec)
	if e.journal == nil {
		return e.startFrom(ctx, job, e.turnOf(id.Group).recall(id))
	}
	read, err := e.syncJournal(ctx, job.Prior, id)
	if err == nil {
		read.IsUndone = read.IsUndone || e.expectsUndo(id)
		return e.startFrom(ctx, job, read)
	}
	if job.Decide().MayWrite() {
		return start{}, e.unusable(err)
	}
	return e.startFrom(ctx, job, journal.Snapshot{}) // With nothing to write, the state is enough.
}
