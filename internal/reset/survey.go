package reset

import (
	"cmp"
	"context"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// survey is what the cluster said of a reset. It is plain values, so that a [Pin] can
// freeze it.
type survey struct {
	at    time.Time
	group kafka.Group
	// lastEpochWithoutNewMember is set in a pin. Each member that joins or leaves raises the group's epoch.
	lastEpochWithoutNewMember int32
	cluster                   run.Cluster
	// unlisted is why the topics of all_topics could not be read.
	unlisted *kafka.Error
	metadata kafka.Metadata
	readings map[names.Key]position.Reading
	lookups  map[names.Key]lookup
	sources  map[string]*source
	// undone is by trigger.
	undone map[string]undone
	// unplaced marks the partitions that the group lists, and for which Kafka gives no offset.
	unplaced map[names.Key]bool
	siblings *ReplayedSiblings

	// mayReadCommitted says whether aborted is worth finding, and is not frozen.
	mayReadCommitted bool
	// These follow from a first judgement. window is zero if it is not needed.
	window  acknowledge.Window
	reaches reaches
	aborted map[names.Key]abortedBatch
}

// lookup is what the cluster said about a target that depends on more than the
// group's own reading: a time, another group, or a run to undo.
type lookup struct {
	// offset is -1 if no record is late enough, or the group has none.
	offset int64
	// finished has the offsets above it that the other group has finished, or that the run to undo found so.
	finished acknowledge.Spans
	// exact is true if a record has exactly the time that was asked for.
	exact bool
	// logEnd is an offset that the log is known to have reached.
	logEnd int64
	// source is where the other group stood.
	source position.Position
	// inexact is why the exact state of that group was not used.
	inexact *kafka.Error
	err     *kafka.Error
}

// survey reads what judging a reset needs, and returns the work as it is then expanded.
// With a pin, it expands and resolves nothing anew.
func (e *Engine) survey(ctx context.Context, job Job, start start) (*survey, run.Work, error) {
	s := &survey{at: cmp.Or(job.clock, e.now()), cluster: start.cluster, lookups: map[names.Key]lookup{}, sources: map[string]*source{}}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	inspect := kafka.Async(func() (kafka.Group, error) { return e.cluster.Inspect(ctx, job.Spec.Group) })

	guessed := e.guessLogs(ctx, start)
	work, err := e.expand(ctx, s, job, start, inspect)
	if err != nil {
		return nil, work, err
	}
	var partitions []names.Key
	isWithinLimit := len(work.Request) <= request.MaxEntries
	if isWithinLimit {
		partitions = s.partitionsOf(work.Keys()...)
	}
	readLogs := guessed.read
	if !guessed.isOf(s.metadata, partitions) {
		readLogs = e.startLogs(ctx, partitions)
	}

	// The members come before the offsets, or one could acknowledge and leave between the two.
	s.group, err = inspect()
	if err != nil || !canBeReset(s.group) || !isWithinLimit {
		return s, work, err
	}
	readIsolation := kafka.Async(func() (bool, error) { return e.cluster.MayReadCommitted(ctx, job.Spec.Group, s.group) })
	before, err := readLogs()
	if err != nil {
		return nil, work, err
	}
	s.readings, err = e.positions.ReadAfter(ctx, job.Spec.Group, before)
	if err != nil {
		return nil, work, err
	}
	if s.mayReadCommitted, err = readIsolation(); err != nil {
		return nil, work, err
	}
	s.mayReadCommitted = s.mayReadCommitted || job.Spec.WillReadCommitted
	if err := e.surveyNewPartitions(ctx, s, work); err != nil {
		return nil, work, err
	}
	return s, work, e.lookUp(ctx, s, work, job.Pin != nil)
}

// expand reads the topics, and decides again with what they turn out to be.
func (e *Engine) expand(ctx context.Context, s *survey, job Job, start start, inspect func() (kafka.Group, error)) (work run.Work, err error) {
	work = start.work
	undone := map[string]undone{}
	for _, trigger := range work.Undoes() {
		undone[trigger] = e.readUndone(ctx, job, trigger)
	}
	s.noteUndone(undone)
	if job.Pin == nil && work.UnexpandedAllTopics {
		group, err := inspect()
		if err != nil || !canBeReset(group) {
			return work, err
		}
		if err := e.listTopics(ctx, s, job.Spec); err != nil {
			return work, err
		}
		work = run.Decide(job.Spec, start.memory, s.cluster)
	}
	s.metadata, err = e.cluster.Metadata(ctx, work.Topics())
	if err != nil || job.Pin != nil {
		return work, err
	}
	s.cluster = withMetadata(s.cluster, s.metadata)
	return run.Decide(job.Spec, start.memory, s.cluster), nil
}

func canBeReset(group kafka.Group) bool {
	isOfAnotherType := group.Type != kafka.ShareGroup && group.Type != kafka.NoGroup
	return group.Err == nil && group.CanAlter && !isOfAnotherType
}

// holderOfAllTopics is the group whose topics all_topics stands for.
func holderOfAllTopics(spec request.Spec) string {
	return cmp.Or(spec.AllTopics.Target.Group, spec.Group)
}

func (e *Engine) listTopics(ctx context.Context, s *survey, spec request.Spec) error {
	if target := spec.AllTopics.Target; target.Kind == request.Undo {
		s.noteTopics(s.undone[target.Trigger].partitions(true), nil)
		return nil
	}
	holder := holderOfAllTopics(spec)
	if holder != spec.Group {
		source, err := e.source(ctx, s, holder)
		if err != nil {
			return err
		}
		if source.group.Type != kafka.ShareGroup {
			s.noteTopics(names.SortedKeys(source.commits), source.err)
			return nil
		}
	}
	offsets, err := e.positions.GroupOffsets(ctx, holder, shareoffsets.All())
	s.noteTopics(names.SortedKeys(offsets.Partitions), offsets.Err)
	return err
}

func (s *survey) noteTopics(partitions []names.Key, err *kafka.Error) {
	s.unlisted = err
	if err == nil {
		s.cluster.AllTopics = names.TopicsOf(partitions) // Empty, and not nil, without partitions.
	}
}

func (s *survey) logOf(topic string) run.Log {
	return run.Log{Cluster: s.metadata.ClusterID, TopicID: s.metadata.Topics[topic].ID}
}

// partitionsOf lists the existing partitions that entries change.
func (s *survey) partitionsOf(keys ...names.Key) (partitions []names.Key) {
	for _, key := range keys {
		if key.IsTopic() {
			partitions = append(partitions, s.metadata.PartitionsOf(key.Topic)...)
		} else if s.metadata.Missing(key) == nil {
			partitions = append(partitions, key)
		}
	}
	return partitions
}

// lookUp asks what the targets of first attempts still need. If their offsets are pinned,
// that is only whether their sources have moved.
func (e *Engine) lookUp(ctx context.Context, s *survey, work run.Work, pinned bool) error {
	var shifts []names.Key
	times, copies := map[names.Key]time.Time{}, map[string][]names.Key{}
	for _, key := range work.Keys() {
		step := work.Step(key)
		reading, read := s.readings[key]
		switch target := step.Target; {
		case !read || reading.Err() != nil || step.Retries() != nil:
		case target.Kind == request.FromGroup:
			copies[target.Group] = append(copies[target.Group], key)
		case pinned:
		case target.Kind == request.Undo:
			s.lookups[key] = s.rollbackOf(target.Trigger, key)
		case target.Kind == request.ShiftBy:
			shifts = append(shifts, key)
		case target.Kind == request.ToTime:
			times[key] = time.UnixMilli(target.Number)
		case target.Kind == request.ByDuration:
			times[key] = s.at.Add(-time.Duration(target.Number) * time.Millisecond)
		}
	}
	if err := e.positions.Sharpen(ctx, work.ID.Group, len(s.group.Members) == 0, shifts, s.readings); err != nil {
		return err
	}
	for group, partitions := range copies {
		if err := e.lookUpGroup(ctx, s, group, partitions); err != nil {
			return err
		}
	}
	// This must follow the reading of the logs' ends. A partition without a late enough
	// record goes to that end, and so cannot skip one produced in between.
	located, err := e.cluster.Locate(ctx, times)
	for p, found := range located {
		s.lookups[p] = lookup{offset: found.Offset, exact: found.Time.UnixMilli() == times[p].UnixMilli(), logEnd: found.Offset, err: found.Err}
	}
	return err
}
