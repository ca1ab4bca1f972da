package reset

import (
	"context"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// This file has the reads that start before it is known that they are the right ones. Each is fresh,
// and is thrown away if its guess was wrong.

// guessedLogs is a fresh read of the logs, that began before it was known which those are.
type guessedLogs struct {
	metadata   kafka.Metadata
	partitions []names.Key
	read       func() (map[names.Key]kafka.Log, error)
}

// guessLogs goes by the topics as they were some seconds ago, if that is remembered.
func (e *Engine) guessLogs(ctx context.Context, start start) guessedLogs {
	topics := start.work.Topics()
	guess := survey{metadata: e.cluster.RememberedMetadata(topics)}
	if len(guess.metadata.Topics) < len(topics) || start.work.UnexpandedAllTopics || len(start.work.Undoes()) > 0 {
		return guessedLogs{}
	}
	partitions := guess.partitionsOf(start.work.Keys()...)
	for topic := range start.work.UnexpandedTopics {
		partitions = append(partitions, guess.metadata.PartitionsOf(topic)...)
	}
	if len(partitions) > request.MaxEntries {
		return guessedLogs{}
	}
	slices.SortFunc(partitions, names.Key.Compare)
	return guessedLogs{guess.metadata, partitions, e.startLogs(ctx, partitions)}
}

func (g guessedLogs) isOf(metadata kafka.Metadata, partitions []names.Key) bool {
	isOfAnotherLog := func(p names.Key) bool { return g.metadata.Topics[p.Topic].ID != metadata.Topics[p.Topic].ID }
	return g.read != nil && slices.Equal(g.partitions, partitions) && !slices.ContainsFunc(partitions, isOfAnotherLog)
}

func (e *Engine) startLogs(ctx context.Context, partitions []names.Key) func() (map[names.Key]kafka.Log, error) {
	return kafka.Async(func() (map[names.Key]kafka.Log, error) { return e.cluster.Logs(ctx, partitions) })
}
