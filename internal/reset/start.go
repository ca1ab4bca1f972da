package reset

import (
	"context"
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// start is what a check starts from: all that is remembered of a reset, and the work
// as far as that tells.
type start struct {
	read    journal.Snapshot
	memory  run.Memory
	cluster run.Cluster
	work    run.Work
	// surveyed, if set, waits for a survey that serves this start.
	surveyed func() (Judge, error)
}

// startFrom decides on the work, given a read of the history. turnedAway is as in [run.Memory].
func (e *Engine) startFrom(ctx context.Context, job Job, read journal.Snapshot, turnedAway []string) (start, error) {
	s := start{read: read, cluster: job.Pin.cluster()}
	s.memory = run.Memory{State: job.Prior, Shared: read.Run, Others: read.Others, TurnedAway: turnedAway}
	s.work = run.Decide(job.Spec, s.memory, s.cluster)

	if topics := s.topicsOfUnknownLogs(job.Pin); len(topics) > 0 {
		metadata, err := e.cluster.Metadata(ctx, topics)
		if err != nil {
			return s, err
		}
		if job.Pin == nil || metadata.ClusterID == s.cluster.ID {
			s.cluster = withMetadata(s.cluster, metadata)
			s.work = run.Decide(job.Spec, s.memory, s.cluster)
		}
	}
	s.memory.ReadBack = e.readBackInterrupted(ctx, s)
	if len(s.memory.ReadBack) > 0 {
		s.work = run.Decide(job.Spec, s.memory, s.cluster)
	}
	return s, nil
}

// topicsOfUnknownLogs lists the topics to ask about, if the read has attempts that may or may not be of their logs.
func (s start) topicsOfUnknownLogs(pin *Pin) []string {
	mayRepeat := !s.work.ID.HasTrigger && len(s.read.Others) > 0
	if s.read.Run.IsEmpty() && !mayRepeat {
		return nil
	}
	topics := slices.DeleteFunc(slices.Concat(s.read.Run.Topics(), s.work.Topics()), pin.describes)
	slices.Sort(topics)
	return slices.Compact(topics)
}

func withMetadata(cluster run.Cluster, metadata kafka.Metadata) run.Cluster {
	topics := map[string]run.Topic{}
	maps.Copy(topics, cluster.Topics)
	for name, topic := range metadata.Topics {
		topics[name] = run.Topic{ID: topic.ID, Partitions: topic.Partitions}
		if topic.Err.HasCode(status.UnknownTopicOrPartition) {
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

// catchUp reads the history to its end, adds what only the state has, and adopts. It
// returns once no open intent is in the way.
func (s *Session) catchUp(ctx context.Context) (start, error) {
	for {
		found, err := s.readStart(ctx)
		if err != nil {
			return start{}, err
		}
		intent, isBlocked := found.blocker()
		if !isBlocked {
			return found, nil
		}
		if err := s.engine.awaitClosed(ctx, s.job, intent); err != nil {
			return start{}, s.engine.unusable(err)
		}
	}
}

func (s *Session) readStart(ctx context.Context) (start, error) {
	e, job := s.engine, s.job
	ctx, cancel := context.WithTimeout(ctx, job.Budget)
	defer cancel()
	id := job.Prior.RunFor(job.Spec)
	read, err := e.syncHistory(ctx, job.Prior, id)
	switch {
	case err == nil:
		read.IsUndone = read.IsUndone || e.isUndoAnnounced(id)
	case job.Decide().MayWrite():
		return start{}, e.unusable(err)
	default:
		read = journal.Snapshot{} // With nothing to write, the state is enough.
	}
	return e.startFrom(ctx, job, read, s.turnedAway)
}
