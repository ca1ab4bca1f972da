package reset

import (
	"cmp"
	"context"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/gather"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// source is a group that from_group names.
type source struct {
	group kafka.Group
	// commits is a consumer or streams group's.
	commits map[names.Key]kafka.Commit
	err     *status.Error
}

// sharedSources has what one survey has read of them, however many of its groups copy each.
type sharedSources struct {
	groups gather.Once[string, *source]
	// readings are of share groups.
	readings gather.Once[string, map[names.Key]position.Reading]
}

func (e *Engine) source(ctx context.Context, g *inquiry, id string) (*source, error) {
	found, err := g.sources.groups.Get(id, func() (*source, error) { return e.readSource(ctx, id) })
	g.found.sources[id] = found
	return found, err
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

// lookUpGroup finds where another group would resume in each partition. ofAll has those that any group of the survey copies from it.
func (e *Engine) lookUpGroup(ctx context.Context, g *inquiry, id string, partitions, ofAll []names.Key) error {
	s := g.found
	source, err := e.source(ctx, g, id)
	if err != nil {
		return err
	}
	if source.group.Type == kafka.ShareGroup {
		readings, err := g.sources.readings.Get(id, func() (map[names.Key]position.Reading, error) { return e.positions.Read(ctx, id, ofAll) })
		if err != nil {
			return err
		}
		for _, key := range partitions {
			r := readings[key]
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
