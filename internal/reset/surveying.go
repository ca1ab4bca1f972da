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
	// described waits for the description of each group in the survey, and sources has the groups that any of them copies.
	described func() (map[string]kafka.Group, error)
	sources   *sharedSources
	// isOver is true once nothing more is worth reading, as the judge will refuse the group.
	isOver bool
}

// survey reads what judging some groups' resets needs, and returns a judge for each, whose work is
// expanded. Topics, logs and times are read once for all of them. Durations count back from at.
//
// The members and the logs come first, then the offsets, then the logs again. A member could otherwise
// acknowledge and leave between the two, and the logs' ends would be no bounds on progress.
func (e *Engine) survey(ctx context.Context, at time.Time, questions []question) ([]Judge, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	groups := e.inquire(ctx, at, questions)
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

// inquire starts to describe the groups.
func (e *Engine) inquire(ctx context.Context, at time.Time, questions []question) []*inquiry {
	ids := make([]string, len(questions))
	for i, q := range questions {
		ids[i] = q.spec.Group
	}
	described := kafka.Async(func() (map[string]kafka.Group, error) { return e.cluster.InspectAll(ctx, ids) })
	sources := &sharedSources{}
	groups := make([]*inquiry, len(questions))
	for i, q := range questions {
		found := &survey{at: at, cluster: q.cluster, lookups: map[names.Key]lookup{}, sources: map[string]*source{}}
		groups[i] = &inquiry{question: q, found: found, described: described, sources: sources}
	}
	return groups
}

func (g *inquiry) awaitGroup() error {
	groups, err := g.described()
	g.found.group = groups[g.spec.Group]
	g.isOver = g.isOver || !canBeReset(g.found.group)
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
	topics := e.positions.OwnTopics()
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
	partitions, unlisted, err := e.listAllTopics(ctx, g)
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
func (e *Engine) listAllTopics(ctx context.Context, g *inquiry) (partitions []names.Key, unlisted *status.Error, err error) {
	spec := g.spec
	if target := spec.AllTopics.Target; target.Kind == request.Undo {
		return g.found.undone[target.Trigger].partitions(true), nil, nil
	}
	holder := holderOfAllTopics(spec)
	if holder != spec.Group {
		source, err := e.source(ctx, g, holder)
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
	described := make(map[string]kafka.Group, len(groups))
	for _, g := range groups {
		asked[g.spec.Group], described[g.spec.Group] = g.partitions(), g.found.group
	}
	readIsolation := kafka.Async(func() (map[string]bool, error) { return e.cluster.MayReadCommitted(ctx, described) })
	before, err := readLogs()
	if err != nil {
		return err
	}
	readings, err := e.positions.ReadGroupsAfter(ctx, asked, before)
	if err != nil {
		return err
	}
	mayReadCommitted, err := readIsolation()
	if err != nil {
		return err
	}
	return sideBySide(groups, func(g *inquiry) error {
		g.found.readings = readings[g.spec.Group]
		g.found.mayReadCommitted = mayReadCommitted[g.spec.Group] || g.spec.ComingSettings[kafka.IsolationSetting] == kafka.ReadCommitted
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
