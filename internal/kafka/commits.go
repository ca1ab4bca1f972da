package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// Commit is a consumer group's offset in one partition, or why it is not known.
type Commit struct {
	Offset int64
	Err    *Error
}

// Commits is a group's commits, or why they cannot be read.
type Commits struct {
	Partitions map[names.Key]Commit
	Err        *Error
}

// Commits returns the committed offsets of a consumer or streams group. It waits
// out commits whose transaction is still open.
func (c *Client) Commits(ctx context.Context, group string) (Commits, error) {
	if err := names.ValidateGroupID(group); err != nil {
		return Commits{}, Invalid(err)
	}
	var commits map[names.Key]Commit
	failed, err := c.ByCoordinator(ctx, kmsg.OffsetFetch, []string{group}, func(ctx context.Context, to Coordinator, _ []string) Failures {
		var err *Error
		if commits, err = c.fetchCommits(ctx, to, group); err != nil {
			return Failures{group: err}
		}
		return nil
	})
	return Commits{Partitions: commits, Err: failed[group]}, err
}

func (c *Client) fetchCommits(ctx context.Context, to Coordinator, group string) (map[names.Key]Commit, *Error) {
	fetched, err := withAdmin(ctx, c, to.address, func(ctx context.Context, admin *kadm.Client) (kadm.OffsetResponses, error) {
		return admin.FetchOffsets(kadm.RequireStable(ctx), group)
	})
	if err != nil {
		return nil, c.adminError(to.address, err).OnGroup("DESCRIBE", group)
	}
	commits := map[names.Key]Commit{}
	for _, row := range fetched.Sorted() {
		commit := Commit{Offset: row.At, Err: c.adminError(to.address, row.Err)}
		if commit.Err != nil && commit.Err.Code.retriable() {
			return nil, commit.Err
		}
		commits[names.Partition(row.Topic, row.Partition)] = commit
	}
	return commits, nil
}
