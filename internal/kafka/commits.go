package kafka

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Commit is a consumer group's offset in one partition, or why it is not known.
type Commit struct {
	Offset int64
	Err    *status.Error
}

// Commits is a group's commits, or why they cannot be read.
type Commits struct {
	Partitions map[names.Key]Commit
	Err        *status.Error
}

// transactionWindow outlasts the end of a healthy transaction. A dead producer's stays open for minutes.
const transactionWindow = 2 * time.Second

// Commits returns the committed offsets of a consumer or streams group. One that stays
// in an open transaction is that partition's error.
func (c *Client) Commits(ctx context.Context, group string) (commits Commits, err error) {
	if err := names.ValidateGroupID(group); err != nil {
		return Commits{}, Invalid(err)
	}
	var unstable []*status.Error
	for range Backoff(min(transactionWindow, Remaining(ctx)/4)).Tries(ctx) {
		commits, err = c.commitsNow(ctx, group)
		unstable = commits.unstable()
		if err != nil || len(unstable) == 0 {
			return commits, err
		}
	}
	message := fmt.Sprintf("The group's commit is in %s. Wait until its producer ends it, or it times out.", c.nameCommitsTransaction(ctx, group))
	for _, failure := range unstable {
		failure.Message = message
	}
	return commits, ctx.Err()
}

func (c Commits) unstable() (failures []*status.Error) {
	for _, commit := range c.Partitions {
		if commit.Err.HasCode(status.UnstableOffsetCommit) {
			failures = append(failures, commit.Err)
		}
	}
	return failures
}

func (c *Client) nameCommitsTransaction(ctx context.Context, group string) string {
	metadata, _ := c.Metadata(ctx, []string{OffsetsTopic})
	if metadata.Topics[OffsetsTopic].Partitions == 0 {
		return "an open transaction, whose name takes DESCRIBE on topic " + OffsetsTopic
	}
	return c.ongoingTransactions(ctx).nameIn(metadata.PartitionFor(OffsetsTopic, group))
}

func (c *Client) commitsNow(ctx context.Context, group string) (Commits, error) {
	var commits map[names.Key]Commit
	failed, err := c.ByCoordinator(ctx, kmsg.OffsetFetch, []string{group}, func(ctx context.Context, to Coordinator, _ []string) Failures {
		var err *status.Error
		if commits, err = c.fetchCommits(ctx, to, group); err != nil {
			return Failures{group: err}
		}
		return nil
	})
	return Commits{Partitions: commits, Err: failed[group]}, err
}

func (c *Client) fetchCommits(ctx context.Context, to Coordinator, group string) (map[names.Key]Commit, *status.Error) {
	fetched, err := withAdmin(ctx, c, to.address, func(ctx context.Context, admin *kadm.Client) (kadm.OffsetResponses, error) {
		return admin.FetchOffsets(kadm.RequireStable(ctx), group)
	})
	if err != nil {
		return nil, c.adminError(to.address, err).OnGroup("DESCRIBE", group)
	}
	commits := map[names.Key]Commit{}
	for _, row := range fetched.Sorted() {
		commit := Commit{Offset: row.At, Err: c.adminError(to.address, row.Err)}
		if commit.Err != nil && commit.Err.Code.IsRetriable() && commit.Err.Code != status.UnstableOffsetCommit {
			return nil, commit.Err
		}
		commits[names.Partition(row.Topic, row.Partition)] = commit
	}
	return commits, nil
}
