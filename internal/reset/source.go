package reset

import (
	"cmp"
	"context"

	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// source is a group that from_group names.
type source struct {
	group shareoffsets.Group
	// offsets has a consumer group's commits. For a share group it is filled only
	// for all_topics, to tell its topics.
	offsets shareoffsets.GroupOffsets
}

// source reads a group once for a whole check.
func (e *Engine) source(ctx context.Context, c *checked, id string) (*source, error) {
	if known := c.sources[id]; known != nil {
		return known, nil
	}
	group, err := e.reader.Inspect(ctx, id)
	if err != nil {
		return nil, err
	}
	s := &source{group: group}
	switch {
	case group.Err != nil:
		s.offsets.Err = group.Err
	case group.Type == shareoffsets.NoGroup:
		s.offsets.Err = &shareoffsets.Error{Code: shareoffsets.GroupIDNotFound, Message: "The group does not exist."}
	case group.Type != shareoffsets.ShareGroup:
		s.offsets, err = e.reader.Commits(ctx, id)
	case c.work.unexpandedAllTopics:
		s.offsets, err = e.reader.ReadGroup(ctx, id, shareoffsets.All())
	}
	if len(group.Members) > 0 {
		c.problems = append(c.problems, activeSourceNote(c.spec, id, group.Members))
	}
	c.sources[id] = s
	return s, err
}

// lookUpGroup finds where another group would resume in each partition.
func (e *Engine) lookUpGroup(ctx context.Context, c *checked, id string, partitions []shareoffsets.Partition, into map[shareoffsets.Partition]lookup) error {
	s, err := e.source(ctx, c, id)
	if err != nil {
		return err
	}
	if s.group.Type == shareoffsets.ShareGroup {
		readings, err := e.read(ctx, id, partitions)
		for p, r := range readings {
			into[p] = lookup{offset: r.resumePoint(), logEnd: r.after.End, err: r.err()}
		}
		return err
	}
	for _, p := range partitions {
		commit, ok := s.offsets.Partitions[p]
		if !ok {
			commit.Start = none
		}
		into[p] = lookup{offset: commit.Start, err: cmp.Or(s.offsets.Err, commit.Err)}
	}
	return nil
}
