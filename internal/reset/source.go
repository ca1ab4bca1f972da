package reset

import (
	"cmp"
	"context"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// source is a group that from_group names.
type source struct {
	group kafka.Group
	// commits is a consumer or streams group's.
	commits map[names.Key]kafka.Commit
	err     *status.Error
}

// source reads a group once for a whole survey.
func (e *Engine) source(ctx context.Context, s *survey, id string) (_ *source, err error) {
	if s.sources[id] == nil {
		s.sources[id], err = e.readSource(ctx, id)
	}
	return s.sources[id], err
}

func (e *Engine) readSource(ctx context.Context, id string) (*source, error) {
	group, err := e.cluster.Inspect(ctx, id)
	found := &source{group: group, err: group.Err}
	switch {
	case err != nil, group.Err != nil, group.Type == kafka.ShareGroup:
	case group.Type == kafka.NoGroup:
		found.err = &status.Error{Code: status.GroupIDNotFound, Message: "The group does not exist."}
	default:
		var commits kafka.Commits
		commits, err = e.cluster.Commits(ctx, id)
		found.commits, found.err = commits.Partitions, commits.Err
	}
	return found, err
}

// lookUpGroup finds where another group would resume in each partition.
func (e *Engine) lookUpGroup(ctx context.Context, s *survey, id string, partitions []names.Key) error {
	source, err := e.source(ctx, s, id)
	if err != nil {
		return err
	}
	if source.group.Type == kafka.ShareGroup {
		readings, err := e.positions.Read(ctx, id, partitions)
		if err != nil {
			return err
		}
		for key, r := range readings {
			s.lookups[key] = lookup{
				offset: r.ResumePoint(), finished: acknowledge.FinishedAbove(r), logEnd: r.After.End,
				source: r.Position(), inexact: r.Exact.Err, err: r.Err(),
			}
		}
		return e.followLogs(ctx, s, partitions)
	}
	for _, key := range partitions {
		commit, ok := source.commits[key]
		if !ok {
			commit.Offset = none
		}
		s.lookups[key] = lookup{offset: commit.Offset, source: place.At(commit.Offset), err: cmp.Or(source.err, commit.Err)}
	}
	return e.followLogs(ctx, s, partitions)
}

// followLogs reads a log's end again where a running source has got past it since.
func (e *Engine) followLogs(ctx context.Context, s *survey, partitions []names.Key) error {
	ends, err := e.cluster.Ends(ctx, slices.DeleteFunc(slices.Clone(partitions), func(key names.Key) bool {
		return s.lookups[key].offset <= max(s.readings[key].After.End, s.lookups[key].logEnd)
	}))
	for key, end := range ends {
		found := s.lookups[key]
		found.logEnd = max(found.logEnd, end.Offset)
		s.lookups[key] = found
	}
	return err
}
