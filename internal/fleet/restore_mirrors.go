package fleet

import (
	"context"
	"maps"
	"slices"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/deadletter"
	"terraform.local/kafka/terraform-provider-share/internal/marks"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// A standby can have an orders of its own beside the mirror's primary.orders. A restore that took the first for
// the copy would give the groups no offset where their backlog is.

// findUnnamedMirrors has a problem for each topic that shows no sign of being the backup's, while another is named as its copy.
func (r *restoring) findUnnamedMirrors(ctx context.Context) ([]Problem, error) {
	doubted := slices.DeleteFunc(r.topics(), func(topic string) bool { return !r.isTakenOnItsNameAlone(topic) })
	if len(doubted) == 0 {
		return nil, nil
	}
	all, err := r.cluster.TopicNames(ctx)
	if err != nil {
		return nil, err
	}
	inUse := r.namesInUse()

	var problems []Problem
	renames := map[string]string{} // The problems share it, so that each offers the one line that mends all.
	maps.Copy(renames, r.Renames)
	for _, topic := range doubted {
		copies := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return inUse[name] || !strings.HasSuffix(name, "."+topic) })
		if len(copies) > 0 {
			renames[topic] = copies[0]
			problems = append(problems, Problem{Kind: UnnamedMirror, Name: topic, Copies: copies, Renames: renames})
		}
	}
	return problems, nil
}

// isTakenOnItsNameAlone is true if a group falls back to a log's start there, and no partition has any saved timestamp.
func (r *restoring) isTakenOnItsNameAlone(topic string) (fallsBack bool) {
	if _, isNamed := r.Renames[topic]; isNamed || r.metadata.ClusterID == r.Backup.ClusterID {
		return false
	}
	for number := range r.Backup.Topics[topic].Partitions {
		key := names.Partition(topic, number)
		if r.evidence[key].HasSavedTimestamps() {
			return false
		}
		fallsBack = fallsBack || slices.ContainsFunc(r.readers[topic], func(group string) bool {
			_, isSaved := r.Backup.Groups[group].Partitions[key]
			return isSaved && marks.Choose(r.matching(topic), r.Backup.Saved(group, key), r.evidence[key]).IsLogStart
		})
	}
	return fallsBack
}

// namesInUse has the topics here that the backup accounts for, such as dlq.orders, and that so are no copy of another.
func (r *restoring) namesInUse() map[string]bool {
	inUse := map[string]bool{}
	for topic := range r.Backup.Topics {
		inUse[r.nameOf(topic)] = true
	}
	for _, group := range r.Backup.Groups {
		inUse[group.Settings[deadletter.TopicSetting]] = true
	}
	return inUse
}
