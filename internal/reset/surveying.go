package reset

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/run"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// question is what a survey is asked of one group.
type question struct {
	spec request.Spec
	// memory, cluster and work are what is known before the survey.
	memory  run.Memory
	cluster run.Cluster
	work    run.Work
	// isPinned is true if nothing is to be expanded or resolved anew.
	isPinned bool
}

// inquiry is one group's part of a survey under way. Its work follows what is found.
type inquiry struct {
	question
	found *survey
	// inspect waits for the group's description.
	inspect func() (kafka.Group, error)
	// isOver is true once nothing more is worth reading, as the judge will refuse the group.
	isOver bool
}

// surveyOne is [Engine.survey] of one group, now.
func (e *Engine) surveyOne(ctx context.Context, q question) (Judge, error) {
	judges, err := e.survey(ctx, e.now(), []question{q})
	if err != nil {
		return Judge{}, err
	}
	return judges[0], nil
}

// survey reads what judging some groups' resets needs, and returns a judge for each, whose work is
// expanded. Topics, logs and times are read once for all of them. Durations count back from at.
//
// The members and the logs come first, then the offsets, then the logs again. A member could otherwise
// acknowledge and leave between the two, and the logs' ends would be no bounds on progress.
func (e *Engine) survey(ctx context.Context, at time.Time, questions []question) ([]Judge, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	groups := make([]*inquiry, len(questions))
	for i, q := range questions {
		groups[i] = e.inquire(ctx, at, q)
	}
	guessed := e.guessLogs(ctx, questions)

	metadata, err := e.expand(ctx, groups)
	if err != nil {
		return nil, err
	}
	partitions := partitionsAskedBy(stillOpen(groups))
	readLogs := guessed.read
	if !guessed.isOf(metadata, partitions) {
		readLogs = e.startLogs(ctx, partitions)
	}
	if err := sideBySide(groups, (*inquiry).awaitGroup); err != nil {
		return nil, err
	}
	if err := e.readPositions(ctx, stillOpen(groups), readLogs); err != nil {
		return nil, err
	}
	if err := e.lookUp(ctx, stillOpen(groups)); err != nil {
		return nil, err
	}

	judges := make([]Judge, len(groups))
	for i, g := range groups {
		judges[i] = Judge{spec: g.spec, work: g.work, survey: g.found}
	}
	return judges, nil
}

func (e *Engine) inquire(ctx context.Context, at time.Time, q question) *inquiry {
	return &inquiry{
		question: q,
		found:    &survey{at: at, cluster: q.cluster, lookups: map[names.Key]lookup{}, sources: map[string]*source{}},
		inspect:  kafka.Async(func() (kafka.Group, error) { return e.cluster.Inspect(ctx, q.spec.Group) }),
	}
}

func (g *inquiry) awaitGroup() error {
	group, err := g.inspect()
	g.found.group = group
	g.isOver = g.isOver || !canBeReset(group)
	return err
}

// decideAgain expands the work with what has been found.
func (g *inquiry) decideAgain() { g.work = run.Decide(g.spec, g.memory, g.found.cluster) }

// expand reads the topics, and decides again with what they turn out to be.
func (e *Engine) expand(ctx context.Context, groups []*inquiry) (kafka.Metadata, error) {
	err := sideBySide(groups, func(g *inquiry) error {
		g.found.noteUndone(e.readAllUndone(ctx, g.question))
		return e.expandAllTopics(ctx, g)
	})
	groups = stillOpen(groups)
	if err != nil || len(groups) == 0 {
		return kafka.Metadata{}, err
	}
	var topics []string
	for _, g := range groups {
		topics = append(topics, g.work.Topics()...)
	}
	slices.Sort(topics)
	metadata, err := e.cluster.Metadata(ctx, slices.Compact(topics))
	if err != nil {
		return kafka.Metadata{}, err
	}
	for _, g := range groups {
		g.found.metadata = metadata.Only(g.work.Topics())
		if !g.isPinned {
			g.found.cluster = withMetadata(g.found.cluster, g.found.metadata)
			g.decideAgain()
		}
		g.isOver = len(g.work.Request) > request.MaxEntries
	}
	return metadata, nil
}

func (e *Engine) expandAllTopics(ctx context.Context, g *inquiry) error {
	if g.isPinned || !g.work.UnexpandedAllTopics {
		return nil
	}
	if err := g.awaitGroup(); err != nil || g.isOver {
		return err
	}
	partitions, unlisted, err := e.listAllTopics(ctx, g.found, g.spec)
	g.found.unlisted = unlisted
	if err == nil && unlisted == nil {
		g.found.cluster.AllTopics = names.TopicsOf(partitions) // Empty, and not nil, without partitions.
		g.decideAgain()
	}
	return err
}

// holderOfAllTopics is the group whose topics all_topics stands for.
func holderOfAllTopics(spec request.Spec) string {
	return cmp.Or(spec.AllTopics.Target.Group, spec.Group)
}

// listAllTopics returns the partitions whose topics all_topics stands for, or why Kafka does not list them.
func (e *Engine) listAllTopics(ctx context.Context, s *survey, spec request.Spec) (partitions []names.Key, unlisted *status.Error, err error) {
	if target := spec.AllTopics.Target; target.Kind == request.Undo {
		return s.undone[target.Trigger].partitions(true), nil, nil
	}
	holder := holderOfAllTopics(spec)
	if holder != spec.Group {
		source, err := e.source(ctx, s, holder)
		if err != nil {
			return nil, nil, err
		}
		if source.group.Type != kafka.ShareGroup {
			return names.SortedKeys(source.commits), source.err, nil
		}
	}
	offsets, err := e.positions.GroupOffsets(ctx, holder, shareoffsets.All())
	return names.SortedKeys(offsets.Partitions), offsets.Err, err
}

// readPositions reads where the groups stand, after the logs that readLogs waits for.
func (e *Engine) readPositions(ctx context.Context, groups []*inquiry, readLogs func() (map[names.Key]kafka.Log, error)) error {
	if len(groups) == 0 {
		return nil
	}
	asked := make(map[string][]names.Key, len(groups))
	readIsolation := make(map[string]func() (bool, error), len(groups))
	for _, g := range groups {
		id, group := g.spec.Group, g.found.group
		asked[id] = g.partitions()
		readIsolation[id] = kafka.Async(func() (bool, error) { return e.cluster.MayReadCommitted(ctx, id, group) })
	}
	before, err := readLogs()
	if err != nil {
		return err
	}
	readings, err := e.positions.ReadGroupsAfter(ctx, asked, before)
	if err != nil {
		return err
	}
	return sideBySide(groups, func(g *inquiry) error {
		mayReadCommitted, err := readIsolation[g.spec.Group]()
		if err != nil {
			return err
		}
		g.found.readings = readings[g.spec.Group]
		g.found.mayReadCommitted = mayReadCommitted || g.spec.ComingSettings[kafka.IsolationSetting] == kafka.ReadCommitted
		return e.surveyNewPartitions(ctx, g.found, g.work)
	})
}

func (g *inquiry) partitions() []names.Key { return g.found.partitionsOf(g.work.Keys()...) }

// partitionsAskedBy lists each once, in order.
func partitionsAskedBy(groups []*inquiry) (partitions []names.Key) {
	for _, g := range groups {
		partitions = append(partitions, g.partitions()...)
	}
	slices.SortFunc(partitions, names.Key.Compare)
	return slices.Compact(partitions)
}

func stillOpen(groups []*inquiry) []*inquiry {
	return slices.DeleteFunc(slices.Clone(groups), func(g *inquiry) bool { return g.isOver })
}

// sideBySide waits for all. To cancel the others at an error would cut the connections that they share.
func sideBySide[T any](all []T, read func(T) error) error {
	var reading errgroup.Group
	for _, each := range all {
		reading.Go(func() error { return read(each) })
	}
	return reading.Wait()
}
