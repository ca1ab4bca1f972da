package fleet

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/backup"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// Restore is a backup, and how to find its places in logs other than its own.
type Restore struct {
	Backup  backup.Document `json:"backup"`
	MatchBy MatchBy         `json:"match_by,omitempty"`
	// Renames has the name here of each topic that has another in the backup.
	Renames map[string]string `json:"renames,omitempty"`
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

// aimAtBackup gives the specs their targets, or takes them all out if a topic has a problem.
func (e *Engine) aimAtBackup(ctx context.Context, r Restore, specs map[string]request.Spec, outlook *Outlook) error {
	renamed := map[string]string{}
	for group := range specs {
		for key := range r.Backup.Groups[group] {
			renamed[key.Topic] = r.nameOf(key.Topic)
		}
	}
	metadata, err := e.Cluster.Metadata(ctx, slices.Compact(slices.Sorted(maps.Values(renamed))))
	if err != nil {
		return err
	}
	if problems := r.checkTopics(slices.Sorted(maps.Keys(renamed)), metadata); problems != nil {
		outlook.Problems = append(outlook.Problems, problems...)
		clear(specs)
	}

	for group, spec := range specs {
		spec.Topics = map[string]request.TopicTarget{}
		saved := r.Backup.Groups[group]
		for topic, partitions := range names.ByTopic(names.SortedKeys(saved)) {
			targets := map[int32]request.Target{}
			if r.MatchBy == ByTime && !r.isSameLog(topic, metadata) {
				// A partition in which the group had no offset has no time, and so goes to the log's start.
				for partition := range r.Backup.Topics[topic].Partitions {
					at := saved[names.Partition(topic, partition)]
					targets[partition] = request.Target{Kind: request.RestoreByTime, Number: max(0, at.Time.UnixMilli())}
					outlook.ByTime.add(at)
				}
			} else {
				for _, partition := range partitions {
					at := saved[names.Partition(topic, partition)]
					targets[partition] = request.Restoring(*at.Offset, at.Finished())
				}
			}
			spec.Topics[renamed[topic]] = request.TopicTarget{Partitions: targets}
		}
		specs[group] = spec
	}
	return nil
}

func (r Restore) isSameLog(topic string, metadata kafka.Metadata) bool {
	return metadata.ClusterID == r.Backup.ClusterID && metadata.Topics[r.nameOf(topic)].ID == r.Backup.Topics[topic].ID
}

func (r Restore) checkTopics(topics []string, metadata kafka.Metadata) (problems []Problem) {
	taken := map[string]bool{}
	for _, topic := range topics {
		name := r.nameOf(topic)
		then, now := r.Backup.Topics[topic], metadata.Topics[name]
		switch {
		case taken[name]:
			problems = append(problems, Problem{Kind: SameName, Name: name})
		case now.Err != nil:
			problems = append(problems, Problem{Kind: UnreadableTopic, Name: name, Err: now.Err})
		case r.isSameLog(topic, metadata):
		case r.MatchBy == SameLogOnly:
			problems = append(problems, Problem{Kind: OtherLog, Name: name})
		case now.Partitions != then.Partitions:
			have := position.Range{Least: int64(now.Partitions), Most: int64(now.Partitions)}
			problems = append(problems, Problem{Kind: OtherPartitions, Name: name, Want: int64(then.Partitions), Have: have})
		}
		taken[name] = true
	}
	return problems
}

// Translation sums up the partitions that a restore finds by time.
type Translation struct {
	Partitions int `json:"partitions"`
	// Undated are those among them that go to the log's start.
	Undated int `json:"undated"`
	// Repeats counts what the groups had finished from those places on, where the backup was made,
	// and what lies before a place that could not be confirmed here.
	Repeats int64 `json:"repeats"`
}

func (t *Translation) add(at backup.Partition) {
	t.Partitions++
	t.Repeats += at.Repeats
	if at.Time.IsZero() {
		t.Undated++
	}
}
