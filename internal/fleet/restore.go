package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/backup"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/marks"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Restore is a backup, and how to find its places in logs other than its own.
type Restore struct {
	Backup  backup.Document
	MatchBy MatchBy
	// Renames has the name here of each topic that has another in the backup.
	Renames map[string]string
	// TrustsOffsets takes a copy's offsets to be the backup's, unless its records contradict that.
	TrustsOffsets bool
	// LeavesSettings is true if a group that is created does not get those of the backup.
	LeavesSettings bool
}

// MarshalJSON has all that bears on the targets. Its digest is stored, so it must not change.
func (r Restore) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Backup        json.RawMessage   `json:"backup"`
		MatchBy       MatchBy           `json:"match_by,omitempty"`
		Renames       map[string]string `json:"renames,omitempty"`
		TrustsOffsets bool              `json:"trust_offsets,omitempty"`
	}{r.Backup.Identity(), r.MatchBy, r.Renames, r.TrustsOffsets})
}

// MatchBy is a way to translate an offset.
type MatchBy string

// The ways.
const (
	SameLogOnly MatchBy = ""
	ByTime      MatchBy = "time"
	ByOffset    MatchBy = "offset"
)

func (r Restore) nameOf(topic string) string { return cmp.Or(r.Renames[topic], topic) }

// restoring is the plan of a restore as it is being read. Its topics and keys have the backup's names.
type restoring struct {
	Restore
	cluster   *kafka.Client
	positions *position.Reader
	excluded  []string
	// readers has the selected groups of each topic that is not excluded, in order.
	readers  map[string][]string
	metadata kafka.Metadata
	// isNew marks the groups that do not exist here.
	isNew    map[string]bool
	evidence map[names.Key]marks.Evidence
	preview  *Preview
}

// aimAtBackup gives the specs their targets, or takes them all out if a topic has a problem.
func (e *Engine) aimAtBackup(ctx context.Context, query Query, specs map[string]request.Spec, preview *Preview) error {
	r := &restoring{Restore: *query.Restore, cluster: e.Cluster, positions: e.Positions, excluded: query.ExcludeTopics, preview: preview}
	groups := slices.Sorted(maps.Keys(specs))
	r.findReaders(groups)
	if err := r.describe(ctx, groups); err != nil {
		return err
	}
	problems := r.checkTopics()
	if problems == nil {
		if err := backup.CheckSize(0, r.countEntries()); err != nil {
			return err
		}
		var err error
		if problems, err = r.examine(ctx); err != nil {
			return err
		}
	}
	if problems == nil {
		var err error
		if problems, err = r.findUnnamedMirrors(ctx); err != nil {
			return err
		}
	}
	if problems != nil {
		preview.Problems = append(preview.Problems, problems...)
		clear(specs)
		return nil
	}

	for _, group := range groups {
		spec := specs[group]
		spec.Topics = map[string]request.TopicTarget{}
		if r.isNew[group] {
			spec.ComingSettings = r.settingsOf(group)
		}
		specs[group] = spec
	}
	for _, topic := range r.topics() {
		for _, group := range r.readers[topic] {
			specs[group].Topics[r.nameOf(topic)] = r.targetsOf(group, topic)
		}
	}
	if err := r.startInOwnTopics(ctx, specs); err != nil {
		return err
	}
	return r.remarkOnSettings(ctx, groupsWithTargets(specs))
}

func (r *restoring) topics() []string { return slices.Sorted(maps.Keys(r.readers)) }

func (r *restoring) here(key names.Key) names.Key {
	return names.Partition(r.nameOf(key.Topic), key.Partition)
}

func (r *restoring) findReaders(groups []string) {
	r.readers = map[string][]string{}
	for _, group := range groups {
		for _, topic := range names.TopicsOf(slices.Collect(maps.Keys(r.Backup.Groups[group].Partitions))) {
			r.readers[topic] = append(r.readers[topic], group)
		}
	}
	for _, excluded := range r.excluded {
		before := len(r.readers)
		maps.DeleteFunc(r.readers, func(topic string, _ []string) bool { return r.isCalled(topic, excluded) })
		if len(r.readers) == before {
			r.preview.Remarks.add(NothingExcluded, excluded)
		}
	}
}

// isCalled takes a name for the backup's, and for one here only if the backup has no such topic. One name can be both.
func (r Restore) isCalled(topic, name string) bool {
	if _, isSaved := r.Backup.Topics[name]; isSaved {
		return topic == name
	}
	return r.nameOf(topic) == name
}

func (r *restoring) describe(ctx context.Context, groups []string) error {
	describeGroups := kafka.Async(func() (map[string]kafka.Group, error) { return r.cluster.DescribeShareGroups(ctx, groups) })
	topics := r.namesLeftFree()
	for topic := range r.readers {
		topics = append(topics, r.nameOf(topic))
	}
	slices.Sort(topics)
	metadata, err := r.cluster.Metadata(ctx, slices.Compact(topics))
	described, undescribed := describeGroups()

	r.metadata, r.isNew = metadata, map[string]bool{}
	r.preview.ClusterID = metadata.ClusterID
	for id, group := range described {
		r.isNew[id] = group.Err.HasCode(status.GroupIDNotFound) // Each group's own check reports any other error.
	}
	return cmp.Or(err, undescribed)
}

func (r *restoring) isSameLog(topic string) bool {
	return r.metadata.ClusterID == r.Backup.ClusterID && r.metadata.Topics[r.nameOf(topic)].ID == r.Backup.Topics[topic].ID
}

func (r *restoring) matching(topic string) marks.Matching {
	switch {
	case r.isSameLog(topic), r.TrustsOffsets:
		return marks.Trusted
	case r.MatchBy == ByOffset:
		return marks.ByOffset
	}
	return marks.ByTime
}

func (r *restoring) checkTopics() (problems []Problem) {
	taken := map[string]bool{}
	for _, topic := range r.topics() {
		name := r.nameOf(topic)
		then, now := r.Backup.Topics[topic], r.metadata.Topics[name]
		switch {
		case taken[name]:
			problems = append(problems, Problem{Kind: SameName, Name: name})
		case now.Err != nil:
			problems = append(problems, r.unreadable(topic, now.Err))
		case r.MatchBy == SameLogOnly && !r.isSameLog(topic):
			problems = append(problems, Problem{Kind: OtherLog, Name: name})
		case now.Partitions < then.Partitions:
			problems = append(problems, fewerPartitions(name, then.Partitions, now.Partitions))
		}
		taken[name] = true
	}
	return offerToExclude(problems, r.excluded)
}

func (r *restoring) unreadable(topic string, err *status.Error) Problem {
	return Problem{Kind: UnreadableTopic, Name: r.nameOf(topic), Err: err, Groups: sampleOf(r.readers[topic]), Exclude: []string{topic}}
}

// takesWholeTopic is true where a partition that the backup lacks for a group goes to its start. Only a group
// that is still in its own log can have got somewhere in it since, and is left there.
func (r *restoring) takesWholeTopic(group, topic string) bool {
	return r.isNew[group] || !r.isSameLog(topic)
}

// countEntries expands nothing.
func (r *restoring) countEntries() (entries int) {
	for topic, groups := range r.readers {
		for _, group := range groups {
			if r.takesWholeTopic(group, topic) {
				entries += int(r.metadata.Topics[r.nameOf(topic)].Partitions)
			}
		}
	}
	for _, topic := range r.ownTopics() {
		entries += len(r.readers[topic]) * int(r.metadata.Topics[topic].Partitions)
	}
	for group, saved := range r.Backup.Groups {
		for key := range saved.Partitions {
			if _, isReader := slices.BinarySearch(r.readers[key.Topic], group); isReader && !r.takesWholeTopic(group, key.Topic) {
				entries++
			}
		}
	}
	return entries
}

// targetsOf has those of one group in one topic.
func (r *restoring) targetsOf(group, topic string) request.TopicTarget {
	targets := request.TopicTarget{Partitions: map[int32]request.Target{}}
	if !r.isSameLog(topic) {
		targets.Repeats = map[int32]int64{}
	}
	for number := range r.metadata.Topics[r.nameOf(topic)].Partitions {
		key := names.Partition(topic, number)
		_, isSaved := r.Backup.Groups[group].Partitions[key]
		choice := marks.Choice{IsLogStart: true}
		switch {
		case isSaved:
			choice = marks.Choose(r.matching(topic), r.Backup.Saved(group, key), r.evidence[key])
		case r.takesWholeTopic(group, topic):
			r.preview.Remarks.addEntry(AddedPartition, group, r.here(key))
		default:
			r.preview.Remarks.addEntry(LeftPartition, group, r.here(key))
			continue
		}
		r.noteChoice(group, key, choice)

		target := request.Restoring(choice.Offset, choice.Finished)
		if choice.IsLogStart {
			target = request.Target{Kind: request.ToEarliest}
		}
		target.InCopy = !r.isSameLog(topic)
		targets.Partitions[number] = target
		if targets.Repeats != nil {
			targets.Repeats[number] = choice.Repeats
		}
	}
	return targets
}

func (r *restoring) noteChoice(group string, key names.Key, choice marks.Choice) {
	if choice.Fallback != "" {
		r.preview.Remarks.addEntry(RemarkKind(choice.Fallback), group, r.here(key))
	}
	if r.matching(key.Topic) == marks.ByTime {
		r.preview.ByTime.Partitions++
		r.preview.ByTime.Repeats += choice.Repeats
	}
}

// Translation sums up the partitions that a restore finds by time.
type Translation struct {
	Partitions int `json:"partitions"`
	// Repeats is the sum of each [marks.Choice].
	Repeats int64 `json:"repeats"`
}
