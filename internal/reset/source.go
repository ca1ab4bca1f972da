package reset

import (
	"cmp"
	"context"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// source is a group that from_group names.
type source struct {
	group kafka.Group
	// commits is a consumer or streams group's.
	commits map[names.Key]kafka.Commit
	// partitions is where it has offsets. A share group's are read only for all_topics.
	partitions []names.Key
	err        *kafka.Error
}

// source reads a group once for a whole check.
func (e *Engine) source(ctx context.Context, p *Prepared, id string) (*source, error) {
	if known := p.sources[id]; known != nil {
		return known, nil
	}
	group, err := e.cluster.Inspect(ctx, id)
	if err != nil {
		return nil, err
	}
	s := &source{group: group}
	switch {
	case group.Err != nil:
		s.err = group.Err
	case group.Type == kafka.NoGroup:
		s.err = &kafka.Error{Code: kafka.GroupIDNotFound, Message: "The group does not exist."}
	case group.Type != kafka.ShareGroup:
		var commits kafka.Commits
		commits, err = e.cluster.Commits(ctx, id)
		s.commits, s.partitions, s.err = commits.Partitions, names.SortedKeys(commits.Partitions), commits.Err
	case p.work.UnexpandedAllTopics:
		var offsets shareoffsets.GroupOffsets
		offsets, err = e.positions.GroupOffsets(ctx, id, shareoffsets.All())
		s.partitions, s.err = names.SortedKeys(offsets.Partitions), offsets.Err
	}
	if len(group.Members) > 0 {
		p.problems = append(p.problems, ActiveSource{id, group.Members})
	}
	p.sources[id] = s
	return s, err
}

// lookUpGroup finds where another group would resume in each partition.
func (e *Engine) lookUpGroup(ctx context.Context, p *Prepared, id string, partitions []names.Key, into map[names.Key]lookup) error {
	s, err := e.source(ctx, p, id)
	if err != nil {
		return err
	}
	if s.group.Type == kafka.ShareGroup {
		readings, err := e.positions.Read(ctx, id, partitions)
		for key, r := range readings {
			into[key] = lookup{offset: r.ResumePoint(), logEnd: r.After.End, err: r.Err()}
		}
		return err
	}
	for _, key := range partitions {
		commit, ok := s.commits[key]
		if !ok {
			commit.Offset = none
		}
		into[key] = lookup{offset: commit.Offset, err: cmp.Or(s.err, commit.Err)}
	}
	return nil
}
